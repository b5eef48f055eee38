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

// responses is OpenAI's Responses API. A request may only refer to its history, so the server's store is mirrored.
type responses struct {
	*store
	requests map[*traces.Call]*request
}

func newResponses() responses { return responses{newStore(), map[*traces.Call]*request{}} }

// A request is a call's input as the client meant it, before any edit.
type request struct {
	earlier      history
	input        []gjson.Result
	conversation string
	// refers says that some of the context is not in the body.
	refers bool
}

func (responses) Name() string { return "responses" }

func (responses) Serves(path string) bool { return strings.HasSuffix(path, "/responses") }

func (responses) Resembles(members map[string]gjson.Result) bool {
	return members["input"].Exists() || members["previous_response_id"].Exists()
}

func (r responses) Request(call *traces.Call, path string, body gjson.Result) error {
	if !body.IsObject() {
		return errors.New("the body is not an object")
	}
	fields := body.Map()
	call.Model = cmp.Or(fields["model"].Str, segmentAfter(path, "deployments"))
	call.Stream, call.Warmup = fields["stream"].Bool(), fields["prompt_cache_options"].Get("prewarm").Bool()
	for _, tool := range fields["tools"].Array() {
		call.Tools = append(call.Tools, cmp.Or(tool.Get("name").Str, tool.Get("type").Str))
	}
	if instructions := fields["instructions"]; instructions.Str != "" {
		parts := openAIContent(traces.Text, instructions, "instructions")
		call.Context = append(call.Context, traces.Message{Role: traces.System, Parts: parts})
	}
	if template := fields["prompt"]; template.IsObject() {
		call.Incomplete = "the prompt is a template stored on the server"
		parts := sealed("a stored prompt", ValuePart(traces.Text, template))
		call.Context = append(call.Context, traces.Message{Role: traces.System, Parts: parts})
	}
	q := r.resolve(fields)
	r.requests[call] = q
	call.Stateful = call.Stateful || q.conversation != "" || fields["background"].Bool()
	if q.earlier.unseen != "" {
		call.Incomplete, call.Opaque = q.earlier.unseen, true
	}
	if fields["input"].Type == gjson.String && !q.expandable() {
		input := traces.Message{Role: traces.User, Parts: openAIContent(traces.Text, fields["input"], "input")}
		call.Context = append(q.read(call, q.earlier.items), input)
		return nil
	}
	call.Context = q.read(call, slices.Concat(q.earlier.items, q.input))
	return nil
}

func (r responses) resolve(fields map[string]gjson.Result) *request {
	q := &request{conversation: strings.Clone(cmp.Or(fields["conversation"].Str, fields["conversation"].Get("id").Str))}
	if previous := fields["previous_response_id"].Str; previous != "" {
		q.earlier, q.refers = r.response(previous), true
	} else if q.conversation != "" {
		q.earlier, q.refers = r.conversation(q.conversation), true
	}
	input := fields["input"]
	if input.Type == gjson.String {
		input = gjson.Parse(`[{"role":"user","content":` + input.Raw + `}]`)
	}
	for _, item := range input.Array() {
		q.input, q.refers = append(q.input, r.item(item)), q.refers || isReference(item)
	}
	return q
}

// expandable reports whether the request refers to history, all of which could be written into it.
func (q *request) expandable() bool { return q.refers && q.earlier.unseen == "" }

// read appends items to the call's context. Their addresses are in the expanded request, if there can be one.
func (q *request) read(call *traces.Call, items []gjson.Result) []traces.Message {
	context := call.Context
	for i, item := range items {
		if !q.expandable() {
			i -= len(q.earlier.items)
		}
		m := responsesItem(item, at("input", i))
		switch {
		case isReference(item):
			call.Incomplete, call.Opaque = "the request refers to a stored item that this trial did not make", true
		case item.Get("type").Str == "compaction":
			call.Incomplete, call.Opaque = compacted, true
		case i < 0:
			sealed("history on the server that this trial saw only part of", m.Parts...)
		}
		context = append(context, m)
	}
	return context
}

// ResponsesItem reads an item of the Responses API's input or output, outside any request.
func ResponsesItem(item gjson.Result) traces.Message { return responsesItem(item, "") }

func responsesItem(item gjson.Result, address string) traces.Message {
	fields := item.Map()
	m := traces.Message{Role: traces.Assistant, ID: fields["id"].Str}
	switch kind, callID := fields["type"].Str, fields["call_id"].Str; {
	case isReference(item) || kind == "compaction":
	case kind == "agent_message", fields["role"].Exists() && (kind == "" || kind == "message"):
		m.Role = roleOf(fields["role"].Str)
		m.Parts = openAIContent(traces.Text, fields["content"], at(address, "content"))
	case kind == "function_call":
		m.Parts = []traces.Part{toolCall(fields["name"].Str, callID, fields["arguments"], at(address, "arguments"))}
	case kind == "custom_tool_call":
		m.Parts = []traces.Part{toolCall(fields["name"].Str, callID, fields["input"], at(address, "input"))}
	case kind == "computer_call_output":
		screenshot := sealed("a screenshot", linked("image/*", "", fields["output"].Get("image_url"))...)
		m.Role, m.Parts = traces.Tool, answering(callID, "", screenshot)
	case strings.HasSuffix(kind, "_call_output"):
		result := openAIContent(traces.ToolResult, fields["output"], at(address, "output"))
		if !fields["output"].Exists() {
			result = []traces.Part{unknownBlock(traces.ToolResult, item)}
		}
		m.Role, m.Parts = traces.Tool, answering(callID, "", result)
	case kind == "reasoning":
		m.Parts = append(openAIContent(traces.Thinking, fields["summary"], at(address, "summary")),
			openAIContent(traces.Thinking, fields["content"], at(address, "content"))...)
		if m.ID != "" || fields["encrypted_content"].Str != "" {
			sealed("reasoning that the provider keeps its own copy of", m.Parts...)
		}
	case callID != "":
		part := unknownBlock(traces.ToolCall, item) // a built-in tool that the client runs
		part.Tool, part.CallID = strings.TrimSuffix(kind, "_call"), callID
		m.Parts = []traces.Part{part}
	default:
		m.Parts = []traces.Part{unknownBlock(traces.Text, item)}
	}
	return m
}

func (r responses) Response(call *traces.Call, body gjson.Result) error {
	return r.finish(call, body, nil)
}

// finish reads a whole response. Some servers leave out of it the items that they streamed.
func (r responses) finish(call *traces.Call, body gjson.Result, streamed []gjson.Result) error {
	call.InputTokens = int(body.Get("usage.input_tokens").Int())
	call.CachedTokens = int(body.Get("usage.input_tokens_details.cached_tokens").Int())
	call.OutputTokens = int(body.Get("usage.output_tokens").Int())
	id, status, output := body.Get("id").Str, body.Get("status").Str, body.Get("output")
	if status == "queued" || status == "in_progress" {
		call.OutputIncomplete = "the reply was left to run in the background"
		r.background[id] = func(done gjson.Result) {
			if r.finish(call, done, nil) == nil {
				call.OutputIncomplete = ""
			}
		}
		return nil
	}
	brokeOff := status == "failed" || status == "cancelled"
	if brokeOff || !output.IsArray() && streamed == nil {
		return errNoReply
	}
	items := streamed
	if output.Get("0").Exists() {
		items = output.Array()
	}
	call.Output, call.Cut = outputOf(items), body.Get("incomplete_details.reason").Str == "max_output_tokens"
	if q := r.requests[call]; q != nil {
		r.record(id, q, items)
	}
	return nil
}

func outputOf(items []gjson.Result) []traces.Message {
	output := make([]traces.Message, len(items))
	for i, item := range items {
		output[i] = responsesItem(item, "")
	}
	return output
}

func (r responses) Stream(call *traces.Call, events iter.Seq[gjson.Result]) error {
	var streamed []gjson.Result
	var unfinished strings.Builder
	for event := range events {
		switch kind := event.Get("type").Str; {
		case kind == "response.output_item.done":
			streamed = append(streamed, event.Get("item"))
			unfinished.Reset()
		case kind == "response.output_text.delta":
			unfinished.WriteString(event.Get("delta").Str)
		case kind == "error":
			return errStreamFailed
		case endsResponse(kind):
			return r.finish(call, event.Get("response"), streamed)
		}
	}
	call.Output = outputOf(streamed)
	if unfinished.Len() > 0 {
		call.Output = append(call.Output, traces.Say(traces.Assistant, unfinished.String()))
	}
	return errStreamCut
}

func endsResponse(event string) bool {
	return event == "response.completed" || event == "response.incomplete" || event == "response.failed"
}

func (responses) Ended(tail []byte) bool {
	data := sse.Last(tail).Text()
	kind := gjson.Get(data, "type").Str
	return endsResponse(kind) || kind == "error" || data == "[DONE]"
}
