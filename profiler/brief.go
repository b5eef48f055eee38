package profiler

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// minPassage is the least squeezed text that is unlikely to recur by chance.
const minPassage = 12

// addressedTo returns what the sender wrote for this receiver: not its thinking, nor its calls on other tools and agents.
func addressedTo(h traces.Handoff) []traces.Message {
	tools := flow.ToolCalls(h.Sent)
	if len(tools) > 1 {
		arrived := squeezedLayers(h.Received)
		for _, sign := range []func(traces.Part) bool{
			func(tool traces.Part) bool {
				own := passages([]traces.Message{{Parts: []traces.Part{tool}}}, h.To)
				return len(own) > 0 && arrived.holdsAll(slices.MaxFunc(own, func(a, b string) int { return len(a) - len(b) }))
			},
			func(tool traces.Part) bool { return flow.Names(tool, h.To) },
		} {
			if kept := slices.DeleteFunc(slices.Clone(tools), func(p traces.Part) bool { return !sign(p) }); len(kept) > 0 {
				tools = kept
			}
		}
	}
	return keepParts(h.Sent, func(p traces.Part) bool {
		return p.Kind != traces.Thinking && (p.Kind != traces.ToolCall || slices.Contains(tools, p))
	})
}

func toolCallsOnly(messages []traces.Message) []traces.Message {
	return []traces.Message{{Parts: flow.ToolCalls(messages)}}
}

// forwarded returns the sender's history that reached the receiver by this edge: not
// by the brief, and not as the receiver's own, which on a return it had given the sender.
func (r *reading) forwarded(h traces.Handoff, brief []string, arrived haystack) []traces.Message {
	own := r.heldEarlier(h, h.To)
	for _, step := range r.ancestry(h) {
		if step.From == h.To {
			own = append(own, step.Received...)
		}
	}
	known := append(squeezedLayers(own), brief...)
	var history []traces.Message
	for _, m := range withoutPrompt(h.Held) {
		prose := passages([]traces.Message{m}, h.To)
		if slices.ContainsFunc(prose, func(p string) bool { return len(p) >= minPassage && arrived.holdsAll(p) && !known.holdsAll(p) }) {
			// A later message that only quotes this one has not thereby arrived.
			history, known = append(history, m), append(known, prose...)
		}
	}
	return history
}

// joinsHistory reports whether the reply arrived as a turn of a shared history. A history
// cut down to its last message looks the same as a brief, and the two need different repairs.
func joinsHistory(h traces.Handoff, sent []traces.Message) bool {
	turns := slices.DeleteFunc(slices.Clone(h.Received), func(m traces.Message) bool { return m.Role != traces.Assistant })
	prose := keepParts(sent, func(p traces.Part) bool { return p.Kind == traces.Text })
	return slices.ContainsFunc(passages(prose, h.To), squeezedLayers(turns).holdsAll)
}

// passages returns the pieces of prose in messages, squeezed, leaving out one that only names the receiver.
func passages(messages []traces.Message, receiver string) []string {
	var found []string
	for _, m := range messages {
		for _, p := range m.Parts {
			for _, l := range text.Layers(p.Text) {
				wrapper := len(l.Values) == 1 && l.Values[0].End-l.Values[0].Start == len(strings.TrimSpace(l.Text)) && len(l.Children) > 0
				if s := text.Squeeze(l.Text); p.Kind != traces.Thinking && !wrapper && s != "" && s != text.Squeeze(receiver) {
					found = append(found, s)
				}
			}
		}
	}
	return found
}

type haystack []string

func squeezedLayers(messages []traces.Message) haystack {
	var all haystack
	for _, m := range messages {
		for _, p := range m.Parts {
			for _, l := range text.Layers(p.Text) {
				all = append(all, text.Squeeze(l.Text))
			}
		}
	}
	return all
}

func (h haystack) holdsAll(passage string) bool {
	return slices.ContainsFunc(h, func(text string) bool { return strings.Contains(text, passage) })
}

// holds accepts a passage that was cut short on the way.
func (h haystack) holds(passage string) bool { return h.holdsAll(passage[:min(len(passage), 48)]) }
