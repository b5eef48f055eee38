package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/profiler"
)

// An advice says which edge to repair first, how, and how sure that is.
type advice struct {
	facts []fact
	// show has the flags with which `fumble show` prints its evidence.
	show []string
}

// advise is about the first variant that did not pass, or else the reference.
func advise(r *profiler.Report) advice {
	all := r.ByVariant()
	if len(all) == 1 {
		return adviseOn(r)
	}
	i := slices.IndexFunc(all, func(v *profiler.Report) bool { return v.Verdict == r.Verdict })
	v := all[max(i, 0)]
	a := adviseOn(v)
	for _, f := range a.facts {
		for n, c := range f.Cells {
			if c.Trials.Kind != "" {
				f.Cells[n].Trials.Variant = v.Variant
			}
		}
	}
	if a.facts != nil {
		a.facts[0].Cells = append(a.facts[0].Cells, words(" That is in the variant "+v.Variant+"."))
	}
	a.show = append(a.show, "--variant", v.Variant)
	return a
}

func adviseOn(r *profiler.Report) (a advice) {
	measured := slices.DeleteFunc(contracted(r), func(e profiler.EdgeReport) bool { return e.LossRate == nil })
	if len(measured) == 0 {
		if len(r.Edges) > 0 && len(contracted(r)) == 0 {
			a.facts = []fact{say("No loss rate", "No edge has a contract yet. `fumble init` drafts one, and --config names it.")}
		}
		return a
	}
	all := suspects(measured)
	worst := slices.MinFunc(measured, func(a, b profiler.EdgeReport) int { return worseLoss(a.Loss, b.Loss) })
	switch source, heir, n := unmeasuredSource(measured); {
	case n > 0 && (all == nil || n > all[0].FirstLost.Lost):
		a = repairEarlier(heir, source, fmt.Sprintf("Measure %s, which dropped an item in %d of those, to learn why: give it a contract, and leave out --edge.", source, n))
		a.facts = append(a.facts, stillFailing(r, source)...)
	case all != nil:
		a = repairFirst(r, all)
		a.facts = append(a.facts, stillFailing(r, all[0].Edge)...)
	case worst.Lost > 0:
		a = repairEarlier(worst, "What comes before "+worst.From, "Check that the workflow is given the item, and measure the edges that lead to "+worst.From+".")
	default:
		a = noLoss(r, measured)
	}
	a.facts = append(a.facts, toNotice(measured)...)
	return a
}

func noLoss(r *profiler.Report, measured []profiler.EdgeReport) advice {
	open := slices.MaxFunc(contracted(r), func(a, b profiler.EdgeReport) int { return a.Undecided - b.Undecided })
	if open.Undecided > 0 {
		undecided := Filter{Kind: Undecided, Edge: open.Edge}.cell("%d of %s", open.Undecided, plural(open.Handoffs, "handoff"))
		cells := []cell{words("But on " + open.Edge + ", "), undecided, words(" could not be decided.")}
		return advice{[]fact{{Label: "No loss seen", Cells: cells}}, []string{"--undecided", "--edge", open.Edge}}
	}
	most := 0.0
	for _, e := range measured {
		most = max(most, e.ClopperPearson.Hi())
	}
	a := advice{facts: []fact{say("No loss seen", fmt.Sprintf("With %s confidence, an edge that was seen loses at most %s.", level(r.Confidence), Percent(most))+
		beyondInterval(r, contracted(r)...))}}
	if slices.ContainsFunc(measured, hasSilentTwin) {
		a.show = []string{"--silent"}
	}
	return a
}

// beyondInterval says what the edges' intervals do not allow for, though a gate does.
func beyondInterval(r *profiler.Report, edges ...profiler.EdgeReport) (text string) {
	for _, e := range edges {
		if e.Unaccounted > 0 {
			text += fmt.Sprintf(" That leaves out %s that may have lost an item on %s unseen.", plural(e.Unaccounted, "trial"), e.Edge)
		}
	}
	if r.Stopped == "decided" {
		text += " The run stopped on its result, so that leans toward the verdict."
	}
	return text
}

func hasSilentTwin(e profiler.EdgeReport) bool {
	return hasTwins(e) && e.Detection.Outcomes[profiler.Silent] > 0
}

func repairFirst(r *profiler.Report, all []suspect) advice {
	top, label := all[0], "Repair first"
	if r.Verdict == profiler.Pass {
		label = "Most loss"
	}
	first, inherited := top.FirstLost, ""
	show := []string{"--lost", "--edge", top.Edge}
	if first.Lost < top.Lost {
		show = []string{"--kind", firstLost, "--edge", top.Edge}
		inherited = fmt.Sprintf(" Another %d only inherited a loss from %s.", top.Lost-first.Lost, cmp.Or(list(byCount(sources(top.EdgeReport))...), "before its sender"))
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
			Percent(first.ClopperPearson.Lo()), Percent(first.ClopperPearson.Hi()))+beyondInterval(r, top.EdgeReport)+ranking(r, all)),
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

// repairEarlier is for a loss that e inherited from something that was not measured.
func repairEarlier(e profiler.EdgeReport, where, fix string) advice {
	lost := Filter{Kind: Lost, Edge: e.Edge}.cell("%d of %s", e.Lost, plural(e.Handoffs, "handoff"))
	return advice{[]fact{
		{Label: "Repair first", Cells: []cell{{Text: where, Tone: strong}, words(". After it, " + e.Edge + " lacked an item in "), lost, words(".")}},
		say("How", fix),
	}, []string{"--lost", "--edge", e.Edge}}
}

// stillFailing names the edges that failed on loss, and that a repair of the one named would not help.
func stillFailing(r *profiler.Report, repaired string) []fact {
	var names []string
	for _, e := range r.Edges {
		regressed := r.Baseline != nil && slices.ContainsFunc(r.Baseline.Edges, func(c profiler.EdgeChange) bool {
			return c.Edge == e.Edge && c.Verdict == regression
		})
		failsItsGate := e.Gate != nil && e.Gate.Verdict == profiler.Fail && e.Lost > 0
		isHelped := e.Edge == repaired || sources(e)[repaired] > 0
		switch {
		case isHelped || !regressed && !failsItsGate:
		case e.FirstLost.Lost == 0 && len(sources(e)) == 0:
			names = append(names, e.Edge+", whose sender never got the item")
		default:
			names = append(names, e.Edge)
		}
	}
	if names == nil {
		return nil
	}
	return []fact{say("To pass", "That repair is not enough, since the run fails on "+strings.Join(names, "; ")+".")}
}

// toNotice is for a gate on detection that was not met.
func toNotice(edges []profiler.EdgeReport) (facts []fact) {
	for _, e := range edges {
		least, net := cmp.Or(e.Gate, &profiler.Gate{}).MinDetection, cmp.Or(e.Detection, &profiler.Detection{}).Net
		if least != nil && net != nil && *net < *least {
			facts = append(facts, say("To notice", "Tell "+e.To+" what a handoff must hold, and to ask if it does not. Or check it with `fumble guard`."))
		}
	}
	return facts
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
