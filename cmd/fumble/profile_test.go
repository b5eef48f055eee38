package main

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/internal/clitest"
)

const tappedConfig = `version: 1
workflow:
  command: sh team.sh
items:
  budget:
    match: ["$4,200"]
    noticed: what budget
edges:
  planner->builder:
    requires: [budget]
`

// tappedTeam loses the budget in every fourth trial. It has no output but stdout.
const tappedTeam = `touch ran
brief='Build it. The budget is $4,200.'
[ $((FUMBLE_TRIAL % 4)) = 0 ] && brief='Build it.'
echo "$brief" | fumble tap --edge planner:builder | grep -q 4,200 && echo done || echo 'what budget?'
`

func tappedDir(t *testing.T, edit ...string) string {
	return clitest.Dir(t, map[string]string{"fumble.yaml": strings.NewReplacer(edit...).Replace(tappedConfig), "team.sh": tappedTeam})
}

func TestProfileThenReport(t *testing.T) {
	dir := tappedDir(t)
	live := clitest.Run(t, dir, "profile", "--trials", "8", "-o", "r.csv").Want(t, 0, "Wilson", "Clopper-Pearson", "2/8", "6/6", "at most 16 runs")
	if stored := clitest.Run(t, dir, "report").Want(t, 0); stored.Stdout != live.Stdout {
		t.Errorf("report differs from profile:\n%s\n%s", live.Stdout, stored.Stdout)
	}
	if csv, _ := os.ReadFile(filepath.Join(dir, "r.csv")); !strings.Contains(string(csv), "planner->builder") {
		t.Errorf("r.csv: %s", csv)
	}
	for threshold, code := range map[string]int{"1%": 1, "0.25": 3, "90%": 0, "0": 1} {
		clitest.Run(t, dir, "report", "--max-loss", threshold).Want(t, code)
	}
	changed := clitest.Dir(t, map[string]string{"c.yaml": strings.Replace(tappedConfig, "$4,200", "Build it", 1)})
	if r := clitest.Run(t, dir, "report", "-c", filepath.Join(changed, "c.yaml"), "--format", "json").Want(t, 0).Report(t); r.Edges[0].Lost != 0 {
		t.Errorf("under a changed contract: %+v", r.Edges[0])
	}
}

func TestBadInputStopsBeforeAnyTrial(t *testing.T) {
	for _, c := range []struct {
		args string
		edit []string
		want string
	}{
		{"-c none.yaml", nil, "--example"},
		{"--edge planner:biulder", nil, `did you mean "planner->builder"`},
		{"--edge planner", nil, "planner:builder"},
		{"--edge planner-", nil, "in quotes"},
		{"--item budgte", nil, `did you mean "budget"`},
		{"--trials 0", nil, "1 or more"},
		{"--max-loss 5", nil, "5% or 0.05"},
		{"--format jsno", nil, `did you mean "json"`},
		{"-o missing/r.json", nil, "create the folder"},
		{"--example pipelin", nil, `did you mean "pipeline"`},
		{"--fault erase", nil, "delete"},
		{"", []string{"what budget", "'(what'"}, "fumble.yaml:7:"},
		{"", []string{"sh team.sh", "pyhton team.py"}, `"pyhton"`},
		{"", []string{"  command: sh team.sh\n", ""}, "command: python team.py"},
		{"", []string{"requires: [budget]", "requires: [budge]"}, "fumble.yaml:10:"},
	} {
		dir := tappedDir(t, c.edit...)
		clitest.Run(t, dir, append([]string{"profile"}, strings.Fields(c.args)...)...).Want(t, 2, c.want)
		if entries, _ := os.ReadDir(dir); len(entries) != 2 {
			t.Errorf("%s%v left files behind: %v", c.args, c.edit, entries)
		}
	}
}

func TestAWorkflowThatBypassesFumbleIsNotALossOfZero(t *testing.T) {
	r := clitest.Run(t, tappedDir(t, "sh team.sh", "echo hello"), "profile", "--trials", "3").Want(t, 4, "no model call or tap reached fumble")
	if strings.Contains(r.Stdout, "0.0%") {
		t.Errorf("a rate was given:\n%s", r.Stdout)
	}
}

func TestUnquotedArrow(t *testing.T) {
	dir := tappedDir(t)
	shell := func(line string) clitest.Result {
		cmd := clitest.Command(t, dir)
		cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", line}
		return clitest.Finish(t, cmd)
	}
	shell("fumble profile --trials 4 --edge planner->builder").Want(t, 0, "Clopper-Pearson", "--edge 'planner->builder'")
	if report, _ := os.ReadFile(filepath.Join(dir, "builder")); !strings.Contains(string(report), "1/4") {
		t.Errorf("the file has %q", report)
	}
	shell("fumble profile --edge planner->nobody").Want(t, 2, "redirection")
}

func TestCasesSeedsAndWorkspaces(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	dir := clitest.Dir(t, map[string]string{
		"fumble.yaml": strings.NewReplacer("$4,200", "{{cap}}", "sh team.sh", "[./team.sh]\n  workspace: site\n  cases: cases.csv").Replace(tappedConfig),
		"cases.csv":   "id,cap\nsmall,$50\nhostile,\"$(touch pwned) 7\"\nfree,\n",
		"site/team.sh": `#!/bin/sh
[ -e mark ] || [ -n "$(ls -A "$FUMBLE_WORKDIR")" ] && exit 9
touch mark "$FUMBLE_WORKDIR/mark"
echo "$FUMBLE_TRIAL $FUMBLE_SEED $FUMBLE_CASE" >> ` + log + `
printf %s "$FUMBLE_CASE" | fumble tap --edge planner:builder`,
	})
	r := clitest.Run(t, dir, "profile", "--trials", "6", "--format", "json").Want(t, 0).Report(t)
	if e := r.Edges[0]; r.Trials.Failed != 0 || e.Handoffs != 4 || e.NotRequired != 2 || e.Lost != 0 || e.Detection.Injected != 4 {
		t.Errorf("%+v, %+v", r.Trials, e)
	}
	text, _ := os.ReadFile(log)
	distinct := map[string]bool{}
	for line := range strings.Lines(string(text)) {
		distinct[line] = true
	}
	if len(distinct) != 6 || strings.Count(string(text), "\n") != 10 {
		t.Errorf("a twin should see just what its observed trial saw:\n%s", text)
	}
}

func TestNoKeyIsStoredOrPrinted(t *testing.T) {
	const inEnvironment, inCode = "sk-env-4f9a8b7c6d5e", "sk-code-1a2b3c4d5e6f"
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprintf(`{"error":{"message":"Incorrect key: %s"}}`, r.Header.Get("Authorization")), http.StatusUnauthorized)
	}))
	defer upstream.Close()
	dir := tappedDir(t, "sh team.sh", fmt.Sprintf("[%q, -test.run=TestLeakyClient]", os.Args[0]))
	cmd := clitest.Command(t, dir, "profile", "--trials", "2", "-o", "r.json")
	cmd.Env = append(cmd.Env, "OPENAI_BASE_URL="+upstream.URL, "OPENAI_API_KEY="+inEnvironment, "LEAKY_CLIENT="+inCode)
	r := clitest.Finish(t, cmd).Want(t, 4, "401", "[redacted:")
	all := r.Stdout + r.Stderr
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		text, _ := os.ReadFile(path)
		all += string(text)
		return nil
	})
	if strings.Contains(all, inEnvironment) || strings.Contains(all, inCode) || !strings.Contains(all, "You are the planner") {
		t.Errorf("a key was written, or the call was not:\n%s", all)
	}
}

// TestLeakyClient is the workflow of the test above: it sends one key, prints both, and fails.
func TestLeakyClient(t *testing.T) {
	key := os.Getenv("LEAKY_CLIENT")
	if key == "" {
		t.Skip("runs only as a workflow")
	}
	request, _ := http.NewRequest(http.MethodPost, os.Getenv("OPENAI_BASE_URL")+"/chat/completions?key="+key,
		strings.NewReader(`{"messages":[{"role":"system","content":"You are the planner"}]}`))
	request.Header.Set("Authorization", "Bearer "+key)
	if response, err := http.DefaultClient.Do(request); err == nil {
		response.Body.Close()
	}
	fmt.Fprintln(os.Stderr, key, os.Getenv("OPENAI_API_KEY"))
	t.Fail()
}

func TestInterval(t *testing.T) {
	dir := t.TempDir()
	clitest.Run(t, dir, "interval", "60", "500").Want(t, 0, "Wilson", "9.4, 15.1", "9.3, 15.2")
	clitest.Run(t, dir, "interval", "0", "1", "--confidence", "80%", "--format", "json").Want(t, 0, `"clopper_pearson"`, "0.6215524")
	clitest.Run(t, dir, "interval", "500", "12").Want(t, 2, "interval 12 500")
	clitest.Run(t, dir, "interval", "0", "0").Want(t, 2, "no data")
}
