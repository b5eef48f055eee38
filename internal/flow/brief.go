package flow

import (
	"regexp"
	"slices"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// minPassage is the least squeezed text that is unlikely to recur by chance.
const minPassage = 12

// Brief returns what the sender wrote for this receiver: not its thinking, nor its calls on other tools and agents.
func (t *Tracker) Brief(c *Crossing) []traces.Message {
	tools := ToolCalls(c.Sent)
	if c.Tool != nil {
		tools = []traces.Part{*c.Tool}
	} else if len(tools) > 1 {
		arrived := t.texts.all(c.Received)
		delivered := func(tool traces.Part) bool {
			own := t.texts.passages(c.To, tool)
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
	brief, arrived := g.Brief(c), g.texts.all(c.Received)
	tools := ToolCalls(brief)
	prose, arguments := g.texts.passages(c.To, partsOf(brief, traces.Text)...), g.texts.passages(c.To, tools...)
	known := slices.Concat(prose, arguments)
	turns := only(c.Received, func(m traces.Message) bool { return m.Role == traces.Assistant })
	d := Delivery{
		Briefed:  slices.ContainsFunc(known, arrived.holdsOpening),
		Joined:   slices.ContainsFunc(prose, g.texts.all(turns).holds),
		Transfer: slices.ContainsFunc(tools, isTransfer),
	}
	d.Bare = d.Transfer && len(arguments) == 0
	isNews := func(passage string) bool {
		// A short message counts if it arrived as a message, and not merely inside another.
		crossed := len(passage) >= minPassage && arrived.holds(passage) || slices.Contains(arrived, passage)
		return crossed && !known.holds(passage) && !g.receiverKnew(c, passage)
	}
	for _, m := range g.withoutBoilerplate(WithoutPrompt(c.Held)) {
		if own := g.texts.passages(c.To, m.Parts...); slices.ContainsFunc(own, isNews) {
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
		return len(passage) >= minPassage && g.texts.all(c.Received).holdsOpening(passage) && !g.texts.all(c.Sent).holds(passage)
	}
	return only(g.aside, func(call *traces.Call) bool {
		between := call.Start.After(c.SentBy.Start) && call.Start.Before(c.At)
		return between && slices.ContainsFunc(call.Output, func(m traces.Message) bool {
			return slices.ContainsFunc(g.texts.passages(c.To, m.Parts...), rewrote)
		})
	})
}

// BriefMatches reports whether the expression matches what the sender wrote for the receiver, or else what came by c.
func (t *Tracker) BriefMatches(c *Crossing, expression *regexp.Regexp) bool {
	parts := partsIn(t.Brief(c))
	for _, m := range WithoutPrompt(c.Received) {
		for i, p := range m.Parts {
			if c.Parts[&m.Parts[i]] || c.Parts == nil && !t.Boilerplate(p) {
				parts = append(parts, p)
			}
		}
	}
	return slices.ContainsFunc(parts, func(p traces.Part) bool {
		return slices.ContainsFunc(text.Layers(p.Text), func(l *text.Layer) bool { return expression.MatchString(l.Text) })
	})
}
