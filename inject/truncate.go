package inject

import (
	"context"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// Truncate cuts each text that holds the item to a length budget that ends where
// the item begins. All that follows goes too. JSON is closed again, so that it still parses.
type Truncate struct{}

// Name implements Fault.
func (Truncate) Name() string { return "truncate" }

// Edits implements Fault.
func (Truncate) Edits(t Target) ([]traces.Edit, error) {
	if t.swept != nil {
		return t.sweep(), nil
	}
	return t.edit(func(p part) []cut {
		first := slices.MinFunc(p.places, func(a, b text.Span) int { return a.Start - b.Start })
		l, place := p.find(between(first.Start, first.Start+1))
		return cutsFrom(l, place.Start)
	}), nil
}

// Void implements Fault. The items after the cut are meant to go with it.
func (Truncate) Void(ctx context.Context, r Result) string { return r.survived(ctx) }

// cutsFrom takes out all that follows start, in the layer and in those around it.
func cutsFrom(l *text.Layer, start int) []cut {
	var cuts []cut
	var doomed members
	for inString := false; ; inString = true {
		if n := l.NodeAt(start, start+1); n != nil {
			if !inString {
				n = firstReached(n, start)
				doomed.add(l, n)
			}
			start = doomed.addLater(l, n).End
		} else {
			start = len(strings.TrimRight(l.Text[:start], " \t\r\n"))
		}
		if !blank(l.Text[start:]) {
			cuts = append(cuts, remove(start, len(l.Text)).raw(l))
		}
		switch {
		case l.Parent == nil:
			return append(cuts, doomed.cuts()...)
		case l.Node == nil: // escapes in prose, which goes on in the parent
			l, start = l.Parent, l.Parent.Local(l.Raw(start))
		default:
			l, start = l.Parent, l.Node.Start
		}
	}
}

// firstReached returns the member of n in which a span from start begins, or n if the span has all of it.
func firstReached(n *text.Node, start int) *text.Node {
	i := slices.IndexFunc(n.Children, func(child *text.Node) bool { return child.End > start })
	if i >= 0 && start > n.Start {
		return n.Children[i]
	}
	return n
}
