package readers

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/wire/dialect"
	"github.com/fumbleprof/fumble/traces"
)

// A coding agent's transcript is a tree of lines, each a span with one of these names.
const (
	linkLine       = "link" // it only joins others
	promptLine     = "prompt"
	userLine       = "user" // or tools' results
	noteLine       = "note" // in the context, and neither the user's words nor a call's reply
	replyLine      = "reply"
	failureLine    = "failure"
	compactionLine = "compaction"
	summaryLine    = "summary"
	clearingLine   = "clearing" // older tool results are left out from here on
	rewindLine     = "rewind"
)

// A line's attributes.
const (
	// Its message is in one of these forms.
	textKey, anthropicKey, responsesKey = "text", "anthropic", "responses"
	// A child's line has its thread's id. Its parent's, and its agent, may be stated.
	threadKey, parentKey, agentKey = "thread", "parent", "agent"
	// The lines of one reply have one value for replyKey.
	replyKey, modelKey, inputTokensKey, outputTokensKey = "reply", "model", "input", "output"
	// The result of a delegation may have its child's thread, and a status.
	childKey, statusKey = "child", "status"
	// A compaction may list the lines that it keeps, or give the first and last.
	keptKey, keptFromKey, keptToKey = "kept", "kept from", "kept to"
	// A fork's first line names the thread whose history it has, and perhaps the first ordinal there that it lacks.
	baseKey, baseEndKey, ordinalKey = "base", "base end", "ordinal"
	turnsKey                        = "turns" // that a rewind takes back
	doubtKey                        = "doubt" // why the context may not be whole from here on

	unnamedThread = "?"
	refusedStatus = "refused"
)

// addLine sets a line aside under its session.
func (f *file) addLine(s *span) *trace {
	s.kind, f.isTranscript = lineKind, true
	f.add(s, nil)
	t := &f.index.traces[f.latest]
	if t.transcript = true; s.attrs[threadKey] == "" && s.above == "" {
		t.file = int32(f.number)
	}
	return t
}

// A line is one of those spans in its tree.
type line struct {
	*span
	message  traces.Message
	up       *line
	below    []*line
	thread   *thread
	reply    *reply // that it is a part of, or has a result for
	position int    // in a walk from the root
}

// A reply is the lines that one call wrote, and those with its tools' results. They may lie on several branches.
type reply struct {
	lines, results []*line
}

// A thread is the lines of one copy of an agent. It has several roots where lines are missing.
type thread struct {
	id    string
	roots []*line
	// last is the latest time on any of its lines.
	last int64
	// delegation is the tool call that started it.
	delegation *delegation
}

// A tree is a session's lines, linked.
type tree struct {
	byID    map[string]*line
	threads []*thread
	replies []*reply
	// results are by the id of their tool call.
	results map[string]*line
	// unreached counts the lines whose parents go round in a circle.
	unreached int
}

// treeOf gives the same tree for the spans in any order.
func treeOf(spans []*span) *tree {
	t := &tree{byID: make(map[string]*line, len(spans)), results: map[string]*line{}}
	spans = slices.Clone(spans)
	slices.SortFunc(spans, func(a, b *span) int { return cmp.Or(cmp.Compare(a.start, b.start), strings.Compare(a.id, b.id)) })
	var lines []*line
	for _, s := range spans {
		if t.byID[s.id] == nil {
			t.byID[s.id] = &line{span: s, message: messageIn(s)}
			lines = append(lines, t.byID[s.id])
		}
	}
	linkForks(lines)
	threads, latest := map[string]*thread{}, map[string]*line{}
	for _, l := range lines {
		id := l.attrs[threadKey]
		if up := t.byID[l.above]; up != nil && up.attrs[threadKey] == id {
			l.up = up
		} else if l.name == compactionLine && id != unnamedThread {
			l.up = latest[id]
		}
		if latest[id] = l; l.up != nil {
			l.up.below = append(l.up.below, l)
			continue
		}
		if id == unnamedThread {
			id = l.id
		}
		if threads[id] == nil {
			threads[id] = &thread{id: id}
			t.threads = append(t.threads, threads[id])
		}
		threads[id].roots = append(threads[id].roots, l)
	}
	t.unreached = len(lines)
	for _, th := range t.threads {
		for _, root := range th.roots {
			t.group(root, th, nil)
		}
	}
	for _, r := range t.replies {
		t.gather(r)
	}
	return t
}

// linkForks finds where each fork left the thread whose history it has.
func linkForks(lines []*line) {
	for _, l := range lines {
		isCopied := func(other *line) bool {
			return other.attrs[replyKey] == l.attrs[replyKey] && other.attrs[threadKey] != l.attrs[threadKey] && other.above != ""
		}
		switch {
		case l.attrs[baseKey] != "":
			l.above = lastBefore(lines, l.attrs[baseKey], l.attrs.number(baseEndKey))
		case l.above == "" && l.attrs[replyKey] != "" && slices.ContainsFunc(lines, isCopied): // it opens with the reply that started it
			l.name, l.message, l.attrs[baseKey] = linkLine, traces.Message{}, l.trace
		}
	}
}

// lastBefore returns the id of a rollout's last line before that ordinal, or one that no line has.
func lastBefore(lines []*line, thread string, end int) string {
	id := thread
	for _, l := range lines {
		isLater := cmp.Or(len(l.id)-len(id), strings.Compare(l.id, id)) > 0 // an id ends in the line's number
		if l.trace == thread && l.attrs.number(ordinalKey) < end && isLater {
			id = l.id
		}
	}
	return id
}

func messageIn(s *span) (m traces.Message) {
	switch a := s.attrs; {
	case a[anthropicKey] != "":
		m = dialect.AnthropicTurn(gjson.Parse(a[anthropicKey]))
	case a[responsesKey] != "":
		m = dialect.ResponsesItem(gjson.Parse(a[responsesKey]))
	case a[textKey] != "":
		m = traces.Say(traces.User, a[textKey])
	}
	if s.name == replyLine {
		m.Role = traces.Assistant
	} else if s.name != userLine {
		m.Name = traces.Harness
	}
	return m
}

// group gives each line from l down its thread, and each of a reply that reply. Open is the one that l may go on with.
func (t *tree) group(l *line, th *thread, open *reply) {
	t.unreached--
	l.thread, l.position, th.last = th, -t.unreached, max(th.last, l.start)
	switch {
	case l.name == replyLine && l.isRecordedSummary():
		l.name = linkLine
	case l.name == replyLine:
		if open == nil || !l.goesOnWith(open) {
			open = &reply{}
			t.replies = append(t.replies, open)
		}
		l.reply, open.lines = open, append(open.lines, l)
	case l.name == userLine:
		results := partsOfKind(l.message, traces.ToolResult)
		for _, result := range results {
			t.results[result.CallID] = cmp.Or(t.results[result.CallID], l)
		}
		if results == nil {
			open = nil
		}
	case l.name == compactionLine, l.name == rewindLine:
		open = nil
	}
	for _, next := range l.below {
		t.group(next, th, open)
	}
}

// isRecordedSummary reports whether the line is the reply to a request for a summary, which is itself left out.
func (l *line) isRecordedSummary() bool {
	text := strings.TrimSpace(l.message.Text())
	precedesCompaction := len(l.below) == 1 && l.below[0].name == compactionLine
	return text != "" && precedesCompaction && strings.Contains(l.below[0].attrs[textKey], text)
}

// goesOnWith allows for tools that run while their reply is still coming. A reply with no id is its lines in a row.
func (l *line) goesOnWith(r *reply) bool {
	key, isNext := l.attrs[replyKey], l.up.reply == r
	callsTool := partsOfKind(l.message, traces.ToolCall) != nil
	return key == r.lines[0].attrs[replyKey] && (isNext || key != "" && callsTool)
}

// gather finds the results of a reply's tool calls.
func (t *tree) gather(r *reply) {
	for _, l := range r.lines {
		for _, call := range partsOfKind(l.message, traces.ToolCall) {
			result := t.results[call.CallID]
			if result == nil || result.reply != nil {
				continue
			}
			// An id may have been used before, and a result cannot come before its call.
			if followsCall := result.thread == l.thread && result.position > r.lines[0].position; followsCall {
				result.reply, r.results = r, append(r.results, result)
			}
		}
	}
}

func partsOfKind(m traces.Message, kind traces.Kind) (parts []traces.Part) {
	for _, p := range m.Parts {
		if p.Kind == kind {
			parts = append(parts, p)
		}
	}
	return parts
}

// kept returns the messages from before a compaction that stay in the context.
func (t *tree) kept(compaction *line) (messages []traces.Message) {
	var lines []*line
	for id := range elements(gjson.Parse(compaction.attrs[keptKey])) {
		lines = append(lines, t.byID[id.Str])
	}
	if first := t.byID[compaction.attrs[keptFromKey]]; lines == nil && first != nil {
		for l := t.byID[compaction.attrs[keptToKey]]; l != nil && l.thread != nil && l.position >= first.position; l = l.up {
			lines = append(lines, l)
		}
		slices.Reverse(lines)
	}
	for _, l := range lines {
		if l != nil && l.name != promptLine && l.message.Parts != nil {
			messages = append(messages, l.message)
		}
	}
	return messages
}
