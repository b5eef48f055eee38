package profiler

import (
	"regexp"
	"slices"
	"sync"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/traces"
)

// cause says why an item did not arrive, and for Upstream which edge dropped it first.
func (r *reading) cause(h traces.Handoff, item contract.Item) (cause Cause, droppedAt string) {
	var heldDoubt, sentDoubt string
	if h.Sender != nil {
		heldDoubt, sentDoubt = h.Sender.Last().Incomplete, h.Sender.Last().OutputIncomplete
	}
	addressed := addressedTo(h)
	sent := r.find(item, addressed, sentDoubt).Verdict
	// What the sender thought, or told another agent, it held.
	held := r.find(item, slices.Concat(h.Held, unknownParts(h.Sent, textsOf(addressed))), heldDoubt).Verdict
	switch {
	case sent == contract.Present:
		return Transit, ""
	case held == contract.Present:
		return r.causeOnEdge(h, item, addressed, sent == contract.Missing), ""
	case h.Held == nil || held == contract.Undecided || sent == contract.Undecided:
		return Unknown, ""
	}
	switch earlier := r.find(item, r.heldEarlier(h, h.From), r.doubtEarlier(h)).Verdict; {
	case earlier == contract.Present:
		return Reset, ""
	case earlier == contract.Undecided:
		return Unknown, ""
	case r.toolResultCut(h):
		return Truncated, ""
	}
	return Upstream, r.droppedAt(h, item)
}

// droppedAt walks back from h to the nearest sender that had the item. An earlier edge may have
// dropped it too, on a detour from which the work came back to an agent that still held it.
func (r *reading) droppedAt(h traces.Handoff, item contract.Item) string {
	line, edge := []traces.Handoff{h}, ""
	for _, earlier := range slices.Backward(r.ancestry(h)) {
		if !slices.ContainsFunc(line, func(next traces.Handoff) bool { return leadsTo(earlier, next) }) {
			continue
		}
		if !r.has(item, heldInVisit(earlier)) {
			line = append(line, earlier)
		} else if r.find(item, earlier.Received, earlier.Incomplete).Verdict == contract.Missing {
			if edge = earlier.String(); earlier.Sender == nil {
				break
			}
		}
	}
	return edge
}

// causeOnEdge tells a filter from a sender's omission, for an item that was held and not seen to be sent.
func (r *reading) causeOnEdge(h traces.Handoff, item contract.Item, sent []traces.Message, certainlyUnsent bool) Cause {
	edge, _ := r.config.Edge(h.Edge)
	switch {
	case edge.Carries == "history" || h.Sender != nil && h.Sender.Last().Cut || r.helperShortened(h, item):
		return Transit
	case !certainlyUnsent:
		return Unknown
	case edge.Carries == "brief":
		return Withheld
	case h.Sent == nil:
		return Unknown
	case h.Via != "model" && (h.Sender == nil || !sameList(h.Sent, h.Sender.Last().Output)):
		return Withheld // the workflow itself said what was sent
	}
	holders := holdersOf(h.Held, r.rules.Find(r.ctx, item, h.Held).Spans)
	brief, arrived := passages(sent, h.To), squeezedLayers(h.Received)
	history, briefed := r.forwarded(h, brief, arrived), slices.ContainsFunc(brief, arrived.holds)
	transfer := slices.ContainsFunc(flow.ToolCalls(sent), func(p traces.Part) bool { return flow.IsTransfer(p.Tool) })
	bare := transfer && len(passages(toolCallsOnly(sent), h.To)) == 0
	switch {
	case holders[attached]:
		return Transit // no model can write a file into its brief
	case !r.has(item, withoutPrompt(h.Held)):
		// No history carries a sender's own prompt or last thoughts, so only its brief could have.
		if briefed && !bare {
			return Withheld
		}
	case transfer && len(history) > 0, bare && !briefed:
		return Transit
	case slices.ContainsFunc(history, func(m traces.Message) bool { return holders[m.Role] }):
		// An edge that forwards the user's task says nothing of whether it was meant to forward tool results.
		return Transit
	case len(history) == 0 && briefed && !bare && !joinsHistory(h, sent):
		return Withheld
	}
	return Unknown
}

func sameList(a, b []traces.Message) bool { return len(a) > 0 && len(a) == len(b) && &a[0] == &b[0] }

// attached stands for an attachment among the roles of the messages that hold an item.
const attached traces.Role = "attached"

func holdersOf(messages []traces.Message, spans []traces.Span) map[traces.Role]bool {
	roles := map[traces.Role]bool{}
	for _, s := range spans {
		switch m := messages[s.Message]; m.Parts[s.Part].Kind {
		case traces.Attachment:
			roles[attached] = true
		case traces.ToolResult:
			roles[traces.Tool] = true
		case traces.Thinking:
		default:
			roles[m.Role] = true
		}
	}
	return roles
}

func withoutPrompt(messages []traces.Message) []traces.Message {
	return slices.DeleteFunc(slices.Clone(messages), func(m traces.Message) bool { return m.Role == traces.System })
}

// helperShortened reports whether a helper was given the item on the way, and the receiver got the helper's words.
func (r *reading) helperShortened(h traces.Handoff, item contract.Item) bool {
	if h.Sender == nil {
		return false
	}
	return slices.ContainsFunc(r.trial.Calls, func(call *traces.Call) bool {
		between := call.Start.After(h.Sender.Last().Start) && call.Start.Before(h.At)
		return between && r.tracker.Visit(call) == nil && r.has(item, call.Context) &&
			slices.ContainsFunc(passages(call.Output, h.To), func(p string) bool {
				return len(p) >= minPassage && squeezedLayers(h.Received).holds(p) && !squeezedLayers(h.Sent).holdsAll(p)
			})
	})
}

var cutMarker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)[\[(<][^\])>"]{0,60}\b(?:truncated|omitted|cut off|clipped|more (?:lines|rows|characters|chars|bytes))\b[^\])>"]{0,80}[\])>]` +
		`|truncated"?\s*[:=]\s*true|(?:\.\.\.|…)\s*\d*\s*\w*\s*truncated|\b(?:output|result|response|content|text)s? (?:was |is |has been )?(?:truncated|cut off)` +
		`|\btruncated (?:to|at|after) \d|\[\+[\d,]+ (?:chars|characters|lines|bytes)\]|(?:\.\.\.|…)\s*(?:and )?\+?[\d,]+ more (?:lines|rows|characters|chars|bytes)` +
		`|(?:\[\.\.\.\]|\[…\]|\btruncated\W{0,4})\s*$`)
})

// toolResultCut reports whether a tool's result in the sender's last visit said that it left something out.
// One that answers an earlier visit's call came over an edge, so its loss is that edge's.
func (r *reading) toolResultCut(h traces.Handoff) bool {
	given := texts{}
	if h.Sender != nil {
		if len(h.Sender.Senders) > 0 {
			given.add(h.Sender.Calls[0].Context)
		}
		given.add(withoutResults(h.Sender.Calls[0].Context))
		for _, call := range h.Sender.Calls {
			given.add(call.Output)
		}
	}
	return slices.ContainsFunc(h.Held, func(m traces.Message) bool {
		return slices.ContainsFunc(m.Parts, func(p traces.Part) bool {
			// Agents without native tool calls get their results as text.
			result := p.Kind == traces.ToolResult || h.Sender != nil && m.Role != traces.System
			return result && (!given.has(p) || p.Kind == traces.ToolResult && r.unasked(p)) && cutMarker().MatchString(p.Text)
		})
	})
}

// unasked reports whether no model called for a result: the workflow ran the tool itself.
func (r *reading) unasked(result traces.Part) bool {
	return result.CallID != "" && !slices.ContainsFunc(r.trial.Calls, func(call *traces.Call) bool {
		return slices.ContainsFunc(flow.ToolCalls(call.Output), func(p traces.Part) bool { return p.CallID == result.CallID || p.CallID == "" })
	})
}

func withoutResults(messages []traces.Message) []traces.Message {
	return keepParts(messages, func(p traces.Part) bool { return p.Kind != traces.ToolResult })
}
