package readers

import (
	"cmp"
	"maps"
)

// readLangfuse reads a trace's observations, or one alone. The copies of them inside `trace` are left out.
func readLangfuse(f *file, o fields) bool {
	if o["observations"].IsArray() {
		shared := attrs{"session.id": cmp.Or(o["trace"].Get("sessionId").Str, o.text("sessionId", "session_id"))}
		id := identity(o.text("id"))
		for observation := range elements(o["observations"]) {
			if o := fieldsOf(observation); o.has("id") && o.has("type") {
				s := langfuseSpan(o)
				s.trace = cmp.Or(s.trace, id)
				f.add(s, shared)
			} else if observation.IsObject() {
				return false
			}
		}
		return true
	}
	isObservation := o.has("traceId", "trace_id") && o.has("startTime", "start_time") && o.has("type") && o.has("id") && !o.has("spanId", "span_id", "run_type")
	if isObservation {
		f.add(langfuseSpan(o), nil)
	}
	return isObservation
}

// langfuseSpan gives an observation the attributes that it had in OpenTelemetry, or would have had.
// The API's names are in camel case, and the Python SDK's in snake case.
func langfuseSpan(o fields) *span {
	metadata, usage := unwrapped(o["metadata"]), o.first("usageDetails", "usage_details", "usage")
	s := &span{
		trace: identity(o.text("traceId", "trace_id")), id: identity(o.text("id")),
		above: identity(o.text("parentObservationId", "parent_observation_id")),
		name:  o.text("name"), start: instant(o.first("startTime", "start_time")), end: instant(o.first("endTime", "end_time")),
		attrs: attributes(metadata.Get("attributes")),
	}
	maps.Copy(s.attrs, attrs{
		"metadata":                    metadata.Raw,
		"langfuse.session.id":         o.text("sessionId", "session_id"),
		"langfuse.observation.type":   o.text("type"),
		"langfuse.observation.input":  plain(unwrapped(o["input"])),
		"langfuse.observation.output": plain(unwrapped(o["output"])),
		"llm.model_name":              o.text("model"),
		"llm.token_count.prompt":      plain(usage.Get("input")),
		"llm.token_count.completion":  plain(usage.Get("output")),
	})
	if o.text("level") == "ERROR" {
		s.failure = endedInError
	}
	return s
}
