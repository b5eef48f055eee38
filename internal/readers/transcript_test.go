package readers

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const delegating = `version: 1
items:
  budget: {claim: The budget is $4200, match: ["$4,200"]}
  limit: {claim: The limit is 120 calls, match: [120 calls]}
edges:
  lead->*: {requires: [budget]}
  "*->lead": {requires: [limit]}
  lead->lead: {requires: [budget]}
`

// A session writes Claude Code's lines, each below the last of its thread.
type session struct {
	lines []object
	last  map[string]any
}

func (s *session) add(thread, kind string, more object) *session {
	if s.last == nil {
		s.last = map[string]any{}
	}
	id := fmt.Sprint("u", len(s.lines)*7919%1000)
	l := object{
		"type": kind, "uuid": id, "parentUuid": s.last[thread], "sessionId": "s", "isSidechain": thread != "", "agentId": thread,
		"timestamp": fmt.Sprintf("2027-01-05T10:00:%02dZ", len(s.lines)),
	}
	for key, value := range more {
		l[key] = value
	}
	s.lines, s.last[thread] = append(s.lines, l), id
	return s
}

func (s *session) begin(thread, task string) *session {
	return s.user(thread, task).add(thread, "attachment", object{"attachment": object{"type": "prompt_snapshot", "systemPrompt": []string{"Be useful."}}})
}

func (s *session) user(thread string, content any) *session {
	return s.add(thread, "user", object{"message": object{"role": "user", "content": content}})
}

func (s *session) reply(thread, id string, block object) *session {
	return s.add(thread, "assistant", object{"message": object{"id": id, "role": "assistant", "content": []object{block}}})
}

func (s *session) say(thread, text string) *session {
	return s.reply(thread, fmt.Sprint("m", len(s.lines)), object{"type": "text", "text": text})
}

func (s *session) start(reply, agent, brief string) *session {
	return s.reply("", reply, object{"type": "tool_use", "id": "t-" + agent, "name": "Agent", "input": object{"subagent_type": agent, "prompt": brief}})
}

func (s *session) result(agent, text string, about object) *session {
	content := []object{{"type": "tool_result", "tool_use_id": "t-" + agent, "content": text, "is_error": about == nil}}
	return s.add("", "user", object{"message": object{"role": "user", "content": content}, "toolUseResult": about})
}

// change sets a member of the latest line.
func (s *session) change(key string, value any) *session {
	s.lines[len(s.lines)-1][key] = value
	return s
}

func (s *session) without(keys ...string) *session {
	for _, l := range s.lines {
		for _, key := range keys {
			delete(l, key)
		}
	}
	return s
}

const (
	task    = "Build it for $4,200."
	answer  = "It is built, and makes 120 calls a minute."
	receipt = "Started in the background."
)

func inForeground(brief string) *session {
	s := new(session).begin("", task).start("m", "coder", brief).begin("c", brief).say("c", answer)
	return s.result("coder", answer, object{"agentId": "c", "status": "completed"}).say("", "Done.")
}

func compacted(summary string, metadata object) *session {
	s := new(session).begin("", task).say("", "On it.").user("", "Go on.")
	s.add("", "system", object{"subtype": "compact_boundary", "parentUuid": nil, "logicalParentUuid": s.last[""], "compactMetadata": metadata})
	return s.user("", summary).change("isCompactSummary", true).say("", "Done.")
}

func TestClaudeCode(t *testing.T) {
	const whole = "lead->coder present, coder->lead present"
	parallel := new(session).begin("", task).start("m", "coder", task)
	first := parallel.last[""]
	parallel.start("m", "tester", "Test it.")
	second := parallel.last[""]
	parallel.begin("c", task).begin("d", "Test it.").say("c", answer).say("d", "All of the tests have passed.").
		result("coder", answer, object{"agentId": "c"}).change("parentUuid", first).
		result("tester", "All of the tests have passed.", object{"agentId": "d"}).change("parentUuid", second).say("", "Done.")
	rewound := new(session).begin("", task).say("", "On it.")
	fork := rewound.last[""]
	rewound.user("", "Use Go.").say("", "Go it is.").user("", "Use Rust.").change("parentUuid", fork).say("", "Rust it is.")
	inBackground := func(s *session) *session {
		return s.user("", "<task-notification><task-id>c</task-id><result>"+answer+"</result></task-notification>").say("", "Done.")
	}
	launched := object{"agentId": "c", "status": "async_launched"}
	forked := new(session).begin("", task).start("m", "fork", "Go on.").
		reply("c", "m", object{"type": "tool_use", "id": "t-fork", "name": "Agent", "input": object{"subagent_type": "fork", "prompt": "Go on."}}).
		user("c", []object{{"type": "tool_result", "tool_use_id": "t-fork", "content": "You are the fork."}, {"type": "text", "text": "Go on."}}).
		say("c", answer).result("fork", answer, object{"agentId": "c"}).say("", "Done.")
	for name, c := range map[string]struct {
		*session
		want, warning string
	}{
		"foreground":              {inForeground(task), whole, ""},
		"a fork has the history":  {forked, "lead->fork present, fork->lead present", ""},
		"a brief that loses it":   {inForeground("Build it."), "lead->coder missing, coder->lead present", ""},
		"no times or child ids":   {inForeground(task).without("timestamp", "agentId", "toolUseResult"), whole, ""},
		"results on two branches": {parallel, "lead->coder present, lead->tester missing, coder->lead present, tester->lead present", ""},
		"background": {inBackground(new(session).begin("", task).start("m", "coder", task).result("coder", receipt, launched).
			begin("c", task).say("", "Waiting.").say("c", answer)), whole, ""},
		"background, with no child's lines": {inBackground(new(session).begin("", task).start("m", "coder", task).
			result("coder", receipt, launched).say("", "Waiting.")), whole, ""},
		"no prompt": {new(session).user("", task).start("m", "coder", "Build it.").say("c", answer).
			result("coder", answer, object{"agentId": "c"}).say("", "Done."), "lead->coder undecided, coder->lead present", ""},
		"a refusal and a warm-up": {new(session).begin("", task).user("w", "Warmup").say("w", "Ready.").
			start("m", "coder", "Build it.").result("coder", "No such agent.", nil).say("", "I cannot."), "", ""},
		"a child of nobody's":       {new(session).begin("", task).say("", "Done.").begin("x", "Tidy up.").say("x", "Tidy."), "", "left out 1 subagent"},
		"a summary that keeps it":   {compacted("We are to build it for $4,200.", nil), "lead->lead present", ""},
		"a summary that loses it":   {compacted("We are to build it, and have begun.", nil), "lead->lead missing", ""},
		"a message that survives":   {compacted("We have begun.", object{"preservedMessages": object{"uuids": []string{"u0"}}}), "lead->lead present", ""},
		"a segment that survives":   {compacted("We have begun.", object{"preservedSegment": object{"headUuid": "u0", "tailUuid": "u838"}}), "lead->lead present", ""},
		"a rewind is no compaction": {rewound, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			var warnings []string
			if c.warning != "" {
				warnings = []string{c.warning}
			}
			random := rand.New(rand.NewPCG(1, 2))
			for range 10 {
				audit(t, delegating, Options{}, write(t, "s.jsonl", lines(c.lines...))).want(t, 1, c.want, warnings...)
				random.Shuffle(len(c.lines), func(i, j int) { c.lines[i], c.lines[j] = c.lines[j], c.lines[i] })
			}
		})
	}
}

func TestASessionBringsItsChildrenAndIsCountedOnce(t *testing.T) {
	all := inForeground("Build it.").lines
	isChilds := func(l object) bool { return l["agentId"] != "" }
	own := lines(slices.DeleteFunc(slices.Clone(all), isChilds)...)
	child := lines(slices.DeleteFunc(all, func(l object) bool { return !isChilds(l) })...)
	for _, place := range []string{"agent-c.jsonl", "s/subagents/agent-c.jsonl"} {
		path := write(t, "s.jsonl", own)
		dir := filepath.Dir(path)
		audit(t, delegating, Options{}, path).want(t, 1, "lead->coder undecided, coder->lead present")
		if os.MkdirAll(filepath.Join(dir, "s/subagents"), 0o700) != nil || os.WriteFile(filepath.Join(dir, place), []byte(child), 0o600) != nil ||
			os.WriteFile(filepath.Join(dir, "resumed.jsonl"), []byte(strings.ReplaceAll(own, `"s"`, `"s2"`)), 0o600) != nil {
			t.Fatal("cannot write the files")
		}
		for _, named := range []string{path, dir} {
			audit(t, delegating, Options{}, named).want(t, 1, "lead->coder missing, coder->lead present")
		}
	}
}

// rolloutLines gives the payloads times a second apart. One with no type is a line of the type that its only member names.
func rolloutLines(second int, payloads ...object) string {
	var all []object
	for i, payload := range payloads {
		l := object{"timestamp": fmt.Sprintf("2027-01-05T10:00:%02dZ", second+i), "type": "response_item", "payload": payload}
		for kind, inner := range payload {
			if len(payload) == 1 {
				l["type"], l["payload"] = kind, inner
			}
		}
		all = append(all, l)
	}
	return lines(all...)
}

func TestCodex(t *testing.T) {
	meta := func(id string, more object) object {
		more["id"], more["base_instructions"] = id, object{"text": "Be useful."}
		return object{"session_meta": more}
	}
	message := func(role, text string) object {
		return object{"type": "message", "role": role, "content": []object{{"type": "input_text", "text": text}}}
	}
	call := func(id, name string, arguments object) object {
		return object{"type": "function_call", "call_id": id, "name": name, "arguments": text(arguments)}
	}
	output := func(id, text string) object {
		return object{"type": "function_call_output", "call_id": id, "output": text}
	}
	spawned := object{"subagent": object{"thread_spawn": object{"parent_thread_id": "01"}}}
	lead := func(end ...object) string {
		return rolloutLines(0, meta("01", object{}), message("user", task),
			call("a", "spawn_agent", object{"message": "Build it."}), output("a", "Too many agents."),
			call("b", "spawn_agent", object{"message": "Build it."}), output("b", `{"agent_id":"02"}`), call("c", "wait_agent", object{})) +
			rolloutLines(30, append([]object{output("c", text(object{"completed": answer})),
				message("user", "<subagent_notification>"+answer+"</subagent_notification>"), message("assistant", "Done.")}, end...)...)
	}
	fresh := rolloutLines(5, meta("02", object{"source": spawned}), message("user", "Build it."), message("assistant", answer))
	forked := rolloutLines(5, meta("02", object{"source": spawned, "forked_from_id": "01"}), meta("01", object{}), message("user", task),
		message("assistant", "An earlier reply."), object{"event_msg": object{"type": "task_started", "turn_id": "03"}},
		message("user", "Build it."), message("assistant", answer))
	compaction := func(kept object) []object {
		return []object{{"compacted": object{"message": "", "replacement_history": []object{kept}}}, message("assistant", "Still done.")}
	}
	t.Run("a fork that names its history", func(t *testing.T) {
		numbered := func(second int, payloads ...object) (all string) {
			for line := range strings.Lines(rolloutLines(second, payloads...)) {
				all, second = all+fmt.Sprintf(`{"ordinal":%d,%s`, second, line[1:]), second+1
			}
			return all
		}
		origin := numbered(0, meta("00", object{}), message("user", task), message("assistant", "Noted."), message("user", "Or spend $9."))
		fork := numbered(3, meta("01", object{"forked_from_id": "00", "history_base": object{"thread_id": "00", "end_ordinal_exclusive": 3}}),
			message("user", "Go on."), message("assistant", "Done."))
		calls := audit(t, delegating, Options{}, write(t, "a", fork+origin)).want(t, 1, "").trials[0].Calls
		if context := fmt.Sprint(calls[1].Context); !strings.Contains(context, task) || strings.Contains(context, "$9") {
			t.Error(context)
		}
		if alone := audit(t, delegating, Options{}, write(t, "a", fork)).trials[0].Calls[0]; alone.Incomplete != noParent {
			t.Errorf("without the origin, the doubt is %q", alone.Incomplete)
		}
	})
	const back = ", subagent->lead present"
	for name, c := range map[string]struct{ lead, child, want string }{
		"fresh":     {lead(), fresh, "lead->subagent missing" + back},
		"forked":    {lead(), forked, "lead->subagent present" + back},
		"no child":  {lead(), "", "lead->subagent undecided" + back},
		"compacted": {lead(compaction(message("user", "All is built."))...), fresh, "lead->subagent missing" + back + ", lead->lead missing"},
		"encrypted": {lead(compaction(object{"type": "compaction", "encrypted_content": "x"})...), fresh, "lead->subagent missing" + back + ", lead->lead undecided"},
	} {
		t.Run(name, func(t *testing.T) {
			path := write(t, "rollout-a-01.jsonl", c.lead)
			if err := os.WriteFile(filepath.Join(filepath.Dir(path), "rollout-b-02.jsonl"), []byte(c.child), 0o600); err != nil {
				t.Fatal(err)
			}
			r := audit(t, delegating, Options{}, path).want(t, 1, c.want)
			audit(t, delegating, Options{Stdin: strings.NewReader(c.child + c.lead)}, "-").want(t, 1, c.want)
			if r.trials[0].Unread != nil {
				t.Error(r.trials[0].Unread)
			}
		})
	}
}
