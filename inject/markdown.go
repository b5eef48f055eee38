package inject

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fumbleprof/fumble/internal/text"
)

var (
	listMarker = pattern(`^([ \t]*)(?:[-*+•]|(\d{1,3})[.)])[ \t]+`)
	tableRule  = pattern(`^\s*\|?(?:\s*:?-+:?\s*\|)+(?:\s*:?-+:?)?\s*$`)
	cellBreak  = pattern(`\s*\|\s*`)
)

// A line is one line of a layer's text, without its line break.
type line struct {
	cut
	// fence is set on the lines that open and close a block of code, and code on those between them.
	fence, code bool
}

func linesOf(text string) []line {
	var lines []line
	start, opener, isCode := 0, "", false
	for raw := range strings.Lines(text) {
		l := line{cut: cut{start: start, text: strings.TrimRight(raw, "\r\n")}}
		l.end, start = start+len(l.text), start+len(raw)
		body := strings.TrimSpace(raw)
		info := strings.TrimLeft(body, "`~")
		switch marks := body[:len(body)-len(info)]; {
		case opener == "" && len(marks) >= 3 && !strings.Contains(info, "`"):
			l.fence, opener, isCode = true, marks, !slices.Contains([]string{"markdown", "md", "text", "txt"}, info)
		case opener != "" && info == "" && strings.HasPrefix(marks, opener):
			l.fence, opener, isCode = true, "", false
		default:
			l.code = isCode
		}
		lines = append(lines, l)
	}
	return lines
}

func (l line) indent() int { return len(l.text) - len(strings.TrimLeft(l.text, " \t")) }

// continued reports whether a line of code goes on in the next.
func (l line) continued() bool { return l.code && strings.HasSuffix(l.text, `\`) }

// heading returns a heading's level, or 0.
func (l line) heading() int {
	rest := strings.TrimLeft(l.text, "#")
	if l.code || !strings.HasPrefix(rest, " ") {
		return 0
	}
	return len(l.text) - len(rest)
}

// lineAt returns the index of the line that holds a position.
func (p prose) lineAt(at int) int {
	i, _ := slices.BinarySearchFunc(p.lines, at+1, func(l line, next int) int { return l.start - next })
	return max(i-1, 0)
}

// codeUnit takes whole lines of code. An option goes alone, and a command with its options.
func (p prose) codeUnit(c cut) cut {
	first, last := p.lineAt(c.start), p.lineAt(c.end)
	if first > 0 && p.lines[first-1].continued() {
		if above := p.lines[first-1]; !p.lines[last].continued() {
			return cut{start: above.start + len(strings.TrimRight(above.text, `\ `)), end: c.end}
		}
	} else if !fieldLine().MatchString(p.lines[first].text) {
		for last+1 < len(p.lines) && p.lines[last].continued() && p.lines[last+1].code && !p.holdsKept(p.lines[last+1].cut) {
			last++
		}
	}
	return p.wholeLines(cut{start: c.start, end: p.lines[last].end})
}

// tableUnit takes a table's row. In the header, or beside another item, it empties the cell.
func (p prose) tableUnit(start, end int) (cut, bool) {
	i := p.lineAt(start)
	row, top := p.lines[i], i
	for top > 0 && strings.Contains(p.lines[top-1].text, "|") {
		top--
	}
	ruled := top+1 < len(p.lines) && tableRule().MatchString(p.lines[top+1].text) && strings.Contains(row.text, "|")
	if end > row.end || !ruled && !strings.HasPrefix(strings.TrimSpace(row.text), "|") {
		return cut{}, false
	}
	if !p.holdsKept(row.cut) && (!ruled || i > top) {
		return p.wholeLines(row.cut), true
	}
	cell, _, _ := p.around(cellBreak(), row.cut, start, end)
	if c, ok := p.within(cell, start, end); ok && p.holdsKept(cell) {
		return c, true
	}
	return cut{start: cell.start, end: cell.end}, true
}

// mended adds to the cuts what hides the lines that they take: a gap in a list's numbers, a list's
// orphans, an empty block of code, and a heading that names the topic and has nothing left under it.
func (p prose) mended(cuts []cut, topic string) []cut {
	gone := func(l line) bool {
		return !blank(l.text) && slices.ContainsFunc(cuts, func(c cut) bool { return c.start <= l.start && l.end <= c.end })
	}
	var more []cut
	for i, l := range p.lines {
		if !l.code && listMarker().MatchString(l.text) && gone(l) {
			more = append(more, p.outdented(i, gone)...)
		}
		if end, empty := p.emptyBelow(i, gone); empty && (l.fence || sharesWord(l.text, topic)) && !p.holdsKept(l.cut) {
			more = append(more, p.wholeLines(cut{start: l.start, end: end}))
		}
	}
	return slices.Concat(cuts, more, p.renumbered(gone))
}

// emptyBelow reports whether line i opens a block that has lost all its lines, and where that block ends.
func (p prose) emptyBelow(i int, gone func(line) bool) (end int, empty bool) {
	opener := p.lines[i]
	if !opener.fence && opener.heading() == 0 && (opener.code || !strings.HasSuffix(opener.text, ":")) {
		return 0, false
	}
	for _, l := range p.lines[i+1:] {
		switch {
		case gone(l):
			end, empty = l.end, !opener.fence || l.code
		case opener.fence && !blank(l.text):
			return l.end, empty && l.fence
		case opener.heading() > 0 && !blank(l.text):
			return end, empty && l.heading() > 0 && l.heading() <= opener.heading()
		case !blank(l.text):
			return end, empty && l.indent() <= opener.indent() && !listMarker().MatchString(l.text) && !l.fence
		}
	}
	return end, empty
}

func sharesWord(a, b string) bool {
	others := text.Tokens(b)
	return slices.ContainsFunc(text.Tokens(a), func(t text.Token) bool {
		return t.Kind == text.Word && !text.Common(t.Text) && slices.ContainsFunc(others, func(o text.Token) bool { return o.Text == t.Text })
	})
}

// outdented moves the lines that were nested under line i up to its level. Left as they are, they would join the line above.
func (p prose) outdented(i int, gone func(line) bool) []cut {
	var cuts []cut
	parent, step := p.lines[i].indent(), 0
	for _, l := range p.lines[i+1:] {
		if blank(l.text) || gone(l) && l.indent() > parent {
			continue
		}
		if l.indent() <= parent {
			break
		}
		if step == 0 {
			step = l.indent() - parent
		}
		cuts = append(cuts, cut{start: l.start, end: l.start + min(step, l.indent()-parent)})
	}
	return cuts
}

// renumbered closes the gaps in lists that count upwards.
func (p prose) renumbered(gone func(line) bool) []cut {
	type list struct{ last, lost int }
	var cuts []cut
	lists := map[int]list{} // by indent
	for _, l := range p.lines {
		at := listMarker().FindStringSubmatchIndex(l.text)
		if l.code || at == nil || at[4] < 0 {
			continue
		}
		n, _ := strconv.Atoi(l.text[at[4]:at[5]])
		state := lists[l.indent()]
		if n != state.last+1 {
			state.lost = 0
		}
		if state.last = n; gone(l) {
			state.lost++
		} else if state.lost > 0 {
			cuts = append(cuts, cut{l.start + at[4], l.start + at[5], strconv.Itoa(n - state.lost)})
		}
		lists[l.indent()] = state
	}
	return cuts
}
