package main_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/internal/clitest"
)

func TestEachFileGetsItsFormat(t *testing.T) {
	t.Parallel()
	dir := clitest.Dir(t, map[string]string{"summary": "An earlier step wrote this.\n"})
	cmd := clitest.Command(t, dir, strings.Fields("profile --example pipeline --trials 4 --max-loss 90% -o a.html -o a.md -o a.xml -o a.CSV -o a.json -o a.txt")...)
	cmd.Env = append(cmd.Env, "GITHUB_STEP_SUMMARY="+filepath.Join(dir, "summary"))
	result := clitest.Finish(t, cmd)
	if strings.Contains(result.Stdout, "\x1b") || !strings.Contains(result.Stdout, "Clopper-Pearson") {
		t.Errorf("a pipe gets a plain table, not:\n%s%s", result.Stdout, result.Stderr)
	}
	for name, start := range map[string]string{
		"a.html": "<!doctype html>", "a.md": "## fumble report: ", "a.xml": "<?xml", "a.CSV": "edge,", "a.json": "{", "a.txt": "PASS ",
		"summary": "An earlier step wrote this.\n\n## fumble report: ",
	} {
		if text, err := os.ReadFile(filepath.Join(dir, name)); !strings.HasPrefix(string(text), start) {
			t.Errorf("%s starts %.60q: %v", name, text, err)
		}
	}

	cmd = clitest.Command(t, dir, "report")
	cmd.Env = append(cmd.Env, "GITHUB_STEP_SUMMARY="+filepath.Join(dir, "gone", "summary"))
	clitest.Finish(t, cmd).Want(t, result.Code, "cannot write the step summary")
}

func TestABadDestinationCostsNoTrial(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for flags, want := range map[string]string{
		"-o gone/a.html": "create the folder", "-o a.pdf": "cannot tell a format", "-o -": "goes to stdout", "--format htm": `did you mean "html"`,
		"--rows items": "--rows is for CSV", "--format csv --rows item": `did you mean "items"`,
	} {
		clitest.Run(t, dir, strings.Fields("profile --example pipeline "+flags)...).Want(t, 2, want)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
}

func TestShowAndRuns(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	fumble := func(line string) clitest.Result { return clitest.Run(t, dir, strings.Fields(line)...) }
	fumble("runs").Want(t, 0, "there is no run")
	fumble("show").Want(t, 2, "there is no run")
	table := fumble("profile --example pipeline --edge planner:builder --trials 40").Want(t, 0).Stdout
	edge := clitest.Edge(t, fumble("report --format json").Report(t), "planner->builder")

	_, next, _ := strings.Cut(table, "\nNext  fumble ")
	fumble(strings.ReplaceAll(next, "'", "")).Want(t, 0, "planner->builder: lost", "missing: dropped on the way (transit)", "held by planner", "sent by planner", "«$4,200»", "received by builder")
	for flags, want := range map[string]int{
		"--lost": edge.Lost, "--lost --item empty": edge.Items[2].Missing, "--kind unnoticed": edge.Unnoticed, "--silent": edge.Detection.Outcomes["silent"],
		"--kind noticed --item budget": edge.Items[0].Detection.Noticed, "--kind injected": edge.Detection.Injected, "--undecided": 0,
	} {
		if got := strings.Count("\n"+fumble("show -n 99 "+flags).Want(t, 0).Stdout, "\nTrial "); got != want {
			t.Errorf("show %s gives %d, and the report counts %d", flags, got, want)
		}
	}
	fumble("show --silent -n 1").Want(t, 0, ": silent", "what followed", "there are more")
	fumble("show --kind noticed --item budget").Want(t, 0, "The budget ceiling is $4,200.-]", "noticed by")
	if whole := fumble("show --trial 17").Want(t, 0, "Trial 17, planner->builder", "Trial 17, builder->reviewer"); strings.Contains(whole.Stdout, "Trial 1,") {
		t.Error(whole.Stdout)
	}
	for flags, want := range map[string]string{
		"--trial 41": "the last is trial 40", "--item budgt": `did you mean "budget"`, "--edge planner:bulder": `did you mean "planner->builder"`,
		"--case x": "has no cases", "--kind silnt": `did you mean "silent"`, "nowhere": "not a run folder",
	} {
		fumble("show "+flags).Want(t, 2, want)
	}

	fumble("profile --example supervisor --trials 4 --shard 2/2 --no-inject")
	broken := filepath.Join(dir, ".fumble", "runs", "broken")
	if err := os.CopyFS(broken, os.DirFS(clitest.Dir(t, map[string]string{"manifest.json": "{"}))); err != nil {
		t.Fatal(err)
	}
	fumble("runs").Want(t, 0, "40/40", "example pipeline", "2 in shard 2/2", "unreadable", "is damaged")
	var runs []struct {
		State  string
		Trials int
	}
	if err := json.Unmarshal([]byte(fumble("runs --format json").Stdout), &runs); err != nil || fmt.Sprint(runs) != "[{unreadable 0} {done 40} {done 2}]" {
		t.Error(runs, err)
	}
	fumble("runs nowhere").Want(t, 2, "name a folder")
}
