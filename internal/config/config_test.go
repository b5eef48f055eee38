package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fumbleprof/fumble/traces"
)

const whole = `version: 1
workflow: {command: python team.py, timeout: 90s, cases: cases.csv}
agents:
  planner: &base {prompt: You are the planner, model: m}
  builder: {<<: *base, prompt: You are the builder, tools: []}
items:
  budget: {claim: "The ceiling is {{cap}}", match: ["{{cap}}", 1.10]}
  owner: {path: $.to, equals: builder}
edges:
  planner->builder: {requires: [budget, owner], max_loss: 5%}
  "*->builder": {requires: [owner]}
  builder->reviewer:
`

func TestReadsAWholeConfigAndItsCases(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "cases.csv"), []byte("id;cap\nbig;$4,200\nfree;\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := Parse("f.yaml", dir, whole)
	if err != nil {
		t.Fatal(err)
	}
	builder := c.Agents[1]
	if c.Workflow.Timeout != 90*time.Second || builder.Model != "m" || builder.Prompt != "You are the builder" || builder.Tools == nil ||
		*c.Edges[0].MaxLoss != .05 || c.Items[0].Match[1] != "1.10" || string(c.Items[1].Equals) != `"builder"` {
		t.Errorf("read as %+v", c)
	}
	cases, err := c.LoadCases()
	if err != nil || cases[0].Name != "big" || string(cases[0].JSON) != `{"cap":"$4,200","id":"big"}` {
		t.Fatalf("cases %s, %v", cases, err)
	}
	edge := traces.Edge{From: "planner", To: "builder"}
	if big, free := c.Required(edge, cases[0].Values), c.Required(edge, cases[1].Values); len(big) != 2 || big[0].Match[0] != "$4,200" || len(free) != 1 {
		t.Errorf("required %v and %v", big, free)
	}
	if other := c.Required(traces.Edge{From: "lead", To: "builder"}, nil); len(other) != 1 {
		t.Errorf("the * edge requires %v", other)
	}
}

func TestErrorsGiveThePlaceAndTheFix(t *testing.T) {
	bomb := "a: &a [x,x,x,x,x,x,x,x,x]\n"
	for i := 'b'; i <= 'j'; i++ {
		bomb += string(i) + ": &" + string(i) + " [" + strings.Repeat("*"+string(i-1)+",", 9) + "]\n"
	}
	for text, want := range map[string][2]string{
		"":                                    {"f:1:", "version: 1"},
		"new: 1\nversion: 2":                  {"f:2:", "upgrade"},
		"items:\n  a:\n    clam: x":           {"f:3:5", `did you mean "claim"`},
		"items:\n  a: {claim: It is $4,200}":  {"f:2:", "put quotes"},
		"items:\n  a:\n    match: [$4,200]":   {"f:3:", `write "$4,200"`},
		"items:\n  a:\n    pattern: '(x'":     {"f:3:", "RE2"},
		"items:\n  a:\n    pattern: \"\\d+\"": {"f:3:", "single quotes"},
		"items:\n  a: x\n  a: y":              {"f:3:", "line 2"},
		"items:\n\ta: x":                      {"f:2:", "not tabs"},
		"edges:\n  a->b:\n    requires: [x]":  {"f:3:", "unknown item"},
		"edges:\n  *->b: {}":                  {"f:2:", "quotes around an edge"},
		"workflow:\n  command: sh\u00a0x":     {"f:2:", "no-break"},
		"items:\n  a:\u00a0x\n  b: y":         {"f:2:", "no-break"},
		"items:\n  a:\n    claim:\u00a0x":     {"f:3:", "no-break"},
		"a: " + strings.Repeat("[", 100) + strings.Repeat("]", 100): {"f:1:", "64 levels"},
		"edges:\n  ab: {}":                                      {"f:2:", "planner->builder"},
		"edges:\n  a->b: {max_loss: 5}":                         {"f:2:", "5% or 0.05"},
		"workflow:\n  timeout: 30":                              {"f:2:", "give a unit"},
		"workflow:\n  cluster: case":                            {"f:2:", "cases: FILE"},
		"agents:\n  a: {}":                                      {"f:2:", "prompt"},
		"agents:\n  a: {header: {X-Api-Key: k}}":                {"f:2:", "credential"},
		"upstream: http://u:k@localhost":                        {"f:1:", "credentials"},
		"version: 1\n---\nitems: {}":                            {"f:2:", "second YAML document"},
		"agents:\n  builder: {model: m}\nedges:\n  a->biulder:": {"f:4:", `did you mean "builder"`},
		bomb: {"f:", "limit"},
	} {
		if _, err := Parse("f", ".", text); err == nil || !strings.HasPrefix(err.Error(), want[0]) || !strings.Contains(err.Error(), want[1]) {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(whole)
	f.Add("a: &a [*a]")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse("f", ".", text); err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Fatalf("the error has no place: %v", err)
		}
	})
}
