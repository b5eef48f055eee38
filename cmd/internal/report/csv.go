package report

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/stats"
	"github.com/fumbleprof/fumble/traces"
)

// Grains lists the values of --rows.
var Grains = []string{"edges", "items", "handoffs", "trials"}

// A row has each value beside its column's name, so that the two cannot drift apart.
type row struct {
	names, cells []string
	trial        int
	verdicts     map[string]contract.Verdict // of a handoff, by item
}

func (r *row) put(name, cell string) { r.names, r.cells = append(r.names, name), append(r.cells, cell) }

func (r *row) text(name, value string) { r.put(name, Cell(value)) }

func (r *row) count(name string, n int) { r.put(name, strconv.Itoa(n)) }

func (r *row) flag(name string, is bool) { r.put(name, strconv.FormatBool(is)) }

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

// only leaves the columns that put adds empty unless they were measured, since a zero would pass for a finding.
func (r *row) only(measured bool, put func()) {
	from := len(r.cells)
	put()
	if !measured {
		clear(r.cells[from:])
	}
}

type csvRenderer struct {
	options Options
	rows    []row
}

func newCSV(o Options) Renderer { return &csvRenderer{options: o} }

func (c *csvRenderer) Add(s *profiler.Scored) {
	add := func(r row) {
		r.names, r.trial = nil, s.Trial.Number // the header has them
		c.rows = append(c.rows, r)
	}
	switch c.options.Rows {
	case "trials":
		add(trialRow(s))
	case "handoffs":
		for i, h := range s.Handoffs {
			if h.Chosen {
				add(handoffRow(s.Trial, i+1, h))
			}
		}
	}
}

func (c *csvRenderer) Render(w io.Writer, r *profiler.Report) error {
	var header row
	rows := slices.SortedStableFunc(slices.Values(c.rows), func(a, b row) int { return a.trial - b.trial })
	switch c.options.Rows {
	case "trials":
		header = trialRow(&profiler.Scored{Trial: &traces.Trial{}})
	case "handoffs":
		header = handoffRow(&traces.Trial{}, 0, profiler.ScoredHandoff{})
		for _, item := range itemNames(r) {
			header.put("item_"+Line(item), "")
			for i := range rows {
				rows[i].cells = append(rows[i].cells, string(rows[i].verdicts[item]))
			}
		}
	case "items":
		header = itemRow(r, profiler.EdgeReport{}, profiler.ItemReport{})
		for _, e := range r.Edges {
			for _, it := range e.Items {
				rows = append(rows, itemRow(r, e, it))
			}
		}
	default:
		header = edgeRow(r, profiler.EdgeReport{})
		for _, e := range r.Edges {
			rows = append(rows, edgeRow(r, e))
		}
	}
	return writeRows(w, c.options, header, rows)
}

func itemNames(r *profiler.Report) (names []string) {
	for _, e := range r.Edges {
		for _, it := range e.Items {
			if !slices.Contains(names, it.Item) {
				names = append(names, it.Item)
			}
		}
	}
	return names
}

func writeRows(w io.Writer, o Options, header row, rows []row) error {
	var out strings.Builder
	records := [][]string{header.names}
	for _, row := range rows {
		records = append(records, row.cells)
	}
	_ = csv.NewWriter(&out).WriteAll(records) // it writes to memory
	text := out.String()
	// Without the mark, Excel reads a file in the local code page.
	if o.File && strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		text = "\ufeff" + text
	}
	_, err := io.WriteString(w, text)
	return err
}
