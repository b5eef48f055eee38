package readers

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/wire/dialect"
	"github.com/fumbleprof/fumble/traces"
)

// Each reason says how a recorder may have faked a loss, and which setting stops it.
const (
	capped   = "the recorder hit its cap on attributes; raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT"
	cutValue = "the recorder cut a value short; " +
		"raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT, or the backend's own limit"
	droppedParts = "the Anthropic SDK dropped the oldest parts to fit its limit on traced content; raise that limit"
	hidden       = "the recorder hid some of the text; " +
		"unset OPENINFERENCE_HIDE_INPUTS and the other OPENINFERENCE_HIDE_* variables"
	stored = "the history is stored on the server, so the span lacks it; " +
		"send the whole history, or measure with `fumble profile`"
	stripped  = "a tool result has no call before it, so the recorder left out tool calls or history; " + recordAll
	onlyInput = "the span has the call's input but not its messages, so the instructions may be left out; " +
		"unset OPENINFERENCE_HIDE_INPUT_MESSAGES"
	tooShort = "the call used far more input tokens than its recorded text explains, " +
		"so the recorder left out history, instructions or tools; " + recordAll

	recordAll = "update the instrumentation or use one that records the whole request, " +
		"or measure with `fumble profile`"
	redacted = "__REDACTED__"
)

// noContent names the switch for the convention that the span is in.
func noContent(s *span) string {
	has := func(prefix string) bool {
		for key := range s.attrs {
			if strings.HasPrefix(key, prefix) {
				return true
			}
		}
		return false
	}
	const reason = "the span has no messages; "
	switch {
	case s.dropped > 0:
		return capped
	case has(agentsSDK):
		return reason + "the Agents SDK exports none for the Responses API, " +
			"or with OPENAI_AGENTS_TRACE_INCLUDE_SENSITIVE_DATA off"
	case has("openinference."):
		return reason + "unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_INPUT_MESSAGES"
	case has("ai."):
		return reason + "set recordInputs and recordOutputs to true"
	case has("gcp.vertex.agent."):
		return reason + "set ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true"
	case has("traceloop.") || has("llm.request."):
		return reason + "set TRACELOOP_TRACE_CONTENT=true"
	}
	return reason + "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT to SPAN_ONLY " +
		"(true in older versions), and if the text goes to log records, audit their file together with this one"
}

// contextDoubt says why a context that was read without trouble may still lack something.
func contextDoubt(s *span, call *traces.Call, definitions int) string {
	switch doubt, system := textDoubt(s, call.Context), s.attrs["gen_ai.system_instructions"]; {
	case doubt != "":
		return doubt
	case s.attrs["anthropic.content.truncated"] == "true":
		return droppedParts
	case strings.HasPrefix(system, "[{") && !dialect.ValidJSON(system):
		return cutValue
	case s.dropped > 0 && s.attrs["input.value"] == "":
		return capped
	case call.InputTokens > mostTokens(call, definitions):
		return tooShort
	}
	return ""
}

func onServer(a attrs) bool {
	parameters := a["llm.invocation_parameters"]
	previous := cmp.Or(a["gen_ai.request.previous_response.id"], gjson.Get(parameters, "previous_response_id").Str)
	inConversation := gjson.Get(parameters, "conversation").Type != gjson.Null
	return previous != "" || inConversation || strings.HasPrefix(a["gen_ai.conversation.id"], "resp_")
}

var cutMarker = lazy.Regexp(`(?i)(?:\.\.\.|…) ?[\[(<]?truncated` +
	`|[\[(<][^\])>]{0,30}truncated[^\])>]{0,40}[\])>]\W{0,4}$`)

// marked reports whether text says that it was cut.
func marked(text string) bool {
	if !strings.Contains(text, "runcated") && !strings.Contains(text, "RUNCATED") { // far faster than LastIndex
		return false
	}
	last := max(strings.LastIndex(text, "runcated"), strings.LastIndex(text, "RUNCATED"))
	return cutMarker().MatchString(text[max(last-40, 0):min(last+80, len(text))])
}

// textDoubt looks for text that was hidden or cut.
func textDoubt(s *span, messages []traces.Message) string {
	longest := ""
	for _, m := range messages {
		for _, p := range m.Parts {
			switch {
			case strings.Contains(p.Text, redacted):
				return hidden
			case marked(p.Text):
				return cutValue
			case len(p.Text) > len(longest):
				longest = p.Text
			}
		}
	}
	if atLimit(s.attrs, longest) {
		return cutValue
	}
	return ""
}

// atLimit reports whether text looks cut by an SDK, which leaves no marker: no attribute is longer,
// and its length is round or is shared with another.
func atLimit(a attrs, text string) bool {
	length, own, shared := utf8.RuneCountInString(text), false, false
	if length < 64 { // nobody sets a limit this low
		return false
	}
	for _, value := range a {
		if len(value) < length {
			continue
		}
		n := utf8.RuneCountInString(value)
		if n > length {
			return false
		}
		own = own || value == text
		shared = shared || n == length && value != text
	}
	round := func(n int) bool { return n&(n-1) == 0 || n%500 == 0 || n == 4095 }
	looksSet := shared || round(length) || round(len(text))
	return own && looksSet
}

// mostTokens is a generous bound on the tokens in what was recorded: prose takes about
// four bytes a token, and this allows for two, and for what a provider adds of its own.
func mostTokens(call *traces.Call, definitions int) int {
	tokens := 100 + definitions/2
	if len(call.Tools) > 0 && strings.Contains(call.Model, "claude") {
		tokens += 600 // Anthropic's hidden prompt for tools
	}
	for _, m := range call.Context {
		tokens += 12
		for _, p := range m.Parts {
			if p.Kind == traces.Attachment {
				return call.InputTokens // a file may take any number
			}
			tokens += (len(p.Text) + len(p.Tool)) / 2
		}
	}
	return tokens
}
