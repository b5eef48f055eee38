package score

import (
	"slices"
	"strings"
	"unicode"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/traces"
)

const ifNoneIsThere = "; `unreadable: ignore` on the edge says that no item is there"

// unread says why messages that bear on c may hold the item where it cannot be found, or returns "".
// Stated is the record's own reason, if it has one.
func (r *record) unread(c *flow.Crossing, item contract.Item, messages []traces.Message, stated string) string {
	if edge, _ := r.Contract(c.Edge); edge.IgnoreUnreadable && len(messages) > 0 {
		return ""
	}
	if stated != "" {
		return stated
	}
	for _, m := range messages {
		for _, p := range m.Parts {
			isOtherFile := (item.Attachment != "" || item.Every == contract.Attachments) && p.Kind == traces.Attachment && p.Media != "*/*"
			if p.Unread != "" && !isOtherFile {
				return "fumble cannot read " + p.Unread + ifNoneIsThere
			}
		}
	}
	return ""
}

// unshown says why the model may not have been shown an item that is in its request, or returns "".
func (r *record) unshown(c *flow.Crossing, item contract.Item, spans []traces.Span) string {
	if !c.Via.Inferred() || c.Receiver == nil || r.Trial.Arm == traces.Guarded { // the guard refuses calls itself
		return ""
	}
	mayBeCleared := func(s traces.Span) bool {
		kind := c.PartAt(s).Kind
		return (kind == traces.ToolResult || kind == traces.Thinking) && s.Message < len(c.Received)-1
	}
	onlyInOlderResults := len(spans) > 0 && !slices.ContainsFunc(spans, func(s traces.Span) bool { return !mayBeCleared(s) })
	switch call := c.Answered(); {
	case call == nil:
		return "no model answered the call that held it; " + settlesOutage
	case call.Start.After(c.At) && !c.Provisional && !r.has(item, call.Context):
		return "the call that held it failed, and the one that was answered lacks it; keep it out of what a retry cuts"
	case call.Reply != nil && call.Reply.Truncated:
		return "the prompt did not fit the model, so its server dropped some; raise its context length, as with `num_ctx`"
	case wasCut(call):
		return "the model counted far fewer tokens than its prompt holds, so its server cut the prompt; raise its context length, as with `num_ctx`"
	case call.Cleared && onlyInOlderResults:
		return "the item is only in older tool results or thinking, and the server cleared some; keep more of them in `context_management`"
	}
	return ""
}

// wasCut reports whether a reply counts under half of the tokens that its prompt must hold.
func wasCut(call *traces.Call) bool {
	const (
		fewestTokens = 500 // no server's window is smaller, and a stub's counts are made up
		shortestWord = 3   // bytes, with its space
	)
	if call.InputTokens < fewestTokens {
		return false
	}
	bytes, words := 0, 0
	var shown []string
	for _, m := range call.Context {
		for _, p := range m.Parts {
			if p.Kind != traces.Thinking && p.Unread == "" {
				shown, bytes = append(shown, p.Text), bytes+len(p.Text)
			}
		}
	}
	if call.Cleared || bytes/shortestWord <= 2*call.InputTokens {
		return false
	}
	for _, s := range shown {
		words += fewestTokensIn(s)
	}
	return words > 2*call.InputTokens
}

// fewestTokensIn counts a token for each word, and one for two characters of a script without spaces.
func fewestTokensIn(s string) (tokens int) {
	separates := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }
	for word := range strings.FieldsFuncSeq(s, separates) {
		unspaced := 0
		for _, r := range word {
			if unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
				unspaced++
			}
		}
		tokens += max(1, unspaced/2)
	}
	return tokens
}
