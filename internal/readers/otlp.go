package readers

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const endedInError = "the span ended in an error"

// The members of each level of a request, as OTLP, its older versions and Tempo spell them.
var (
	otlpResources = []string{"resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs"}
	otlpScopes    = []string{"scopeSpans", "scope_spans", "instrumentationLibrarySpans", "scopeLogs", "scope_logs"}
	otlpLogs      = []string{"logRecords", "log_records"}
	otlpLists     = slices.Concat(otlpResources, otlpScopes, otlpLogs, []string{"spans"})
)

// readOTLP reads a request of spans or log records.
// Real exports break the specification in ways that pdata refuses or misreads.
func readOTLP(f *file, request fields) bool {
	for batch := range request.objects(otlpResources...) {
		resource := attributes(batch["resource"].Get("attributes"))
		for scope := range batch.objects(otlpScopes...) {
			for o := range scope.objects("spans") {
				f.add(flatSpan(o), resource)
			}
			for o := range scope.objects(otlpLogs...) {
				f.add(logRecord(o), resource)
			}
		}
	}
	return request.has(otlpResources...)
}

// readFlatSpans reads a span of an SDK's own dump, or a list of them under what they share.
func readFlatSpans(f *file, o fields) bool {
	isSpan := o.has("span_id", "spanId", "spanID") && o.has("attributes", "tags", "name")
	if isSpan || o["context"].Get("span_id").Exists() {
		resource := o["resource"]
		if inner := resource.Get("attributes"); inner.Exists() {
			resource = inner
		}
		f.add(flatSpan(o), attributes(resource))
		return true
	}
	if id := o.text("session_id"); id != "" {
		f.shared = attrs{"session.id": id}
		defer func() { f.shared = nil }()
	}
	return o["spans"].IsArray() && f.list(o["spans"])
}

// flatSpan reads a span of OTLP, or of an SDK's own dump.
func flatSpan(o fields) *span {
	context := fieldsOf(o["context"])
	parent := o.text("parentSpanId", "parent_span_id", "parent_id", "parentId")
	s := &span{
		trace:   identity(cmp.Or(o.text("traceId", "trace_id", "traceID"), context.text("trace_id"))),
		id:      identity(cmp.Or(o.text("spanId", "span_id", "spanID"), context.text("span_id"))),
		above:   identity(cmp.Or(parent, plain(o["parent"].Get("span_id")))),
		name:    o.text("name", "operationName"),
		start:   instant(o.first("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")),
		end:     instant(o.first("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")),
		attrs:   attributes(o.first("attributes", "tags")),
		dropped: int(o.first("droppedAttributesCount", "dropped_attributes_count", "dropped_attributes").Int()),
	}
	s.recorded = len(s.attrs)
	s.dropped += int(o.first("droppedEventsCount", "dropped_events_count").Int())
	code := fieldsOf(o["status"]).text("code", "status_code")
	if code == "2" || strings.HasSuffix(strings.ToUpper(code), "ERROR") {
		s.failure = endedInError
	}
	for e := range o.objects("events", "span_events") {
		s.events = append(s.events, eventOf(e))
	}
	return s
}

func eventOf(o fields) event {
	e := event{attrs: attributes(o.first("attributes", "fields"))}
	e.name = cmp.Or(o.text("name", "eventName", "event_name"), e.attrs.first("event.name", "event"))
	e.at = cmp.Or(instant(o.first("timeUnixNano", "time_unix_nano", "timestamp")),
		instant(o.first("observedTimeUnixNano", "observed_time_unix_nano")))
	return e
}

func logRecord(o fields) *span {
	e := eventOf(o)
	e.attrs["body"] = anyValue(o["body"])
	trace, id := identity(o.text("traceId", "trace_id")), identity(o.text("spanId", "span_id"))
	return &span{kind: logKind, trace: trace, id: id, events: []event{e}}
}

// attributes reads OTLP's or Jaeger's list of keys and values, or a plain object.
func attributes(list gjson.Result) attrs {
	all := attrs{}
	for key, value := range fieldsOf(list) {
		all[key] = plain(value)
	}
	for entry := range elements(list) {
		value := entry.Get("value.stringValue") // most of a trace is these, and one path spares a pass over them
		if !value.Exists() {
			value = entry.Get("value")
		}
		all[entry.Get("key").Str] = anyValue(value)
	}
	return all
}

const maxValueDepth = 64

// anyValue returns an OTLP value as attrs holds it.
func anyValue(value gjson.Result) string {
	text, _ := typedValue(value, 0)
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
			for entry := range elements(inner.Get("values")) {
				members = append(members, quote(entry.Get("key").Str)+":"+asJSON(entry.Get("value")))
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
