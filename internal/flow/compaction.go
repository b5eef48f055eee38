package flow

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/traces"
)

// compaction returns the crossing from a thread to itself, if that edge is declared and the call has dropped history.
func (t *Tracker) compaction(th *thread, call *arrival) []*Crossing {
	if call.before == nil || !t.spells(th.agent, th.agent) || !call.compacts() {
		return nil
	}
	if sameTexts(call.context, th.opening) {
		return nil // it starts again, with all that it was given
	}
	c := t.leave(th.visit, call.before, th.agent)
	c.Via = traces.ViaCompaction
	if !isFinal(call.before) {
		c.Sent = []traces.Message{}
	}
	if helpers := t.summaries(th, call); helpers != nil {
		c.Sent = prefer(helpers, call.repeats)[0].Output
	}
	return []*Crossing{c}
}

// compacts reports whether the call lacks some of the history that the one before it had.
// A prompt may change, reasoning is often left out, and a last line such as a clock is not history.
func (a *arrival) compacts() bool {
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
