package report

import (
	"fmt"

	"github.com/fumbleprof/fumble/profiler"
)

// addShare adds a row with a name, a count, its rate and its interval.
func (s *section) addShare(name string, share profiler.Share, trials Filter) {
	c := cell{Text: rateRange(share.Rate, nil), Under: fraction(share.Count, share.N), Trials: trials}
	s.row(words(name), c.count(), c.rate(), intervalCell(share.Interval))
}

func guardSection(e profiler.EdgeReport) section {
	g := e.Guard
	if g == nil {
		return section{}
	}
	trials := Filter{Kind: guarded, Edge: e.Edge}
	unguarded := trials.or(g.SilentWithout.Count, unnoticed, crossed)
	s := table(e.Edge+" with the guard", "handoffs", "count", "share", "Clopper-Pearson")
	s.addShare("lossy, and caught", g.Caught, trials)
	s.addShare("whole, and wrongly stopped", g.WronglyStopped, trials)
	s.addShare("lost in silence, without the guard", g.SilentWithout, unguarded)
	s.addShare("lost in silence, with it", g.SilentWith, trials)
	if g.Undecided > 0 {
		s.note("Of %s, %d undecided count as neither lossy nor whole.",
			plural(g.Handoffs, "guarded handoff"), g.Undecided)
	}
	return s
}

func survivalSection(items []profiler.Survival) section {
	s := table("Survival", "item", "hop", "edge", "arrived", "share", "Clopper-Pearson", "undecided")
	s.detail = true
	for _, it := range items {
		for _, hop := range it.Hops {
			trials := Filter{Kind: crossed, Edge: hop.Edge, Item: it.Item}
			share := trials.cell("%s", rateRange(hop.Rate, ratio(hop.Count+hop.Undecided, hop.N)))
			s.row(words(it.Item), words(fmt.Sprint(hop.Hop)), words(hop.Edge), trials.cell("%d/%d", hop.Count, hop.N),
				share, intervalCell(hop.Interval), when(hop.Undecided, words(fmt.Sprint(hop.Undecided))))
		}
	}
	return s
}

func structureSection(st *profiler.Structure) (s section) {
	switch {
	case st == nil || st.Loops.Rate == nil && st.UnclearOwnership.Rate == nil:
	case st.Loops.Count+st.UnclearOwnership.Count == 0 && st.Loops.N == st.UnclearOwnership.N:
		s.detail = true
		s.note("No loop or unclear ownership was seen: 0/%d trials, %s.", st.Loops.N, Interval(st.Loops.Interval))
	default:
		s = table("Structure", "trials with", "count", "share", "Clopper-Pearson")
		s.addShare("a loop", st.Loops, Filter{Kind: loop})
		s.addShare("unclear ownership", st.UnclearOwnership, Filter{Kind: unclearOwner})
		s.add("ownership", words(counted(st.Untaken, "with a transfer that nobody took up")),
			words(counted(st.TwoOwners, "with two owners at once")))
	}
	return s
}
