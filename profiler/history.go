package profiler

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/traces"
)

// texts is a set of parts, told apart by what they hold.
type texts map[string]bool

// partKey ignores the spacing of tool arguments, which frameworks serialize afresh.
func partKey(p traces.Part) string {
	if p.Kind == traces.ToolCall {
		return strings.Join(strings.Fields(p.Text), "")
	}
	return p.Media + p.Text
}

func textsOf(messages []traces.Message) texts {
	set := texts{}
	set.add(messages)
	return set
}

func (set texts) add(messages []traces.Message) {
	for _, m := range messages {
		for _, p := range m.Parts {
			set[partKey(p)] = true
		}
	}
}

func (set texts) has(p traces.Part) bool { return set[partKey(p)] }

// unknownParts returns the messages without the parts that are in known.
func unknownParts(messages []traces.Message, known texts) []traces.Message {
	var fresh []traces.Message
	for _, m := range messages {
		if m.Parts = slices.DeleteFunc(slices.Clone(m.Parts), known.has); len(m.Parts) > 0 {
			fresh = append(fresh, m)
		}
	}
	return fresh
}

// ancestry returns the handoffs by which the work came to h's sender, earliest first.
// A parallel copy of an agent is not among them.
func (r *reading) ancestry(h traces.Handoff) []traces.Handoff {
	line := []traces.Handoff{h}
	for _, earlier := range slices.Backward(r.handoffs) {
		if earlier.At.Before(h.At) && slices.ContainsFunc(line, func(next traces.Handoff) bool { return leadsTo(earlier, next) }) {
			line = append(line, earlier)
		}
	}
	slices.Reverse(line)
	return line[:len(line)-1]
}

func leadsTo(earlier, next traces.Handoff) bool {
	if earlier.Receiver != nil && next.Sender != nil {
		return earlier.Receiver == next.Sender
	}
	return earlier.To == next.From && earlier.At.Before(next.At)
}

// heldEarlier returns each message that an agent had or wrote on the way to h, once.
func (r *reading) heldEarlier(h traces.Handoff, agent string) []traces.Message {
	var held []traces.Message
	known := texts{}
	keep := func(messages []traces.Message) {
		fresh := unknownParts(messages, known)
		held = append(held, fresh...)
		known.add(fresh)
	}
	for _, step := range append(r.ancestry(h), h) {
		if step.To == agent && step.At.Before(h.At) {
			keep(step.Received)
		}
		if step.From != agent {
			continue
		}
		keep(step.Held)
		keep(step.Sent)
		if step.Sender != nil {
			for _, call := range step.Sender.Calls {
				keep(call.Context)
				keep(call.Output)
			}
		}
	}
	return held
}
