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

	takers []*thread
	// used has the words that each agent has taken it up by, since one call may list work for several copies.
	used map[[2]string]bool
	// message is what it owes, if it addresses a thread that is at work.
	message *debt
}

func (t *Tracker) addErrands(v *visit, call *traces.Call) {
	if finishes(call) {
		return
	}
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
	return e.kind == plainTool && len(from.calls) > e.age+patience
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
	if givesWork || addressesIn(*e.tool) == nil || len(e.words()) == 0 {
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
	return strings.FieldsFunc(s, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit) && r != '-' && r != '_' })
}
