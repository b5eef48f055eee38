package flow

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fumbleprof/fumble/traces"
)

// Source returns the messages in which an item with `every` finds its values at c, and why the record may lack some.
// In is "held", "sent", or anything else for the user's turns.
func (t *Tracker) Source(c *Crossing, in string) (messages []traces.Message, incomplete string) {
	sender := cmp.Or(c.SentBy, &traces.Call{})
	switch {
	case in == "held" && c.Held == nil, in == "sent" && c.Sent == nil:
		return nil, "the record does not show what the sender " + in + "; give the tap or the table `" + in + "`"
	case in == "held":
		return KeepParts(c.Held, func(p traces.Part) bool { return p.Kind != traces.Thinking && !t.Boilerplate(p) }), lacksHistory(sender)
	case in == "sent":
		return t.Brief(c), sender.OutputIncomplete
	}
	return t.userTurns(c.At)
}

func lacksHistory(call *traces.Call) (why string) {
	if call.LacksOnlyPrompt {
		return ""
	}
	return call.Incomplete
}

// A hearing is a call in which the user may have spoken, with all that crossed to it.
type hearing struct {
	call, before *traces.Call
	crossed      []*Crossing
}

// A userTurn is one part of what the user gave the workflow, or with none, a place where the record may lack some.
type userTurn struct {
	at         time.Time
	parts      []traces.Part
	incomplete string
}

// listen notes a call that has been placed. A child hears only its parent, and another agent that is handed work, its sender.
func (t *Tracker) listen(th *thread, call *arrival, crossed []*Crossing) {
	if th.parent == nil && (len(crossed) == 0 || th.agent == t.threads[0].agent) {
		t.hearings = append(t.hearings, hearing{call.Call, call.before, crossed})
	}
}

// Cross takes a handoff that was seen directly. Where no call shows the user's turns, what the first sender held stands for them.
func (t *Tracker) Cross(h traces.Handoff) {
	isUser := slices.Contains(words["user"], strings.ToLower(h.From))
	switch {
	case isUser:
		t.given = append(t.given, userTurn{h.At, partsIn(h.Received), h.Incomplete})
	case !t.crossed && h.Held != nil:
		t.given = append(t.given, userTurn{at: h.At, parts: partsIn(only(h.Held, func(m traces.Message) bool { return m.Role == traces.User }))})
	}
	t.crossed = true
}

func (t *Tracker) userTurns(by time.Time) (messages []traces.Message, incomplete string) {
	for _, h := range t.hearings {
		t.turns = append(t.turns, userTurn{h.call.Start, t.heardIn(h), lacksHistory(h.call)})
	}
	t.hearings = nil
	turns := t.turns
	if len(turns) == 0 || len(t.given) > 0 && t.given[0].at.Before(turns[0].at) {
		turns = t.given
	}
	if len(turns) == 0 {
		return nil, "the record does not show the user's turns; give the first tap `held`, or the item `in: sent`"
	}
	for _, turn := range turns {
		if turn.at.After(by) {
			break
		}
		if incomplete = cmp.Or(incomplete, turn.incomplete); turn.parts != nil {
			messages = append(messages, traces.Message{Role: traces.User, Parts: turn.parts})
		}
	}
	return messages, incomplete
}

// heardIn returns what is new in the user's role, less what a harness, a tool or another agent put there.
func (t *Tracker) heardIn(h hearing) (parts []traces.Part) {
	call := &arrival{Call: h.call, context: h.call.Context, before: h.before, texts: t.texts}
	fresh, start := partSet{}.add(call.fresh()), 0
	if h.before != nil {
		start = call.common()
	}
	for _, m := range call.context[start:] {
		if m.Role != traces.User || m.Name == traces.Harness || t.ofAgent[m.Name] != nil {
			continue
		}
		for i, p := range m.Parts {
			isSaid := p.Kind == traces.Text && !isObservation(&p) && !t.Boilerplate(p)
			if fresh[&m.Parts[i]] && (p.Kind == traces.Attachment || isSaid && !t.isPassedOn(p, h, call)) {
				p.Text = withoutTagged(p.Text, "preamble", "notice")
				parts = append(parts, p)
			}
		}
	}
	return parts
}

// isPassedOn reports whether a part has the words of a sender, or of a summary that has taken the place of the history.
func (t *Tracker) isPassedOn(p traces.Part, h hearing, call *arrival) bool {
	var written []traces.Message
	for _, c := range h.crossed {
		written = append(written, c.Sent...)
	}
	if h.before != nil && call.compacts() {
		written = append(written, h.before.Output...)
		for _, helper := range only(t.aside, func(helper *traces.Call) bool { return endedBy(helper, h.call.Start) }) {
			written = append(written, helper.Output...)
		}
	}
	if written == nil {
		return false
	}
	here := t.texts.all([]traces.Message{{Parts: []traces.Part{p}}})
	return slices.ContainsFunc(t.texts.passages("", partsIn(written)...), func(words string) bool { return tells(words) && here.holdsOpening(words) })
}
