package profiler

import (
	"reflect"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/stats"
)

// Success is the share of observed trials that did their task. Upper ends count the undecided as done.
type Success struct {
	Share
	Undecided        int            `json:"undecided"`
	RateMax          *float64       `json:"rate_max"`
	UndecidedReasons map[string]int `json:"undecided_reasons,omitempty"`

	measure measure
	by      *config.Success // nil if the report was read from JSON
}

func (s *Success) meansTheSame(other *Success) bool {
	return s.by == nil || other.by == nil || reflect.DeepEqual(s.by, other.by)
}

// success returns nil if no trial was graded.
func (t tally) success(confidence float64) *Success {
	if t.n == 0 {
		return nil
	}
	s := &Success{Share: t.share(confidence), Undecided: t.undecided, measure: t.measure()}
	if t.decided() {
		s.RateMax = ratio(t.yes+t.undecided, t.n)
	}
	return s
}

// Harm is success in observed trials less success in their twins.
type Harm struct {
	// Pairs counts those in which both were decided. In Hurt only the observed trial did its task, and in Helped only the twin.
	Pairs  int `json:"pairs"`
	Hurt   int `json:"hurt"`
	Helped int `json:"helped"`
	// Undecided counts the other pairs. Interval holds however they fall.
	Undecided  int             `json:"undecided"`
	Difference *float64        `json:"difference"`
	Interval   *stats.Interval `json:"interval"`
	// Shown says that the harm is above zero, allowing for how many items were tried.
	Shown bool `json:"shown"`
	// Unnoticed counts the hurt in which nobody said a word.
	Unnoticed int `json:"unnoticed"`
}

type harmTally struct {
	Harm
	least, most pairTally
}

func (h *harmTally) add(cluster string, scored *Scored) {
	observed, twin := scored.Success.Verdict, scored.Twin.Success.Verdict
	if observed == "" || scored.Twin.Void != "" {
		return
	}
	h.least.add(cluster, observed == contract.Present, twin != contract.Missing)
	h.most.add(cluster, observed != contract.Missing, twin == contract.Present)
	if observed == contract.Undecided || twin == contract.Undecided {
		h.Undecided++
		return
	}
	h.Pairs++
	h.Hurt += oneIf(scored.Hurt())
	h.Helped += oneIf(observed == contract.Missing && twin == contract.Present)
	h.Unnoticed += oneIf(scored.Hurt() && scored.Twin.Outcome != Noticed && scored.Twin.Outcome != Undecided)
}

// report returns nil if no twin was graded.
func (h *harmTally) report(confidence float64, tried int) *Harm {
	if h.Pairs+h.Undecided == 0 {
		return nil
	}
	r := h.Harm
	if r.Pairs > 0 {
		r.Difference = ratio(r.Hurt-r.Helped, r.Pairs)
		r.Interval = &stats.Interval{h.least.interval(confidence).Lo(), h.most.interval(confidence).Hi()}
		r.Shown = h.least.interval(shared(confidence, tried)).Lo() > 0
	}
	return &r
}
