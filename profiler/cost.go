package profiler

import (
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/traces"
)

// Cost is money, at the config's prices. A judge's calls are not in it.
type Cost struct {
	// Live is what the trials cost, with their twins.
	Live float64 `json:"live"`
	// PerTrial is what one run of the workflow costs, with nothing replayed.
	PerTrial float64 `json:"per_trial"`
}

// A costTally gathers what the calls cost.
type costTally struct {
	live float64
	// These are of the observed trials' calls, replayed ones too.
	observed      float64
	calls, tokens int
	unpriced      map[string]int
	estimated     int
}

func (c *costTally) add(t *traces.Trial, call *traces.Call, prices map[string]config.Price) {
	input, output, estimated := call.Tokens()
	price, known := prices[call.Model]
	if !known && input+output > 0 {
		increment(&c.unpriced, call.Model)
	}
	cost := price.Of(input, call.CachedTokens, output)
	c.estimated += oneIf(estimated)
	if !call.Replayed {
		c.live += cost
	}
	if t.Arm == traces.Observed {
		c.observed, c.calls, c.tokens = c.observed+cost, c.calls+1, c.tokens+input+output
	}
}

// report returns nil unless there were calls, and all had a price.
func (c *costTally) report(trials int, prices map[string]config.Price) *Cost {
	if c.calls == 0 || len(prices) == 0 || len(c.unpriced) > 0 {
		return nil
	}
	return &Cost{Live: c.live, PerTrial: c.observed / float64(trials)}
}

// Spent is what all of a run's variants took together. Cost is nil unless each that called a model has one.
type Spent struct {
	Calls, Tokens Usage
	Cost          *float64
}

// Spent sums the variants' use of the model.
func (r *Report) Spent() (s Spent) {
	cost, isPriced := 0.0, true
	for _, v := range r.ByVariant() {
		s.Calls = Usage{s.Calls.Live + v.ModelCalls.Live, s.Calls.Replayed + v.ModelCalls.Replayed}
		s.Tokens = Usage{s.Tokens.Live + v.Tokens.Live, s.Tokens.Replayed + v.Tokens.Replayed}
		if v.Cost != nil {
			cost += v.Cost.Live
		}
		isPriced = isPriced && (v.Cost != nil || v.ModelCalls.Live == 0)
	}
	if isPriced && s.Calls.Live > 0 {
		s.Cost = &cost
	}
	return s
}
