package english

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fumbleprof/fumble/internal/text"
)

// A Place says where a hedge stands, which decides how it can be taken out.
type Place byte

// The places.
const (
	// Inline is among the statement's own words: "the limit is probably 100".
	Inline Place = iota
	// Aside is a clause, sentence or JSON member that does nothing but hedge. The mark covers all of it.
	Aside
	// Label is in a heading, a list's opening line or a JSON key that the statement is under.
	Label
	// Nearby is in a clause or sentence that has a subject of its own, and may not be about the statement.
	Nearby
)

// A Hedge is a hedge at [Start, End) of the original text.
type Hedge struct {
	Start, End int
	Place      Place
	// Plain is what a statement of fact has in its place, such as "is" for "may be".
	Plain string
}

var (
	sentenceBreak = pattern(`[.!?]+["')\]*_]*\s+|\n\s*(?:[-*+•>#|]|\d+[.)]\s|\n|[A-Z][\w ]{0,20}:)|[。！？]`)
	clauseBreak   = pattern(`[;,]\s+(?:and|but|so|while|though|although|which)\s|;\s|\s(?:but|--?|[–—])\s|[()\[\]—]`)
	refersBack    = pattern(`(?i)^\W*(?:but |however,? )?(?:this|that|these|it)\b|\b(?:this|that|it)\W*$`)
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// Hedges returns the hedges that bear on the statement at text[start:end].
func Hedges(s string, start, end int) []Hedge {
	l, start, end := text.Layers(s)[0].Deepest(start, end)
	var marks []Hedge
	for l != nil {
		var found []Hedge
		if n := l.NodeAt(start, end); n != nil {
			found = inJSON(l, n)
			for n.Parent != nil {
				n = n.Parent
			}
			// Prose around the value can still hedge it, and its other members cannot.
			masked := l.Text[:n.Start] + strings.Repeat("x", n.End-n.Start) + l.Text[n.End:]
			found = append(found, inProse(masked, n.Start, n.End)...)
		} else {
			found = inProse(l.Text, start, end)
		}
		for _, m := range found {
			m.Start, m.End = l.Raw(m.Start), l.Raw(m.End)
			marks = append(marks, m)
		}
		if l.Node == nil {
			break
		}
		l, start, end = l.Parent, l.Node.Start, l.Node.End
	}
	return marks
}

// inJSON reads the keys that n is under, and the members beside it such as "verified": false.
func inJSON(l *text.Layer, n *text.Node) []Hedge {
	var marks []Hedge
	for ; n.Parent != nil; n = n.Parent {
		marks = append(marks, at(Label, in(l.Text, n.MemberStart, n.Start))...)
		for _, other := range n.Parent.Children {
			if other == n || n.Parent.Kind != text.JSONObject || other.Kind == text.JSONObject || other.Kind == text.JSONArray {
				continue
			}
			found, value := in(l.Text, other.MemberStart, other.End), l.Text[other.Start:other.End]
			inKey := len(found) > 0 && found[0].End <= other.Start
			if inKey && value == "true" || !inKey && len(found) > 0 &&
				(bare(l.Text, other.MemberStart, other.End, found) || bare(l.Text, other.Start, other.End, in(l.Text, other.Start, other.End))) {
				marks = append(marks, Hedge{Start: other.MemberStart, End: other.End, Place: Aside})
			}
		}
	}
	return marks
}

func inProse(text string, start, end int) []Hedge {
	end = max(len(strings.TrimRight(text[:end], " \t\r\n.!?")), start)
	marks := labels(text, start)
	sentences := split(sentenceBreak(), text, 0, len(text))
	for i, s := range sentences {
		found := func() []Hedge { return in(text, s.start, s.end) }
		switch follows := i > 0 && sentences[i-1].touches(start, end) && sameBlock(text, sentences[i-1], s); {
		case s.touches(start, end):
			marks = append(marks, inSentence(text, s, start, end)...)
		case follows && bare(text, s.start, s.end, found()):
			marks = append(marks, s.aside(text))
		case follows && refersBack().MatchString(text[s.start:s.end]):
			marks = append(marks, at(Nearby, found())...)
		}
	}
	return marks
}

func inSentence(text string, sentence stretch, start, end int) []Hedge {
	var marks []Hedge
	for _, c := range split(clauseBreak(), text, sentence.start, sentence.end) {
		switch found := in(text, c.start, c.end); {
		case c.touches(start, end):
			marks = append(marks, inClause(text, c, found, start, end)...)
		case bare(text, c.start, c.end, found):
			marks = append(marks, c.aside(text))
		default:
			marks = append(marks, at(Nearby, found)...)
		}
	}
	return marks
}

// inClause tells a closing ", I think" from a hedge among the statement's words.
func inClause(text string, clause stretch, found []Hedge, start, end int) []Hedge {
	if comma := strings.LastIndex(text[:clause.end], ", "); comma >= max(end, clause.start) {
		tail := stretch{comma + 2, clause.end}
		if bare(text, tail.start, tail.end, in(text, tail.start, tail.end)) && !tail.touches(start, end) {
			return append(slices.DeleteFunc(found, func(m Hedge) bool { return m.End > comma }), tail.aside(text))
		}
	}
	return found
}

// labels reads what the line at start stands under: each heading, each list's opening line, and a
// line that hedges all that follows it.
func labels(text string, start int) []Hedge {
	var marks []Hedge
	lineStart := strings.LastIndexByte(text[:start], '\n') + 1
	level, depth, open := 7, listDepth(text[lineStart:]), true
	for end := lineStart - 1; end > 0; {
		from := strings.LastIndexByte(text[:end], '\n') + 1
		line := strings.TrimSpace(text[from:end])
		hashes := len(line) - len(strings.TrimLeft(line, "#"))
		opens := strings.HasSuffix(strings.TrimRight(line, "*_"), ":") || strings.HasPrefix(line, "**") && strings.HasSuffix(line, "**")
		switch d := listDepth(text[from:end]); {
		case line == "":
			open = open && depth > 0 // a paragraph is not under the one before
		case hashes > 0:
			if hashes < level {
				marks, level = append(marks, label(text, from, end)...), hashes
			}
			open = false
		case open && d < depth, open && d == 0 && opens:
			if found := in(text, from, end); opens || bare(text, from, end, found) {
				marks = append(marks, label(text, from, end)...)
			}
			depth, open = d, d > 0
		}
		end = from - 1
	}
	return marks
}

// label doubts a heading such as "Facts and assumptions", which covers both.
func label(text string, start, end int) []Hedge {
	if strings.Contains(strings.ToLower(text[start:end]), "fact") {
		return at(Nearby, in(text, start, end))
	}
	return at(Label, in(text, start, end))
}

// listDepth is 0 for a line of a paragraph, and grows with a list line's indent.
func listDepth(line string) int {
	rest := strings.TrimLeft(line, " \t")
	indent := len(line) - len(rest)
	if marker, _, _ := strings.Cut(rest, " "); len(marker) <= 4 && marker != "" && strings.Trim(marker, "-*+•|0123456789.)") == "" {
		return indent + 1
	}
	if indent > 0 {
		return indent + 1
	}
	return 0
}

func at(place Place, marks []Hedge) []Hedge {
	for i := range marks {
		marks[i].Place = place
	}
	return marks
}

type stretch struct{ start, end int }

func (s stretch) touches(start, end int) bool { return s.start < end && start < s.end }

func (s stretch) aside(text string) Hedge {
	inner := strings.TrimLeft(text[s.start:s.end], " \t\r\n")
	start := s.end - len(inner)
	return Hedge{Start: start, End: start + len(strings.TrimRight(inner, " \t\r\n.!?")), Place: Aside}
}

// sameBlock reports whether b goes on from a, and does not open a new line of a list or a label of its own.
func sameBlock(text string, a, b stretch) bool {
	body := strings.TrimSpace(text[b.start:b.end])
	return strings.Count(text[a.end:b.start], "\n") < 2 && body != "" && !strings.Contains(text[b.start:b.end], ":\n") &&
		!strings.HasSuffix(body, ":") && body[0] != '#' && listDepth(body) == 0
}

// split cuts text[start:end] at each separator. One that starts a line stays with its line.
func split(separator *regexp.Regexp, text string, start, end int) []stretch {
	var pieces []stretch
	base := start
	for _, at := range separator.FindAllStringIndex(text[base:end], -1) {
		from, to := base+at[0], base+at[1]
		if text[from] == '\n' && text[to-1] != '\n' {
			to = from + 1
		}
		pieces, start = append(pieces, stretch{start, from}), to
	}
	return append(pieces, stretch{start, end})
}
