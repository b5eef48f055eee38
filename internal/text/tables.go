package text

import (
	"bytes"
	"strings"

	"github.com/fumbleprof/fumble/internal/lazy"
)

var (
	tableRule = lazy.Regexp(`^\|?(?:\s*:?-+:?\s*\|)+(?:\s*:?-+:?)?$`)
	// proseComma is a comma or semicolon that parts no cells: it has a space after it, or is in an amount.
	proseComma = lazy.Regexp(`[,;] |\$\d+,\d{3}\b`)
	quotedCell = lazy.Regexp(`"[^"]*"`)
)

// openRow is a row of CSV up to the end of a quoted cell that has a line break.
var openRow = lazy.Regexp(`^(?:(?:[^",\n]*|"(?:[^"\n]|"")*"),)*"(?:[^"\n]|"")*\n(?:[^"]|"")*"(?:,|\r?\n|$)`)

// joinRows blanks the line breaks in quoted cells under a CSV header, so that each row is one line.
func joinRows(text []byte) {
	const longestRow = 4096 // bounds the search for a quote that never closes
	underHeader := false
	for len(text) > 0 {
		line, rest, _ := bytes.Cut(text, []byte("\n"))
		underHeader = underHeader && len(bytes.TrimSpace(line)) > 0 || isHeader(string(line))
		if underHeader && bytes.Count(line, []byte(`"`))%2 == 1 {
			if row := bytes.TrimRight(openRow().Find(text[:min(len(text), longestRow)]), "\r\n"); row != nil {
				copy(row, strings.NewReplacer("\r", " ", "\n", " ").Replace(string(row)))
				_, rest, _ = bytes.Cut(text, []byte("\n"))
			}
		}
		text = rest
	}
}

// readTables finds rows. A table starts at a line with as many cells as the next, or at one that opens with a bar.
func (p *Prose) readTables(lines []*Block) {
	var top *Block
	for i, b := range lines {
		body := b.Body.Of(p.masked)
		cells, separator := p.cells(b)
		if top == nil || len(cells) != len(top.Cells) {
			top = nil
		}
		if cells == nil {
			continue
		}
		if top == nil {
			next := &Block{}
			if i+1 < len(lines) {
				next = lines[i+1]
			}
			below, _ := p.cells(next)
			// Commas are everywhere, so they make a table only under a header, which has no digits or full stop.
			weak := separator == ',' || separator == ';'
			isHeading := !strings.ContainsAny(body, "0123456789") && !strings.HasSuffix(body, ".")
			starts := len(below) == len(cells) && (!weak || isHeading)
			if !starts && body[0] != '|' {
				continue
			}
			top, b.Header = b, weak || tableRule().MatchString(next.Body.Of(p.masked))
		}
		b.Kind, b.Cells, b.Top = Row, cells, top
	}
}

// cells splits a line at the first separator that it has, or returns nil if it cannot be a row.
func (p *Prose) cells(b *Block) (cells []Span, separator byte) {
	line := b.Body.Of(p.masked)
	isField := b.Value > 0 && !strings.Contains(line, "|")
	if b.Kind != Line || isField || !strings.ContainsAny(line, "|\t,;") {
		return nil, 0
	}
	line = strings.ReplaceAll(line, `\|`, "xx")
	separator = '|'
	if !strings.Contains(line, "|") {
		line = quotedCell().ReplaceAllStringFunc(line, func(cell string) string { return strings.Repeat("x", len(cell)) })
		separator = separatorOf(line)
	}
	if separator == 0 {
		return nil, 0
	}
	start := b.Body.Start
	for cell := range strings.SplitSeq(line, string(separator)) {
		cells = append(cells, Span{start, start + len(cell)}.Trim(p.masked))
		start += len(cell) + 1
	}
	return cells, separator
}

// separatorOf returns what parts the values of a line whose quoted cells are masked, or 0 if it is no such line.
func separatorOf(line string) byte {
	switch {
	case strings.Contains(line, `"`): // a cell that goes on in the next line
		return 0
	case strings.Contains(line, "\t"):
		return '\t'
	case proseComma().MatchString(line):
		return 0
	case strings.Contains(strings.TrimSuffix(line, ";"), ";"):
		return ';'
	case strings.Contains(strings.TrimSuffix(line, ","), ","):
		return ','
	}
	return 0
}
