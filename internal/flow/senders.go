package flow

import (
	"slices"
	"sync"

	"github.com/fumbleprof/fumble/traces"
)

// senders returns the visits that hand work to the one that the call opens. Timing and tool
// calls decide. Content only chooses among candidates, or a total loss would hide its own edge.
func (t *Tracker) senders(call *arrival) []*visit {
	ready := t.ready(call)
	heard := func(v *visit) bool { return call.echoes(v.Last()) }
	if from, senders := t.misplaced(call); from != nil {
		return append(only(ready, func(v *visit) bool { return call.repeats(v.Last()) }), from.release(senders)...)
	}
	called := only(ready, func(v *visit) bool { return !isFinal(v.Last()) })
	if parent := t.delegator(call); parent != nil && len(called) == 0 {
		// A sibling that has just replied is no sender, unless its words are here and the parent's are not.
		if !slices.ContainsFunc(ready, heard) || call.briefedBy(parent.Last()) {
			return []*visit{parent}
		}
	}
	if len(ready) > 1 {
		// A reply that is not here may be on its way elsewhere.
		ready = prefer(ready, func(v *visit) bool {
			addressed := !isFinal(v.Last()) || t.declares(v.Agent, call.agent) || heard(v)
			return addressed || len(called) == 0 && !t.boundElsewhere(v, call)
		})
	}
	if len(ready) == 0 {
		ready = t.siblingSenders(call)
	}
	if len(ready) == 0 {
		ready = t.latestIdle(call)
	}
	var senders []*visit
	for _, v := range ready {
		for _, s := range t.beforeBranch(v, call) {
			if !slices.Contains(senders, s) {
				senders = append(senders, s)
			}
		}
	}
	return senders
}

// ready returns other agents' visits that have stopped in a way that hands work to this call.
func (t *Tracker) ready(call *arrival) []*visit {
	return only(t.live, func(v *visit) bool {
		waiting := v.Agent != call.agent && !v.passed && v.idle(call)
		return waiting && (isFinal(v.Last()) || t.calls(v, call))
	})
}

// calls reports whether the visit ended in a tool call that leads to this call.
func (t *Tracker) calls(v *visit, call *arrival) bool {
	last := v.Last()
	return t.naming(v, call.agent) > 0 || call.answers(last) || call.briefedBy(last)
}

// naming counts the tool calls in the visit's last reply that name the agent. Each worker of a fan-out asks the same.
func (t *Tracker) naming(v *visit, agent string) int {
	key := naming{v.Last(), len(v.Last().Output), agent, len(t.visited)}
	if _, counted := t.named[key]; !counted {
		known := sync.OnceValue(t.known)
		t.named[key] = len(only(ToolCalls(v.Last().Output), func(tool traces.Part) bool { return namesAmong(tool, agent, known) }))
	}
	return t.named[key]
}

// A naming holds all that the count depends on.
type naming struct {
	call        *traces.Call
	replies     int
	agent       string
	knownAgents int
}

// awaited reports whether a visit that has passed control on still has work for this call.
func (t *Tracker) awaited(call *arrival) bool {
	from, _ := t.misplaced(call)
	return from != nil || t.delegator(call) != nil
}

// delegator returns a visit that called on several agents at once, and whose call on this one is still to be taken up.
func (t *Tracker) delegator(call *arrival) *visit {
	for _, v := range slices.Backward(t.live) {
		if v.Agent == call.agent || !v.delegating() {
			continue
		}
		stillNamed := t.naming(v, call.agent) > v.handedTo(call.agent)
		if stillNamed || call.briefedBy(v.Last()) && !call.answers(v.Last()) {
			return v
		}
	}
	return nil
}

// misplaced returns a parallel visit, and those of its senders whose replies have turned up in this call instead.
func (t *Tracker) misplaced(call *arrival) (*visit, []*visit) {
	for _, v := range slices.Backward(t.live) {
		isCopy := v.Agent == call.agent
		if len(v.unheard) == 0 || v.passed && !isCopy {
			continue
		}
		if v.idle(call) && call.recalls(v.Last()) {
			continue // the call comes after v, not beside it
		}
		belongsToV := func(s *visit) bool {
			declared := !isCopy && t.declares(s.Agent, v.Agent)
			return declared || s.Agent == call.agent || !slices.Contains(v.unheard, s)
		}
		here := only(v.senders, func(s *visit) bool { return call.repeats(s.Last()) })
		if len(here) > 0 && len(here) < len(v.senders) && !slices.ContainsFunc(here, belongsToV) {
			return v, here
		}
	}
	return nil, nil
}

// release takes senders away from the visit, and returns them.
func (v *visit) release(senders []*visit) []*visit {
	for _, s := range senders {
		other := func(o *visit) bool { return o != s }
		v.senders, v.unheard = only(v.senders, other), only(v.unheard, other)
		v.Senders = only(v.Senders, func(o *traces.Visit) bool { return o != s.Visit })
		s.receivers = only(s.receivers, func(r *visit) bool { return r != v })
	}
	return senders
}

// boundElsewhere reports whether another parent waits for the visit's reply, or the config sends it to others.
func (t *Tracker) boundElsewhere(v *visit, call *arrival) bool {
	waits := func(s *visit) bool { return !isFinal(s.Last()) && !transfers(s.Last()) }
	if slices.ContainsFunc(v.senders, waits) {
		return !slices.ContainsFunc(v.senders, func(s *visit) bool { return s.Agent == call.agent })
	}
	return slices.ContainsFunc(t.Declared, func(e traces.Edge) bool { return e.From == v.Agent })
}

// siblingSenders returns the senders of the latest visit that runs beside this call.
func (t *Tracker) siblingSenders(call *arrival) []*visit {
	heard := func(s *visit) bool { return call.echoes(s.Last()) }
	open := only(t.live, func(v *visit) bool { return !v.passed })
	for _, sibling := range slices.Backward(open) {
		tookTooMany := len(sibling.senders) > 1 && len(sibling.unheard) > 0
		if sibling.Agent == call.agent && tookTooMany && !slices.ContainsFunc(sibling.senders, heard) {
			return sibling.release(sibling.unheard[len(sibling.unheard)-1:]) // parallel chains, and this one's reply was lost
		}
	}
	for _, sibling := range slices.Backward(open) {
		senders := only(sibling.senders, func(s *visit) bool { return s.Agent != call.agent })
		if len(senders) == 0 {
			continue
		}
		parallel := sibling.Agent == call.agent || !sibling.idle(call)
		alsoSendsHere := func(s *visit) bool {
			return t.declares(s.Agent, call.agent) || !t.declares(sibling.Agent, call.agent) && heard(s)
		}
		if parallel || !transfers(sibling.Last()) && slices.ContainsFunc(senders, alsoSendsHere) {
			return senders
		}
	}
	return nil
}

// latestIdle is the last resort. An agent's copy that had no sender gives this one none either.
func (t *Tracker) latestIdle(call *arrival) []*visit {
	var latest []*visit
	for _, v := range t.visits {
		if v.Agent == call.agent && !v.passed && len(v.senders) == 0 {
			return nil
		}
		later := latest == nil || v.Last().End.After(latest[0].Last().End)
		if later && v.Agent != call.agent && v.idle(call) {
			latest = []*visit{v}
		}
	}
	return latest
}

// beforeBranch returns v, or the visits before it if v is a branch beside this call. A fast
// branch can finish before a slow one starts, and only the declared edges tell that from a chain.
func (t *Tracker) beforeBranch(v *visit, call *arrival) []*visit {
	if t.declares(v.Agent, call.agent) || t.calls(v, call) || transfers(v.Last()) {
		return []*visit{v}
	}
	if fork := t.fork(v, call); fork != nil {
		return []*visit{fork}
	}
	// v hands to a third agent. One that does too, or that got what v got, runs beside it, unless it has v's work.
	heard := func(s *visit) bool { return call.echoes(s.Last()) }
	joins := slices.ContainsFunc(t.Declared, func(e traces.Edge) bool {
		return e.From == v.Agent && (t.spells(call.agent, e.To) || slices.ContainsFunc(v.senders, heard))
	})
	again := slices.ContainsFunc(v.senders, func(p *visit) bool { return p.Agent == call.agent || p.handedTo(call.agent) > 0 })
	if joins && !again && !heard(v) {
		return v.senders
	}
	return []*visit{v}
}

// fork goes back along v's branch for a visit that is declared to hand to this call too, and has not yet.
func (t *Tracker) fork(v *visit, call *arrival) *visit {
	heard := func(s *visit) bool { return call.echoes(s.Last()) }
	for s := v; len(s.senders) > 0 && !t.declares(s.Agent, call.agent) && s.Agent != call.agent; s = s.senders[0] {
		for _, p := range s.senders {
			if p.handedTo(call.agent) > 0 || !t.declares(p.Agent, call.agent) {
				continue
			}
			fansOut := t.spells(p.Agent, s.Agent) && t.spells(p.Agent, call.agent)
			byConfig := fansOut && (s == v || !heard(v))
			byContent := heard(p) && !heard(v) && !heard(s)
			if byConfig || byContent {
				return p
			}
		}
	}
	return nil
}

func (t *Tracker) declares(from, to string) bool {
	return from != to && slices.ContainsFunc(t.Declared, func(e traces.Edge) bool { return e.Covers(traces.Edge{From: from, To: to}) })
}

// spells is declares without "*", which says nothing of a workflow's shape.
func (t *Tracker) spells(from, to string) bool {
	return to != "*" && slices.Contains(t.Declared, traces.Edge{From: from, To: to})
}
