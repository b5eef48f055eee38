package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fumbleprof/fumble/traces"
)

// call builds a call that runs from start to end. Each piece of its context and, after "=>", of
// its reply is prose, "tool(id) arguments", or "id: result". A reply of "!" is a failure.
func call(agent string, start, end int, pieces ...string) *traces.Call {
	c := &traces.Call{Agent: agent, Start: time.Unix(int64(start), 0), End: time.Unix(int64(end), 0)}
	into := &c.Context
	for _, piece := range pieces {
		part := traces.Part{Text: piece}
		head, rest, _ := strings.Cut(piece, " ")
		if tool, id, ok := strings.Cut(strings.TrimSuffix(head, ")"), "("); ok {
			part = traces.Part{Kind: traces.ToolCall, Tool: tool, CallID: id, Text: rest}
		} else if id, ok := strings.CutSuffix(head, ":"); ok {
			part = traces.Part{Kind: traces.ToolResult, CallID: id, Text: rest}
		}
		switch piece {
		case "=>":
			into = &c.Output
		case "!":
			c.Error = "HTTP 500"
		default:
			*into = append(*into, traces.Message{Role: traces.User, Parts: []traces.Part{part}})
		}
	}
	return c
}

func edges(text string) (list []traces.Edge) {
	for field := range strings.FieldsSeq(text) {
		e, _ := traces.ParseEdge(field)
		list = append(list, e)
	}
	return list
}

func describe(handoffs []*Crossing) string {
	var list []string
	for _, h := range handoffs {
		if h.Receiver == nil {
			list = append(list, fmt.Sprintf("%s%d>%s?", h.From, h.Sender.Number, h.To))
		} else {
			list = append(list, fmt.Sprintf("%s%d>%s%d", h.From, h.Sender.Number, h.To, h.Receiver.Number))
		}
	}
	return strings.Join(list, " ")
}

func inOrder(crossings []*Crossing) []*Crossing {
	slices.SortStableFunc(crossings, func(a, b *Crossing) int {
		return cmp.Or(oneIf(a.Untaken)-oneIf(b.Untaken), a.At.Compare(b.At))
	})
	return crossings
}

const (
	plan   = "The plan is to build a queue worker"
	north  = "Sales in the north fell by a tenth"
	south  = "Sales in the south rose by a third"
	west   = "Sales in the west did not move at all"
	askOne = `{"task":"Find the northern sales figures"}`
	askTwo = `{"task":"Find the southern sales figures"}`
)

func TestShapes(t *testing.T) {
	type calls = []*traces.Call
	fastBranch := calls{
		call("p", 0, 1, "task", "=>", plan), call("a", 2, 3, plan, "=>", north), call("b", 4, 5, plan, "=>", south),
		call("r", 6, 7, north, south, "=>", "done"),
	}
	chain := calls{call("p", 0, 1, "task", "=>", plan), call("b", 2, 3, plan, "=>", north), call("r", 4, 5, plan, north, "=>", "done")}
	twoChains := calls{
		call("p", 0, 1, "task", "=>", plan), call("a", 2, 4, plan, "=>", north), call("b", 3, 5, plan, "=>", south),
		call("x", 6, 8, north, "=>", "fine"), call("y", 7, 9, south, "=>", "fine"),
	}
	copies := func(first, second, third string) calls {
		return calls{
			call("w", 0, 3, "n", "=>", north), call("w", 1, 4, "s", "=>", south), call("w", 2, 5, "w", "=>", west),
			call("r", 6, 9, first, "=>", "fine"), call("r", 7, 10, second, "=>", "fine"), call("r", 8, 11, third, "=>", "fine"),
		}
	}
	for _, c := range []struct {
		name, declared string
		calls          calls
		want           string
	}{
		{"a chain that loses everything", "", calls{call("p", 0, 1, "task", "=>", plan), call("b", 2, 3, "go", "=>", north), call("r", 4, 5, "go")}, "p1>b1 b1>r1"},
		{"a wildcard does not turn a chain into a fan-out", "p->*", chain, "p1>b1 b1>r1"},
		{"a fast branch, all declared", "p->a p->b a->r b->r", fastBranch, "p1>a1 p1>b1 a1>r1 b1>r1"},
		{"a fast branch, the slow one declared", "p->b", fastBranch, "p1>a1 p1>b1 a1>r1 b1>r1"},
		{"a fast branch, the join declared", "a->r b->r", fastBranch, "p1>a1 p1>b1 a1>r1 b1>r1"},
		{"a fast branch, only its own join declared", "a->r", fastBranch, "p1>a1 p1>b1 a1>r1 b1>r1"},
		{"a fast branch that quotes its brief", "a->r b->r", calls{
			call("p", 0, 1, "task", "=>", plan+west), call("a", 2, 3, plan+west, "=>", plan+west+north), call("b", 4, 5, plan+west, "=>", south), call("r", 6, 7, south),
		}, "p1>a1 p1>b1 a1>r1 b1>r1"},
		{"a fast branch under a wildcard", "p->*", fastBranch, "p1>a1 p1>b1 a1>r1 b1>r1"},
		{"a fast branch of two steps", "p->a p->b", calls{
			call("p", 0, 1, "task", "=>", plan), call("a", 2, 3, plan, "=>", north), call("x", 4, 5, north, "=>", west), call("b", 6, 7, "nothing"),
		}, "p1>a1 a1>x1 p1>b1"},
		{"a fast branch in each round", "p->a p->b", slices.Concat(fastBranch[:3], calls{
			call("p", 6, 7, north, south, "=>", west), call("a", 8, 9, west, "=>", "one"), call("b", 10, 11, west, "=>", "two"),
		}), "p1>a1 p1>b1 a1>p2 b1>p2 p2>a2 p2>b2"},
		{"a branch starts while the other runs a tool", "", calls{
			call("p", 0, 1, "task", "=>", plan), call("a", 2, 3, plan, "=>", "search(1) {}"), call("b", 4, 6, plan, "=>", south), call("a", 5, 7, plan, "1: rows"),
		}, "p1>a1 p1>b1"},
		{"two roots that join", "a->r b->r", fastBranch[1:], "a1>r1 b1>r1"},
		{"a join that lost one branch", "", slices.Concat(twoChains[:3], calls{call("r", 6, 7, north)}), "p1>a1 p1>b1 a1>r1 b1>r1"},
		{"two chains side by side", "", twoChains, "p1>a1 p1>b1 a1>x1 b1>y1"},
		{"two chains side by side, declared", "a->x b->y", twoChains, "p1>a1 p1>b1 a1>x1 b1>y1"},
		{"copies of one chain", "w->r", copies(south, north, west), "w2>r1 w1>r2 w3>r3"},
		{"copies of one chain, the last with nothing", "w->r", copies(north, south, "nothing"), "w1>r1 w2>r2 w3>r3"},
		{"copies of one chain, the first with nothing", "w->r", copies("nothing", south, west), "w1>r1 w2>r2 w3>r3"},
		{"stateless calls in a row", "", calls{chain[0], chain[1], call("b", 4, 5, "polish", "=>", south), call("r", 6, 7, south)}, "p1>b1 b1>r1"},
		{"stateless calls side by side", "", calls{chain[0], call("b", 2, 4, plan, "=>", north), call("b", 3, 5, plan, "=>", south)}, "p1>b1 p1>b2"},
		{"two subagents, run one after the other", "", calls{
			call("p", 0, 1, "task", "=>", "ask_a(1) {}", "ask_b(2) {}"), call("a", 2, 3, "go", "=>", north), call("b", 4, 5, "go", "=>", south),
			call("p", 6, 7, "task", "1: "+north, "2: lost"),
		}, "p1>a1 p1>b1 a1>p2 b1>p2"},
		{"one subagent twice, through a tool that does not name it", "", calls{
			call("p", 0, 1, "task", "=>", "spawn(1) "+askOne, "spawn(2) "+askTwo), call("s", 2, 3, askOne, "=>", north), call("s", 4, 5, askTwo, "=>", south),
			call("p", 6, 7, "task", "1: "+north, "2: "+south),
		}, "p1>s1 p1>s2 s1>p2 s2>p2"},
		{"a subagent's subagent, beside a finished one", "", calls{
			call("p", 0, 1, "task", "=>", "ask_a(1) {}", "ask_b(2) {}"), call("a", 2, 4, "go", "=>", north), call("b", 3, 5, "go", "=>", "ask_c(3) {}"),
			call("c", 6, 7, "go", "=>", south), call("b", 8, 9, "go", "3: "+south, "=>", west), call("p", 10, 11, "task", "1: "+north, "2: "+west),
		}, "p1>a1 p1>b1 b1>c1 c1>b2 a1>p2 b2>p2"},
		{"an agent that briefs a copy of itself", "", calls{
			chain[0], call("b", 2, 3, plan, "=>", "spawn(1) "+askOne), call("b", 4, 5, askOne, "=>", north), call("b", 6, 7, plan, "1: "+north),
		}, "p1>b1"},
		{"tool history folded into prose", "", calls{chain[0], call("b", 2, 3, plan, "=>", "search(1) {}"), call("b", 4, 5, plan+" You ran search and got rows")}, "p1>b1"},
		{"a swarm that comes back", "", calls{
			call("a", 0, 1, "task", "=>", "transferToB(1) {}"), call("b", 2, 3, "task", "=>", "transferToA(2) {}"), call("a", 4, 5, "task", "=>", "transferToB(3) {}"),
		}, "a1>b1 b1>a2 a2>b?"},
		{"one agent's name inside another's", "a->b a->senior_b", calls{call("a", 0, 1, "task", "=>", "transfer_to_senior_b(1) {}")}, "a1>senior_b?"},
		{"a transfer to an agent that never runs", "", calls{call("a", 0, 1, "task", "=>", "transfer_to_b(1) {}", "transfer_to_c(2) {}"), call("b", 2, 3, "task")}, "a1>b1 a1>c?"},
		{"a tool that moves money", "a->b", calls{call("a", 0, 1, "task", "=>", `transfer_funds(1) {"to":"b"}`)}, ""},
		{"retries", "", calls{chain[0], call("b", 2, 3, plan, "!"), call("b", 4, 5, plan, "!"), call("b", 6, 7, plan, "=>", north), call("r", 8, 9, north)}, "p1>b1 b1>r1"},
		{"a retry with another clock", "", calls{chain[0], call("b", 2, 3, "at noon", plan, "!"), call("b", 4, 5, "at one", plan)}, "p1>b1"},
		{"a sender that failed", "", calls{call("p", 0, 1, "task", "!"), call("b", 2, 3, "task")}, "p1>b1"},
		{"a child replies through a tool, and is resumed", "", calls{
			call("p", 0, 1, "task", "=>", "spawn(1) "+askOne), call("s", 2, 3, askOne, "=>", `hand_in(9) {"text":"`+north+`"}`),
			call("p", 4, 5, "task", "1: "+north, "=>", "spawn(2) "+askTwo), call("s", 6, 7, askOne, "9: ok", askTwo, "=>", `final_answer(8) {"text":"`+south+`"}`),
			call("p", 8, 9, "task", "1: "+north, "2: nothing"),
		}, "p1>s1 s1>p2 p2>s2 s2>p3"},
		{"a child that failed is resumed, and its brief is lost", "", calls{
			call("p", 0, 1, "task", "=>", "ask_s(1) "+askOne), call("s", 2, 3, askOne, "!"), call("p", 4, 5, "task", "1: failed", "=>", "ask_s(2) "+askTwo),
			call("s", 6, 7, askOne, "Go on.", "=>", south), call("p", 8, 9, "task", "1: failed", "2: "+south),
		}, "p1>s1 s1>p2 p2>s2 s2>p3"},
		{"a child in the background, by a text protocol", "", calls{
			call("p", 0, 1, "task", "=>", "Thought:\nAction:enlist\nAction Input: "+askOne), call("p", 2, 6, "task", "Observation started", "=>", "Action:nap\nAction Input: 5"),
			call("s", 3, 4, askOne, "=>", "Thought:\nFinal Answer: "+north), call("p", 7, 8, "task", "Observation started", north),
		}, "p1>s1 s1>p2"},
		{"a child starts after its parent has gone idle", "p->s", calls{
			call("p", 0, 1, "task", "=>", `enlist(1) {"who":"s","job":"`+plan+`"}`), call("p", 2, 3, "task", "1: queued", "=>", "I will wait."),
			call("s", 4, 5, plan, "=>", north), call("p", 6, 7, "task", "1: queued", "I will wait.", "News?", "=>", "look(2) {}"),
			call("p", 8, 9, "task", "1: queued", "I will wait.", "News?", "2: "+north),
		}, "p1>s1 s1>p2"},
		{"a message under any key", "p->s", calls{
			call("p", 0, 1, "task", "=>", "spawn(1) "+askOne), call("s", 2, 5, askOne, "=>", "look(2) {}"),
			call("p", 3, 4, "task", "1: started", "=>", `ping(3) {"who":"s","note":"`+west+`"}`), call("s", 6, 7, askOne, "2: rows", west, "=>", "look(4) {}"),
		}, "p1>s1 p1>s2"},
		{"wildcards beside a declared fan-out", "p->a p->b a->r b->r a->* b->*", fastBranch, "p1>a1 p1>b1 a1>r1 b1>r1"},
		{"a brief inside a command", "", calls{
			call("p", 0, 1, "task", "=>", `bash(1) {"command":"agent -p '`+plan+`' &"}`), call("p", 2, 6, "task", "1: started"), call("s", 3, 4, plan, "=>", north),
		}, "p1>s1"},
		{"a task is handed off, and control is not", "", calls{
			call("p", 0, 1, "task", "=>", "handoff_task(1) "+askOne), call("p", 2, 6, "task", "1: started", "=>", "wait(2) {}"), call("s", 3, 4, askOne, "=>", north),
			call("p", 7, 8, "task", "1: started", "2: "+north),
		}, "p1>s1 s1>p2"},
		{"a declared child of a tool with any name, whose brief was lost", "p->s", calls{
			call("p", 0, 1, "task", "=>", "oracle(1) "+askOne), call("p", 2, 6, "task", "1: started"), call("s", 3, 4, "go", "=>", north),
		}, "p1>s1"},
		{"a side question is no compaction", "p->p", calls{
			call("p", 0, 1, plan, "=>", "search(1) {}"), call("p", 2, 3, "Give this a title", "=>", "Queue"), call("p", 4, 5, plan, "search(1) {}", "1: rows"),
		}, ""},
		{"a summary's own call is no second compaction", "p->p", calls{
			call("p", 0, 1, plan, west, "=>", "search(1) {}"), call("p", 2, 3, "Sum up: a queue", "=>", north), call("p", 4, 5, "So far: "+north),
		}, "p2>p3"},
		{"a helper between", "", calls{chain[0], call("helper", 2, 3, plan, "=>", "short"), call("b", 4, 5, "short")}, "p1>b1"},
	} {
		tracker := Tracker{Team: Team{Agents: Agents{{Name: "helper", Prompt: "unused", Helper: true}}, Declared: edges(c.declared)}}
		for _, call := range c.calls {
			tracker.Add(call)
		}
		if got := describe(inOrder(tracker.finish())); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestCopiesWithoutCallIDsKeepTheirOwnCalls(t *testing.T) {
	var tracker Tracker
	calls := []*traces.Call{
		call("p", 0, 1, "task", "=>", plan), call("b", 2, 4, north, "=>", "search() {}"), call("b", 3, 5, south, "=>", "search() {}"),
		call("b", 6, 8, north, "search() {}", ": rows"), call("b", 7, 9, south, "search() {}", ": rows"),
	}
	for _, call := range calls {
		tracker.Add(call)
	}
	if tracker.Visit(calls[3]) != tracker.Visit(calls[1]) || tracker.Visit(calls[4]) != tracker.Visit(calls[2]) || len(tracker.Visits()) != 3 {
		t.Errorf("the copies were mixed up: %s", describe(tracker.finish()))
	}
}

func TestMatching(t *testing.T) {
	agents := Agents{{Name: "planner", Prompt: "You are  the planner"}, {Name: "builder", Prompt: "You are the builder"}, {Name: "bare", Model: "small", Tools: []string{}}}
	planner, builder, reply := traces.Say(traces.System, "You are the\nplanner."), traces.Say(traces.System, "You are the builder."), traces.Say(traces.Assistant, "ok")
	for want, call := range map[string]*traces.Call{
		"planner":         {Context: []traces.Message{planner, traces.Say(traces.User, "You are the builder")}},
		"builder":         {Context: []traces.Message{planner, reply, builder}},
		"planner builder": {Context: []traces.Message{planner, builder, reply}},
		"bare":            {Model: "small"},
		"":                {Model: "small", Tools: []string{"search"}},
	} {
		var got []string
		for _, a := range agents.Matching(call) {
			got = append(got, a.Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// A fault is injected at a handoff found live, and scored at the one found in the record.
func TestLiveAndStoredTrialsOpenTheSameHandoffs(t *testing.T) {
	agent := rapid.SampledFrom([]string{"a", "b", "c"})
	rapid.Check(t, func(t *rapid.T) {
		var stored, live Tracker
		for range rapid.IntRange(0, 3).Draw(t, "declared") {
			stored.Declared = append(stored.Declared, traces.Edge{From: agent.Draw(t, "from"), To: agent.Draw(t, "to")})
		}
		live.Declared = stored.Declared
		var calls []*traces.Call
		records := map[*traces.Call]*traces.Call{}
		for i := range rapid.IntRange(1, 12).Draw(t, "calls") {
			known := []string{plan, north, south, askOne}
			for _, earlier := range calls {
				if earlier.End.Unix() < int64(2*i) {
					known = append(known, fmt.Sprint(earlier.Start.Unix()/2, ": rows"))
				}
			}
			context := rapid.SliceOfN(rapid.SampledFrom(known), 1, 2).Draw(t, "context")
			reply := rapid.SliceOfN(rapid.SampledFrom([]string{north, south, "!", fmt.Sprintf("ask_b(%d) %s", i, askOne), fmt.Sprintf("transfer_to_c(%d) {}", i)}), 1, 2).Draw(t, "reply")
			record := call(agent.Draw(t, "agent"), 2*i, 2*i+2*rapid.IntRange(0, 2).Draw(t, "length")+1, slices.Concat(context, []string{"=>"}, reply)...)
			for running, ended := range records {
				if ended.End.Before(record.Start) {
					*running = *ended
				}
			}
			running := &traces.Call{Agent: record.Agent, Start: record.Start, Context: record.Context}
			records[running], calls = record, append(calls, record)
			if a, b := describe(live.Add(running)), describe(stored.Add(record)); a != b {
				t.Fatalf("call %d opens %q live and %q from the record", i, a, b)
			}
		}
		for _, h := range stored.finish() {
			if h.From == h.To && h.Via != traces.ViaCompaction {
				t.Fatalf("%s hands to itself", h.From)
			}
		}
	})
}

func TestAStatedParentSettlesATie(t *testing.T) {
	for want, state := range map[string]func(child *traces.Call){
		"a1>c1 unsure": func(*traces.Call) {},
		"b1>c1":        func(child *traces.Call) { child.Caller = "b" },
		"a1>c1":        func(child *traces.Call) { child.Headers = map[string]string{"x-codex-parent-thread-id": "a"} },
	} {
		var tracker Tracker
		for i, agent := range []string{"a", "b"} {
			parent := call(agent, i, i+2, "task", "=>", "spawn("+agent+") {}")
			parent.Headers = map[string]string{"thread-id": agent}
			tracker.Add(parent)
		}
		child := call("c", 4, 5, "go")
		state(child)
		crossings := tracker.Add(child)
		if got := describe(crossings) + strings.Repeat(" unsure", oneIf(crossings[0].Unsure != "")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAgentsThatShareAPrompt(t *testing.T) {
	agents := Agents{
		{Name: "lead", Prompt: "You code"},
		{Name: "child", Prompt: "You code", Header: map[string]string{"x-parent": "*"}},
		{Name: "tester", Prompt: "You code", Header: map[string]string{"x-parent": "*"}, Task: "Test the"},
	}
	for want, c := range map[string]struct{ parent, task string }{"lead": {"", "Test the queue"}, "child": {"7", "Build it"}, "tester": {"7", "Test  the queue"}} {
		context := []traces.Message{traces.Say(traces.System, "You code."), traces.Say(traces.User, c.task)}
		if got := agents.Matching(&traces.Call{Context: context, Headers: map[string]string{"x-parent": c.parent}}); len(got) != 1 || got[0].Name != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestARequestIsWithoutItsPreambles(t *testing.T) {
	given := "<system-reminder>\nNever push.\n</system-reminder>\nBuild it.\n<spec>A queue</spec>\n<env>sh</env>"
	if got := Request([]traces.Message{traces.Say(traces.User, given)}); got != "Build it.\n<spec>A queue</spec>" {
		t.Errorf("got %q", got)
	}
}
