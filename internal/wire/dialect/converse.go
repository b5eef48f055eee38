package dialect

import (
	"cmp"
	"errors"
	"iter"
	"mime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/traces"
)

func converseRequest(call *traces.Call, model string, body gjson.Result) error {
	fields, isStored := body.Map(), strings.Contains(model, ":prompt/")
	if !fields["messages"].IsArray() && !isStored {
		return errors.New("the body has no messages")
	}
	for _, tool := range fields["toolConfig"].Get("tools").Array() {
		if _, spec := soleMember(tool); spec.Get("name").Exists() {
			call.Tools = append(call.Tools, spec.Get("name").Str)
		}
	}
	if isStored {
		call.Incomplete, call.Opaque = "the request uses a prompt that the server holds", true
	}
	for name, value := range fields["promptVariables"].ForEach {
		parts := converseBlock(traces.Text, value, at("promptVariables", gjson.Escape(name.Str)))
		call.Context = append(call.Context, traces.Message{Role: traces.User, Parts: parts})
	}
	converseHistory(call, fields["system"], fields["messages"].Array())
	return nil
}

func converseHistory(call *traces.Call, system gjson.Result, messages []gjson.Result) {
	if parts := converseContent(traces.Text, system, "system"); parts != nil {
		call.Context = append(call.Context, traces.Message{Role: traces.System, Parts: parts})
	}
	for i, message := range messages {
		parts := converseContent(traces.Text, message.Get("content"), at("messages", i, "content"))
		call.Context = append(call.Context, turn(message.Get("role").Str, parts))
	}
}

func converseContent(kind traces.Kind, content gjson.Result, address string) []traces.Part {
	return readContent(kind, content, address, converseBlock)
}

func converseBlock(kind traces.Kind, block gjson.Result, address string) []traces.Part {
	name, value := soleMember(block)
	here := at(address, name)
	switch name {
	case "text", "json":
		return []traces.Part{textPart(kind, value, here)}
	case "cachePoint":
		return nil
	case "toolUse":
		if value.Get("type").Str == "" { // the server's own tools wait for no answer from the client
			return []traces.Part{toolCall(value.Get("name").Str, value.Get("toolUseId").Str, value.Get("input"), at(here, "input"))}
		}
	case "toolResult":
		return answering(value.Get("toolUseId").Str, "", converseMembers(traces.ToolResult, value, here, "content"))
	case "reasoningContent":
		thought := textPart(traces.Thinking, value.Get("reasoningText.text"), at(here, "reasoningText.text"))
		if isThinking(block) {
			thought.Sealed = SignedThinking
		}
		return []traces.Part{thought}
	case "guardContent":
		if value.Get("image").Exists() {
			return Attachment("image/"+cmp.Or(value.Get("image.format").Str, "*"), "", address)
		}
		return converseMembers(kind, value, here, "text.text")
	case "citationsContent":
		return converseMembers(kind, value, here, "content")
	case "searchResult":
		return converseMembers(kind, value, here, "source", "title", "content")
	case "image", "video", "audio":
		file := Attachment(name+"/"+cmp.Or(value.Get("format").Str, "*"), value.Get("source.bytes").Str, address)
		return KnownBy(file, value.Get("source.s3Location.uri").Str)
	case "document":
		return converseDocument(kind, value, address)
	}
	return []traces.Part{unknownBlock(kind, block)}
}

func converseMembers(kind traces.Kind, object gjson.Result, address string, paths ...string) (parts []traces.Part) {
	for _, path := range paths {
		parts = append(parts, converseContent(kind, object.Get(path), at(address, path))...)
	}
	return parts
}

// textFormats are the documents that are text. Not every system knows their media types.
var textFormats = map[string]string{"txt": "text/plain", "md": "text/markdown", "csv": "text/csv", "html": "text/html"}

func converseDocument(kind traces.Kind, document gjson.Result, address string) []traces.Part {
	format, here := document.Get("format").Str, at(address, "document")
	parts := Attachment(cmp.Or(textFormats[format], mime.TypeByExtension("."+format)), document.Get("source.bytes").Str, address)
	if inline := converseMembers(kind, document, here, "source.text", "source.content"); inline != nil {
		parts = append([]traces.Part{{Kind: traces.Attachment, Media: "text/plain", Address: address}}, inline...)
	}
	name := sealed("a document's name", converseMembers(kind, document, here, "name")...)
	return slices.Concat(parts, name, converseMembers(kind, document, here, "context"))
}

func (b bedrock) converseResponse(call *traces.Call, body gjson.Result) error {
	converseUsage(call, body.Get("usage"))
	content := body.Get("output.message.content")
	if !content.IsArray() {
		return errNoReply
	}
	call.Output = []traces.Message{{Role: traces.Assistant, Parts: converseContent(traces.Text, content, "")}}
	for _, block := range content.Array() {
		b.claude.thinkers[signatureOf(block)] = call
	}
	return converseStop(call, body)
}

func converseStop(call *traces.Call, stop gjson.Result) error {
	call.Cleared = anthropicCleared(stop.Get("additionalModelResponseFields"))
	switch reason := stop.Get("stopReason").Str; reason {
	case "end_turn", "tool_use", "stop_sequence":
	case "max_tokens", "model_context_window_exceeded":
		call.Cut = true
	default:
		return endedIn(reason)
	}
	return nil
}

// converseUsage counts cached input too, as the other APIs do.
func converseUsage(call *traces.Call, usage gjson.Result) {
	call.CachedTokens, call.OutputTokens = int(usage.Get("cacheReadInputTokens").Int()), int(usage.Get("outputTokens").Int())
	call.InputTokens = call.CachedTokens + int(usage.Get("inputTokens").Int()+usage.Get("cacheWriteInputTokens").Int())
}

func (b bedrock) converseStream(call *traces.Call, events iter.Seq[gjson.Result]) error {
	var reply pieces
	var signed []traces.Part
	err := errStreamCut
	for event := range events {
		kind, value := soleMember(event)
		switch index := value.Get("contentBlockIndex").Raw; kind {
		case "contentBlockStart":
			if start := value.Get("start"); start.Get("@keys.0").Exists() {
				for _, part := range converseBlock(traces.Text, start, "") {
					reply.add(index, part)
				}
			}
		case "contentBlockDelta":
			reply.add(index, converseDelta(value.Get("delta")))
			if signature := signatureOf(value.Get("delta")); signature != "" {
				b.claude.thinkers[signature], signed = call, sealed(SignedThinking, traces.Part{Kind: traces.Thinking})
			}
		case "messageStop":
			err = converseStop(call, value)
		case "metadata":
			converseUsage(call, value.Get("usage"))
		}
	}
	call.Output = reply.messages()
	for i, part := range call.Output[0].Parts {
		if part.Kind == traces.ToolCall || part.Structured {
			call.Output[0].Parts[i] = withJSON(part, cmp.Or(part.Text, "{}"))
		}
	}
	call.Output[0].Parts = append(call.Output[0].Parts, signed...)
	return err
}

func converseDelta(delta gjson.Result) traces.Part {
	switch name, value := soleMember(delta); name {
	case "text":
		return traces.Part{Text: value.Str}
	case "toolUse":
		return traces.Part{Kind: traces.ToolCall, Text: value.Get("input").Str}
	case "reasoningContent":
		return traces.Part{Kind: traces.Thinking, Text: value.Get("text").Str}
	case "citation", "image":
		return traces.Part{}
	}
	return unknownBlock(traces.Text, delta)
}
