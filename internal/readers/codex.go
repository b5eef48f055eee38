package readers

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/lazy"
)

// A rollout is the thread whose lines are being read. They have no ids, and stand in order.
type rollout struct {
	id, parent, agent, model string
	lines                    int
	// inherits says that the lines so far are copies from the thread that this one was forked from.
	inherits bool
	// isHelper says that the program started it for itself, as to review or to remember.
	isHelper bool
}

// readCodex reads a line of a rollout.
func readCodex(f *file, o fields) bool {
	kind, r := o["type"].Str, f.rollout
	isInRollout := r != nil || kind == "session_meta"
	if !o["payload"].IsObject() || kind == "" || !isInRollout {
		return false
	}
	payload := fieldsOf(o["payload"])
	add := func(name string, a attrs) {
		a[ordinalKey] = o["ordinal"].Raw
		f.addRolloutLine(name, a, instant(o["timestamp"]))
	}
	switch event := payload["type"].Str; {
	case kind == "session_meta" && r.givesWayTo(payload.text("id")):
		f.rollout = rolloutOf(payload)
		add(promptLine, attrs{
			textKey: cmp.Or(payload["base_instructions"].Get("text").Str, payload["base_instructions"].Str),
			baseKey: payload["history_base"].Get("thread_id").Str, baseEndKey: payload["history_base"].Get("end_ordinal_exclusive").Raw,
		})
	case kind == "turn_context":
		r.model = payload.text("model")
	case kind == "response_item":
		add(f.describeItem(o["payload"], r.inherits))
	case kind == "compacted":
		add(compactionLine, attrs{textKey: payload.text("message")})
		if !payload["replacement_history"].IsArray() {
			add(noteLine, attrs{textKey: payload.text("message"), doubtKey: "the rollout does not show what its compaction kept"})
		}
		for item := range elements(payload["replacement_history"]) {
			add(f.describeItem(item, true))
		}
	case kind != "event_msg":
	case event == "task_started" && payload.text("turn_id") > r.id: // both ids start with their time
		r.inherits = false
	case event == "thread_rolled_back":
		add(rewindLine, attrs{turnsKey: payload.text("num_turns")})
	case isFailure(event, payload) && !r.inherits:
		add(failureLine, attrs{})
	}
	return true
}

// givesWayTo reports whether a header with that id opens another thread. A fork also has a copy of its origin's header.
func (r *rollout) givesWayTo(id string) bool { return r == nil || !r.inherits && r.id != id }

// isFailure allows for releases that report an error only as the task ends.
func isFailure(event string, payload fields) bool {
	return event == "error" || event == "task_complete" && payload["error"].IsObject()
}

func rolloutOf(meta fields) *rollout {
	spawn := meta["source"].Get("subagent.thread_spawn")
	r := &rollout{id: meta.text("id"), parent: spawn.Get("parent_thread_id").Str}
	r.inherits = meta.has("forked_from_id") && !meta["history_base"].IsObject() // which names the lines, in place of copies
	r.isHelper, r.agent = meta["source"].Get("subagent").Exists() && !spawn.Exists(), spawn.Get("agent_role").Str
	return r
}

func (f *file) addRolloutLine(name string, a attrs, at int64) {
	r := f.rollout
	if r.isHelper {
		f.records++
		return
	}
	s := &span{trace: r.id, id: r.id + " " + strconv.Itoa(r.lines+1), name: name, start: at, attrs: a}
	if r.lines > 0 {
		s.above = r.id + " " + strconv.Itoa(r.lines)
	}
	if r.parent != "" {
		a[threadKey], a[parentKey], a[agentKey] = r.id, r.parent, r.agent
	}
	if f.gap {
		a[doubtKey], f.gap = damagedRun, false
	}
	a[modelKey], r.lines = r.model, r.lines+1
	if t := f.addLine(s); r.lines == 1 && f.GroupBy != byFile {
		f.index.join(t, r.id)
		f.index.join(t, cmp.Or(r.parent, r.id))
		f.index.join(t, cmp.Or(a[baseKey], r.id))
		f.wantRollout(a[baseKey])
	}
}

var datedFolder = lazy.Regexp(`\d{4}.\d\d.\d\d$`)

// wantRollout asks for a thread's file, which may be under another day.
func (f *file) wantRollout(thread string) {
	if thread == "" {
		return
	}
	dir := filepath.Dir(f.name)
	if f.want(dir, "rollout-*-"+thread+".jsonl"); datedFolder().MatchString(dir) {
		f.want(filepath.Join(dir, "..", "..", ".."), "*/*/*/rollout-*-"+thread+".jsonl")
	}
}

// describeItem reads an item of the Responses API. A reply that is a copy was no call of this thread.
func (f *file) describeItem(item gjson.Result, isCopy bool) (name string, a attrs) {
	o := fieldsOf(item)
	kind, role := o["type"].Str, o["role"].Str
	a = attrs{responsesKey: item.Raw}
	switch {
	case kind == "ghost_snapshot": // of the folder, and never sent
		return linkLine, attrs{}
	case strings.HasPrefix(kind, "compaction"):
		return noteLine, attrs{doubtKey: "the summary is encrypted, so only what was kept beside it can be read"}
	case strings.HasSuffix(kind, "_output"):
		a[childKey] = gjson.Get(o["output"].Str, "agent_id").Str
		f.wantRollout(a[childKey])
		return userLine, a
	case role == "user" && !strings.HasPrefix(o["content"].Get("0.text").Str, "# AGENTS.md"):
		return userLine, a
	case isCopy, kind == "agent_message", role != "" && role != "assistant":
		return noteLine, a
	}
	return replyLine, a
}
