package flow

import (
	"slices"
	"strings"
	"sync"
	"unicode"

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
	// namesAgent says that it names another agent, and is no to-do list or wait.
	namesAgent func() bool
	// written says that it is in the reply's text, so that its result is too.
	written bool

	takers []*thread
	// used has the words that each agent has taken it up by, since one call may list work for several copies.
	used map[[2]string]bool
	// message is what it owes, if it addresses a thread that is at work.
	message *debt
}

func (t *Tracker) addErrands(v *visit, call *traces.Call) {
	tools := actions(call)
	if finishes(tools) {
		return
	}
	given := &arrival{context: call.Context, texts: t.texts}
	age := len(v.thread.calls) - (len(v.Calls) - 1 - slices.Index(v.Calls, call))
	for i, tool := range tools {
		e := &errand{tool: &tools[i], call: call, visit: v, kind: kindOf(tool.Tool), age: age, written: ToolCalls(call.Output) == nil}
		if t.starters[tool.Tool] {
			e.kind = startTool
		}
		e.words = sync.OnceValue(func() squeezed { return t.texts.prose(tool) })
		e.copied = sync.OnceValue(func() squeezed { return only(e.words(), given.said().holds) })
		e.namesAgent = sync.OnceValue(func() bool { return !hasWord(tool.Tool, "idle") && t.namesAnother(e, v.Agent) })
		t.errands = append(t.errands, e)
		if to := t.addressee(e); to != nil {
			e.message = t.owe(v, call, to, e)
		}
	}
}

// learnStarter takes a tool that has named a new child, and started it, to start agents, whatever it is called.
func (t *Tracker) learnStarter(e *errand, child *thread) {
	runsCode := slices.ContainsFunc(t.texts.layers(e.tool.Text), func(l squeezedLayer) bool { return l.quoted != nil })
	startedByName := child.parent == e.visit.thread && names(*e.tool, child.agent)
	if e.kind != plainTool || runsCode || !startedByName {
		return
	}
	t.starters[e.tool.Tool] = true
	for _, other := range only(t.errands, func(other *errand) bool { return other.tool.Tool == e.tool.Tool }) {
		other.kind = startTool
		if other.message != nil && !other.message.settled {
			other.message.cancel()
			other.message = nil
		}
	}
}

// answered reports whether its thread has gone on.
func (e *errand) answered() bool { return len(e.visit.thread.calls) > e.age }

// spent lets an errand that starts or names an agent wait for good, as a queued child may.
func (e *errand) spent() bool {
	const patience = 3 // calls of its own thread
	from := e.visit.thread
	hasReturned := from.owes != nil && from.owes.settled
	switch {
	case e.kind == plainTool && hasReturned:
		return true
	case !e.answered():
		return false
	case e.kind == transferTool, len(e.takers) > 0 && len(e.used) >= len(e.words()):
		return true
	}
	mayBeQueued := func() bool { return len(e.takers) == 0 && e.namesAgent() && len(e.words()) > 0 }
	return e.kind == plainTool && len(from.calls) > e.age+patience && !mayBeQueued()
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
	takesCallersPlace := seesResult && call.ThreadID() == "" && !e.answered()
	isAnothersChild := th.parent != nil && th.parent != from
	leadsItsOwn := th.parent == nil && len(th.children) > 0
	switch {
	case e.kind == transferTool || takesCallersPlace:
		e.visit.handOver(th)
	case !isAnothersChild && !leadsItsOwn:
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

// addressee returns the thread at work that the errand writes to over a declared edge, or nil.
func (t *Tracker) addressee(e *errand) *thread {
	givesWork := e.kind == startTool || e.kind == transferTool
	arguments := argumentsOf(*e.tool, anyKey)
	hasShortBody := len(arguments) > 1 && !hasWord(e.tool.Tool, "idle")
	saysSomething := hasShortBody || arguments != nil && len(e.words()) > 0
	if givesWork || !saysSomething {
		return nil
	}
	at := &arrival{Call: &traces.Call{Start: e.call.End}}
	return lastOf(t.threads, func(th *thread) bool {
		isAddressed := t.declares(e.visit.Agent, th.agent) && t.addresses(e, th)
		return isAddressed && (th.working(at) || th.expects())
	})
}

// addresses reports whether the errand names the thread: by its agent, its id, or the name that it was started under.
func (t *Tracker) addresses(e *errand, th *thread) bool {
	isItsName := func(value string) bool { return strings.EqualFold(value, th.agent) || value == th.id }
	isItsID := func(value string) bool {
		return len(value) < opening && hasDigit(value) && th.isCalled(value)
	}
	if e.kind == startTool {
		return false
	}
	if slices.ContainsFunc(addressesIn(*e.tool), func(value string) bool { return isItsName(value) || th.isCalled(value) }) {
		return true
	}
	// Under any other key, a name that it was started under could be any word.
	isPlainly := func(value string) bool { return isItsName(value) || isItsID(value) }
	return slices.ContainsFunc(argumentsOf(*e.tool, anyKey), isPlainly) && !hasWord(e.tool.Tool, "idle")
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
	return strings.FieldsFunc(s, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit) && r != '-' && r != '_' })
}
