package run

import (
	"slices"
	"time"

	"github.com/fumbleprof/fumble/traces"
)

// A run stops if it starts with this many trials that fail, or with this many that show nothing and may
// be spending unseen. A silent workflow gets longer, since it may just reach its edge rarely.
const (
	failingTrials = 5
	silentTrials  = 20
)

// A probe watches for a run that only fails.
type probe struct {
	// These count the new trials until one is fruitful. A silent trial that ends in an instant has paid no model.
	failed, silent, instant int
	fruitful                bool
	// awaited are those of the first trials that have not ended. Quick failures can overtake slow successes.
	awaited []int
}

func (p *probe) await(first, last int) {
	for number := first; number <= min(last, first+failingTrials-1); number++ {
		p.awaited = append(p.awaited, number)
	}
}

// hopeless takes an observed trial, and reports whether the run should now stop.
func (p *probe) hopeless(t *traces.Trial, stored bool) bool {
	switch {
	case t.Failure == "" && len(t.Calls)+len(t.Handoffs)+len(t.Outputs) > 0:
		p.fruitful = true
	case stored:
	case t.Failure != "":
		p.failed++
	case t.End.Sub(t.Start) < time.Second:
		p.instant++
	default:
		p.silent++
	}
	p.awaited = slices.DeleteFunc(p.awaited, func(number int) bool { return number == t.Number })
	if p.fruitful || len(p.awaited) > 0 {
		return false
	}
	onlyFails := p.failed >= failingTrials && p.silent+p.instant == 0
	return onlyFails || p.failed+p.silent >= max(silentTrials, p.instant)
}
