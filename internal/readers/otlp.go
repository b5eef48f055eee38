package readers

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const endedInError = "the span ended in an error"

// otlp reads a request of spans or log records. Real exports break the specification in ways that pdata refuses or misreads.
func (f *file) otlp(text string) {
	c := &cursor{text: text}
	c.each(func(key string) {
		switch key {
		case "resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs":
			c.each(func(string) { f.batch(c) })
		}
	})
}

// batch reads what one resource recorded.
func (f *file) batch(c *cursor) {
	var resource attrs
	var spans []*span
	scope := func(key string) {
		switch key {
		case "spans":
			c.each(func(string) { spans = append(spans, c.span()) })
		case "logRecords", "log_records":
			c.each(func(string) { spans = append(spans, logRecord(fieldsOf(c.value()))) })
		}
	}
	c.each(func(key string) {
		switch key {
		case "resource":
			resource = attributes(c.value().Get("attributes").Raw)
		case "scopeSpans", "scope_spans", "instrumentationLibrarySpans", "scopeLogs", "scope_logs":
			c.each(func(string) { c.each(scope) })
		}
	})
	for _, s := range spans {
		f.add(s, resource)
	}
}

func (c *cursor) span() *span {
	o, a := fields{}, attrs{}
	c.each(func(key string) {
		if key == "attributes" {
			a = c.attributes()
		} else {
			o[key] = c.value()
		}
	})
	return flatSpan(o, a)
}

// flatSpan reads a span of OTLP, or of an SDK's own dump.
func flatSpan(o fields, a attrs) *span {
	context := fieldsOf(o["context"])
	s := &span{
		trace:   identity(cmp.Or(o.text("traceId", "trace_id", "traceID"), context.text("trace_id"))),
		id:      identity(cmp.Or(o.text("spanId", "span_id", "spanID"), context.text("span_id"))),
		above:   identity(cmp.Or(o.text("parentSpanId", "parent_span_id", "parent_id", "parentId"), plain(o["parent"].Get("span_id")))),
		name:    o.text("name", "operationName"),
		start:   instant(o.first("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")),
		end:     instant(o.first("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")),
		attrs:   a,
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
	e.attrs["body"] = anyValue(o["body"])
	return &span{kind: logKind, trace: identity(o.text("traceId", "trace_id")), id: identity(o.text("spanId", "span_id")), events: []event{e}}
}

// attributes reads OTLP's or Jaeger's list of pairs, or a plain object.
func attributes(text string) attrs { return (&cursor{text: text}).attributes() }

func (c *cursor) attributes() attrs {
	all := attrs{}
	if c.peek() == '{' {
		c.each(func(key string) { all[key] = plain(c.value()) })
		return all
	}
	c.each(func(string) {
		var key, text string
		c.each(func(name string) {
			switch name {
			case "key":
				key = c.value().Str
			case "value":
				text = c.anyValue()
			}
		})
		all[key] = text
	})
	return all
}

// anyValue reads a string, which most of a trace is, in one pass.
func (c *cursor) anyValue() (text string) {
	if !strings.HasPrefix(c.rest(), `{"stringValue"`) {
		return anyValue(c.value())
	}
	c.each(func(string) { text = plain(c.value()) })
	return text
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
