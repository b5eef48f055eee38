package flow

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/traces"
)

// untaken returns the transfers that no call of their receiver followed.
func (t *Tracker) untaken() []traces.Handoff {
	var handoffs []traces.Handoff
	known := t.known()
	for _, v := range only(t.visits, (*visit).hasUntakenCalls) {
		tools := ToolCalls(v.Last().Output)
		for _, agent := range slices.Concat(known, strangers(v, known)) {
			addressed := slices.ContainsFunc(tools, func(tool traces.Part) bool { return transfersTo(tool, agent, known) })
			if addressed && agent != v.Agent && v.handedTo(agent) == 0 {
				h := leaving(v, agent, v.Last().End)
				h.Untaken, h.Incomplete = true, "no call of the receiver followed the transfer"
				handoffs = append(handoffs, h)
			}
		}
	}
	return handoffs
}

// strangers returns agents that the visit transferred to and that are known by no other sign.
// Only a source's own names will do: a config may call an agent what it likes.
func strangers(v *visit, known []string) (found []string) {
	tools := only(ToolCalls(v.Last().Output), isTransfer)
	if v.Last().Agent == "" || len(tools) <= len(v.receivers) {
		return nil
	}
	for _, tool := range tools {
		name, ok := strings.CutPrefix(tool.Tool, "transfer_to_")
		hasName := ok && name != "agent" // transfer_to_agent has it as an argument
		isKnown := slices.ContainsFunc(known, func(agent string) bool { return names(tool, agent) })
		if hasName && !isKnown && !slices.Contains(found, name) {
			found = append(found, name)
		}
	}
	return found
}
