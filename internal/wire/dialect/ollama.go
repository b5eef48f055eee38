package dialect

import (
	"bytes"
	"cmp"
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/fumbleprof/fumble/traces"
)

// ollama is Ollama's own chat and generate APIs.
type ollama struct{}

func (ollama) Name() string { return "ollama" }

func (ollama) Serves(path string) bool {
	return strings.HasSuffix(path, "/api/chat") || strings.HasSuffix(path, "/api/generate")
}

func (ollama) Resembles(members map[string]gjson.Result) bool {
	return members["options"].IsObject() || members["keep_alive"].Exists()
}

func (ollama) Request(call *traces.Call, path string, body gjson.Result) error {
	fields := body.Map()
	if fields["model"].Str == "" {
		return errors.New("the body names no model")
	}
	call.Model, call.Stream = fields["model"].Str, fields["stream"].Type != gjson.False
	if strings.Contains(path, "/api/generate") {
		ollamaPrompt(call, fields)
		return nil
	}
	for _, tool := range fields["tools"].Array() {
		call.Tools = append(call.Tools, tool.Get("function.name").Str)
	}
	messages := fields["messages"].Array()
	call.Warmup = len(messages) == 0 // it loads the model
	var waiting unanswered
	for i, message := range messages {
		call.Context = append(call.Context, waiting.read(message, at("messages", i)))
	}
	return nil
}

func ollamaPrompt(call *traces.Call, fields map[string]gjson.Result) {
	call.Warmup = fields["prompt"].Str == ""
	system := slices.Concat(prose(traces.Text, fields["system"], "system"),
		sealed("the prompt's template", prose(traces.Text, fields["template"], "")...))
	if system != nil {
		call.Context = append(call.Context, traces.Message{Role: traces.System, Parts: system})
	}
	parts := slices.Concat(ollamaImages(fields["images"], "images"),
		prose(traces.Text, fields["prompt"], "prompt"), prose(traces.Text, fields["suffix"], "suffix"))
	call.Context = append(call.Context, traces.Message{Role: traces.User, Parts: parts})
	if fields["context"].Get("0").Exists() {
		call.Incomplete, call.Opaque = "the request's `context` has its history as tokens; send it as messages to /api/chat", true
	}
}

// prose reads a member that must be a string, and that clients send empty or leave out alike.
func prose(kind traces.Kind, value gjson.Result, address string) []traces.Part {
	switch {
	case value.Type == gjson.JSON:
		return readContent(kind, value, address, openAIBlock) // as a gateway may take it
	case value.Str == "":
		return nil
	}
	return []traces.Part{textPart(kind, value, address)}
}

func ollamaImages(images gjson.Result, address string) (parts []traces.Part) {
	for image, here := range each(images, address) {
		parts = append(parts, Attachment("image/*", image.Str, here)...)
	}
	return parts
}

// unanswered are the tool calls of the latest reply that have no result yet.
//
// No id is recorded: some clients discard the server's and others make up their own, so one
// holds only within its request. A result is given its call's name, and they pair by that.
type unanswered []gjson.Result

func (calls *unanswered) read(message gjson.Result, address string) traces.Message {
	fields := message.Map()
	m, kind := traces.Message{Role: roleOf(strings.ToLower(fields["role"].Str))}, traces.Text
	if m.Role == traces.Tool {
		kind = traces.ToolResult
	}
	m.Parts = slices.Concat(prose(traces.Thinking, fields["thinking"], at(address, "thinking")),
		ollamaImages(fields["images"], at(address, "images")), prose(kind, fields["content"], at(address, "content")))
	if m.Role == traces.Tool {
		m.Parts = answering("", calls.answer(fields["tool_call_id"].Str, fields["tool_name"].Str), m.Parts)
	} else if made := fields["tool_calls"].Array(); len(made) > 0 {
		*calls = made
		for i, tool := range made {
			here := at(address, "tool_calls", i, "function.arguments")
			m.Parts = append(m.Parts, toolCall(tool.Get("function.name").Str, "", tool.Get("function.arguments"), here))
		}
	}
	return m
}

// answer returns the tool of the call with that id, or else of the first that fits the name, which may be "".
func (calls *unanswered) answer(id, tool string) string {
	i := slices.IndexFunc(*calls, func(call gjson.Result) bool { return id != "" && call.Get("id").Str == id })
	if i < 0 {
		i = slices.IndexFunc(*calls, func(call gjson.Result) bool { return tool == "" || call.Get("function.name").Str == tool })
	}
	if i >= 0 {
		tool, *calls = (*calls)[i].Get("function.name").Str, slices.Delete(*calls, i, i+1)
	}
	return tool
}

func (o ollama) Response(call *traces.Call, body gjson.Result) error {
	if !body.Get("done").Exists() {
		return errNoReply
	}
	return o.Stream(call, slices.Values([]gjson.Result{body}))
}

func (ollama) Stream(call *traces.Call, events iter.Seq[gjson.Result]) error {
	var reply pieces
	err := errStreamCut
	for event := range events {
		if event.Get("error").Type != gjson.Null {
			err = errStreamFailed
			break
		}
		message := event.Get("message")
		reply.add("thinking", traces.Part{Kind: traces.Thinking, Text: cmp.Or(message.Get("thinking").Str, event.Get("thinking").Str)})
		reply.add("text", traces.Part{Text: cmp.Or(message.Get("content").Str, event.Get("response").Str)})
		for _, tool := range message.Get("tool_calls").Array() { // each comes whole
			reply.add(strconv.Itoa(len(reply.parts)), toolCall(tool.Get("function.name").Str, "", tool.Get("function.arguments"), ""))
		}
		if event.Get("done").Bool() {
			err, call.Cut = nil, event.Get("done_reason").Str == "length"
			call.InputTokens, call.OutputTokens = int(event.Get("prompt_eval_count").Int()), int(event.Get("eval_count").Int())
			call.CachedTokens, call.Echoed = int(event.Get("prompt_eval_cached_count").Int()), event.Get("context.0").Exists()
		}
	}
	call.Output = reply.messages()
	return err
}

func (ollama) Ended(tail []byte) bool {
	lines, isWhole := bytes.CutSuffix(tail, []byte("\n"))
	if !isWhole {
		return false
	}
	last := gjson.GetManyBytes(lines[bytes.LastIndexByte(lines, '\n')+1:], "done", "error")
	return last[0].Bool() || last[1].Str != ""
}

func (ollama) Rewrite(call *traces.Call, body []byte, edits []traces.Edit) ([]byte, error) {
	return rewriteParts(call.Context, body, edits, ollamaBlank)
}

// ollamaBlank never empties generate's members: with no prompt it only loads the model, and with no system it uses the model's own.
func ollamaBlank(body []byte, part traces.Part) ([]byte, error) {
	if slices.Contains([]string{"prompt", "system", "suffix"}, part.Address) {
		return sjson.SetBytes(body, part.Address, filler)
	}
	if part.Kind == traces.Attachment {
		return sjson.DeleteBytes(body, part.Address)
	}
	return openAIBlank(body, part)
}

func (ollama) Untruncated(body []byte) []byte {
	if !ValidJSON(string(body)) || gjson.GetBytes(body, "truncate").Type == gjson.False {
		return nil
	}
	whole, _ := sjson.SetBytes(body, "truncate", false) // nil if the body is no object
	return whole
}

// Rehearsal is for a request with images. The server guesses their size when it drops messages, so it may drop some that fit.
func (ollama) Rehearsal(body []byte) (request []byte, prompt string) {
	if images := gjson.GetManyBytes(body, "images.0", "messages.#.images.0|0"); !images[0].Exists() && !images[1].Exists() {
		return nil, ""
	}
	// A server that does not know the first member runs the model, so the reply is kept short.
	for name, value := range map[string]any{"_debug_render_only": true, "options.num_predict": 1, "stream": false} {
		body, _ = sjson.SetBytes(body, name, value) // nil if the server would refuse it too
	}
	return body, "_debug_info.rendered_template"
}
