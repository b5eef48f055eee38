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

// responses is OpenAI's Responses API.
type responses struct{}

func (responses) Name() string { return "responses" }

func (responses) Serves(path string) bool { return strings.HasSuffix(path, "/responses") }

func (responses) Request(call *traces.Call, _ string, body gjson.Result) error {
	if !body.IsObject() {
		return errors.New("the body is not an object")
	}
	fields := body.Map()
	call.Model, call.Stream, call.Tools, call.Context = fields["model"].Str, fields["stream"].Bool(), nil, nil
	for _, tool := range fields["tools"].Array() {
		call.Tools = append(call.Tools, cmp.Or(tool.Get("name").Str, tool.Get("type").Str))
	}
	if instructions := fields["instructions"]; instructions.Str != "" {
		call.Context = append(call.Context, traces.Message{Role: traces.System, Parts: openAIContent(traces.Text, instructions, "instructions")})
	}
	call.Stateful = fields["conversation"].Type != gjson.Null
	if call.Stateful || fields["previous_response_id"].Str != "" {
		call.Incomplete, call.Opaque = "the history is stored on the server", true
	}
	input := fields["input"]
	if input.Type == gjson.String {
		call.Context = append(call.Context, traces.Message{Role: traces.User, Parts: openAIContent(traces.Text, input, "input")})
		return nil
	}
	for i, item := range input.Array() {
		if kind := item.Get("type").Str; kind == "item_reference" || kind == "compaction" {
			call.Incomplete, call.Opaque = "part of the history is stored on the server", true
			continue
		}
		call.Context = append(call.Context, responsesItem(item, at("input", i)))
	}
	return nil
}

func responsesItem(item gjson.Result, address string) traces.Message {
	fields := item.Map()
	m := traces.Message{Role: traces.Assistant, ID: fields["id"].Str}
	switch kind := fields["type"].Str; {
	case fields["role"].Exists():
		m.Role, m.Parts = roleOf(fields["role"].Str), openAIContent(traces.Text, fields["content"], at(address, "content"))
	case kind == "function_call" || kind == "custom_tool_call":
		key := "arguments"
		if kind == "custom_tool_call" {
			key = "input"
		}
		part := textPart(traces.ToolCall, fields[key], at(address, key))
		part.Tool, part.CallID = fields["name"].Str, fields["call_id"].Str
		m.Parts = []traces.Part{part}
	case strings.HasSuffix(kind, "_call_output"):
		m.Role, m.Parts = traces.Tool, openAIContent(traces.ToolResult, fields["output"], at(address, "output"))
		for i := range m.Parts {
			m.Parts[i].CallID = fields["call_id"].Str
		}
	case kind == "reasoning":
		m.Parts = append(openAIContent(traces.Thinking, fields["summary"], at(address, "summary")),
			openAIContent(traces.Thinking, fields["content"], at(address, "content"))...)
	default:
		m.Parts = []traces.Part{textPart(traces.Text, item, address)}
	}
	return m
}

func (responses) Response(call *traces.Call, body gjson.Result) error {
	call.InputTokens, call.OutputTokens = int(body.Get("usage.input_tokens").Int()), int(body.Get("usage.output_tokens").Int())
	output := body.Get("output")
	if !output.IsArray() || body.Get("status").Str == "failed" {
		return errNoReply
	}
	call.Output, call.Cut = []traces.Message{}, body.Get("incomplete_details.reason").Str == "max_output_tokens"
	for _, item := range output.Array() {
		call.Output = append(call.Output, responsesItem(item, ""))
	}
	return nil
}

func (r responses) Stream(call *traces.Call, events iter.Seq[gjson.Result]) error {
	for event := range events {
		switch event.Get("type").Str {
		case "response.output_item.done":
			call.Output = append(call.Output, responsesItem(event.Get("item"), ""))
		case "response.completed", "response.incomplete", "response.failed":
			streamed := call.Output
			err := r.Response(call, event.Get("response"))
			if len(call.Output) == 0 {
				call.Output = streamed
			}
			return err
		}
	}
	return errStreamCut
}

func (responses) Ended(tail []byte) bool {
	event := lastEvent(tail)
	data := event[max(bytes.Index(event, []byte("data:")), 0):]
	switch gjson.GetBytes(data, "type").Str {
	case "response.completed", "response.incomplete", "response.failed":
		return true
	}
	return bytes.HasSuffix(event, []byte("[DONE]"))
}

func (responses) Rewrite(call *traces.Call, body []byte, edits []traces.Edit) ([]byte, error) {
	return rewriteParts(call.Context, body, edits)
}
