package profiler

import (
	"github.com/fumbleprof/fumble/contract"
)

type structureTally struct {
	loops, ownership   tally
	untaken, twoOwners int
}

func (t *structureTally) add(cluster string, scored *Scored) {
	if len(scored.Handoffs) == 0 {
		return
	}
	s := scored.Structure
	t.loops.add(cluster, one(s.Loop, contract.Present))
	t.ownership.add(cluster, count{yes: oneIf(scored.UnclearOwnership), n: 1})
	t.untaken += oneIf(s.Untaken)
	t.twoOwners += oneIf(s.TwoOwners)
}

func (t *structureTally) report(confidence float64) *Structure {
	if t.loops.n == 0 {
		return nil
	}
	return &Structure{t.loops.share(confidence), t.ownership.share(confidence), t.untaken, t.twoOwners}
}
