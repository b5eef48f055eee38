package inject

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/text"
)

// An eraser chooses the units of a layer's prose to cut. It works from the inside out: the smallest unit that holds
// a place goes if it can go alone, and otherwise the one around it is tried. Each unit is visited once, with all its
// places, so the work does not grow with the square of their number.
type eraser struct {
	*text.Prose
	part  part
	topic []string

	block *text.Block // the one that is being cut
	gone  map[*text.Block]bool
	cuts  []cut
}

func (e *eraser) holdsKept(s text.Span) bool { return e.part.keeps(e.Layer, s) }

// cut takes out a span, all but the delimiters in it that the rest of the text needs.
func (e *eraser) cut(s text.Span) {
	if s.Empty() {
		return
	}
	for _, piece := range s.Without(e.Orphans(s)) {
		e.cuts = append(e.cuts, cut{Span: piece})
	}
}

// erase cuts the places out of scope, which is part of a block, and inside holder if that is not nil.
// If nothing would be left it cuts nothing, and reports that the scope is emptied.
func (e *eraser) erase(scope text.Span, holder *text.Pair, places []text.Span) (emptied bool) {
	mark := len(e.cuts)
	pairs := e.Pairs()
	if holder != nil {
		pairs = holder.Children
	}
	places, hollow := e.erasePairs(scope, pairs, places)
	places = text.Share([]text.Span{scope}, places)[0]
	switch {
	case places == nil:
		emptied = len(e.cuts) == mark // they are in the holder's own delimiters
	case holder != nil && holder.Kind == text.List:
		emptied = e.eraseMembers(scope, places)
	default:
		emptied = e.eraseSentences(scope, places, hollow)
	}
	hadText := !scope.Empty() && !blank(scope.Of(e.Text))
	if emptied || hadText && blankWithout(e.Text, scope, e.cuts[mark:]) {
		e.cuts = e.cuts[:mark]
		return true
	}
	return false
}

// erasePairs cuts the places that can be dealt with inside one of the pairs. It returns the
// others, and the brackets that have nothing left in them.
func (e *eraser) erasePairs(scope text.Span, pairs []*text.Pair, places []text.Span) ([]text.Span, []*text.Pair) {
	var rest []text.Span
	var hollow []*text.Pair
	from, to := text.Touching(pairs, between(places[0].Start, places[len(places)-1].End))
	pairs = pairs[from:to]
	held := make([][]text.Span, len(pairs))
	for _, place := range places {
		// A judge's evidence may run across elements. Each takes its share, so that no tag is cut in two.
		var taken []text.Span
		for i, to := text.Touching(pairs, place); i < to; i++ {
			if pair := pairs[i]; pair.Kind == text.Element || pair.Holds(place) {
				held[i], taken = append(held[i], place.Clip(pair.Span)), append(taken, pair.Span)
			}
		}
		for _, piece := range place.Without(taken) {
			if taken == nil || text.Squeeze(piece.Of(e.Text)) != "" {
				rest = append(rest, piece.Trim(e.Text))
			}
		}
	}
	for i, pair := range pairs {
		inside := pair.Inside.Clip(e.block.Body)
		if held[i] == nil || !e.erase(inside, pair, held[i]) {
			continue
		}
		switch {
		case inside.Holds(scope):
			rest = append(rest, scope)
		case !e.block.Holds(pair.Span), keepsTags(pair) && pair.Inside.Holds(held[i][0]):
			e.cut(inside)
		case pair.Kind == text.Element:
			e.cut(e.spaced(pair.Span, scope))
		case pair.Kind == text.Phrase:
			rest = append(rest, held[i]...)
		default:
			rest, hollow = append(rest, held[i]...), append(hollow, pair)
		}
	}
	return text.Union(rest), hollow
}

// keepsTags reports whether an element has more to it than its text: it has attributes, or is a document's root.
func keepsTags(pair *text.Pair) bool {
	if pair.Kind != text.Element || len(pair.Children) == 0 {
		return false
	}
	first := pair.Children[0]
	return first.Start < pair.Inside.Start || pair.Parent == nil && first.Kind == text.Element
}

// spaced takes one space with s, if it stands between two or at an end of the scope.
func (e *eraser) spaced(s, scope text.Span) text.Span {
	before, after := e.Text[:s.Start], e.Text[s.End:]
	switch {
	case strings.HasPrefix(s.Of(e.Text), " "):
	case s.Start == scope.Start && s.End < scope.End && after[0] == ' ':
		s.End++
	case s.Start > scope.Start && strings.HasSuffix(before, " ") && !strings.HasPrefix(after, "<"):
		s.Start--
	}
	return s
}

func (e *eraser) eraseMembers(scope text.Span, places []text.Span) (emptied bool) {
	members := e.Members(scope)
	doomed := touched(text.Share(members, places))
	if !slices.Contains(doomed, false) {
		return true
	}
	for from, to := range runs(doomed) {
		e.cut(withJoint(members, from, to, from == 0))
	}
	return false
}

func (e *eraser) eraseSentences(scope text.Span, places []text.Span, hollow []*text.Pair) (emptied bool) {
	sentences := e.Sentences(scope)
	shares := text.Share(sentences, places)
	doomed := touched(shares)
	// A statement of code has no clauses, and its dots end no sentences unless it reads as prose.
	statement := e.block.Code && !e.holdsKept(scope)
	if statement && !strings.HasSuffix(scope.Of(e.Text), ".") {
		return true
	}
	for i, share := range shares {
		if share != nil && !statement {
			from, to := text.Touching(hollow, sentences[i])
			doomed[i] = !e.eraseClauses(sentences[i], share, hollow[from:to])
		}
	}
	if !slices.Contains(doomed, false) {
		return true
	}
	for from, to := range runs(doomed) {
		endsLine := to == len(sentences) || strings.Contains(e.Text[sentences[to-1].End:sentences[to].Start], "\n")
		s := withJoint(sentences, from, to, from == 0 || !endsLine)
		if from > 0 && e.closesPair(s) {
			s = withJoint(sentences, from, to, false) // a closing mark must follow what it closes
		}
		e.cut(s)
	}
	return false
}

// closesPair reports whether s has the end of a pair that starts before it.
func (e *eraser) closesPair(s text.Span) bool {
	pair := e.PairAround(between(s.Start-1, s.Start+1))
	return pair != nil && pair.End <= s.End
}

func touched(shares [][]text.Span) []bool {
	marks := make([]bool, len(shares))
	for i, share := range shares {
		marks[i] = share != nil
	}
	return marks
}

// withJoint returns units[from:to] with what joins them to the next unit, or else to the one before.
func withJoint(units []text.Span, from, to int, next bool) text.Span {
	if next {
		return between(units[from].Start, units[to].Start)
	}
	return between(units[from-1].End, units[to-1].End)
}
