package inject

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// shortestSwept keeps a line such as "ok" from being taken for a copy.
const shortestSwept = 10

// sweptLines returns the lines that the edits took, decoded and squeezed. It is never nil.
func sweptLines(messages []traces.Message, edits []traces.Edit) []string {
	lines := []string{}
	for _, e := range edits {
		for _, l := range text.Layers(messages[e.Message].Parts[e.Part].Text) {
			for line := range strings.Lines(l.Text[l.Local(e.Start):l.Local(e.End)]) {
				if line = text.Squeeze(line); len(line) >= shortestSwept {
					lines = append(lines, line)
				}
			}
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// sweep repeats a fault that takes more than the item, on a copy that is folded into
// other text. It deletes the lines that went the first time, and leaves what is new.
func (t Target) sweep() []traces.Edit {
	return t.edit(func(s string, spans []traces.Span) []cut {
		for _, l := range text.Layers(s) {
			squeezed, starts, ends := squeeze(l.Text)
			for _, line := range t.swept {
				if i := strings.Index(squeezed, line); i >= 0 && l.Within(starts[i], ends[i+len(line)-1]) == nil {
					span := spans[0]
					span.Start, span.End = l.Raw(starts[i]), l.Raw(ends[i+len(line)-1])
					spans = append(spans, span)
				}
			}
		}
		return Target{}.deletions(s, spans)
	})
}

// squeeze is layers.Squeeze, with where each byte's letter starts and ends in the text.
func squeeze(s string) (squeezed string, starts, ends []int) {
	for i, r := range s {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			for range utf8.RuneLen(r) {
				starts, ends = append(starts, i), append(ends, i+utf8.RuneLen(r))
			}
		}
	}
	return text.Squeeze(s), starts, ends
}
