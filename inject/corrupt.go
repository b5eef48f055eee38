package inject

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// Corrupt gives the item a plausible wrong value, the same in every copy and in that copy's
// spelling. It changes an amount, number, date or identifier, or a word that has an opposite.
type Corrupt struct{}

// Name implements Fault.
func (Corrupt) Name() string { return "corrupt" }

// Edits implements Fault.
func (Corrupt) Edits(t Target) ([]traces.Edit, error) {
	step := 1 + t.Rand.IntN(3)
	named := text.Tokens(t.Item.Claim + "\n" + strings.Join(t.Item.Match, "\n") + "\n" + string(t.Item.Equals))
	edits := t.edit(func(p part) []cut {
		var cuts []cut
		for _, place := range p.places {
			l, place := p.find(place)
			for _, value := range valuesIn(l, place, named) {
				// The span may cover a JSON string from outside, and the value be in that string's layer.
				raw := rawSpan(l, between(value.Start, value.End))
				inner, _ := p.find(raw)
				cuts = append(cuts, cut{raw, inner.Escape(wrong(l.Text, value, step))})
			}
		}
		return cuts
	})
	if len(edits) == 0 || slices.ContainsFunc(edits, func(e traces.Edit) bool { return e.Remove }) {
		return nil, errors.New("the item has no value to change: " +
			"no amount, number, date, identifier or word with an opposite")
	}
	return edits, nil
}

// Void implements Fault.
func (Corrupt) Void(ctx context.Context, r Result) string {
	if r.Item.HasRule() && len(r.Item.Match) == 0 && r.stated(ctx) == contract.Present {
		return "the item's rule accepts a wrong value too; name the right one with `match` or `equals`"
	}
	return cmp.Or(r.survived(ctx), r.collateral(ctx))
}

// valuesIn returns each copy in a place of the one value that is most likely the item's point.
func valuesIn(l *text.Layer, place text.Span, named []text.Token) []text.Token {
	var values []text.Token
	for _, t := range text.Tokens(place.Of(l.Text)) {
		t.Start, t.End = place.Start+t.Start, place.Start+t.End
		n := l.NodeAt(t.Start, t.End)
		inKey := n != nil && t.Start < n.Start
		inEscape := t.Kind == text.Word && strings.HasSuffix(l.Text[:t.Start], `\`)
		if !inKey && !inEscape && weight(l.Text, t) > 0 {
			values = append(values, t)
		}
	}
	if len(values) == 0 {
		return nil
	}
	rank := func(t text.Token) int {
		if slices.ContainsFunc(named, func(n text.Token) bool { return n.Text == t.Text }) {
			return heaviest + weight(l.Text, t) // one that the item names outranks any other
		}
		return weight(l.Text, t)
	}
	best := slices.MaxFunc(values, func(a, b text.Token) int { return rank(a) - rank(b) })
	return slices.DeleteFunc(values, func(t text.Token) bool { return t.Text != best.Text })
}
