package flow

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/traces"
)

// compaction returns the crossing from a thread to itself, if that edge is declared and the call has dropped history.
func (t *Tracker) compaction(th *thread, call *arrival) []*Crossing {
	// With no edge declared, all that the record states are of interest.
	if isAskedFor := t.spells(th.agent, th.agent) || call.Compacted && len(t.Declared) == 0; call.before == nil || !isAskedFor {
		return nil
	}
	// One call with the thread's prompt and without its history may turn out to have been a side question.
	side := th.cut
	if side != nil && (call.API == traces.Transcript || side.Receiver != th.visit.Visit || len(th.visit.Calls) > 1) {
		side = nil
	}
	if side != nil && call.extends(side.SentBy) {
		side.retracted = true
		return nil
	}
	startsAgain := sameTexts(call.context, th.opening)
	if startsAgain || !call.compacts() {
		return nil
	}
	c := t.leave(th.visit, call.before, th.agent)
	c.Via, c.Sent, th.cut = traces.ViaCompaction, t.summary(th, call), c
	askedForSummary := len(WithoutPrompt(call.before.Context)) == 1 && isFinal(call.before) && len(c.Sent) > 0
	if side != nil && askedForSummary {
		side.retracted, c.Held = true, side.Held
	}
	return []*Crossing{c}
}

// goesOnFromSummary reports whether the call has a summary in place of the history of a thread that still owes its return.
func (t *Tracker) goesOnFromSummary(th *thread, call *arrival) bool {
	if stillOwes := th.owes != nil && !th.owes.settled; !stillOwes || !call.compacts() {
		return false
	}
	summary := &traces.Call{Output: t.summary(th, call)}
	return call.repeats(summary)
}

// summary returns what was written to stand for the history that the call lacks. It is empty if that was only cut.
func (t *Tracker) summary(th *thread, call *arrival) []traces.Message {
	if helpers := t.summaries(th, call); helpers != nil {
		return prefer(helpers, call.repeats)[0].Output
	}
	isNewlyHere := func(helper *traces.Call) bool { return endedBy(helper, call.Start) && call.newlyRepeats(helper) }
	if early := lastOf(t.aside, isNewlyHere); early != nil {
		return early.Output
	}
	// An ordinary reply stays with what it answered, and a summary does not.
	asked := call.before.Context[max(len(call.before.Context)-1, 0):]
	staysAsked := len(asked) > 0 && slices.ContainsFunc(call.context, func(m traces.Message) bool { return sameText(m, asked[0]) })
	isInArguments := func(tool traces.Part) bool {
		return slices.ContainsFunc(t.texts.prose(tool), func(words string) bool { return len(words) >= opening && call.said().holdsOpening(words) })
	}
	if !staysAsked && (isFinal(call.before) || slices.ContainsFunc(ToolCalls(call.before.Output), isInArguments)) {
		return call.before.Output
	}
	return []traces.Message{}
}

// newlyRepeats is repeats, for a reply of some length that the thread did not hold before.
func (a *arrival) newlyRepeats(earlier *traces.Call) bool {
	return a.gained(a.texts.passages("", partsOf(earlier.Output, traces.Text)...), a.before)
}

// Retracted says, of each compaction that a live trial opens on the edge, whether the calls after it took it back.
func (g *Graph) Retracted(edge traces.Edge) (retracted []bool) {
	for _, c := range only(g.opened, func(c *Crossing) bool { return c.Edge == edge }) {
		retracted = append(retracted, c.retracted)
	}
	return retracted
}

// compacts reports whether the call lacks some of the history that the one before it had.
// A prompt may change, reasoning is often left out, and a last line such as a clock is not history.
func (a *arrival) compacts() bool {
	if a.API == traces.Transcript {
		return a.Compacted
	}
	if a.Opaque || a.before.Opaque {
		return a.Opaque && !a.before.Opaque
	}
	history := partsIn(WithoutPrompt(a.before.Context[a.common():]))
	n := len(history)
	hasMore := n > 1 || len(WithoutPrompt(a.before.Context[:a.common()])) > 0
	if n > 0 && hasMore && history[n-1].Kind == traces.Text {
		history = history[:n-1]
	}
	now := PartsOf(a.context[a.common():])
	return slices.ContainsFunc(history, func(p traces.Part) bool {
		isKept := func(m traces.Message) bool { return strings.Contains(m.Text(), strings.TrimSpace(p.Text)) }
		isHistory := p.Kind != traces.Thinking && !isPreamble(p)
		return isHistory && !now.Has(p) && !slices.ContainsFunc(a.context, isKept)
	})
}
