package readers

import (
	"cmp"
	"maps"
	"strings"
)

func (f *file) jaeger(trace fields) {
	processes := fieldsOf(trace["processes"])
	for value := range elements(trace["spans"]) {
		o := fieldsOf(value)
		s := flatSpan(o, attributes(o["tags"].Raw))
		s.start = o["startTime"].Int() * 1000
		s.end = s.start + o["duration"].Int()*1000
		s.above = identity(cmp.Or(o["references"].Get(`#(refType=="CHILD_OF").spanID`).Str, o["references"].Get("0.spanID").Str, o.text("parentSpanID")))
		s.dropped = s.attrs.number("otel.dropped_attributes_count")
		for key := range s.attrs {
			if strings.HasPrefix(key, "otel.") || strings.HasPrefix(key, "internal.") || key == "span.kind" || key == "error" {
				s.recorded-- // Jaeger added it
			}
		}
		if s.attrs["error"] == "true" {
			s.failure = endedInError
		}
		for log := range elements(o["logs"]) {
			s.events = append(s.events, eventOf(fieldsOf(log)))
		}
		f.add(s, attributes(processes[o.text("processID")].Get("tags").Raw))
	}
}

// langfuse reads a trace's observations. The copies of them inside `trace` are left alone.
func (f *file) langfuse(o fields) {
	shared := attrs{"session.id": cmp.Or(o["trace"].Get("sessionId").Str, o.text("sessionId"))}
	for observation := range elements(o["observations"]) {
		if observation.IsObject() {
			f.add(langfuseSpan(fieldsOf(observation)), shared)
		}
	}
}

// langfuseSpan gives an observation the attributes that it had in OpenTelemetry, or would have had.
func langfuseSpan(o fields) *span {
	metadata := unwrapped(o["metadata"])
	s := &span{
		trace: identity(o.text("traceId")), id: identity(o.text("id")), above: identity(o.text("parentObservationId")), name: o.text("name"),
		start: instant(o["startTime"]), end: instant(o["endTime"]), attrs: attributes(metadata.Get("attributes").Raw),
	}
	maps.Copy(s.attrs, attrs{"metadata": metadata.Raw, "langfuse.session.id": o.text("sessionId"), "langfuse.observation.type": o.text("type"),
		"langfuse.observation.input": plain(unwrapped(o["input"])), "langfuse.observation.output": plain(unwrapped(o["output"])),
		"llm.model_name": o.text("model"), "llm.token_count.prompt": plain(o["usageDetails"].Get("input")),
		"llm.token_count.completion": plain(o["usageDetails"].Get("output"))})
	if o.text("level") == "ERROR" {
		s.failure = endedInError
	}
	return s
}

// agentsSDKSpan does the same for the OpenAI Agents SDK's own format.
func agentsSDKSpan(o fields) *span {
	data := fieldsOf(o["span_data"])
	s := &span{
		trace: identity(o.text("trace_id")), id: identity(o.text("id")), above: identity(o.text("parent_id")), name: data.text("name"),
		start: instant(o["started_at"]), end: instant(o["ended_at"]),
	}
	switch data.text("type") {
	case "agent":
		s.attrs = attrs{operation: "invoke_agent", "gen_ai.agent.name": s.name}
	case "handoff":
		s.attrs = attrs{"gen_ai.handoff.from_agent": data.text("from_agent"), "gen_ai.handoff.to_agent": data.text("to_agent")}
	case "function":
		s.attrs = attrs{operation: "execute_tool"}
	case "generation", "response":
		s.attrs = attrs{operation: "chat", agentsSDK: "true", "gen_ai.request.model": data.text("model"),
			"gen_ai.input.messages": data.text("input"), "gen_ai.output.messages": data.text("output")}
	}
	if o["error"].IsObject() {
		s.failure = endedInError
	}
	return s
}
