package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/stats"
)

// An advice says which edge to repair first, how, and how sure that is.
type advice struct {
	facts []fact
	// show has the flags with which `fumble show` prints its evidence.
	show []string
}

func advise(r *profiler.Report) advice {
	measured := slices.DeleteFunc(contracted(r), func(e profiler.EdgeReport) bool { return e.LossRate == nil })
	if len(measured) == 0 {
		if len(r.Edges) == 0 || len(contracted(r)) > 0 {
			return advice{}
		}
		return advice{facts: []fact{say("No loss rate", "No edge has a contract yet. `fumble init` drafts one, and --config names it.")}}
	}
	if all := suspects(measured); all != nil {
		return repairFirst(r, all)
	}
	worst := slices.MinFunc(measured, func(a, b profiler.EdgeReport) int { return worseLoss(a.Loss, b.Loss) })
	switch {
	case worst.Lost > 0:
		return repairEarlier(worst)
	case worst.Undecided > 0:
		undecided := Filter{Kind: Undecided, Edge: worst.Edge}.cell("%d of %s", worst.Undecided, plural(worst.Handoffs, "handoff"))
		cells := []cell{words("But on " + worst.Edge + ", "), undecided, words(" could not be decided.")}
		return advice{[]fact{{Label: "No loss seen", Cells: cells}}, []string{"--undecided", "--edge", worst.Edge}}
	}
	widest := slices.MaxFunc(measured, func(a, b profiler.EdgeReport) int { return cmp.Compare(a.ClopperPearson.Hi(), b.ClopperPearson.Hi()) })
	a := advice{facts: []fact{say("No loss seen", fmt.Sprintf("With %s confidence, the rate on %s is at most %s.",
		level(r.Confidence), widest.Edge, Percent(widest.ClopperPearson.Hi())))}}
	if slices.ContainsFunc(measured, hasSilentTwin) {
		a.show = []string{"--silent"}
	}
	return a
}

func hasSilentTwin(e profiler.EdgeReport) bool {
	return hasTwins(e) && e.Detection.Outcomes[profiler.Silent] > 0
}

// A suspect is an edge with loss that it did not inherit.
type suspect struct {
	profiler.EdgeReport
	// stake is what a repair would save: lossy handoffs or, if weighed, failed tasks.
	stake   float64
	within  stats.Interval
	weighed bool
}

// suspects puts first the edge whose repair would save most.
func suspects(edges []profiler.EdgeReport) (all []suspect) {
	for _, e := range edges {
		if first := e.FirstLost; first != nil && first.Lost > 0 {
			n := float64(first.Handoffs)
			all = append(all, suspect{EdgeReport: e, stake: float64(first.Lost), within: stats.Interval{n * first.ClopperPearson.Lo(), n * first.ClopperPearson.Hi()}})
		}
	}
	// Where no harm is shown, the weights would be noise. Where one is unknown, its edge would be let off.
	var lost []profiler.ItemReport
	for _, s := range all {
		lost = append(lost, s.lostItems()...)
	}
	isUnknown := func(it profiler.ItemReport) bool { return it.Harm == nil || it.Harm.Interval == nil }
	if !slices.ContainsFunc(lost, isUnknown) && slices.ContainsFunc(lost, func(it profiler.ItemReport) bool { return it.Harm.Shown }) {
		for i := range all {
			all[i].weigh()
		}
	}
	slices.SortStableFunc(all, func(a, b suspect) int { return cmp.Compare(b.stake, a.stake) })
	return all
}

// lostItems lists the items that were first lost here, the commonest first.
func (s *suspect) lostItems() []profiler.ItemReport {
	items := slices.DeleteFunc(slices.Clone(s.Items), func(it profiler.ItemReport) bool { return it.FirstLost == 0 })
	slices.SortStableFunc(items, func(a, b profiler.ItemReport) int { return b.FirstLost - a.FirstLost })
	return items
}

// weigh multiplies the stake by the chance that one such loss fails the task.
func (s *suspect) weigh() {
	chance := func(harm func(*profiler.Harm) float64) (sum float64) {
		for _, it := range s.lostItems() {
			sum += float64(it.FirstLost) * max(harm(it.Harm), 0)
		}
		return min(sum/float64(s.FirstLost.Lost), 1)
	}
	s.stake *= chance(func(h *profiler.Harm) float64 { return orZero(h.Difference) })
	s.within[0] *= chance(func(h *profiler.Harm) float64 { return h.Interval.Lo() })
	s.within[1] *= chance(func(h *profiler.Harm) float64 { return h.Interval.Hi() })
	s.weighed = true
}

func repairFirst(r *profiler.Report, all []suspect) advice {
	top, label := all[0], "Repair first"
	if r.Verdict == profiler.Pass {
		label = "Most loss"
	}
	first, inherited := top.FirstLost, ""
	show := []string{"--lost", "--edge", top.Edge}
	if first.Lost < top.Lost {
		show, inherited = []string{"--kind", firstLost, "--edge", top.Edge}, fmt.Sprintf(" Another %d only inherited a loss from an earlier edge.", top.Lost-first.Lost)
	}
	var items []string
	for _, it := range top.lostItems() {
		items = append(items, fmt.Sprintf(`"%s" (%d)`, it.Item, it.FirstLost))
	}
	count := Filter{Kind: firstLost, Edge: top.Edge}.cell("%d of %s (%s)", first.Lost, plural(first.Handoffs, "handoff"), rateRange(first.LossRate, first.LossRateMax))
	return advice{[]fact{
		{Label: label, Cells: []cell{{Text: top.Edge, Tone: strong}, words(" lost an item in "), count, words(": " + list(items...) + "." + inherited)}},
		how(top.EdgeReport),
		say("How sure", fmt.Sprintf("With %s confidence, that rate is %s to %s.", level(r.Confidence),
			Percent(first.ClopperPearson.Lo()), Percent(first.ClopperPearson.Hi()))+ranking(all)),
	}, show}
}

// how gives the repair for the commonest cause that the edge did not inherit.
func how(e profiler.EdgeReport) fact {
	// Of two that are as common, take the one that can be repaired on the edge itself.
	own := []profiler.Cause{profiler.Transit, profiler.Withheld, profiler.Reset, profiler.Truncated, profiler.Unknown}
	cause := slices.MaxFunc(own, func(a, b profiler.Cause) int { return e.Causes[a] - e.Causes[b] })
	f := say("How", cause.Repair(e.Edge))
	if others := slices.DeleteFunc(own, func(c profiler.Cause) bool { return c == cause || e.Causes[c] == 0 }); len(others) > 0 {
		f.Cells = append(f.Cells, words(" That is the commonest of its causes, for "),
			Filter{Kind: string(cause), Edge: e.Edge}.cell("%s", plural(e.Causes[cause], "missing item")), words("."))
	}
	return f
}

// ranking says whether the first suspect is shown to be worse than the others.
func ranking(all []suspect) string {
	var rivals []string
	for _, s := range all[1:] {
		if s.within.Hi() >= all[0].within.Lo() {
			rivals = append(rivals, s.Edge+aside(rateRange(s.FirstLost.LossRate, s.FirstLost.LossRateMax)+" first lost there"))
		}
	}
	text := ""
	if all[0].weighed && len(all) > 1 {
		text = " Each edge's loss is weighed by its harm to the task."
	}
	switch {
	case rivals != nil:
		text += " These trials are too few to show that it is worse than " + list(rivals...) + "."
	case len(all) > 1:
		text += " It is clearly the worst edge."
	}
	return text
}

// repairEarlier is for a run in which all loss was inherited, from edges that were not measured.
func repairEarlier(e profiler.EdgeReport) advice {
	dropped := map[string]int{}
	for _, it := range e.Items {
		for edge, n := range it.DroppedAt {
			dropped[edge] += n
		}
	}
	where, fix := "What comes before "+e.From, "Check that the workflow is given the item, and measure the edges that lead to "+e.From+"."
	if len(dropped) > 0 {
		where = byCount(dropped)[0]
		fix = "Measure " + where + " to learn how often and why: give it a contract, and leave out --edge."
	}
	lost := Filter{Kind: Lost, Edge: e.Edge}.cell("%d of %s", e.Lost, plural(e.Handoffs, "handoff"))
	return advice{[]fact{
		{Label: "Repair first", Cells: []cell{{Text: where, Tone: strong}, words(". " + e.Edge + " lacked an item in "), lost, words(", but its sender never got it.")}},
		say("How", fix),
	}, []string{"--lost", "--edge", e.Edge}}
}

// restarts names each edge whose handoffs did not all survive a restart.
func restarts(r *profiler.Report) (facts []fact) {
	for _, e := range r.Edges {
		switch restart := cmp.Or(e.Restart, &profiler.Restart{}); {
		case restart.Crashed > 0:
			facts = append(facts, say("Restart", fmt.Sprintf("%s lost %s as the workflow failed to resume. Mend that first.", e.Edge, plural(restart.Crashed, "handoff"))))
		case restart.Lost > 0:
			facts = append(facts, say("Restart", fmt.Sprintf("%s lost %s. Store the message before it is delivered.", e.Edge, plural(restart.Lost, "handoff"))))
		case restart.Redone > 0:
			facts = append(facts, say("Restart", fmt.Sprintf("%s got %s back only by redoing work. A checkpoint would save that.", e.Edge, plural(restart.Redone, "handoff"))))
		}
	}
	return facts
}
