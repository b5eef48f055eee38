package inject

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// originals describes the messages that a fault changed, well enough to know
// them again when a client resends them, reformats them or folds them into other
// text. A new message that states the item is an answer, and must get through.
type originals struct {
	parts    []editedPart
	passages []passage
	callIDs  map[string]bool
	swept    []string
}

type editedPart struct {
	part  traces.Part
	edits []traces.Edit
}

// A passage is one copy of the item with its surroundings, in one or two ways, squeezed.
type passage struct {
	surroundings []string
	text         string
	role         traces.Role
	part         int // index in originals.parts, or -1
}

func newOriginals(messages []traces.Message, spans []traces.Span, edits []traces.Edit) originals {
	o := originals{callIDs: map[string]bool{}, swept: sweptLines(messages, edits)}
	index := map[[2]int]int{}
	for _, e := range edits {
		key := [2]int{e.Message, e.Part}
		if index[key] == 0 {
			o.parts = append(o.parts, editedPart{part: messages[e.Message].Parts[e.Part]})
			index[key] = len(o.parts)
		}
		o.parts[index[key]-1].edits = append(o.parts[index[key]-1].edits, e)
	}
	for _, s := range spans {
		l, start, end := text.Layers(messages[s.Message].Parts[s.Part].Text)[0].Deepest(s.Start, s.End)
		o.passages = append(o.passages, passage{
			surroundings(l, start, end), text.Squeeze(l.Text[start:end]), messages[s.Message].Role, index[[2]int{s.Message, s.Part}] - 1,
		})
	}
	for _, m := range messages {
		for _, p := range m.Parts {
			o.callIDs[p.CallID] = true
		}
	}
	return o
}

// surroundings returns the span's line with the line above, and with the line below.
func surroundings(l *text.Layer, start, end int) []string {
	if l.Node != nil && l.Node.Parent != nil && len(text.Squeeze(l.Text))-len(text.Squeeze(l.Text[start:end])) < 12 {
		object := l.Node.Parent // a bare value says too little by itself
		return []string{text.Squeeze(l.Parent.Text[object.Start:object.End])}
	}
	before, after := strings.Split(l.Text[:start], "\n"), strings.Split(l.Text[end:], "\n")
	line := text.Squeeze(before[len(before)-1] + l.Text[start:end] + after[0])
	var ways []string
	slices.Reverse(before)
	if above := firstText(before[1:]); above != "" {
		ways = append(ways, above+line)
	}
	if below := firstText(after[1:]); below != "" {
		ways = append(ways, line+below)
	}
	if ways == nil {
		return []string{line}
	}
	return ways
}

func firstText(lines []string) string {
	for _, line := range lines {
		if s := text.Squeeze(line); s != "" {
			return s
		}
	}
	return ""
}

// A copyFinder looks for the originals in one list of messages.
type copyFinder struct {
	originals
	messages []traces.Message
	edited   map[[2]int]bool
	found    map[int]bool // originals.parts that are here unchanged
}

func (o originals) finder(messages []traces.Message) copyFinder {
	return copyFinder{o, messages, map[[2]int]bool{}, map[int]bool{}}
}

// isAnswer reports whether the part is the result of a tool call made after the fault.
func (f copyFinder) isAnswer(p traces.Part) bool {
	return p.Kind == traces.ToolResult && !f.callIDs[p.CallID]
}

// exact repeats the first edits on parts that are unchanged, each original once.
func (f copyFinder) exact() []traces.Edit {
	var edits []traces.Edit
	for m, message := range f.messages {
		for p, part := range message.Parts {
			for i, o := range f.parts {
				if f.found[i] || o.part.Text != part.Text || o.part.Media != part.Media || f.isAnswer(part) {
					continue
				}
				f.found[i], f.edited[[2]int{m, p}] = true, true
				for _, e := range o.edits {
					e.Message, e.Part = m, p
					edits = append(edits, e)
				}
				break
			}
		}
	}
	return edits
}

// among returns the spans that lie in a reformatted or embedded copy. Call exact first.
func (f copyFinder) among(spans []traces.Span) []traces.Span {
	return slices.DeleteFunc(slices.Clone(spans), func(s traces.Span) bool {
		message := f.messages[s.Message]
		part := message.Parts[s.Part]
		if f.edited[[2]int{s.Message, s.Part}] || f.isAnswer(part) {
			return true
		}
		l, start, end := text.Layers(part.Text)[0].Deepest(s.Start, s.End)
		return !slices.ContainsFunc(f.passages, func(p passage) bool {
			switch {
			case p.text != text.Squeeze(l.Text[start:end]):
				return false
			case p.role == traces.System && message.Role == traces.System:
				return true // the same prompt, perhaps with another clock in it
			case f.found[p.part] && message.Role == traces.User:
				return false // the original is here too, so this is someone saying it again
			}
			return p.in(l)
		})
	})
}

func (p passage) in(l *text.Layer) bool {
	for ; l != nil; l = l.Parent {
		s := text.Squeeze(l.Text)
		if slices.ContainsFunc(p.surroundings, func(way string) bool { return strings.Contains(s, way) }) {
			return true
		}
		if l.Node == nil || len(s)-len(p.text) >= 12 {
			break
		}
	}
	return false
}
