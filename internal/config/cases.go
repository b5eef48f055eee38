package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/suggest"
	"github.com/fumbleprof/fumble/internal/text/textfile"
)

const (
	maxCasesBytes = 256 << 20
	// A case travels in one environment variable, and Linux allows 128 KiB for that.
	maxCaseBytes = 120 << 10
)

// A Case is one input of the workflow.
type Case struct {
	// Name is the `id`, `case` or `name` column if it tells the cases apart, else the row's number.
	Name   string
	Values map[string]string
	// JSON is what the workflow gets. Pinned is what a run's manifest covers, with the names that Values has.
	JSON, Pinned json.RawMessage
}

// LoadCases reads workflow.cases, and checks every item against every case.
func (c *Config) LoadCases() ([]Case, error) {
	var wanted []string
	for _, item := range c.Items {
		_, names := item.Fill(nil)
		wanted = append(wanted, names...)
		if len(names) > 0 && c.Workflow.Cases == "" {
			return nil, fmt.Errorf("%s:%d: item %s uses {{%s}}, but there are no cases; add `workflow.cases: FILE`",
				c.Name, c.lines[item.Name], item.Name, names[0])
		}
	}
	name := c.Workflow.Cases
	if name == "" {
		return nil, nil
	}
	text, err := textfile.Read(c.Path(name), maxCasesBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: the cases file %s does not exist; its path starts from the config's folder", c.Name, name)
	} else if err != nil {
		return nil, err
	}
	rows, err := textfile.Table(name, text, append(wanted, "id", "case")...)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s: there are no cases; write a row of column names, then a row for each case", name)
	}
	if err := cmp.Or(strayRow(name, rows), serialDates(name, rows, wanted), spoiledCells(name, rows, wanted), c.checkCases(rows)); err != nil {
		return nil, err
	}
	cases, naming := make([]Case, len(rows)), namingColumn(rows)
	redactor := c.Redactor()
	for i, row := range rows {
		given := asJSON(row, row.Written)
		if len(given) > maxCaseBytes {
			return nil, fmt.Errorf("%s:%d: the case is over the limit of %d KiB; "+
				"put long text in a file, and its path in the case", name, row.Line, maxCaseBytes>>10)
		}
		cases[i] = Case{Name: strconv.Itoa(i + 1), Values: row.Cells, JSON: given, Pinned: asJSON(row, row.Cells)}
		if naming != "" {
			cases[i].Name = row.Cells[naming]
		}
		if redactor.Text(cases[i].Name) != cases[i].Name {
			cases[i].Name = "case " + inLetters(i)
		}
	}
	return cases, nil
}

func asJSON(row textfile.Row, cells map[string]string) json.RawMessage {
	var compact bytes.Buffer
	if row.JSON != nil && json.Compact(&compact, row.JSON) == nil {
		return compact.Bytes()
	}
	encoded, _ := json.Marshal(cells)
	return encoded
}

// inLetters counts a, b, …, z, aa, for a name that no pattern for digits redacts.
func inLetters(i int) string {
	if i < 0 {
		return ""
	}
	return inLetters(i/26-1) + string(rune('a'+i%26))
}

func (c *Config) checkCases(rows []textfile.Row) error {
	columns := map[string]bool{}
	for _, row := range rows {
		for column := range row.Cells {
			columns[column] = true
		}
	}
	for _, item := range c.Items {
		_, names := item.Fill(nil)
		for _, name := range names {
			if !columns[name] {
				return fmt.Errorf("%s:%d: item %s uses {{%s}}, which is not a column of %s; %s",
					c.Name, c.lines[item.Name], item.Name, name, c.Workflow.Cases,
					suggest.Fix(name, slices.Sorted(maps.Keys(columns))))
			}
		}
		for _, row := range rows {
			if filled, empty := item.Fill(row.Cells); len(names) > 0 && empty == nil {
				if err := filled.Validate(); err != nil {
					return fmt.Errorf("%s:%d: with this case, item %s: %w", c.Workflow.Cases, row.Line, item.Name, err)
				}
			}
		}
	}
	return nil
}

// strayRow refuses a spreadsheet's row of units or totals, which would run as a case that requires nothing.
func strayRow(name string, rows []textfile.Row) error {
	if len(rows) < 3 || rows[0].JSON != nil {
		return nil
	}
	if column := namingColumn(rows[1:]); column != "" && rows[0].Cells[column] == "" {
		return fmt.Errorf("%s:%d: this row alone has no %s; give it one, or delete it if it holds units or notes",
			name, rows[0].Line, column)
	}
	last := rows[len(rows)-1]
	cells := slices.Collect(maps.Values(last.Cells))
	total := slices.ContainsFunc(cells, func(cell string) bool {
		word := strings.TrimSuffix(strings.ToLower(cell), ":")
		return slices.Contains([]string{"total", "totals", "grand total", "sum"}, word)
	})
	if total && slices.Contains(cells, "") {
		return fmt.Errorf("%s:%d: this looks like a row of totals; delete it, or rename it if it is a case", name, last.Line)
	}
	return nil
}

// serialDates refuses dates that a spreadsheet saved as counts of days, since every one would read as lost.
func serialDates(name string, rows []textfile.Row, columns []string) error {
	for _, column := range columns {
		serial := !slices.ContainsFunc(rows, func(row textfile.Row) bool {
			days, _ := strconv.ParseFloat(row.Cells[column], 64)
			return days < 36526 || days > 55153 // the years 2000 to 2050
		})
		if serial && regexp.MustCompile(`(?i)^due$|(^|[^a-z])(date|deadline)($|[^a-z])`).MatchString(column) {
			return fmt.Errorf("%s:%d: %s holds %s, which looks like a spreadsheet's count of days; "+
				"save dates as 2025-03-14, or rename the column if it is a number",
				name, rows[0].Line, column, rows[0].Cells[column])
		}
	}
	return nil
}

// spoiled is what a spreadsheet leaves of a value: a long number cut to its first digits, or a formula's error.
var spoiled = lazy.Regexp(`^(?:\d[.,]\d{4,5}E\+(?:1[1-9]|[2-9]\d)|#(?:N/A|REF!|VALUE!|NAME\?|DIV/0!|#+))$`)

// spoiledCells refuses those in the columns that items use, since each would read as lost.
func spoiledCells(name string, rows []textfile.Row, columns []string) error {
	for _, row := range rows {
		for _, column := range columns {
			if cell := row.Cells[column]; spoiled().MatchString(cell) {
				return fmt.Errorf("%s:%d: %s holds %s, which is not the value that the spreadsheet had; "+
					"format the column as text, and save it again", name, row.Line, column, cell)
			}
		}
	}
	return nil
}

func namingColumn(rows []textfile.Row) string {
	for _, column := range []string{"id", "case", "name"} {
		distinct := map[string]bool{"": true}
		for _, row := range rows {
			distinct[row.Cells[column]] = true
		}
		if len(distinct) == len(rows)+1 {
			return column
		}
	}
	return ""
}
