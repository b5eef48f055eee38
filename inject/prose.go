package inject

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/fumbleprof/fumble/internal/text"
)

var (
	sentenceEnd = pattern(`[.!?]+["'”’)\]*_]*\s+(?:>[ \t]+)*|[。！？]+\s*`)
	clauseBreak = pattern(`[;,]\s+(?:(?:and|but|or|while|so|plus)\s+)?|\s+(?:and|but|--?|[–—|])\s+|[；，—]`)
	// In a long sentence a bare "and" mostly joins two nouns, so only punctuation parts its clauses.
	markedBreak = pattern(`[;,]\s+(?:(?:and|but|or|while|so|plus)\s+)?|\s+(?:but|--?|[–—|])\s+|[；，—]`)
	abbreviated = pattern(`(?i)(?:^|[\s(])(?:e\.g|i\.e|vs|approx|est|max|min|incl|dr|mr|mrs|ms|u\.s|jan|feb|mar|apr|aug|sept?|oct|nov|dec)$`)
	// enclosed is inline code, a link or a parenthesis, which is not split from outside.
	enclosed = pattern("`[^`]+`|" + `\[[^\[\]]*\]\([^()]*\)|\([^()]*\)`)
	// leadIn opens a clause that cannot stand as a sentence.
	leadIn = pattern(`(?i)^(?:for|if|when|whenever|on|in|at|after|before|with|without|to|as|once|unless|because|since|although|by|then|also|however|otherwise)\b`)
)

const longSentence = 90 // bytes

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// prose finds natural units in a layer's text.
type prose struct {
	*text.Layer
	lines []line
	keep  []cut
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// units returns the cuts that take out all the places. Places whose units meet are cut as one,
// since each cut alone would leave the punctuation or bullet that the other needed.
func (p prose) units(places []cut) []cut {
	slices.SortFunc(places, func(a, b cut) int { return a.start - b.start })
	var joined, cuts []cut
	for _, place := range places {
		c := p.unit(place.start, place.end)
		for n := len(cuts) - 1; n >= 0 && cuts[n].end >= c.start; n-- {
			if p.unwrapped(joined[n].start, joined[n].end).end < place.start {
				break
			}
			place = cut{start: joined[n].start, end: max(joined[n].end, place.end)}
			c, joined, cuts = p.unit(place.start, place.end), joined[:n], cuts[:n]
		}
		joined, cuts = append(joined, place), append(cuts, c)
	}
	return cuts
}

// unit returns the cut that takes out [start, end) and leaves the rest readable.
func (p prose) unit(start, end int) cut {
	for start < end-1 && blank(p.Text[start:start+1]) {
		start++
	}
	for start < end-1 && blank(p.Text[end-1:end]) {
		end--
	}
	whole := p.unwrapped(start, end)
	if l := p.lines[p.lineAt(start)]; l.fence && end <= l.end {
		return cut{start: l.end - len(strings.TrimLeft(l.text, " \t`~")), end: l.end}
	}
	if p.lines[p.lineAt(start)].code && !p.holdsKept(whole) {
		return p.codeUnit(whole)
	}
	if c, ok := p.tableUnit(start, end); ok {
		return c
	}
	body := cut{start: min(whole.start+len(lineMarker().FindString(p.Text[whole.start:whole.end])), start), end: whole.end}
	if c, ok := p.within(body, start, end); ok {
		return p.balanced(c)
	}
	return p.wholeLines(whole)
}

// within returns a cut of a clause or sentence, if that leaves some of the body.
func (p prose) within(body cut, start, end int) (cut, bool) {
	sentence, before, after := p.around(sentenceEnd(), body, start, end)
	if c, ok := p.clause(sentence, start, end); ok {
		return c, true
	}
	previous := len(strings.TrimRight(p.Text[:sentence.start], " \t\r\n>"))
	lineEnd := strings.IndexAny(p.Text[sentence.end:max(after, sentence.end)], "\r\n")
	switch followed := after > sentence.end && after < body.end; {
	case followed && lineEnd >= 0 && before < sentence.start: // the next line stays as it is
		return cut{start: previous, end: sentence.end + lineEnd}, true
	case followed:
		return cut{start: sentence.start, end: after}, true
	case before < sentence.start:
		return cut{start: previous, end: body.end}, true
	}
	return cut{}, false
}

// balanced keeps a bold mark whose partner is outside the cut.
func (p prose) balanced(c cut) cut {
	if taken := p.Text[c.start:c.end]; strings.Count(taken, "**")%2 == 1 {
		opens := strings.Count(p.Text[p.unwrapped(c.start, c.end).start:c.start], "**")%2 == 0
		switch {
		case opens && c.text != "":
			c.text = "**" + c.text
		case !opens && strings.HasSuffix(p.Text[:c.start], " "):
			c.start, c.text = c.start-1, "** "+c.text
		default:
			c.text += "**"
		}
	}
	return c
}

// around returns the stretch of within that holds [start, end) and has no
// separator outside it, with where the separators on either side begin and end.
func (p prose) around(separator *regexp.Regexp, within cut, start, end int) (piece cut, before, after int) {
	piece, before, after = within, within.start, within.end
	text := p.Text[within.start:within.end]
	shut := enclosed().FindAllStringIndex(text, -1)
	for _, at := range separator.FindAllStringIndex(text, -1) {
		from, to := within.start+at[0], within.start+at[1]
		if p.NodeAt(from, from+1) != nil || p.Text[from] == '.' && abbreviated().MatchString(p.Text[max(from-8, 0):from]) ||
			slices.ContainsFunc(shut, func(in []int) bool { return in[0] < at[0] && at[1] < in[1] }) {
			continue
		}
		if to <= start {
			piece.start, before = to, from
		} else if from >= end || separator == sentenceEnd() && to >= end && from >= start {
			piece.end, after = from, to
			break
		}
	}
	return piece, before, after
}

// clause returns a cut within the sentence, if part of it holds the item and can go by itself.
func (p prose) clause(sentence cut, start, end int) (cut, bool) {
	if c, ok := p.parenthesis(sentence, start, end); ok {
		return c, true
	}
	sentence.end = max(len(strings.TrimRight(p.Text[:sentence.end], ".!?: ")), end)
	separator, needed := clauseBreak(), p.holdsKept(sentence)
	if !needed && sentence.end-sentence.start > longSentence {
		separator = markedBreak()
	}
	c, before, after := p.around(separator, sentence, start, end)
	first, last := c.start == sentence.start, c.end == sentence.end
	if first && last || !needed && (!p.hasTopic(c, start, end) || p.leavesFragment(sentence, c, after)) {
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

// parenthesis returns a cut of the brackets that hold the item, or of a clause in them if they hold another item too.
func (p prose) parenthesis(sentence cut, start, end int) (cut, bool) {
	open := strings.LastIndexAny(p.Text[sentence.start:max(start, sentence.start)], "()")
	shut := strings.IndexByte(p.Text[end:max(sentence.end, end)], ')')
	if open <= 0 || shut < 0 || p.Text[sentence.start+open] != '(' || p.Text[sentence.start+open-1] != ' ' {
		return cut{}, false
	}
	c := cut{start: len(strings.TrimRight(p.Text[:sentence.start+open], " ")), end: end + shut + 1}
	switch {
	case p.NodeAt(c.start, c.start+1) != nil || p.NodeAt(c.end-1, c.end) != nil:
		return cut{}, false
	case p.holdsKept(c):
		return p.clause(cut{start: sentence.start + open + 1, end: c.end - 1}, start, end)
	}
	return c, p.hasTopic(c, start, end) || p.holdsKept(sentence)
}

// leavesFragment reports whether the sentence would have no main clause without c, as
// "For the demo, stay under $4,200" and "Keep $4,200, the logs, and the keys" would not.
func (p prose) leavesFragment(sentence, c cut, after int) bool {
	if c.start > sentence.start {
		opening, _, next := p.around(clauseBreak(), sentence, sentence.start, sentence.start+1)
		return next == c.start && p.Text[opening.end] == ',' && leadIn().MatchString(p.Text[opening.start:opening.end])
	}
	if strings.Contains(p.Text[c.start:c.end], ": ") || p.Text[c.end] == ';' || after >= sentence.end {
		return false
	}
	next, _, _ := p.around(clauseBreak(), sentence, after, after+1)
	following := strings.Fields(p.Text[next.start:next.end])
	return len(following) < 3 && len(strings.Fields(p.Text[c.start:c.end])) > len(following) || len(following) == 0 ||
		following[0][0] == '`' || slices.Contains([]string{"which", "who", "including", "such", "not", "because"}, following[0])
}

// hasTopic reports whether c says what it is about, beyond [start, end). In
// "The budget, as agreed, is $4,200" the last clause does not, and cannot go alone.
func (p prose) hasTopic(c cut, start, end int) bool {
	if len(strings.Fields(p.Text[start:end])) > 2 {
		return true
	}
	for _, t := range text.Tokens(p.Text[c.start:start] + " " + p.Text[end:c.end]) {
		if t.Kind == text.Word && !text.Common(t.Text) {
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
	next, _, _ = strings.Cut(next, "\n")
	next = strings.TrimRight(next, ",\r")
	plain := next != "" && strings.Trim(next, "abcdefghijklmnopqrstuvwxyz") == ""
	if unicode.IsUpper(was) && plain && !p.holdsKept(cut{start: c.end, end: c.end + 1}) {
		c.text = strings.ToUpper(next[:1])
		c.end++
	}
	return c
}
