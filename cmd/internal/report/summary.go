package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/profiler"
)

// describe puts a report into words, with at most that many cases for each edge.
func describe(r *profiler.Report, o Options, cases int) document {
	d := document{title: "fumble report", opening: opening(r), warnings: Warnings(r)}
	d.add(overview(r))
	for _, e := range r.Edges {
		if len(e.Items) > 0 {
			d.add(edgeSection(e))
			d.add(caseSection(e, cases))
			d.add(guardSection(e))
		}
	}
	d.add(survivalSection(r.Survival))
	d.add(structureSection(r.Structure))
	if r.Baseline != nil {
		d.addComparison(r.Baseline)
	}
	d.add(gateSection(r))
	d.conclude(r, o)
	return d
}

// Warnings returns a report's warnings, with those of its baseline.
func Warnings(r *profiler.Report) []string {
	warnings := slices.Clone(r.Warnings)
	if r.Baseline != nil {
		for _, warning := range r.Baseline.Warnings {
			if !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
	}
	return warnings
}

func opening(r *profiler.Report) []string {
	t, calls := r.Trials, r.ModelCalls
	trials := plural(t.Observed, "observed trial")
	if t.Observed < t.Planned {
		trials += fmt.Sprintf(" of %d planned", t.Planned)
	}
	lines := []string{list(trials+aside(counted(t.Failed, "failed")), counted(t.Injected, "injected")+aside(counted(t.FailedInjected, "failed")),
		counted(t.Guarded, "guarded"), counted(t.Retried, "retried")) + "."}
	if calls.Live+calls.Replayed > 0 {
		usage := "Model calls: " + list(fmt.Sprint(calls.Live, " live"), counted(calls.Replayed, "replayed")) + "."
		if r.Tokens.Live+r.Tokens.Replayed > 0 {
			usage += " Tokens: " + list(fmt.Sprint(r.Tokens.Live, " live"), counted(r.Tokens.Replayed, "replayed")) + "."
		}
		lines = append(lines, usage)
	}
	if odd := list(counted(calls.ReplayMisses, "could not be replayed"), counted(calls.RateLimited, "got 429"), counted(calls.ServerErrors, "got 5xx or no reply"),
		counted(calls.Unmatched, "matched no agent"), counted(calls.Ambiguous, "matched several agents")); odd != "" {
		lines = append(lines, "Of the calls, "+odd+".")
	}
	if r.Stopped != "" {
		lines = append(lines, cmp.Or(map[string]string{
			"interrupted": "The run was interrupted.",
			"decided":     "The run stopped early, once its gate was decided.",
			"limit":       "The run stopped at its limit on calls or tokens.",
			"failing":     "The run stopped because its trials were failing.",
		}[r.Stopped], "The run stopped: "+r.Stopped+"."))
	}
	if r.Scripted {
		lines = append(lines, "The agents are scripted, so these figures say nothing about a real model.")
	}
	return lines
}

func overview(r *profiler.Report) section {
	s := section{Header: []string{"edge", "loss rate", "Wilson", "Clopper-Pearson", "detection", "bootstrap", "false alarms"}}
	if !slices.ContainsFunc(r.Edges, hasContract) {
		s.Header = []string{"edge", "handoffs", "loss rate"}
		for _, e := range r.Edges {
			s.Rows = append(s.Rows, []cell{{Text: e.Edge}, {Text: fmt.Sprint(e.Handoffs), Trials: Filter{Kind: crossed, Edge: e.Edge}}, {Text: "no contract", Tone: faint}})
		}
		return s
	}
	var ranged, widened, cases bool
	for _, e := range r.Edges {
		at := Filter{Edge: e.Edge}
		if !hasContract(e) {
			s.add("no contract", cell{Text: e.Edge + aside(plural(e.Handoffs, "handoff")), Trials: at.of(crossed)})
			continue
		}
		loss, share, alarms := lossCell(e.Loss, at), shareCell(e.Detection, at), cell{}
		loss.Tone = strong
		if d := e.Detection; d != nil {
			share.Tone = strong
			if alarms.Text = noData; d.ControlsUndecided < d.Injected {
				alarms = cell{
					Text:  Rate(ratio(d.FalseAlarms, d.Injected), ratio(d.FalseAlarms+d.ControlsUndecided, d.Injected)),
					Under: fraction(d.FalseAlarms, d.Injected), Trials: at.or(d.FalseAlarms, falseAlarm, injected),
				}
			}
			ranged, widened = ranged || d.Outcomes[profiler.Undecided]+d.ControlsUndecided > 0 && d.Share != nil, widened || d.Widened
		}
		s.Rows = append(s.Rows, []cell{{Text: e.Edge}, loss, {Text: Interval(e.Wilson)}, {Text: Interval(e.ClopperPearson)}, share, bootstrapCell(e.Detection), alarms})
		ranged, cases = ranged || e.Undecided > 0 && e.LossRate != nil, cases || len(e.Cases) > 0
		widened = widened || slices.ContainsFunc(e.Items, func(it profiler.ItemReport) bool { return it.Detection != nil && it.Detection.Widened })
	}
	s.Notes = []string{"Intervals are at " + level(r.Confidence) + " confidence."}
	if widened {
		s.Notes[0] += " A * marks a bootstrap that was widened to take in Wilson's."
	}
	if ranged {
		s.Notes = append(s.Notes, "A range runs from none of the undecided counting to all of them; upper ends count them all.")
	}
	if r.Cluster == "case" {
		s.Notes = append(s.Notes, "The rates are about the wider population that the cases stand for.")
	} else if cases {
		s.Notes = append(s.Notes, "The rates are about these cases, and not about others like them.")
	}
	return s
}

func hasContract(e profiler.EdgeReport) bool { return len(e.Items) > 0 }

func lossCell(l profiler.Loss, at Filter) cell {
	switch {
	case l.Handoffs == 0:
		return cell{Text: noData, Under: "0 handoffs"}
	case l.LossRate == nil:
		return cell{Text: noData, Under: counted(l.Undecided, "undecided"), Trials: at.of(Undecided)}
	}
	return cell{Text: Rate(l.LossRate, l.LossRateMax), Under: fraction(l.Lost, l.Handoffs), Trials: at.or(l.Lost, Lost, crossed)}
}

func shareCell(d *profiler.Detection, at Filter) cell {
	switch {
	case d == nil:
		return cell{Text: "not run", Tone: faint}
	case d.Injected == 0:
		return cell{Text: noData, Under: counted(d.Void, "void"), Trials: at.of(void)}
	case d.Share == nil:
		return cell{Text: noData, Under: counted(d.Injected, "undecided"), Trials: at.of(undecidedTwin)}
	}
	return cell{Text: Rate(d.Share, d.ShareMax), Under: fraction(d.Noticed, d.Injected), Trials: at.or(d.Noticed, string(profiler.Noticed), injected)}
}

func bootstrapCell(d *profiler.Detection) cell {
	switch {
	case d == nil:
		return cell{}
	case d.Widened:
		return cell{Text: Interval(d.Interval) + "*"}
	}
	return cell{Text: Interval(d.Interval)}
}

const gatesTitle = "Gates"

func gateSection(r *profiler.Report) section {
	s := section{Title: gatesTitle}
	for _, e := range r.Edges {
		if g := e.Gate; g != nil {
			s.Facts = append(s.Facts, verdictFact(g.Verdict, e.Edge+aside(thresholds(g))+": "+g.Reason))
		}
	}
	if r.Baseline != nil {
		s.Facts = append(s.Facts, verdictFact(r.Baseline.Verdict, "baseline: "+comparisonReason(r.Baseline)))
	}
	return s
}

func verdictFact(v profiler.Verdict, text string) fact {
	f := say(strings.ToUpper(string(v)), text)
	f.Tone = toneOf(v)
	return f
}

func thresholds(g *profiler.Gate) string {
	var loss, detection, decided string
	if g.MaxLoss != nil {
		loss = "max loss " + level(*g.MaxLoss) + ", counting " + g.Unit + "s"
	}
	if g.MinDetection != nil {
		detection = "min detection " + level(*g.MinDetection)
	}
	if g.DecidedAt > 0 {
		decided = fmt.Sprint("decided at trial ", g.DecidedAt)
	}
	return list(loss, detection, decided)
}
