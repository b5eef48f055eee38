package report

import (
	"fmt"

	"github.com/fumbleprof/fumble/profiler"
)

// shareRow is a name, a count, its rate and its interval.
func shareRow(name string, s profiler.Share, trials Filter) []cell {
	return []cell{{Text: name}, {Text: fraction(s.Count, s.N), Trials: trials}, {Text: Rate(s.Rate, nil), Trials: trials}, {Text: Interval(s.Interval)}}
}

func guardSection(e profiler.EdgeReport) section {
	g := e.Guard
	if g == nil {
		return section{}
	}
	trials := Filter{Kind: guarded, Edge: e.Edge}
	s := section{Title: e.Edge + " with the guard", Header: []string{"handoffs", "count", "share", "Clopper-Pearson"}, Rows: [][]cell{
		shareRow("lossy, and caught", g.Caught, trials),
		shareRow("whole, and wrongly stopped", g.WronglyStopped, trials),
		shareRow("lost in silence, without the guard", g.SilentWithout, trials.or(g.SilentWithout.Count, unnoticed, crossed)),
		shareRow("lost in silence, with it", g.SilentWith, trials),
	}}
	if g.Undecided > 0 {
		s.Notes = []string{fmt.Sprintf("Of %s, %d undecided count as neither lossy nor whole.", plural(g.Handoffs, "guarded handoff"), g.Undecided)}
	}
	return s
}

func survivalSection(items []profiler.Survival) section {
	s := section{Title: "Survival", Header: []string{"item", "hop", "edge", "arrived", "share", "Clopper-Pearson", "undecided"}}
	for _, it := range items {
		for _, hop := range it.Hops {
			share := shareRow(hop.Edge, hop.Share, Filter{Kind: crossed, Edge: hop.Edge, Item: it.Item})
			share[2].Text = Rate(hop.Rate, ratio(hop.Count+hop.Undecided, hop.N))
			row := append([]cell{{Text: it.Item}, {Text: fmt.Sprint(hop.Hop)}}, share...)
			s.Rows = append(s.Rows, append(row, when(hop.Undecided, cell{Text: fmt.Sprint(hop.Undecided)})))
		}
	}
	return s
}

func structureSection(st *profiler.Structure) section {
	switch {
	case st == nil || st.Loops.Rate == nil && st.UnclearOwnership.Rate == nil:
		return section{}
	case st.Loops.Count+st.UnclearOwnership.Count == 0 && st.Loops.N == st.UnclearOwnership.N:
		return section{Notes: []string{fmt.Sprintf("No loop or unclear ownership was seen: %s trials, %s.", fraction(0, st.Loops.N), Interval(st.Loops.Interval))}}
	}
	s := section{Title: "Structure", Header: []string{"trials with", "count", "share", "Clopper-Pearson"}, Rows: [][]cell{
		shareRow("a loop", st.Loops, Filter{Kind: loop}),
		shareRow("unclear ownership", st.UnclearOwnership, Filter{Kind: unclearOwner}),
	}}
	s.add("ownership", cell{Text: counted(st.Untaken, "with a transfer that nobody took up")}, cell{Text: counted(st.TwoOwners, "with two owners at once")})
	return s
}
