package inject

import (
	"index/suffixarray"
	"iter"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// shortestSwept keeps a line such as "ok" from being taken for a copy.
const shortestSwept = 10

// linesIn returns the lines that a span of the original text has in l and the layers under it, squeezed.
func linesIn(l *text.Layer, s text.Span) []string {
	var lines []string
	for line := range strings.Lines(l.Text[l.Local(s.Start):l.Local(s.End)]) {
		if line := text.Squeeze(line); len(line) >= shortestSwept {
			lines = append(lines, line)
		}
	}
	startsAfter := func(at int) int {
		return sort.Search(len(l.Children), func(i int) bool { return l.Children[i].Raw(0) > at })
	}
	for _, child := range l.Children[max(startsAfter(s.Start)-1, 0):startsAfter(s.End)] {
		lines = append(lines, linesIn(child, s)...)
	}
	return lines
}

// sweep repeats a fault that takes more than the item, on a copy that is folded into
// other text. It deletes the lines that went the first time, and leaves what is new.
func (t Target) sweep() []traces.Edit {
	t.Keep = nil
	return t.edit(func(p part) []cut {
		letters := make([][]text.Span, len(p.layers))
		for m := range search(p.layers, t.swept) {
			l := p.layers[m.layer]
			if letters[m.layer] == nil {
				letters[m.layer] = lettersOf(l.Text)
			}
			found := letters[m.layer][m.at : m.at+len(m.needle)]
			if s := between(found[0].Start, found[len(found)-1].End); l.Within(s.Start, s.End) == nil {
				p.places = append(p.places, rawSpan(l, s))
			}
		}
		return p.deletions("")
	})
}

// lettersOf returns, for each byte of text.Squeeze(s), where its letter is in s.
func lettersOf(s string) []text.Span {
	var letters []text.Span
	for i, r := range s {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			for range utf8.RuneLen(r) {
				letters = append(letters, between(i, i+utf8.RuneLen(r)))
			}
		}
	}
	return letters
}

// A match is the first place of a needle in a layer's squeezed text.
type match struct {
	needle    string
	layer, at int
}

// search looks for squeezed needles in layers. It has an index, since both may be many.
func search(layers []*text.Layer, needles []string) iter.Seq[match] {
	var all []byte
	starts := make([]int, len(layers))
	for i, l := range layers {
		starts[i] = len(all)
		all = append(append(all, text.Squeeze(l.Text)...), ' ')
	}
	index := suffixarray.New(all)
	return func(yield func(match) bool) {
		for _, needle := range needles {
			places, last := index.Lookup([]byte(needle), -1), -1
			slices.Sort(places)
			for _, at := range places {
				layer := sort.SearchInts(starts, at+1) - 1
				if layer != last && !yield(match{needle, layer, at - starts[layer]}) {
					return
				}
				last = layer
			}
		}
	}
}
