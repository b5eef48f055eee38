package dialect

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/fumbleprof/fumble/traces"
)

// notSettings are the members that make up a call's context, and those that only label it.
var notSettings = strings.Fields(`model messages input contents system instructions systemInstruction system_instruction
	previous_response_id metadata client_metadata requestMetadata labels user safety_identifier prompt_cache_key`)

// settingsOf returns a digest of what bears on the reply and is not in the call's text.
func settingsOf(call *traces.Call, body gjson.Result) string {
	digest, members := sha256.New(), body.Map()
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains(notSettings, name) {
			_, _ = io.WriteString(digest, name+members[name].Raw)
		}
	}
	for _, m := range call.Context {
		for _, p := range m.Parts {
			if p.Kind == traces.Attachment && p.Address != "" {
				_, _ = io.WriteString(digest, body.Get(p.Address).Raw)
			}
		}
	}
	return fmt.Sprintf("%.8x", digest.Sum(nil))
}

// WithModel returns the request for another model. Some APIs name it in the path, which PathWithModel changes.
func WithModel(body []byte, model string) ([]byte, error) {
	if !gjson.GetBytes(body, "model").Exists() {
		return body, nil
	}
	return sjson.SetBytes(body, "model", model)
}

// PathWithModel returns the path for another model or deployment, if it names one.
func PathWithModel(path, model string) string {
	if was, _ := bedrockCall(path); was != "" {
		return strings.Replace(path, "/model/"+was, "/model/"+model, 1)
	}
	for _, kind := range []string{"models", "deployments"} {
		if was, _, _ := strings.Cut(segmentAfter(path, kind), ":"); was != "" {
			return strings.Replace(path, "/"+kind+"/"+was, "/"+kind+"/"+strings.TrimPrefix(model, "models/"), 1)
		}
	}
	return path
}

// appendText adds to content that is a string, a list of blocks of the given shape, or absent.
func appendText(body []byte, address, text string, block map[string]string) ([]byte, error) {
	switch content := gjson.GetBytes(body, address); {
	case content.IsArray():
		block["text"] = text
		return sjson.SetBytes(body, at(address, -1), block)
	case content.Str != "":
		text = content.Str + "\n\n" + text
	}
	return sjson.SetBytes(body, address, text)
}

// lastPrompt returns the index of the last of the system messages that open a list, or -1.
func lastPrompt(messages gjson.Result) int {
	all, i := messages.Array(), 0
	for i < len(all) && roleOf(all[i].Get("role").Str) == traces.System {
		i++
	}
	return i - 1
}

func (chat) Instruct(body []byte, text string) ([]byte, error) {
	messages := gjson.GetBytes(body, "messages")
	if i := lastPrompt(messages); i >= 0 {
		return appendText(body, at("messages", i, "content"), text, map[string]string{"type": "text"})
	}
	first, _ := json.Marshal(map[string]string{"role": "system", "content": text}) // strings always can be
	return sjson.SetRawBytes(body, "messages", fmt.Appendf(nil, "[%s,%s", first, messages.Raw[1:]))
}

// Instruct uses `instructions` even where the prompt is in the input, which the server may keep for other agents.
func (responses) Instruct(body []byte, text string) ([]byte, error) {
	return appendText(body, "instructions", text, map[string]string{"type": "input_text"})
}

func (anthropic) Instruct(body []byte, text string) ([]byte, error) {
	return appendText(body, "system", text, map[string]string{"type": "text"})
}

func (gemini) Instruct(body []byte, text string) ([]byte, error) {
	request := gjson.ParseBytes(body)
	if cache, _ := member(request, "cachedContent"); cache.Str != "" {
		return nil, errors.New("the system prompt is cached on the server")
	}
	system, key := member(request, "systemInstruction")
	if !system.IsObject() {
		key = "systemInstruction"
	}
	var parts []any
	for part := range each(system.Get("parts"), "") {
		parts = append(parts, json.RawMessage(part.Raw))
	}
	return sjson.SetBytes(body, at(key, "parts"), append(parts, map[string]string{"text": text}))
}

func (b bedrock) Instruct(body []byte, text string) ([]byte, error) {
	switch {
	case isForClaude(body):
		return b.claude.Instruct(body, text)
	case gjson.GetBytes(body, "promptVariables").Exists() || !gjson.GetBytes(body, "messages").Exists():
		return nil, errors.New("the system prompt is stored on the server")
	case !gjson.GetBytes(body, "system").IsArray():
		return sjson.SetBytes(body, "system", []map[string]string{{"text": text}})
	}
	return appendText(body, "system", text, map[string]string{})
}

func (ollama) Instruct(body []byte, text string) ([]byte, error) {
	if i := lastPrompt(gjson.GetBytes(body, "messages")); i >= 0 {
		return appendText(body, at("messages", i, "content"), text, map[string]string{"type": "text"})
	}
	if gjson.GetBytes(body, "system").Str == "" || gjson.GetBytes(body, "messages").Exists() {
		return nil, errors.New("the request has no system prompt, and one would take the place of the model's own")
	}
	return appendText(body, "system", text, nil)
}
