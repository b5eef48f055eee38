package inject

import (
	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// A cut replaces text[start:end] with text.
type cut struct {
	start, end int
	text       string
}

// raw turns a cut of a layer into one of the original text.
func (c cut) raw(l *text.Layer) cut { return cut{l.Raw(c.start), l.Raw(c.end), l.Escape(c.text)} }

// edit makes the cuts in each part that holds the item. An attachment cannot be cut, so it goes whole.
func (t Target) edit(cuts func(text string, spans []traces.Span) []cut) []traces.Edit {
	var edits []traces.Edit
	for _, spans := range byPart(t.Spans) {
		place := spans[0]
		part := t.Messages[place.Message].Parts[place.Part]
		if part.Kind == traces.Attachment {
			edits = append(edits, traces.Edit{Span: place, Remove: true})
			continue
		}
		for _, c := range cuts(part.Text, spans) {
			place.Start, place.End = c.start, c.end
			edits = append(edits, traces.Edit{Span: place, Text: c.text})
		}
	}
	return edits
}

// byPart groups spans by the part that they are in, in order of appearance.
func byPart(spans []traces.Span) [][]traces.Span {
	var groups [][]traces.Span
	index := map[[2]int]int{}
	for _, s := range spans {
		key := [2]int{s.Message, s.Part}
		if _, ok := index[key]; !ok {
			index[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], s)
	}
	return groups
}
