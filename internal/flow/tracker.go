package flow

import (
	"slices"
	"time"

	"github.com/fumbleprof/fumble/traces"
)

// A Tracker takes one trial's calls in order of arrival, and returns the handoffs
// that each opens. It never looks ahead, so a live trial and its stored record give
// the same handoffs. Edges follow control, not content: a handoff that lost
// everything is still a handoff.
type Tracker struct {
	Agents   Agents
	Declared []traces.Edge

	// Unmatched holds the calls that no agent matched, and Ambiguous those that several did.
	Unmatched, Ambiguous []*traces.Call

	visits  []*visit
	visitOf map[*traces.Call]*visit
}

type visit struct {
	*traces.Visit
	senders []*visit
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
	agent := agents[0].Name
	if v := t.continued(agent, call); v != nil {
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
	for _, sender := range t.senders(v) {
		sender.passed = true
		v.senders, v.Senders = append(v.senders, sender), append(v.Senders, sender.Visit)
		h := leaving(sender, agent, call.Start)
		h.Receiver, h.Received, h.Incomplete = v.Visit, call.Context, call.Incomplete
		handoffs = append(handoffs, h)
	}
	t.visits, t.visitOf[call] = append(t.visits, v), v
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

// Untaken returns, once the trial is over, the transfers that no call of their receiver followed.
func (t *Tracker) Untaken() []traces.Handoff {
	var handoffs []traces.Handoff
	for _, v := range t.visits {
		for _, agent := range t.known() {
			taken := slices.ContainsFunc(t.visits, func(next *visit) bool { return next.Agent == agent && slices.Contains(next.senders, v) })
			if agent != v.Agent && !taken && transfersTo(v.Last(), agent) {
				h := leaving(v, agent, v.Last().End)
				h.Untaken, h.Incomplete = true, "no call of the receiver followed the transfer"
				handoffs = append(handoffs, h)
			}
		}
	}
	return handoffs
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
	slices.Sort(names)
	return slices.Compact(names)
}

// continued returns the visit that the call goes on with, or nil if it opens one.
func (t *Tracker) continued(agent string, call *traces.Call) *visit {
	var open []*visit
	for _, v := range slices.Backward(t.visits) {
		if v.Agent == agent && !v.passed {
			open = append(open, v)
		}
	}
	for _, sign := range []func(v *visit) bool{
		func(v *visit) bool { return v.idle(call) && retries(call, v.Last()) },
		func(v *visit) bool { return answers(call, v.Last()) },
		func(v *visit) bool { return v.idle(call) && repeatsReply(call, v.Last()) },
		func(v *visit) bool { return call.Opaque || len(v.senders) == 0 },
		// Parallel copies overlap in time; one agent's stateless calls follow each other.
		func(v *visit) bool { return v.idle(call) && isFinal(v.Last()) && len(t.ready(agent, call)) == 0 },
	} {
		if i := slices.IndexFunc(open, sign); i >= 0 {
			return open[i]
		}
	}
	return nil
}

// idle reports whether the visit's last call had ended when call began.
func (v *visit) idle(call *traces.Call) bool {
	end := v.Last().End
	return !end.IsZero() && !end.After(call.Start)
}

// ready returns other agents' visits that have stopped in a way that hands work to this agent.
func (t *Tracker) ready(agent string, call *traces.Call) []*visit {
	var ready []*visit
	for _, v := range t.visits {
		last := v.Last()
		if v.Agent != agent && !v.passed && v.idle(call) && (isFinal(last) || names(last, agent) || answers(call, last)) {
			ready = append(ready, v)
		}
	}
	return ready
}

func (t *Tracker) senders(v *visit) []*visit {
	call := v.Calls[0]
	senders := t.ready(v.Agent, call)
	if len(senders) == 0 {
		senders = t.siblingSenders(v.Agent, call)
	}
	if len(senders) == 0 {
		for _, earlier := range t.visits {
			if earlier.Agent != v.Agent && earlier.idle(call) && (senders == nil || earlier.Last().End.After(senders[0].Last().End)) {
				senders = []*visit{earlier}
			}
		}
	}
	if v.Number > 1 {
		return senders
	}
	// A fast branch of a fan-out can finish before the slow one starts. The declared edges tell that from a chain.
	var distinct []*visit
	for _, s := range senders {
		if i := slices.IndexFunc(s.senders, func(p *visit) bool {
			return t.declares(p.Agent, s.Agent) && t.declares(p.Agent, v.Agent) && !t.declares(s.Agent, v.Agent)
		}); i >= 0 {
			s = s.senders[i]
		}
		if !slices.Contains(distinct, s) {
			distinct = append(distinct, s)
		}
	}
	return distinct
}

// siblingSenders returns the senders of the latest visit that runs beside this one.
func (t *Tracker) siblingSenders(agent string, call *traces.Call) []*visit {
	for _, sibling := range slices.Backward(t.visits) {
		senders := slices.DeleteFunc(slices.Clone(sibling.senders), func(s *visit) bool { return s.Agent == agent })
		declared := slices.ContainsFunc(senders, func(s *visit) bool { return t.declares(s.Agent, agent) })
		if len(senders) > 0 && !sibling.passed && (sibling.Agent == agent || !sibling.idle(call) || declared) {
			return senders
		}
	}
	return nil
}

func (t *Tracker) declares(from, to string) bool {
	return from != to && slices.ContainsFunc(t.Declared, func(e traces.Edge) bool { return e.Covers(traces.Edge{From: from, To: to}) })
}
