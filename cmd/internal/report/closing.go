package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fumbleprof/fumble/profiler"
)

// conclude says which edge is worst, why, and what to run next.
func (d *document) conclude(r *profiler.Report, o Options) {
	show := func(flags ...string) {
		if o.Show != nil {
			d.next = o.Show(r, flags...)
		}
	}
	add := func(label string, cells ...cell) { d.closing = append(d.closing, fact{Label: label, Cells: cells}) }
	if r.Verdict == profiler.Unmeasured {
		d.closing = append(d.closing, fact{Label: "Not measured", Tone: doubt, Cells: []cell{{Text: r.Problem}}})
	}
	measured := slices.DeleteFunc(slices.Clone(r.Edges), func(e profiler.EdgeReport) bool { return e.LossRate == nil })
	if len(measured) == 0 {
		if len(r.Edges) > 0 && len(contracted(r)) == 0 {
			add("No loss rate", words("No edge has a contract. "+
				"List what each must carry under `edges` in a config, and name it with --config."))
		}
		if r.Trials.Observed > 0 {
			show()
		}
		return
	}
	worst := slices.MinFunc(measured, func(a, b profiler.EdgeReport) int { return worseLoss(a.Loss, b.Loss) })
	at, name, handoffs := Filter{Edge: worst.Edge}, cell{Text: worst.Edge, Tone: strong}, plural(worst.Handoffs, "handoff")
	switch {
	case worst.Lost > 0:
		lost := at.of(Lost).cell("%d of %s (%s)", worst.Lost, handoffs, rateRange(worst.LossRate, worst.LossRateMax))
		add("Worst edge", name, words(" lost an item in "), lost, words("."))
		d.closing = append(d.closing, mainCause(worst)...)
		show("--lost", "--edge", worst.Edge)
	case worst.Undecided > 0:
		undecided := at.of(Undecided).cell("%d of %s", worst.Undecided, handoffs)
		add("Worst edge", name, words(" showed no loss, but "), undecided, words(" could not be decided."))
		show("--undecided", "--edge", worst.Edge)
	default:
		widest := slices.MinFunc(measured, func(a, b profiler.EdgeReport) int { return int(a.EffectiveN - b.EffectiveN) })
		most := Percent(widest.ClopperPearson.Hi())
		add("No loss seen", words("The rate on "+widest.Edge+" could still be up to "+most+"."))
		if slices.ContainsFunc(measured, hasSilentTwin) {
			show("--silent")
		} else {
			show()
		}
	}
}

func hasSilentTwin(e profiler.EdgeReport) bool {
	return e.Detection != nil && e.Detection.Outcomes[profiler.Silent] > 0
}

func mainCause(e profiler.EdgeReport) []fact {
	if len(e.Causes) == 0 {
		return nil
	}
	// Of two that are as common, take the one that can be repaired on this edge.
	preferred := []profiler.Cause{profiler.Transit, profiler.Withheld, byCount(e.Causes)[0]}
	cause := slices.MaxFunc(preferred, func(a, b profiler.Cause) int { return e.Causes[a] - e.Causes[b] })
	missing := 0
	items, dropped := map[string]int{}, map[string]int{}
	for _, it := range e.Items {
		missing += it.Missing
		if n := it.Causes[cause]; n > 0 {
			items[it.Item] = n
		}
		for edge, n := range it.DroppedAt {
			dropped[edge] += n
		}
	}
	detail := fmt.Sprintf(", for %d of %s", e.Causes[cause], plural(missing, "missing item"))
	detail += aside(list(byCount(items)...))
	if cause == profiler.Upstream && len(dropped) > 0 {
		detail += ", first dropped on " + tallies(dropped)
	}
	name := cell{Text: string(cause), Tone: strong, Trials: Filter{Kind: string(cause), Edge: e.Edge}}
	return []fact{{Label: "Main cause", Cells: []cell{name, words(detail + ".")}}, say("Repair", cause.Repair(e.Edge))}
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
