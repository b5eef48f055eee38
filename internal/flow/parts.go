package flow

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/traces"
)

// ToolCalls returns the tool calls among messages.
func ToolCalls(messages []traces.Message) []traces.Part { return partsOf(messages, traces.ToolCall) }

func partsOf(messages []traces.Message, kind traces.Kind) []traces.Part {
	var parts []traces.Part
	for _, m := range messages {
		for _, p := range m.Parts {
			if p.Kind == kind {
				parts = append(parts, p)
			}
		}
	}
	return parts
}

// KeepParts leaves out the other parts, and any message that is then empty.
func KeepParts(messages []traces.Message, keep func(traces.Part) bool) []traces.Message {
	var kept []traces.Message
	for _, m := range messages {
		m.Parts = only(m.Parts, keep)
		if len(m.Parts) > 0 {
			kept = append(kept, m)
		}
	}
	return kept
}

// WithoutPrompt leaves out the system's messages.
func WithoutPrompt(messages []traces.Message) []traces.Message {
	return only(messages, func(m traces.Message) bool { return m.Role != traces.System })
}

func only[T any](list []T, keep func(T) bool) []T {
	var kept []T
	for _, element := range list {
		if keep(element) {
			kept = append(kept, element)
		}
	}
	return kept
}

func partsIn(messages []traces.Message) (parts []traces.Part) {
	for _, m := range messages {
		parts = append(parts, m.Parts...)
	}
	return parts
}

func sameTexts(a, b []traces.Message) bool { return slices.EqualFunc(a, b, sameText) }

func sameText(m, n traces.Message) bool {
	if len(m.Parts) != len(n.Parts) {
		return m.Text() == n.Text()
	}
	return slices.EqualFunc(m.Parts, n.Parts, func(p, q traces.Part) bool { return p.Text == q.Text })
}

// Parts is a set of parts, told apart by what they hold.
type Parts map[string]bool

var spacing = strings.NewReplacer(" ", "", "\t", "", "\n", "", "\r", "")

// partKey ignores the spacing of tool arguments, which frameworks serialize afresh.
func partKey(p traces.Part) string {
	if p.Kind == traces.ToolCall {
		return spacing.Replace(p.Text)
	}
	return p.Media + p.Digest + p.Text
}

// PartsOf returns the set of the messages' parts.
func PartsOf(messages []traces.Message) Parts {
	set := Parts{}
	set.Add(messages)
	return set
}

// Add puts the messages' parts in the set.
func (set Parts) Add(messages []traces.Message) {
	for _, m := range messages {
		for _, p := range m.Parts {
			set[partKey(p)] = true
		}
	}
}

// Has reports whether the part is in the set.
func (set Parts) Has(p traces.Part) bool { return set[partKey(p)] }

// Unknown returns the messages without the parts that are in the set.
func (set Parts) Unknown(messages []traces.Message) []traces.Message {
	return KeepParts(messages, func(p traces.Part) bool { return !set.Has(p) })
}
