package flow

import (
	"slices"

	"github.com/fumbleprof/fumble/traces"
)

// A Crossing is one handoff, with its place in the trial. Verdicts, faults and evidence refer to
// it and not to its edge, which other copies of the same two agents may cross as well.
type Crossing struct {
	traces.Handoff
	// Learned is Held, less all that the sender held at its crossing Before. That is nil unless
	// the one history extends the other in place, as in a log, where it would be read again and again.
	Learned []traces.Message
	Before  *Crossing

	// Tool is the tool call that carried it, if one did. Delegated says that this started or woke a child.
	Tool      *traces.Part
	Delegated bool
	// Parts are those of Received that can have come by it, or nil if that is not known.
	// Whole says that all of the sender's words are there.
	Parts partSet
	Whole bool
	// Provisional says that its words have not been seen, so that they may still come with a later call.
	Provisional bool
	// Unsure says why another agent may have been the sender.
	Unsure string

	// retracted says that what looked like a compaction was a side question.
	retracted bool

	index int
	// episode is the index of the crossing that began this one's episode, or 0.
	episode int

	heldText, receivedText squeezed // filled in when first needed
}

// Number is the crossing's place among those of its trial, from 1.
func (c *Crossing) Number() int { return c.index + 1 }

// A partSet tells parts apart by their place, not by what they hold.
type partSet map[*traces.Part]bool

func (set partSet) add(parts []*traces.Part) partSet {
	for _, part := range parts {
		set[part] = true
	}
	return set
}

// arrive gives the crossing its receiving end.
func (c *Crossing) arrive(v *visit, call *arrival) {
	c.Receiver, c.At, c.Received, c.Incomplete = v.Visit, call.Start, call.Context, call.Incomplete
	v.Senders = append(v.Senders, c.Sender)
	if c.Parts != nil || c.Via == traces.ViaCompaction {
		return
	}
	arrived := call.said()
	if call.before != nil && call.extends(call.before) {
		c.Parts, arrived = partSet{}.add(call.fresh()), call.newlySaid()
	}
	isHere := func(p traces.Part) bool { return arrived.holds(call.texts.layers(p.Text)[0].text) }
	c.Whole = c.Tool == nil && slices.ContainsFunc(partsOf(c.Sent, traces.Text), isHere)
}

// depart takes back a provisional arrival.
func (c *Crossing) depart() {
	if c.Receiver != nil {
		if i := slices.Index(c.Receiver.Senders, c.Sender); i >= 0 {
			c.Receiver.Senders = slices.Delete(c.Receiver.Senders, i, i+1)
		}
		c.Receiver = nil
	}
}

// Delivered returns the spans of Received that are in parts that can have come by the crossing.
func (c *Crossing) Delivered(spans []traces.Span) []traces.Span {
	return only(spans, func(s traces.Span) bool { return c.Parts == nil || c.Parts[c.PartAt(s)] })
}

// Answered returns the call in which a model took what crossed: the receiver's first from then on that did not fail, or nil.
func (c *Crossing) Answered() *traces.Call {
	if c.Receiver == nil || !c.Via.Inferred() {
		return nil
	}
	for _, call := range c.Receiver.Calls {
		if !call.Start.Before(c.At) && call.Error == "" {
			return call
		}
	}
	return nil
}

// PartAt returns the part of Received that a span is in.
func (c *Crossing) PartAt(s traces.Span) *traces.Part { return &c.Received[s.Message].Parts[s.Part] }

// Rivals returns the other crossings by which a part of c's Received can have come.
func (g *Graph) Rivals(c *Crossing, part *traces.Part) []*Crossing {
	if g.carriers == nil {
		g.carriers, g.joined = map[*traces.Part][]*Crossing{}, map[*traces.Visit][]*Crossing{}
		for _, other := range g.Crossings {
			for part := range other.Parts {
				g.carriers[part] = append(g.carriers[part], other)
			}
			if other.Parts == nil && other.Via == traces.ViaModel && other.Receiver != nil {
				g.joined[other.Receiver] = append(g.joined[other.Receiver], other)
			}
		}
	}
	return only(slices.Concat(g.carriers[part], g.joined[c.Receiver]), func(other *Crossing) bool {
		// A stored trial has one copy of a message that arrived twice.
		sameMoment := other.At.Equal(c.At) || c.Provisional || other.Provisional
		// A child has one brief, and a dependency of its own can only have come in that.
		isRelayed := other.Parts == nil && other.Delegated != c.Delegated
		together := sameMoment && !isRelayed
		return other != c && other.Receiver.Thread == c.Receiver.Thread && together
	})
}
