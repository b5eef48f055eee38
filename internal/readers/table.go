package readers

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// A header is the row of a CSV file that names its columns.
type header struct {
	line      int
	separator rune
	columns   []string
}

func csvReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

// findHeader looks below any title for a row with a sender and a message.
func findHeader(head string) (header, bool) {
	for i, line := range strings.SplitN(head, "\n", 12) {
		for _, separator := range ",;\t|" {
			columns, _ := csvReader(strings.NewReader(line), separator).Read()
			for i, name := range columns {
				columns[i] = strings.TrimSpace(name)
			}
			has := func(names []string) bool {
				return slices.ContainsFunc(columns, func(c string) bool { return slices.Contains(names, strings.ToLower(c)) })
			}
			if has(speakerKeys) && has(textKeys) {
				return header{i + 1, separator, columns}, true
			}
		}
	}
	return header{}, false
}

// readTable streams the rows, where textfile.Table would hold them all and stop at a bad one.
func (f *file) readTable(r io.Reader, h header) error {
	in := bufio.NewReader(r)
	for range h.line {
		if _, err := in.ReadString('\n'); err != nil {
			return errors.New("the table has no rows")
		}
	}
	rows := csvReader(in, h.separator)
	for !f.stopped() {
		cells, err := rows.Read()
		var broken *csv.ParseError
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.As(err, &broken):
			f.line = h.line + broken.StartLine
			f.skip(fmt.Sprintf("%v, up to line %d; put the whole value in double quotes, and double any quote inside it", broken.Err, h.line+broken.Line), nil)
		case err != nil:
			return err
		default:
			line, _ := rows.FieldPos(0)
			f.line = h.line + line
			f.row(h, cells)
		}
	}
	return nil
}

func (f *file) row(h header, cells []string) {
	row, filled := map[string]string{}, 0
	for i, cell := range cells {
		if cell = strings.TrimSpace(cell); cell != "" {
			filled = i + 1
		}
		if i < len(h.columns) && h.columns[i] != "" {
			row[h.columns[i]] = cell
		}
	}
	switch {
	case filled == 0 || slices.Equal(cells, h.columns): // joined files repeat the header
	case filled > len(h.columns):
		f.skip(fmt.Sprintf("%d values under %d column names; put double quotes around a value that holds the separator", filled, len(h.columns)), nil)
	case slices.ContainsFunc(cells, func(cell string) bool { return !utf8.ValidString(cell) }):
		f.skip("not UTF-8 text; save the file with the encoding UTF-8", nil)
	default:
		text, _ := json.Marshal(row) // strings cannot fail
		if !f.turn(fieldsOf(gjson.ParseBytes(text)), "", nil) {
			f.skip("the row lacks a sender, a receiver or a message", nil)
		}
	}
}
