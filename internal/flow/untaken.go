package flow

import (
	"slices"
	"strings"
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
