package readers

import (
	"cmp"
	"maps"
)

// readLangfuse reads a trace's observations, or one alone. The copies of them inside `trace` are left out.
func readLangfuse(f *file, o fields) bool {
	if o["observations"].IsArray() {
		shared := attrs{"session.id": cmp.Or(o["trace"].Get("sessionId").Str, o.text("sessionId"))}
		for observation := range elements(o["observations"]) {
			if observation.IsObject() {
				f.add(langfuseSpan(fieldsOf(observation)), shared)
			}
		}
		return true
	}
	isObservation := o.has("traceId") && o.has("startTime") && o.has("type") && !o.has("spanId")
	if isObservation {
		f.add(langfuseSpan(o), nil)
	}
	return isObservation
}

// langfuseSpan gives an observation the attributes that it had in OpenTelemetry, or would have had.
func langfuseSpan(o fields) *span {
	metadata := unwrapped(o["metadata"])
	s := &span{
		trace: identity(o.text("traceId")), id: identity(o.text("id")), above: identity(o.text("parentObservationId")),
		name: o.text("name"), start: instant(o["startTime"]), end: instant(o["endTime"]),
		attrs: attributes(metadata.Get("attributes")),
	}
	maps.Copy(s.attrs, attrs{
		"metadata":                    metadata.Raw,
		"langfuse.session.id":         o.text("sessionId"),
		"langfuse.observation.type":   o.text("type"),
		"langfuse.observation.input":  plain(unwrapped(o["input"])),
		"langfuse.observation.output": plain(unwrapped(o["output"])),
		"llm.model_name":              o.text("model"),
		"llm.token_count.prompt":      plain(o["usageDetails"].Get("input")),
		"llm.token_count.completion":  plain(o["usageDetails"].Get("output")),
	})
	if o.text("level") == "ERROR" {
		s.failure = endedInError
	}
	return s
}
