package readers

import (
	"fmt"
	"maps"
	"strings"
	"testing"
)

// conventions gives a model span that was sent the input, in each convention.
func conventions(input string) map[string]object {
	result := func(part object) object {
		return object{operation: "chat", "gen_ai.input.messages": text([]object{
			{"role": "assistant", "parts": []object{{"type": "tool_call", "id": "c", "name": "read"}}}, {"role": "tool", "parts": []object{part}}})}
	}
	return map[string]object{
		"genai":              chat("", input, "Built."),
		"genai structured":   {operation: "chat", "gen_ai.input.messages": said("user", input)},
		"genai no parts":     {operation: "call_llm", "gen_ai.input.messages": text([]object{{"role": "user", "content": input}})},
		"genai instructions": {operation: "chat", "gen_ai.input.messages": text(said("user", "Go.")), "gen_ai.system_instructions": text([]object{{"type": "text", "content": input}})},
		"genai response":     result(object{"type": "tool_call_response", "id": "c", "response": input}),
		"genai result":       result(object{"type": "tool_call_response", "id": "c", "result": object{"note": input}}),
		"openinference":      {inference: "LLM", "llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": input},
		"openinference parts": {inference: "LLM", "llm.input_messages.0.message.role": "user",
			"llm.input_messages.0.message.contents.0.message_content.text": "Go.", "llm.input_messages.0.message.contents.1.message_content.text": input},
		"raw anthropic": {inference: "LLM", "input.value": text(object{"system": input, "messages": []object{{"role": "user", "content": []object{{"type": "text", "text": "Go."}}}}})},
		"raw responses": {inference: "LLM", "input.value": text(object{"instructions": "Go.", "input": []object{
			{"type": "function_call", "call_id": "c", "name": "read", "arguments": "{}"}, {"type": "function_call_output", "call_id": "c", "output": input}}})},
		"openllmetry": {"llm.request.type": "chat", "gen_ai.prompt.name": "x", "gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": input},
		"vercel": {"ai.operationId": "ai.streamText.doStream", "ai.prompt.messages": text([]object{
			{"role": "assistant", "content": []object{{"type": "tool-call", "toolCallId": "c", "toolName": "read", "input": object{}}}},
			{"role": "tool", "content": []object{{"type": "tool-result", "toolCallId": "c", "toolName": "read", "output": object{"type": "text", "value": input}}}}})},
		"adk": {"gen_ai.request.model": "m", adkInput: text(object{"config": object{"system_instruction": input}, "contents": []object{{"role": "user", "parts": []object{{"text": "Go."}}}}})},
	}
}

func TestConventions(t *testing.T) {
	with, without := conventions("Keep to $4,200."), conventions("Build it.")
	for name := range with {
		t.Run(name, func(t *testing.T) {
			audit(t, budget, Options{}, write(t, "a", lines(export(pipeline(1, with[name])...), export(pipeline(2, without[name])...)))).want(t, 2, kept+", "+lost)
		})
	}
}

func logs(trace int, name string, body any, attributes object) object {
	return object{"resourceLogs": []object{{"scopeLogs": []object{{"logRecords": []object{{
		"traceId": fmt.Sprintf("%032x", trace), "spanId": fmt.Sprintf("%016x", 3), "timeUnixNano": fmt.Sprint(1_790_000_003e9 + int64(trace)*100e9),
		"eventName": name, "body": anyOf(body), "attributes": pairs(attributes)}}}}}}}
}

func TestContentBesideTheSpan(t *testing.T) {
	spans := write(t, "spans", lines(export(pipeline(1, object{operation: "chat"})...), export(pipeline(2, object{operation: "chat"})...)))
	audit(t, budget, Options{}, spans).want(t, 2, unknown+", "+unknown)
	for name, record := range map[string]func(trace int, input string) object{
		"message": func(trace int, input string) object {
			return logs(trace, "gen_ai.user.message", object{"content": input}, nil)
		},
		"named in attributes": func(trace int, input string) object {
			return logs(trace, "", object{"content": input}, object{"event.name": "gen_ai.system.message"})
		},
		"details": func(trace int, input string) object {
			return logs(trace, detailsEvent, "", object{"gen_ai.input.messages": said("user", input)})
		},
	} {
		t.Run(name, func(t *testing.T) {
			first, second := record(1, "Keep to $4,200."), record(2, "Build it.")
			audit(t, budget, Options{}, write(t, "logs", lines(first, second)), spans).want(t, 2, kept+", "+lost)
			audit(t, budget, Options{}, spans, write(t, "logs", protobuf(t, first)+protobuf(t, second))).want(t, 2, kept+", "+lost)
		})
	}
	for name, key := range map[string]string{promptEvent: "gen_ai.prompt", "gen_ai.user.message": "content"} {
		var runs []object
		for i, input := range []string{"Keep to $4,200.", "Build it."} {
			run := pipeline(i+1, object{"gen_ai.request.model": "m"})
			run[2]["events"] = []object{{"name": name, "attributes": pairs(object{key: input})}}
			runs = append(runs, export(run...))
		}
		audit(t, budget, Options{}, write(t, "a", lines(runs...))).want(t, 2, kept+", "+lost)
	}
}

func TestRecordsThatFakeALoss(t *testing.T) {
	plus := func(a, b object) object {
		maps.Copy(a, b)
		return a
	}
	indexed := func(from, to int, input string) object {
		a := object{inference: "LLM"}
		for i := from; i < to; i++ {
			a[fmt.Sprintf("llm.input_messages.%d.message.role", i)], a[fmt.Sprintf("llm.input_messages.%d.message.content", i)] = "user", input
		}
		return a
	}
	for name, c := range map[string]struct {
		setting string
		span    func(input string) object
		dropped int
	}{
		"dropped count": {"COUNT_LIMIT", func(in string) object { return indexed(0, 2, in) }, 3},
		"exactly 128":   {"COUNT_LIMIT", func(in string) object { return plus(indexed(0, 63, in), object{"a": "b"}) }, 0},
		"no first":      {"COUNT_LIMIT", func(in string) object { return indexed(2, 4, in) }, 0},
		"cut JSON": {"LENGTH_LIMIT", func(in string) object {
			return object{operation: "chat", "gen_ai.input.messages": `[{"role":"user","parts":[{"type":"text","content":"Plan:\n` + in}
		}, 0},
		"marker":    {"LENGTH_LIMIT", func(in string) object { return chat("", in+"... [truncated]", "Built.") }, 0},
		"no marker": {"LENGTH_LIMIT", func(in string) object { return indexed(0, 1, (in + strings.Repeat(" and", 300))[:1024]) }, 0},
		"tokens":    {"input tokens", func(in string) object { return plus(chat("", in, "Built."), object{"gen_ai.usage.input_tokens": 900}) }, 0},
		"redacted":  {"OPENINFERENCE_HIDE", func(in string) object { return plus(indexed(0, 2, in), indexed(0, 1, redacted)) }, 0},
		"stripped": {"no call before it", func(in string) object {
			return object{operation: "chat", "gen_ai.input.messages": text(said("tool", in))}
		}, 0},
		"on server": {"stored on the server", func(in string) object {
			return plus(indexed(0, 1, in), object{"llm.invocation_parameters": `{"previous_response_id":"resp_1"}`})
		}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			found, absent := pipeline(1, c.span("Keep to $4,200.")), pipeline(2, c.span("Build it."))
			found[2]["droppedAttributesCount"], absent[2]["droppedAttributesCount"] = c.dropped, c.dropped
			r := audit(t, budget, Options{}, write(t, "a", lines(export(found...), export(absent...)))).want(t, 2, kept+", "+unknown)
			if reason := r.handoffs[1].Items[0].Reason; !strings.Contains(reason, c.setting) {
				t.Errorf("the reason %q lacks %q", reason, c.setting)
			}
		})
	}
	for setting, span := range map[string]object{
		"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": {operation: "chat"},
		"OPENINFERENCE_HIDE_INPUTS":                          {inference: "LLM", "input.value": redacted},
		"TRACELOOP_TRACE_CONTENT":                            {"llm.request.type": "chat"},
		"recordInputs":                                       {"ai.operationId": "ai.generateText.doGenerate"},
		"ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS":               {"gen_ai.request.model": "m", adkInput: "{}"},
	} {
		r := audit(t, budget, Options{}, write(t, "a", text(export(pipeline(1, span)...)))).want(t, 1, unknown)
		if reason := r.handoffs[0].Items[0].Reason; !strings.Contains(reason, setting) {
			t.Errorf("the reason %q lacks %q", reason, setting)
		}
	}
}

func TestAnAgentThatRunsInsideItsCallersModelSpan(t *testing.T) {
	spans := brief(1, "Build it.")
	spans[0]["endTimeUnixNano"], spans[1]["parentSpanId"] = otlpSpan(1, 9, 0, "", nil)["endTimeUnixNano"], spans[0]["spanId"]
	audit(t, budget, Options{}, write(t, "a", text(export(spans...)))).want(t, 1, lost)
}

func TestAgentsWithoutModelSpans(t *testing.T) {
	agent := func(id, parent int, name string) object {
		return otlpSpan(1, id, parent, "invoke_agent "+name, object{operation: "invoke_agent", "gen_ai.agent.name": name})
	}
	spans := []object{agent(1, 0, "planner"), agent(2, 1, "builder"), agent(3, 1, "reviewer")}
	spans[0]["endTimeUnixNano"] = agent(9, 0, "")["endTimeUnixNano"]
	audit(t, budget, Options{}, write(t, "a", text(export(spans...)))).want(t, 1, unknown+", builder->planner, planner->reviewer, reviewer->planner")
}

func TestAgentsSDKExport(t *testing.T) {
	span := func(id int, parent any, data object) object {
		return object{"object": "trace.span", "id": fmt.Sprint("span_", id), "trace_id": "trace_a", "parent_id": parent, "span_data": data,
			"started_at": fmt.Sprintf("2026-01-01T00:00:0%d+00:00", id), "ended_at": fmt.Sprintf("2026-01-01T00:00:0%d.5+00:00", id)}
	}
	for want, call := range map[string]object{lost: {"type": "generation", "input": []object{{"role": "user", "content": "Build."}}}, unknown: {"type": "response"}} {
		audit(t, budget, Options{}, write(t, "a", text(object{"data": []object{{"object": "trace", "id": "trace_a"},
			span(1, nil, object{"type": "agent", "name": "planner"}), span(2, "span_1", call),
			span(3, "span_1", object{"type": "handoff", "from_agent": "planner", "to_agent": "builder"}),
			span(4, nil, object{"type": "agent", "name": "builder"}), span(5, "span_4", call)}}))).want(t, 1, want)
	}
}

func TestTheFirstCallInAToolKnowsItsCaller(t *testing.T) {
	spans := []object{
		otlpSpan(1, 1, 0, "invoke_agent planner", object{operation: "invoke_agent", "gen_ai.agent.name": "planner"}),
		otlpSpan(1, 2, 1, "chat", chat("planner", "Plan it.", "Planned.")),
		otlpSpan(1, 3, 1, "execute_tool run", object{operation: "execute_tool"}),
		otlpSpan(1, 4, 3, "chat", chat("builder", "Build it.", "Built.")),
		otlpSpan(1, 5, 3, "chat", chat("reviewer", "Built.", "Good.")),
	}
	var callers []string
	for _, call := range audit(t, budget, Options{}, write(t, "a", text(export(spans...)))).trials[0].Calls {
		callers = append(callers, call.Caller)
	}
	if got := strings.Join(callers, ","); got != ",planner," {
		t.Errorf("the callers are %q", got)
	}
}
