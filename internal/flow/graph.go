// Package flow turns a trial's record into a graph: who made each model call, where the work
// crossed from one agent to another, and what each agent held on the way.
//
// A Tracker places calls one at a time, as a running trial needs. Read gives a finished trial's
// Graph, which is the one answer to "which handoffs did this trial have?". Nothing here knows of
// contracts or judges.
package flow

import (
	"math/big"
	"slices"
	"sort"
	"time"

	"github.com/fumbleprof/fumble/traces"
)

// A Graph is a finished trial with its handoffs worked out. It is not safe for concurrent use.
type Graph struct {
	*Tracker
	Trial     *traces.Trial
	Crossings []*Crossing // in order of time

	outgoing  map[string]map[string][]int // indexes of the crossings, by sender and receiver
	receives  map[string]bool
	firstSent map[string]time.Time

	// These are worked out when first needed, since only a loss calls for them.
	ancestries []*big.Int
	heldAt     map[heldPart][]*[]*Crossing
	carriers   map[*traces.Part][]*Crossing
	joined     map[*traces.Visit][]*Crossing
}

// Read works out a trial's handoffs. An edge that was seen directly is not also inferred from the model calls.
func Read(t *traces.Trial, team Team) *Graph {
	g := &Graph{Tracker: &Tracker{Team: team, texts: squeezer{}}, Trial: t}
	calls := map[string][]*traces.Call{}
	for _, call := range t.Calls {
		g.add(call, sentContext(t, call))
		if v := g.Visit(call); v != nil {
			calls[v.Agent] = append(calls[v.Agent], call)
		}
	}
	direct := SeenDirectly(t)
	g.Crossings = only(g.finish(), func(c *Crossing) bool { return !direct[c.Edge] })
	var handover []traces.Message
	for _, h := range t.Handoffs {
		if g.Cross(h); h.ByRole && !g.spells(h.From, h.To) {
			continue
		}
		h = g.withVisits(h, calls[h.From], calls[h.To])
		if h.Via == traces.ViaEpisode {
			if h.Held == nil {
				h.Held = handover // a successor starts from its handover file and nothing else
			}
			if h.Incomplete == "" {
				handover = h.Received
			}
		}
		g.Crossings = append(g.Crossings, &Crossing{Handoff: h})
	}
	slices.SortStableFunc(g.Crossings, func(a, b *Crossing) int { return a.At.Compare(b.At) })
	g.index()
	return g
}

// sentContext returns a call's context before a twin's fault, which is how the live trial placed it.
func sentContext(t *traces.Trial, call *traces.Call) []traces.Message {
	if in := t.Injection; in != nil && in.At.Equal(call.Start) && len(call.Edits) > 0 && in.Before != nil {
		return in.Before
	}
	return call.Context
}

// SeenDirectly returns the edges that a tap, a relay or a handover file showed.
func SeenDirectly(t *traces.Trial) map[traces.Edge]bool {
	direct := map[traces.Edge]bool{}
	for _, h := range t.Handoffs {
		direct[h.Edge] = true
	}
	return direct
}

// withVisits adds to a handoff that was seen directly what the model calls of its two ends show.
func (g *Graph) withVisits(h traces.Handoff, senders, receivers []*traces.Call) traces.Handoff {
	firstAfter := func(calls []*traces.Call) int {
		return sort.Search(len(calls), func(i int) bool { return calls[i].Start.After(h.At) })
	}
	for _, call := range receivers[firstAfter(receivers):] {
		if v := g.Visit(call); v.Calls[0] == call {
			h.Receiver = v
			break
		}
	}
	for _, last := range slices.Backward(senders[:firstAfter(senders)]) {
		if last.End.IsZero() || last.End.After(h.At) {
			continue
		}
		if v := g.Visit(last); v.Last() == last {
			h.Sender, h.SentBy = v, last
		}
		if h.Held == nil {
			h.Held = last.Context
		}
		if h.Sent == nil {
			h.Sent = last.Output
		}
		break
	}
	return h
}

func (g *Graph) index() {
	g.outgoing, g.receives = map[string]map[string][]int{}, map[string]bool{}
	g.firstSent = map[string]time.Time{}
	episode, latest := 0, map[string]*Crossing{}
	for i, c := range g.Crossings {
		c.index, c.episode, c.Learned = i, episode, c.Held
		if before := latest[c.From]; before != nil && c.Via == traces.ViaLog && extendsInPlace(c.Held, before.Held) {
			c.Before, c.Learned = before, c.Held[len(before.Held):]
		}
		latest[c.From] = c
		if c.Via == traces.ViaEpisode {
			episode = i
		}
		if g.outgoing[c.From] == nil {
			g.outgoing[c.From], g.firstSent[c.From] = map[string][]int{}, c.At
		}
		g.outgoing[c.From][c.To] = append(g.outgoing[c.From][c.To], i)
		g.receives[c.To] = true
	}
}

func extendsInPlace(now, before []traces.Message) bool {
	return len(before) > 0 && len(now) >= len(before) && &now[0] == &before[0]
}

// At returns the crossing of an edge at a moment, which is how a stored fault or check refers to one, or nil.
func (g *Graph) At(edge traces.Edge, at time.Time) *Crossing {
	crossings := g.outgoing[edge.From][edge.To]
	i, found := sort.Find(len(crossings), func(i int) int { return at.Compare(g.Crossings[crossings[i]].At) })
	if !found {
		return nil
	}
	return g.Crossings[crossings[i]]
}

// First returns the earliest crossing of an edge that matches, or nil.
func (g *Graph) First(edge traces.Edge, matches func(*Crossing) bool) *Crossing {
	for _, i := range g.outgoing[edge.From][edge.To] {
		if matches(g.Crossings[i]) {
			return g.Crossings[i]
		}
	}
	return nil
}

// Damaged returns the crossing that a twin's fault was applied to, with all that the receiver then got, or nil.
// That is a later call of the same visit if the item came late.
func (g *Graph) Damaged(in *traces.Injection) *Crossing {
	for _, i := range slices.Backward(g.outgoing[in.Edge.From][in.Edge.To]) {
		c := *g.Crossings[i]
		if c.At.Equal(in.At) && c.Via != traces.ViaModel {
			return g.At(in.Edge, in.At)
		}
		if c.Receiver == nil {
			continue
		}
		if call := lastOf(c.Receiver.Calls, func(call *traces.Call) bool { return call.Start.Equal(in.At) }); call != nil {
			if first := g.At(in.Edge, c.At); first.Receiver == c.Receiver {
				c = *first
			}
			c.At, c.Received, c.Incomplete, c.Parts = call.Start, call.Context, call.Incomplete, nil
			return &c
		}
	}
	return nil
}

// Counterpart returns the crossing of an edge that delivered these messages, or else the edge's first, or nil.
// Parallel copies may start in another order each time that a trial is repeated.
func (g *Graph) Counterpart(edge traces.Edge, delivered []traces.Message) *Crossing {
	crossings := g.outgoing[edge.From][edge.To]
	if len(crossings) == 0 {
		return nil
	}
	same := slices.IndexFunc(crossings, func(i int) bool { return sameTexts(g.Crossings[i].Received, delivered) })
	return g.Crossings[crossings[max(same, 0)]]
}
