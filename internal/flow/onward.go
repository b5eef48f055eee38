package flow

import (
	"slices"
	"time"

	"github.com/fumbleprof/fumble/traces"
)

// Onward is where the work went after one crossing.
type Onward struct {
	Siblings
	graph *Graph
	start *Crossing
	// arrived holds the index of the crossing by which the work first came to each agent.
	arrived map[string]int
}

// Onward follows the work from c's receiver.
func (g *Graph) Onward(c *Crossing) Onward {
	now := c.index
	for now+1 < len(g.Crossings) && !g.Crossings[now+1].At.After(c.At) {
		now++
	}
	o := Onward{graph: g, start: c, arrived: map[string]int{c.To: now}}
	for queue := []string{c.To}; len(queue) > 0; queue = queue[1:] {
		for to, crossings := range g.outgoing[queue[0]] {
			next, _ := slices.BinarySearch(crossings, o.arrived[queue[0]]+1)
			if next == len(crossings) {
				continue
			}
			if !o.Reaches(to) || crossings[next] < o.arrived[to] {
				o.arrived[to], queue = crossings[next], append(queue, to)
			}
		}
	}
	o.Siblings = SiblingsOf(c)
	return o
}

// Reaches reports whether recorded handoffs lead from the receiver to the agent.
func (o Onward) Reaches(agent string) bool {
	_, reached := o.arrived[agent]
	return reached
}

// ReachedBy is Reaches, by a moment. A parent that goes on while its child works has yet to hear from it.
func (o Onward) ReachedBy(agent string, at time.Time) bool {
	return o.Reaches(agent) && !o.graph.Crossings[o.arrived[agent]].At.After(at)
}

// MayReach also allows an agent that no recorded handoff connects to the receiver.
// One that is seen to get its work elsewhere, or to have had it already, is on another branch.
func (o Onward) MayReach(agent string) bool {
	sent, sends := o.graph.firstSent[agent]
	workedBefore := sends && !sent.After(o.start.At)
	return o.Reaches(agent) || !o.graph.receives[agent] && !workedBefore
}

// Hops counts the handoffs from the receiver to the agent. It is -1 if none lead there.
func (o Onward) Hops(agent string) int {
	if !o.Reaches(agent) {
		return -1
	}
	hops := 0
	for ; agent != o.start.To; hops++ {
		agent = o.graph.Crossings[o.arrived[agent]].From
	}
	return hops
}

// Crosses reports whether the work went on to cross next.
func (o Onward) Crosses(next *Crossing) bool {
	return o.Reaches(next.From) && next.index > o.arrived[next.From] && !o.Beside(next.Sender)
}

// LastReceiver returns the agent at which the work ended.
func (o Onward) LastReceiver() string {
	for _, next := range slices.Backward(o.graph.Crossings[o.start.index:]) {
		if o.Crosses(next) {
			return next.To
		}
	}
	return o.start.To
}

// Siblings knows the other copies of a handoff's receiver, to which the same thread gave other work.
// What they hold or say has no bearing on that handoff. The zero value knows none.
type Siblings struct {
	handoff traces.Handoff
	// delegated says that the receiver is a child, so that its parent's later children are siblings too.
	delegated bool
	beside    map[*traces.Visit]bool
}

// SiblingsOf returns those of c's receiver. Only model calls show which copy of an agent got a handoff.
func SiblingsOf(c *Crossing) Siblings {
	h := c.Handoff
	if !h.Via.Inferred() || h.Receiver == nil {
		return Siblings{}
	}
	return Siblings{h, c.Delegated, map[*traces.Visit]bool{h.Sender: false, h.Receiver: false}}
}

// Beside reports whether the visit is a sibling, or got all of its work from siblings.
func (s Siblings) Beside(v *traces.Visit) bool {
	if s.beside == nil || v == nil {
		return false
	}
	if _, known := s.beside[v]; !known {
		s.beside[v] = false // messages may go both ways
		sources := v.Senders
		if v.Before != nil {
			sources = append(slices.Clip(sources), v.Before)
		}
		elsewhere := func(source *traces.Visit) bool { return !s.Beside(source) }
		s.beside[v] = s.isSibling(v) || len(sources) > 0 && !slices.ContainsFunc(sources, elsewhere)
	}
	return s.beside[v]
}

// isSibling takes the same request again for the same delivery, since a client that tires of waiting sends it twice.
func (s Siblings) isSibling(v *traces.Visit) bool {
	h := s.handoff
	if v.Agent != h.To || v.Thread == h.Receiver.Thread {
		return false
	}
	if h.Via == traces.ViaCompaction {
		return true
	}
	if v.Before != nil {
		return s.isSibling(v.Before)
	}
	fromSender := slices.ContainsFunc(v.Senders, func(sender *traces.Visit) bool {
		return sender == h.Sender || s.delegated && sender.Thread == h.Sender.Thread
	})
	return fromSender && (s.delegated || !sameTexts(v.Calls[0].Context, h.Received))
}
