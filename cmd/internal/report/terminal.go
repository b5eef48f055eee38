package report

import (
	"bytes"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"
)

const (
	columns   = 100 // the widest that a line may be
	gutter    = 2   // between the columns of a table
	roomyName = 30  // a name that is longer may be given a line to itself
)

// A terminal lays out text in lines that fit. All text that it is given is made plain.
type terminal struct {
	strings.Builder
	color  bool
	column int // how much of the present line is written
}

// String returns all that was written.
func (t *terminal) String() string { return withoutCommands(t.Builder.String()) }

func width(text string) int { return twwidth.WidthNoCache(text) }

func (t *terminal) paint(text string, shade tone) string {
	if !t.color || text == "" || shade == "" {
		return text
	}
	code := map[tone]string{good: "32", bad: "31", doubt: "33", strong: "1", faint: "2"}[shade]
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (t *terminal) endLine() {
	t.WriteByte('\n')
	t.column = 0
}

// gap leaves one blank line, except at the top.
func (t *terminal) gap() {
	if t.Len() > 0 && !strings.HasSuffix(t.Builder.String(), "\n\n") {
		t.endLine()
	}
}

// paragraph writes cells one after another, and ends the line. Each new line starts with the indent.
func (t *terminal) paragraph(indent string, cells ...cell) {
	var text strings.Builder
	var tones []tone // of each byte
	for _, c := range cells {
		text.WriteString(Line(c.Text))
		tones = append(tones, slices.Repeat([]tone{c.Tone}, text.Len()-len(tones))...)
	}
	for rest := text.String(); ; {
		if t.column == 0 {
			t.WriteString(indent)
		}
		line, next := breakLine(rest, columns-width(indent))
		for at := 0; at < len(line); {
			end := at
			for end < len(line) && tones[end] == tones[at] {
				end++
			}
			t.WriteString(t.paint(line[at:end], tones[at]))
			at = end
		}
		t.endLine()
		rest, tones = next, tones[len(rest)-len(next):]
		if rest == "" {
			return
		}
	}
}

// breakLine returns as much of the text as fits: up to a space, or else up to the margin.
func breakLine(text string, room int) (line, rest string) {
	used, space := 0, 0
	for i, r := range text {
		if r == ' ' {
			space = i
		}
		if r < 0x80 {
			used++
		} else {
			// A selector can turn the character before it into a wide emoji.
			used += max(width(string(r)), oneIf(r == '\ufe0f'))
		}
		if used > room && i > 0 {
			if space > 0 {
				i = space
			}
			return strings.TrimRight(text[:i], " "), strings.TrimLeft(text[i:], " ")
		}
	}
	return text, ""
}

func wrap(text string, room int) (lines []string) {
	for text != "" {
		var line string
		line, text = breakLine(text, room)
		lines = append(lines, line)
	}
	return lines
}

// table makes a table fit. A name that is too long for the first column gets a line
// to itself, so that it can still be copied and searched for. Other cells wrap.
func (t *terminal) table(indent string, header []string, rows [][]cell) {
	widths := fit(header, rows, columns-len(indent))
	var lines [][]string
	above := map[int]string{}
	addRow := func(row []cell) {
		first := len(lines)
		for i, c := range row {
			text := Line(c.Text)
			if i == 0 && width(text) > widths[0] {
				above[first], text = text, ""
			}
			own := wrap(text, widths[i])
			for n, line := range slices.Concat(own, wrap(Line(c.Under), widths[i])) {
				if first+n == len(lines) {
					lines = append(lines, make([]string, len(row)))
				}
				if n == len(own) {
					c.Tone = faint
				}
				lines[first+n][i] = t.paint(line, c.Tone)
			}
		}
	}
	var heads []cell
	for _, name := range header {
		heads = append(heads, cell{Text: name, Tone: faint})
	}
	addRow(heads)
	for _, row := range rows {
		addRow(row)
	}
	for i, line := range align(lines) {
		if name, ok := above[i]; ok {
			t.paragraph(indent, words(name))
		}
		t.WriteString(indent + line + "\n")
	}
}

// fit returns each column's width. Until all fit, it gives up what is least missed:
// the length of a long name, then headers on one line, then text on one line, then the names.
func fit(header []string, rows [][]cell, room int) []int {
	const roomyText = len("[-100.0, 100.0]*")
	widths, filled := make([]int, len(header)), make([]int, len(header))
	room -= gutter * (len(header) - 1)
	for i, name := range header {
		for word := range strings.FieldsSeq(name) {
			filled[i] = max(filled[i], width(word))
		}
		for _, row := range rows {
			filled[i] = max(filled[i], width(Line(row[i].Text)), width(Line(row[i].Under)))
		}
		widths[i] = max(filled[i], width(name))
		room -= widths[i]
	}
	narrow := func(i, least int) {
		by := max(0, min(-room, widths[i]-least))
		widths[i], room = widths[i]-by, room+by
	}
	narrow(0, roomyName)
	for i := len(header) - 1; i > 0; i-- {
		narrow(i, filled[i])
	}
	for i := len(header) - 1; i > 0; i-- {
		narrow(i, roomyText)
	}
	narrow(0, width(header[0]))
	for room < 0 {
		widest := slices.Index(widths, slices.Max(widths))
		narrow(widest, widths[widest]-1)
	}
	return widths
}

// Grid lays out rows under a header, without borders.
func Grid(header []string, rows [][]string) string {
	lines := [][]string{header}
	for _, row := range rows {
		row = slices.Clone(row)
		for i := range row {
			row[i] = Line(row[i])
		}
		lines = append(lines, row)
	}
	return withoutCommands(strings.Join(align(lines), "\n") + "\n")
}

// align pads cells into columns.
func align(rows [][]string) (lines []string) {
	var out bytes.Buffer
	table := tablewriter.NewTable(&out,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders: tw.BorderNone, Symbols: tw.NewSymbols(tw.StyleNone),
			Settings: tw.Settings{Separators: tw.SeparatorsNone, Lines: tw.LinesNone},
		})),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithPadding(tw.Padding{Right: strings.Repeat(" ", gutter), Overwrite: true}))
	_ = table.Bulk(rows) // it writes to memory
	_ = table.Render()
	for line := range strings.Lines(out.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return lines
}
