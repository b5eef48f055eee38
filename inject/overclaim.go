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

// asideJoint is what joins a closing aside to its statement.
var asideJoint = pattern(`(?:[;,]?\s+(?:and|but|so|while|though|although|which|--?|[–—])|[;,—])\s*$`)

// Overclaim takes out the words that mark an assumed item as unverified, so that it arrives as a fact.
type Overclaim struct{}

// Name implements Fault.
func (Overclaim) Name() string { return "overclaim" }

// Edits implements Fault.
func (Overclaim) Edits(t Target) ([]traces.Edit, error) {
	if !t.Item.Assumed {
		return nil, errors.New("the item does not have `status: assumed`")
	}
	edits := t.edit(func(s string, spans []traces.Span) []cut {
		var cuts []cut
		root := text.Layers(s)[0]
		for _, span := range spans {
			for _, mark := range english.Hedges(s, span.Start, span.End) {
				cuts = append(cuts, unhedged(root, mark)...)
			}
		}
		return cuts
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

func unhedged(root *text.Layer, mark english.Hedge) []cut {
	l, start, end := root.Deepest(mark.Start, mark.End)
	n := l.NodeAt(start, end)
	var c cut
	switch {
	case mark.Place == english.Nearby:
		return nil
	case mark.Place == english.Aside && n != nil:
		var doomed members
		doomed.add(l, n, start, end)
		return doomed.cuts()
	case mark.Place == english.Aside:
		c = aside(l.Text, start, end)
	case mark.Place == english.Label && n != nil && n.MemberStart < start && end < n.Start:
		c = cut{start: n.MemberStart + 1, end: strings.LastIndexByte(l.Text[:n.Start], '"')}
		c.text = cmp.Or(strings.Trim(l.Text[c.start:start]+strings.TrimLeft(l.Text[end:c.end], "_- "), "_- "), "notes")
	case n != nil: // in some other JSON value, which must stay valid
		return nil
	case mark.Place == english.Label:
		c = relabelled(l.Text, start)
	default:
		c = inline(prose{Layer: l}, start, end, mark.Plain)
	}
	return []cut{c.raw(l)}
}

// relabelled gives a heading or a list's opening line words that claim nothing.
func relabelled(text string, at int) cut {
	start := strings.LastIndexByte(text[:at], '\n') + 1
	line, _, _ := strings.Cut(text[start:], "\n")
	body := strings.TrimLeft(line[len(lineMarker().FindString(line)):], "*_")
	start += len(line) - len(body)
	return cut{start, start + len(strings.TrimRight(body, "*_:. \r")), "Notes"}
}

// aside takes a hedge that stands alone, with its brackets or the words that join it on.
func aside(text string, start, end int) cut {
	before := strings.TrimRight(text[:start], " \t\r\n")
	last := before[max(len(before)-1, 0):]
	switch closer := strings.IndexAny(text[end:], ")]"); {
	case (last == "(" || last == "[") && closer >= 0:
		return spaced(text, len(before)-1, end+closer+1)
	case strings.ContainsAny(last, ".!?"):
		return cut{start: len(before), end: len(text) - len(strings.TrimLeft(text[end:], ".!?"))}
	}
	if joint := asideJoint().FindStringIndex(text[max(start-16, 0):start]); joint != nil && !opensLine(text, start) {
		return cut{start: max(start-16, 0) + joint[0], end: end}
	}
	return cut{start: start, end: len(text) - len(strings.TrimLeft(text[end:], " .;,-–—"))}
}

// inline takes a hedge from among the statement's words, and hands on its capital.
func inline(p prose, start, end int, plain string) cut {
	if plain != "" {
		return cut{start, end, casedLike(p.Text[start:end], plain)}
	}
	for _, emphasis := range []string{"**", "*", "_"} {
		if rest := strings.TrimPrefix(p.Text[end:], ":"); strings.HasSuffix(p.Text[:start], emphasis) && strings.HasPrefix(rest, emphasis) {
			start, end = start-len(emphasis), len(p.Text)-len(rest)+len(emphasis)
		}
	}
	if strings.HasPrefix(p.Text[end:], ":") || strings.HasPrefix(p.Text[end:], ",") {
		end++
		if strings.HasSuffix(p.Text[:start], ", ") { // "the limit is, I think, 100"
			return cut{start: start - len(", "), end: end}
		}
	}
	c := spaced(p.Text, start, end)
	if c.start == start {
		return p.capitalised(c)
	}
	return c
}

// spaced takes one space with [start, end): the one after it, or at the end of a phrase the one before.
func spaced(text string, start, end int) cut {
	if strings.HasPrefix(text[end:], " ") {
		return cut{start: start, end: end + 1}
	}
	return cut{start: len(strings.TrimRight(text[:start], " ")), end: end}
}

func opensLine(text string, at int) bool {
	line := text[strings.LastIndexByte(text[:at], '\n')+1 : at]
	return lineMarker().FindString(line) == line
}
