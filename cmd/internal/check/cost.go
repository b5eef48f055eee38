package check

import (
	"slices"
	"time"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

// estimatedTrials is the size of the run whose cost is estimated.
const estimatedTrials = 500

// A Cost is use of the model.
type Cost struct {
	Calls        int `json:"model_calls"`
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	// Uncounted is how many answered calls gave no token count.
	Uncounted int `json:"uncounted"`
}

// An Estimate scales the trials up to a full run.
type Estimate struct {
	Trials   int  `json:"trials"`
	Observed Cost `json:"observed"`
	// Twins takes each twin to make its observed trial's calls from the edge on.
	Twins Cost `json:"twins"`
}

func costOf(calls []*traces.Call) (c Cost) {
	for _, call := range calls {
		one := Cost{Calls: 1, InputTokens: call.InputTokens, OutputTokens: call.OutputTokens}
		if call.Error == "" && call.InputTokens+call.OutputTokens == 0 {
			one.Uncounted = 1
		}
		c = c.plus(one)
	}
	return c
}

func (c Cost) plus(d Cost) Cost {
	return Cost{c.Calls + d.Calls,
		c.InputTokens + d.InputTokens, c.OutputTokens + d.OutputTokens, c.Uncounted + d.Uncounted}
}

// scaled takes the sum of n trials to a full run.
func (c Cost) scaled(n int) Cost {
	return Cost{scale(c.Calls, n), scale(c.InputTokens, n), scale(c.OutputTokens, n), scale(c.Uncounted, n)}
}

func scale(sum, trials int) int { return (sum*estimatedTrials + trials/2) / max(trials, 1) }

// estimate follows the profiler: twins take each edge's items in rotation, and skip an item that did not arrive.
func estimate(scored []*profiler.Scored, r *profiler.Report) Estimate {
	var observed, twins Cost
	for _, s := range scored {
		observed = observed.plus(costOf(s.Trial.Calls))
		for _, edge := range twinsOf(s) {
			replayed := func(c *traces.Call) bool { return c.Start.Before(edge) && !c.Stateful }
			twins = twins.plus(costOf(slices.DeleteFunc(slices.Clone(s.Trial.Calls), replayed)))
		}
	}
	return Estimate{estimatedTrials, observed.scaled(len(scored)), twins.scaled(len(scored) * targetsOf(r))}
}

func targetsOf(r *profiler.Report) (targets int) {
	for _, e := range r.Edges {
		targets += len(e.Items)
	}
	return targets
}

// twinsOf returns, for each target that the trial could have a twin for, when its edge was first crossed.
func twinsOf(s *profiler.Scored) (crossed []time.Time) {
	seen := map[traces.Edge]bool{}
	for _, h := range s.Handoffs {
		for _, item := range h.Items {
			if !seen[h.Edge] && item.Verdict == contract.Present {
				crossed = append(crossed, h.At)
			}
		}
		seen[h.Edge] = true
	}
	return crossed
}
