package readers

import (
	"cmp"
	"encoding/json"
	"maps"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const endedInError = "the span ended in an error"

// record reads one JSON value, whose shape tells its container. It reports whether it knew the shape.
func (f *file) record(value gjson.Result) bool {
	if value.IsArray() {
		return f.list(value)
	}
	o := fieldsOf(value)
	has := func(keys ...string) bool { return o.first(keys...).Exists() }
	switch {
	case has("resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs"):
		f.otlp(o)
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
		f.add(flatSpan(o), attributes(cmp.Or(o["resource"].Get("attributes").Raw, o["resource"].Raw)))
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

func (f *file) otlp(o fields) {
	for batch := range elements(o.first("resourceSpans", "resource_spans", "batches")) {
		b := fieldsOf(batch)
		resource := attributes(b["resource"].Get("attributes").Raw)
		for scope := range elements(b.first("scopeSpans", "scope_spans", "instrumentationLibrarySpans")) {
			for s := range elements(scope.Get("spans")) {
				f.add(flatSpan(fieldsOf(s)), resource)
			}
		}
	}
	for batch := range elements(o.first("resourceLogs", "resource_logs")) {
		b := fieldsOf(batch)
		resource := attributes(b["resource"].Get("attributes").Raw)
		for scope := range elements(b.first("scopeLogs", "scope_logs")) {
			for r := range elements(fieldsOf(scope).first("logRecords", "log_records")) {
				f.add(logRecord(fieldsOf(r)), resource)
			}
		}
	}
}

// flatSpan reads a span of OTLP, or of an SDK's own dump.
func flatSpan(o fields) *span {
	context := fieldsOf(o["context"])
	s := &span{
		trace:   identity(cmp.Or(o.text("traceId", "trace_id", "traceID"), context.text("trace_id"))),
		id:      identity(cmp.Or(o.text("spanId", "span_id", "spanID"), context.text("span_id"))),
		above:   identity(cmp.Or(o.text("parentSpanId", "parent_span_id", "parent_id", "parentId"), plain(o["parent"].Get("span_id")))),
		name:    o.text("name", "operationName"),
		start:   instant(o.first("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")),
		end:     instant(o.first("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")),
		attrs:   attributes(o.first("attributes", "tags").Raw),
		dropped: int(o.first("droppedAttributesCount", "dropped_attributes_count", "dropped_attributes").Int()),
	}
	s.recorded = len(s.attrs)
	s.dropped += int(o.first("droppedEventsCount", "dropped_events_count").Int())
	if code := fieldsOf(o["status"]).text("code", "status_code"); code == "2" || strings.HasSuffix(strings.ToUpper(code), "ERROR") {
		s.failure = endedInError
	}
	for e := range elements(o.first("events", "span_events")) {
		s.events = append(s.events, eventOf(fieldsOf(e)))
	}
	return s
}

func eventOf(o fields) event {
	e := event{attrs: attributes(o.first("attributes", "fields").Raw)}
	e.name = cmp.Or(o.text("name", "eventName", "event_name"), e.attrs.first("event.name", "event"))
	e.at = cmp.Or(instant(o.first("timeUnixNano", "time_unix_nano", "timestamp")), instant(o.first("observedTimeUnixNano", "observed_time_unix_nano")))
	return e
}

func logRecord(o fields) *span {
	e := eventOf(o)
	e.attrs["body"] = anyValue(o["body"], 0)
	return &span{kind: logKind, trace: identity(o.text("traceId", "trace_id")), id: identity(o.text("spanId", "span_id")), events: []event{e}}
}

// attributes reads OTLP's or Jaeger's list of pairs, or a plain object.
func attributes(text string) attrs {
	all, list := attrs{}, gjson.Parse(text)
	if list.IsObject() {
		list.ForEach(func(key, value gjson.Result) bool {
			all[key.Str] = plain(value)
			return true
		})
	}
	for pair := range elements(list) {
		var key, text string
		pair.ForEach(func(name, value gjson.Result) bool {
			switch name.Str {
			case "key":
				key = value.Str
			case "value":
				text = anyValue(value, 0)
			}
			return true
		})
		all[key] = text
	}
	return all
}

const maxValueDepth = 64

// anyValue returns an OTLP value as attrs holds it.
func anyValue(value gjson.Result, depth int) string {
	text, _ := typedValue(value, depth)
	return text
}

func typedValue(value gjson.Result, depth int) (text string, isString bool) {
	if !value.IsObject() || depth > maxValueDepth {
		return plain(value), value.Type == gjson.String
	}
	asJSON := func(value gjson.Result) string {
		text, isString := typedValue(value, depth+1)
		if isString {
			return quote(text)
		}
		return cmp.Or(text, "null")
	}
	value.ForEach(func(kind, inner gjson.Result) bool {
		var members []string
		switch kind.Str {
		case "arrayValue", "array_value":
			for element := range elements(inner.Get("values")) {
				members = append(members, asJSON(element))
			}
			text = "[" + strings.Join(members, ",") + "]"
		case "kvlistValue", "kvlist_value":
			for pair := range elements(inner.Get("values")) {
				members = append(members, quote(pair.Get("key").Str)+":"+asJSON(pair.Get("value")))
			}
			text = "{" + strings.Join(members, ",") + "}"
		case "intValue", "int_value":
			text = strconv.FormatInt(inner.Int(), 10)
		default:
			text, isString = plain(inner), inner.Type == gjson.String
		}
		return false
	})
	return text, isString
}

func quote(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string cannot fail
	return strings.TrimSuffix(out.String(), "\n")
}

func (f *file) jaeger(trace fields) {
	processes := fieldsOf(trace["processes"])
	for value := range elements(trace["spans"]) {
		o := fieldsOf(value)
		s := flatSpan(o)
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
