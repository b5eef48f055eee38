package inject

import (
	"cmp"
	"context"

	"github.com/fumbleprof/fumble/internal/layers"
	"github.com/fumbleprof/fumble/traces"
)

// Delete removes the smallest natural unit that holds each copy of the item: a
// clause, sentence, list line, table row, JSON member or attachment. It leaves no marker.
type Delete struct{}

// Name implements Fault.
func (Delete) Name() string { return "delete" }

// Edits implements Fault.
func (Delete) Edits(t Target) ([]traces.Edit, error) {
	return t.edit(func(text string, spans []traces.Span) []cut { return cutsFor(text, spans, t.Keep) }), nil
}

// Void implements Fault.
func (Delete) Void(ctx context.Context, r Result) string {
	return cmp.Or(r.survived(ctx), r.collateral(ctx))
}

// cutsFor returns the cuts that take the spans, all of one part, out of its text.
func cutsFor(text string, spans, keep []traces.Span) []cut {
	root := layers.Read(text)[0]
	var cuts []cut
	var doomed members
	for _, span := range spans {
		l, start, end := root.Deepest(span.Start, span.End)
		if n := l.NodeAt(start, end); n != nil {
			doomed.add(l, n, start, end)
			continue
		}
		c := prose{l, keptIn(l, span, keep)}.unit(start, end)
		if l.Node != nil && blank(l.Text[:c.start]) && blank(l.Text[c.end:]) {
			doomed.add(l.Parent, l.Node, l.Node.Start, l.Node.End)
			continue
		}
		cuts = append(cuts, cut{l.Raw(c.start), l.Raw(c.end), l.Escape(c.text)})
	}
	return append(cuts, doomed.cuts()...)
}

// keptIn returns where the other items of span's part lie in the layer.
func keptIn(l *layers.Layer, span traces.Span, keep []traces.Span) []cut {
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
