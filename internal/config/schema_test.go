package config

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

func compiledSchema(t *testing.T, pointer string) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile("../../docs/fumble.schema.json" + pointer)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestSchemaHasEveryKey(t *testing.T) {
	for section, keys := range Keys {
		pointer := "#/$defs/" + section
		if section == "" {
			pointer = ""
		}
		properties := compiledSchema(t, pointer).Properties
		if got, want := slices.Sorted(maps.Keys(properties)), slices.Sorted(slices.Values(keys)); !slices.Equal(got, want) {
			t.Errorf("docs/fumble.schema.json%s has %v, want %v", pointer, got, want)
		}
		for key, property := range properties {
			if property.Description == "" {
				t.Errorf("%s.%s has no description for an editor to show", section, key)
			}
		}
	}
}

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	const edge = "items: {x: A claim}\nedges:\n  a->b:\n    requires: x\n    "
	valid := map[string]bool{
		"workflow: {command: [sleep, 1], timeout: 1m30s, cases: c.csv, cluster: case, workspace: w, scripted: true}": true,
		"workflow: {handover: f, episodes: [{agent: a, command: x}, {agent: b, command: [y]}]}":                      true,
		"agents: {a: {tools: [], header: {X-Agent: a}, helper: true}, b: {a2a: {url: 'http://b', env: B}}}":          true,
		"items: {x: {path: $.a, equals: [1], status: assumed}, y: {attachment: image/*}, z: {match: 42}}":            true,
		"judge: {model: m, provider: anthropic, key_env: K, jobs: 2}\nnotice: {tools: ask}\nredact: [a+]":            true,
		edge + "max_loss: 5%\n    min_detection: 0.5\n    carries: history\n    window: visit\n  b:c:":               true,

		"version: 2":                       false,
		"workflow: {comand: x}":            false,
		"workflow: {timeout: 30}":          false,
		"workflow: {handover: f}":          false,
		"agents: {a: {}}":                  false,
		"items: {x: {equals: 1}}":          false,
		"items: {x: {claim: ''}}":          false,
		"edges: {a: {}}":                   false,
		"judge: {provider: openai}":        false,
		"judge: {model: m, jobs: 0}":       false,
		"upstream: localhost":              false,
		"upstream: {gemini: 'http://u@h'}": false,
		edge + "max_loss: 5":               false,
		edge + "carries: all":              false,
	}
	top, _ := filepath.Glob("../../examples/*.yaml")
	nested, _ := filepath.Glob("../../examples/*/*.yaml")
	for _, path := range append(top, nested...) {
		text, _ := os.ReadFile(path)
		valid[string(text)] = true
	}
	if len(top) == 0 || len(nested) == 0 {
		t.Fatal("no example configs were found")
	}
	schema := compiledSchema(t, "")
	for text, want := range valid {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		_, loader := Parse("fumble.yaml", ".", text)
		if err := schema.Validate(value); (err == nil) != want || (loader == nil) != want {
			t.Errorf("%s\nschema: %v\nloader: %v", text, err, loader)
		}
	}
}
