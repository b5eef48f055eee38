package store_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fumbleprof/fumble/internal/store"
	"github.com/fumbleprof/fumble/profiler"
)

var update = flag.Bool("update", false, "write the schema from the types")

const schemaPath = "../../docs/run.schema.json"

type object = map[string]any

// A describer turns types into a schema, as encoding/json writes them.
type describer struct {
	definitions object
	fields      []string
}

func (d *describer) describe(t reflect.Type) object {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return object{"type": "string", "format": "date-time"}
	case t.Kind() == reflect.Pointer:
		return d.describe(t.Elem())
	case t.Kind() == reflect.Slice:
		return object{"type": []string{"array", "null"}, "items": d.describe(t.Elem())}
	case t.Kind() == reflect.Map:
		return object{"type": "object", "additionalProperties": d.describe(t.Elem())}
	case t.Kind() == reflect.Struct:
		return d.define(t)
	}
	return object{"type": map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer", reflect.Float64: "number",
	}[t.Kind()]}
}

func (d *describer) define(t reflect.Type) object {
	properties, required := object{}, []string{}
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		properties[name], d.fields = d.describe(field.Type), append(d.fields, name)
		if options == "" {
			required = append(required, name)
		}
	}
	name := strings.Replace(strings.ToLower(strings.TrimSuffix(t.Name(), "Record")), "record", "trial", 1)
	d.definitions[name] = object{"type": "object", "properties": properties, "required": required}
	return object{"$ref": "#/$defs/" + name}
}

func TestTheSchemaAndItsPageFollowTheTypes(t *testing.T) {
	d := describer{definitions: object{}}
	either := []object{d.describe(reflect.TypeFor[profiler.Manifest]()), d.describe(reflect.TypeFor[store.Record]())}
	header := d.definitions["manifest"].(object)["properties"].(object)
	header["format"], header["version"] = object{"const": store.Format}, object{"const": store.Version}
	want, err := json.MarshalIndent(object{
		"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "A fumble run",
		"description": "manifest.json, or one line of trials.jsonl. run-format.md describes each field.", "oneOf": either, "$defs": d.definitions,
	}, "", "  ")
	if want = append(want, '\n'); err == nil && *update {
		err = os.WriteFile(schemaPath, want, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(schemaPath); strings.ReplaceAll(string(got), "\r", "") != string(want) {
		t.Error("the stored types have changed; run `go test ./internal/store -update`, and raise store.Version if a field was removed or changed")
	}
	page, _ := os.ReadFile(filepath.Join(filepath.Dir(schemaPath), "run-format.md"))
	if missing := slices.DeleteFunc(d.fields, func(name string) bool { return strings.Contains(string(page), "`"+name+"`") }); len(missing) > 0 {
		t.Errorf("docs/run-format.md does not describe %v", missing)
	}
}
