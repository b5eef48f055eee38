package readers

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/traces"
)

// spanTrial reads one run's spans.
func spanTrial(spans []*span) *traces.Trial {
	spans = slices.Clone(spans)
	slices.SortStableFunc(spans, func(a, b *span) int {
		return cmp.Or(cmp.Compare(a.start, b.start), a.depth()-b.depth(), cmp.Compare(a.end, b.end), strings.Compare(a.id, b.id))
	})
	t := &traces.Trial{Arm: traces.Observed, Calls: modelCalls(spans)}
	called := len(t.Calls) > 0
	traced := aboveModelSpans(spans)
	t.Calls = append(t.Calls, standIns(spans, traced, startsOf(t.Calls))...)
	if !breakTies(t.Calls) {
		t.Unread = append(t.Unread, "the order of calls that have the same time or none")
		for _, call := range t.Calls {
			call.Incomplete = cmp.Or(call.Incomplete, "the spans' times do not put the calls in order; record finer ones")
		}
	}
	putInOrder(t.Calls)
	starts := startsOf(t.Calls)
	for _, s := range spans {
		if t.Start.IsZero() {
			t.Start = at(s.start)
		}
		if end := at(max(s.start, s.end)); end.After(t.End) {
			t.End = end
		}
		if s.above == "" && s.kind != modelKind && s.kind != trialKind {
			t.Failure = cmp.Or(t.Failure, s.failure)
		}
		switch s.kind {
		case briefKind:
			if !traced[s] {
				t.Handoffs = append(t.Handoffs, briefHandoffs(s)...)
			}
		case transferKind:
			t.Handoffs = append(t.Handoffs, unseenTransfer(s, starts)...)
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

func (s *span) depth() (n int) {
	for up := s.parent; up != nil; up = up.parent {
		n++
	}
	return n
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
	// A span with neither messages nor a count of tokens, beside those that have them, only prepares a call.
	if slices.ContainsFunc(spans, func(s *span) bool { return calls[s] != nil && listsMessages(s) }) {
		maps.DeleteFunc(calls, func(s *span, call *traces.Call) bool {
			hasOwnInput := s.attrs["input.value"] != "" && !strings.Contains(s.attrs["input.value"], redacted)
			return hasOwnInput && !listsMessages(s) && call.InputTokens+call.OutputTokens == 0 && call.Error == "" && s.dropped == 0
		})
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
			agent, tool := enclosing(s, agentKind), enclosing(s, toolKind, briefKind)
			call.Opaque = call.Opaque || call.Incomplete != "" && begun[agent]
			if tool != nil && !begun[tool] {
				call.Caller, begun[tool] = agentOf(tool), true
			}
			all, begun[agent] = append(all, call), true
		}
	}
	levelIDs(all)
	return all
}

func listsMessages(s *span) bool {
	return s.attrs.first("llm.input_messages.0.message.role", "llm.output_messages.0.message.role", "llm.prompts", "llm.prompts.0") != ""
}

func enclosing(s *span, kinds ...kind) *span {
	for s != nil && !slices.Contains(kinds, s.kind) {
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
	onlyWhole := a.Incomplete == "" && b.Incomplete != ""
	return onlyWhole || len(a.Context) > 0 && len(b.Context) == 0
}

const noModelSpan = "the trace has the agent's span but none of its model calls; instrument the model client too"

// aboveModelSpans returns the spans that have a model's span below them, or are one.
func aboveModelSpans(spans []*span) map[*span]bool {
	traced := map[*span]bool{}
	for _, s := range spans {
		for up := s; s.kind == modelKind && up != nil && !traced[up]; up = up.parent {
			traced[up] = true
		}
	}
	return traced
}

// starts has the times at which each agent's calls began, in order, under its name as spelling gives it.
type starts map[string][]time.Time

func startsOf(calls []*traces.Call) starts {
	all := starts{}
	for _, call := range calls {
		name := spelling(call.Agent)
		all[name] = append(all[name], call.Start)
	}
	return all
}

// spelling allows for a gateway's "helm-agent" being the framework's "helm_agent".
func spelling(agent string) string { return strings.ToLower(strings.ReplaceAll(agent, "-", "_")) }

func (s starts) between(agent string, from, to time.Time) bool {
	times := s[spelling(agent)]
	i, _ := slices.BinarySearchFunc(times, from, time.Time.Compare)
	return i < len(times) && !times[i].After(to)
}

// standIns returns calls for the agents whose model calls were not traced, so that their edges still show.
func standIns(spans []*span, traced map[*span]bool, called starts) []*traces.Call {
	delivered := slices.DeleteFunc(slices.Clone(spans), func(s *span) bool { return s.kind != deliveryKind })
	var all []*traces.Call
	latest := map[*span]*traces.Call{}
	for _, s := range spans {
		if s.kind != agentKind || traced[s] {
			continue
		}
		name, start, end := ownName(s), at(s.start), at(s.end)
		// Inside an agent whose calls are traced, a span that makes none is a step, unless a tool ran it or it says otherwise.
		around := enclosing(s.parent, agentKind, toolKind)
		isStep := around != nil && around.kind == agentKind && traced[around] && !s.statesAgent()
		if name == "" || isStep || called.between(name, start, end) || called.between("", start, end) {
			continue
		}
		call := callOf(s)
		call.Agent, call.API, call.InputTokens, call.OutputTokens = name, traces.StandIn, 0, 0
		call.Context = append(deliveries(delivered, name, s.start), call.Context...)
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

// deliveries returns what AutoGen's runtime had given an agent. Another agent's inner messages are not shown to it.
func deliveries(delivered []*span, agent string, before int64) []traces.Message {
	var messages []traces.Message
	for _, s := range delivered {
		const uuidLength = 36
		team, isAgent := strings.CutPrefix(s.attrs["recipient_agent_type"], agent+"_")
		if s.start > before || !isAgent || len(team) != uuidLength {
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
	answer := s.attrs.first("output.value", "gen_ai.tool.call.result")
	prompt, reply := traces.Say(traces.User, brief.Get("prompt").Str), traces.Say(traces.User, answer)
	if content := gjson.Parse(answer).Get("content"); content.Exists() {
		reply.Parts = partsOf(content)
	}
	return []traces.Handoff{
		logged(traces.Edge{From: caller, To: agent}, at(s.start), []traces.Message{prompt}),
		logged(traces.Edge{From: agent, To: caller}, at(s.end), []traces.Message{reply}),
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
func unseenTransfer(s *span, called starts) []traces.Handoff {
	e := transferOf(s)
	e.From = cmp.Or(e.From, agentOf(s))
	if e.From == "" || called[spelling(e.To)] != nil || called[""] != nil {
		return nil
	}
	const doubt = "no call of the receiver followed the transfer"
	return []traces.Handoff{{Edge: e, At: at(s.start), Via: traces.ViaSpan, Untaken: len(called) > 0, Incomplete: doubt}}
}
