package report

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/stats"
)

// Grains lists the values of --rows.
var Grains = []string{"edges", "items", "handoffs", "trials"}

// A row has each value beside its column's name, so that the two cannot drift apart.
type row struct {
	trial        int
	names, cells []string
}

func (r *row) put(name, cell string) { r.names, r.cells = append(r.names, name), append(r.cells, cell) }

func (r *row) text(name, value string) { r.put(name, Cell(value)) }

func (r *row) count(name string, n int) { r.put(name, strconv.Itoa(n)) }

func (r *row) rate(name string, value *float64) {
	if value == nil {
		r.put(name, "")
	} else {
		r.put(name, strconv.FormatFloat(*value, 'f', -1, 64))
	}
}

func (r *row) interval(name string, i *stats.Interval) {
	var lo, hi *float64
	if i != nil {
		lo, hi = &i[0], &i[1]
	}
	r.rate(name+"_lo", lo)
	r.rate(name+"_hi", hi)
}

// Cell keeps a spreadsheet from reading text as a formula.
func Cell(text string) string {
	if text = Plain(text); strings.IndexAny(strings.TrimLeft(text, " \t\n"), "=+-@") == 0 {
		return "'" + text
	}
	return text
}

type csvRenderer struct {
	grain string
	rows  []row
}

func newCSV(o Options) Renderer { return &csvRenderer{grain: o.Rows} }

func (c *csvRenderer) Add(s *profiler.Scored) {
	switch c.grain {
	case "trials":
		c.rows = append(c.rows, trialRow(s))
	case "handoffs":
		for _, h := range s.Handoffs {
			if h.Chosen {
				c.rows = append(c.rows, handoffRow(s.Trial.Number, s.Trial.Case, h))
			}
		}
	}
}

func (c *csvRenderer) Render(w io.Writer, r *profiler.Report) error {
	var header row
	switch c.grain {
	case "trials":
		header = trialRow(nil)
	case "handoffs":
		header = handoffRow(0, "", profiler.ScoredHandoff{})
	case "items":
		header = itemRow(r, profiler.EdgeReport{}, profiler.ItemReport{})
		for _, e := range r.Edges {
			for _, it := range e.Items {
				c.rows = append(c.rows, itemRow(r, e, it))
			}
		}
	default:
		header = edgeRow(r, profiler.EdgeReport{})
		for _, e := range r.Edges {
			c.rows = append(c.rows, edgeRow(r, e))
		}
	}
	slices.SortStableFunc(c.rows, func(a, b row) int { return a.trial - b.trial })
	return writeRows(w, header, c.rows)
}

func writeRows(w io.Writer, header row, rows []row) error {
	records := [][]string{header.names}
	for _, row := range rows {
		records = append(records, row.cells)
	}
	return csv.NewWriter(w).WriteAll(records)
}

func edgeRow(report *profiler.Report, e profiler.EdgeReport) (r row) {
	r.text("edge", e.Edge)
	r.count("handoffs", e.Handoffs)
	r.count("lost", e.Lost)
	r.count("undecided", e.Undecided)
	r.count("not_reached", e.NotReached)
	r.rate("loss_rate", e.LossRate)
	r.rate("loss_rate_max", e.LossRateMax)
	r.rate("effective_n", &e.EffectiveN)
	r.interval("wilson", e.Wilson)
	r.interval("clopper_pearson", e.ClopperPearson)
	r.detection(e.Detection)
	verdict := ""
	if e.Gate != nil {
		verdict = string(e.Gate.Verdict)
	}
	r.text("gate", verdict)
	r.about(report)
	return r
}

func itemRow(report *profiler.Report, e profiler.EdgeReport, it profiler.ItemReport) (r row) {
	r.text("edge", e.Edge)
	r.text("item", it.Item)
	r.count("handoffs", it.Handoffs)
	r.count("missing", it.Missing)
	r.count("undecided", it.Undecided)
	r.rate("loss_rate", it.LossRate)
	r.rate("loss_rate_max", it.LossRateMax)
	r.interval("wilson", it.Wilson)
	r.interval("clopper_pearson", it.ClopperPearson)
	for _, cause := range causes {
		r.count("cause_"+string(cause), it.Causes[cause])
	}
	r.detection(it.Detection)
	r.about(report)
	return r
}

func (r *row) detection(d *profiler.Detection) {
	if d == nil {
		d = &profiler.Detection{}
	}
	r.count("injected", d.Injected)
	r.count("void", d.Void)
	r.count("noticed", d.Noticed)
	r.rate("detection_share", d.Share)
	r.interval("bootstrap", d.Bootstrap)
	r.interval("detection", d.Interval)
	r.count("false_alarms", d.FalseAlarms)
	r.rate("net", d.Net)
	r.interval("net", d.NetInterval)
}

func (r *row) about(report *profiler.Report) {
	r.rate("confidence", &report.Confidence)
	r.put("scripted", strconv.FormatBool(report.Scripted))
}

func handoffRow(trial int, caseName string, h profiler.ScoredHandoff) (r row) {
	r.trial = trial
	r.count("trial", trial)
	r.text("case", caseName)
	r.text("edge", h.String())
	r.text("verdict", string(h.Verdict))
	verdicts := map[contract.Verdict]int{}
	for _, it := range h.Items {
		verdicts[it.Verdict]++
	}
	r.count("required", len(h.Items))
	r.count("missing", verdicts[contract.Missing])
	r.count("undecided", verdicts[contract.Undecided])
	return r
}

func trialRow(s *profiler.Scored) (r row) {
	var number, seed, handoffs, lost int
	var caseName, failure, item, outcome, void string
	if s != nil {
		number, seed, caseName, failure = s.Trial.Number, int(s.Trial.Seed), s.Trial.Case, s.Trial.Failure
		for _, h := range s.Handoffs {
			if h.Chosen {
				handoffs++
			}
			if h.Verdict == contract.Missing {
				lost++
			}
		}
		if s.Twin != nil {
			item, outcome, void = s.Twin.Trial.Injection.Item, string(s.Twin.Outcome), s.Twin.Void
		}
	}
	r.trial = number
	r.count("trial", number)
	r.count("seed", seed)
	r.text("case", caseName)
	r.text("failure", failure)
	r.count("handoffs", handoffs)
	r.count("lost", lost)
	r.text("injected_item", item)
	r.text("outcome", outcome)
	r.text("void", void)
	return r
}

func writeComparisonCSV(w io.Writer, c *profiler.Comparison, _ Options) error {
	var rows []row
	add := func(edge, item, measure string, change profiler.Change, verdict string) {
		rows = append(rows, comparisonRow(c, edge, item, measure, change, verdict))
	}
	for _, e := range c.Edges {
		add(e.Edge, "", "loss", e.Change, e.Verdict)
		for _, it := range e.Items {
			add(e.Edge, it.Item, "loss", it.Loss, "")
			add(e.Edge, it.Item, "detection", it.Detection, "")
		}
	}
	return writeRows(w, comparisonRow(c, "", "", "", profiler.Change{}, ""), rows)
}

func comparisonRow(c *profiler.Comparison, edge, item, measure string, change profiler.Change, verdict string) (r row) {
	r.text("edge", edge)
	r.text("item", item)
	r.text("measure", measure)
	r.rate("base", change.Base)
	r.count("base_n", change.BaseN)
	r.rate("new", change.New)
	r.count("new_n", change.NewN)
	r.rate("difference", change.Difference)
	r.interval("difference", change.Interval)
	r.text("verdict", verdict)
	r.rate("confidence", &c.Confidence)
	return r
}
