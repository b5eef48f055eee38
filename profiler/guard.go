package profiler

import (
	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/score"
)

type guardTally struct {
	undecided                             int
	caught, wrong, silentWith, silentBare tally
}

func (t *guardTally) add(cluster string, handoffs []score.GuardedHandoff) {
	var caught, wrong, with, bare count
	for _, g := range handoffs {
		stop := count{yes: oneIf(g.Stopped), n: 1}
		if !g.Guarded {
			bare.add(one(g.Silent, contract.Present))
			continue
		}
		with.add(one(g.Silent, contract.Present))
		switch g.Truth {
		case contract.Missing:
			caught.add(stop)
		case contract.Present:
			wrong.add(stop)
		default:
			t.undecided++
		}
	}
	t.caught.add(cluster, caught)
	t.wrong.add(cluster, wrong)
	t.silentWith.add(cluster, with)
	t.silentBare.add(cluster, bare)
}

func (t *guardTally) report(confidence float64) *GuardReport {
	if t.silentWith.n == 0 {
		return nil
	}
	return &GuardReport{
		Handoffs: t.silentWith.n, Undecided: t.undecided, Caught: t.caught.share(confidence), WronglyStopped: t.wrong.share(confidence),
		SilentWithout: t.silentBare.share(confidence), SilentWith: t.silentWith.share(confidence),
	}
}
