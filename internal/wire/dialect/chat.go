package dialect

import (
	"bytes"
	"cmp"
	"errors"
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/traces"
)

// chat is OpenAI's Chat Completions API. Azure serves it under a deployment's path.
type chat struct{}

func (chat) Name() string { return "chat" }

func (chat) Serves(path string) bool { return strings.HasSuffix(path, "/chat/completions") }

func (chat) Resembles(members map[string]gjson.Result) bool { return members["messages"].IsArray() }

func (chat) Request(call *traces.Call, path string, body gjson.Result) error {
	messages := body.Get("messages")
	if !messages.IsArray() {
		return errors.New("the body has no messages")
	}
	call.Model = cmp.Or(body.Get("model").Str, segmentAfter(path, "deployments"))
	call.Stream, call.Warmup = body.Get("stream").Bool(), body.Get("prompt_cache_options.prewarm").Bool()
	for _, tool := range append(body.Get("tools").Array(), body.Get("functions").Array()...) {
		name := cmp.Or(tool.Get("function.name").Str, tool.Get("custom.name").Str, tool.Get("name").Str)
		call.Tools = append(call.Tools, name)
	}
	if documents := body.Get("documents"); documents.Get("0").Exists() {
		parts := sealed("a document beside the messages", ValuePart(traces.Text, documents))
		call.Context = append(call.Context, traces.Message{Role: traces.System, Parts: parts})
	}
	for i, message := range messages.Array() {
		call.Context = append(call.Context, chatMessage(message, at("messages", i)))
	}
	return nil
}

func chatMessage(message gjson.Result, address string) traces.Message {
	fields := message.Map()
	m := traces.Message{Role: roleOf(fields["role"].Str), Name: fields["name"].Str}
	if m.Role == traces.Tool {
		result := openAIContent(traces.ToolResult, fields["content"], at(address, "content"))
		m.Parts = answering(fields["tool_call_id"].Str, m.Name, result)
		return m
	}
	for _, key := range []string{"reasoning_content", "reasoning"} {
		if fields[key].Str != "" {
			m.Parts = append(m.Parts, textPart(traces.Thinking, fields[key], at(address, key)))
		}
	}
	if fields["attachments"].Get("0").Exists() {
		m.Parts = append(m.Parts, sealed("an attached file", traces.Attached("*/*"))...)
	}
	if audio := fields["audio"]; audio.IsObject() {
		m.Parts = append(m.Parts, spoken(audio.Get("transcript").Str))
	}
	m.Parts = append(m.Parts, openAIContent(traces.Text, fields["content"], at(address, "content"))...)
	m.Parts = append(m.Parts, openAIContent(traces.Text, fields["refusal"], at(address, "refusal"))...)
	for i, tool := range fields["tool_calls"].Array() {
		name, arguments := "function.name", "function.arguments"
		if tool.Get("type").Str == "custom" {
			name, arguments = "custom.name", "custom.input"
		}
		here := at(address, "tool_calls", i, arguments)
		m.Parts = append(m.Parts, toolCall(tool.Get(name).Str, tool.Get("id").Str, tool.Get(arguments), here))
	}
	if legacy := fields["function_call"]; legacy.IsObject() {
		here := at(address, "function_call.arguments")
		m.Parts = append(m.Parts, toolCall(legacy.Get("name").Str, "", legacy.Get("arguments"), here))
	}
	return m
}

// spoken reads a reply in audio. A client sends back only its id.
func spoken(transcript string) traces.Part {
	part := traces.Part{Text: transcript, Sealed: "a spoken reply"}
	if transcript == "" {
		part.Unread = "a spoken reply that the server holds"
	}
	return part
}

func (chat) Response(call *traces.Call, body gjson.Result) error {
	chatUsage(call, body)
	choice := body.Get("choices.0")
	if !choice.Get("message").IsObject() || chatFailed(choice) {
		return errNoReply
	}
	reply := chatMessage(choice.Get("message"), "")
	reply.Role = traces.Assistant
	if body.Get("choices.1").Exists() {
		call.OutputIncomplete = severalReplies
	}
	call.Output, call.Cut = []traces.Message{reply}, choice.Get("finish_reason").Str == "length"
	return nil
}

// chatFailed reports whether a gateway says, under HTTP 200, that the model behind it broke off or was stopped.
func chatFailed(choice gjson.Result) bool {
	reason := choice.Get("finish_reason").Str
	return reason == "error" || reason == "content_filter" || choice.Get("error").IsObject()
}

func chatUsage(call *traces.Call, body gjson.Result) {
	if usage := body.Get("usage"); usage.IsObject() {
		call.InputTokens = int(usage.Get("prompt_tokens").Int())
		call.CachedTokens = int(usage.Get("prompt_tokens_details.cached_tokens").Int())
		call.OutputTokens = int(usage.Get("completion_tokens").Int())
	}
}

func (c chat) Stream(call *traces.Call, events iter.Seq[gjson.Result]) error {
	var reply pieces
	finished := c.Ended([]byte(call.Reply.Body[max(len(call.Reply.Body)-64, 0):]))
	for event := range events {
		if failure := event.Get("error"); failure.IsObject() || failure.Str != "" || chatFailed(event.Get("choices.0")) {
			return errStreamFailed
		}
		chatUsage(call, event)
		for _, choice := range event.Get("choices").Array() {
			if choice.Get("index").Int() != 0 {
				call.OutputIncomplete = severalReplies
				continue
			}
			delta := choice.Get("delta")
			thought := cmp.Or(delta.Get("reasoning_content").Str, delta.Get("reasoning").Str)
			reply.add("thinking", traces.Part{Kind: traces.Thinking, Text: thought})
			reply.add("text", traces.Part{Text: delta.Get("content").Str + delta.Get("refusal").Str + delta.Get("audio.transcript").Str})
			legacy := delta.Get("function_call")
			reply.add("function", traces.Part{Kind: traces.ToolCall, Tool: legacy.Get("name").Str, Text: legacy.Get("arguments").Str})
			for _, tool := range delta.Get("tool_calls").Array() {
				reply.add(cmp.Or(tool.Get("index").Raw, tool.Get("id").Str), traces.Part{
					Kind: traces.ToolCall, Text: tool.Get("function.arguments").Str,
					Tool: tool.Get("function.name").Str, CallID: tool.Get("id").Str,
				})
			}
			if reason := choice.Get("finish_reason").Str; reason != "" {
				finished, call.Cut = true, reason == "length"
			}
		}
	}
	call.Output = reply.messages()
	if !finished {
		return errStreamCut
	}
	return nil
}

func (chat) Ended(tail []byte) bool {
	return bytes.HasSuffix(bytes.TrimSpace(tail), []byte("[DONE]"))
}

func (chat) Rewrite(call *traces.Call, body []byte, edits []traces.Edit) ([]byte, error) {
	return rewriteParts(call.Context, body, edits, openAIBlank)
}
