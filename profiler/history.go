package profiler

import (
	"cmp"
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
	return keepParts(messages, func(p traces.Part) bool { return !known.has(p) })
}

// keepParts leaves out the other parts, and any message that is then empty.
func keepParts(messages []traces.Message, keep func(traces.Part) bool) []traces.Message {
	var kept []traces.Message
	for _, m := range messages {
		if m.Parts = slices.DeleteFunc(slices.Clone(m.Parts), func(p traces.Part) bool { return !keep(p) }); len(m.Parts) > 0 {
			kept = append(kept, m)
		}
	}
	return kept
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
		if step.From == agent {
			keep(heldInVisit(step))
		}
		if step.Via == "episode" && step.At.Before(h.At) {
			held, known = nil, texts{} // a successor remembers nothing, even under the same name
		}
		if step.To == agent && step.At.Before(h.At) {
			keep(step.Received)
		}
	}
	return held
}

// heldInVisit returns what h's sender had or wrote in the visit that h ends.
func heldInVisit(h traces.Handoff) []traces.Message {
	held := slices.Concat(h.Held, h.Sent)
	// Episodes of one agent look like one visit.
	if h.Sender != nil && h.Via != "episode" {
		known := textsOf(held)
		for _, call := range h.Sender.Calls {
			fresh := unknownParts(slices.Concat(call.Context, call.Output), known)
			held = append(held, fresh...)
			known.add(fresh)
		}
	}
	return held
}

// doubtEarlier says why the record may lack something that h's sender had before.
func (r *reading) doubtEarlier(h traces.Handoff) (doubt string) {
	for _, step := range append(r.ancestry(h), h) {
		if step.To == h.From && step.At.Before(h.At) {
			doubt = cmp.Or(doubt, step.Incomplete)
		}
		if step.From == h.From && step.Sender != nil {
			for _, call := range step.Sender.Calls {
				doubt = cmp.Or(doubt, call.Incomplete)
			}
		}
	}
	return doubt
}
