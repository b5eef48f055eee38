package flow

import (
	"slices"
	"strings"
	"time"

	"github.com/fumbleprof/fumble/traces"
)

// A Tracker takes one trial's calls in order of arrival, and returns the handoffs
// that each opens. It never looks ahead, so a live trial and its stored record open
// the same handoffs. Edges follow control, not content: a handoff that lost
// everything is still a handoff.
type Tracker struct {
	Agents   Agents
	Declared []traces.Edge

	// Unmatched holds the calls that no agent matched, and Ambiguous those that several did.
	Unmatched, Ambiguous []*traces.Call

	visits  []*visit
	visitOf map[*traces.Call]*visit
	opened  []traces.Handoff
}

type visit struct {
	*traces.Visit
	senders, receivers []*visit
	// unsure are senders that were taken along with others, and whose reply is not here.
	// Either it was lost, or it is bound for another receiver that has yet to start.
	unsure []*visit
	// passed says that control has gone on from here, so a later call is a new visit.
	passed bool
}

// Add places a call. Its End and Output may be filled in later, once it has been answered.
func (t *Tracker) Add(call *traces.Call) []traces.Handoff {
	agents := t.Agents.Matching(call)
	switch {
	case len(agents) == 0:
		t.Unmatched = append(t.Unmatched, call)
		return nil
	case len(agents) > 1:
		t.Ambiguous = append(t.Ambiguous, call)
		return nil
	case agents[0].Helper:
		return nil
	}
	if t.visitOf == nil {
		t.visitOf = map[*traces.Call]*visit{}
	}
	agent, next := agents[0].Name, &arrival{Call: call, agent: agents[0].Name}
	if v := t.continued(next); v != nil {
		v.Calls, t.visitOf[call] = append(v.Calls, call), v
		return nil
	}
	v := &visit{Visit: &traces.Visit{Agent: agent, Number: 1, Calls: []*traces.Call{call}}}
	for _, earlier := range t.visits {
		if earlier.Agent == agent {
			v.Number++
		}
	}
	var handoffs []traces.Handoff
	senders := t.senders(next)
	for _, sender := range senders {
		if len(senders) > 1 && isFinal(sender.Last()) && !next.repeats(sender.Last()) {
			v.unsure = append(v.unsure, sender)
		}
		sender.passed, sender.receivers = true, append(sender.receivers, v)
		v.senders, v.Senders = append(v.senders, sender), append(v.Senders, sender.Visit)
		h := leaving(sender, agent, call.Start)
		h.Receiver, h.Received, h.Incomplete = v.Visit, call.Context, call.Incomplete
		handoffs = append(handoffs, h)
	}
	t.visits, t.visitOf[call], t.opened = append(t.visits, v), v, append(t.opened, handoffs...)
	return handoffs
}

func leaving(sender *visit, to string, at time.Time) traces.Handoff {
	last := sender.Last()
	return traces.Handoff{
		Edge: traces.Edge{From: sender.Agent, To: to}, At: at, Via: "model",
		Sender: sender.Visit, Held: last.Context, Sent: last.Output,
	}
}

// Visit returns the visit that a call belongs to, or nil for a helper's call or one that was not attributed.
func (t *Tracker) Visit(call *traces.Call) *traces.Visit {
	if v := t.visitOf[call]; v != nil {
		return v.Visit
	}
	return nil
}

// Visits returns the visits so far, in order of their first calls.
func (t *Tracker) Visits() []*traces.Visit {
	visits := make([]*traces.Visit, len(t.visits))
	for i, v := range t.visits {
		visits[i] = v.Visit
	}
	return visits
}

// Handoffs returns them all, once the trial is over. It leaves out any whose sender
// turned out to belong to a parallel branch, and adds the untaken.
func (t *Tracker) Handoffs() []traces.Handoff {
	standing := slices.DeleteFunc(slices.Clone(t.opened), func(h traces.Handoff) bool { return !slices.Contains(h.Receiver.Senders, h.Sender) })
	return append(standing, t.untaken()...)
}

// untaken returns the transfers that no call of their receiver followed.
func (t *Tracker) untaken() []traces.Handoff {
	var handoffs []traces.Handoff
	known := t.known()
	for _, v := range t.visits {
		tools := ToolCalls(v.Last().Output)
		if len(v.receivers) >= len(tools) {
			continue
		}
		for _, agent := range slices.Concat(known, strangers(v, known)) {
			if agent != v.Agent && v.handedTo(agent) == 0 && slices.ContainsFunc(tools, func(tool traces.Part) bool { return transfersTo(tool, agent, known) }) {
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
func strangers(v *visit, known []string) (names []string) {
	tools := only(ToolCalls(v.Last().Output), func(tool traces.Part) bool { return IsTransfer(tool.Tool) })
	for _, tool := range tools {
		name, ok := strings.CutPrefix(tool.Tool, "transfer_to_")
		if ok && v.Last().Agent != "" && len(tools) > len(v.receivers) && name != "agent" && !slices.Contains(names, name) &&
			!slices.ContainsFunc(known, func(agent string) bool { return Names(tool, agent) }) {
			names = append(names, name)
		}
	}
	return names
}

// known lists every agent that a transfer could name.
func (t *Tracker) known() []string {
	var names []string
	for _, a := range t.Agents {
		if !a.Helper {
			names = append(names, a.Name)
		}
	}
	for _, v := range t.visits {
		names = append(names, v.Agent)
	}
	for _, e := range t.Declared {
		names = append(names, e.From, e.To)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "*" })
}

// continued returns the visit that the call goes on with, or nil if it opens one.
func (t *Tracker) continued(call *arrival) *visit {
	var open []*visit
	for _, v := range slices.Backward(t.visits) {
		if v.Agent == call.agent && !v.passed {
			open = append(open, v)
		}
	}
	for _, sign := range []func(v *visit) bool{
		func(v *visit) bool { return v.idle(call) && call.retries(v.Last()) },
		// Without ids, one copy's tool result looks like another's.
		func(v *visit) bool {
			return len(open) > 1 && v.idle(call) && call.answers(v.Last()) && call.extends(v.Last())
		},
		func(v *visit) bool { return len(open) > 1 && v.idle(call) && call.answers(v.Last()) },
		// A trace's clocks may disagree, so an answer counts whatever the time.
		func(v *visit) bool { return call.answers(v.Last()) },
		func(v *visit) bool { return v.idle(call) && (call.recalls(v.Last()) || call.briefedBy(v.Last())) },
		func(*visit) bool { return call.Opaque && call.Agent != "" }, // the source says that it goes on
		func(v *visit) bool { return v.idle(call) && (call.Opaque || len(v.senders) == 0) && !t.awaited(call) },
		// Parallel copies overlap in time; one agent's stateless calls follow each other.
		func(v *visit) bool {
			return v.idle(call) && len(ToolCalls(v.Last().Output)) == 0 && len(t.ready(call)) == 0 && !t.awaited(call)
		},
	} {
		if i := slices.IndexFunc(open, sign); i >= 0 {
			return open[i]
		}
	}
	return nil
}

// idle reports whether the visit's last call had ended when call began. A trace may have its reply and no time for it.
func (v *visit) idle(call *arrival) bool {
	last := v.Last()
	return (!last.End.IsZero() || last.Output != nil) && !last.End.After(call.Start)
}

// handedTo counts the agent's visits that got their work from this one.
func (v *visit) handedTo(agent string) int {
	return len(only(v.receivers, func(r *visit) bool { return r.Agent == agent }))
}

func only[T any](list []T, keep func(T) bool) []T {
	var kept []T
	for _, element := range list {
		if keep(element) {
			kept = append(kept, element)
		}
	}
	return kept
}
