package readers

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/traces"
)

// StandIn is the API of a call that stands for an agent's span with no model call below it.
const StandIn = "agent span"

// viaSpan is the way in of a handoff that a span states, with no call behind it.
const viaSpan = "span"

// spanTrial reads one run's spans.
func spanTrial(spans []*span) *traces.Trial {
	spans = slices.Clone(spans)
	slices.SortStableFunc(spans, func(a, b *span) int { return cmp.Compare(a.start, b.start) })
	t := &traces.Trial{Arm: traces.Observed, Calls: modelCalls(spans)}
	called := len(t.Calls) > 0
	t.Calls = append(t.Calls, standIns(spans, t.Calls)...)
	putInOrder(t.Calls)
	for _, s := range spans {
		if t.Start.IsZero() {
			t.Start = at(s.start)
		}
		if end := at(max(s.start, s.end)); end.After(t.End) {
			t.End = end
		}
		switch s.kind {
		case briefKind:
			if !slices.ContainsFunc(spans, func(below *span) bool { return below.kind == modelKind && below.within(s) }) {
				t.Handoffs = append(t.Handoffs, briefHandoffs(s)...)
			}
		case transferKind:
			t.Handoffs = append(t.Handoffs, unseenTransfer(s, t.Calls)...)
		case trialKind:
			readExportedTrial(t, s)
		case handoffKind:
			// Without its text, it says less than the workflow's own spans do.
			if h := exportedHandoff(s); h.Received != nil || !called {
				t.Handoffs = append(t.Handoffs, h)
			}
		}
	}
	return t
}

func at(nanos int64) time.Time { return time.Unix(0, nanos).UTC() }

// modelCalls returns a call for each request to a model, though several nested spans may record it.
func modelCalls(spans []*span) []*traces.Call {
	calls := map[*span]*traces.Call{}
	for _, s := range spans {
		if s.kind == modelKind {
			calls[s] = callOf(s)
		}
	}
	// ADK's span of a call stays open while the tools and agents that it asked for run.
	for _, s := range spans {
		for up := s.parent; up != nil && s.kind != modelKind && s.kind != otherKind; up = up.parent {
			if call := calls[up]; call != nil && at(s.start).Before(call.End) {
				call.End = at(s.start)
			}
		}
	}
	for _, s := range slices.Backward(spans) {
		for outer := enclosingCall(s); outer != nil && calls[s] != nil; outer = enclosingCall(outer) {
			if calls[outer] != nil && better(calls[outer], calls[s]) {
				delete(calls, s)
			} else {
				delete(calls, outer)
			}
		}
	}
	var all []*traces.Call
	begun := map[*span]bool{}
	for _, s := range spans {
		if call := calls[s]; call != nil {
			// Without its history, only the agent's span shows that a call goes on from the last.
			agent := enclosingAgent(s)
			call.Opaque = call.Opaque || call.Incomplete != "" && begun[agent]
			all, begun[agent] = append(all, call), true
		}
	}
	levelIDs(all)
	return all
}

func enclosingAgent(s *span) *span {
	for s != nil && s.kind != agentKind {
		s = s.parent
	}
	return s
}

// enclosingCall returns the model span above s, unless a tool or an agent is in between.
func enclosingCall(s *span) *span {
	up := s.parent
	for up != nil && up.kind == otherKind {
		up = up.parent
	}
	if up != nil && up.kind == modelKind {
		return up
	}
	return nil
}

// better reports whether a records more than b. Between equals the inner span wins, being nearer the wire.
func better(a, b *traces.Call) bool {
	return a.Incomplete == "" && b.Incomplete != "" || len(a.Context) > 0 && len(b.Context) == 0
}

// putInOrder sorts and numbers calls, and mends what coarse or missing clocks do to them.
func putInOrder(calls []*traces.Call) {
	slices.SortStableFunc(calls, func(a, b *traces.Call) int { return a.Start.Compare(b.Start) })
	for i, call := range calls {
		if call.Seq = i + 1; i > 0 {
			before := calls[i-1]
			// JavaScript cuts a start to the millisecond, so a call can seem to begin before the last one ended.
			if overlap := before.End.Sub(call.Start); overlap > 0 && overlap < time.Millisecond &&
				call.Start.Nanosecond()%1e6 == 0 && call.Start.After(before.Start) {
				before.End = call.Start
			}
			if !call.Start.After(before.Start) {
				call.Start = before.Start.Add(1)
			}
		}
		if call.End.Before(call.Start) {
			call.End = call.Start
		}
	}
}

const noModelSpan = "the trace has the agent's span but none of its model calls; instrument the model client too"

// standIns returns calls for the agents whose model calls were not traced, so that their edges still show.
func standIns(spans []*span, calls []*traces.Call) []*traces.Call {
	traced := map[*span]bool{}
	for _, s := range spans {
		for up := s; s.kind == modelKind && up != nil && !traced[up]; up = up.parent {
			traced[up] = true
		}
	}
	var all []*traces.Call
	latest := map[*span]*traces.Call{}
	for _, s := range spans {
		if s.kind != agentKind || traced[s] {
			continue
		}
		name, start, end := ownName(s), at(s.start), at(s.end)
		if name == "" || slices.ContainsFunc(calls, func(c *traces.Call) bool {
			return (sameName(c.Agent, name) || c.Agent == "") && !c.Start.Before(start) && !c.Start.After(end)
		}) {
			continue
		}
		call := callOf(s)
		call.Agent, call.API, call.InputTokens, call.OutputTokens = name, StandIn, 0, 0
		call.Context = append(deliveries(spans, name, s.start), call.Context...)
		call.Incomplete, call.OutputIncomplete = noModelSpan, noModelSpan
		all, latest[s] = append(all, call), call

		// An agent waits while one below it works, and then goes on.
		up := s.parent
		for up != nil && latest[up] == nil {
			up = up.parent
		}
		switch caller := latest[up]; {
		case caller == nil:
		case caller.Start.After(start): // it is waiting already
			caller.Start = slices.MaxFunc([]time.Time{caller.Start, end}, time.Time.Compare)
		default:
			resumed := *caller
			resumed.Start, caller.End, caller.Output = end, start, nil
			all, latest[up] = append(all, &resumed), &resumed
		}
	}
	return all
}

// sameName allows for a gateway's "helm-agent" being the framework's "helm_agent".
func sameName(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, "-", "_"), strings.ReplaceAll(b, "-", "_"))
}

// deliveries returns what AutoGen's runtime had given an agent. Another agent's inner messages are not shown to it.
func deliveries(spans []*span, agent string, before int64) []traces.Message {
	var messages []traces.Message
	for _, s := range spans {
		const uuidLength = 36
		recipient := s.attrs["recipient_agent_type"]
		if s.kind != deliveryKind || s.start > before || !strings.HasPrefix(recipient, agent+"_") || len(recipient) != len(agent)+1+uuidLength {
			continue
		}
		body := gjson.Parse(s.attrs["message"])
		for _, path := range []string{"messages", "response.chat_message.context", "response.chat_message"} {
			messages = append(messages, messagesOf(body.Get(path), traces.User)...)
		}
	}
	return messages
}

// briefHandoffs returns the brief that a subagent was given, and its answer.
func briefHandoffs(s *span) []traces.Handoff {
	brief, caller := briefOf(s), "main"
	if s.parent != nil {
		caller = cmp.Or(agentOf(s.parent), caller)
	}
	agent := brief.Get("subagent_type").Str
	answer := gjson.Parse(s.attrs.first("output.value", "gen_ai.tool.call.result"))
	reply := []traces.Message{traces.Say(traces.User, s.attrs.first("output.value", "gen_ai.tool.call.result"))}
	if content := answer.Get("content"); content.Exists() {
		reply[0].Parts = partsOf(content)
	}
	return []traces.Handoff{
		logged(traces.Edge{From: caller, To: agent}, at(s.start), []traces.Message{traces.Say(traces.User, brief.Get("prompt").Str)}),
		logged(traces.Edge{From: agent, To: caller}, at(s.end), reply),
	}
}

// transferOf returns the edge that a handoff span names. No released convention has one, so there are several.
func transferOf(s *span) traces.Edge {
	e := traces.Edge{
		From: s.attrs.first("gen_ai.handoff.from_agent", "gen_ai.agent.handoff.source.name"),
		To:   s.attrs.first("gen_ai.handoff.to_agent", "gen_ai.agent.handoff.target.name", "gen_ai.transfer.target.name"),
	}
	if to, ok := strings.CutPrefix(s.name, "handoff to "); ok && e.To == "" {
		e.To = to
	}
	if slices.Contains(placeholders, e.To) {
		return traces.Edge{}
	}
	return e
}

// unseenTransfer returns the handoff of a transfer whose receiver never ran. The calls show any other.
func unseenTransfer(s *span, calls []*traces.Call) []traces.Handoff {
	e := transferOf(s)
	if e.From = cmp.Or(e.From, agentOf(s)); e.From == "" || slices.ContainsFunc(calls, func(c *traces.Call) bool { return sameName(c.Agent, e.To) || c.Agent == "" }) {
		return nil
	}
	return []traces.Handoff{{Edge: e, At: at(s.start), Via: viaSpan, Untaken: len(calls) > 0, Incomplete: "no call of the receiver followed the transfer"}}
}
