//go:build live

package tap_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/fumbleprof/fumble/internal/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m) }

const team = `import os
from fumble import tap

brief = {"task": "Café tracker", "budget": 4200}
lossy = int(os.environ.get("FUMBLE_TRIAL", "1")) % 3 == 0
got = tap.handoff("planner", "builder", {"task": brief["task"]} if lossy else brief, sent=brief)
assert got["task"] == "Café tracker"
if "budget" in got:
    tap.output("builder", "Done.")
else:
    tap.notice("builder", "I have no figure.", item="budget")
print(got is brief)
`

func TestPythonPackageInstallsByPathAndTaps(t *testing.T) {
	dir := clitest.Dir(t, map[string]string{"team.py": team, "fumble.yaml": `
workflow: {command: [venv/bin/python, team.py]}
items:
  budget: {match: ["$4,200"], noticed: no figure}
edges:
  planner->builder: {requires: [budget]}`})
	// pip builds inside the folder that it is given.
	if err := os.CopyFS(filepath.Join(dir, "package"), os.DirFS("python")); err != nil {
		t.Fatal(err)
	}
	outside := exec.Command("sh", "-c", "python3 -m venv venv && venv/bin/pip -q --disable-pip-version-check install ./package && venv/bin/python team.py")
	outside.Dir = dir
	if r := clitest.Finish(t, outside).Want(t, 0); r.Stdout != "True\n" {
		t.Errorf("outside a trial the message should pass untouched: %q", r.Stdout)
	}
	e := clitest.Run(t, dir, "profile", "--trials", "6", "--format", "json").Want(t, 0).Report(t).Edges[0]
	if e.Lost != 2 || e.Causes["transit"] != 2 || e.Detection.Noticed != 4 || e.Detection.Injected != 4 {
		t.Errorf("%+v, %+v", e, e.Detection)
	}
}
