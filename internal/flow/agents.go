package flow

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/traces"
)

// An Agent says how to recognise one agent's calls. All that is given must hold.
type Agent struct {
	Name   string
	Prompt string   // a passage of its system prompt
	Task   string   // a passage of its first user message
	Tools  []string // tools that it is offered; empty but not nil for none at all
	Model  string
	Header map[string]string // names in lower case; a value of "*" is any
	Helper bool
}

// Agents are the config's agents.
type Agents []Agent

// Matching returns the agents that could have made the call. Where the config
// describes none of them, the name that the source gave stands.
func (agents Agents) Matching(call *traces.Call) []Agent {
	var found []Agent
	var prompt string
	if len(agents) > 0 {
		prompt = collapse(Prompt(call))
	}
	for _, a := range agents {
		if a.Name == call.Agent {
			return []Agent{a}
		}
		if a.matches(call, prompt) {
			found = append(found, a)
		}
	}
	if len(found) > 1 {
		found = mostSpecific(latest(found, call))
	}
	if len(found) == 0 && call.Agent != "" {
		return []Agent{{Name: call.Agent}}
	}
	return found
}

// mostSpecific leaves out each agent whose conditions are all among another's.
func mostSpecific(found []Agent) []Agent {
	return only(found, func(a Agent) bool {
		return !slices.ContainsFunc(found, func(b Agent) bool { return b.includes(a) && !a.includes(b) })
	})
}

// includes reports whether whatever matches a also matches b.
func (a Agent) includes(b Agent) bool {
	for name, value := range b.Header {
		if !headerMatches(value, a.Header[name]) {
			return false
		}
	}
	sameModel := b.Model == "" || b.Model == a.Model
	hasPassages := strings.Contains(collapse(a.Prompt), collapse(b.Prompt)) && strings.Contains(collapse(a.Task), collapse(b.Task))
	return sameModel && hasPassages && b.isOffered(a.Tools) && (a.Tools != nil || b.Tools == nil)
}

func (a Agent) isOffered(tools []string) bool {
	if a.Tools != nil && len(a.Tools) == 0 {
		return len(tools) == 0
	}
	return !slices.ContainsFunc(a.Tools, func(tool string) bool { return !slices.Contains(tools, tool) })
}

func headerMatches(want, got string) bool { return got == want || want == "*" && got != "" }

func (agents Agents) toldByTask(name string) bool {
	return slices.ContainsFunc(agents, func(a Agent) bool { return a.Name == name && a.Task != "" })
}

// latest settles a tie where a history holds earlier agents' prompts too: one that follows the last reply is the caller's.
func latest(found []Agent, call *traces.Call) []Agent {
	var prompt string
	for _, m := range call.Context {
		switch m.Role {
		case traces.Assistant:
			prompt = ""
		case traces.System:
			prompt += " " + m.Text()
		}
	}
	prompt = collapse(prompt)
	own := only(found, func(a Agent) bool { return a.matches(call, prompt) })
	allHavePrompts := !slices.ContainsFunc(found, func(a Agent) bool { return a.Prompt == "" })
	if allHavePrompts && len(own) == 1 {
		return own
	}
	return found
}

// Headers lists the request headers that agents and threads are told apart by.
func (agents Agents) Headers() []string {
	names := slices.Concat(traces.ThreadHeaders, traces.ParentHeaders, []string{"x-openai-subagent"})
	for _, a := range agents {
		for name := range a.Header {
			names = append(names, name)
		}
	}
	return names
}

func (a Agent) matches(call *traces.Call, prompt string) bool {
	for name, value := range a.Header {
		if !headerMatches(value, call.Headers[name]) {
			return false
		}
	}
	hasTask := func(p traces.Part) bool { return strings.Contains(collapse(p.Text), collapse(a.Task)) }
	if !a.isOffered(call.Tools) || a.Task != "" && !slices.ContainsFunc(firstTurn(call.Context), hasTask) {
		return false
	}
	return (a.Model == "" || a.Model == call.Model) && strings.Contains(prompt, collapse(a.Prompt))
}

// Prompt returns a call's system prompt. Without one, its first message does that job.
func Prompt(call *traces.Call) string {
	var texts []string
	for _, m := range call.Context {
		if m.Role == traces.System {
			texts = append(texts, m.Text())
		}
	}
	if texts == nil && len(call.Context) > 0 {
		return call.Context[0].Text()
	}
	return strings.Join(texts, "\n")
}

func collapse(text string) string { return strings.Join(strings.Fields(text), " ") }
