package dialect

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/fumbleprof/fumble/internal/wire/sse"
	"github.com/fumbleprof/fumble/traces"
)

// anthropic is Anthropic's Messages API.
type anthropic struct{}

func (anthropic) Name() string { return "anthropic" }

// Serves leaves out OpenAI's /threads/ID/messages.
func (anthropic) Serves(path string) bool {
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

func (anthropic) Request(call *traces.Call, _ string, body gjson.Result) error {
	fields := body.Map()
	if !fields["messages"].IsArray() {
		return errors.New("the body has no messages")
	}
	call.Model, call.Stream = fields["model"].Str, fields["stream"].Bool()
	for _, tool := range fields["tools"].Array() {
		call.Tools = append(call.Tools, cmp.Or(tool.Get("name").Str, tool.Get("type").Str))
	}
	if system := anthropicContent(traces.Text, fields["system"], "system"); system != nil {
		call.Context = append(call.Context, traces.Message{Role: traces.System, Parts: system})
	}
	prompt := len(call.Context)
	for i, message := range fields["messages"].Array() {
		content := message.Get("content")
		// The server leaves out all that came before a compaction block.
		if summary := content.Get(`#(type=="compaction")`); content.IsArray() && summary.Get("content").Str != "" {
			call.Context = call.Context[:prompt]
		} else if summary.Get("encrypted_content").Str != "" {
			call.Context, call.Incomplete, call.Opaque = call.Context[:prompt], compacted, true
		}
		parts := anthropicContent(traces.Text, content, at("messages", i, "content"))
		call.Context = append(call.Context, turn(message.Get("role").Str, parts))
	}
	return nil
}

func anthropicContent(kind traces.Kind, content gjson.Result, address string) []traces.Part {
	return readContent(kind, content, address, anthropicBlock)
}

func anthropicBlock(kind traces.Kind, block gjson.Result, address string) []traces.Part {
	fields := block.Map()
	switch fields["type"].Str {
	case "text":
		return []traces.Part{textPart(kind, fields["text"], at(address, "text"))}
	case "thinking":
		return sealed("a signed thinking block", textPart(traces.Thinking, fields["thinking"], ""))
	case "redacted_thinking":
		return nil
	case "compaction":
		return sealed("the server's summary of the history", textPart(kind, fields["content"], ""))
	case "tool_use":
		return []traces.Part{toolCall(fields["name"].Str, fields["id"].Str, fields["input"], at(address, "input"))}
	case "tool_result":
		result := anthropicContent(traces.ToolResult, fields["content"], at(address, "content"))
		return answering(fields["tool_use_id"].Str, "", result)
	case "search_result":
		return anthropicContent(kind, fields["content"], at(address, "content"))
	case "image":
		return anthropicSource(kind, "image/*", fields["source"], address)
	case "document":
		parts := anthropicSource(kind, "*/*", fields["source"], address)
		for _, key := range []string{"title", "context"} {
			parts = append(parts, anthropicContent(kind, fields[key], at(address, key))...)
		}
		return parts
	case "container_upload":
		return attachment("", "", address)
	}
	// The server's own tools are here too: they wait for no answer from the client.
	return []traces.Part{unknownBlock(kind, block)}
}

func anthropicSource(kind traces.Kind, fallback string, source gjson.Result, address string) []traces.Part {
	switch source.Get("type").Str {
	case "text":
		return append(attachment("text/plain", "", address), textPart(kind, source.Get("data"), at(address, "source.data")))
	case "content":
		return anthropicContent(kind, source.Get("content"), at(address, "source.content"))
	case "url":
		if fallback == "*/*" {
			return attachment("application/pdf", "", address) // the only document that an address may give
		}
		return linked(fallback, address, source.Get("url"))
	}
	return attachment(cmp.Or(source.Get("media_type").Str, fallback), source.Get("data").Str, address)
}

func (anthropic) Response(call *traces.Call, body gjson.Result) error {
	anthropicUsage(call, body.Get("usage"))
	content := body.Get("content")
	if !content.IsArray() {
		return errNoReply
	}
	parts := anthropicContent(traces.Text, content, "")
	call.Output = []traces.Message{{Role: traces.Assistant, ID: body.Get("id").Str, Parts: parts}}
	call.Cut = anthropicCut(body)
	return nil
}

func anthropicCut(message gjson.Result) bool {
	reason := message.Get("stop_reason").Str
	return reason == "max_tokens" || reason == "model_context_window_exceeded"
}

// anthropicUsage counts cached input too, as the other APIs do. A stream's counts are running totals.
func anthropicUsage(call *traces.Call, usage gjson.Result) {
	cached := usage.Get("cache_creation_input_tokens").Int() + usage.Get("cache_read_input_tokens").Int()
	call.InputTokens = max(call.InputTokens, int(usage.Get("input_tokens").Int()+cached))
	call.OutputTokens = max(call.OutputTokens, int(usage.Get("output_tokens").Int()))
}

func (anthropic) Stream(call *traces.Call, events iter.Seq[gjson.Result]) error {
	reply, err := traces.Message{Role: traces.Assistant}, errStreamCut
	var deltas pieces
	var starts []gjson.Result
	for event := range events {
		switch delta := event.Get("delta"); event.Get("type").Str {
		case "message_start":
			reply.ID = event.Get("message.id").Str
			anthropicUsage(call, event.Get("message.usage"))
		case "content_block_start":
			starts = append(starts, event)
		case "content_block_delta":
			for _, key := range []string{"text", "thinking", "partial_json", "content"} {
				deltas.add(event.Get("index").Raw, traces.Part{Text: delta.Get(key).Str})
			}
		case "message_delta":
			anthropicUsage(call, event.Get("usage"))
			call.Cut = anthropicCut(delta)
		case "message_stop":
			err = nil
		case "error":
			return errStreamFailed
		}
	}
	for _, start := range starts {
		parts := anthropicBlock(traces.Text, start.Get("content_block"), "")
		if text := deltas.text(start.Get("index").Raw); text != "" && len(parts) == 1 {
			switch part := &parts[0]; {
			case part.Kind != traces.ToolCall:
				part.Text += text
			case ValidJSON(text):
				part.Text = textPart(part.Kind, gjson.Parse(text), "").Text
			default:
				part.Text, part.Structured = text, false // cut off at the token limit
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

func (anthropic) Rewrite(call *traces.Call, body []byte, edits []traces.Edit) ([]byte, error) {
	return rewriteParts(call.Context, body, edits, anthropicBlank)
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
	return dropBlock(body, block, `{"type":"text","text":"`+filler+`"}`, func(other gjson.Result) bool {
		return !strings.HasSuffix(other.Get("type").Str, "thinking")
	})
}
