package judge

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// A request is one prompt. With a schema, the reply is asked for as JSON of that shape.
type request struct {
	system, user string
	schema       json.RawMessage
	// tokens is enough for the reply, if the model does not think first.
	tokens int
}

type object = map[string]any

// A provider is one model API. The judge makes one kind of request, so the vendors' SDKs are not used:
// each has over 120,000 lines, and OpenAI's took over 118 CPU-seconds and 2.7 GB to compile.
type provider struct {
	baseURL, path  string
	urlEnv, keyEnv string
	authorize      func(h http.Header, key string)
	// body builds a request without the settings that the server has refused.
	body func(model string, r request, refused func(setting string) bool) object
	// reply returns a response's text, and whether it stopped at the token limit.
	reply func(response gjson.Result) (text string, cut bool)
}

// Settings that some servers and models refuse, each with the words by which a refusal names it.
var settings = []struct {
	name  string
	words []string
}{
	{"temperature", []string{"temperature"}},
	{"max_tokens", []string{"max_completion_tokens"}},
	{"schema", []string{"response_format", "json_schema", "output_config", "output format", "structured output"}},
}

const (
	replyTokens = 1024
	// thinkingTokens is for the models whose reasoning counts toward the limit.
	thinkingTokens = 8192
)

var errCut = errors.New("the model judge's reply stopped at its token limit; use a `judge.model` that answers briefly, or turn off its thinking")

func providerNamed(name string) provider {
	if name == "anthropic" {
		return provider{
			baseURL: "https://api.anthropic.com", path: "/v1/messages", urlEnv: "ANTHROPIC_BASE_URL", keyEnv: "ANTHROPIC_API_KEY",
			authorize: anthropicHeaders, body: anthropicBody, reply: anthropicReply,
		}
	}
	return provider{
		baseURL: "https://api.openai.com/v1", path: "/chat/completions", urlEnv: "OPENAI_BASE_URL", keyEnv: "OPENAI_API_KEY",
		authorize: openAIHeaders, body: openAIBody, reply: openAIReply,
	}
}

func openAIHeaders(h http.Header, key string) {
	if key != "" {
		h.Set("Authorization", "Bearer "+key)
	}
}

func openAIBody(model string, r request, refused func(string) bool) object {
	messages := []object{{"role": "user", "content": r.user}}
	if r.system != "" {
		messages = []object{{"role": "system", "content": r.system}, messages[0]}
	}
	body := object{"model": model, "messages": messages}
	if refused("max_tokens") {
		body["max_completion_tokens"] = thinkingTokens
	} else {
		body["max_tokens"] = r.tokens
	}
	if !refused("temperature") {
		body["temperature"] = 0
	}
	if r.schema != nil && !refused("schema") {
		body["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "verdict", "strict": true, "schema": r.schema}}
	}
	return body
}

func openAIReply(response gjson.Result) (string, bool) {
	choice := response.Get("choices.0")
	return textOf(choice.Get("message.content")), choice.Get("finish_reason").Str == "length"
}

func anthropicHeaders(h http.Header, key string) {
	if h.Set("Anthropic-Version", "2023-06-01"); key != "" {
		h.Set("X-Api-Key", key)
	}
}

func anthropicBody(model string, r request, refused func(string) bool) object {
	body := object{"model": model, "max_tokens": max(r.tokens, 4*replyTokens), "messages": []object{{"role": "user", "content": r.user}}}
	if r.system != "" {
		body["system"] = r.system
	}
	if !refused("temperature") {
		body["temperature"] = 0
	}
	if r.schema != nil && !refused("schema") {
		body["output_config"] = object{"format": object{"type": "json_schema", "schema": r.schema}}
	}
	return body
}

func anthropicReply(response gjson.Result) (string, bool) {
	return textOf(response.Get("content")), response.Get("stop_reason").Str == "max_tokens"
}

// textOf reads content that is a string or a list of blocks.
func textOf(content gjson.Result) string {
	var text strings.Builder
	text.WriteString(content.Str)
	for _, block := range content.Get(`#(type=="text")#.text`).Array() {
		text.WriteString(block.Str)
	}
	return text.String()
}
