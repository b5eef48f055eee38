package flow

import (
	"iter"
	"math/big"
	"slices"

	"github.com/fumbleprof/fumble/traces"
)

// ancestry returns the crossings by which the work came to c's sender, as a set of their indexes.
// A parallel copy of an agent is not among them.
func (g *Graph) ancestry(c *Crossing) *big.Int {
	if g.ancestries == nil {
		g.traceAncestries()
	}
	return g.ancestries[c.index]
}

// Follows reports whether c was sent by the call's thread from that call on, or got its work from such a crossing.
func (g *Graph) Follows(c *Crossing, call *traces.Call) bool {
	v := g.Visit(call)
	isFromThread := func(step *Crossing) bool {
		return step.Sender == nil || step.Sender.Thread == v.Thread && !step.SentBy.Start.Before(call.Start)
	}
	if isFromThread(c) {
		return true
	}
	for _, crossings := range g.outgoing[v.Agent] {
		if slices.ContainsFunc(crossings, func(i int) bool { return isFromThread(g.Crossings[i]) && g.ancestry(c).Bit(i) == 1 }) {
			return true
		}
	}
	return false
}

// traceAncestries follows visits where both crossings have one, and otherwise the agent's name.
func (g *Graph) traceAncestries() {
	intoVisit := sets[*traces.Visit]{}
	intoAgent, intoUnknownVisit := sets[string]{}, sets[string]{}
	joined := map[*traces.Visit]bool{}
	// A visit also has what came to its thread before.
	var intoThread func(v *traces.Visit) *big.Int
	intoThread = func(v *traces.Visit) *big.Int {
		if v.Before != nil && !joined[v] {
			joined[v] = true
			intoVisit.add(v, intoThread(v.Before))
		}
		return intoVisit.get(v)
	}
	arrived := 0
	for _, c := range g.Crossings {
		for ; g.Crossings[arrived].At.Before(c.At); arrived++ {
			earlier := g.Crossings[arrived]
			line := new(big.Int).SetBit(g.ancestries[arrived], arrived, 1)
			intoAgent.add(earlier.To, line)
			if earlier.Receiver != nil {
				intoVisit.add(earlier.Receiver, line)
			} else {
				intoUnknownVisit.add(earlier.To, line)
			}
		}
		ancestry := intoAgent.get(c.From)
		if c.Sender != nil {
			ancestry = new(big.Int).Or(intoThread(c.Sender), intoUnknownVisit.get(c.From))
		}
		g.ancestries = append(g.ancestries, ancestry)
	}
}

// sets holds sets of crossings, which are never changed in place.
type sets[K comparable] map[K]*big.Int

func (s sets[K]) get(key K) *big.Int {
	if s[key] == nil {
		return new(big.Int)
	}
	return s[key]
}

func (s sets[K]) add(key K, more *big.Int) { s[key] = new(big.Int).Or(s.get(key), more) }

// A Search looks among ancestors for crossings of one kind. It asks about each crossing once,
// so that in a long loop each loss does not go through the whole trial again.
type Search struct {
	graph           *Graph
	matches         func(*Crossing) bool
	found, ruledOut big.Int
}

// Search returns a search for the crossings that match.
func (g *Graph) Search(matches func(*Crossing) bool) *Search {
	return &Search{graph: g, matches: matches}
}

// Nearest yields the first match on each way back from c, the latest first.
func (s *Search) Nearest(c *Crossing) iter.Seq[*Crossing] {
	return func(yield func(*Crossing) bool) {
		left := new(big.Int).AndNot(s.graph.ancestry(c), &s.ruledOut)
		for left.BitLen() > 0 {
			i := left.BitLen() - 1
			step := s.graph.Crossings[i]
			left.SetBit(left, i, 0)
			if s.found.Bit(i) == 0 && !s.matches(step) {
				s.ruledOut.SetBit(&s.ruledOut, i, 1)
				continue
			}
			s.found.SetBit(&s.found, i, 1)
			if !yield(step) {
				return
			}
			left.AndNot(left, s.graph.ancestry(step))
		}
	}
}
