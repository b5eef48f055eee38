package flow

import (
	"slices"
	"strings"
	"unicode"

	"github.com/fumbleprof/fumble/traces"
)

// slug spells transferToBuilder and "Transfer to builder" alike, with a mark on both sides of each word.
func slug(name string) string {
	var spaced []rune
	for _, r := range name {
		if n := len(spaced); n > 0 && unicode.IsUpper(r) && unicode.IsLower(spaced[n-1]) {
			spaced = append(spaced, ' ')
		}
		spaced = append(spaced, r)
	}
	words := strings.FieldsFunc(strings.ToLower(string(spaced)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return "_" + strings.Join(words, "_") + "_"
}

// Names reports whether a tool call has the agent in its name, or as an argument.
func Names(tool traces.Part, agent string) bool {
	return inArguments(tool, agent) || strings.Contains(slug(tool.Tool), slug(agent))
}

// namesAmong is Names, unless the agent's name is only there as part of a longer one.
func namesAmong(tool traces.Part, agent string, known func() []string) bool {
	return Names(tool, agent) && (inArguments(tool, agent) || !slices.ContainsFunc(known(), func(other string) bool {
		return slug(other) != slug(agent) && strings.Contains(slug(other), slug(agent)) && strings.Contains(slug(tool.Tool), slug(other))
	}))
}

func inArguments(tool traces.Part, agent string) bool {
	return strings.Contains(strings.ToLower(tool.Text), `"`+strings.ToLower(agent)+`"`)
}

// IsTransfer reports whether a tool's name says that it passes control for good. A delegator waits for a result instead.
func IsTransfer(tool string) bool {
	name := slug(tool)
	return name == "_transfer_" || slices.ContainsFunc([]string{"_transfer_to_", "_transfer_back_", "_handoff_", "_hand_off_", "_handover_"}, func(verb string) bool {
		return strings.Contains(name, verb)
	})
}

// transfers reports whether the call ended by giving control away.
func transfers(call *traces.Call) bool {
	return slices.ContainsFunc(ToolCalls(call.Output), func(tool traces.Part) bool { return IsTransfer(tool.Tool) })
}

// transfersTo is stricter than names, since nothing that follows confirms it.
func transfersTo(tool traces.Part, agent string, known []string) bool {
	name := slug(tool.Tool)
	return name == slug(agent) || (IsTransfer(tool.Tool) || strings.Contains(name, "_delegate_")) && namesAmong(tool, agent, func() []string { return known }) &&
		(strings.HasSuffix(name, slug(agent)) || strings.HasSuffix(name, slug(agent)+"agent_") || inArguments(tool, agent))
}
