package profiler

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/layers"
	"github.com/fumbleprof/fumble/traces"
)

// cause says why an item did not arrive, and for Upstream which edge dropped it first.
func (r *reading) cause(h traces.Handoff, item contract.Item) (cause Cause, droppedAt string) {
	var heldDoubt, sentDoubt string
	if h.Sender != nil {
		heldDoubt, sentDoubt = h.Sender.Last().Incomplete, h.Sender.Last().OutputIncomplete
	}
	sent, held := r.find(item, h.Sent, sentDoubt).Verdict, r.find(item, h.Held, heldDoubt).Verdict
	switch {
	case sent == contract.Present:
		return Transit, ""
	case held == contract.Present:
		return r.causeOnEdge(h, item, sent == contract.Missing), ""
	case h.Held == nil || held == contract.Undecided || sent == contract.Undecided:
		return Unknown, ""
	case r.has(item, r.heldEarlier(h, h.From)):
		return Reset, ""
	case toolResultCut(h):
		return Truncated, ""
	}
	for _, earlier := range r.ancestry(h) {
		if (r.has(item, earlier.Held) || r.has(item, earlier.Sent)) && r.find(item, earlier.Received, earlier.Incomplete).Verdict == contract.Missing {
			return Upstream, earlier.String()
		}
	}
	return Upstream, ""
}

// causeOnEdge tells a filter from a sender's omission, for an item that was held and not seen to be sent.
func (r *reading) causeOnEdge(h traces.Handoff, item contract.Item, certainlyUnsent bool) Cause {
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
	brief, arrived := passages(h.Sent, h.To), squeezedLayers(h.Received)
	history := r.forwarded(h, brief, arrived)
	transfer := slices.ContainsFunc(flow.ToolCalls(h.Sent), func(p traces.Part) bool { return flow.IsTransfer(p.Tool) })
	switch {
	case transfer && (len(history) > 0 || len(passages(toolCallsOnly(h.Sent), h.To)) == 0):
		return Transit
	case len(history) > 0 && r.sameKindForwarded(h, item, history):
		return Transit
	case len(history) == 0 && slices.ContainsFunc(brief, arrived.holds):
		return Withheld
	}
	return Unknown
}

func sameList(a, b []traces.Message) bool { return len(a) > 0 && len(a) == len(b) && &a[0] == &b[0] }

func toolCallsOnly(messages []traces.Message) []traces.Message {
	return []traces.Message{{Parts: flow.ToolCalls(messages)}}
}

// forwarded returns the sender's history that reached the receiver by this edge, not by its brief.
func (r *reading) forwarded(h traces.Handoff, brief []string, arrived haystack) []traces.Message {
	own, inBrief := textsOf(r.heldEarlier(h, h.To)), haystack(brief)
	var history []traces.Message
	for _, m := range unknownParts(h.Held, own) {
		if m.Role != traces.System && slices.ContainsFunc(passages([]traces.Message{m}, h.To), func(p string) bool {
			return len(p) >= 12 && arrived.holdsAll(p) && !inBrief.holdsAll(p)
		}) {
			history = append(history, m)
		}
	}
	return history
}

// sameKindForwarded reports whether the edge forwards messages of the role that held the item.
// One that forwards the user's task says nothing of whether it was meant to forward tool results.
func (r *reading) sameKindForwarded(h traces.Handoff, item contract.Item, history []traces.Message) bool {
	return slices.ContainsFunc(r.rules.Find(r.ctx, item, h.Held).Spans, func(s traces.Span) bool {
		return slices.ContainsFunc(history, func(m traces.Message) bool { return m.Role == h.Held[s.Message].Role })
	})
}

// helperShortened reports whether a helper was given the item on the way, and the receiver got the helper's words.
func (r *reading) helperShortened(h traces.Handoff, item contract.Item) bool {
	if h.Sender == nil {
		return false
	}
	return slices.ContainsFunc(r.trial.Calls, func(call *traces.Call) bool {
		between := call.Start.After(h.Sender.Last().Start) && call.Start.Before(h.At)
		return between && r.tracker.Visit(call) == nil && r.has(item, call.Context) &&
			slices.ContainsFunc(passages(call.Output, h.To), func(p string) bool { return len(p) >= 12 && squeezedLayers(h.Received).holds(p) })
	})
}

// passages returns the pieces of prose in messages, squeezed, leaving out one that only names the receiver.
func passages(messages []traces.Message, receiver string) []string {
	var found []string
	for _, m := range messages {
		for _, p := range m.Parts {
			for _, l := range layers.Read(p.Text) {
				wrapper := len(l.Values) == 1 && l.Values[0].End-l.Values[0].Start == len(strings.TrimSpace(l.Text)) && len(l.Children) > 0
				if text := layers.Squeeze(l.Text); p.Kind != traces.Thinking && !wrapper && text != "" && text != layers.Squeeze(receiver) {
					found = append(found, text)
				}
			}
		}
	}
	return found
}

type haystack []string

func squeezedLayers(messages []traces.Message) haystack {
	var all haystack
	for _, m := range messages {
		for _, p := range m.Parts {
			for _, l := range layers.Read(p.Text) {
				all = append(all, layers.Squeeze(l.Text))
			}
		}
	}
	return all
}

func (h haystack) holdsAll(passage string) bool {
	return slices.ContainsFunc(h, func(text string) bool { return strings.Contains(text, passage) })
}

// holds accepts a passage that was cut short on the way.
func (h haystack) holds(passage string) bool { return h.holdsAll(passage[:min(len(passage), 48)]) }

var cutMarker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)[\[(<][^\])>"]{0,60}\b(?:truncated|omitted|cut off|clipped|more (?:lines|rows|characters|chars|bytes))\b[^\])>"]{0,80}[\])>]` +
		`|truncated"?\s*[:=]\s*true|(?:\.\.\.|…)\s*\d*\s*\w*\s*truncated|\b(?:output|result|response|content|text)s? (?:was |is |has been )?(?:truncated|cut off)` +
		`|(?:\[\.\.\.\]|\[…\]|\btruncated\W{0,4})\s*$`)
})

// toolResultCut reports whether a tool that the sender called in this visit said that it left something out.
func toolResultCut(h traces.Handoff) bool {
	own := map[string]bool{}
	if h.Sender != nil {
		for _, call := range h.Sender.Calls {
			for _, tool := range flow.ToolCalls(call.Output) {
				own[tool.CallID] = true
			}
		}
	}
	return slices.ContainsFunc(h.Held, func(m traces.Message) bool {
		return slices.ContainsFunc(m.Parts, func(p traces.Part) bool {
			return p.Kind == traces.ToolResult && (h.Sender == nil || own[p.CallID]) && cutMarker().MatchString(p.Text)
		})
	})
}
