package flow

import (
	"slices"
	"sync"
)

// continued returns the visit that the call goes on with, or nil if it opens one.
// The signs are tried from the strongest down, each on the agent's latest visit first.
func (t *Tracker) continued(call *arrival) *visit {
	open := only(t.live, func(v *visit) bool { return v.Agent == call.agent && !v.passed })
	slices.Reverse(open)
	idle := only(open, func(v *visit) bool { return v.idle(call) })
	var idleCopies []*visit
	if len(open) > 1 {
		idleCopies = idle
	}
	unclaimed := sync.OnceValue(func() bool { return !t.awaited(call) })
	noSender := sync.OnceValue(func() bool { return len(t.ready(call)) == 0 })

	retried := func(v *visit) bool { return call.retries(v.Last()) }
	answered := func(v *visit) bool { return call.answers(v.Last()) }
	// Without ids, one copy's tool result looks like another's, and only the history tells them apart.
	answeredInOwnHistory := func(v *visit) bool { return answered(v) && call.extends(v.Last()) }
	remembered := func(v *visit) bool { return call.recalls(v.Last()) || call.briefedBy(v.Last()) }
	saidToGoOn := func(*visit) bool { return call.Opaque && call.Agent != "" }
	// Hidden history cannot show a sign, and the agent that began the trial has no sender to start it anew.
	needsNoSign := func(v *visit) bool { return (call.Opaque || len(v.senders) == 0) && unclaimed() }
	// Parallel copies overlap in time; one agent's stateless calls follow each other.
	stateless := func(v *visit) bool { return len(ToolCalls(v.Last().Output)) == 0 && noSender() && unclaimed() }

	for _, rule := range []struct {
		among []*visit
		sign  func(*visit) bool
	}{
		{idle, retried},
		{idleCopies, answeredInOwnHistory},
		{idleCopies, answered},
		{open, answered}, // a trace's clocks may disagree, so an answer counts whatever the time
		{idle, remembered},
		{open, saidToGoOn},
		{idle, needsNoSign},
		{idle, stateless},
	} {
		if i := slices.IndexFunc(rule.among, rule.sign); i >= 0 {
			return rule.among[i]
		}
	}
	return nil
}
