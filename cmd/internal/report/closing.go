package report

import (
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
	if r.Verdict == profiler.Unmeasured {
		d.closing = append(d.closing, fact{Label: "Not measured", Tone: doubt, Cells: []cell{{Text: r.Problem}}})
	}
	measured := slices.DeleteFunc(slices.Clone(r.Edges), func(e profiler.EdgeReport) bool { return e.LossRate == nil })
	if len(measured) == 0 {
		if len(r.Edges) > 0 && !slices.ContainsFunc(r.Edges, hasContract) {
			d.closing = append(d.closing, say("No loss rate", "No edge has a contract. List what each must carry under `edges` in a config, and name it with --config."))
		}
		if r.Trials.Observed > 0 {
			show()
		}
		return
	}
	worst := slices.MinFunc(measured, func(a, b profiler.EdgeReport) int { return worseLoss(a.Loss, b.Loss) })
	at := Filter{Edge: worst.Edge}
	switch {
	case worst.Lost > 0:
		d.closing = append(d.closing, fact{Label: "Worst edge", Cells: []cell{
			{Text: worst.Edge, Tone: strong}, {Text: " lost an item in "},
			{Text: fmt.Sprintf("%d of %s (%s)", worst.Lost, plural(worst.Handoffs, "handoff"), Rate(worst.LossRate, worst.LossRateMax)), Trials: at.of(Lost)}, {Text: "."},
		}})
		d.closing = append(d.closing, mainCause(worst)...)
		show("--lost", "--edge", worst.Edge)
	case worst.Undecided > 0:
		d.closing = append(d.closing, fact{Label: "Worst edge", Cells: []cell{
			{Text: worst.Edge, Tone: strong}, {Text: " showed no loss, but "},
			{Text: fmt.Sprintf("%d of %s", worst.Undecided, plural(worst.Handoffs, "handoff")), Trials: at.of(Undecided)}, {Text: " could not be decided."},
		}})
		show("--undecided", "--edge", worst.Edge)
	default:
		widest := slices.MinFunc(measured, func(a, b profiler.EdgeReport) int { return int(a.EffectiveN - b.EffectiveN) })
		d.closing = append(d.closing, say("No loss seen", fmt.Sprintf("The rate on %s could still be up to %s.", widest.Edge, Percent(widest.ClopperPearson.Hi()))))
		if slices.ContainsFunc(measured, func(e profiler.EdgeReport) bool {
			return e.Detection != nil && e.Detection.Outcomes[profiler.Silent] > 0
		}) {
			show("--silent")
		} else {
			show()
		}
	}
}

func mainCause(e profiler.EdgeReport) []fact {
	if len(e.Causes) == 0 {
		return nil
	}
	// Of two that are as common, take the one that can be repaired on this edge.
	cause := slices.MaxFunc([]profiler.Cause{profiler.Transit, profiler.Withheld, byCount(e.Causes)[0]}, func(a, b profiler.Cause) int { return e.Causes[a] - e.Causes[b] })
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
	detail := fmt.Sprintf(", for %d of %s%s", e.Causes[cause], plural(missing, "missing item"), aside(list(byCount(items)...)))
	if cause == profiler.Upstream && len(dropped) > 0 {
		detail += ", first dropped on " + tallies(dropped)
	}
	return []fact{
		{Label: "Main cause", Cells: []cell{{Text: string(cause), Tone: strong, Trials: Filter{Kind: string(cause), Edge: e.Edge}}, {Text: detail + "."}}},
		say("Repair", cause.Repair()),
	}
}
