package flow

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/traces"
)

// minTelling is the least squeezed text that tells one call's words from another's.
const minTelling = 16

// An arrival is a call that is being placed. Its methods look in its context for signs of an earlier call.
type arrival struct {
	*traces.Call
	// context is as its client sent it.
	context []traces.Message
	agent   string
	// before is the last call of the thread that it goes on with, once that is known.
	before *traces.Call
	texts  squeezer

	// These are filled in when first needed.
	squeezed, spoken, newlySpoken squeezed
	results                       []traces.Part
	news                          []*traces.Part
}

func (a *arrival) text() squeezed {
	if a.squeezed == nil {
		a.squeezed = a.texts.all(a.context)
	}
	return a.squeezed
}

// said is text without the tool calls, which a shared history shows to all, whoever they were for.
func (a *arrival) said() squeezed {
	if a.spoken == nil {
		a.spoken = a.texts.all(KeepParts(a.context, func(p traces.Part) bool { return p.Kind != traces.ToolCall }))
	}
	return a.spoken
}

// newlySaid is said, less what the thread held before.
func (a *arrival) newlySaid() squeezed {
	if a.before == nil {
		return a.said()
	}
	if a.newlySpoken == nil {
		a.newlySpoken = squeezed{}
		for _, part := range a.fresh() {
			if part.Kind != traces.ToolCall {
				a.newlySpoken = append(a.newlySpoken, a.texts.all([]traces.Message{{Parts: []traces.Part{*part}}})...)
			}
		}
	}
	return a.newlySpoken
}

// common counts the messages at the start that the call before had too.
func (a *arrival) common() (n int) {
	for n < min(len(a.context), len(a.before.Context)) && sameText(a.context[n], a.before.Context[n]) {
		n++
	}
	return n
}

// fresh returns the parts that the thread had neither held nor written. A second copy of a part is fresh.
func (a *arrival) fresh() []*traces.Part {
	if a.news != nil {
		return a.news
	}
	had, start := map[string]int{}, 0
	if a.before != nil {
		start = a.common()
		for _, p := range partsIn(slices.Concat(a.before.Context[start:], a.before.Output)) {
			had[partKey(p)]++
		}
	}
	a.news = []*traces.Part{}
	for _, m := range a.context[start:] {
		for i, p := range m.Parts {
			if had[partKey(p)]--; had[partKey(p)] < 0 {
				a.news = append(a.news, &m.Parts[i])
			}
		}
	}
	return a.news
}

// messagesWith returns the messages that have one of these fresh parts.
func (a *arrival) messagesWith(fresh partSet) []traces.Message {
	return only(a.context[a.common():], func(m traces.Message) bool {
		for i := range m.Parts {
			if fresh[&m.Parts[i]] {
				return true
			}
		}
		return false
	})
}

// request returns the text that the call is most likely to have been given as its work.
func (a *arrival) request() string {
	if a.before != nil && len(a.context) > 0 {
		return a.context[len(a.context)-1].Text()
	}
	return Request(a.context)
}

// retries reports whether the call repeats one that failed. Retry headers cannot be relied on.
func (a *arrival) retries(earlier *traces.Call) bool {
	return earlier.Error != "" && sameTexts(a.context, earlier.Context)
}

// extends reports whether the context starts with all of earlier's. Histories differ at their ends, so it starts there.
func (a *arrival) extends(earlier *traces.Call) bool {
	if len(a.context) <= len(earlier.Context) {
		return false
	}
	for i, m := range slices.Backward(earlier.Context) {
		if m.Role != traces.System && !sameText(m, a.context[i]) {
			return false
		}
	}
	return true
}

// followsReply reports whether a context that extends earlier's goes on with earlier's own reply.
func (a *arrival) followsReply(earlier *traces.Call) bool {
	added := PartsOf(a.context[len(earlier.Context):])
	return slices.ContainsFunc(partsIn(earlier.Output), func(p traces.Part) bool {
		return p.Kind == traces.Text && added.Has(p)
	})
}

// answers reports whether the context has the result of a tool call that earlier made.
func (a *arrival) answers(earlier *traces.Call) bool {
	return slices.ContainsFunc(earlier.Output, func(m traces.Message) bool {
		return slices.ContainsFunc(m.Parts, func(p traces.Part) bool { return p.Kind == traces.ToolCall && a.hasResult(p, earlier) })
	})
}

// hasResult allows for APIs that give no ids and servers that reuse them: the result must be one that earlier did not have.
func (a *arrival) hasResult(made traces.Part, earlier *traces.Call) bool {
	if a.results == nil {
		a.results = append([]traces.Part{}, partsOf(a.context, traces.ToolResult)...)
	}
	fits := func(result traces.Part) bool { return mayAnswer(result, made) }
	now := only(a.results, fits)
	if len(now) == 0 {
		return false
	}
	before := only(partsOf(earlier.Context, traces.ToolResult), fits)
	return len(now) > len(before) || now[len(now)-1].Text != before[len(before)-1].Text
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

// recalls reports whether the context has earlier's reply as new text, or the id of its tool call.
func (a *arrival) recalls(earlier *traces.Call) bool {
	const minID = 8 // a shorter id, such as "1", turns up anywhere
	replied := func(p traces.Part) bool {
		reply := strings.TrimSpace(p.Text)
		if inner := tagged().FindStringSubmatch(reply); inner != nil { // a summary is taken out of its tags
			reply = strings.TrimSpace(inner[1])
		}
		return a.isNew(reply, earlier)
	}
	cited := func(p traces.Part) bool { return len(p.CallID) >= minID && a.isNew(p.CallID, earlier) }
	return slices.ContainsFunc(replyOf(earlier), replied) ||
		slices.ContainsFunc(ToolCalls(earlier.Output), cited)
}

var tagged = lazy.Regexp(`(?s)<\w+>([^<]+)</\w+>$`)

// mentions reports whether the context newly has the name of a tool that earlier called.
func (a *arrival) mentions(earlier *traces.Call) bool {
	return slices.ContainsFunc(ToolCalls(earlier.Output), func(p traces.Part) bool { return a.isNew(p.Tool, earlier) })
}

func (a *arrival) isNew(s string, earlier *traces.Call) bool {
	now := occurrences(a.context, s)
	return s != "" && now > 0 && now > occurrences(earlier.Context, s)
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
	return slices.ContainsFunc(replyOf(earlier), func(p traces.Part) bool {
		return a.text().holds(a.texts.layers(p.Text)[0].text)
	})
}

// echoes is repeats, but settles for the reply's opening or for one value of a reply in JSON, if it is no quotation.
func (a *arrival) echoes(earlier *traces.Call) bool {
	return a.repeats(earlier) || a.gained(a.texts.all([]traces.Message{{Parts: replyOf(earlier)}}), earlier)
}

// gained reports whether the context has one of the passages, of some length, that the context of since lacked.
func (a *arrival) gained(passages []string, since *traces.Call) bool {
	own := &arrival{context: since.Context, texts: a.texts}
	return slices.ContainsFunc(passages, func(s string) bool {
		return len(s) >= minTelling && a.text().holdsOpening(s) && !own.text().holdsOpening(s)
	})
}

// briefedBy reports whether the context has prose that earlier wrote as a tool's argument, and did not just copy.
func (a *arrival) briefedBy(earlier *traces.Call) bool {
	own := &arrival{context: earlier.Context, texts: a.texts}
	return slices.ContainsFunc(ToolCalls(earlier.Output), func(tool traces.Part) bool {
		return slices.ContainsFunc(a.texts.prose(tool), func(words string) bool {
			return a.text().holds(words) && !own.text().holds(words)
		})
	})
}
