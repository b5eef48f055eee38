package flow

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/traces"
)

// minTelling is the least squeezed text that tells one call's words from another's.
const minTelling = 16

// An arrival is a call that is being placed. Its methods look in its context for signs of an earlier call.
type arrival struct {
	*traces.Call
	agent    string
	texts    squeezer
	squeezed squeezed // filled in when first needed
}

func (a *arrival) text() squeezed {
	if a.squeezed == nil {
		a.squeezed = a.texts.all(a.Context)
	}
	return a.squeezed
}

// isFinal reports whether the call ended in a reply that waits for no tool.
func isFinal(call *traces.Call) bool {
	return call.Error == "" && len(ToolCalls(call.Output)) == 0
}

// retries reports whether the call repeats one that failed. Retry headers cannot be relied on.
func (a *arrival) retries(earlier *traces.Call) bool {
	return earlier.Error != "" && sameTexts(a.Context, earlier.Context)
}

// extends reports whether the context starts with all of earlier's.
func (a *arrival) extends(earlier *traces.Call) bool {
	n := len(earlier.Context)
	return len(a.Context) > n && sameTexts(a.Context[:n], earlier.Context)
}

// answers reports whether the context has the result of a tool call that earlier made.
// Some APIs give no ids and some servers reuse them, so the result must be one that earlier did not have.
func (a *arrival) answers(earlier *traces.Call) bool {
	tools := ToolCalls(earlier.Output)
	if len(tools) == 0 {
		return false
	}
	results := partsOf(a.Context, traces.ToolResult)
	return slices.ContainsFunc(tools, func(made traces.Part) bool {
		fits := func(result traces.Part) bool { return mayAnswer(result, made) }
		now := only(results, fits)
		if len(now) == 0 {
			return false
		}
		before := only(partsOf(earlier.Context, traces.ToolResult), fits)
		return len(now) > len(before) || now[len(now)-1].Text != before[len(before)-1].Text
	})
}

// mayAnswer matches a result to a tool call by id, or failing that by the tool's name.
func mayAnswer(result, made traces.Part) bool {
	switch {
	case result.CallID != "" && made.CallID != "":
		return result.CallID == made.CallID
	case result.Tool != "":
		return result.Tool == made.Tool
	}
	return made.CallID == ""
}

// recalls reports whether the context has earlier's reply as new text, or mentions its tool call.
func (a *arrival) recalls(earlier *traces.Call) bool {
	const minID = 8 // a shorter id, such as "1", turns up anywhere
	isNew := func(s string) bool {
		now := occurrences(a.Context, s)
		return s != "" && now > 0 && now > occurrences(earlier.Context, s)
	}
	replied := func(p traces.Part) bool { return isNew(strings.TrimSpace(p.Text)) }
	mentioned := func(p traces.Part) bool { return len(p.CallID) >= minID && isNew(p.CallID) || isNew(p.Tool) }
	return slices.ContainsFunc(partsOf(earlier.Output, traces.Text), replied) ||
		slices.ContainsFunc(ToolCalls(earlier.Output), mentioned)
}

func occurrences(messages []traces.Message, s string) (n int) {
	for _, m := range messages {
		for _, p := range m.Parts {
			n += strings.Count(p.Text, s)
		}
	}
	return n
}

// repeats reports whether the context has the whole of earlier's written reply.
func (a *arrival) repeats(earlier *traces.Call) bool {
	return slices.ContainsFunc(partsOf(earlier.Output, traces.Text), func(p traces.Part) bool {
		return a.text().holds(a.texts.layers(p.Text)[0].text)
	})
}

// echoes is repeats, but settles for the reply's opening or for one value of a reply in JSON, if it is no quotation.
func (a *arrival) echoes(earlier *traces.Call) bool {
	own := &arrival{Call: earlier, texts: a.texts}
	reply := a.texts.all([]traces.Message{{Parts: partsOf(earlier.Output, traces.Text)}})
	return a.repeats(earlier) || slices.ContainsFunc(reply, func(s string) bool {
		return len(s) >= minTelling && a.text().holdsOpening(s) && !own.text().holdsOpening(s)
	})
}

// briefedBy reports whether the context has prose that earlier wrote as a tool's argument, and did not just copy.
func (a *arrival) briefedBy(earlier *traces.Call) bool {
	own := &arrival{Call: earlier, texts: a.texts}
	return slices.ContainsFunc(ToolCalls(earlier.Output), func(tool traces.Part) bool {
		return slices.ContainsFunc(a.texts.layers(tool.Text), func(argument squeezedLayer) bool {
			isProse := argument.phrase && len(argument.text) >= minTelling
			return isProse && a.text().holds(argument.text) && !own.text().holds(argument.text)
		})
	})
}
