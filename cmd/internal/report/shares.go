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

func survivalSection(items []profiler.Survival) section {
	s := table("Survival", "item", "hop", "edge", "arrived", "share", "Clopper-Pearson", "undecided")
	s.detail = true
	for _, it := range items {
		for _, hop := range it.Hops {
			trials := Filter{Kind: crossed, Edge: hop.Edge, Item: it.Item, Where: atHop(hop.Hop)}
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
		s.add("ownership", cell{Text: counted(st.Untaken, untakenTransfer), Trials: Filter{Kind: unclearOwner, Where: untakenTransfer}},
			cell{Text: counted(st.TwoOwners, twoOwners), Trials: Filter{Kind: unclearOwner, Where: twoOwners}})
	}
	return s
}
