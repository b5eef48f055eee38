package text

import (
	"slices"
	"sort"
	"strings"
	"unicode"
)

// A Span is the bytes [Start, End) of some text.
type Span struct{ Start, End int }

// Empty reports whether the span has no bytes.
func (s Span) Empty() bool { return s.Start >= s.End }

// Holds reports whether all of other is in s.
func (s Span) Holds(other Span) bool { return s.Start <= other.Start && other.End <= s.End }

// Clip returns the part of s that is in bounds, which may be empty.
func (s Span) Clip(bounds Span) Span { return Span{max(s.Start, bounds.Start), min(s.End, bounds.End)} }

// Of returns the span's part of a text.
func (s Span) Of(text string) string { return text[s.Start:s.End] }

// Trim returns the span without the white space that text has at its ends.
func (s Span) Trim(text string) Span {
	rest := strings.TrimLeftFunc(s.Of(text), unicode.IsSpace)
	start := s.End - len(rest)
	return Span{start, start + len(strings.TrimRightFunc(rest, unicode.IsSpace))}
}

func (s Span) span() Span { return s }

// Touching returns the range of the units that share a byte with s. The units are spans, or embed one.
// They are in order, and none is inside another.
func Touching[U interface{ span() Span }](units []U, s Span) (from, to int) {
	from = sort.Search(len(units), func(i int) bool { return units[i].span().End > s.Start })
	to = sort.Search(len(units), func(i int) bool { return units[i].span().Start >= s.End })
	return from, max(from, to)
}

// Share returns, for each of the units, the parts of the places that lie in it.
func Share[U interface{ span() Span }](units []U, places []Span) [][]Span {
	shares := make([][]Span, len(units))
	for _, place := range places {
		for i, to := Touching(units, place); i < to; i++ {
			shares[i] = append(shares[i], place.Clip(units[i].span()))
		}
	}
	return shares
}

// Union returns the bytes of all the spans, as spans that are in order and do not overlap.
func Union(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return a.Start - b.Start })
	var union []Span
	for _, s := range spans {
		switch last := len(union) - 1; {
		case s.Empty():
		case last >= 0 && s.Start < union[last].End:
			union[last].End = max(union[last].End, s.End)
		default:
			union = append(union, s)
		}
	}
	return union
}

// Without returns what is left of s around the holes, which are in order of their starts.
func (s Span) Without(holes []Span) []Span {
	var rest []Span
	for _, hole := range append(slices.Clip(holes), Span{s.End, s.End}) {
		if piece := (Span{s.Start, min(hole.Start, s.End)}); !piece.Empty() {
			rest = append(rest, piece)
		}
		s.Start = max(s.Start, hole.End)
	}
	return rest
}
