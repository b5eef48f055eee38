package flow

import (
	"maps"
	"slices"
	"time"

	"github.com/fumbleprof/fumble/traces"
)

// A Team is what a config says of a workflow's shape.
type Team struct {
	Agents   Agents
	Declared []traces.Edge
	// Always are the edges that are crossed in every trial in which both ends ran.
	Always []traces.Edge
}

// A Tracker takes one trial's calls in order of arrival, and returns the crossings that each opens. It never
// looks ahead, so a live trial and its stored record open the same ones. A call's words help to say who
// sent it, but are never needed: a handoff that lost everything is still a handoff.
type Tracker struct {
	Team

	// Unmatched holds the calls that no agent matched, and Ambiguous those that several did.
	Unmatched, Ambiguous []*traces.Call

	threads []*thread
	ofAgent map[string][]*thread
	ofID    map[string]*thread
	visits  []*visit
	visitOf map[*traces.Call]*visit
	visited map[string]int // by agent
	aside   []*traces.Call // those of no visit: a helper's, or not attributed

	inFlight []*traces.Call // those whose replies have not been looked at
	errands  []*errand      // those that a later call could still take up
	// live are the visits outside any child that a later call could still get control from.
	live   []*visit
	opened []*Crossing
	texts  squeezer
	known  []string
	// starters are the tools that have been seen to start an agent.
	starters map[string]bool

	// The user's turns are read from hearings when first needed. Those that handoffs gave stand in where there are none.
	hearings     []hearing
	turns, given []userTurn
	crossed      bool
}

// Add places a call. Its End and Output may be filled in later, once it has been answered.
func (t *Tracker) Add(call *traces.Call) []*Crossing { return t.add(call, call.Context) }

// add places a call by the context that its client sent, which a fault may since have changed.
func (t *Tracker) add(call *traces.Call, sent []traces.Message) []*Crossing {
	if t.visitOf == nil {
		t.ofAgent, t.ofID, t.starters = map[string][]*thread{}, map[string]*thread{}, map[string]bool{}
		t.visitOf, t.visited, t.texts = map[*traces.Call]*visit{}, map[string]int{}, squeezer{}
	}
	if call.Warmup {
		return nil
	}
	agent, ok := t.agentOf(call)
	if !ok {
		t.aside = append(t.aside, call)
		return nil
	}
	t.readReplies(func(earlier *traces.Call) bool { return endedBy(earlier, call.Start) })
	next := &arrival{Call: call, context: sent, agent: agent, texts: t.texts}
	p := t.place(next)
	crossings := t.enter(next, p)
	t.inFlight = append(t.inFlight, call)
	return crossings
}

// agentOf keeps a thread that bears an id with its agent, even once a summary has replaced what told it apart.
func (t *Tracker) agentOf(call *traces.Call) (agent string, ok bool) {
	agents := t.Agents.Matching(call)
	isHelper := len(agents) == 1 && agents[0].Helper
	if th := t.ofID[call.ThreadID()]; th != nil && !isHelper && t.Agents.toldByTask(th.agent) {
		return th.agent, true
	}
	switch len(agents) {
	case 0:
		t.Unmatched = append(t.Unmatched, call)
	case 1:
		return agents[0].Name, !isHelper
	default:
		t.Ambiguous = append(t.Ambiguous, call)
	}
	return "", false
}

// readReplies takes from each reply that has come the tool calls that it makes, and what it owes to whom.
func (t *Tracker) readReplies(hasCome func(*traces.Call) bool) {
	t.inFlight = slices.DeleteFunc(t.inFlight, func(call *traces.Call) bool {
		if !hasCome(call) {
			return false
		}
		v := t.visitOf[call]
		t.addErrands(v, call)
		if th := v.thread; th.parent != nil && th.last() == call {
			th.owes = t.owe(v, call, th.parent, nil)
		}
		return true
	})
	t.errands = slices.DeleteFunc(t.errands, (*errand).spent)
}

// endedBy allows for a trace that has a call's reply and no time for it.
func endedBy(call *traces.Call, at time.Time) bool {
	return (!call.End.IsZero() || call.Output != nil) && !call.End.After(at)
}

// enter puts the call where it was placed, and returns all that crosses with it.
func (t *Tracker) enter(next *arrival, p placement) []*Crossing {
	th := p.thread
	if th == nil {
		th = t.newThread(next)
	} else {
		next.before = th.last()
	}
	crossings := t.takeOver(th, next, p)
	// What comes while a thread sums up its history does not wake it, since it had not stopped.
	woken := len(crossings) > 0 && !t.goesOnFromSummary(th, next)
	th.goOn(next, woken)
	if !woken {
		crossings = append(crossings, t.compaction(th, next)...)
	}
	crossings = append(crossings, th.settle(next)...)
	if th.visit == nil || th.visit.passed || len(crossings) > 0 {
		crossings = append(crossings, t.dependencies(next, crossings)...)
		t.newVisit(th, next, p.senders)
	}
	v := th.visit
	v.Calls, t.visitOf[next.Call], th.calls = append(v.Calls, next.Call), v, append(th.calls, next.Call)
	for _, c := range crossings {
		c.arrive(v, next)
	}
	t.listen(th, next, crossings)
	return crossings
}

// takeOver returns the crossings by which the call got its work, and settles whose child its thread is.
func (t *Tracker) takeOver(th *thread, next *arrival, p placement) (crossings []*Crossing) {
	if e := p.errand; e != nil {
		t.swapGuess(e, next)
		e.take(th, next)
		if th.visit == nil {
			t.learnStarter(e, th)
		}
		if e.visit.Agent == th.agent {
			return nil // an edge from an agent to itself is its compaction
		}
		c := t.leave(e.visit, e.call, th.agent)
		c.Tool, c.Unsure, c.Delegated = e.tool, p.unsure, th.parent == e.visit.thread
		th.brief = c
		return []*Crossing{c}
	}
	for _, v := range p.senders {
		v.handOver(th)
		crossings = append(crossings, t.leave(v, v.Last(), th.agent))
	}
	return crossings
}

// leave returns a crossing that has yet to arrive.
func (t *Tracker) leave(from *visit, call *traces.Call, to string) *Crossing {
	c := leaving(from, call, to)
	t.opened = append(t.opened, c)
	return c
}

func leaving(from *visit, call *traces.Call, to string) *Crossing {
	return &Crossing{Handoff: traces.Handoff{
		Edge: traces.Edge{From: from.Agent, To: to}, At: call.End, Via: traces.ViaModel,
		Sender: from.Visit, SentBy: call, Held: call.Context, Sent: call.Output,
	}}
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

// finish returns all the crossings, once the trial is over.
func (t *Tracker) finish() []*Crossing {
	t.readReplies(func(*traces.Call) bool { return true })
	standing := only(t.opened, func(c *Crossing) bool { return !c.retracted && slices.Contains(c.Receiver.Senders, c.Sender) })
	for _, th := range t.threads {
		standing = append(standing, t.closeDebts(th)...)
	}
	standing = append(standing, t.untaken()...)
	return append(standing, t.unmet(standing)...)
}

// knownAgents lists every agent that a tool call could name.
func (t *Tracker) knownAgents() []string {
	if t.known == nil {
		all := slices.Collect(maps.Keys(t.ofAgent))
		for _, a := range t.Agents {
			if !a.Helper {
				all = append(all, a.Name)
			}
		}
		for _, e := range t.Declared {
			all = append(all, e.From, e.To)
		}
		slices.Sort(all)
		t.known = slices.DeleteFunc(slices.Compact(all), func(name string) bool { return name == "*" })
	}
	return t.known
}

func (t Team) declares(from, to string) bool {
	covers := func(e traces.Edge) bool { return e.Covers(traces.Edge{From: from, To: to}) }
	return from != to && slices.ContainsFunc(t.Declared, covers)
}

// leads is declares, but leaves out "*" where the config spells out where the one sends and whence the other receives.
func (t Team) leads(from, to string) bool {
	sends := slices.ContainsFunc(t.Declared, func(e traces.Edge) bool { return e.From == from && e.To != "*" })
	receives := slices.ContainsFunc(t.Declared, func(e traces.Edge) bool { return e.To == to && e.From != "*" })
	bothAreSpelled := sends && receives
	return t.declares(from, to) && (t.spells(from, to) || !bothAreSpelled)
}

// spells is declares without "*", which says nothing of a workflow's shape.
func (t Team) spells(from, to string) bool {
	return to != "*" && slices.Contains(t.Declared, traces.Edge{From: from, To: to})
}
