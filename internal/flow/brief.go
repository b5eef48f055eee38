package flow

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// minPassage is the least squeezed text that is unlikely to recur by chance.
const minPassage = 12

// Brief returns what the sender wrote for this receiver: not its thinking, nor its calls on other tools and agents.
func (c *Crossing) Brief() []traces.Message {
	tools := ToolCalls(c.Sent)
	if len(tools) > 1 {
		arrived := squeeze(c.Received)
		delivered := func(tool traces.Part) bool {
			own := c.passages([]traces.Message{{Parts: []traces.Part{tool}}})
			return len(own) > 0 && arrived.holds(slices.MaxFunc(own, func(a, b string) int { return len(a) - len(b) }))
		}
		tools = prefer(tools, delivered)
		tools = prefer(tools, func(tool traces.Part) bool { return names(tool, c.To) })
	}
	return KeepParts(c.Sent, func(p traces.Part) bool {
		return p.Kind != traces.Thinking && (p.Kind != traces.ToolCall || slices.Contains(tools, p))
	})
}

// prefer narrows a list to the elements with a sign, unless none has it.
func prefer[T any](list []T, sign func(T) bool) []T {
	if kept := only(list, sign); len(kept) > 0 {
		return kept
	}
	return list
}

// A Delivery says what a crossing was seen to carry, whatever the items.
type Delivery struct {
	// Briefed says that the sender's own words arrived, and Joined that they came as a turn of a shared history.
	// A history cut down to its last message looks much like a brief, and the two need different repairs.
	Briefed, Joined bool
	// Transfer says that the sender gave control away, and Bare that its tool call had no words.
	Transfer, Bare bool
	// Forwarded is the sender's history that arrived: not by the brief, and not as the
	// receiver's own, which on a return it had given the sender.
	Forwarded []traces.Message
}

// Delivery compares what c's sender held and wrote with what arrived.
func (g *Graph) Delivery(c *Crossing) Delivery {
	brief, arrived := c.Brief(), squeeze(c.Received)
	tools, known := ToolCalls(brief), squeezed(c.passages(brief))
	prose := c.passages([]traces.Message{{Parts: partsOf(brief, traces.Text)}})
	turns := only(c.Received, func(m traces.Message) bool { return m.Role == traces.Assistant })
	d := Delivery{
		Briefed:  slices.ContainsFunc(known, arrived.holdsOpening),
		Joined:   slices.ContainsFunc(prose, squeeze(turns).holds),
		Transfer: slices.ContainsFunc(tools, isTransfer),
	}
	d.Bare = d.Transfer && len(c.passages([]traces.Message{{Parts: tools}})) == 0
	isNews := func(passage string) bool {
		crossed := len(passage) >= minPassage && arrived.holds(passage)
		return crossed && !known.holds(passage) && !g.receiverKnew(c, passage)
	}
	for _, m := range WithoutPrompt(c.Held) {
		if own := c.passages([]traces.Message{m}); slices.ContainsFunc(own, isNews) {
			// A later message that only quotes this one has not thereby arrived.
			d.Forwarded, known = append(d.Forwarded, m), append(known, own...)
		}
	}
	return d
}

// Rewriters returns the calls of helpers between c's two ends whose words the receiver got, and the sender did not write.
func (g *Graph) Rewriters(c *Crossing) []*traces.Call {
	if c.Sender == nil {
		return nil
	}
	rewrote := func(passage string) bool {
		return len(passage) >= minPassage && squeeze(c.Received).holdsOpening(passage) && !squeeze(c.Sent).holds(passage)
	}
	return only(g.aside, func(call *traces.Call) bool {
		between := call.Start.After(c.Sender.Last().Start) && call.Start.Before(c.At)
		return between && slices.ContainsFunc(c.passages(call.Output), rewrote)
	})
}

// passages returns the pieces of prose in messages, squeezed, leaving out one that only names the receiver.
func (c *Crossing) passages(messages []traces.Message) []string {
	var found []string
	receiver := text.Squeeze(c.To)
	for _, m := range KeepParts(messages, func(p traces.Part) bool { return p.Kind != traces.Thinking }) {
		for _, p := range m.Parts {
			for _, l := range text.Layers(p.Text) {
				s := text.Squeeze(l.Text)
				if !isWrapper(l) && s != "" && s != receiver {
					found = append(found, s)
				}
			}
		}
	}
	return found
}

// isWrapper reports whether a layer is one JSON value and no more, so that its strings have all of its prose.
func isWrapper(l *text.Layer) bool {
	return len(l.Values) == 1 && len(l.Children) > 0 && l.Values[0].End-l.Values[0].Start == len(strings.TrimSpace(l.Text))
}
