package flow

import (
	"slices"

	"github.com/fumbleprof/fumble/traces"
)

// A placement says which thread a call belongs to, or nil for a new one, and where its work came from:
// a tool call, the visits that gave it control, or neither.
type placement struct {
	thread  *thread
	errand  *errand
	senders []*visit
	// unsure says why another agent's tool call may as well be the one.
	unsure string
}

// place tries the evidence from the strongest down. docs/methods.md gives the same order in words.
func (t *Tracker) place(call *arrival) placement {
	copies := t.copiesFor(call)
	if th := t.continued(call, copies); th != nil {
		return t.wake(th, call)
	}
	asked := t.errandFor(call, nil)
	// Two briefs may open alike, or both be lost, so a restart must read more like its own errand than another's.
	onlyWaits := asked.claim == byKind && asked.errand.kind == plainTool && len(asked.errand.words()) == 0
	hasRival := asked.claim >= byKind && !onlyWaits
	restarted := lastOf(copies, func(th *thread) bool {
		return call.restarts(th) && (!hasRival || th.errand.likeness(call) > asked.errand.likeness(call))
	})
	if asked.claim >= byWords && restarted == nil {
		return asked.placement
	}
	if th := t.recalled(call, copies, asked.claim); th != nil {
		return t.wake(th, call)
	}
	if restarted != nil {
		return placement{thread: restarted}
	}
	if asked.claim >= byName {
		return asked.placement
	}
	ready, heirs := t.ready(call), t.childrenThatHandOn(call)
	replies := slices.Concat(ready, t.siblingSenders(call))
	if slices.ContainsFunc(heirs, func(v *visit) bool { return call.repeats(v.Last()) }) {
		return placement{senders: heirs}
	}
	if asked.claim >= byKind && !t.yields(asked.errand, replies, call) {
		return asked.placement
	}
	explains := func(v *visit) bool { return t.spells(v.Agent, call.agent) && v.handedTo(call.agent) == 0 }
	if heirs != nil && !slices.ContainsFunc(replies, explains) {
		return placement{senders: heirs}
	}
	return t.placeByControl(call, copies, ready, asked)
}

// placeByControl is for a call that bears no sign of a thread, and none of a tool call.
func (t *Tracker) placeByControl(call *arrival, copies []*thread, ready []*visit, asked claimed) placement {
	idle := only(copies, func(th *thread) bool { return !th.visit.passed && th.visit.idle(call) })
	if from, _ := t.misplaced(call); from == nil {
		// A copy that control came to may have others beside it, which start while it runs a tool.
		isAlone := func(th *thread) bool { return call.Opaque || len(th.visit.senders) == 0 }
		goesOn := func(th *thread) bool {
			if th.parent != nil {
				return len(ready) == 0 && th.working(call)
			}
			return isAlone(th)
		}
		// Parallel copies overlap in time; one agent's stateless calls follow each other.
		isStateless := func(th *thread) bool {
			returned := th.owes != nil && th.owes.Receiver != nil
			return len(ready) == 0 && !returned && actions(th.last()) == nil
		}
		for _, sign := range []func(*thread) bool{goesOn, isStateless} {
			if th := lastOf(idle, sign); th != nil {
				return placement{thread: th}
			}
		}
	}
	// The returns that an agent is owed go to it, even if it comes back with none of its history.
	owed := lastOf(copies, func(th *thread) bool { return th.visit.idle(call) && len(th.unsettled) > 0 && th.parent == nil })
	switch senders := t.senders(call, ready); {
	case senders != nil || owed != nil:
		return placement{thread: owed, senders: senders}
	case asked.errand != nil:
		return asked.placement
	}
	return placement{senders: t.latestIdle(call)}
}

// copiesFor returns the threads that the call could go on with.
func (t *Tracker) copiesFor(call *arrival) []*thread {
	id := call.ThreadID()
	return only(t.ofAgent[call.agent], func(th *thread) bool { return th.id == id })
}

// continued returns the thread whose id the call bears, or whose last call it retries, answers or extends.
func (t *Tracker) continued(call *arrival, copies []*thread) *thread {
	if call.ThreadID() != "" {
		return lastOf(copies, func(*thread) bool { return true })
	}
	idle := only(copies, func(th *thread) bool { return th.visit.idle(call) })
	retried := func(th *thread) bool { return call.retries(th.last()) && !t.askedAgain(call, th) }
	answered := func(th *thread) bool { return call.answers(th.last()) }
	// Without ids, one copy's tool result looks like another's, and only the history tells them apart.
	answeredInPlace := func(th *thread) bool { return call.extends(th.last()) && answered(th) }
	extended := func(th *thread) bool {
		return call.extends(th.last()) && (call.followsReply(th.last()) || th.last().Error != "")
	}
	saidToGoOn := func(th *thread) bool { return call.Opaque && call.Agent != "" && !th.visit.passed }
	for _, rule := range []struct {
		among []*thread
		sign  func(*thread) bool
	}{
		{idle, retried}, {idle, answeredInPlace}, {idle, extended}, {idle, answered},
		{copies, answered}, // a trace's clocks may disagree, so an answer counts whatever the time
		{copies, saidToGoOn},
	} {
		if th := lastOf(rule.among, rule.sign); th != nil {
			return th
		}
	}
	return nil
}

// askedAgain reports whether a parent has answered the thread's failure with the same errand.
func (t *Tracker) askedAgain(call *arrival, th *thread) bool {
	asked := t.errandFor(call, nil)
	delegates := asked.claim >= byName || asked.claim == byKind && asked.errand.kind == startTool
	return delegates && asked.errand.visit.thread == th.parent && asked.errand.call.Start.After(th.last().End)
}

// recalled returns the thread whose last reply the call holds, or whose history a helper has summed up for it.
func (t *Tracker) recalled(call *arrival, copies []*thread, rival claim) *thread {
	idle := only(copies, func(th *thread) bool { return th.visit.idle(call) })
	holdsReply := func(th *thread) bool { return call.recalls(th.last()) }
	holdsSummary := func(th *thread) bool {
		return !th.visit.passed && slices.ContainsFunc(t.summaries(th, call), call.repeats)
	}
	// These may be in a new copy's brief too.
	mentionsTools := func(th *thread) bool {
		return rival < byKind && !th.visit.passed && (call.mentions(th.last()) || call.briefedBy(th.last()))
	}
	// Copies may share what a helper was shown, and only one at work needs a summary.
	worksFromSummary := func(th *thread) bool { return th.working(call) && holdsSummary(th) }
	for _, sign := range []func(*thread) bool{holdsReply, worksFromSummary, holdsSummary, mentionsTools} {
		if th := lastOf(idle, sign); th != nil {
			return th
		}
	}
	return nil
}

// wake finds the senders of a call that goes on with a thread. One that was at work has none.
func (t *Tracker) wake(th *thread, call *arrival) placement {
	p := placement{thread: th}
	// A child whose errand has a result may have stopped, though it last called a tool or failed.
	working, mayHaveStopped := th.working(call), th.owes != nil && th.owes.Receiver != nil
	if working && !mayHaveStopped {
		return p
	}
	call.before = th.last()
	asked, summed := t.errandFor(call, th), call.compacts()
	switch {
	case working && !asked.resumes(th, call):
	case summed && asked.errand != nil && asked.errand.message != nil: // it wrote a summary, and had not stopped
	case asked.wakes(th, summed):
		p = asked.placement
		p.thread = th
	case th.parent != nil:
	case th.visit.passed:
		p.senders = t.givesBack(th, call)
	default:
		// It kept control, so only another's new reply makes this a handoff.
		p.senders = only(t.ready(call), func(v *visit) bool {
			return v.Last().End.After(call.before.Start) && call.recalls(v.Last())
		})
	}
	return p
}

// wakes reports whether the claim is enough for a thread that had stopped. A call after a summary needs no other reason.
func (c claimed) wakes(th *thread, summed bool) bool {
	switch {
	case c.claim >= byWords, c.claim >= byName && th.visit.passed:
		return true
	case summed:
		return false
	case c.claim == byKind:
		return th.parent != nil && (c.errand.kind != plainTool || c.errand.tool.Tool == th.errand.tool.Tool)
	}
	return c.claim == byName
}

// resumes reports whether the claim is a later errand of the child's own parent, and the call has a new turn for it.
func (c claimed) resumes(th *thread, call *arrival) bool {
	if c.errand == nil || c.errand.visit.thread != th.parent || call.retries(th.last()) {
		return false
	}
	if th.last().Error != "" {
		return true
	}
	return c.errand.message == nil && c.claim >= byWords
}

// givesBack returns the visits from which control comes back to a thread that gave it away.
func (t *Tracker) givesBack(th *thread, call *arrival) []*visit {
	if heirs := t.childrenThatHandOn(call); heirs != nil {
		return heirs
	}
	if senders := t.senders(call, t.ready(call)); senders != nil || len(th.unsettled) > 0 {
		return senders
	}
	return t.latestIdle(call)
}

// childrenThatHandOn returns the children whose replies go to this call and not to their parent: a tool may run
// a whole chain. A parent passes words on too, so they count only while it waits for the tool's result.
func (t *Tracker) childrenThatHandOn(call *arrival) (children []*visit) {
	for _, th := range t.threads {
		d := th.owes
		hasReplyToGive := d != nil && d.Receiver == nil && isFinal(d.SentBy)
		if !hasReplyToGive || th.agent == call.agent || th.parent.agent == call.agent {
			continue
		}
		waits := th.errand != nil && !th.errand.answered()
		isDeclared := t.spells(th.agent, call.agent) && (waits || call.echoes(d.SentBy))
		if isDeclared || waits && call.repeats(d.SentBy) {
			children = append(children, th.visit)
		}
	}
	return children
}

// restarts reports whether the call starts an unfinished thread's work afresh.
func (a *arrival) restarts(th *thread) bool {
	n := len(a.context)
	if n == 0 || n != len(th.opening) || !sameText(a.context[n-1], th.opening[n-1]) {
		return false // as nearly all are, so that this costs little
	}
	unfinished := th.owes == nil || !isFinal(th.owes.SentBy) || th.owes.Receiver == nil
	if th.parent == nil {
		unfinished = th.visit.idle(a) && th.working(a)
	}
	return unfinished && sameTexts(WithoutPrompt(a.context), WithoutPrompt(th.opening))
}

func lastOf[T any](list []*T, is func(*T) bool) *T {
	for _, element := range slices.Backward(list) {
		if is(element) {
			return element
		}
	}
	return nil
}

// summaries returns the calls of helpers that were shown some of the thread's history since its last call.
func (t *Tracker) summaries(th *thread, call *arrival) (found []*traces.Call) {
	last := th.last()
	for _, helper := range slices.Backward(t.aside) {
		if helper.Start.Before(last.Start) {
			break
		}
		shown := t.texts.all(helper.Context)
		isShown := func(passage string) bool { return len(passage) >= minTelling && shown.holdsOpening(passage) }
		history := t.texts.all(t.withoutBoilerplate(WithoutPrompt(last.Context)))
		if endedBy(helper, call.Start) && slices.ContainsFunc(history, isShown) {
			found = append(found, helper)
		}
	}
	return found
}
