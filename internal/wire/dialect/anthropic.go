package dialect

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/wire/sse"
	"github.com/fumbleprof/fumble/traces"
)

// anthropic is Anthropic's Messages API.
type anthropic struct {
	// thinkers are the calls whose replies held each signed thinking block, by its signature.
	thinkers map[string]*traces.Call
}

func newAnthropic() anthropic { return anthropic{map[string]*traces.Call{}} }

func (anthropic) Name() string { return "anthropic" }

// Serves leaves out OpenAI's /threads/ID/messages. Vertex AI has a path of its own.
func (anthropic) Serves(path string) bool {
	if strings.Contains(path, "/publishers/anthropic/") {
		return strings.HasSuffix(path, "awPredict") && !strings.Contains(path, "count-tokens")
	}
	return path == "/messages" || strings.HasSuffix(path, "/v1/messages")
}

// Resembles tells a request from one for Chat Completions. Where nothing does, the two read alike.
func (anthropic) Resembles(members map[string]gjson.Result) bool {
	blocks := members["messages"].Get("#.content.#.type|@flatten").Array()
	ownBlock := slices.ContainsFunc(blocks, func(kind gjson.Result) bool {
		return slices.Contains([]string{"tool_use", "tool_result", "thinking", "image", "document"}, kind.Str)
	})
	ownMember := members["system"].Exists() || members["tools"].Get("0.input_schema").Exists()
	return members["messages"].IsArray() && (ownMember || ownBlock)
}

func (anthropic) Request(call *traces.Call, path string, body gjson.Result) error {
	fields := body.Map()
	if !fields["messages"].IsArray() {
		return errors.New("the body has no messages")
	}
	inPath, _, _ := strings.Cut(segmentAfter(path, "models"), ":")
	call.Model, call.Stream = cmp.Or(fields["model"].Str, inPath), fields["stream"].Bool()
	call.Warmup = fields["max_tokens"].Raw == "0"
	for _, tool := range fields["tools"].Array() {
		call.Tools = append(call.Tools, cmp.Or(tool.Get("name").Str, tool.Get("type").Str))
	}
	anthropicHistory(call, fields["system"], fields["messages"].Array())
	thread := fields["thread"]
	call.Stateful = call.Stateful || thread.IsObject()
	if thread.IsObject() && thread.Get("type").Str != "create" {
		call.Incomplete, call.Opaque = "the request continues a thread that the server holds", true
	}
	return nil
}

// anthropicHistory reads what the model is shown of the messages.
func anthropicHistory(call *traces.Call, system gjson.Result, messages []gjson.Result) {
	if parts := anthropicContent(traces.Text, system, "system"); parts != nil {
		call.Context = append(call.Context, traces.Message{Role: traces.System, Parts: parts})
	}
	prompt := len(call.Context)
	isUsers := func(message gjson.Result) bool { return message.Get("role").Str == "user" }
	for i, message := range messages {
		fields := message.Map()
		if fields["clear_at"].Str == "next_user_message" && slices.ContainsFunc(messages[i+1:], isUsers) {
			continue
		}
		content := fields["content"]
		// The server leaves out all that came before a compaction block.
		if summary := content.Get(`#(type=="compaction")`); content.IsArray() && summary.Get("content").Str != "" {
			call.Context = call.Context[:prompt]
		} else if summary.Get("encrypted_content").Str != "" {
			call.Context, call.Incomplete, call.Opaque = call.Context[:prompt], compacted, true
		}
		parts := anthropicContent(traces.Text, content, at("messages", i, "content"))
		call.Context = append(call.Context, turn(fields["role"].Str, parts))
	}
}

func anthropicContent(kind traces.Kind, content gjson.Result, address string) []traces.Part {
	return readContent(kind, content, address, anthropicBlock)
}

// AnthropicTurn reads a message of that API, outside any request.
func AnthropicTurn(message gjson.Result) traces.Message {
	fields := message.Map()
	return turn(fields["role"].Str, anthropicContent(traces.Text, fields["content"], ""))
}

// SignedThinking is why Anthropic's thinking is sealed. It is valid only behind the very request that it answered.
const SignedThinking = "a signed thinking block"

func anthropicBlock(kind traces.Kind, block gjson.Result, address string) []traces.Part {
	fields := block.Map()
	switch fields["type"].Str {
	case "text":
		return []traces.Part{textPart(kind, fields["text"], at(address, "text"))}
	case "thinking", "redacted_thinking":
		return sealed(SignedThinking, textPart(traces.Thinking, fields["thinking"], ""))
	case "compaction":
		return sealed("the server's summary of the history", textPart(kind, fields["content"], ""))
	case "tool_use":
		return []traces.Part{toolCall(fields["name"].Str, fields["id"].Str, fields["input"], at(address, "input"))}
	case "tool_result":
		result := anthropicContent(traces.ToolResult, fields["content"], at(address, "content"))
		return answering(fields["tool_use_id"].Str, "", result)
	case "search_result":
		var parts []traces.Part
		for _, key := range []string{"source", "title", "content"} {
			parts = append(parts, anthropicContent(kind, fields[key], at(address, key))...)
		}
		return parts
	case "image":
		return anthropicSource(kind, "image/*", fields["source"], address)
	case "document":
		parts := anthropicSource(kind, "*/*", fields["source"], address)
		for _, key := range []string{"title", "context"} {
			parts = append(parts, anthropicContent(kind, fields[key], at(address, key))...)
		}
		return parts
	case "container_upload":
		return KnownBy(Attachment("", "", address), fields["file_id"].Str)
	}
	// The server's own tools are here too: they wait for no answer from the client.
	return []traces.Part{unknownBlock(kind, block)}
}

func anthropicSource(kind traces.Kind, fallback string, source gjson.Result, address string) []traces.Part {
	switch source.Get("type").Str {
	case "text":
		file := traces.Part{Kind: traces.Attachment, Media: "text/plain", Digest: digest("file", []byte(source.Get("data").Str)), Address: address}
		return []traces.Part{file, textPart(kind, source.Get("data"), at(address, "source.data"))}
	case "content":
		return anthropicContent(kind, source.Get("content"), at(address, "source.content"))
	case "url":
		if fallback == "*/*" {
			return KnownBy(Attachment("application/pdf", "", address), source.Get("url").Str) // the only document that an address may give
		}
		return KnownBy(linked(fallback, address, source.Get("url")), source.Get("url").Str)
	}
	return KnownBy(Attachment(cmp.Or(source.Get("media_type").Str, fallback), source.Get("data").Str, address), source.Get("file_id").Str)
}

func (a anthropic) Response(call *traces.Call, body gjson.Result) error {
	anthropicUsage(call, body.Get("usage"))
	content := body.Get("content")
	neverBegan := !content.Get("0").Exists() && body.Get("stop_reason").Raw == "null"
	if !content.IsArray() || neverBegan {
		return errNoReply
	}
	parts := anthropicContent(traces.Text, content, "")
	call.Output = []traces.Message{{Role: traces.Assistant, ID: body.Get("id").Str, Parts: parts}}
	call.Cut, call.Cleared = anthropicCut(body), anthropicCleared(body)
	for _, block := range content.Array() {
		a.thinkers[signatureOf(block)] = call
	}
	return nil
}

// signatureOf returns what tells one thinking block from another, or "" for any other block.
func signatureOf(block gjson.Result) string {
	if converse := block.Get("reasoningContent"); converse.Exists() {
		return cmp.Or(converse.Get("reasoningText.signature").Str, converse.Get("signature").Str, converse.Get("redactedContent").Str)
	}
	return cmp.Or(block.Get("signature").Str, block.Get("data").Str)
}

func anthropicCleared(message gjson.Result) bool {
	return message.Get("context_management.applied_edits.0").Exists() || message.Get("input_transformations.0").Exists()
}

func anthropicCut(message gjson.Result) bool {
	reason := message.Get("stop_reason").Str
	return reason == "max_tokens" || reason == "model_context_window_exceeded"
}

// anthropicUsage counts cached input too, as the other APIs do. A stream's counts are running totals.
func anthropicUsage(call *traces.Call, usage gjson.Result) {
	call.CachedTokens = max(call.CachedTokens, int(usage.Get("cache_read_input_tokens").Int()))
	// The top level leaves out a compaction, which is among the iterations.
	for _, steps := range [][]gjson.Result{{usage}, usage.Get("iterations").Array()} {
		var input, output int64
		for _, step := range steps {
			input += step.Get("input_tokens").Int() + step.Get("cache_creation_input_tokens").Int() + step.Get("cache_read_input_tokens").Int()
			output += step.Get("output_tokens").Int()
		}
		call.InputTokens, call.OutputTokens = max(call.InputTokens, int(input)), max(call.OutputTokens, int(output))
	}
}

func (a anthropic) Stream(call *traces.Call, events iter.Seq[gjson.Result]) error {
	reply, err := traces.Message{Role: traces.Assistant}, errStreamCut
	var deltas pieces
	var starts []gjson.Result
	for event := range events {
		switch delta := event.Get("delta"); event.Get("type").Str {
		case "message_start":
			reply.ID, call.Cleared = event.Get("message.id").Str, anthropicCleared(event.Get("message"))
			anthropicUsage(call, event.Get("message.usage"))
		case "content_block_start":
			starts, a.thinkers[signatureOf(event.Get("content_block"))] = append(starts, event), call
		case "content_block_delta":
			a.thinkers[signatureOf(delta)] = call
			for _, key := range []string{"text", "thinking", "partial_json", "content"} {
				deltas.add(event.Get("index").Raw, traces.Part{Text: delta.Get(key).Str})
			}
		case "message_delta":
			anthropicUsage(call, event.Get("usage"))
			call.Cut, call.Cleared = anthropicCut(delta), call.Cleared || anthropicCleared(event)
		case "message_stop":
			err = nil
		case "error":
			return errStreamFailed
		}
	}
	for _, start := range starts {
		parts := anthropicBlock(traces.Text, start.Get("content_block"), "")
		if text := deltas.text(start.Get("index").Raw); text != "" && len(parts) == 1 {
			if parts[0].Kind == traces.ToolCall {
				parts[0] = withJSON(parts[0], text)
			} else {
				parts[0].Text += text
			}
		}
		reply.Parts = append(reply.Parts, parts...)
	}
	call.Output = []traces.Message{reply}
	return err
}

func (anthropic) Ended(tail []byte) bool {
	kind := gjson.Get(sse.Last(tail).Text(), "type").Str
	return kind == "message_stop" || kind == "error"
}
