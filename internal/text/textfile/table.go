package textfile

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A Row is one record of a table.
type Row struct {
	Line int
	// Cells has each value as text. JSON has the record as written, if it came from JSON.
	Cells map[string]string
	JSON  json.RawMessage
}

// Table reads CSV with any common separator, JSON Lines or a JSON array of
// objects. In CSV it skips empty rows and a title above the header, and the
// wanted column names help it to tell the two apart.
func Table(name, text string, wanted ...string) ([]Row, error) {
	text = Unfence(text)
	bare := withoutComments(text)
	if start := strings.TrimSpace(bare); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") {
		return jsonRows(name, bare)
	}
	separators := ",;\t|"
	if first, rest, _ := strings.Cut(text, "\n"); len(first) == 5 && strings.HasPrefix(first, "sep=") {
		separators, text = first[4:], "\n"+rest
	}
	var best sheet
	for i, separator := range separators {
		if s := split(text, separator, wanted); i == 0 || s.fit > best.fit {
			best = s
		}
	}
	return best.rows(name, wanted)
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

type record struct {
	line  int
	cells []string
}

// A sheet is the text split at one separator. The separator with the best fit is taken.
type sheet struct {
	records []record
	header  int
	fit     int
	err     error
}

func split(text string, separator rune, wanted []string) sheet {
	var s sheet
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	for {
		cells, err := reader.Read()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				s.err = err
			}
			break
		}
		for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
			cells = cells[:len(cells)-1]
		}
		if len(cells) > 0 {
			line, _ := reader.FieldPos(0)
			s.records = append(s.records, record{line, cells})
		}
	}
	for i, r := range s.records[:min(len(s.records), 10)] {
		if fit := s.headerFit(i, r, wanted); fit > s.fit {
			s.header, s.fit = i, fit
		}
	}
	return s
}

// headerFit prefers a row that has the wanted names, then one that heads a block of rows no wider than itself.
func (s sheet) headerFit(i int, r record, wanted []string) int {
	fit, named := 1, 0
	for _, cell := range r.cells {
		if strings.TrimSpace(cell) != "" {
			named++
		}
		if slices.ContainsFunc(wanted, func(w string) bool { return strings.EqualFold(w, strings.TrimSpace(cell)) }) {
			fit += 1000
		}
	}
	titles := !slices.ContainsFunc(s.records[:i], func(above record) bool { return len(above.cells) > 1 })
	if named > 1 && titles && i+1 < len(s.records) {
		fit += min(named, 200)
		for _, below := range s.records[i:min(len(s.records), 100)] {
			fit += min(len(below.cells)-1, 1)
		}
		if s.err == nil && !slices.ContainsFunc(s.records[i:], func(below record) bool { return len(below.cells) > len(r.cells) }) {
			fit += 500
		}
	}
	return fit
}

func (s sheet) rows(name string, wanted []string) ([]Row, error) {
	var broken *csv.ParseError
	if errors.As(s.err, &broken) {
		return nil, fmt.Errorf("%s:%d: %w; put the whole value in double quotes, and double any quote inside it", name, broken.StartLine, broken.Err)
	} else if s.err != nil {
		return nil, fmt.Errorf("%s: %w", name, s.err)
	}
	if len(s.records) == 0 {
		return nil, nil
	}
	header := s.records[s.header]
	for i, cell := range header.cells {
		cell = strings.TrimSpace(cell)
		if w := slices.IndexFunc(wanted, func(w string) bool { return strings.EqualFold(w, cell) }); w >= 0 && !slices.Contains(wanted, cell) {
			cell = wanted[w]
		}
		if cell != "" && slices.Contains(header.cells[:i], cell) {
			return nil, fmt.Errorf("%s:%d: two columns are named %q; rename one", name, header.line, cell)
		}
		header.cells[i] = cell
	}
	var rows []Row
	for _, r := range s.records[s.header+1:] {
		if len(r.cells) > len(header.cells) {
			return nil, fmt.Errorf("%s:%d: %d values under %d column names; put double quotes around a value that holds the separator, as in \"$4,200\"",
				name, r.line, len(r.cells), len(header.cells))
		}
		row := Row{Line: r.line, Cells: map[string]string{}}
		for i, column := range header.cells {
			if column != "" {
				row.Cells[column] = ""
				if i < len(r.cells) {
					row.Cells[column] = strings.TrimSpace(r.cells[i])
				}
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func jsonRows(name, text string) ([]Row, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	array := strings.HasPrefix(strings.TrimSpace(text), "[")
	if array {
		_, _ = decoder.Token() // the bracket
	}
	var rows []Row
	for line, counted := 1, 0; decoder.More(); {
		start := len(text) - len(strings.TrimLeft(text[decoder.InputOffset():], ", \t\n"))
		line, counted = line+strings.Count(text[counted:start], "\n"), start
		row := Row{Line: line, Cells: map[string]string{}}
		var members map[string]json.RawMessage
		if err := decoder.Decode(&row.JSON); err != nil {
			return nil, fmt.Errorf("%s:%d: %w; write one JSON object on each line, with no NaN, Infinity or comma before a closing bracket", name, line, err)
		} else if json.Unmarshal(row.JSON, &members) != nil || members == nil {
			return nil, fmt.Errorf("%s:%d: this is not an object; write one JSON object on each line", name, line)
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
	if rest := strings.TrimSpace(text[decoder.InputOffset():]); array && rest != "]" || !array && rest != "" {
		return nil, fmt.Errorf("%s:%d: the JSON is cut off or has a stray bracket; write one JSON object on each line",
			name, strings.Count(text[:decoder.InputOffset()], "\n")+1)
	}
	return rows, nil
}
