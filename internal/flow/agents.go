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
	Tools  []string // tools that it is offered; empty but not nil for none at all
	Model  string
	Header map[string]string // names in lower case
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
		found = latest(found, call)
	}
	if len(found) == 0 && call.Agent != "" {
		return []Agent{{Name: call.Agent}}
	}
	return found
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

// Headers lists the request headers that the agents are told apart by.
func (agents Agents) Headers() []string {
	var names []string
	for _, a := range agents {
		for name := range a.Header {
			names = append(names, name)
		}
	}
	return names
}

func (a Agent) matches(call *traces.Call, prompt string) bool {
	for name, value := range a.Header {
		if call.Headers[name] != value {
			return false
		}
	}
	toolless := a.Tools != nil && len(a.Tools) == 0
	notOffered := func(tool string) bool { return !slices.Contains(call.Tools, tool) }
	if toolless && len(call.Tools) > 0 || slices.ContainsFunc(a.Tools, notOffered) {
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
