package inject

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fumbleprof/fumble/internal/text"
)

const (
	// longSentence is the length in bytes from which a bare "and" mostly joins two nouns.
	longSentence = 90
	// shortestClause is the fewest words that say something by themselves.
	shortestClause = 3
)

var (
	leadingWords  = words.Set("leading")
	trailingWords = words.Set("trailing")
)

// eraseClauses cuts the brackets and clauses that hold the places, if the rest of the sentence can do without them.
// If it holds another item, it has to.
func (e *eraser) eraseClauses(sentence text.Span, places []text.Span, hollow []*text.Pair) (done bool) {
	needed := e.holdsKept(sentence)
	var asides []text.Span
	for i, share := range text.Share(hollow, places) {
		pair := hollow[i]
		separable := pair.Kind == text.Aside && sentence.Holds(pair.Span) && !e.holdsKept(pair.Span)
		isRemark := pair.Start > sentence.Start && e.hasTopic(pair.Inside, share)
		if separable && (isRemark || needed) {
			asides = append(asides, pair.Span)
		}
	}
	places = slices.DeleteFunc(slices.Clone(places), func(place text.Span) bool {
		from, to := text.Touching(asides, place)
		return from < to && asides[from].Holds(place)
	})
	joints := text.AtAnd
	if !needed && sentence.End-sentence.Start > longSentence {
		joints = text.AtCommas
	}
	clauses := e.Clauses(sentence, joints)
	doomed := touched(text.Share(clauses, places))
	if len(places) > 0 && (!slices.Contains(doomed, false) || !slices.Contains(doomed, true)) {
		return false
	}
	for from, to := range runs(doomed) {
		run := between(clauses[from].Start, clauses[to-1].End)
		if !needed && (!e.hasTopic(run, places) || e.leavesFragment(clauses, from, to)) {
			return false
		}
	}
	for _, aside := range asides {
		e.cut(e.spaced(aside, sentence))
	}
	for from, to := range runs(doomed) {
		if s := withJoint(clauses, from, to, from == 0); from == 0 {
			e.cutOpening(s, clauses[to-1].End, places)
		} else {
			e.cut(s)
		}
	}
	return true
}

// cutOpening cuts s: a sentence's first clauses, which stop at end, and their joint.
func (e *eraser) cutOpening(s text.Span, end int, places []text.Span) {
	// A label such as "Constraints:" stays for the clauses that follow it.
	if colon := strings.LastIndex(e.Text[s.Start:max(s.Start, places[0].Start)], ": "); colon >= 0 {
		rest := between(s.Start+colon+len(": "), end)
		if e.NodeAt(rest.Start-1, rest.Start) == nil && e.hasTopic(rest, places) {
			e.cut(between(rest.Start, s.End))
			return
		}
	}
	e.cut(s)
	if !e.holdsKept(between(s.End, s.End+1)) {
		e.cuts = append(e.cuts, capital(e.Text, s))
	}
}

// leavesFragment reports whether the sentence would have no main clause without clauses[from:to], as
// "For the demo, stay under $4,200" and "Keep $4,200, the logs, and the keys" would not.
func (e *eraser) leavesFragment(clauses []text.Span, from, to int) bool {
	if from > 0 {
		firstWord, _, _ := strings.Cut(clauses[0].Of(e.Text), " ")
		return from == 1 && e.Text[clauses[0].End] == ',' && leadingWords[strings.ToLower(firstWord)]
	}
	taken := e.Text[clauses[0].Start:clauses[to-1].End]
	if strings.Contains(taken, ": ") || e.Text[clauses[to-1].End] == ';' {
		return false
	}
	following := strings.Fields(clauses[to].Of(e.Text))
	listed := len(following) < min(shortestClause, len(strings.Fields(taken))) || following[0][0] == '`'
	firstWord, _, _ := strings.Cut(strings.TrimLeft(e.Text[clauses[to-1].End:clauses[to].End], ", \r\n"), " ")
	return listed || trailingWords[firstWord] || trailingWords[following[0]]
}

// hasTopic reports whether s says what it is about, beyond the places in it. In
// "The budget, as agreed, is $4,200" the last clause does not, and cannot go alone.
func (e *eraser) hasTopic(s text.Span, places []text.Span) bool {
	from, to := text.Touching(places, s)
	isClause := func(place text.Span) bool { return len(strings.Fields(place.Of(e.Text))) >= shortestClause }
	hasWord := func(rest text.Span) bool { return text.Topic(rest.Of(e.Text)) != nil }
	return slices.ContainsFunc(places[from:to], isClause) || slices.ContainsFunc(s.Without(places[from:to]), hasWord)
}

// capital hands the capital of a span that goes to the word after it, since a sentence in lower case
// would be a marker. The cut is empty if there is none, or if that word may be a name such as npm-ci.
func capital(s string, gone text.Span) cut {
	rest := strings.TrimLeft(s[gone.End:], "abcdefghijklmnopqrstuvwxyz")
	plainWord := len(rest) < len(s)-gone.End && (rest == "" || strings.Contains(" ,\r\n", rest[:1]))
	if !plainWord || !startsUpper(strings.TrimLeft(s[gone.Start:], "*_")) {
		return cut{}
	}
	return cut{between(gone.End, gone.End+1), strings.ToUpper(s[gone.End : gone.End+1])}
}

func startsUpper(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return unicode.IsUpper(r)
}
