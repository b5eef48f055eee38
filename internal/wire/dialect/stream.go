package dialect

import (
	"cmp"
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/wire/sse"
	"github.com/fumbleprof/fumble/traces"
)

// events yields the JSON data of each server-sent event, or each line of a stream that is one object a line.
func events(stream string) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		if strings.HasPrefix(stream, "{") {
			for line := range strings.Lines(stream) {
				if !ValidJSON(line) || !yield(gjson.Parse(line)) {
					break
				}
			}
			return
		}
		for decoder := sse.NewDecoder(strings.NewReader(stream), len(stream)); ; {
			event, end := decoder.Next()
			if text := event.Text(); ValidJSON(text) && !yield(gjson.Parse(text)) || end != nil {
				return
			}
		}
	}
}

// withJSON returns the part with a value that came in pieces. It is no JSON if it was cut off at the token limit.
func withJSON(part traces.Part, value string) traces.Part {
	part.Text, part.Structured = value, false
	if ValidJSON(value) {
		whole := ValuePart(part.Kind, gjson.Parse(value))
		part.Text, part.Structured = whole.Text, whole.Structured
	}
	return part
}

// pieces joins a streamed reply's deltas into parts.
type pieces struct {
	index map[string]int
	parts []traces.Part
	texts [][]byte
}

func (p *pieces) add(key string, delta traces.Part) {
	if cmp.Or(delta.Text, delta.Tool, delta.CallID, delta.Media) == "" {
		return
	}
	i, ok := p.index[key]
	if !ok || startsAnotherCall(p.parts[i], delta) {
		if p.index == nil {
			p.index = map[string]int{}
		}
		i, p.index[key] = len(p.parts), len(p.parts)
		p.parts, p.texts = append(p.parts, delta), append(p.texts, nil)
	}
	p.parts[i].Tool, p.parts[i].CallID = cmp.Or(p.parts[i].Tool, delta.Tool), cmp.Or(p.parts[i].CallID, delta.CallID)
	p.texts[i] = append(p.texts[i], delta.Text...)
}

// startsAnotherCall allows for servers that give every tool call the same index.
func startsAnotherCall(open, delta traces.Part) bool {
	opensCall := delta.CallID != "" && delta.Tool != ""
	return opensCall && open.CallID != "" && open.CallID != delta.CallID
}

func (p *pieces) messages() []traces.Message {
	for i := range p.parts {
		p.parts[i].Text = string(p.texts[i])
	}
	return []traces.Message{{Role: traces.Assistant, Parts: p.parts}}
}

func (p *pieces) text(key string) string {
	if i, ok := p.index[key]; ok {
		return string(p.texts[i])
	}
	return ""
}
