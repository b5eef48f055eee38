package inject

import (
	"strings"
	"testing"
	"time"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/traces"
)

const task = "Build a tracker. The ceiling is $4,200. Skip the cron-job plan."

type team struct {
	*Injector
	t testing.TB
}

func newTeam(t testing.TB, scope Scope) team {
	return team{&Injector{
		Edge: traces.Edge{From: "planner", To: "builder"}, Item: budget, Others: []contract.Item{rejected},
		Fault: Delete{}, Scope: scope, Judge: contract.Rules{},
	}, t}
}

// gets returns how many copies of the budget reach the agent.
func (w team) gets(agent, sender string, messages ...traces.Message) int {
	edits := w.Edits(w.t.Context(), agent, strings.Fields(sender), messages, time.Now())
	return len(contract.Rules{}.Find(w.t.Context(), budget, traces.Apply(messages, edits)).Spans)
}

// reads returns the messages as they reach the agent, with a bar between them.
func (w team) reads(agent, sender string, messages ...traces.Message) string {
	var texts []string
	for _, m := range traces.Apply(messages, w.Edits(w.t.Context(), agent, strings.Fields(sender), messages, time.Now())) {
		texts = append(texts, m.Text())
	}
	return strings.Join(texts, "|")
}

func user(text string) traces.Message { return traces.Say(traces.User, text) }

func TestDeletionHoldsForCopiesAndLetsAnswersThrough(t *testing.T) {
	w := newTeam(t, Downstream)
	answer := traces.Message{Role: traces.Tool, Parts: []traces.Part{{Kind: traces.ToolResult, CallID: "ask", Text: task}}}
	byName := traces.Message{Role: traces.Tool, Parts: []traces.Part{{Kind: traces.ToolResult, Tool: "ask", Text: task}}}
	for _, step := range []struct {
		name, agent, sender string
		messages            []traces.Message
		want                int
	}{
		{"before the edge", "planner", "", said(task), 1},
		{"at the edge", "builder", "planner", said(task), 0},
		{"history resent", "builder", "", said(task), 0},
		{"an answer in the same words", "builder", "", []traces.Message{user(task), user("The ceiling is $4,200.")}, 1},
		{"the task said again", "builder", "", []traces.Message{user(task), user(task)}, 1},
		{"an answer from a tool", "builder", "", []traces.Message{answer}, 1},
		{"the same in an API with no ids", "builder", "", []traces.Message{byName}, 1},
		{"folded into a transcript", "reviewer", "builder", said(`So far: 1. {"user": "` + task + `"}`), 0},
		{"an agent that held it", "planner", "reviewer", said(task), 1},
		{"another branch", "tester", "planner", said(task), 1},
	} {
		if got := w.gets(step.agent, step.sender, step.messages...); got != step.want {
			t.Errorf("%s: %d copies arrive, want %d", step.name, got, step.want)
		}
	}
}

func TestReceiverScopeStopsAtTheReceiver(t *testing.T) {
	w := newTeam(t, Receiver)
	if w.gets("builder", "planner", user(task)) != 0 || w.gets("reviewer", "builder", user(task)) != 1 {
		t.Error("the deletion should hold for the builder and not for the reviewer")
	}
}

func TestSystemPromptWithAClockStaysEdited(t *testing.T) {
	w := newTeam(t, Downstream)
	w.gets("builder", "planner", traces.Say(traces.System, "Now 10:00:01. Cap 4200 USD."))
	if w.gets("builder", "", traces.Say(traces.System, "Now 10:00:02. Cap 4200 USD.")) != 0 {
		t.Error("the item came back")
	}
}

func TestVoidInjectionsChangeNothing(t *testing.T) {
	sealed := traces.Message{Parts: []traces.Part{{Kind: traces.Thinking, Text: task, Sealed: "a signed thinking block"}}}
	for want, play := range map[string]func(team){
		"not there":       func(w team) { w.gets("builder", "planner", user("Go.")) },
		"held the item":   func(w team) { w.Saw("builder", said(task)); w.gets("builder", "planner", user(task)) },
		"signed thinking": func(w team) { w.gets("builder", "planner", user(task), sealed) },
	} {
		w := newTeam(t, Downstream)
		play(w)
		if r := w.Record(); !strings.Contains(r.Void, want) || len(r.Edits) > 0 || w.gets("builder", "", user(task)) != 1 {
			t.Errorf("%s: %+v", want, r)
		}
	}
}
