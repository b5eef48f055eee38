package readers

import (
	"cmp"
	"strings"
)

// readJaeger reads one trace of Jaeger's JSON export, whose times are in microseconds.
func readJaeger(f *file, trace fields) bool {
	if !trace.has("traceID") || !trace["spans"].IsArray() {
		return false
	}
	resources := map[string]attrs{}
	for id, process := range fieldsOf(trace["processes"]) {
		resources[id] = attributes(process.Get("tags"))
	}
	for value := range elements(trace["spans"]) {
		o := fieldsOf(value)
		s := flatSpan(o)
		s.start = o["startTime"].Int() * 1000
		s.end = s.start + o["duration"].Int()*1000
		parent := o["references"].Get(`#(refType=="CHILD_OF").spanID`).Str
		s.above = identity(cmp.Or(parent, o["references"].Get("0.spanID").Str, o.text("parentSpanID")))
		s.dropped = s.attrs.number("otel.dropped_attributes_count")
		for key := range s.attrs {
			if addedByJaeger(key) {
				s.recorded--
			}
		}
		if s.attrs["error"] == "true" {
			s.failure = endedInError
		}
		for log := range elements(o["logs"]) {
			s.events = append(s.events, eventOf(fieldsOf(log)))
		}
		f.add(s, resources[o.text("processID")])
	}
	return true
}

func addedByJaeger(tag string) bool {
	return strings.HasPrefix(tag, "otel.") || strings.HasPrefix(tag, "internal.") || tag == "span.kind" || tag == "error"
}
