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
	JSON   json.RawMessage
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
	if err := cmp.Or(strayRow(name, rows), serialDates(name, rows, wanted), c.checkCases(rows)); err != nil {
		return nil, err
	}
	cases, naming := make([]Case, len(rows)), namingColumn(rows)
	for i, row := range rows {
		var compact bytes.Buffer
		if row.JSON == nil || json.Compact(&compact, row.JSON) != nil {
			encoded, _ := json.Marshal(row.Cells)
			compact.Write(encoded)
		}
		if compact.Len() > maxCaseBytes {
			return nil, fmt.Errorf("%s:%d: the case is over the limit of %d KiB; "+
				"put long text in a file, and its path in the case", name, row.Line, maxCaseBytes>>10)
		}
		cases[i] = Case{Name: strconv.Itoa(i + 1), Values: row.Cells, JSON: compact.Bytes()}
		if naming != "" {
			cases[i].Name = row.Cells[naming]
		}
	}
	return cases, nil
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
