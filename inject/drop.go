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
	items := slices.Concat(t.Spans, t.Keep)
	prompt, handed := Target{Item: t.Item, Messages: t.Messages}, Target{Messages: t.Messages}
	for m, message := range t.Messages {
		for p, part := range message.Parts {
			elsewhere := func(s traces.Span) bool { return s.Message != m || s.Part != p }
			spans := slices.DeleteFunc(slices.Clone(items), elsewhere)
			switch {
			case t.held(part), part.Sealed != "" && len(spans) == 0:
			case message.Role == traces.System:
				prompt.Spans = append(prompt.Spans, spans...)
			default:
				handed.Spans = append(handed.Spans, traces.Span{Message: m, Part: p, End: len(part.Text)})
			}
		}
	}
	edits, err := Delete{}.Edits(prompt)
	return append(edits, handed.edit(emptied)...), err
}

// Void implements Fault.
func (Drop) Void(ctx context.Context, r Result) string { return r.survived(ctx) }

// held reports whether the receiver had the part before the handoff.
func (t Target) held(part traces.Part) bool {
	return slices.ContainsFunc(t.had, func(m traces.Message) bool {
		return slices.ContainsFunc(m.Parts, func(p traces.Part) bool {
			return p.Text == part.Text && p.Kind == part.Kind && p.Media == part.Media && p.CallID == part.CallID
		})
	})
}

func emptied(s string, _ []traces.Span) []cut {
	l := text.Layers(s)[0]
	if len(l.Values) != 1 || !blank(s[:l.Values[0].Start]) || !blank(s[l.Values[0].End:]) {
		if s == "" {
			return nil
		}
		return []cut{{end: len(s)}}
	}
	var doomed members
	value := l.Values[0]
	if value.Kind == text.JSONString {
		doomed.add(l, value, value.Start, value.End)
	}
	for _, member := range value.Children {
		if !isTag(member) {
			doomed.add(l, member, member.MemberStart, member.End)
		}
	}
	return doomed.cuts()
}
