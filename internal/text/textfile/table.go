package textfile

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A Row is one record of a table.
type Row struct {
	// Swallowed counts the further lines that a broken quote took with it.
	Swallowed int
	Line      int
	// Cells has each value as text. JSON has the record as written, if it came from JSON.
	Cells map[string]string
	JSON  json.RawMessage
	// Written is Cells under the names that the file has, where Cells has a wanted name in another letter case.
	Written map[string]string
}

// Table reads CSV with any common separator, JSON Lines or a JSON array of
// objects. In CSV it skips empty rows and a title above the header, and the
// wanted column names help it to tell the two apart.
func Table(name, text string, wanted ...string) ([]Row, error) {
	text = Unfence(text)
	bare := withoutComments(text)
	if start := strings.TrimSpace(bare); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") {
		rows, err := jsonRows(name, bare)
		return withNames(rows, wanted), err
	}
	header := FindHeader(text, wanted...)
	for i, column := range header.Columns {
		isSame := func(other string) bool { return asWanted(other, wanted) == asWanted(column, wanted) }
		if column != "" && slices.ContainsFunc(header.Columns[:i], isSame) {
			return nil, fmt.Errorf("%s:%d: two columns are named %q; rename one", name, header.line, column)
		}
	}
	var rows []Row
	for row, err := range header.Rows(strings.NewReader(text)) {
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, row.Line, err)
		}
		rows = append(rows, row)
	}
	return withNames(rows, wanted), nil
}

func asWanted(column string, wanted []string) string {
	i := slices.IndexFunc(wanted, func(w string) bool { return strings.EqualFold(w, column) })
	if i < 0 || slices.Contains(wanted, column) {
		return column
	}
	return wanted[i]
}

func withNames(rows []Row, wanted []string) []Row {
	for i, row := range rows {
		rows[i].Written, rows[i].Cells = row.Cells, map[string]string{}
		for column, cell := range row.Cells {
			if _, taken := row.Cells[asWanted(column, wanted)]; !taken {
				column = asWanted(column, wanted)
			}
			rows[i].Cells[column] = cell
		}
	}
	return rows
}

// withoutComments blanks the lines that start with # or //, which no line of JSON can.
func withoutComments(text string) string {
	var bare strings.Builder
	for line := range strings.Lines(text) {
		if start := strings.TrimSpace(line); strings.HasPrefix(start, "#") || strings.HasPrefix(start, "//") {
			line = "\n"
		}
		bare.WriteString(line)
	}
	return bare.String()
}

func jsonRows(name, text string) ([]Row, error) {
	const fix = "write one JSON object on each line"
	decoder := json.NewDecoder(strings.NewReader(text))
	closing := ""
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		_, _ = decoder.Token() // the bracket
		closing = "]"
	}
	var rows []Row
	for line, counted := 1, 0; decoder.More(); {
		start := len(text) - len(strings.TrimLeft(text[decoder.InputOffset():], ", \t\n"))
		line, counted = line+strings.Count(text[counted:start], "\n"), start
		row := Row{Line: line, Cells: map[string]string{}}
		var members map[string]json.RawMessage
		if err := decoder.Decode(&row.JSON); err != nil {
			return nil, fmt.Errorf("%s:%d: %w; %s, with no NaN, Infinity or comma before a closing bracket",
				name, line, err, fix)
		} else if json.Unmarshal(row.JSON, &members) != nil || members == nil {
			return nil, fmt.Errorf("%s:%d: this is not an object; %s", name, line, fix)
		}
		for key, value := range members {
			cell := ""
			if json.Unmarshal(value, &cell) != nil {
				cell = string(value)
			}
			row.Cells[key] = cell
		}
		rows = append(rows, row)
	}
	if end := decoder.InputOffset(); strings.TrimSpace(text[end:]) != closing {
		line := strings.Count(text[:end], "\n") + 1
		return nil, fmt.Errorf("%s:%d: the JSON is cut off or has a stray bracket; %s", name, line, fix)
	}
	return rows, nil
}
