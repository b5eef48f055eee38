package inject

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fumbleprof/fumble/internal/text"
)

var (
	// lineMarker is a bullet, number, checkbox, quote or heading mark, or a transcript's speaker.
	lineMarker = pattern(`^[ \t]*(?:(?:[-*+•>]|\d{1,3}[.)]|#{1,6}|\[[ xX]\]|(?i:user|assistant|system|human|tool):)[ \t]+)*`)
	fieldLine  = pattern(`^[\w-]+(?:=|:\s*\S)`)
	labelLine  = pattern(`^[*_]*\p{Lu}[\pL ]{0,24}[*_]*:`)
)

// Editors wrap prose between these widths.
const narrowest, widest = 60, 120

// unwrapped returns the lines that hold [start, end), with any that were wrapped from or onto them.
func (p prose) unwrapped(start, end int) cut {
	first, last := p.lineAt(start), p.lineAt(max(end-1, start))
	for first > 0 && p.wraps(first-1) {
		first--
	}
	for last+1 < len(p.lines) && p.wraps(last) {
		last++
	}
	return cut{start: p.lines[first].start, end: max(p.lines[last].end, end)}
}

// wraps reports whether the break after line i falls inside a paragraph, a list's entry or a JSON value.
func (p prose) wraps(i int) bool {
	upper, lower := p.lines[i], p.lines[i+1]
	if p.NodeAt(upper.end, upper.end+1) != nil {
		return true
	}
	above, below := strings.TrimSpace(upper.text), strings.TrimSpace(lower.text)
	if strings.HasPrefix(above, "> ") {
		below = strings.TrimSpace(strings.TrimPrefix(below, ">"))
	}
	if upper.code || upper.fence || lower.fence || below == "" || lineMarker().FindString(below) != "" || below[0] == '|' ||
		above == "" || above[0] == '#' || above[0] == '|' {
		return false
	}
	last, _ := utf8.DecodeLastRuneInString(above)
	first, _ := utf8.DecodeRuneInString(below)
	next, _, _ := strings.Cut(below, " ")
	full := len(upper.text)+1+len(next) > narrowest && len(upper.text) <= widest
	endsOpen := text.Common(above[strings.LastIndexByte(above, ' ')+1:])
	switch {
	case !full && (len(above) < 40 || strings.Count(above, " ") < 4), fieldLine().MatchString(below) && !endsOpen && last != ',':
		return false
	case endsOpen, lower.indent() > upper.indent() && listMarker().MatchString(upper.text):
		return true
	case (unicode.IsLetter(last) || unicode.IsDigit(last) || last == ',') && (unicode.IsLower(first) || first == '$'):
		return true
	case !full || labelLine().MatchString(below) && last != ',':
		return false
	case strings.ContainsRune(".!?", last):
		return lower.indent() > 0 && lower.indent() == upper.indent() && i > 0 && p.wraps(i-1)
	}
	// Notes with one point to a line have no full stops, and open each point as a sentence.
	return (!unicode.IsUpper(first) || !text.Common(strings.ToLower(next))) && p.endsAsProse(i+1)
}

// endsAsProse reports whether the run of lines from i on has the punctuation of sentences.
func (p prose) endsAsProse(i int) bool {
	for n, l := range p.lines[i:] {
		if blank(l.text) || l.fence || n > 0 && listMarker().MatchString(l.text) {
			return strings.HasSuffix(p.lines[i+max(n-1, 0)].text, ":")
		}
		if sentenceEnd().MatchString(l.text + " ") {
			return true
		}
	}
	return false
}

// wholeLines takes a line break too, and a blank line if two would be left together.
func (p prose) wholeLines(c cut) cut {
	before, after := p.Text[:c.start], p.Text[c.end:]
	if blank(after) && !strings.Contains(after, "\n") {
		return cut{start: len(strings.TrimRight(before, "\r\n")), end: len(p.Text)}
	}
	after = after[strings.IndexByte(after, '\n')+1:]
	if before == "" || strings.HasSuffix(before, "\n\n") || strings.HasSuffix(before, "\n\r\n") {
		after = strings.TrimPrefix(strings.TrimPrefix(after, "\r"), "\n")
	}
	return cut{start: c.start, end: len(p.Text) - len(after)}
}
