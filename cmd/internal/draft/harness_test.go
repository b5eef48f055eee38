package draft

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/traces"
)

func edgesOf(c *config.Config) string {
	var edges []string
	for _, e := range c.Edges {
		edges = append(edges, e.String())
	}
	slices.Sort(edges)
	return strings.Join(edges, " ")
}

// A harness writes a trial, one call after another.
type harness struct{ traces.Trial }

const (
	request = "Build a tracker. The budget is $4,200."
	brief   = "Write the code for $4,200."
)

var (
	leadsTools, childsTools = []string{"read", "task"}, []string{"read"}

	preamble = user("<system-reminder>Today is 2027-01-02. Never use `sudo`.</system-reminder>")
	reads    = toolUse("1", "read", `{}`, "Build BLD-20417 is green.")
	spawns   = toolUse("2", "task", `{"subagent_type": "coder", "prompt": "`+brief+`"}`, "It is built.")
)

func user(text string) traces.Message   { return traces.Say(traces.User, text) }
func system(text string) traces.Message { return traces.Say(traces.System, text) }
func says(text string) traces.Message   { return traces.Say(traces.Assistant, text) }

func toolUse(id, tool, arguments, result string) [2]traces.Message {
	return [2]traces.Message{
		{Role: traces.Assistant, Parts: []traces.Part{{Kind: traces.ToolCall, CallID: id, Tool: tool, Text: arguments}}},
		{Role: traces.Tool, Parts: []traces.Part{{Kind: traces.ToolResult, CallID: id, Text: result}}},
	}
}

func (h *harness) call(tools []string, reply traces.Message, context ...traces.Message) *traces.Call {
	n := len(h.Calls)
	h.Calls = append(h.Calls, &traces.Call{
		Seq: n + 1, Start: time.Unix(int64(2*n+1), 0), End: time.Unix(int64(2*n+2), 0),
		Tools: tools, Context: context, Output: []traces.Message{reply},
	})
	return h.Calls[n]
}

// delegate has a lead that opens with these messages start a child, and get its result.
func (h *harness) delegate(child func(), opening ...traces.Message) {
	h.call(leadsTools, spawns[0], opening...)
	child()
	h.call(leadsTools, says("All done."), append(opening, spawns[:]...)...)
}

func TestHarnesses(t *testing.T) {
	prompt, built := system("You are a coding agent running in a terminal."), says("It is built.")
	const outAndBack, summary = "coder->lead lead->coder", "So far: a tracker is wanted, for $4,200."
	for name, test := range map[string]struct {
		play           func(h *harness)
		callers, edges string
	}{
		"a child with its parent's prompt and tools": {func(h *harness) {
			h.delegate(func() {
				child := h.call(leadsTools, built, prompt, preamble, user(brief))
				child.Headers = map[string]string{"x-claude-code-agent-id": "a1"}
			}, prompt, preamble, user(request))
		}, "lead coder lead", outAndBack},
		"a child with no prompt and fewer tools": {func(h *harness) {
			h.delegate(func() { h.call(childsTools, built, user(brief)) }, user(request))
		}, "lead coder lead", outAndBack},
		"workers that are named in their tasks": {func(h *harness) {
			history := []traces.Message{prompt, user(request)}
			for _, name := range []string{"coder", "tester"} {
				code := says(name + "(task='" + brief + "')")
				h.call(nil, code, history...)
				h.call(nil, says(name+" is through."), prompt, user("You're an agent named '"+name+"'. "+brief))
				history = append(history, code, user("Observation: "+name+" is through."))
			}
			h.call(nil, says("All done."), history...)
		}, "lead coder lead tester lead", outAndBack + " lead->tester tester->lead"},
		"a role inside a template": {func(h *harness) {
			const template = "You are an operator. Keep to the format. "
			h.call(nil, says("Over to you."), system(template+"You are the clerk."), user(request))
			h.call(nil, built, system(template+"You are the payer."), user(request), says("Over to you."))
		}, "clerk payer", "clerk->payer"},
		"a title, and a summary by the agent itself": {func(h *harness) {
			h.call(nil, says("Tracker work"), system("Write a short title."), user(request))
			opening := []traces.Message{prompt, preamble, user(request)}
			h.call(leadsTools, reads[0], opening...)
			h.call(leadsTools, says(summary), append(opening, reads[0], reads[1], user("Sum up. Do not use `tools`."))...)
			h.call(leadsTools, says("All done."), prompt, preamble, user(summary))
		}, "helper coding coding coding", "coding->coding"},
		"a summarizer, and no system prompts": {func(h *harness) {
			empty := toolUse("0", "read", `{}`, "No files found")
			h.call(leadsTools, empty[0], user(request))
			h.call(leadsTools, reads[0], user(request), empty[0], empty[1])
			h.call(nil, says(summary), user("You're nearing the limit. Extract what matters:\n"+request))
			h.delegate(func() {
				h.call(childsTools, built, system("You are the coder."), user(brief))
			}, user(summary), reads[0], reads[1])
		}, "lead lead helper lead coder lead", outAndBack + " lead->lead"},
	} {
		t.Run(name, func(t *testing.T) {
			var h harness
			test.play(&h)
			c := drafted(t, &h.Trial)
			var callers []string
			for _, call := range h.Calls {
				for _, a := range c.Agents.Matching(call) {
					callers = append(callers, a.Name)
				}
			}
			if got := strings.Join(callers, " "); got != test.callers || edgesOf(c) != test.edges {
				t.Errorf("callers %s, want %s and the edges %s\n%s", got, test.callers, test.edges, c.Text)
			}
			if !slices.Equal(rules(c), []string{"budget=$4,200"}) {
				t.Errorf("want the request's one item\n%s", c.Text)
			}
		})
	}
}
