package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/fumbleprof/fumble/profiler"
)

func newTable(Options) Renderer { return summaryOnly(writeTable) }

func writeTable(w io.Writer, r *profiler.Report) error {
	var out strings.Builder
	fmt.Fprintf(&out, "%d observed trials, %d injected, %d failed. Model calls: %d live, %d replayed. Intervals: %.4g%%.\n",
		r.Trials.Observed, r.Trials.Injected, r.Trials.Failed, r.ModelCalls.Live, r.ModelCalls.Replayed, 100*r.Confidence)
	if r.Scripted {
		out.WriteString("The agents are scripted, so these figures say nothing about a real model.\n")
	}
	var rows [][]string
	for _, e := range r.Edges {
		rows = append(rows, edgeRows(e)...)
	}
	out.WriteString("\n" + Grid([]string{"edge", "loss rate", "Wilson", "Clopper-Pearson", "detection", "bootstrap", "false alarms"}, rows))
	for _, e := range r.Edges {
		if len(e.Items) > 0 && e.Handoffs > 0 {
			out.WriteString("\n" + itemGrid(e) + edgeNotes(e))
		}
	}
	for _, e := range r.Edges {
		if e.Gate != nil {
			fmt.Fprintf(&out, "\ngate %s: %s: %s\n", Plain(e.Edge), strings.ToUpper(string(e.Gate.Verdict)), e.Gate.Reason)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func edgeRows(e profiler.EdgeReport) [][]string {
	if len(e.Items) == 0 {
		return [][]string{{e.Edge, "no contract", fmt.Sprintf("%d handoffs", e.Handoffs), "", "", "", ""}}
	}
	rates := []string{e.Edge, Rate(e.LossRate, e.LossRateMax), Interval(e.Wilson), Interval(e.ClopperPearson), "not run", "", ""}
	counts := []string{"", fmt.Sprintf("%d/%d", e.Lost, e.Handoffs), "", "", "", "", ""}
	if d := e.Detection; d != nil {
		rates[4], rates[5], counts[4] = Rate(d.Share, d.ShareMax), Interval(d.Interval), fmt.Sprintf("%d/%d", d.Noticed, d.Injected)
		if d.Net != nil {
			rates[6], counts[6] = Percent(float64(d.FalseAlarms)/float64(d.Injected)), fmt.Sprintf("%d/%d", d.FalseAlarms, d.Injected)
		}
	}
	return [][]string{rates, counts}
}

func itemGrid(e profiler.EdgeReport) string {
	var rows [][]string
	for _, it := range e.Items {
		row := []string{it.Item, fmt.Sprintf("%d/%d", it.Missing, it.Handoffs), Rate(it.LossRate, it.LossRateMax), Interval(it.Wilson), Counts(it.Causes), "", "", ""}
		if d := it.Detection; d != nil {
			row[5], row[6], row[7] = fmt.Sprintf("%d/%d", d.Noticed, d.Injected), Rate(d.Share, d.ShareMax), Interval(d.Interval)
		}
		rows = append(rows, row)
	}
	return Grid([]string{Plain(e.Edge), "missing", "rate", "Wilson", "cause", "noticed", "share", "bootstrap"}, rows)
}

func edgeNotes(e profiler.EdgeReport) string {
	var out strings.Builder
	if e.Lost > 0 {
		fmt.Fprintf(&out, "  own loss %s %s; %d of unknown cause; nobody noticed %d of %d losses\n",
			Rate(e.Own.LossRate, nil), Interval(e.Own.ClopperPearson), e.UnknownCause, e.Unnoticed, e.Lost)
	}
	if d := e.Detection; d != nil {
		fmt.Fprintf(&out, "  net detection %s %s; outcomes: %s; void %d\n", Rate(d.Net, nil), Interval(d.NetInterval), Counts(d.Outcomes), d.Void)
	}
	return out.String()
}
