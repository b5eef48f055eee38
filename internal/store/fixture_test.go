package store_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/fumbleprof/fumble/internal/store"
	"github.com/fumbleprof/fumble/profiler"
)

// The folders under testdata are runs as released versions wrote them. Never write one again: add the next.
const fixture = "testdata/v1"

func read(t *testing.T, dir, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestAVersion1RunStillOpens(t *testing.T) {
	r, err := profiler.Rescore(t.Context(), []string{fixture}, profiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	e := r.Edges[0]
	got := fmt.Sprintf("%s: lost %d of %d, noticed %d of %d, %d live calls and %d replayed",
		e.Edge, e.Lost, e.Handoffs, e.Detection.Noticed, e.Detection.Injected, r.ModelCalls.Live, r.ModelCalls.Replayed)
	if want := "planner->builder: lost 1 of 6, noticed 5 of 6, 36 live calls and 12 replayed"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTheFixtureFitsTheSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) error {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		return errors.Join(err, schema.Validate(value))
	}
	for _, text := range append(strings.Split(strings.TrimSpace(read(t, fixture, "trials.jsonl")), "\n"), read(t, fixture, "manifest.json")) {
		if err := validate(text); err != nil {
			t.Fatal(err)
		}
	}
	if validate(`{"number": "1", "arm": "observed"}`) == nil {
		t.Error("the schema accepts anything")
	}
}

func TestANewerOrBrokenRunIsRefusedAndLeftAlone(t *testing.T) {
	manifest := read(t, fixture, "manifest.json")
	for text, want := range map[string]string{
		strings.Replace(manifest, `"version": 1`, `"version": 2, "started": {"new": "shape"}`, 1): "version 2, which is newer than this fumble reads (1); upgrade",
		manifest[:100]:    "damaged",
		`{"name": "app"}`: "not the manifest of a fumble run",
	} {
		dir := t.TempDir()
		if err := errors.Join(os.WriteFile(filepath.Join(dir, "manifest.json"), []byte(text), 0o600), os.WriteFile(filepath.Join(dir, "trials.jsonl"), []byte("new"), 0o600)); err != nil {
			t.Fatal(err)
		}
		for _, open := range []func(string, any) (*store.Run, error){store.Open, store.Resume} {
			if _, err := open(dir, &profiler.Manifest{}); err == nil || !strings.Contains(err.Error(), want) || read(t, dir, "trials.jsonl") != "new" {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
}
