package flow

import (
	"cmp"
	"slices"

	"github.com/fumbleprof/fumble/traces"
)

// HeldInVisit returns what the sender had or wrote in the visit that c ends, and why the record may lack some of it.
func (c *Crossing) HeldInVisit() (held []traces.Message, incomplete string) {
	held = slices.Concat(c.Learned, c.Sent)
	if c.Sender == nil {
		return held, ""
	}
	known := PartsOf(held)
	for _, call := range c.Sender.Calls {
		if call.Start.After(c.SentBy.Start) {
			break // it went on while its child worked
		}
		incomplete = cmp.Or(incomplete, call.Incomplete)
		// Episodes of one agent look like one visit.
		if c.Via != traces.ViaEpisode {
			fresh := known.Unknown(slices.Concat(call.Context, call.Output))
			held = append(held, fresh...)
			known.Add(fresh)
		}
	}
	return held, incomplete
}

// KeptBy is HeldInVisit for either end of c: what the agent could remember of it later.
// A successor remembers nothing but its handover, even under the same name.
func (c *Crossing) KeptBy(agent string) (kept []traces.Message, incomplete string) {
	if c.From == agent && c.Via != traces.ViaEpisode {
		kept, incomplete = c.HeldInVisit()
	}
	if c.To == agent {
		kept, incomplete = append(kept, c.Received...), cmp.Or(incomplete, c.Incomplete)
	}
	return kept, incomplete
}

// HasUnseenResult reports whether the sender ran a tool as it handed over, whose result no request then showed.
func (c *Crossing) HasUnseenResult() bool {
	if c.Tool == nil || c.Delegated {
		return false
	}
	shown := &arrival{context: c.Received}
	return slices.ContainsFunc(ToolCalls(c.Sent), func(tool traces.Part) bool {
		return !isTransfer(tool) && tool != *c.Tool && !shown.hasResult(tool, c.SentBy)
	})
}

// Remembers reports whether an earlier crossing is of c's own episode.
func (c *Crossing) Remembers(earlier *Crossing) bool { return earlier.index >= c.episode }

type heldPart struct{ agent, key string }

// ReceiverHad reports whether c's receiver had a part on the way to c.
func (g *Graph) ReceiverHad(c *Crossing, part traces.Part) bool {
	if g.heldAt == nil {
		g.indexParts()
	}
	return slices.ContainsFunc(g.heldAt[heldPart{c.To, partKey(part)}], func(steps *[]*Crossing) bool {
		return slices.ContainsFunc(*steps, func(step *Crossing) bool { return g.precedes(step, c) })
	})
}

// indexParts reads an end that crossings share only once: the sender of a fan-out, or the receiver of a join.
func (g *Graph) indexParts() {
	type end struct {
		agent    string
		sender   bool
		visit    *traces.Visit
		crossing *Crossing // where there is no visit to share
	}
	g.heldAt = map[heldPart][]*[]*Crossing{}
	sharing := map[end]*[]*Crossing{}
	for _, step := range g.Crossings {
		for _, e := range []end{{step.From, true, step.Sender, nil}, {step.To, false, step.Receiver, nil}} {
			if step.Via != traces.ViaModel || e.visit == nil {
				e.crossing = step
			}
			if sharing[e] == nil {
				sharing[e] = new([]*Crossing)
				kept, _ := step.KeptBy(e.agent)
				for key := range PartsOf(kept) {
					g.heldAt[heldPart{e.agent, key}] = append(g.heldAt[heldPart{e.agent, key}], sharing[e])
				}
			}
			*sharing[e] = append(*sharing[e], step)
		}
	}
}

// precedes reports whether the work came to c by step, within one episode.
func (g *Graph) precedes(step, c *Crossing) bool {
	return c.Remembers(step) && g.ancestry(c).Bit(step.index) == 1
}

// receiverKnew reports whether c's receiver had a squeezed passage on the way to c, or passed it on.
func (g *Graph) receiverKnew(c *Crossing, passage string) bool {
	for _, step := range slices.Backward(g.Crossings[:c.index]) {
		involved := step.From == c.To || step.To == c.To
		if !involved || !g.precedes(step, c) {
			continue
		}
		if step.receivedText == nil {
			kept, _ := step.KeptBy(step.From)
			step.heldText, step.receivedText = g.texts.all(kept), g.texts.all(step.Received)
		}
		if step.receivedText.holds(passage) || step.From == c.To && step.heldText.holds(passage) {
			return true
		}
	}
	return false
}
