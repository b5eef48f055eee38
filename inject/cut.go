package inject

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// A cut replaces a span with text.
type cut struct {
	text.Span
	text string
}

func between(start, end int) text.Span { return text.Span{Start: start, End: end} }

func remove(start, end int) cut { return cut{Span: between(start, end)} }

// raw turns a cut of a layer into one of the original text.
func (c cut) raw(l *text.Layer) cut { return cut{rawSpan(l, c.Span), l.Escape(c.text)} }

func rawSpan(l *text.Layer, s text.Span) text.Span { return between(l.Raw(s.Start), l.Raw(s.End)) }

// A part is the text of a message's part that holds the item.
type part struct {
	layers []*text.Layer
	// places are where the item is, and keep where the other items are. Keep is a text.Union.
	places, keep []text.Span
}

// A partKey is the index of a message, and of a part in it.
type partKey struct{ message, part int }

func keyOf(s traces.Span) partKey { return partKey{s.Message, s.Part} }

func (k partKey) in(messages []traces.Message) traces.Part { return messages[k.message].Parts[k.part] }

// byPart groups spans by the part that they are in. The keys are in order of appearance.
func byPart(spans []traces.Span) (keys []partKey, groups map[partKey][]text.Span) {
	groups = map[partKey][]text.Span{}
	for _, s := range spans {
		if groups[keyOf(s)] == nil {
			keys = append(keys, keyOf(s))
		}
		groups[keyOf(s)] = append(groups[keyOf(s)], between(s.Start, s.End))
	}
	return keys, groups
}

// edit makes the cuts in each part that holds the item. An attachment cannot be cut, so it goes whole.
func (t Target) edit(cuts func(part) []cut) []traces.Edit {
	var edits []traces.Edit
	keys, places := byPart(t.Spans)
	_, keep := byPart(t.Keep)
	for _, key := range keys {
		at := func(s text.Span) traces.Span {
			return traces.Span{Message: key.message, Part: key.part, Start: s.Start, End: s.End}
		}
		holder := key.in(t.Messages)
		if holder.Kind == traces.Attachment {
			edits = append(edits, traces.Edit{Span: at(places[key][0]), Remove: true})
			continue
		}
		for _, c := range outermost(cuts(part{text.Layers(holder.Text), places[key], text.Union(keep[key])})) {
			edits = append(edits, traces.Edit{Span: at(c.Span), Text: c.text})
		}
	}
	return edits
}

// outermost puts cuts in order, without those that are empty or inside another.
func outermost(cuts []cut) []cut {
	slices.SortStableFunc(cuts, func(a, b cut) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	end := 0
	return slices.DeleteFunc(cuts, func(c cut) bool {
		covered := c.Empty() || c.End <= end
		end = max(end, c.End)
		return covered
	})
}

// find returns the innermost layer that holds a span of the original text, and the span's place in it.
func (p part) find(s text.Span) (*text.Layer, text.Span) {
	l, start, end := p.layers[0].Deepest(s.Start, s.End)
	return l, between(start, end)
}

// keeps reports whether another item is in a span of the layer.
func (p part) keeps(l *text.Layer, s text.Span) bool {
	from, to := text.Touching(p.keep, rawSpan(l, s))
	return from < to
}

// runs yields the range of each run of true values.
func runs(marks []bool) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from := 0; from < len(marks); from++ {
			to := from
			for to < len(marks) && marks[to] {
				to++
			}
			if to > from && !yield(from, to) {
				return
			}
			from = to
		}
	}
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }

// blankWithout reports whether the cuts leave only white space in a span of s.
func blankWithout(s string, span text.Span, cuts []cut) bool {
	holes := make([]text.Span, len(cuts))
	for i, c := range cuts {
		if c.text != "" {
			return false
		}
		holes[i] = c.Span
	}
	return !slices.ContainsFunc(span.Without(text.Union(holes)), func(rest text.Span) bool { return !blank(rest.Of(s)) })
}
