package check

import (
	"slices"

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
	scale := func(sum int) int { return (sum*estimatedTrials + n/2) / max(n, 1) }
	return Cost{scale(c.Calls), scale(c.InputTokens), scale(c.OutputTokens), scale(c.Uncounted)}
}

// estimate follows the profiler: twins take each edge's items in rotation, and skip an item that did not arrive.
func estimate(scored []*profiler.Scored, r *profiler.Report) Estimate {
	var observed, twins Cost
	targets := 0
	for _, e := range r.Edges {
		targets += len(e.Items)
	}
	for _, s := range scored {
		observed = observed.plus(costOf(s.Trial.Calls))
		for i, h := range s.Handoffs {
			if slices.IndexFunc(s.Handoffs, func(other profiler.ScoredHandoff) bool { return other.Edge == h.Edge }) < i {
				continue
			}
			replayed := func(c *traces.Call) bool { return c.Start.Before(h.At) && !c.Stateful }
			live := costOf(slices.DeleteFunc(slices.Clone(s.Trial.Calls), replayed))
			for _, item := range h.Items {
				if item.Verdict == contract.Present && !item.Late {
					twins = twins.plus(live)
				}
			}
		}
	}
	return Estimate{estimatedTrials, observed.scaled(len(scored)), twins.scaled(len(scored) * targets)}
}
