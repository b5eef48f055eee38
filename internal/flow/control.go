package flow

import (
	"slices"

	"github.com/fumbleprof/fumble/traces"
)

// senders returns the visits that give control to a call that no tool call explains. Timing and declared
// edges decide. Content only chooses among candidates, or a total loss would hide its own edge.
func (t *Tracker) senders(call *arrival, ready []*visit) []*visit {
	if from, senders := t.misplaced(call); from != nil {
		return append(only(ready, func(v *visit) bool { return call.repeats(v.Last()) }), from.release(senders)...)
	}
	if len(ready) > 1 {
		// A reply that is not here may be on its way elsewhere.
		ready = prefer(ready, func(v *visit) bool {
			boundElsewhere := slices.ContainsFunc(t.Declared, func(e traces.Edge) bool { return e.From == v.Agent && e.To != v.Agent })
			return t.leads(v.Agent, call.agent) || call.echoes(v.Last()) || !boundElsewhere
		})
	}
	if len(ready) == 0 {
		ready = t.lostOnTheWay(call)
	}
	if len(ready) == 0 {
		ready = t.siblingSenders(call)
	}
	return t.beforeBranches(ready, call)
}

func (t *Tracker) beforeBranches(visits []*visit, call *arrival) (senders []*visit) {
	for _, v := range visits {
		for _, s := range t.beforeBranch(v, call) {
			if !slices.Contains(senders, s) {
				senders = append(senders, s)
			}
		}
	}
	return senders
}

// ready returns other agents' visits that have replied, and whose control has gone nowhere yet.
// One that replies while its children work has kept control, unless its words are here or the edge is declared.
func (t *Tracker) ready(call *arrival) []*visit {
	return only(t.live, func(v *visit) bool {
		mayGiveControl := v.Agent != call.agent && !v.passed && v.thread.parent == nil
		if !mayGiveControl || !v.replied(call) {
			return false
		}
		return !v.thread.expects() || t.spells(v.Agent, call.agent) || call.echoes(v.Last())
	})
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
			declared := !isCopy && t.leads(s.Agent, v.Agent)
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

// lostOnTheWay takes a sender from a copy that has too many: they are parallel chains, and this one's reply was lost.
func (t *Tracker) lostOnTheWay(call *arrival) []*visit {
	heard := func(s *visit) bool { return call.echoes(s.Last()) }
	sibling := lastOf(t.live, func(v *visit) bool {
		tookTooMany := !v.passed && len(v.senders) > 1 && len(v.unheard) > 0
		return v.Agent == call.agent && tookTooMany && !slices.ContainsFunc(v.senders, heard)
	})
	if sibling == nil {
		return nil
	}
	return sibling.release(sibling.unheard[len(sibling.unheard)-1:])
}

// siblingSenders returns the senders of the latest visit that runs beside this call.
func (t *Tracker) siblingSenders(call *arrival) []*visit {
	heard := func(s *visit) bool { return call.echoes(s.Last()) }
	open := only(t.live, func(v *visit) bool { return !v.passed })
	for _, sibling := range slices.Backward(open) {
		senders := only(sibling.senders, func(s *visit) bool { return s.Agent != call.agent })
		if len(senders) == 0 {
			continue
		}
		parallel := sibling.Agent == call.agent || !sibling.idle(call)
		alsoSendsHere := func(s *visit) bool {
			return t.leads(s.Agent, call.agent) || !t.leads(sibling.Agent, call.agent) && heard(s)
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
		hasReturned := v.thread.parent != nil && (v.thread.owes == nil || v.thread.owes.Receiver != nil)
		mayHaveSent := v.Agent != call.agent && v.idle(call) && !hasReturned
		if later && mayHaveSent {
			latest = []*visit{v}
		}
	}
	return t.beforeBranches(latest, call)
}

// beforeBranch returns v, or the visits before it if v is a branch beside this call. A fast
// branch can finish before a slow one starts, and only the declared edges tell that from a chain.
func (t *Tracker) beforeBranch(v *visit, call *arrival) []*visit {
	if t.leads(v.Agent, call.agent) || transfers(v.Last()) {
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
	for s := v; len(s.senders) > 0 && !t.leads(s.Agent, call.agent) && s.Agent != call.agent; s = s.senders[0] {
		for _, p := range s.senders {
			if p.handedTo(call.agent) > 0 || !t.leads(p.Agent, call.agent) {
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
