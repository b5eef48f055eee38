package readers

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/wire/dialect"
	"github.com/fumbleprof/fumble/traces"
)

// messagesOf reads a message, a list of them, or a request or response that holds them. Recorders mix the
// shapes of the conventions and of several APIs, even within one message, so no shape is assumed.
func messagesOf(value gjson.Result, role traces.Role) []traces.Message {
	var messages []traces.Message
	if value.IsArray() {
		for element := range elements(value) {
			messages = append(messages, messagesOf(element, role)...)
		}
		return messages
	}
	if value.Type == gjson.String {
		return []traces.Message{traces.Say(role, value.Str)}
	}
	o := fieldsOf(value)
	switch kind := o["type"].Str; {
	case len(o) == 0:
		return nil
	case o["lc"].Exists() && o["kwargs"].IsObject(): // LangChain's serialized form
		class := strings.TrimSuffix(strings.TrimSuffix(o["id"].Get("@reverse.0").Str, "Chunk"), "Message")
		return []traces.Message{messageOf(fieldsOf(o["kwargs"]), roleOf(class, role))}
	case o["role"].Exists():
	case strings.HasSuffix(kind, "_call") || strings.HasSuffix(kind, "_call_output") || kind == "reasoning":
		return []traces.Message{dialect.ResponsesItem(value)}
	case o.has("messages", "contents", "input") && !o["output"].Exists():
		system := o.first("system", "instructions", "system_instruction", "systemInstruction")
		if !system.Exists() {
			system = fieldsOf(o["config"]).first("system_instruction", "systemInstruction")
		}
		if parts := partsOf(system); parts != nil {
			messages = append(messages, traces.Message{Role: traces.System, Parts: parts})
		}
		return append(messages, messagesOf(o.first("messages", "contents", "input"), role)...)
	case o.first("choices", "candidates", "generations").IsArray():
		return messagesOf(o.first("choices", "candidates", "generations").Get("0"), role)
	case o.first("output", "message").Type == gjson.JSON:
		return messagesOf(o.first("output", "message"), role)
	case !o.has("content", "parts", "text", "tool_calls"):
		return []traces.Message{{Role: role, Parts: []traces.Part{dialect.ValuePart(traces.Text, value)}}}
	}
	return []traces.Message{messageOf(o, role)}
}

func roleOf(name string, otherwise traces.Role) traces.Role {
	switch strings.ToLower(name) {
	case "system", "developer":
		return traces.System
	case "user", "human":
		return traces.User
	case "assistant", "model", "ai", "gpt":
		return traces.Assistant
	case "tool", "function", "observation":
		return traces.Tool
	}
	return otherwise
}

func messageOf(o fields, role traces.Role) traces.Message {
	m := traces.Message{Role: roleOf(o.text("role", "type"), role), Name: o["name"].Str}
	m.Parts = partsOf(o.first("parts", "content", "text"))
	if m.Role == traces.Tool {
		return asResult(m, o.text("tool_call_id"))
	}
	calls := o["tool_calls"]
	if !calls.Get("0").Exists() {
		calls = o["additional_kwargs"].Get("tool_calls")
	}
	for call := range elements(calls) {
		part := toolCallOf(fieldsOf(call))
		sameCall := func(p traces.Part) bool { return p.CallID == part.CallID }
		if part.CallID == "" || !slices.ContainsFunc(m.Parts, sameCall) {
			m.Parts = append(m.Parts, part)
		}
	}
	if legacy := o["function_call"]; legacy.IsObject() {
		m.Parts = append(m.Parts, toolCallOf(fieldsOf(legacy)))
	}
	return m
}

// asResult makes a tool's message of one that has only text.
func asResult(m traces.Message, callID string) traces.Message {
	m.Role = traces.Tool
	if m.Parts == nil {
		m.Parts = []traces.Part{{}}
	}
	for i, p := range m.Parts {
		if p.Kind == traces.Text {
			m.Parts[i].Kind, m.Parts[i].CallID, m.Parts[i].Tool = traces.ToolResult, callID, m.Name
		}
	}
	return m
}

func partsOf(value gjson.Result) []traces.Part {
	switch {
	case value.Type == gjson.Null:
		return nil
	case value.IsObject() && value.Get("parts").IsArray():
		value = value.Get("parts")
	case !value.IsArray():
		return []traces.Part{partOf(value)}
	}
	var parts []traces.Part
	for element := range elements(value) {
		part := partOf(element)
		if name := element.Get("type").Str; name != "" && part.Kind == traces.Text && part.Structured {
			part.Unread = dialect.UnknownType(name)
		}
		parts = append(parts, part)
	}
	return parts
}

// thoughtKeys are all that Gemini puts beside a part's text. Any other member makes the object data.
var thoughtKeys = []string{"thought", "thought_signature", "thoughtSignature"}

func partOf(value gjson.Result) traces.Part {
	o := fieldsOf(value)
	switch strings.ReplaceAll(o["type"].Str, "-", "_") {
	case "text", "input_text", "output_text":
		return proseOrCall(o.first("content", "text"))
	case "reasoning", "thinking":
		return dialect.ValuePart(traces.Thinking, o.first("content", "text", "thinking"))
	case "tool_call", "tool_use", "function_call":
		return toolCallOf(o)
	case "tool_call_response", "tool_result":
		return toolResultOf(o)
	case "image", "image_url", "input_image":
		return attachment(o, "image/*")
	case "blob", "file", "uri", "input_file", "document", "input_audio":
		return attachment(o, cmp.Or(o.text("modality"), "*")+"/*")
	case "":
		if call := o.first("function_call", "functionCall", "toolUse"); call.IsObject() {
			return toolCallOf(fieldsOf(call))
		} else if result := o.first("function_response", "functionResponse", "toolResult"); result.IsObject() {
			return toolResultOf(fieldsOf(result))
		} else if data := o.first("inline_data", "inlineData", "file_data", "fileData"); data.IsObject() {
			return attachment(fieldsOf(data), "*/*")
		} else if bare := len(o) == 1 || o.has(thoughtKeys...); bare && o["text"].Type == gjson.String {
			return traces.Part{Text: o["text"].Str}
		}
	}
	return dialect.ValuePart(traces.Text, value)
}

func toolCallOf(o fields) traces.Part {
	id := o.text("id", "call_id", "toolCallId", "toolUseId")
	if function := o["function"]; function.IsObject() {
		o = fieldsOf(function)
	}
	part := dialect.ValuePart(traces.ToolCall, o.first("arguments", "args", "input"))
	part.Tool, part.CallID = o.text("name", "toolName"), id
	return part
}

func toolResultOf(o fields) traces.Part {
	result := o.first("response", "result", "output", "content")
	if value := result.Get("value"); result.IsObject() && value.Exists() && o["toolCallId"].Exists() {
		result = value // Vercel's {type, value}
	}
	part := dialect.ValuePart(traces.ToolResult, result)
	part.Tool, part.CallID = o.text("name", "toolName"), o.text("id", "tool_use_id", "toolCallId", "toolUseId")
	return part
}

func attachment(o fields, otherwise string) traces.Part {
	media := cmp.Or(o.text("mime_type", "mimeType", "mediaType"), o["source"].Get("media_type").Str, otherwise)
	link := cmp.Or(o["image_url"].Get("url").Str, o["source"].Get("url").Str, o.first("image_url", "image", "url", "uri", "file_uri", "fileUri").Str)
	encoded := cmp.Or(o["source"].Get("data").Str, o.first("data", "content").Str)
	return attachedFile(media, link, encoded)
}

// attachedFile is for a recorder's copy of an attachment, which may be cut or stored apart. Only whole base64 or a web address tells which it is.
func attachedFile(media, link, encoded string) traces.Part {
	if _, data, isInline := strings.Cut(link, ";base64,"); isInline {
		encoded = data
	}
	if len(encoded)%4 != 0 {
		encoded = ""
	}
	if !strings.Contains(link, "://") {
		link = ""
	}
	part := traces.Attached(media)
	part.Digest = dialect.KnownBy(dialect.Attachment(media, encoded, ""), link)[0].Digest
	return part
}

var printedCall = lazy.Regexp(`(?s)^ResponseFunctionToolCall\(` +
	`arguments=['"](.*)['"], call_id='([^']*)', name='([^']*)'`)

// proseOrCall reads text, which one recorder fills with a tool call as Python prints it.
func proseOrCall(value gjson.Result) traces.Part {
	if strings.HasPrefix(value.Str, "ResponseFunctionToolCall(") {
		if m := printedCall().FindStringSubmatch(value.Str); m != nil {
			return traces.Part{Kind: traces.ToolCall, Text: m[1], CallID: m[2], Tool: m[3]}
		}
	}
	return dialect.ValuePart(traces.Text, value)
}
