package readers

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// record reads one JSON value, whose shape tells its container. It reports whether it knew the shape.
func (f *file) record(value gjson.Result) bool {
	if value.IsArray() {
		return f.list(value)
	}
	if strings.HasPrefix(value.Raw, `{"resourceSpans"`) {
		f.otlp(value.Raw) // spares the usual case a pass
		return true
	}
	o := fieldsOf(value)
	has := func(keys ...string) bool { return o.first(keys...).Exists() }
	switch {
	case has("resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs"):
		f.otlp(value.Raw)
	case has("traceID") && o["spans"].IsArray():
		f.jaeger(o)
	case o["observations"].IsArray():
		f.langfuse(o)
	case has("span_data"):
		f.add(agentsSDKSpan(o), nil)
	case o["object"].Str == "trace":
		if id := o.text("group_id"); id != "" {
			f.add(&span{trace: identity(o.text("id")), attrs: attrs{"session.id": id}}, nil)
		}
	case has("traceId") && has("startTime") && has("type") && !has("spanId"):
		f.add(langfuseSpan(o), nil)
	case has("span_id", "spanId", "spanID") && has("attributes", "tags", "name") || o["context"].Get("span_id").Exists():
		f.add(flatSpan(o, attributes(o.first("attributes", "tags").Raw)), attributes(cmp.Or(o["resource"].Get("attributes").Raw, o["resource"].Raw)))
	case o["spans"].IsArray():
		return f.listedSpans(o)
	case f.turn(o, "", nil) || f.chatLog(o):
	case o.first("data", "traces", "trace", "result").Type == gjson.JSON:
		return f.nested(o.first("data", "traces", "trace", "result"))
	default:
		return value.IsObject() && len(o) == 0 // an export with nothing in it
	}
	return true
}

// list reads an array of records. An array of messages on a line of its own is one chat log.
func (f *file) list(list gjson.Result) bool {
	known, unknown := 0, []string(nil)
	if f.whole || f.depth > 0 {
		f.logs++
	}
	for element := range elements(list) {
		if f.nested(element) {
			known++
		} else {
			f.gap, unknown = true, append(unknown, element.Raw)
		}
	}
	if known > 0 {
		for _, text := range unknown {
			f.skip("an element of the list is not a span, message or handoff", []byte(text))
		}
	}
	return known > 0 || unknown == nil
}

// nested reads a record inside another. No container is deeper than this allows.
func (f *file) nested(value gjson.Result) bool {
	if f.depth > 8 {
		return false
	}
	f.depth++
	defer func() { f.depth-- }()
	return f.record(value)
}

// listedSpans reads spans under members that they share, such as a session's id.
func (f *file) listedSpans(o fields) bool {
	if id := o.text("session_id"); id != "" {
		f.shared = attrs{"session.id": id}
		defer func() { f.shared = nil }()
	}
	return f.list(o["spans"])
}
