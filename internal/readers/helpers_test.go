package readers

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

const budget = `version: 1
items:
  budget: {claim: The budget is $4200, match: ["$4,200"]}
edges:
  planner->builder: {requires: [budget]}
`

type result struct {
	trials   []*traces.Trial
	handoffs []profiler.ScoredHandoff
	warnings string
}

func audit(t testing.TB, config string, o Options, paths ...string) result {
	t.Helper()
	o.HasAgents = strings.Contains(config, "edges:")
	set, err := Open(t.Context(), paths, o)
	if err != nil {
		t.Fatal(err)
	}
	defer set.Close()
	var r result
	_, err = profiler.Audit(t.Context(), set, profiler.Options{ConfigText: config, Each: func(s *profiler.Scored) error {
		r.trials, r.handoffs = append(r.trials, s.Trial), append(r.handoffs, s.Handoffs...)
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	r.warnings = strings.Join(set.Warnings(), "\n")
	return r
}

// verdicts gives each handoff as its edge, and its verdict if it has one.
func (r result) verdicts() string {
	var all []string
	for _, h := range r.handoffs {
		all = append(all, strings.TrimSpace(h.String()+" "+string(h.Verdict)))
	}
	return strings.Join(all, ", ")
}

func (r result) want(t testing.TB, trials int, verdicts string, warnings ...string) result {
	t.Helper()
	if len(r.trials) != trials || r.verdicts() != verdicts {
		t.Errorf("got %d trials with %q, want %d with %q\n%s", len(r.trials), r.verdicts(), trials, verdicts, r.warnings)
	}
	if warnings == nil && r.warnings != "" || slices.ContainsFunc(warnings, func(w string) bool { return !strings.Contains(r.warnings, w) }) {
		t.Errorf("warnings are %q, want %q", r.warnings, warnings)
	}
	return r
}

func write(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

type object = map[string]any

func text(value any) string {
	out, _ := json.Marshal(value)
	return string(out)
}

func lines[T any](values ...T) string {
	var all strings.Builder
	for _, value := range values {
		all.WriteString(text(value) + "\n")
	}
	return all.String()
}

func anyOf(value any) object {
	switch v := value.(type) {
	case int:
		return object{"intValue": fmt.Sprint(v)}
	case object:
		return object{"kvlistValue": object{"values": pairs(v)}}
	case []any:
		var values []object
		for _, element := range v {
			values = append(values, anyOf(element))
		}
		return object{"arrayValue": object{"values": values}}
	}
	return object{"stringValue": value}
}

func pairs(attributes object) []object {
	var list []object
	for key, value := range attributes {
		list = append(list, object{"key": key, "value": anyOf(value)})
	}
	return list
}

// otlpSpan makes a span that lasts half a second, and starts id seconds into its trace.
func otlpSpan(trace, id, parent int, name string, attributes object) object {
	start := 1_790_000_000_000_000_001 + int64(trace*100+id)*1e9
	s := object{"traceId": fmt.Sprintf("%032x", trace), "spanId": fmt.Sprintf("%016x", id), "name": name, "attributes": pairs(attributes),
		"startTimeUnixNano": fmt.Sprint(start), "endTimeUnixNano": fmt.Sprint(start + 5e8)}
	if parent > 0 {
		s["parentSpanId"] = fmt.Sprintf("%016x", parent)
	}
	return s
}

func export(spans ...object) object {
	return object{"resourceSpans": []object{{"resource": object{}, "scopeSpans": []object{{"spans": spans}}}}}
}

func said(role, content string) []any {
	return []any{object{"role": role, "parts": []any{object{"type": "text", "content": content}}}}
}

func chat(agent, input, output string) object {
	return object{operation: "chat", "gen_ai.agent.name": agent,
		"gen_ai.input.messages": text(said("user", input)), "gen_ai.output.messages": text(said("assistant", output))}
}

// pipeline is a run in which the builder's call has the given attributes.
func pipeline(trace int, builder object) []object {
	return []object{
		otlpSpan(trace, 1, 0, "chat", chat("planner", "Spend at most $4,200.", "A plan.")),
		otlpSpan(trace, 2, 0, "invoke_agent builder", object{operation: "invoke_agent", "gen_ai.agent.name": "builder"}),
		otlpSpan(trace, 3, 2, "call", builder),
	}
}

func brief(trace int, input string) []object { return pipeline(trace, chat("", input, "Built.")) }

const (
	kept    = "planner->builder present"
	lost    = "planner->builder missing"
	unknown = "planner->builder undecided"
)
