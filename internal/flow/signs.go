package flow

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/traces"
)

// ToolCalls returns the tool calls among messages.
func ToolCalls(messages []traces.Message) []traces.Part {
	var calls []traces.Part
	for _, m := range messages {
		for _, p := range m.Parts {
			if p.Kind == traces.ToolCall {
				calls = append(calls, p)
			}
		}
	}
	return calls
}

func anyPart(messages []traces.Message, holds func(traces.Part) bool) bool {
	return slices.ContainsFunc(messages, func(m traces.Message) bool { return slices.ContainsFunc(m.Parts, holds) })
}

// isFinal reports whether the call ended in a reply that waits for no tool.
func isFinal(call *traces.Call) bool {
	return call.Error == "" && len(ToolCalls(call.Output)) == 0
}

// retries reports whether call repeats one that failed. Retry headers cannot be relied on.
func retries(call, earlier *traces.Call) bool {
	return earlier.Error != "" && slices.EqualFunc(call.Context, earlier.Context, func(a, b traces.Message) bool { return a.Text() == b.Text() })
}

// answers reports whether call's context has the result of a tool call that earlier made.
func answers(call, earlier *traces.Call) bool {
	return slices.ContainsFunc(ToolCalls(earlier.Output), func(made traces.Part) bool {
		return anyPart(call.Context, func(p traces.Part) bool {
			return p.Kind == traces.ToolResult && p.CallID == made.CallID && (p.CallID != "" || p.Tool == made.Tool)
		})
	})
}

// repeatsReply reports whether call's context has the text that earlier replied with.
func repeatsReply(call, earlier *traces.Call) bool {
	return anyPart(earlier.Output, func(reply traces.Part) bool {
		text := strings.TrimSpace(reply.Text)
		return reply.Kind == traces.Text && text != "" &&
			anyPart(call.Context, func(p traces.Part) bool { return strings.Contains(p.Text, text) })
	})
}

var notAlphanumeric = regexp.MustCompile(`[^\pL\pN]+`)

func slug(name string) string {
	return "_" + strings.Trim(notAlphanumeric.ReplaceAllString(strings.ToLower(name), "_"), "_") + "_"
}

// namedBy reports whether a tool call has the agent in its name, or as the value of an argument.
func namedBy(tool traces.Part, agent string) bool {
	return strings.Contains(slug(tool.Tool), slug(agent)) || strings.Contains(strings.ToLower(tool.Text), `"`+strings.ToLower(agent)+`"`)
}

// names reports whether the call ended in a tool call that names the agent.
func names(call *traces.Call, agent string) bool {
	return slices.ContainsFunc(ToolCalls(call.Output), func(tool traces.Part) bool { return namedBy(tool, agent) })
}

var transferVerb = regexp.MustCompile(`_(transfer|handoff|hand_off|handover|delegate)_`)

// IsTransfer reports whether a tool's name says that it passes control.
func IsTransfer(tool string) bool { return transferVerb.MatchString(slug(tool)) }

// transfersTo is stricter than names, since nothing that follows confirms it.
func transfersTo(call *traces.Call, agent string) bool {
	return slices.ContainsFunc(ToolCalls(call.Output), func(tool traces.Part) bool {
		name := slug(tool.Tool)
		return name == slug(agent) || IsTransfer(tool.Tool) &&
			(strings.HasSuffix(name, slug(agent)) || strings.HasSuffix(name, slug(agent)+"agent_") || namedBy(traces.Part{Text: tool.Text}, agent))
	})
}
