package flow

import (
	"slices"

	"github.com/fumbleprof/fumble/traces"
)

// A thread is the calls of one copy of an agent.
type thread struct {
	number    int
	agent, id string
	opening   []traces.Message // the context of its first call
	calls     []*traces.Call
	visit     *visit // the latest

	// A child has a parent, and the errand that it last took from that. It owes what its latest call replied.
	parent   *thread
	errand   *errand
	brief    *Crossing
	owes     *debt
	children []*thread
	// started has the ids of the tool calls that its children took.
	started map[string]bool

	// cut is its latest compaction.
	cut *Crossing

	// owed are the debts to this thread, and unsettled those of them whose words it has not had.
	owed, unsettled []*debt
	// news has what each of its calls newly held, for as long as any debt was unsettled.
	news []*arrival
}

// A visit is a stretch of a thread. The next begins when something crosses to the thread.
type visit struct {
	*traces.Visit
	thread *thread
	// senders and receivers are those that control came from and went to.
	senders, receivers []*visit
	// unheard are senders that were taken along with others, and whose reply is not here.
	// Either it was lost, or it is bound for another receiver that has yet to start.
	unheard []*visit
	// passed says that control has gone on from here.
	passed bool
}

func (t *Tracker) newThread(next *arrival) *thread {
	th := &thread{number: len(t.threads) + 1, agent: next.agent, id: next.ThreadID(), opening: next.context}
	th.started = map[string]bool{}
	if t.ofAgent[th.agent] == nil && !slices.Contains(t.known, th.agent) {
		t.known = nil
	}
	t.threads, t.ofAgent[th.agent] = append(t.threads, th), append(recent(t.ofAgent[th.agent]), th)
	if th.id != "" {
		t.ofID[th.id] = th
	}
	return th
}

// recent leaves out the oldest of the threads that gave control away, as each round of a long loop leaves one.
func recent(copies []*thread) []*thread {
	const most = 16 // more than are likely to take turns side by side
	isOver := func(th *thread) bool { return th.visit.passed && th.id == "" && len(th.unsettled) == 0 }
	if len(copies) > most && isOver(copies[0]) {
		return copies[1:]
	}
	return copies
}

func (t *Tracker) newVisit(th *thread, next *arrival, senders []*visit) {
	t.visited[th.agent]++
	v := &visit{Visit: &traces.Visit{Agent: th.agent, Number: t.visited[th.agent], Thread: th.number}, thread: th, senders: senders}
	if th.visit != nil {
		if senders == nil && !th.visit.passed { // it kept control, so that still comes from the same place
			v.senders = th.visit.senders
		}
		v.Before, th.visit.passed = th.visit.Visit, true
	}
	for _, s := range senders {
		s.receivers = append(s.receivers, v)
		if len(senders) > 1 && isFinal(s.Last()) && !next.repeats(s.Last()) {
			v.unheard = append(v.unheard, s)
		}
	}
	th.visit, t.visits = v, append(t.visits, v)
	t.live = slices.DeleteFunc(t.live, (*visit).spent)
	if th.parent == nil {
		t.live = append(t.live, v)
	}
}

func (th *thread) last() *traces.Call { return th.visit.Last() }

// working reports whether the thread is in the middle of its work: it has neither replied nor given control away.
func (th *thread) working(at *arrival) bool {
	last := th.last()
	hasStopped := th.visit.idle(at) && (isFinal(last) || transfers(last))
	hasReturned := th.owes != nil && th.owes.settled // through a tool of any name
	return !th.visit.passed && !hasStopped && !hasReturned
}

// expects reports whether a child has yet to be heard from.
func (th *thread) expects() bool {
	return slices.ContainsFunc(th.children, func(child *thread) bool {
		return child.parent == th && (child.owes == nil || !child.owes.hadItsChance())
	})
}

// goOn takes back what the thread seemed to owe, if it had not stopped after all:
// it was running a tool, trying again, or writing a summary for itself.
func (th *thread) goOn(call *arrival, woken bool) {
	d := th.owes
	if d == nil {
		return
	}
	th.owes = nil
	wasWaiting := th.expects() && !call.compacts()
	hadReplied := isFinal(d.SentBy) && (d.settled || wasWaiting)
	if !woken && !hadReplied {
		d.cancel()
	}
}

func (th *thread) adopt(child *thread, e *errand) {
	if child.parent != th {
		th.children = append(th.children, child)
	}
	child.parent, child.errand = th, e
	if id := e.tool.CallID; id != "" {
		th.started[id] = true
	}
}

// handOver gives control to a thread, which takes on any return that the visit's own thread owed.
func (v *visit) handOver(to *thread) {
	from := v.thread
	v.passed = true
	if from.owes != nil {
		from.owes.cancel()
	}
	if from.parent != nil && from.parent != to {
		from.parent.adopt(to, from.errand)
	}
	from.parent, from.owes = nil, nil
}

// idle reports whether the visit's last call had ended when call began.
func (v *visit) idle(call *arrival) bool { return endedBy(v.Last(), call.Start) }

// replied reports whether the visit had ended in a reply when call began.
func (v *visit) replied(call *arrival) bool { return v.idle(call) && isFinal(v.Last()) }

// spent reports whether the visit has no more control to give.
func (v *visit) spent() bool { return v.thread.parent != nil || v.passed && len(v.unheard) == 0 }

// handedTo counts the agent's visits that got control from this one.
func (v *visit) handedTo(agent string) int {
	return len(only(v.receivers, func(r *visit) bool { return r.Agent == agent }))
}
