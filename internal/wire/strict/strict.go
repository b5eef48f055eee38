// Package strict refuses the requests that the vendors' APIs are known to refuse, for the models in tests.
// It shares no code with the dialects, so that an invalid edit fails here and not at a user's expense.
package strict

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// Refusal returns why an API would answer the request with a 400, or "".
func Refusal(path, body string) string {
	var broken rules
	request := gjson.Parse(body)
	switch {
	case !gjson.Valid(body):
		return "the body is not JSON"
	case strings.HasSuffix(path, "/converse"), strings.HasSuffix(path, "/converse-stream"):
		broken.converse(request)
	case strings.Contains(path, "/invoke") && strings.Contains(path, "anthropic."):
		broken.refuse(!request.Get("anthropic_version").Exists(), "Claude on Bedrock needs anthropic_version")
		broken.refuse(request.Get("model").Exists() || request.Get("stream").Exists(), "the path has the model and the streaming")
		broken.anthropic(request)
	case strings.HasSuffix(path, "/api/chat"), strings.HasSuffix(path, "/api/generate"):
		broken.ollama(request)
	case strings.HasSuffix(path, "/messages"):
		broken.anthropic(request)
	case strings.HasSuffix(path, "/chat/completions"):
		broken.chat(request)
	case strings.HasSuffix(path, "/responses"):
		broken.responses(request)
	case strings.Contains(path, "enerateContent"):
		broken.gemini(request)
	}
	return strings.Join(broken, "; ")
}

// rules are those that a request breaks.
type rules []string

func (r *rules) refuse(holds bool, why string) {
	if holds && !slices.Contains(*r, why) {
		*r = append(*r, why)
	}
}

// Signature returns that of a thinking block made behind the first messages of a request.
func Signature(request gjson.Result, messages int) string {
	prefix := request.Get("system|@ugly").Raw + request.Get("tools|@ugly").Raw
	for _, m := range request.Get("messages").Array()[:messages] {
		prefix += m.Get("@ugly").Raw
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(prefix)))
}

func (r *rules) anthropic(request gjson.Result) {
	messages := request.Get("messages").Array()
	for i, m := range messages {
		blocks := m.Get("content").Array()
		r.refuse(len(blocks) == 0, "a turn is empty")
		for j, block := range blocks {
			kind, text, isLast := block.Get("type").Str, block.Get("text").Str+block.Str, j == len(blocks)-1
			isText, endsReply := kind == "text" || !block.IsObject(), isLast && m.Get("role").Str == "assistant"
			r.refuse(isText && strings.TrimSpace(text) == "", "a text is blank")
			r.refuse(endsReply && strings.HasSuffix(kind, "thinking"), "a turn ends in thinking")
			r.refuse(endsReply && i == len(messages)-1 && strings.TrimRightFunc(text, unicode.IsSpace) != text, "the last turn ends in white space")
			r.refuse(kind == "thinking" && block.Get("signature").Str != Signature(request, i), "a thinking block is bound to another history")
			r.refuse(kind == "compaction" && block.Get("content").Raw == `""`, "a compaction is empty")
			answered := i+1 < len(messages) && strings.Contains(messages[i+1].Get("content.#.tool_use_id").Raw, block.Get("id").Raw)
			r.refuse(kind == "tool_use" && !answered, "a tool's call has no result")
			for _, quoted := range block.Get("citations.#.cited_text").Array() {
				r.refuse(!strings.Contains(request.Get("messages.#.content.#.source").Raw, strings.Trim(quoted.Raw, `"`)), "a citation is stale")
			}
		}
	}
}

func (r *rules) jsonMode(format, messages gjson.Result) {
	r.refuse(format.Str == "json_object" && !strings.Contains(strings.ToLower(messages.Raw), "json"), "JSON mode needs the word JSON")
}

func (r *rules) chat(request gjson.Result) {
	r.jsonMode(request.Get("response_format.type"), request.Get("messages"))
	for _, m := range request.Get("messages").Array() {
		r.refuse(m.Get("content").Raw == "[]", "a message's content is an empty list")
	}
}

func (r *rules) responses(request gjson.Result) {
	input, previous, conversation := request.Get("input"), request.Get("previous_response_id").Str, request.Get("conversation")
	r.jsonMode(request.Get("text.format.type"), input)
	r.refuse(previous != "" && conversation.Type != gjson.Null, "a previous response and a conversation exclude each other")
	r.refuse(input.Raw == "[]" || input.Raw == `""`, "the input is empty")
	needsID := []string{"reasoning", "local_shell_call_output", "file_search_call", "web_search_call", "mcp_call"}
	items := input.Array()
	for i, item := range items {
		kind := item.Get("type").Str
		r.refuse(slices.Contains(needsID, kind) && item.Get("id").Str == "", "a "+kind+" needs its id")
		followed := i+1 < len(items) && items[i+1].Get("id").Str != ""
		r.refuse(kind == "reasoning" && !followed, "reasoning needs the item that it came with")
	}
}

func (r *rules) gemini(request gjson.Result) {
	for _, content := range request.Get("contents").Array() {
		r.refuse(len(content.Get("parts").Array()) == 0, "a turn is empty")
		for _, part := range content.Get("parts").Array() {
			r.refuse(part.Get("text").Raw == `""`, "a text is blank")
			for _, value := range gjson.GetMany(part.Raw, "functionCall.args", "functionResponse.response") {
				r.refuse(value.Exists() && !value.IsObject(), "a function's arguments or response are no object")
			}
		}
	}
}

func (r *rules) ollama(request gjson.Result) {
	r.refuse(request.Get("prompt").Raw == `""`, "an empty prompt only loads the model")
	r.refuse(request.Get("raw").Bool() && request.Get("system").Str != "", "a raw prompt has no system prompt")
	for _, m := range request.Get("messages").Array() {
		r.refuse(m.Get("content").Type == gjson.JSON, "a message's content is no string")
		r.refuse(m.Get("images").Type == gjson.String, "a message's images are no list")
		for _, arguments := range m.Get("tool_calls.#.function.arguments").Array() {
			r.refuse(!arguments.IsObject(), "a function's arguments are no object")
		}
	}
}
