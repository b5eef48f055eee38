package labels

import (
	"fmt"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/score"
	"github.com/fumbleprof/fumble/internal/text/textfile"
	"github.com/fumbleprof/fumble/stats"
)

const (
	idColumn   = "id"
	lostColumn = "lost"

	maxSheetBytes = 256 << 20
)

// A Sheet is a sample that a person has filled in. Show it every trial of the run, then call Check, and Correct for each edge.
type Sheet struct {
	name      string
	rows      []*row
	byHandoff map[string]*row
	byEdge    map[string][]*row
}

type row struct {
	ticket
	line   int
	answer contract.Verdict // empty if the row was left blank
	// The rest is set once the handoff is met in the run.
	edge    string
	chosen  bool
	stratum int
}

// Read loads a sheet. It needs the columns id and lost, and ignores all others.
func Read(path string) (*Sheet, error) {
	text, err := textfile.Read(path, maxSheetBytes)
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

func parse(name, text string) (*Sheet, error) {
	table, err := textfile.Table(name, text, idColumn, lostColumn)
	if err != nil {
		return nil, err
	}
	s, answered := &Sheet{name: name, byHandoff: map[string]*row{}}, false
	for _, record := range table {
		r, err := parseRow(record)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, record.Line, err)
		}
		answered = answered || r.answer != ""
		switch twin := s.byHandoff[r.handoff]; {
		case twin == nil:
			s.rows, s.byHandoff[r.handoff] = append(s.rows, r), r
		case twin.answer == "":
			*twin = *r
		case r.answer != "" && r.answer != twin.answer:
			return nil, fmt.Errorf("%s:%d: line %d gives another answer for the same handoff; keep one of them", name, r.line, twin.line)
		}
	}
	if !answered {
		return nil, fmt.Errorf("%s has no labels yet; in the column `lost` of a file from `fumble label`, write yes, no or unsure", name)
	}
	return s, nil
}

func parseRow(record textfile.Row) (*row, error) {
	for _, column := range []string{idColumn, lostColumn} {
		if _, ok := record.Cells[column]; !ok {
			return nil, fmt.Errorf("there is no column `%s`; give the file that `fumble label` wrote, with its header", column)
		}
	}
	t, ok := parseTicket(strings.ToLower(record.Cells[idColumn]))
	if !ok {
		return nil, fmt.Errorf("%.40q is not an id that `fumble label` wrote; restore it, or delete the row", record.Cells[idColumn])
	}
	r := &row{ticket: t, line: record.Line}
	switch strings.ToLower(strings.Trim(record.Cells[lostColumn], " \u00a0.'")) {
	case "":
	case "yes", "y", "true", "1", "1.0", "lost", "missing":
		r.answer = contract.Missing
	case "no", "n", "false", "0", "0.0", "present":
		r.answer = contract.Present
	case "unsure", "?", "undecided":
		r.answer = contract.Undecided
	default:
		return nil, fmt.Errorf("`lost` is %.40q; write yes if any required item is missing, no if all are there, or unsure", record.Cells[lostColumn])
	}
	return r, nil
}

// Add takes one trial.
func (s *Sheet) Add(scored *score.Scored) {
	for name, h := range handoffs(scored) {
		if r := s.byHandoff[name]; r != nil {
			r.edge, r.chosen, r.stratum = h.Edge.String(), h.Chosen, r.ticket.stratum(h)
		}
	}
}

// Check refuses labels from another run or contract.
func (s *Sheet) Check() error {
	s.byEdge = map[string][]*row{}
	for _, r := range s.rows {
		switch {
		case r.edge == "":
			return fmt.Errorf("%s:%d: this handoff is not in the run; name the run, with all its shards, that the labels were drawn from", s.name, r.line)
		case r.chosen && r.stratum < 0:
			return fmt.Errorf("%s:%d: this label was drawn under another contract for %s, or its id was changed; give the --config that it was drawn with, or draw again with `fumble label`", s.name, r.line, r.edge)
		case r.chosen:
			s.byEdge[r.edge] = append(s.byEdge[r.edge], r)
		}
	}
	if len(s.byEdge) == 0 {
		return fmt.Errorf("%s has no label on the edges of this report; it has some on %s", s.name, s.rows[0].edge)
	}
	return nil
}

// Corrected is an edge's loss rate once the labels have corrected the judge's error.
type Corrected struct {
	Labels   int
	LossRate float64
	Interval stats.Interval
}

// Correct returns the corrected rate of an edge with that many handoffs, or nil if it has no labels that can give one.
func (s *Sheet) Correct(edge string, handoffs int, effectiveN, confidence float64) (_ *Corrected, warnings []string, err error) {
	if s.byEdge[edge] == nil {
		return nil, nil, nil
	}
	t, err := s.tally(edge, handoffs)
	if err != nil {
		return nil, nil, err
	}
	if t.answered == t.unsure {
		return nil, []string{"no row is labelled yes or no, so there is no corrected rate"}, nil
	}
	return t.corrected(effectiveN, confidence), t.warnings(effectiveN), nil
}

// A tally counts one edge's answers in each stratum.
type tally struct {
	drawnFrom, answered, lost, unsure sizes
	blank                             int
}

func (s *Sheet) tally(edge string, handoffs int) (tally, error) {
	rows := s.byEdge[edge]
	t := tally{drawnFrom: rows[0].sizes}
	if t.drawnFrom.total() != handoffs {
		return t, fmt.Errorf("%s: the labels on %s were drawn from %d handoffs, and this run has %d; name the same runs as then, or draw again with `fumble label`",
			s.name, edge, t.drawnFrom.total(), handoffs)
	}
	for _, r := range rows {
		if r.sizes != t.drawnFrom {
			return t, fmt.Errorf("%s:%d: this row and line %d were drawn under different verdicts; keep the rows of one draw", s.name, r.line, rows[0].line)
		}
		switch r.answer {
		case "":
			t.blank++
			continue
		case contract.Missing:
			t.lost[r.stratum]++
		case contract.Undecided:
			t.unsure[r.stratum]++
		}
		t.answered[r.stratum]++
	}
	return t, nil
}

// corrected counts unsure answers in the upper end alone, as reports do with the undecided.
func (t tally) corrected(effectiveN, confidence float64) *Corrected {
	weight := effectiveN / float64(t.drawnFrom.total())
	var least, most []stats.Stratum
	for i, size := range t.drawnFrom {
		if size == 0 && strata[i] == contract.Undecided {
			continue
		}
		s := stats.Stratum{Size: weight * float64(size), K: weight * float64(t.lost[i]), N: weight * float64(t.answered[i])}
		least = append(least, s)
		s.K += weight * float64(t.unsure[i])
		most = append(most, s)
	}
	rate, low := stats.Stratified(least, confidence)
	_, high := stats.Stratified(most, confidence)
	return &Corrected{Labels: t.answered.total(), LossRate: rate, Interval: stats.Interval{low.Lo(), max(low.Hi(), high.Hi())}}
}

func (t tally) warnings(effectiveN float64) []string {
	var all []string
	add := func(holds bool, format string, args ...any) {
		if holds {
			all = append(all, fmt.Sprintf(format, args...))
		}
	}
	add(t.blank > 0, "%d of %d rows have no label; if they were skipped for being hard, write unsure, or the corrected rate is biased", t.blank, t.blank+t.answered.total())
	add(t.unsure.total() > 0, "%d of %d labels are unsure; only the corrected interval's upper end counts them as lost", t.unsure.total(), t.answered.total())
	for i, name := range [...]string{"lost", "complete", "undecided"} {
		add(t.drawnFrom[i] > 0 && t.answered[i] == 0,
			"none of the %d handoffs judged %s has a label, so the corrected rate guesses that half of them are lost; label more rows", t.drawnFrom[i], name)
	}
	add(effectiveN < float64(t.drawnFrom.total())-0.5, "handoffs share trials or cases, so the corrected interval is widened to the effective n, and is approximate")
	return all
}
