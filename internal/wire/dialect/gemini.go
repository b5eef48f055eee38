package dialect

import (
	"errors"
	"iter"
	"net/http"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/fumbleprof/fumble/traces"
)

// gemini is Google's generateContent API.
type gemini struct {
	caches map[string]gjson.Result // the requests that made cached content, by its name
	// A long reply comes in pieces. These have what was said so far, by the token and by the call that go on from there.
	unfinished map[string][]traces.Part
	continues  map[*traces.Call][]traces.Part
}

func newGemini() gemini {
	return gemini{map[string]gjson.Result{}, map[string][]traces.Part{}, map[*traces.Call][]traces.Part{}}
}

func (gemini) Name() string { return "gemini" }

func (gemini) Serves(path string) bool {
	return strings.HasSuffix(path, ":generateContent") || strings.HasSuffix(path, ":streamGenerateContent")
}

func (gemini) Resembles(members map[string]gjson.Result) bool { return members["contents"].Exists() }

func (gemini) Keeps(path string) bool { return strings.HasSuffix(path, "/cachedContents") }

func (g gemini) keep(method, _ string, request, response gjson.Result) {
	if method == http.MethodPost && request.IsObject() {
		g.caches[response.Get("name").Str] = request
	}
}

// member returns a field and its key. The API takes each name in camel case or snake case, and clients mix them.
func member(object gjson.Result, camel string) (gjson.Result, string) {
	if value := object.Get(camel); value.Type != gjson.Null {
		return value, camel
	}
	var snake strings.Builder
	for _, r := range camel {
		if unicode.IsUpper(r) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return object.Get(snake.String()), snake.String()
}

// each yields a repeated field's values with their addresses. One value may stand without its list.
func each(list gjson.Result, address string) iter.Seq2[gjson.Result, string] {
	return func(yield func(gjson.Result, string) bool) {
		for i, value := range list.Array() {
			here := address
			if list.IsArray() {
				here = at(address, i)
			}
			if !yield(value, here) {
				return
			}
		}
	}
}

func (g gemini) Request(call *traces.Call, path string, body gjson.Result) error {
	if !body.Get("contents").Exists() {
		return errors.New("the body has no contents")
	}
	model, verb, _ := strings.Cut(path[strings.LastIndexByte(path, '/')+1:], ":")
	call.Model, call.Stream = model, verb == "streamGenerateContent"
	if name, _ := member(body, "cachedContent"); name.Str != "" {
		cache, seen := g.caches[name.Str]
		if !seen {
			call.Incomplete = "the request uses cached content that this trial did not make"
		}
		geminiRequest(call, cache)
		for _, m := range call.Context {
			sealed("content cached on the server", m.Parts...)
		}
	}
	if token, _ := member(body, "continuationToken"); token.Str != "" {
		g.continues[call] = g.unfinished[token.Str]
	}
	geminiRequest(call, body)
	return nil
}

func geminiRequest(call *traces.Call, body gjson.Result) {
	for _, tool := range body.Get("tools").Array() {
		functions, _ := member(tool, "functionDeclarations")
		for _, function := range functions.Array() {
			call.Tools = append(call.Tools, function.Get("name").Str)
		}
		for _, key := range tool.Get("@keys").Array() {
			if !strings.HasPrefix(key.Str, "function") {
				call.Tools = append(call.Tools, key.Str)
			}
		}
	}
	if system, key := member(body, "systemInstruction"); system.IsObject() {
		call.Context = append(call.Context, traces.Message{Role: traces.System, Parts: geminiParts(system, key)})
	}
	for content, address := range each(body.Get("contents"), "contents") {
		call.Context = append(call.Context, turn(content.Get("role").Str, geminiParts(content, address)))
	}
}

func geminiParts(content gjson.Result, address string) []traces.Part {
	var parts []traces.Part
	for block, here := range each(content.Get("parts"), at(address, "parts")) {
		parts = append(parts, geminiPart(block, here)...)
	}
	return parts
}

func geminiPart(block gjson.Result, address string) []traces.Part {
	signature, _ := member(block, "thoughtSignature")
	if text := block.Get("text"); text.Type == gjson.String {
		part := textPart(traces.Text, text, at(address, "text"))
		if block.Get("thought").Bool() {
			part.Kind = traces.Thinking
			if signature.Str != "" {
				part.Sealed = "a signed thought"
			}
		}
		return []traces.Part{part}
	}
	if function, key := member(block, "functionCall"); function.IsObject() {
		name, id := function.Get("name").Str, function.Get("id").Str
		return []traces.Part{toolCall(name, id, function.Get("args"), at(address, key, "args"))}
	}
	if function, key := member(block, "functionResponse"); function.IsObject() {
		result := textPart(traces.ToolResult, function.Get("response"), at(address, key+".response"))
		parts := append([]traces.Part{result}, geminiParts(function, at(address, key))...)
		return answering(function.Get("id").Str, function.Get("name").Str, parts)
	}
	for _, key := range []string{"inlineData", "fileData"} {
		if file, _ := member(block, key); file.IsObject() {
			uri, _ := member(file, "fileUri")
			if media, _ := member(file, "mimeType"); media.Str != "" {
				return KnownBy(Attachment(media.Str, file.Get("data").Str, address), uri.Str)
			}
			return KnownBy(linked("*/*", address, uri), uri.Str)
		}
	}
	members := block.Map()
	delete(members, "thought")
	if signature.Exists() && len(members) == 1 { // a signature, with nothing that it signs
		return nil
	}
	return []traces.Part{unknownBlock(traces.Text, block)}
}

// Ended is never true, since these streams have no last event: clients read until the body ends.
func (gemini) Ended([]byte) bool { return false }

func (gemini) Rewrite(call *traces.Call, body []byte, edits []traces.Edit) ([]byte, error) {
	return rewriteParts(call.Context, body, edits, geminiBlank)
}

// geminiBlank never leaves empty text or an empty turn, and keeps a part that carries a signature.
func geminiBlank(body []byte, part traces.Part) ([]byte, error) {
	block := strings.TrimSuffix(part.Address, ".text")
	signature, _ := member(gjson.GetBytes(body, block), "thoughtSignature")
	if signature.Exists() && part.Kind != traces.Attachment {
		return sjson.SetBytes(body, part.Address, filler)
	}
	if part.Tool != "" {
		return sjson.DeleteBytes(body, block) // a result's list of files may be empty
	}
	notThought := func(other gjson.Result) bool { return !other.Get("thought").Bool() }
	return dropBlock(body, block, `{"text":"`+filler+`"}`, notThought)
}
