package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/stats"
)

// describe puts a report into words, with at most that many cases for each edge.
func describe(r *profiler.Report, o Options, cases int) document {
	d := document{title: "fumble report", about: about(r), warnings: Warnings(r)}
	d.add(overview(r))
	d.add(guessSection(r))
	for _, e := range contracted(r) {
		d.add(edgeSection(r, e))
		d.add(caseSection(e, cases))
		d.add(guardSection(e))
	}
	d.add(harmSection(r))
	d.addVariants(r)
	d.add(survivalSection(r.Survival))
	d.add(structureSection(r.Structure))
	if r.Baseline != nil {
		d.addComparison(r.Baseline)
	}
	next := advise(r)
	d.answers = slices.Concat(verdicts(r), next.facts, restarts(r), mostHarmful(r), bestVariant(r))
	if o.Show != nil && r.Trials.Observed > 0 {
		d.next = o.Show(r, next.show...)
	}
	return d
}

// Warnings returns a report's warnings, with those of its comparisons.
func Warnings(r *profiler.Report) []string {
	warnings := slices.Clone(r.Warnings)
	add := func(prefix string, c *profiler.Comparison) {
		for _, warning := range cmp.Or(c, &profiler.Comparison{}).Warnings {
			if !slices.Contains(warnings, warning) && !slices.Contains(warnings, prefix+warning) {
				warnings = append(warnings, prefix+warning)
			}
		}
	}
	add("", r.Baseline)
	for _, v := range r.Variants {
		add("variant "+v.Variant+": ", v.Baseline)
		add("variant "+v.Variant+": ", v.Against)
	}
	return warnings
}

func about(r *profiler.Report) []string {
	t, calls := r.Trials, r.ModelCalls
	trials := plural(t.Observed, "trial")
	if t.Observed < t.Planned {
		trials += fmt.Sprintf(" of %d planned", t.Planned)
	}
	trials += aside(counted(t.Failed, "failed"))
	twins := ""
	if t.Injected > 0 {
		twins = plural(t.Injected, "twin") + aside(counted(t.FailedInjected, "failed"))
	}
	others := list(counted(t.Guarded, "guarded"), counted(t.Retried, "retried"), counted(t.Skipped, "unreadable"))
	lines := []string{list(trials, twins, others, dated(r)) + "."}
	if n := len(r.Variants); n > 1 {
		lines = append(lines, fmt.Sprintf("There are %d variants. Those counts, and figures that name no variant, are of the first: `%s`.", n, r.Variant))
	} else if n == 1 {
		lines = append(lines, "The variant is "+r.Variant+".")
	}
	if usage := usageLine(r); usage != "" {
		lines = append(lines, usage)
	}
	if j := r.Judge; j != nil {
		lines = append(lines, fmt.Sprintf("The judge: %s, %s.", plural(j.Calls, "call"), plural(j.Tokens, "token")))
	}
	odd := list(counted(calls.ReplayMisses, "could not be replayed"),
		counted(calls.RateLimited, "got 429"), counted(calls.ServerErrors, "got 5xx or no reply"),
		counted(calls.Unmatched, "matched no agent"), counted(calls.Ambiguous, "matched several agents"))
	if odd != "" {
		lines = append(lines, "Of the calls, "+odd+".")
	}
	if r.Stopped != "" {
		lines = append(lines, cmp.Or(map[string]string{
			"interrupted": "The run was interrupted, by a signal or an error.",
			"decided":     "The run stopped early, once its gate was decided.",
			"limit":       "The run stopped at its limit on calls, tokens or cost.",
			"failing":     "The run stopped because its trials were failing.",
		}[r.Stopped], "The run stopped: "+r.Stopped+"."))
	}
	if endedAtEdges(r) {
		lines = append(lines, "Each trial ended once its edges were crossed, so only an edge's first handoff counts.")
	}
	if r.Scripted {
		lines = append(lines, "The agents are scripted, so these figures say nothing about a real model.")
	}
	return lines
}

func endedAtEdges(r *profiler.Report) bool { return len(r.Runs) > 0 && r.Runs[0].Settings.UntilEdge }

// usageLine is of the whole run, since all of it was paid for.
func usageLine(r *profiler.Report) string {
	spent := r.Spent()
	if spent.Calls.Live+spent.Calls.Replayed == 0 {
		return ""
	}
	made := " live"
	if len(r.Runs) == 0 {
		made = " in the records"
	}
	usage := "Model calls: " + list(fmt.Sprint(spent.Calls.Live, made), counted(spent.Calls.Replayed, "replayed")) + "."
	if spent.Tokens.Live+spent.Tokens.Replayed > 0 {
		usage += " Tokens: " + list(fmt.Sprint(spent.Tokens.Live, made), counted(spent.Tokens.Replayed, "replayed")) + "."
	}
	if spent.Cost != nil {
		usage += " Cost: " + Money(*spent.Cost) + "."
	}
	if len(r.Variants) > 1 {
		return "All variants together. " + usage
	}
	return usage
}

// dated says when the run began, or when its first and last shards did.
func dated(r *profiler.Report) string {
	var days []string
	for _, m := range r.Runs {
		if !m.Started.IsZero() {
			days = append(days, m.Started.UTC().Format(time.DateOnly))
		}
	}
	if days == nil {
		return ""
	}
	return "run on " + strings.Join(slices.Compact([]string{slices.Min(days), slices.Max(days)}), " to ")
}

func overview(r *profiler.Report) section {
	edges := contracted(r)
	if len(edges) == 0 {
		s := table("", "edge", "handoffs", "loss rate")
		for _, e := range r.Edges {
			handoffs := Filter{Kind: crossed, Edge: e.Edge}.cell("%d", e.Handoffs)
			s.row(words(e.Edge), handoffs, cell{Text: "no contract", Tone: faint})
		}
		return s
	}
	s := table("", "edge", "loss rate", "Wilson", "Clopper-Pearson", "detection", "bootstrap", "false alarms")
	twinned, alarmed := slices.IndexFunc(edges, hasTwins), slices.ContainsFunc(edges, hasFalseAlarms)
	var free []cell
	for _, e := range r.Edges {
		at := Filter{Edge: e.Edge}
		if !hasContract(e) {
			free = append(free, at.of(crossed).cell("%s (%s)", e.Edge, plural(e.Handoffs, "handoff")))
			continue
		}
		loss, share := lossCell(e.Loss, at), shareCell(e.Detection, at)
		loss.Tone, share.Tone = strong, cmp.Or(share.Tone, strong)
		s.row(words(e.Edge), loss, intervalCell(e.Wilson), intervalCell(e.ClopperPearson),
			when(oneIf(twinned >= 0), share), bootstrapCell(e.Detection), when(oneIf(alarmed), alarmCell(e.Detection, at)))
	}
	s.add("no contract", free...)
	s.note("Loss: handoffs that lacked a required item. [ ]: %s interval.", level(r.Confidence))
	if slices.ContainsFunc(edges, hasWidened) {
		s.Notes[0] += " *: widened to take in Wilson's."
	}
	if slices.ContainsFunc(edges, func(e profiler.EdgeReport) bool { return e.Gate != nil && e.Gate.Unit == "handoff" }) {
		s.note("Gates on loss go by Clopper-Pearson, the safer of its two intervals.")
	}
	if twinned >= 0 {
		s.note("Detection: how often an agent noticed, in reruns (twins) with an item %s on purpose.", faulted(edges[twinned].Detection))
	}
	if alarmed {
		s.note("False alarms: an agent said the same though the item was there.")
	}
	if slices.ContainsFunc(edges, hasRange) {
		s.note("A range runs from none of the undecided counting to all of them; upper ends count them all.")
	}
	if r.Cluster == "case" {
		s.note("The rates are about the wider population that the cases stand for.")
	} else if slices.ContainsFunc(edges, func(e profiler.EdgeReport) bool { return len(e.Cases) > 0 }) {
		s.note("The rates are about these cases, and not about others like them.")
	}
	return s
}

func hasContract(e profiler.EdgeReport) bool { return len(e.Items) > 0 }

func contracted(r *profiler.Report) []profiler.EdgeReport {
	return slices.DeleteFunc(slices.Clone(r.Edges), func(e profiler.EdgeReport) bool { return !hasContract(e) })
}

func hasTwins(e profiler.EdgeReport) bool { return e.Detection != nil }

func hasFalseAlarms(e profiler.EdgeReport) bool {
	return hasTwins(e) && e.Detection.FalseAlarms+e.Detection.ControlsUndecided > 0
}

// faulted says what was done to an item.
func faulted(d *profiler.Detection) string {
	if d.Fault == "delete" {
		return "deleted"
	}
	return "damaged" + aside(d.Fault)
}

func hasWidened(e profiler.EdgeReport) bool {
	ofItem := func(it profiler.ItemReport) bool { return it.Detection != nil && it.Detection.Widened }
	return e.Detection != nil && e.Detection.Widened || slices.ContainsFunc(e.Items, ofItem)
}

func hasRange(e profiler.EdgeReport) bool {
	d := e.Detection
	inShare := d != nil && d.Share != nil && d.Outcomes[profiler.Undecided]+d.ControlsUndecided > 0
	return inShare || e.LossRate != nil && e.Undecided > 0
}

func intervalCell(i *stats.Interval) cell { return words(Interval(i)) }

func lossCell(l profiler.Loss, at Filter) cell {
	switch {
	case l.Handoffs == 0:
		return cell{Text: noData, Under: "0 handoffs"}
	case l.LossRate == nil:
		return cell{Text: noData, Under: counted(l.Undecided, "undecided"), Trials: at.of(Undecided)}
	}
	trials := at.or(l.Lost, Lost, crossed)
	return cell{Text: rateRange(l.LossRate, l.LossRateMax), Under: fraction(l.Lost, l.Handoffs), Trials: trials}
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
	return cell{Text: rateRange(d.Share, d.ShareMax), Under: fraction(d.Noticed, d.Injected), Trials: at.of(injected)}
}

func bootstrapCell(d *profiler.Detection) cell {
	switch {
	case d == nil:
		return cell{}
	case d.Widened:
		return words(Interval(d.Interval) + "*")
	}
	return intervalCell(d.Interval)
}

func alarmCell(d *profiler.Detection, at Filter) cell {
	switch {
	case d == nil:
		return cell{}
	case d.ControlsUndecided >= d.Injected:
		return words(noData)
	}
	return cell{
		Text:  rateRange(ratio(d.FalseAlarms, d.Injected), ratio(d.FalseAlarms+d.ControlsUndecided, d.Injected)),
		Under: fraction(d.FalseAlarms, d.Injected), Trials: at.or(d.FalseAlarms, falseAlarm, injected),
	}
}
