package report

import (
	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/profiler"
)

func guardSection(e profiler.EdgeReport) section {
	g := e.Guard
	if g == nil {
		return section{}
	}
	at := Filter{Edge: e.Edge}
	all := at.of(guarded)
	s := table(e.Edge+" with the guard", "handoffs", "count", "share", "Clopper-Pearson")
	add := func(name string, share profiler.Share, kind string, outOf Filter) {
		s.addShare(name, share, at.of(kind).orElse(share.Count, outOf))
	}
	add("lossy, and caught", g.Caught, caught, all.where(lackedItem))
	add("whole, and wrongly stopped", g.WronglyStopped, wronglyStopped, all.where(hadEveryItem))
	add("lost in silence, without the guard", g.SilentWithout, silentUnguarded, at.of(crossed).where(alsoGuarded))
	add("lost in silence, with it", g.SilentWith, silentGuarded, all)
	s.add("undecided", when(g.Undecided, all.where(notDecided).cell("%d of %s, which count as neither lossy nor whole",
		g.Undecided, plural(g.Handoffs, "guarded handoff"))))
	return s
}

func guardCell(g profiler.GuardedHandoff) cell {
	c := cell{Text: "let through", Tone: verdictCells[g.Truth].Tone}
	if g.Stopped {
		c = cell{Text: "stopped", Tone: map[contract.Verdict]tone{contract.Missing: good, contract.Present: bad, contract.Undecided: doubt}[g.Truth]}
	}
	c.Text += map[contract.Verdict]string{contract.Missing: ", lacking an item", contract.Present: ", whole", contract.Undecided: ", undecided"}[g.Truth]
	return c
}

func guardHits(g profiler.GuardedHandoff) (all hits) {
	at, tag := Filter{Edge: g.Edge.String()}, guardCell(g)
	truth := map[contract.Verdict]string{contract.Missing: lackedItem, contract.Present: hadEveryItem, contract.Undecided: notDecided}
	all.add(true, at.of(guarded), tag)
	all.add(true, at.of(guarded).where(truth[g.Truth]), tag)
	all.add(g.Stopped && g.Truth == contract.Missing, at.of(caught), tag)
	all.add(g.Stopped && g.Truth == contract.Present, at.of(wronglyStopped), tag)
	all.add(g.Silent == contract.Present, at.of(silentGuarded), tag)
	return all
}

// addUnguarded takes an observed handoff, as it was measured to set beside the guarded ones.
func (h *hits) addUnguarded(g profiler.GuardedHandoff) {
	at := Filter{Edge: g.Edge.String()}
	h.add(true, at.of(crossed).where(alsoGuarded), verdictCells[g.Truth])
	h.add(g.Silent == contract.Present, at.of(silentUnguarded), verdictCells[g.Truth])
}

// byClaim gives the findings on an observed handoff in which the guard's figures differ from the loss rate.
func byClaim(s *profiler.Scored, h profiler.ScoredHandoff) (facts []fact) {
	for _, g := range s.Guarding {
		if g.Guarded || g.Handoff.Number != h.Number || g.Truth == h.Verdict {
			continue
		}
		for _, it := range g.Handoff.Items {
			f := itemFact(it)
			f.Label += ", as the guard's figures read it"
			facts = append(facts, f)
		}
	}
	return facts
}

func guardExhibit(g profiler.GuardedHandoff) exhibit {
	e := exhibit{Title: "guarded: " + g.Edge.String(), Verdict: guardCell(g), Panes: sides(g.Handoff, g.Handoff.Items)}
	e.Facts = []fact{say("guarded", "A rerun of the trial with the guard on. The guard goes by each item's rule. "+
		"To tell if it was right, fumble also reads for the item's claim.")}
	for _, it := range g.Handoff.Items {
		e.Facts = append(e.Facts, itemFact(it))
	}
	if g.Stopped {
		e.Panes[len(e.Panes)-1].Title = "stopped on its way to " + g.Edge.To
	}
	return e
}
