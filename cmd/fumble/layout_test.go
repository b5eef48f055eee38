package main_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layout lists the packages from the bottom up, as docs/architecture.md does. Each may import only those before it.
var layout = strings.Fields(`
	traces stats tap internal/lazy internal/suggest internal/version internal/shared internal/environ internal/wire/strict
	internal/text
	internal/text/english internal/text/redact internal/text/textfile
	contract inject
	internal/flow
	internal/wire/sse internal/wire/parler internal/wire/dialect internal/wire/proxy internal/wire/a2a
	internal/store internal/readers internal/config
	internal/judge/local internal/judge
	internal/plan
	internal/trial/proc internal/trial/warm internal/trial
	internal/score internal/score/simulated internal/labels
	internal/run
	profiler guard internal/clitest
	examples/internal/scripted examples examples/scripted-model examples/live
	cmd/internal/calibrate cmd/internal/sizing cmd/internal/report cmd/internal/check cmd/internal/draft cmd/internal/telemetry
	cmd/internal/bench cmd/internal/fit cmd/internal/release cmd/fumble
`)

func TestImportsPointDown(t *testing.T) {
	const module = "github.com/fumbleprof/fumble/"
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil || len(out) == 0 {
		t.Fatal("go list: ", err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		importer := strings.TrimPrefix(paths[0], module)
		rank := slices.Index(layout, importer)
		if rank < 0 {
			t.Errorf("%s has no place in the layout; give it one here and in docs/architecture.md", importer)
			continue
		}
		for _, path := range paths[1:] {
			if imported, own := strings.CutPrefix(path, module); own && slices.Index(layout, imported) > rank {
				t.Errorf("%s imports %s, which is above it", importer, imported)
			}
		}
	}
}
