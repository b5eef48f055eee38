package main

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/cmd/internal/check"
	"github.com/fumbleprof/fumble/examples"
	"github.com/fumbleprof/fumble/internal/clitest"
)

// againstPipeline returns a way to run fumble in dir, with the pipeline example's model upstream.
func againstPipeline(t *testing.T, dir string) func(args ...string) clitest.Result {
	example, _ := examples.Find("pipeline")
	model := httptest.NewServer(example.Model())
	t.Cleanup(model.Close)
	return func(args ...string) clitest.Result {
		cmd := clitest.Command(t, dir, args...)
		cmd.Env = append(cmd.Env, "OPENAI_BASE_URL="+model.URL+"/v1", "OPENAI_API_BASE="+model.URL+"/v1")
		return clitest.Finish(t, cmd)
	}
}

func TestInitDraftsAConfigThatMeasures(t *testing.T) {
	dir := t.TempDir()
	fumble := againstPipeline(t, dir)
	shown := fumble("init", "--", "fumble", "example", "pipeline").Want(t, 0, "planner: {prompt: You are the planner}", "$4,200", "fumble check")
	if written, _ := os.ReadFile(filepath.Join(dir, "fumble.yaml")); string(written) != shown.Stdout {
		t.Errorf("the file differs from what was shown:\n%s", written)
	}
	fumble("check").Want(t, 0, "planner->builder", "500 trials")
	r := fumble("profile", "--trials", "5", "--format", "json").Want(t, 0).Report(t)
	for _, edge := range []string{"planner->builder", "builder->reviewer"} {
		if e := clitest.Edge(t, r, edge); e.Handoffs != 5 || e.LossRate == nil {
			t.Errorf("%s: %+v", edge, e.Loss)
		}
	}
}

func TestInitOnTapsAlone(t *testing.T) {
	dir := clitest.Dir(t, map[string]string{"team.sh": `echo "$1 $TEAM" > args
echo '{"budget": 4200, "note": "Ship by 2027-03-01."}' | fumble tap --edge planner:builder | sed s/4200/0/ | fumble tap --edge builder:reviewer`})
	clitest.Run(t, dir, "init", "TEAM=a b", "sh", "team.sh", "--timeout").Want(t, 0, "planner->builder:\n    requires: [budget, ship]",
		"builder->reviewer:\n    requires: [budget, ship]")
	if args, _ := os.ReadFile(filepath.Join(dir, "args")); string(args) != "--timeout a b\n" {
		t.Errorf("the workflow got %q", args)
	}
	clitest.Run(t, dir, "check").Want(t, 0, "No model call was seen", "present", "missing")
}

func TestInitFromATrace(t *testing.T) {
	dir := clitest.Dir(t, map[string]string{"log.csv": `trial,from,to,message
1,planner,builder,The cap is $50. Pay INV-1001.
1,builder,reviewer,Paid within the $50 cap.
2,planner,builder,The cap is $50. Pay INV-1002.
2,builder,reviewer,Paid.
`})
	clitest.Run(t, dir, "init", "--from", "absent.csv").Want(t, 2, "absent.csv")
	clitest.Run(t, dir, "init", "--from", "log.csv").Want(t, 0, "fumble audit log.csv")
	r := clitest.Run(t, dir, "audit", "log.csv", "--format", "json").Want(t, 0).Report(t)
	if first, second := clitest.Edge(t, r, "planner->builder"), clitest.Edge(t, r, "builder->reviewer"); first.Lost != 0 || second.Lost != 1 {
		t.Errorf("lost %d and %d, want 0 and 1", first.Lost, second.Lost)
	}
}

func TestInitWritesNothingWithoutAHandoff(t *testing.T) {
	for _, test := range []struct {
		code int
		text string
		args []string
	}{
		{2, "fumble init -- python team.py", nil},
		{2, `cannot find or run "no-such-program"`, []string{"--", "no-such-program"}},
		{2, "export the key", []string{"--", "OPENAI_API_KEY=made-up-0123456789", "true"}},
		{2, "folder that exists", []string{"-c", "absent/fumble.yaml", "--", "true"}},
		{2, "run init in", []string{"-c", "../fumble.yaml", "--", "true"}},
		{2, "above zero", []string{"--timeout", "0s", "--", "true"}},
		{4, "OPENAI_BASE_URL", []string{"--", "true"}},
		{4, "no module named x", []string{"--", "echo no module named x >&2; exit 1"}},
		{4, "timed out", []string{"--timeout", "50ms", "--", "sleep", "60"}},
	} {
		dir := t.TempDir()
		clitest.Run(t, dir, append([]string{"init"}, test.args...)...).Want(t, test.code, test.text)
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("%q left %v", test.args, left)
		}
	}
}

func TestInitNeverOverwrites(t *testing.T) {
	dir := clitest.Dir(t, map[string]string{"fumble.yaml": "mine"})
	clitest.Run(t, dir, "init", "--", "touch", "ran").Want(t, 2, "never overwrites")
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
		t.Error("a trial was spent on a file that cannot be written")
	}
	clitest.Run(t, dir, "init", "-c", "late.yaml", "--", "printf mine > late.yaml; echo 'Pay $50.' | fumble tap --edge a:b").Want(t, 2, "never overwrites", "a->b")
	for _, name := range []string{"fumble.yaml", "late.yaml"} {
		if text, _ := os.ReadFile(filepath.Join(dir, name)); string(text) != "mine" {
			t.Errorf("%s is now %q", name, text)
		}
	}
}

func TestCheckEstimatesWhatAProfileSpends(t *testing.T) {
	var result check.Result
	out := clitest.Run(t, t.TempDir(), "check", "--example", "pipeline", "--trials", "20", "--format", "json").Want(t, 0).Stdout
	if err := json.Unmarshal([]byte(out), &result); err != nil || len(result.Trials) != 20 {
		t.Fatalf("%v\n%s", err, out)
	}
	spent := func(args ...string) (calls, tokens int) {
		r := clitest.Run(t, t.TempDir(), append([]string{"profile", "--example", "pipeline", "--trials", "20", "--format", "json"}, args...)...).Want(t, 0).Report(t)
		return 25 * r.ModelCalls.Live, 25 * r.Tokens.Live
	}
	observed, twins := result.Estimate.Observed, result.Estimate.Twins
	if calls, tokens := spent("--no-inject"); observed.Calls != calls || observed.InputTokens+observed.OutputTokens != tokens {
		t.Errorf("estimated %+v, want %d calls and %d tokens", observed, calls, tokens)
	}
	// Which trials get a twin depends on where the rotation meets a loss.
	if calls, _ := spent(); twins.Calls < (calls-observed.Calls)*85/100 || twins.Calls > (calls-observed.Calls)*115/100 {
		t.Errorf("estimated %d calls for twins, and they made %d", twins.Calls, calls-observed.Calls)
	}
}

func TestCheckSaysWhenAConfigWouldNotMeasure(t *testing.T) {
	example, _ := examples.Find("pipeline")
	for _, test := range []struct {
		old, with string
		code      int
		texts     []string
	}{
		{"rejected, empty]", "rejected, empty]\n    max_loss: 1%\n    min_detection: 50%", 0, []string{"present"}},
		{"requires:", "require:", 2, []string{"fumble.yaml:"}},
		{"You are the reviewer", "You are the critic", 4, []string{"(no match)", "builder->reviewer was never seen", "matched the agent reviewer"}},
		{"You are the reviewer", "You are the planner", 4, []string{"planner or reviewer?"}},
		{"requires:", "carries: brief #", 4, []string{"requires: [ITEM]"}},
		{"[fumble, example, pipeline]", "fumble example pipeline; echo broke >&2; exit 1", 4, []string{"every trial failed", "broke"}},
		{"[fumble, example, pipeline]", "'true'", 4, []string{"OPENAI_BASE_URL"}},
	} {
		if !strings.Contains(example.Config(), test.old) {
			t.Fatalf("the example's config lacks %q", test.old)
		}
		dir := clitest.Dir(t, map[string]string{"fumble.yaml": strings.ReplaceAll(example.Config(), test.old, test.with)})
		againstPipeline(t, dir)("check").Want(t, test.code, test.texts...)
	}
}
