package flow

import (
	"maps"
	"slices"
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

	visits []*visit
	// live are the visits that a later call could still continue or get its work from.
	live    []*visit
	aside   []*traces.Call // those of no visit: a helper's, or not attributed
	visitOf map[*traces.Call]*visit
	visited map[string]int // by agent
	opened  []traces.Handoff
	texts   squeezer
	named   map[naming]int
}

type visit struct {
	*traces.Visit
	senders, receivers []*visit
	// unheard are senders that were taken along with others, and whose reply is not here.
	// Either it was lost, or it is bound for another receiver that has yet to start.
	unheard []*visit
	// passed says that control has gone on from here, so a later call is a new visit.
	passed bool
	// resumed says that the agent has since come back with the result of a tool call made here.
	resumed bool
}

// Add places a call. Its End and Output may be filled in later, once it has been answered.
func (t *Tracker) Add(call *traces.Call) []traces.Handoff {
	agents := t.Agents.Matching(call)
	if len(agents) == 0 {
		t.Unmatched = append(t.Unmatched, call)
	} else if len(agents) > 1 {
		t.Ambiguous = append(t.Ambiguous, call)
	}
	if len(agents) != 1 || agents[0].Helper {
		t.aside = append(t.aside, call)
		return nil
	}
	if t.visitOf == nil {
		t.visitOf, t.visited = map[*traces.Call]*visit{}, map[string]int{}
		t.texts, t.named = squeezer{}, map[naming]int{}
	}
	next := &arrival{Call: call, agent: agents[0].Name, texts: t.texts}
	if v := t.continued(next); v != nil {
		v.Calls, t.visitOf[call] = append(v.Calls, call), v
		return nil
	}
	return t.open(next)
}

// open starts a visit with the call.
func (t *Tracker) open(next *arrival) []traces.Handoff {
	call, agent := next.Call, next.agent
	senders := t.senders(next)
	t.visited[agent]++
	v := &visit{Visit: &traces.Visit{Agent: agent, Number: t.visited[agent], Calls: []*traces.Call{call}}}
	var handoffs []traces.Handoff
	for _, sender := range senders {
		if len(senders) > 1 && isFinal(sender.Last()) && !next.repeats(sender.Last()) {
			v.unheard = append(v.unheard, sender)
		}
		sender.passed, sender.receivers = true, append(sender.receivers, v)
		v.senders, v.Senders = append(v.senders, sender), append(v.Senders, sender.Visit)
		h := leaving(sender, agent, call.Start)
		h.Receiver, h.Received, h.Incomplete = v.Visit, call.Context, call.Incomplete
		handoffs = append(handoffs, h)
	}
	for _, earlier := range t.live {
		if earlier.Agent == agent && !earlier.resumed {
			earlier.resumed = next.answers(earlier.Last())
		}
	}
	t.live = append(slices.DeleteFunc(t.live, (*visit).spent), v)
	t.visits, t.opened = append(t.visits, v), append(t.opened, handoffs...)
	t.visitOf[call] = v
	return handoffs
}

func leaving(sender *visit, to string, at time.Time) traces.Handoff {
	last := sender.Last()
	return traces.Handoff{
		Edge: traces.Edge{From: sender.Agent, To: to}, At: at, Via: traces.ViaModel,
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
	standing := only(t.opened, func(h traces.Handoff) bool { return slices.Contains(h.Receiver.Senders, h.Sender) })
	return append(standing, t.untaken()...)
}

// known lists every agent that a transfer could name.
func (t *Tracker) known() []string {
	all := slices.Collect(maps.Keys(t.visited))
	for _, a := range t.Agents {
		if !a.Helper {
			all = append(all, a.Name)
		}
	}
	for _, e := range t.Declared {
		all = append(all, e.From, e.To)
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(name string) bool { return name == "*" })
}

// idle reports whether the visit's last call had ended when call began. A trace may have its reply and no time for it.
func (v *visit) idle(call *arrival) bool {
	last := v.Last()
	return (!last.End.IsZero() || last.Output != nil) && !last.End.After(call.Start)
}

// hasUntakenCalls reports whether the visit ended in more tool calls than it has receivers.
func (v *visit) hasUntakenCalls() bool { return len(ToolCalls(v.Last().Output)) > len(v.receivers) }

// delegating reports whether the visit called on several agents at once, and some may have yet to start.
func (v *visit) delegating() bool { return v.passed && !v.resumed && v.hasUntakenCalls() }

// spent reports whether the visit has no more part to play.
func (v *visit) spent() bool { return v.passed && len(v.unheard) == 0 && !v.delegating() }

// handedTo counts the agent's visits that got their work from this one.
func (v *visit) handedTo(agent string) int {
	return len(only(v.receivers, func(r *visit) bool { return r.Agent == agent }))
}
