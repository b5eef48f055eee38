package dialect

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/fumbleprof/fumble/traces"
)

func (a anthropic) Rewrite(call *traces.Call, body []byte, edits []traces.Edit) ([]byte, error) {
	edited, err := rewriteParts(call.Context, body, edits, anthropicBlank)
	if err != nil || len(edits) == 0 {
		return edited, err
	}
	if a.unbindsThinking(gjson.ParseBytes(body), gjson.ParseBytes(edited), anthropicHistory) {
		return nil, errUnbindsThinking
	}
	if slices.ContainsFunc(edits, func(e traces.Edit) bool { return isCitable(body, call.Context[e.Message].Parts[e.Part]) }) {
		edited = withoutCitations(edited)
	}
	return withTrimmedPrefill(edited)
}

// anthropicBlank never leaves empty text, an empty turn or a turn that ends in thinking.
func anthropicBlank(body []byte, part traces.Part) ([]byte, error) {
	block, isBlock := strings.CutSuffix(part.Address, ".text")
	switch {
	case block == "system" || parent(block) == "system" && len(gjson.GetBytes(body, "system").Array()) == 1:
		return sjson.DeleteBytes(body, "system")
	case !isBlock && part.Kind != traces.Attachment:
		return sjson.SetBytes(body, part.Address, filler)
	}
	blocks := gjson.GetBytes(body, parent(block)).Array()
	n := len(blocks)
	endsThinking := n > 1 && block == at(parent(block), n-1) && isThinking(blocks[n-2])
	standsAlone := func(other gjson.Result) bool { return !endsThinking && !isThinking(other) }
	return dropBlock(body, block, `{"type":"text","text":"`+filler+`"}`, standsAlone)
}

// isThinking reports whether a block is signed thinking, in Anthropic's form or in Converse's.
func isThinking(block gjson.Result) bool {
	return strings.HasSuffix(block.Get("type").Str, "thinking") || block.Get("reasoningContent").Exists() && signatureOf(block) != ""
}

var errUnbindsThinking = errors.New("the item comes before a signed thinking block, which the API then refuses")

// A historyReader fills in a call's context, in one dialect's way.
type historyReader func(call *traces.Call, system gjson.Result, messages []gjson.Result)

// unbindsThinking reports whether an edit leaves the last thinking block behind another history than it was made behind.
// One that a twin's model made is behind the edited history. One that the client itself has moved is not being checked.
func (a anthropic) unbindsThinking(before, after gjson.Result, read historyReader) bool {
	if before.Get("thinking.block_binding.prefix_mismatch_behavior").Str == "drop_block" {
		return false
	}
	for i, message := range slices.Backward(before.Get("messages").Array()) {
		blocks := message.Get("content").Array()
		j := slices.IndexFunc(blocks, isThinking)
		if j < 0 {
			continue
		}
		was, now := read.textsBefore(before, i), read.textsBefore(after, i)
		signature := signatureOf(blocks[j])
		thinker := a.thinkers[signature]
		if thinker == nil || signature == "" {
			return !slices.Equal(was, now)
		}
		made := textsOf(thinker.Context)
		return !slices.Equal(now, made) && (slices.Equal(was, made) || len(thinker.Edits) > 0)
	}
	return false
}

func (read historyReader) textsBefore(request gjson.Result, message int) []string {
	var call traces.Call
	read(&call, request.Get("system"), request.Get("messages").Array()[:message])
	return textsOf(call.Context)
}

func textsOf(messages []traces.Message) (texts []string) {
	for _, m := range messages {
		for _, p := range m.Parts {
			texts = append(texts, p.Text+p.Media)
		}
	}
	return texts
}

// isCitable reports whether the part is, or is in, a document or a search result.
func isCitable(body []byte, part traces.Part) bool {
	for address := part.Address; strings.Contains(address, ".content."); address = parent(address) {
		if kind := gjson.GetBytes(body, at(address, "type")).Str; kind == "document" || kind == "search_result" {
			return true
		}
	}
	return false
}

// withoutCitations is for a request whose sources have changed. A citation has their offsets, and a copy of their text.
func withoutCitations(body []byte) []byte {
	for i, message := range gjson.GetBytes(body, "messages").Array() {
		for j, block := range message.Get("content").Array() {
			if block.Get("citations").IsArray() {
				body, _ = sjson.DeleteBytes(body, at("messages", i, "content", j, "citations")) // the path was just read
			}
		}
	}
	return body
}

// withTrimmedPrefill keeps a last turn of the assistant's from ending in white space.
func withTrimmedPrefill(body []byte) ([]byte, error) {
	last := at("messages", gjson.GetBytes(body, "messages.#").Int()-1)
	if gjson.GetBytes(body, at(last, "role")).Str != "assistant" {
		return body, nil
	}
	address := at(last, "content")
	if blocks := gjson.GetBytes(body, address); blocks.IsArray() {
		address = at(address, len(blocks.Array())-1, "text")
	}
	prefill := gjson.GetBytes(body, address).Str
	if trimmed := strings.TrimRightFunc(prefill, unicode.IsSpace); trimmed != prefill {
		return sjson.SetBytes(body, address, trimmed)
	}
	return body, nil
}
