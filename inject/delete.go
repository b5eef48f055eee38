package inject

import (
	"cmp"
	"context"
	"slices"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// Delete removes the smallest natural unit that holds each copy of the item: a
// clause, sentence, list line, table row, JSON member or attachment. It leaves no marker.
type Delete struct{}

// Name implements Fault.
func (Delete) Name() string { return "delete" }

// Edits implements Fault.
func (Delete) Edits(t Target) ([]traces.Edit, error) {
	return t.edit(t.deletions), nil
}

// Void implements Fault.
func (Delete) Void(ctx context.Context, r Result) string {
	return cmp.Or(r.survived(ctx), r.collateral(ctx))
}

// deletions returns the cuts that take the spans, all of one part, out of its text.
func (t Target) deletions(s string, spans []traces.Span) []cut {
	all := text.Layers(s)
	var doomed members
	places := map[*text.Layer][]cut{}
	for _, span := range spans {
		l, start, end := all[0].Deepest(span.Start, span.End)
		if n := l.NodeAt(start, end); n != nil {
			doomed.addWhole(l, n, start, end, keptIn(l, span, t.Keep))
		} else if start < end {
			places[l] = append(places[l], cut{start: start, end: end})
		}
	}
	var cuts []cut
	for _, l := range all {
		if places[l] == nil {
			continue
		}
		p := prose{l, linesOf(l.Text), keptIn(l, spans[0], t.Keep)}
		units := p.mended(p.units(places[l]), t.Item.Name+" "+t.Item.Claim)
		if l.Node != nil && blankWithout(l.Text, units) {
			doomed.addWhole(l.Parent, l.Node, l.Node.Start, l.Node.End, keptIn(l.Parent, spans[0], t.Keep))
			continue
		}
		for _, c := range units {
			cuts = append(cuts, c.raw(l))
		}
	}
	return append(cuts, doomed.cuts()...)
}

func blankWithout(text string, cuts []cut) bool {
	at := 0
	for _, c := range slices.SortedFunc(slices.Values(cuts), func(a, b cut) int { return a.start - b.start }) {
		if !blank(text[at:max(c.start, at)]) {
			return false
		}
		at = max(at, c.end)
	}
	return blank(text[at:])
}

// keptIn returns where the other items of span's part lie in the layer.
func keptIn(l *text.Layer, span traces.Span, keep []traces.Span) []cut {
	var kept []cut
	for _, k := range keep {
		if k.Message == span.Message && k.Part == span.Part {
			if c := (cut{start: l.Local(k.Start), end: l.Local(k.End)}); c.start < c.end {
				kept = append(kept, c)
			}
		}
	}
	return kept
}
