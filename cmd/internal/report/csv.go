package report

import (
	"encoding/csv"
	"io"
	"maps"
	"path/filepath"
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
var Grains = []string{"edges", "items", "handoffs", "trials", "arms"}

// A row has each value beside its column's name, so that the two cannot drift apart.
type row struct {
	names, cells []string
	trial        int
	// later has the cells of the columns that come after those above, by name. Some are known only once all rows are in.
	later map[string]string
}

func (r *row) put(name, cell string) { r.names, r.cells = append(r.names, name), append(r.cells, cell) }

func (r *row) late(name, cell string) {
	if r.later == nil {
		r.later = map[string]string{}
	}
	r.later[name] = cell
}

// answer is true, false, or empty for anything else.
func answer(v contract.Verdict) string {
	return map[contract.Verdict]string{contract.Present: "true", contract.Missing: "false"}[v]
}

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
	options     Options
	rows        []row
	caseColumns map[string]bool
}

func newCSV(o Options) Renderer { return &csvRenderer{options: o, caseColumns: map[string]bool{}} }

func (c *csvRenderer) Add(reference *profiler.Scored) {
	for _, s := range reference.All() {
		for _, r := range rowsOf(s, c.options.Rows) {
			r.names, r.trial = nil, s.Trial.Number // the header has them
			r.late("variant", Cell(s.Trial.Variant))
			for column, value := range s.Trial.Values {
				r.late(caseColumn+Line(column), Cell(value))
				c.caseColumns[caseColumn+Line(column)] = true
			}
			c.rows = append(c.rows, r)
		}
	}
}

const caseColumn = "case_"

func rowsOf(s *profiler.Scored, grain string) (rows []row) {
	switch grain {
	case "trials":
		return []row{trialRow(s)}
	case "arms":
		return armRows(s)
	case "handoffs":
		for i, h := range s.Handoffs {
			if h.Chosen {
				rows = append(rows, handoffRow(s.Trial, i+1, h))
			}
		}
	}
	return rows
}

func (c *csvRenderer) Render(w io.Writer, r *profiler.Report) error {
	var header row
	blank := &profiler.Scored{Trial: &traces.Trial{}}
	rows := slices.SortedStableFunc(slices.Values(c.rows), func(a, b row) int { return a.trial - b.trial })
	later := []string{"run", "variant"}
	switch c.options.Rows {
	case "trials", "arms":
		header = rowsOf(blank, c.options.Rows)[0]
	case "handoffs":
		header = handoffRow(blank.Trial, 0, profiler.ScoredHandoff{})
		later = slices.Concat(itemColumns(r, "item_"), later, itemColumns(r, "cause_of_"), itemColumns(r, "noticed_"))
	case "items":
		header, rows = itemRow(r, profiler.EdgeReport{}, profiler.ItemReport{}), itemRows(r)
	default:
		header, rows = edgeRow(r, profiler.EdgeReport{}), edgeRows(r)
	}
	later = append(later, slices.Sorted(maps.Keys(c.caseColumns))...)
	header.names = append(header.names, later...)
	for i := range rows {
		rows[i].late("run", Cell(runID(r)))
		for _, name := range later {
			rows[i].cells = append(rows[i].cells, rows[i].later[name])
		}
	}
	return writeRows(w, c.options, header, rows)
}

// runID is the name of the run's folder, or of the one that holds its shards.
func runID(r *profiler.Report) string {
	if len(r.Runs) == 0 || r.Runs[0].Dir == "" {
		return ""
	}
	dir, _ := filepath.Abs(r.Runs[0].Dir)
	if r.Runs[0].Settings.Shards > 1 {
		dir = filepath.Dir(dir)
	}
	return filepath.Base(dir)
}

func itemColumns(r *profiler.Report, prefix string) (names []string) {
	for _, v := range r.ByVariant() {
		for _, e := range v.Edges {
			for _, it := range e.Items {
				if name := prefix + Line(it.Item); !slices.Contains(names, name) {
					names = append(names, name)
				}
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
