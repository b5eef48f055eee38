package dialect

import (
	"bytes"
	"cmp"
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/traces"
)

// events yields the JSON data of each server-sent event.
func events(stream string) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		var data []string
		for line := range strings.SplitSeq(strings.TrimPrefix(stream, "\ufeff")+"\n\n", "\n") {
			line = strings.TrimSuffix(line, "\r")
			if rest, ok := strings.CutPrefix(line, "data:"); ok {
				data = append(data, rest)
			} else if line == "" && data != nil {
				if text := strings.Join(data, "\n"); ValidJSON(text) && !yield(gjson.Parse(text)) {
					return
				}
				data = nil
			}
		}
	}
}

// lastEvent returns the event that tail ends with, or nil if it ends inside one.
func lastEvent(tail []byte) []byte {
	event := bytes.TrimRight(tail, "\r\n")
	if bytes.Count(tail[len(event):], []byte("\n")) < 2 {
		return nil
	}
	return event[max(bytes.LastIndex(event, []byte("\n\n")), bytes.LastIndex(event, []byte("\n\r\n")), 0):]
}

// lastType returns the type in the data of the event that tail ends with.
func lastType(tail []byte) string {
	_, data, _ := bytes.Cut(lastEvent(tail), []byte("data:"))
	return gjson.GetBytes(data, "type").Str
}

// pieces joins a streamed reply's deltas into parts.
type pieces struct {
	index map[string]int
	parts []traces.Part
	texts [][]byte
}

func (p *pieces) add(key string, delta traces.Part) {
	if delta.Text == "" && delta.Tool == "" && delta.CallID == "" && delta.Media == "" {
		return
	}
	i, ok := p.index[key]
	// Some servers give every tool call the same index.
	if !ok || delta.CallID != "" && delta.Tool != "" && p.parts[i].CallID != "" && delta.CallID != p.parts[i].CallID {
		if p.index == nil {
			p.index = map[string]int{}
		}
		i, p.index[key] = len(p.parts), len(p.parts)
		p.parts, p.texts = append(p.parts, delta), append(p.texts, nil)
	}
	p.parts[i].Tool, p.parts[i].CallID = cmp.Or(p.parts[i].Tool, delta.Tool), cmp.Or(p.parts[i].CallID, delta.CallID)
	p.texts[i] = append(p.texts[i], delta.Text...)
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
