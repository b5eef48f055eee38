package inject

import (
	"cmp"
	"context"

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
	return t.edit(func(p part) []cut { return p.deletions(t.Item.Name + " " + t.Item.Claim) }), nil
}

// Void implements Fault.
func (Delete) Void(ctx context.Context, r Result) string {
	return cmp.Or(r.survived(ctx), r.collateral(ctx))
}

// deletions returns the cuts that take the places out. A heading that is left empty goes too, if it names the topic.
func (p part) deletions(topic string) []cut {
	var doomed members
	inProse := map[*text.Layer][]text.Span{}
	for _, place := range p.places {
		l, place := p.find(place)
		if n := l.NodeAt(place.Start, place.End); n != nil {
			doomed.addWhole(p, l, n, place)
		} else if place := place.Trim(l.Text); !place.Empty() {
			inProse[l] = append(inProse[l], place)
		}
	}
	var cuts []cut
	topicWords := text.Topic(topic)
	for _, l := range p.layers {
		if inProse[l] == nil {
			continue
		}
		e := eraser{Prose: text.Parse(l), part: p, topic: topicWords}
		e.eraseBlocks(text.Union(inProse[l]))
		s := l.InString()
		if s != nil && s.Plain() == l.Plain() && blankWithout(l.Text, between(0, len(l.Text)), e.cuts) {
			doomed.addWhole(p, s.Parent, s.Node, between(s.Node.Start, s.Node.End))
			continue
		}
		for _, c := range e.cuts {
			cuts = append(cuts, c.raw(l))
		}
	}
	return append(cuts, doomed.cuts()...)
}
