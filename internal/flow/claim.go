package flow

import (
	"cmp"
	"slices"

	"github.com/fumbleprof/fumble/internal/text"
)

// A claim is how strongly the record says that a call got its work from an errand.
type claim int

const (
	noClaim claim = iota
	// byElimination: its thread waits for a tool, and nothing else explains the call.
	byElimination
	// byKind: it is a tool that starts agents, or the edge is declared.
	byKind
	byName
	byWords
	// byStatement: a header or a span names the parent.
	byStatement
)

type claimed struct {
	placement
	claim claim
}

// errandFor returns the errand with the best claim to a call that opens a thread, or that wakes the given one.
func (t *Tracker) errandFor(call *arrival, woken *thread) claimed {
	errands, isStated := t.errands, false
	if woken == nil {
		errands, isStated = t.statedErrands(call)
	}
	var best []*errand
	strongest := noClaim
	for _, e := range errands {
		if e.visit.thread == woken {
			continue
		}
		switch c := t.claimOf(e, call, woken); {
		case c > strongest:
			best, strongest = []*errand{e}, c
		case c == strongest && c > noClaim:
			best = append(best, e)
		}
	}
	if best == nil {
		return claimed{}
	}
	if isStated {
		strongest = byStatement
	}
	return claimed{t.choose(best, call), strongest}
}

// statedErrands returns the errands of the parent that a header or a span names, or else all.
func (t *Tracker) statedErrands(call *arrival) (errands []*errand, isStated bool) {
	if parent := t.ofID[call.ParentID()]; parent != nil {
		errands = only(t.errands, func(e *errand) bool { return e.visit.thread == parent })
		return prefer(errands, func(e *errand) bool { return e.tool.CallID == call.Errand }), true
	}
	if call.Caller != "" {
		errands = only(t.errands, func(e *errand) bool { return e.call.Agent == call.Caller && !e.answered() })
	}
	if errands == nil {
		return t.errands, false
	}
	return errands, true
}

func (t *Tracker) claimOf(e *errand, call *arrival, woken *thread) claim {
	isNew := func(words string) bool {
		return !e.used[[2]string{call.agent, words}] && call.newlySaid().holdsOpening(words)
	}
	here := only(e.words(), isNew)
	hasOwnWords := slices.ContainsFunc(here, func(words string) bool { return !slices.Contains(e.copied(), words) })
	toItself, taken := e.visit.Agent == call.agent, len(e.takers) > 0
	named := !taken && namesAmong(*e.tool, call.agent, t.knownAgents)
	isForAnother := func() bool { return !named && t.namesAnother(e, call.agent) }
	isCurrent := func() bool { return !t.outdated(e, call) && !isForAnother() }
	// Its words may be passed on by the receiver, or come back in a summary.
	hasMoreToGive := len(e.used) == 0 && hasOwnWords
	isDone := taken && e.answered() && !hasMoreToGive
	isToParent := woken != nil && e.visit.thread.parent == woken
	isReturn := isToParent && e.kind == plainTool && e.message == nil
	startsCopy := e.kind == startTool && !taken
	switch {
	case toItself && !startsCopy, isReturn:
		return noClaim
	case woken == nil && e.message != nil && e.kind == writeTool:
		return byElimination
	case isDone, woken != nil && !t.mayWake(e, woken, hasOwnWords):
		return noClaim
	case hasOwnWords && !toItself && isCurrent():
		return byWords
	case slices.ContainsFunc(e.takers, func(th *thread) bool { return th.agent == call.agent }):
		return byElimination
	case hasOwnWords && toItself, woken != nil && t.addresses(e, woken):
		return byName
	case taken:
		return byElimination
	case e.pointsAt(call, named):
		return byName
	case isForAnother():
		return noClaim
	}
	return t.faintClaim(e, call, here != nil, named)
}

// pointsAt reports whether an errand that nobody has taken is for the call's agent, by its name or its result.
func (e *errand) pointsAt(call *arrival, named bool) bool {
	switch {
	case e.kind == startTool:
		return named
	case e.answered(), e.kind == writeTool:
		return false
	}
	return named || e.kind == transferTool && call.hasResult(*e.tool, e.call)
}

// faintClaim is for an errand that nobody has taken, and that is not plainly for any agent.
func (t *Tracker) faintClaim(e *errand, call *arrival, hasCopiedWords, named bool) claim {
	isOpen := !e.answered() || e.kind != plainTool
	isDeclared := t.spells(e.visit.Agent, call.agent)
	awaitsIt := isDeclared && !e.answered()
	mayGiveWork := hasCopiedWords || named || e.kind != plainTool
	switch {
	case e.message != nil:
		return byElimination
	case isOpen && mayGiveWork, awaitsIt, named && e.namesAgent():
		return byKind
	case isOpen, named, isDeclared && len(e.words()) > 0:
		return byElimination
	}
	return noClaim
}

// mayWake reports whether the errand could be meant for a thread that had stopped.
func (t *Tracker) mayWake(e *errand, th *thread, hasWords bool) bool {
	switch {
	case hasWords:
		return true
	case e.message != nil && len(th.news) > e.message.since: // it has had its turn
		return false
	case t.addresses(e, th):
		return true
	case e.call.Start.Before(th.last().Start) && e.kind != transferTool:
		return false
	}
	return th.parent == nil || th.parent == e.visit.thread || e.kind == transferTool
}

// outdated reports whether an ordinary tool's words are here only because its thread has since handed everything on.
func (t *Tracker) outdated(e *errand, call *arrival) bool {
	last := e.visit.thread.last()
	ended := endedBy(last, call.Start)
	if e.kind != transferTool && ended && transfers(last) {
		return true
	}
	gaveWay := ended && isFinal(last) || e.visit.thread.visit.passed
	isMeantForIt := e.namesAgent() && names(*e.tool, call.agent) && !call.echoes(last)
	hasRun := e.answered() && e.kind == plainTool
	return hasRun && gaveWay && !isMeantForIt
}

func (t *Tracker) namesAnother(e *errand, agent string) bool {
	return slices.ContainsFunc(t.knownAgents(), func(other string) bool {
		return other != agent && other != e.visit.Agent && namesAmong(*e.tool, other, t.knownAgents)
	})
}

// yields reports whether one of the replies explains a call better than the errand does. A to-do list delegates nothing.
func (t *Tracker) yields(e *errand, replies []*visit, call *arrival) bool {
	isDeclared := t.spells(e.visit.Agent, call.agent)
	mayDelegate := e.kind != plainTool || e.namesAgent()
	return slices.ContainsFunc(replies, func(v *visit) bool {
		alsoDeclared := t.spells(v.Agent, call.agent)
		switch {
		case isDeclared != alsoDeclared && (alsoDeclared || mayDelegate):
			return alsoDeclared
		case call.echoes(v.Last()):
			return true
		}
		isNewer := v.thread != e.visit.thread && v.Last().End.After(e.call.End)
		if e.kind == plainTool {
			return alsoDeclared || isNewer
		}
		return isNewer && e.answered()
	})
}

// choose settles a tie. Of one thread's errands, the earliest is taken up first.
func (t *Tracker) choose(errands []*errand, call *arrival) placement {
	if len(errands) > 1 {
		errands = most(errands, func(e *errand) int { return call.newlySaid().longest(e.words()) })
		errands = prefer(errands, func(e *errand) bool { return len(e.takers) == 0 })
		errands = prefer(errands, func(e *errand) bool { return namesAmong(*e.tool, call.agent, t.knownAgents) })
		errands = prefer(errands, func(e *errand) bool { return e.kind == startTool || e.kind == transferTool })
		errands = prefer(errands, func(e *errand) bool { return t.declares(e.visit.Agent, call.agent) })
		errands = most(errands, func(e *errand) int { return e.likeness(call) })
		errands = prefer(errands, func(e *errand) bool { return !e.answered() })
	}
	p := placement{errand: errands[0]}
	if other := lastOf(errands, func(e *errand) bool { return e.visit.Agent != p.errand.visit.Agent }); other != nil {
		p.unsure = "the record does not show whether " + p.errand.visit.Agent + " or " + other.visit.Agent + " sent it"
	}
	return p
}

// most returns the elements with the highest measure.
func most[T any](list []T, measure func(T) int) (best []T) {
	highest := -1
	for _, element := range list {
		switch n := measure(element); cmp.Compare(n, highest) {
		case 1:
			best, highest = []T{element}, n
		case 0:
			best = append(best, element)
		}
	}
	return best
}

// likeness is how much of the errand, which may be nil, is in the call's request: its text from the start, and its words.
func (e *errand) likeness(call *arrival) int {
	if e == nil {
		return 0
	}
	request := text.Topic(call.request())
	return call.newlySaid().longest(e.words()) + len(only(text.Topic(e.tool.Text), func(word string) bool { return slices.Contains(request, word) }))
}
