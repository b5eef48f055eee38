package inject

import (
	"context"
	"slices"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// Drop hands over nothing: each text is emptied, JSON loses its members, and attachments
// go. The receiver keeps what it held before, and its system prompt without the items.
type Drop struct{}

// Name implements Fault.
func (Drop) Name() string { return "drop" }

// Edits implements Fault.
func (Drop) Edits(t Target) ([]traces.Edit, error) {
	if t.swept != nil {
		return t.sweep(), nil
	}
	had := map[content]bool{}
	for _, message := range t.had {
		for _, p := range message.Parts {
			had[contentOf(p)] = true
		}
	}
	items := map[partKey][]traces.Span{}
	for _, s := range slices.Concat(t.Spans, t.Keep) {
		items[keyOf(s)] = append(items[keyOf(s)], s)
	}
	prompt, handed := Target{Item: t.Item, Messages: t.Messages}, Target{Messages: t.Messages}
	for m, message := range t.Messages {
		for i, p := range message.Parts {
			switch spans := items[partKey{m, i}]; {
			case had[contentOf(p)], p.Sealed != "" && len(spans) == 0:
			case message.Role == traces.System:
				prompt.Spans = append(prompt.Spans, spans...)
			default:
				handed.Spans = append(handed.Spans, traces.Span{Message: m, Part: i, End: len(p.Text)})
			}
		}
	}
	edits, err := Delete{}.Edits(prompt)
	return append(edits, handed.edit(emptied)...), err
}

// Void implements Fault.
func (Drop) Void(ctx context.Context, r Result) string { return r.survived(ctx) }

// A content is what stays the same in a part when a client sends it again.
type content struct {
	kind                traces.Kind
	text, media, callID string
}

func contentOf(p traces.Part) content { return content{p.Kind, p.Text, p.Media + p.Digest, p.CallID} }

func emptied(p part) []cut {
	l := p.layers[0]
	if len(l.Values) != 1 || !blank(l.Text[:l.Values[0].Start]+l.Text[l.Values[0].End:]) {
		return []cut{remove(0, len(l.Text))}
	}
	var doomed members
	value := l.Values[0]
	if value.Kind == text.JSONString {
		doomed.add(l, value)
	}
	for _, member := range value.Children {
		if !isTag(member) {
			doomed.add(l, member)
		}
	}
	return doomed.cuts()
}
