package readers

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/lazy"
)

// readPhoenix reads a span as Phoenix's client returns it, or as a row of its table of spans.
func readPhoenix(f *file, o fields) bool {
	id := cmp.Or(o["context"].Get("span_id").Str, o.text("context.span_id"))
	if id == "" || o["span_kind"].Str == "" {
		return false
	}
	s := flatSpan(o)
	s.id, s.trace = identity(id), cmp.Or(s.trace, identity(o.text("context.trace_id")))
	s.attrs = attrs{inference: o["span_kind"].Str}
	for column, value := range o {
		if column == "attributes" {
			flatten(s.attrs, "", unwrapped(value), 0)
		} else if key, ok := strings.CutPrefix(column, "attributes."); ok {
			flatten(s.attrs, key, value, 0)
		}
	}
	if o.text("status_code") == "ERROR" {
		s.failure = endedInError
	}
	f.add(s, nil)
	return true
}

// flatten undoes the nesting that Phoenix gives to attributes.
func flatten(a attrs, key string, value gjson.Result, depth int) {
	isWhole := key == "metadata" || strings.HasPrefix(key, "gen_ai.") && value.IsArray() || depth > maxValueDepth
	if value.Type != gjson.JSON || isWhole {
		if value.Type != gjson.Null {
			a[key] = plain(value)
		}
		return
	}
	for name, member := range value.ForEach {
		flatten(a, strings.TrimPrefix(key+"."+name.String(), "."), member, depth+1)
	}
}

var currentAgent = lazy.Regexp(`current_agent_name='([^']+)'\)"\}$`)

// fromLlamaIndex names the agent of a step, which its instrumentation has only in the step's printed input.
func fromLlamaIndex(s *span) {
	const tail = 200 // bytes; the name comes last
	if input := s.attrs["input.value"]; strings.HasSuffix(s.name, ".run_agent_step") {
		if found := currentAgent().FindStringSubmatch(input[max(0, len(input)-tail):]); found != nil {
			s.attrs["agent_name"] = found[1]
		}
	}
}
