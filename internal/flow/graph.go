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
	copies    map[delegation]int

	// These are worked out when first needed, since only a loss calls for them.
	ancestries []*big.Int
	heldAt     map[heldPart][]*[]*Crossing
}

// A Crossing is one handoff, with its place in the trial. Verdicts, faults and evidence refer to
// it and not to its edge, which other copies of the same two agents may cross as well.
type Crossing struct {
	traces.Handoff
	// Learned is Held, less all that the sender held at its crossing Before. That is nil unless
	// the one history extends the other in place, as in a log, where it would be read again and again.
	Learned []traces.Message
	Before  *Crossing

	index int
	// episode is the index of the crossing that began this one's episode, or 0.
	episode int

	heldText, receivedText squeezed // filled in when first needed
}

// Read works out a trial's handoffs. An edge that was seen directly is not also inferred from the model calls.
func Read(t *traces.Trial, agents Agents, declared []traces.Edge) *Graph {
	g := &Graph{Tracker: &Tracker{Agents: agents, Declared: declared, texts: squeezer{}}, Trial: t}
	calls := map[string][]*traces.Call{}
	for _, call := range t.Calls {
		g.Add(call)
		if v := g.Visit(call); v != nil {
			calls[v.Agent] = append(calls[v.Agent], call)
		}
	}
	direct := SeenDirectly(t)
	for _, h := range g.Handoffs() {
		if !direct[h.Edge] {
			g.Crossings = append(g.Crossings, &Crossing{Handoff: h})
		}
	}
	var handover []traces.Message
	for _, h := range t.Handoffs {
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
			h.Sender = v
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
	g.firstSent, g.copies = map[string]time.Time{}, map[delegation]int{}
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
		g.copies[delegation{c.Sender, c.To}]++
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
