package flow

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// An errand is a tool call, which may turn out to give another agent work.
type errand struct {
	tool  *traces.Part
	call  *traces.Call
	visit *visit
	kind  toolKind
	// age is how many calls its thread had made, itself included.
	age int
	// words are its arguments that are prose, squeezed, and copied those of them that its thread was given.
	words, copied func() squeezed

	takers []*thread
	// used has the words that each agent has taken it up by, since one call may list work for several copies.
	used map[[2]string]bool
	// message is what it owes, if it addresses a thread that is at work.
	message *debt
}

func (t *Tracker) addErrands(v *visit, call *traces.Call) {
	given := &arrival{context: call.Context, texts: t.texts}
	age := len(v.thread.calls) - (len(v.Calls) - 1 - slices.Index(v.Calls, call))
	for _, m := range call.Output {
		for i, part := range m.Parts {
			if part.Kind != traces.ToolCall {
				continue
			}
			e := &errand{tool: &m.Parts[i], call: call, visit: v, kind: kindOf(part.Tool), age: age}
			e.words = sync.OnceValue(func() squeezed { return t.texts.prose(part) })
			e.copied = sync.OnceValue(func() squeezed { return only(e.words(), given.said().holds) })
			t.errands = append(t.errands, e)
			if to := t.addressee(e); to != nil {
				e.message = t.owe(v, call, to, e)
			}
		}
	}
}

// answered reports whether its thread has gone on.
func (e *errand) answered() bool { return len(e.visit.thread.calls) > e.age }

// spent lets an errand of a kind that starts agents wait for good, as a queued child may.
func (e *errand) spent() bool {
	const patience = 3 // calls of its own thread
	switch {
	case !e.answered():
		return false
	case e.kind == transferTool, len(e.takers) > 0 && len(e.used) >= len(e.words()):
		return true
	}
	from := e.visit.thread
	hasReturned := from.owes != nil && from.owes.settled
	return e.kind == plainTool && (hasReturned || len(from.calls) > e.age+patience)
}

// take gives the errand to a thread. That becomes a child, unless control moves to it.
func (e *errand) take(th *thread, call *arrival) {
	from := e.visit.thread
	e.takers = append(e.takers, th)
	if e.used == nil {
		e.used = map[[2]string]bool{}
	}
	for _, words := range only(e.words(), call.said().holdsOpening) {
		e.used[[2]string{call.agent, words}] = true
	}
	if e.message != nil {
		e.message.cancel()
	}
	// A receiver that sees the tool's result goes on in its caller's place. A fork sees it too, and has an id.
	seesResult := call.hasResult(*e.tool, e.call) && (e.tool.CallID != "" || PartsOf(call.context).Has(*e.tool))
	movesControl := e.kind == transferTool || seesResult && call.ThreadID() == "" && !e.answered()
	isPeer := th.parent != nil && th.parent != from || len(th.children) > 0 && th.parent == nil
	switch {
	case movesControl:
		e.visit.handOver(th)
	case !isPeer:
		from.adopt(th, e)
	}
}

// swapGuess gives another errand of the same reply to a copy that took this one with none of its words, now that they have come.
func (t *Tracker) swapGuess(e *errand, call *arrival) {
	if len(e.takers) != 1 || len(e.used) > 0 || !slices.ContainsFunc(e.words(), call.said().holdsOpening) {
		return
	}
	guessed := e.takers[0]
	i := slices.IndexFunc(t.errands, func(other *errand) bool {
		return other.call == e.call && other.kind == e.kind && other.takers == nil && !t.namesAnother(other, guessed.agent)
	})
	if i < 0 || guessed.errand != e || guessed.brief == nil {
		return
	}
	other := t.errands[i]
	e.takers, other.takers, guessed.brief.Tool = nil, e.takers, other.tool
	e.visit.thread.adopt(guessed, other)
	if guessed.owes != nil {
		guessed.owes.answers = other
	}
}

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
	parent := t.ofID[call.ParentID()]
	var best []*errand
	strongest := noClaim
	for _, e := range t.errands {
		if from := e.visit.thread; from == woken || parent != nil && from != parent && woken == nil {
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
	if parent != nil && woken == nil {
		strongest = byStatement
	}
	return claimed{t.choose(best, call), strongest}
}

func (t *Tracker) claimOf(e *errand, call *arrival, woken *thread) claim {
	from, taken := e.visit.Agent, len(e.takers) > 0
	isNew := func(words string) bool {
		return !e.used[[2]string{call.agent, words}] && call.newlySaid().holdsOpening(words)
	}
	here := only(e.words(), isNew)
	fresh := slices.ContainsFunc(here, func(words string) bool { return !slices.Contains(e.copied(), words) })
	open := !e.answered() || e.kind != plainTool
	named := !taken && namesAmong(*e.tool, call.agent, t.knownAgents)
	switch {
	case from == call.agent && (e.kind != startTool || taken):
		return noClaim
	case woken == nil && e.message != nil && e.kind == writeTool:
		return byElimination
	case taken && e.answered() && (len(e.used) > 0 || !fresh):
		return noClaim // its words are passed on, or come back in a summary
	case woken != nil && !t.mayWake(e, woken, fresh):
		return noClaim
	case fresh && from != call.agent && !t.outdated(e, call) && (named || !t.namesAnother(e, call.agent)):
		return byWords
	case taken && slices.ContainsFunc(e.takers, func(th *thread) bool { return th.agent == call.agent }):
		return byElimination
	case fresh && from == call.agent, woken != nil && t.addresses(e, woken):
		return byName
	case taken:
		return byElimination
	case named && e.kind == startTool:
		return byName
	case !e.answered() && (named && e.kind != writeTool || call.hasResult(*e.tool, e.call) && e.kind == transferTool):
		return byName
	case t.namesAnother(e, call.agent) && !named:
		return noClaim
	case e.message != nil:
		return byElimination
	case open && (here != nil || named || e.kind != plainTool), !e.answered() && t.spells(from, call.agent):
		return byKind
	case open, named:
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
	gaveWay := ended && isFinal(last) || e.visit.passed
	return e.answered() && e.kind == plainTool && gaveWay
}

func (t *Tracker) namesAnother(e *errand, agent string) bool {
	return slices.ContainsFunc(t.knownAgents(), func(other string) bool {
		return other != agent && other != e.visit.Agent && namesAmong(*e.tool, other, t.knownAgents)
	})
}

// yields reports whether one of the replies explains a call better than the errand does. A to-do list delegates nothing.
func (t *Tracker) yields(e *errand, replies []*visit, call *arrival) bool {
	isDeclared := t.spells(e.visit.Agent, call.agent)
	return slices.ContainsFunc(replies, func(v *visit) bool {
		alsoDeclared := t.spells(v.Agent, call.agent)
		switch {
		case isDeclared != alsoDeclared && (alsoDeclared || e.kind != plainTool):
			return alsoDeclared
		case call.echoes(v.Last()):
			return true
		}
		isNewer := v.thread != e.visit.thread && v.Last().End.After(e.call.End)
		return e.kind == plainTool && alsoDeclared || isNewer && (e.answered() || e.kind == plainTool)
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

// likeness counts the words of the errand, which may be nil, that are in the call's request.
func (e *errand) likeness(call *arrival) int {
	if e == nil {
		return 0
	}
	request := text.Topic(call.request())
	return len(only(text.Topic(e.tool.Text), func(word string) bool { return slices.Contains(request, word) }))
}

// addressee returns the thread at work that the errand writes to over a declared edge, or nil.
func (t *Tracker) addressee(e *errand) *thread {
	if e.kind == startTool || e.kind == transferTool || addressesIn(*e.tool) == nil || len(e.words()) == 0 {
		return nil
	}
	at := &arrival{Call: &traces.Call{Start: e.call.End}}
	return lastOf(t.threads, func(th *thread) bool {
		listens := th.working(at) || th.expects()
		return t.declares(e.visit.Agent, th.agent) && t.addresses(e, th) && listens
	})
}

// addresses reports whether the errand names the thread: by its agent, its id, or the name that it was started under.
func (t *Tracker) addresses(e *errand, th *thread) bool {
	return e.kind != startTool && slices.ContainsFunc(addressesIn(*e.tool), func(address string) bool {
		return strings.EqualFold(address, th.agent) || address == th.id || th.isCalled(address)
	})
}

func (th *thread) isCalled(name string) bool {
	if th.parent == nil {
		return false
	}
	return slices.Contains(addressesIn(*th.errand.tool), name) || slices.Contains(th.errand.receipt(), name)
}

// receipt returns the words of the errand's result. For a background child, one is its id.
func (e *errand) receipt() (words []string) {
	if !e.answered() {
		return nil
	}
	for _, result := range partsOf(e.visit.thread.calls[e.age].Context, traces.ToolResult) {
		if mayAnswer(result, *e.tool) {
			words = append(words, namesIn(result.Text)...)
		}
	}
	return words
}

func namesIn(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' })
}
