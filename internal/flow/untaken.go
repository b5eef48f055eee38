package flow

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/traces"
)

// untaken returns the transfers that no call of their receiver followed.
func (t *Tracker) untaken() (crossings []*Crossing) {
	known := t.knownAgents()
	for _, e := range t.errands {
		if e.answered() || len(e.takers) > 0 || e.message != nil {
			continue
		}
		for _, agent := range slices.Concat(known, stranger(e, known)) {
			if transfersTo(*e.tool, agent, known) && agent != e.visit.Agent && !t.tookOver(e, agent) {
				c := leaving(e.visit, e.call, agent)
				c.Untaken, c.Incomplete = true, "no call of the receiver followed the transfer"
				crossings = append(crossings, c)
			}
		}
	}
	return crossings
}

// tookOver reports whether the agent got work from the errand's reply in some other way.
func (t *Tracker) tookOver(e *errand, agent string) bool {
	return slices.ContainsFunc(t.opened, func(c *Crossing) bool { return c.SentBy == e.call && c.To == agent })
}

// stranger returns the agent that a transfer names, if it is known by no other sign.
// Only a source's own names will do: a config may call an agent what it likes.
func stranger(e *errand, known []string) []string {
	name, ok := strings.CutPrefix(e.tool.Tool, "transfer_to_")
	hasName := ok && name != "agent" // transfer_to_agent has it as an argument
	isKnown := slices.ContainsFunc(known, func(agent string) bool { return names(*e.tool, agent) })
	if e.call.Agent == "" || !hasName || isKnown {
		return nil
	}
	return []string{name}
}

// Undelivered returns a tool that plainly gave another agent work, and that no record of such an agent follows, or "".
// The edge is the one that it is for, where its words or its earlier calls tell.
func (g *Graph) Undelivered() (tool string, along traces.Edge) {
	for _, e := range g.errands {
		// A transcript shows which calls were refused, and its reader says what it lacks.
		if len(e.takers) > 0 || e.message != nil || e.call.API == traces.Transcript || !g.delegates(e) {
			continue
		}
		wentDirectly := func(h traces.Handoff) bool { return !h.At.Before(e.call.End) }
		wentAside := func(call *traces.Call) bool { return !call.Start.Before(e.call.End) }
		tookOver := func(c *Crossing) bool { return c.SentBy == e.call && c.Tool == nil && c.Parts == nil }
		if !slices.ContainsFunc(g.Trial.Handoffs, wentDirectly) && !slices.ContainsFunc(g.aside, wentAside) && !slices.ContainsFunc(g.opened, tookOver) {
			return e.tool.Tool, g.edgeOf(e)
		}
	}
	return "", along
}

func (g *Graph) edgeOf(e *errand) traces.Edge {
	if i := slices.IndexFunc(g.knownAgents(), func(agent string) bool { return agent != e.visit.Agent && names(*e.tool, agent) }); i >= 0 {
		return traces.Edge{From: e.visit.Agent, To: g.knownAgents()[i]}
	}
	if like := lastOf(g.opened, func(c *Crossing) bool { return c.Tool != nil && c.Tool.Tool == e.tool.Tool }); like != nil {
		return like.Edge
	}
	return traces.Edge{}
}

// delegates leaves out tools such as ask_user and assign_ticket, which only may start an agent.
func (t *Tracker) delegates(e *errand) bool {
	isNamed := func(agent string) bool {
		isItsTool := slug(e.tool.Tool) == slug(agent)
		isAsked := e.kind != plainTool && names(*e.tool, agent)
		return agent != e.visit.Agent && (isItsTool || isAsked)
	}
	if e.kind == writeTool {
		return false
	}
	endsName := func(word string) bool { return strings.HasSuffix(slug(e.tool.Tool), "_"+word+"_") }
	startsOnly := slices.ContainsFunc(words["starts only"], endsName) || slug(e.tool.Tool) == "_task_"
	return e.kind == startTool && startsOnly || slices.ContainsFunc(t.knownAgents(), isNamed)
}

// Overlapped returns a declared edge that was not crossed, though its receiver began while its sender's call ran.
func (g *Graph) Overlapped() (traces.Edge, bool) {
	for _, edge := range g.Declared {
		if edge.From == edge.To || len(g.outgoing[edge.From][edge.To]) > 0 {
			continue
		}
		for _, to := range only(g.ofAgent[edge.To], func(th *thread) bool { return g.visitOf[th.calls[0]].Senders == nil }) {
			began := to.calls[0].Start
			isReplying := func(v *visit) bool {
				last := v.Last()
				wasRunning := last.Start.Before(began) && !endedBy(last, began)
				return v.Agent == edge.From && last.Stream && wasRunning
			}
			if slices.ContainsFunc(g.visits, isReplying) {
				return edge, true
			}
		}
	}
	return traces.Edge{}, false
}
