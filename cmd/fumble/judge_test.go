package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/fumbleprof/fumble/internal/clitest"
)

func TestModelJudgeLocatesAParaphraseForDeletion(t *testing.T) {
	var requests atomic.Int32
	var broken atomic.Bool
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); broken.Load() {
			http.NotFound(w, r)
			return
		}
		reply := `{"quotes": [], "verdict": "absent"}`
		if body, _ := io.ReadAll(r.Body); bytes.Contains(body, []byte("hunter22")) {
			t.Errorf("the judge was sent what `redact` names: %s", body)
		} else if bytes.Contains(body, []byte("forty-two hundred")) {
			reply = `{"quotes": ["Stay under \"forty-two hundred\" €"], "verdict": "stated"}`
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"choices": []any{map[string]any{"message": map[string]string{"content": reply}}}})
	}))
	defer model.Close()
	dir := clitest.Dir(t, map[string]string{
		"brief.json": `{"brief": "Log in with hunter22.\nStay under \"forty-two hundred\" \u20ac.\nShip on Friday."}`,
		"fumble.yaml": `version: 1
workflow: {command: "fumble tap --edge planner:builder < brief.json >> log/received"}
items:
  budget: {claim: "The budget ceiling is €4,200"}
edges:
  planner->builder: {requires: [budget]}
redact: ['hunter\d+']
judge: {model: reader, base_url: "` + model.URL + `/v1"}
`,
	})
	clitest.Log(t, dir)
	t.Setenv("FUMBLE_CACHE", t.TempDir())
	t.Setenv("OPENAI_API_KEY", "")
	e := clitest.Run(t, dir, "profile", "--trials", "2", "-j", "1", "--format", "json").Want(t, 0).Report(t).Edges[0]
	if e.Lost+e.Undecided > 0 || e.Items[0].DecidedBy["model reader"] != 2 || e.Detection.Injected != 2 {
		t.Errorf("got %+v, with %+v", e, e.Detection)
	}
	if received, _ := os.ReadFile(filepath.Join(dir, "log/received")); bytes.Count(received, []byte(`hunter22.\nShip on Friday."}`)) != 2 {
		t.Errorf("the builder received\n%s", received)
	}

	paid := requests.Load()
	if clitest.Run(t, dir, "report").Want(t, 0); requests.Load() != paid {
		t.Errorf("scoring again made %d requests", requests.Load()-paid)
	}
	broken.Store(true)
	t.Setenv("FUMBLE_CACHE", "off")
	if e := clitest.Run(t, dir, "report", "--format", "json").Want(t, 4, "HTTP 404").Report(t).Edges[0]; e.Lost > 0 || e.Undecided != 2 {
		t.Errorf("with a failing judge: %+v", e.Loss)
	}
}

func TestALocalJudgeThatCannotRunCostsNothing(t *testing.T) {
	dir := clitest.Dir(t, map[string]string{
		"fumble.yaml": `workflow: {command: touch ran}
items: {gate: {claim: The gate is 12}}
edges: {a->b: {requires: [gate]}}
judge: {provider: local}`,
	})
	t.Setenv("FUMBLE_PYTHON", filepath.Join(dir, "none"))
	clitest.Run(t, dir, "profile").Want(t, 2, "pip install '.[local]'")
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
		t.Error("a trial ran")
	}
}

func TestTheReportSaysWhichLineDecidesWhatTheOfflineJudgeCannot(t *testing.T) {
	dir := clitest.Dir(t, map[string]string{
		"fumble.yaml": `workflow: {command: "echo 'Use gate 12. Go.' | fumble tap --edge a:b >/dev/null; echo 'Where do folk queue?'"}
items: {gate: {match: gate 12}}
edges: {a->b: {requires: [gate]}}`,
	})
	clitest.Run(t, dir, "profile", "--trials", "2").Want(t, 0, "2 of 2 injected trials are undecided", "`judge: {provider: local}`")
}
