package flow

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// An arrival is a call that is being placed. Its methods look in its context for signs of an earlier call.
type arrival struct {
	*traces.Call
	agent    string
	squeezed []string // filled in when first needed
}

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

// isFinal reports whether the call ended in a reply that waits for no tool.
func isFinal(call *traces.Call) bool {
	return call.Error == "" && len(ToolCalls(call.Output)) == 0
}

// retries reports whether the call repeats one that failed. Retry headers cannot be relied on.
func (a *arrival) retries(earlier *traces.Call) bool {
	return earlier.Error != "" && slices.EqualFunc(a.Context, earlier.Context, sameText)
}

func sameText(a, b traces.Message) bool { return a.Text() == b.Text() }

// extends reports whether the context starts with all of earlier's.
func (a *arrival) extends(earlier *traces.Call) bool {
	return len(a.Context) > len(earlier.Context) && slices.EqualFunc(a.Context[:len(earlier.Context)], earlier.Context, sameText)
}

// answers reports whether the context has the result of a tool call that earlier made.
// Some APIs give no ids and some servers reuse them, so the result must be one that earlier did not have.
func (a *arrival) answers(earlier *traces.Call) bool {
	return slices.ContainsFunc(ToolCalls(earlier.Output), func(made traces.Part) bool {
		results := func(messages []traces.Message) []traces.Part {
			return only(partsOf(messages, traces.ToolResult), func(p traces.Part) bool {
				return p.CallID == made.CallID && p.CallID != "" || (p.CallID == "" || made.CallID == "") && p.Tool == made.Tool && p.Tool != "" ||
					made.CallID == "" && p.Tool == ""
			})
		}
		now, before := results(a.Context), results(earlier.Context)
		return len(now) > len(before) || len(now) > 0 && now[len(now)-1].Text != before[len(before)-1].Text
	})
}

// recalls reports whether the context has earlier's reply as new text, or mentions its tool call.
func (a *arrival) recalls(earlier *traces.Call) bool {
	count := func(messages []traces.Message, text string) (n int) {
		for _, m := range messages {
			for _, p := range m.Parts {
				n += strings.Count(p.Text, text)
			}
		}
		return n
	}
	fresh := func(text string) bool { return text != "" && count(a.Context, text) > count(earlier.Context, text) }
	return slices.ContainsFunc(partsOf(earlier.Output, traces.Text), func(p traces.Part) bool { return fresh(strings.TrimSpace(p.Text)) }) ||
		slices.ContainsFunc(ToolCalls(earlier.Output), func(p traces.Part) bool { return len(p.CallID) >= 8 && fresh(p.CallID) || fresh(p.Tool) })
}

// Squeezed text shorter than minTelling may recur by chance. An opening is enough to know a reply that was cut short.
const (
	minTelling = 16
	opening    = 48
)

// holds looks for squeezed text, however the context escapes or spaces it.
func (a *arrival) holds(text string) bool {
	if a.squeezed == nil {
		a.squeezed = squeeze(a.Context)
	}
	return text != "" && slices.ContainsFunc(a.squeezed, func(s string) bool { return strings.Contains(s, text) })
}

func squeeze(messages []traces.Message) []string {
	all := []string{}
	for _, m := range messages {
		for _, p := range m.Parts {
			for _, l := range text.Layers(p.Text) {
				all = append(all, text.Squeeze(l.Text))
			}
		}
	}
	return all
}

// repeats reports whether the context has the whole of earlier's written reply.
func (a *arrival) repeats(earlier *traces.Call) bool {
	return slices.ContainsFunc(partsOf(earlier.Output, traces.Text), func(p traces.Part) bool { return a.holds(text.Squeeze(p.Text)) })
}

// echoes is repeats, but settles for the reply's opening or for one value of a reply in JSON, if it is no quotation.
func (a *arrival) echoes(earlier *traces.Call) bool {
	own := &arrival{Call: earlier}
	return a.repeats(earlier) || slices.ContainsFunc(squeeze([]traces.Message{{Parts: partsOf(earlier.Output, traces.Text)}}), func(text string) bool {
		start := text[:min(len(text), opening)]
		return len(text) >= minTelling && a.holds(start) && !own.holds(start)
	})
}

// briefedBy reports whether the context has prose that earlier wrote as a tool's argument, and did not just copy.
func (a *arrival) briefedBy(earlier *traces.Call) bool {
	own := &arrival{Call: earlier}
	return slices.ContainsFunc(ToolCalls(earlier.Output), func(tool traces.Part) bool {
		return slices.ContainsFunc(text.Layers(tool.Text)[1:], func(l *text.Layer) bool {
			s := text.Squeeze(l.Text)
			return len(s) >= minTelling && strings.Contains(l.Text, " ") && a.holds(s) && !own.holds(s)
		})
	})
}
