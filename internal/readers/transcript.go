package readers

import (
	"cmp"
	"slices"
	"time"

	"github.com/fumbleprof/fumble/traces"
)

const (
	noPrompt = "the transcript does not have the system prompt; `unreadable: ignore` on the edge says that no item is there"
	noLines  = "the subagent's own file is not here, so only its brief is known; add the file, or set `unreadable: ignore` on the edge"
	noParent = "the transcript lacks earlier lines of this thread; audit the folder that has them"
	// tick parts lines that a coarse clock gives one time.
	tick = int64(time.Microsecond)
)

// A transcript turns a session's tree into the calls that a proxy would have seen.
type transcript struct {
	*tree
	trial       *traces.Trial
	delegations map[*reply][]*delegation
	// ended has when each thread that has been walked did. Working are the children of each that it may not have heard from.
	ended   map[*thread]int64
	working map[*thread][]*thread
}

// transcriptTrial also counts the subagents that it leaves out, since it does not guess who started one.
func transcriptTrial(spans []*span) (_ *traces.Trial, strays int) {
	t := &transcript{tree: treeOf(spans), trial: &traces.Trial{Arm: traces.Observed}}
	t.delegations, t.ended, t.working = t.tree.delegations(), map[*thread]int64{}, map[*thread][]*thread{}
	for _, th := range t.threads {
		if th.id == "" {
			t.walkThread(th, state{agent: leadAgent, id: leadAgent})
		}
	}
	for _, th := range t.threads {
		if _, walked := t.ended[th]; !walked && th.isStray() {
			strays++
		}
	}
	if strays > 0 {
		t.unread("a subagent that no Task, Agent or spawn_agent call started")
	}
	if t.unreached > 0 {
		t.unread("lines whose parents go round in a circle")
	}
	calls := t.trial.Calls
	if putInOrder(calls); calls != nil {
		t.trial.Start, t.trial.End = calls[0].Start, calls[len(calls)-1].End
	}
	return t.trial, strays
}

func (t *transcript) unread(what string) {
	if !slices.Contains(t.trial.Unread, what) {
		t.trial.Unread = append(t.trial.Unread, what)
	}
}

// A state is a thread as it stands at one line.
type state struct {
	agent, id, parent, errand string
	history
	now     int64
	doubt   string
	cleared bool
	// compacting is the thread as it stood before a compaction that no call has followed yet.
	compacting *state
	compaction *line
	summary    []traces.Message
}

// A history is a context, whose first place is kept for the system prompt. Branches share it as far as they agree.
type history struct {
	messages []traces.Message
	// longest is the most that any branch has put in the array.
	longest *int
}

func (h *history) add(more ...traces.Message) {
	if h.longest == nil || *h.longest != len(h.messages) {
		h.messages, h.longest = slices.Clone(h.messages), new(int)
	}
	h.messages = append(h.messages, more...)
	*h.longest = len(h.messages)
}

func (t *transcript) walkThread(th *thread, s state) {
	t.ended[th] = s.now
	parent := s
	for i, root := range th.roots {
		s.history, s.doubt = history{messages: []traces.Message{{Role: traces.System}}}, ""
		if isFork := root.attrs[baseKey] != "" && th.delegation != nil; isFork {
			s.history, s.doubt = parent.history, parent.doubt
		} else if lacksParent := root.above != "" && t.byID[root.above] == nil; lacksParent && root.name != compactionLine {
			s.doubt = noParent
		}
		// Some releases leave the brief out of the child's own lines.
		if d := th.delegation; d != nil && i == 0 && root.name == replyLine {
			s.add(traces.Say(traces.User, d.brief))
		}
		t.walk(root, s)
		s.now = t.ended[th]
	}
}

func (t *transcript) walk(l *line, s state) {
	s.doubt = cmp.Or(s.doubt, l.attrs[doubtKey])
	switch {
	case l.reply != nil && l.reply.lines[0] == l:
		t.takeReply(l.reply, &s)
	case l.reply != nil: // it was taken with the reply's first line
	case l.name == promptLine && l.attrs[textKey] != s.messages[0].Text():
		s.history = history{messages: slices.Concat([]traces.Message{traces.Say(traces.System, l.attrs[textKey])}, s.messages[1:])}
	case l.name == compactionLine:
		if s.compacting == nil && len(s.messages) > 1 {
			s.compacting = new(s)
		}
		s.history, s.compaction, s.summary = history{messages: s.messages[:1]}, l, nil
		s.now, s.doubt, s.cleared = max(s.now+3*tick, l.start), "", false
		if l.message.Parts != nil {
			s.summary = []traces.Message{traces.Say(traces.Assistant, l.message.Text())}
		}
	case l.name == summaryLine && s.compaction != nil:
		s.summary = []traces.Message{traces.Say(traces.Assistant, l.message.Text())}
		t.hear(l, &s)
		s.add(t.kept(s.compaction)...)
	case l.name == userLine, l.name == noteLine, l.name == summaryLine:
		t.hear(l, &s)
	case l.name == clearingLine:
		s.cleared = true
	case l.name == rewindLine:
		s.rewind(l.attrs.number(turnsKey))
	case l.name == failureLine && !l.isFollowedByReply():
		t.call(&s, l.start).Error = "the transcript has an error in place of the reply"
	}
	t.ended[l.thread] = max(t.ended[l.thread], s.now)
	for _, next := range l.below {
		t.walk(next, s)
	}
}

func (l *line) isFollowedByReply() bool {
	return slices.ContainsFunc(l.below, func(next *line) bool {
		return next.name == replyLine || next.name == failureLine || next.isFollowedByReply()
	})
}

// hear adds a line to the context. It comes after the end of each child that its time does not put it before.
func (t *transcript) hear(l *line, s *state) {
	s.now = max(s.now+tick, l.start)
	t.working[l.thread] = slices.DeleteFunc(t.working[l.thread], func(child *thread) bool {
		hasEnded := child.last <= l.start || l.start == 0
		if hasEnded {
			s.now = max(s.now, t.ended[child]+tick)
		}
		return hasEnded
	})
	if l.message.Parts != nil {
		s.add(l.message)
	}
}

func (s *state) rewind(turns int) {
	for ; turns > 0 && len(s.messages) > 1; s.messages = s.messages[:len(s.messages)-1] {
		if m := s.messages[len(s.messages)-1]; m.Role == traces.User && m.Name == "" {
			turns--
		}
	}
}

func (t *transcript) takeReply(r *reply, s *state) {
	// A tool may start a child while the reply is still coming, so the call ends with its first line.
	call, first := t.call(s, r.lines[0].start), r.lines[0].attrs
	call.Model, call.InputTokens = first[modelKey], first.number(inputTokensKey)
	said := traces.Message{Role: traces.Assistant}
	for _, l := range r.lines {
		said.Parts, call.OutputTokens = append(said.Parts, l.message.Parts...), max(call.OutputTokens, l.attrs.number(outputTokensKey))
	}
	call.Output = []traces.Message{said}
	s.add(said)
	for _, d := range t.delegations[r] {
		t.delegate(d, *s)
	}
	for _, result := range r.results {
		s.doubt = cmp.Or(s.doubt, result.attrs[doubtKey])
		t.hear(result, s)
	}
}

// call adds a call on the context as it stands, with any for a summary that came before it.
func (t *transcript) call(s *state, end int64) *traces.Call {
	before := s.compacting
	if before != nil {
		before.add(traces.Message{Role: traces.User, Name: traces.Harness, Parts: []traces.Part{{Text: "[a request for a summary, which is not recorded]"}}})
		summary := t.call(before, 0)
		if summary.Output = s.summary; s.summary == nil {
			summary.OutputIncomplete = "the transcript does not have the summary"
		}
	}
	call := &traces.Call{
		API: traces.Transcript, Agent: s.agent, Errand: s.errand, Context: slices.Clip(s.messages), Incomplete: s.doubt,
		Headers:   map[string]string{traces.ThreadHeaders[0]: s.id, traces.ParentHeaders[0]: s.parent},
		Compacted: before != nil, Cleared: s.cleared, Start: at(s.now + tick), End: at(max(s.now+2*tick, end)),
	}
	if s.messages[0].Text() == "" {
		call.Context, call.Incomplete, call.LacksOnlyPrompt = call.Context[1:], cmp.Or(s.doubt, noPrompt), s.doubt == ""
	}
	s.now, s.compacting = call.End.UnixNano(), nil
	t.trial.Calls = append(t.trial.Calls, call)
	return call
}

func (t *transcript) delegate(d *delegation, parent state) {
	child := state{agent: d.agent, id: d.tool.CallID, parent: parent.id, errand: d.tool.CallID, now: parent.now}
	child.history, child.doubt = parent.history, parent.doubt // which only a fork keeps
	if d.child != nil {
		child.id, child.agent = d.child.id, cmp.Or(d.child.roots[0].attrs[agentKey], d.agent)
	}
	if child.agent == parent.agent { // an edge from an agent to itself is its compaction
		child.agent += "/" + child.agent
	}
	switch own := d.from.thread; {
	case d.child != nil:
		t.walkThread(d.child, child)
		t.working[own] = append(t.working[own], d.child)
	case d.result == nil:
		t.unread("a subagent that has neither a file nor a result")
	case !d.wasRefused():
		child.history, child.doubt = history{messages: []traces.Message{{}, traces.Say(traces.User, d.brief)}}, noLines
		t.call(&child, 0).Output = d.answer()
		absent := &thread{}
		t.ended[absent], t.working[own] = child.now, append(t.working[own], absent)
	}
}
