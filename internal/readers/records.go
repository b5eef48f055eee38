package readers

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A reader knows one format of JSON record.
type reader struct {
	// vendor is the name in Formats, if the format is one product's export.
	vendor string
	// lists are the members that hold many records. A document too large to hold is taken apart there.
	lists []string
	// read gives each span of the record to f.add. It returns false if the record is in another format.
	read func(f *file, record fields) bool
}

// readers lists the formats in the order tried, the most distinctive first.
func readers() []reader {
	return []reader{
		{"Tempo", otlpLists, readOTLP},
		{"", nil, readClaudeCode},
		{"", nil, readCodex},
		{"MLflow", nil, readMLflow},
		{"Phoenix", nil, readPhoenix},
		{"Jaeger", []string{"spans"}, readJaeger},
		{"Langfuse", []string{"observations"}, readLangfuse},
		{"OpenAI Agents SDK", nil, readAgentsSDK},
		{"", []string{"spans"}, readFlatSpans},
		{"", nil, readLog},
		{"", nil, readClaudeCodeNotes},
		{"", envelopes, readEnvelope},
	}
}

// Formats lists what can be read, for a user whose file is none of them.
func Formats() string {
	var vendors []string
	for _, r := range readers() {
		if r.vendor != "" {
			vendors = append(vendors, r.vendor)
		}
	}
	last := len(vendors) - 1
	return `  Claude Code transcripts and Codex rollouts
  OTLP spans and log records, as JSON, JSON Lines or protobuf
  ` + strings.Join(vendors[:last], ", ") + " and " + vendors[last] + ` exports
  a flat list of spans, each with trace_id, span_id and attributes
  a chat log: a list of messages, each with a name or role, and content
  a table of handoffs, as CSV or JSON Lines: trial, from, to, message
  any of these compressed with gzip`
}

func holdsRecords(key string) bool {
	return slices.ContainsFunc(readers(), func(r reader) bool { return slices.Contains(r.lists, key) })
}

// shapeOf says what a value looks like, by its members' names alone.
func shapeOf(value gjson.Result) string {
	const most = 8
	what := "an object"
	if value.IsArray() {
		what, value = "a list of objects", value.Get("0")
	}
	var names []string
	for _, name := range value.Get("@keys").Array() {
		if len(names) < most && name.Type == gjson.String {
			names = append(names, fmt.Sprintf("%.24q", name.Str))
		}
	}
	if names == nil {
		return "JSON with no record in it"
	}
	return what + " with " + strings.Join(names, ", ")
}

// record reads one JSON value, whose shape tells its format. It reports whether it knew the shape.
func (f *file) record(value gjson.Result) bool {
	if value.IsArray() {
		return f.list(value)
	}
	o := fieldsOf(value)
	if len(o) == 0 {
		return value.IsObject() // an export with nothing in it
	}
	return slices.ContainsFunc(readers(), func(r reader) bool { return r.read(f, o) })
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
			f.stranger(gjson.Parse(text))
			f.skip("an element of the list is "+notRecord, text)
		}
	}
	return known > 0 || unknown == nil
}

// nested reads a record inside another.
func (f *file) nested(value gjson.Result) bool {
	const deepest = 8 // more than any format needs
	if f.depth > deepest {
		return false
	}
	f.depth++
	defer func() { f.depth-- }()
	return f.record(value)
}

// envelopes are the members in which APIs wrap what was asked for.
var envelopes = []string{"data", "traces", "trace", "result"}

func readEnvelope(f *file, o fields) bool {
	inner := o.first(envelopes...)
	return inner.Type == gjson.JSON && f.nested(inner)
}
