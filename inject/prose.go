package inject

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fumbleprof/fumble/internal/layers"
	"github.com/fumbleprof/fumble/internal/words"
)

var (
	// lineMarker is a bullet, number, checkbox, quote or heading mark, or a transcript's speaker.
	lineMarker  = regexp.MustCompile(`^[ \t]*(?:(?:[-*+•>]|\d{1,3}[.)]|#{1,6}|\[[ xX]\]|(?i:user|assistant|system|human|tool):)[ \t]+)*`)
	sentenceEnd = regexp.MustCompile(`[.!?]+["'”’)\]*_]*\s+|[。！？]+\s*`)
	clauseBreak = regexp.MustCompile(`[;,]\s+(?:(?:and|but|while|so|plus)\s+)?|\s+(?:and|but|--?|[–—|])\s+|[；，—]`)
	abbreviated = regexp.MustCompile(`(?i)(?:^|[\s(])(?:e\.g|i\.e|vs|approx|est|max|min|incl|dr|mr|mrs|ms|u\.s|jan|feb|mar|apr|aug|sept?|oct|nov|dec)$`)
	fieldLine   = regexp.MustCompile(`^[\w-]+[:=]`)
)

// prose finds natural units in a layer's text.
type prose struct {
	*layers.Layer
	keep []cut
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// unit returns the cut that takes out [start, end) and leaves the rest readable.
func (p prose) unit(start, end int) cut {
	for start < end-1 && blank(p.Text[start:start+1]) {
		start++
	}
	for start < end-1 && blank(p.Text[end-1:end]) {
		end--
	}
	line := p.lines(start, end)
	if strings.HasPrefix(strings.TrimSpace(p.Text[line.start:line.end]), "|") {
		return p.wholeLines(line)
	}
	body := cut{start: min(line.start+len(lineMarker.FindString(p.Text[line.start:line.end])), start), end: line.end}
	sentence, before, after := p.around(sentenceEnd, body, start, end)
	if c, ok := p.clause(sentence, start, end); ok {
		return c
	}
	switch {
	case after > sentence.end && after < body.end:
		return cut{start: sentence.start, end: after}
	case before < sentence.start:
		return cut{start: len(strings.TrimRight(p.Text[:sentence.start], " \t\r\n")), end: body.end}
	}
	return p.wholeLines(line)
}

// lines returns the lines that hold [start, end), with any that were wrapped from or onto them.
func (p prose) lines(start, end int) cut {
	text := p.Text
	for {
		start = strings.LastIndexByte(text[:start], '\n') + 1
		if start == 0 || !p.wraps(start-1) {
			break
		}
		start--
	}
	for {
		next := strings.IndexByte(text[end:], '\n')
		if next < 0 {
			return cut{start: start, end: len(text)}
		}
		if end += next; !p.wraps(end) {
			return cut{start: start, end: max(start, len(strings.TrimSuffix(text[:end], "\r")))}
		}
		end++
	}
}

// wraps reports whether the line break at i falls inside a sentence or a JSON value.
func (p prose) wraps(i int) bool {
	if p.NodeAt(i, i+1) != nil {
		return true
	}
	above := strings.TrimSpace(p.Text[strings.LastIndexByte(p.Text[:i], '\n')+1 : i])
	below, _, _ := strings.Cut(p.Text[i+1:], "\n")
	indented := strings.HasPrefix(below, " ")
	below = strings.TrimSpace(below)
	if len(above) < 40 || below == "" || lineMarker.FindString(below) != "" || fieldLine.MatchString(below) ||
		above[0] == '#' || above[0] == '|' || strings.Count(above, " ") < 4 {
		return false
	}
	last, _ := utf8.DecodeLastRuneInString(above)
	first, _ := utf8.DecodeRuneInString(below)
	lastWord := above[strings.LastIndexByte(above, ' ')+1:]
	return indented && lineMarker.FindString(above) != "" || words.Common(lastWord) ||
		(unicode.IsLetter(last) || unicode.IsDigit(last) || last == ',') && (unicode.IsLower(first) || first == '$')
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

// around returns the stretch of within that holds [start, end) and has no
// separator outside it, with where the separators on either side begin and end.
func (p prose) around(separator *regexp.Regexp, within cut, start, end int) (piece cut, before, after int) {
	piece, before, after = within, within.start, within.end
	for _, at := range separator.FindAllStringIndex(p.Text[within.start:within.end], -1) {
		from, to := within.start+at[0], within.start+at[1]
		if p.NodeAt(from, from+1) != nil || p.Text[from] == '.' && abbreviated.MatchString(p.Text[max(from-8, 0):from]) {
			continue
		}
		if to <= start {
			piece.start, before = to, from
		} else if from >= end || separator == sentenceEnd && to >= end && from >= start {
			piece.end, after = from, to
			break
		}
	}
	return piece, before, after
}

// clause returns a cut within the sentence, if part of it holds the item and can go by itself.
func (p prose) clause(sentence cut, start, end int) (cut, bool) {
	if open := strings.LastIndexAny(p.Text[sentence.start:start], "()"); open > 0 && p.Text[sentence.start+open] == '(' {
		if shut := strings.IndexByte(p.Text[end:max(sentence.end, end)], ')'); shut >= 0 {
			from := len(strings.TrimRight(p.Text[:sentence.start+open], " "))
			c := cut{start: from, end: end + shut + 1}
			if p.NodeAt(from, from+1) == nil && p.NodeAt(c.end-1, c.end) == nil && (p.hasTopic(c, start, end) || p.holdsKept(sentence)) {
				return c, true
			}
		}
	}
	sentence.end = max(len(strings.TrimRight(p.Text[:sentence.end], ".!? ")), end)
	c, before, after := p.around(clauseBreak, sentence, start, end)
	first, last := c.start == sentence.start, c.end == sentence.end
	if first && last || !p.hasTopic(c, start, end) && !p.holdsKept(sentence) {
		return cut{}, false
	}
	if !first {
		return cut{start: before, end: c.end}, true
	}
	// A label such as "Constraints:" stays for the clauses that follow it.
	if label := strings.LastIndex(p.Text[c.start:start], ": "); label >= 0 && p.NodeAt(c.start+label, c.start+label+1) == nil {
		if rest := (cut{start: c.start + label + 2, end: c.end}); p.hasTopic(rest, start, end) {
			return cut{start: rest.start, end: after}, true
		}
	}
	return p.capitalised(cut{start: c.start, end: after}), true
}

// hasTopic reports whether c says what it is about, beyond [start, end). In
// "The budget, as agreed, is $4,200" the last clause does not, and cannot go alone.
func (p prose) hasTopic(c cut, start, end int) bool {
	if len(strings.Fields(p.Text[start:end])) > 2 {
		return true
	}
	for _, t := range words.Split(p.Text[c.start:start] + " " + p.Text[end:c.end]) {
		if t.Kind == words.Word && !words.Common(t.Text) {
			return true
		}
	}
	return false
}

func (p prose) holdsKept(c cut) bool {
	for _, k := range p.keep {
		if k.start < c.end && c.start < k.end {
			return true
		}
	}
	return false
}

// capitalised hands a removed first clause's capital on, since a sentence in lower case would be a marker.
func (p prose) capitalised(c cut) cut {
	was, _ := utf8.DecodeRuneInString(strings.TrimLeft(p.Text[c.start:], "*_"))
	next, _, _ := strings.Cut(p.Text[c.end:], " ")
	plain := next != "" && strings.Trim(next, "abcdefghijklmnopqrstuvwxyz") == ""
	if unicode.IsUpper(was) && plain && !p.holdsKept(cut{start: c.end, end: c.end + 1}) {
		c.text = strings.ToUpper(next[:1])
		c.end++
	}
	return c
}
