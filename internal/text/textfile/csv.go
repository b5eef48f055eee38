package textfile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Header is the row of a CSV file that names its columns.
type Header struct {
	Columns   []string
	line      int
	separator rune
}

const (
	titleRecords  = 12  // how far down the header may be
	sampleRecords = 100 // how many records show what the separator is
)

// FindHeader chooses the separator and the row that best fit the start of a file.
func FindHeader(start string, wanted ...string) Header {
	separators, skipped := ",;\t|", 0
	if first, _, _ := strings.Cut(start, "\n"); len(first) == len("sep=;") && strings.HasPrefix(first, "sep=") {
		separators, skipped = first[len("sep="):], 1 // Excel's own way to say it
	}
	best, bestFit := Header{line: skipped, separator: ','}, 0
	for _, separator := range separators {
		var sample []record
		for r := range records(strings.NewReader(start), separator, skipped) {
			sample = append(sample, r)
			if len(sample) == sampleRecords {
				break
			}
		}
		for i, r := range sample[:min(len(sample), titleRecords)] {
			if fit := headerFit(sample[:i], r, sample[i+1:], wanted); fit > bestFit {
				best, bestFit = Header{r.cells, r.line, separator}, fit
			}
		}
	}
	return best
}

// headerFit prefers a row that has the wanted names, then one that heads a block of rows no wider than itself.
// Each weight is more than all the lesser ones together.
func headerFit(above []record, r record, below []record, wanted []string) int {
	const wantedName, tidyBlock, mostNames = 1000, 500, 200
	if r.err != nil {
		return 0
	}
	fit, names := 1, 0
	for _, cell := range r.cells {
		if cell != "" {
			names++
		}
		if slices.ContainsFunc(wanted, func(w string) bool { return strings.EqualFold(w, cell) }) {
			fit += wantedName
		}
	}
	underTitles := !slices.ContainsFunc(above, func(title record) bool { return len(title.cells) > 1 })
	isSentence := len(above) > 0 && inOneColumn(above[0], r, below)
	headsRows := names >= 2 && len(below) > 0
	if !headsRows || !underTitles || isSentence {
		return fit
	}
	tidy := tidyBlock
	for _, row := range below {
		if len(row.cells) > 1 {
			fit++
		}
		if row.err != nil || len(row.cells) > len(r.cells) {
			tidy = 0
		}
	}
	return fit + min(names, mostNames) + tidy
}

// inOneColumn reports whether r, which may be a header under a title, is rather a sentence under a column's name.
func inOneColumn(title, r record, below []record) bool {
	hasSpace := func(cell string) bool { return strings.Contains(cell, " ") }
	divided := 0
	for _, row := range below {
		if len(row.cells) > 1 {
			divided++
		}
	}
	underName, wordy := !slices.ContainsFunc(title.cells, hasSpace), slices.ContainsFunc(r.cells, hasSpace)
	if mostlyWhole := 2*divided <= len(below); mostlyWhole {
		return underName || wordy
	}
	return underName && wordy
}

// Rows reads the file from its start, and yields each row below the header that is not empty.
// A bad row comes with its line and an error. A failure to read is the last error, and has no line.
func (h Header) Rows(file io.Reader) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for r := range records(file, h.separator, h.line) {
			if len(r.cells) > 1 && slices.EqualFunc(r.cells, h.Columns, strings.EqualFold) {
				continue // files that were joined repeat the header
			}
			if !yield(h.row(r)) {
				return
			}
		}
	}
}

func (h Header) row(r record) (Row, error) {
	row := Row{Line: r.line, Swallowed: r.swallowed, Cells: map[string]string{}}
	switch {
	case r.err != nil:
		return row, r.err
	case len(r.cells) > len(h.Columns):
		const fix = `put double quotes around a value that holds the separator, as in "$4,200"`
		return row, fmt.Errorf("%d values under %d column names; %s", len(r.cells), len(h.Columns), fix)
	case slices.ContainsFunc(r.cells, func(cell string) bool { return !utf8.ValidString(cell) }):
		return row, ErrNotText
	}
	cells := append(r.cells, make([]string, len(h.Columns)-len(r.cells))...)
	for i, column := range h.Columns {
		if column != "" {
			row.Cells[column] = cells[i]
		}
	}
	return row, nil
}

// A record is a row's cells, trimmed and without the empty ones at its end, or else why it has none.
type record struct {
	line, swallowed int
	cells           []string
	err             error
}

// records yields those that start after the given line and are not empty.
func records(file io.Reader, separator rune, after int) iter.Seq[record] {
	reader := csv.NewReader(file)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return func(yield func(record) bool) {
		for {
			var r record
			cells, err := reader.Read()
			switch broken, isBroken := errors.AsType[*csv.ParseError](err); {
			case errors.Is(err, io.EOF):
				return
			case isBroken:
				const fix = "put the whole value in double quotes, and double any quote inside it"
				r = record{line: broken.StartLine, swallowed: broken.Line - broken.StartLine, err: fmt.Errorf("%w, up to line %d; %s", broken.Err, broken.Line, fix)}
			case err != nil:
				yield(record{err: err})
				return
			default:
				r.line, _ = reader.FieldPos(0)
				r.cells = trimmed(cells)
			}
			filled := len(r.cells) > 0 || r.err != nil
			if filled && r.line > after && !yield(r) {
				return
			}
		}
	}
}

func trimmed(cells []string) []string {
	filled := 0
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(strings.Trim(cell, Marks))
		if cells[i] != "" {
			filled = i + 1
		}
	}
	return cells[:filled]
}
