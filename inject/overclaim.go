package inject

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/internal/text/english"
	"github.com/fumbleprof/fumble/traces"
)

// Overclaim takes out the words that mark an assumed item as unverified, so that it arrives as a fact.
type Overclaim struct{}

// Name implements Fault.
func (Overclaim) Name() string { return "overclaim" }

// Edits implements Fault.
func (Overclaim) Edits(t Target) ([]traces.Edit, error) {
	if !t.Item.Assumed {
		return nil, errors.New("the item does not have `status: assumed`")
	}
	edits := t.edit(func(p part) []cut {
		var cuts []cut
		// An aside is deleted as an item would be, with the statement as the item to keep.
		asides := part{layers: p.layers, keep: text.Union(slices.Concat(p.places, p.keep))}
		for _, hedge := range english.Hedges(p.layers[0], p.places) {
			switch hedge.Place {
			case english.Aside:
				asides.places = append(asides.places, hedge.Span)
			case english.Inline, english.Label:
				l, place := p.find(hedge.Span)
				for _, c := range unhedged(l, place, hedge.Plain) {
					cuts = append(cuts, c.raw(l))
				}
			}
		}
		return append(cuts, asides.deletions("")...)
	})
	return slices.DeleteFunc(edits, func(e traces.Edit) bool { return e.Remove }), nil
}

// Void implements Fault.
func (Overclaim) Void(ctx context.Context, r Result) string {
	switch {
	case r.stated(ctx) != contract.Present:
		return "the item went with the words that marked it"
	case r.Rules.Find(ctx, r.Item, r.After).Verdict != contract.Missing:
		return "the item may still be marked as unverified"
	}
	return r.collateral(ctx)
}

// unhedged takes a hedge from among the words of a statement or a key, or puts plain words in its place.
func unhedged(l *text.Layer, hedge text.Span, plain string) []cut {
	n := l.NodeAt(hedge.Start, hedge.End)
	switch {
	case n != nil && n.MemberStart < hedge.Start && hedge.End < n.Start:
		key := between(n.MemberStart+1, strings.LastIndexByte(l.Text[:n.Start], '"'))
		rest := l.Text[key.Start:hedge.Start] + strings.TrimLeft(l.Text[hedge.End:max(key.End, hedge.End)], "_- ")
		return []cut{{key, cmp.Or(strings.Trim(rest, "_- "), "notes")}}
	case n != nil: // in some other JSON value, which must stay valid
		return nil
	case plain != "":
		return []cut{{hedge, casedLike(hedge.Of(l.Text), plain)}}
	}
	gone := withMarks(l.Text, hedge)
	if gone.End == len(l.Text) || l.Text[gone.End-1] != ' ' {
		return []cut{{Span: gone}}
	}
	return []cut{{Span: gone}, capital(l.Text, gone)}
}

// withMarks adds to a hedge its emphasis, the punctuation that sets it off, and one space.
func withMarks(s string, hedge text.Span) text.Span {
	before, after := s[:hedge.Start], s[hedge.End:]
	for _, emphasis := range []string{"**", "*", "_"} {
		rest, closed := strings.CutPrefix(strings.TrimPrefix(after, ":"), emphasis)
		if closed && strings.HasSuffix(before, emphasis) {
			before, after = strings.TrimSuffix(before, emphasis), rest
		}
	}
	setOff := strings.HasPrefix(after, ":") || strings.HasPrefix(after, ",")
	if setOff {
		after = after[1:]
	}
	switch {
	case setOff && strings.HasSuffix(before, ", "): // "the limit is, I think, 100"
		before = strings.TrimSuffix(before, ", ")
	case strings.HasPrefix(after, " "):
		after = after[1:]
	default:
		before = strings.TrimRight(before, " ")
	}
	return between(len(before), len(s)-len(after))
}
