package readers

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fumbleprof/fumble/traces"
)

// attributeCap is the SDKs' default limit on a span's attributes.
const attributeCap = 128

// indexed reads messages that are spread over attributes, as OpenInference and OpenLLMetry write them.
func indexed(s *span, prefix string, role traces.Role) content {
	var c content
	list, gaps := numbered(s.attrs, prefix)
	for _, a := range list {
		if a["role"] == "" && role == traces.User {
			gaps = gaps || len(list) > 1
		}
		c.messages = append(c.messages, indexedMessage(a, role))
	}
	if gaps || s.dropped > 0 || s.recorded == attributeCap {
		c.doubt = capped
	}
	return c
}

// numbered groups the attributes prefix+"N."+rest by N, and reports whether any N is missing.
func numbered(a attrs, prefix string) (list []attrs, gaps bool) {
	groups := map[int]attrs{}
	for key, value := range a {
		rest, ok := strings.CutPrefix(key, prefix)
		if !ok {
			continue
		}
		digits, rest, _ := strings.Cut(rest, ".")
		if n, err := strconv.Atoi(digits); err == nil {
			if groups[n] == nil {
				groups[n] = attrs{}
			}
			groups[n][strings.TrimPrefix(rest, "message.")] = value
		}
	}
	for i, n := range slices.Sorted(maps.Keys(groups)) {
		list, gaps = append(list, groups[n]), gaps || n != i
	}
	return list, gaps
}

func indexedMessage(a attrs, role traces.Role) traces.Message {
	m := traces.Message{Role: roleOf(a["role"], role), Name: a["name"]}
	add := func(text string) {
		if text != "" && !slices.ContainsFunc(m.Parts, func(p traces.Part) bool { return p.Text == text }) {
			m.Parts = append(m.Parts, traces.Part{Text: text})
		}
	}
	add(a.first("content", "user"))
	texts, _ := numbered(a, "content.")
	for _, text := range texts {
		add(text[""])
	}
	blocks, _ := numbered(a, "contents.")
	for _, block := range blocks {
		add(block["message_content.text"])
		if block["message_content.type"] == "image" {
			m.Parts = append(m.Parts, attachedFile("image/*", block["message_content.image.image.url"], ""))
		}
	}
	if m.Role == traces.Tool || a["tool_call_id"] != "" {
		return asResult(m, a["tool_call_id"])
	}
	calls, _ := numbered(a, "tool_calls.")
	for _, call := range calls {
		m.Parts = append(m.Parts, traces.Part{
			Kind: traces.ToolCall, CallID: call.first("tool_call.id", "id"),
			Tool: call.first("tool_call.function.name", "name", "function.name"),
			Text: call.first("tool_call.function.arguments", "arguments", "function.arguments"),
		})
	}
	if name := a.first("function_call_name", "function_call.name"); name != "" {
		arguments := a.first("function_call_arguments_json", "function_call.arguments")
		m.Parts = append(m.Parts, traces.Part{Kind: traces.ToolCall, Tool: name, Text: arguments})
	}
	return m
}
