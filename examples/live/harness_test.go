//go:build live && linux

package live_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/examples/internal/scripted"
	"github.com/fumbleprof/fumble/internal/clitest"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/profiler"
)

// The counts are those that testdata/model.py plants in six trials.

func TestClaudeCode(t *testing.T) {
	inHarness(t, "claude-code", func(e *example) {
		e.wantHarnessDraft("sh run.sh", "lead->builder", "builder->lead", "lead->reviewer", "reviewer->lead", "lead->lead")
		e.wantBriefs("builder", "lead->reviewer 0/6", "reviewer->lead 0/6", "lead->lead 2/6 deadline:withheld=2")
		e.wantTwins("lead->lead", "budget", 6, 0)
		e.wantReturns("builder")
		e.wantAuditToAgree(".claude/projects")
	})
}

func TestCodex(t *testing.T) {
	inHarness(t, "codex", func(e *example) {
		e.wantHarnessDraft("sh run.sh", "lead->subagent", "subagent->lead")
		e.wantBriefs("subagent")
		// The lead waits for its child by an id that is new in every twin.
		if calls := e.wantReturns("subagent").ModelCalls; calls.ReplayMisses > 0 {
			e.Errorf("model calls %+v, want all before the return replayed", calls)
		}
		e.wantAuditToAgree(".codex/sessions")
	})
}

func TestDeepAgents(t *testing.T) {
	inHarness(t, "deepagents", func(e *example) {
		e.wantHarnessDraft("python team.py", "lead->builder", "builder->lead")
		e.wantBriefs("builder")
		e.wantReturns("builder")
	})
}

func TestSmolagents(t *testing.T) {
	inHarness(t, "smolagents", func(e *example) {
		e.wantHarnessDraft("python team.py", "lead->builder", "builder->lead", "lead->reviewer", "reviewer->lead")
		e.wantEdges(e.profile("--trials", "1", "--no-inject"),
			"lead->builder 0/1", "builder->lead 0/1", "lead->reviewer 0/1", "reviewer->lead 0/1")
	})
}

func TestLlamaIndex(t *testing.T) {
	inHarness(t, "llamaindex", func(e *example) {
		e.wantHarnessDraft("python team.py", "planner->builder")
		e.wantEdges(e.profile("--trials", "1", "--no-inject"), "planner->builder 0/1")
	})
}

// inHarness installs a harness, and runs the test again in a network namespace that has only loopback.
// There the harness gets a scripted model, an empty home, dummy keys and nothing else of the environment.
func inHarness(t *testing.T, name string, test func(*example)) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", name))))
	bin := install(t, name, dir)
	if os.Getenv("ONLY_LOOPBACK") == "" {
		again := exec.CommandContext(t.Context(), "unshare", "-rn", "sh", "-c",
			`ip link set lo up && exec "$0" "$@"`, os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$")
		again.Env = append(os.Environ(), "ONLY_LOOPBACK=1")
		out, err := again.CombinedOutput()
		t.Logf("%s", out)
		must(t, err)
		return
	}
	model := exec.CommandContext(t.Context(), "python3", "testdata/model.py")
	ready, err := model.StdoutPipe()
	must(t, err)
	must(t, model.Start())
	t.Cleanup(func() { _ = model.Wait() })
	_, err = bufio.NewReader(ready).ReadString('\n')
	must(t, err)

	// Without its install script, Claude Code's program stays in the package for the platform.
	path, _ := filepath.Glob(filepath.Join(dir, "node_modules", "@anthropic-ai", "claude-code-linux-*"))
	path = append(path, filepath.Join(dir, "node_modules", ".bin"), bin, os.Getenv("PATH"))
	clitest.Binary(t) // go install needs the real environment
	os.Clearenv()
	const address = "http://" + scripted.Address
	test(&example{TB: t, dir: dir, env: []string{
		"PATH=" + strings.Join(path, ":"), "HOME=" + t.TempDir(), "LANGSMITH_TRACING=false", "HF_HUB_OFFLINE=1",
		"OPENAI_BASE_URL=" + address + "/v1", "OPENAI_API_BASE=" + address + "/v1", "OPENAI_API_KEY=dummy-key-1",
		"ANTHROPIC_BASE_URL=" + address, "ANTHROPIC_API_KEY=dummy-key-2",
	}})
}

// wantHarnessDraft requires that init drafts exactly these edges, each with the task's two items and no other.
func (e *example) wantHarnessDraft(command string, edges ...string) {
	e.Helper()
	draft := e.run("init", "--", command).Want(e, 0)
	c, err := config.Load(filepath.Join(e.dir, config.DefaultFile))
	must(e, err)
	isWrong := func(edge config.Edge) bool {
		return !slices.Contains(edges, edge.String()) || !slices.Equal(edge.Requires, []string{"budget", "deadline"})
	}
	if len(c.Items) != 2 || len(c.Edges) != len(edges) || slices.ContainsFunc(c.Edges, isWrong) {
		e.Fatalf("want the edges %q\n%s%s", edges, draft.Stdout, draft.Stderr)
	}
}

// wantBriefs profiles the unedited draft. Others are its edges that the builder has no part in.
func (e *example) wantBriefs(builder string, others ...string) {
	e.Helper()
	r := e.profile("--trials", "6", "--no-inject")
	want := append(others, "lead->"+builder+" 3/6 deadline:withheld=3", builder+"->lead 0/6")
	// Children that run side by side may start in either order.
	slices.Sort(want)
	slices.SortFunc(r.Edges, func(a, b profiler.EdgeReport) int { return strings.Compare(a.Edge, b.Edge) })
	e.wantEdges(r, want...)
	if calls := e.wantTwins("lead->"+builder, "budget", 6, 6).ModelCalls; calls.ReplayMisses > 0 {
		e.Errorf("model calls %+v, want all before the brief replayed", calls)
	}
}

// wantReturns adds an item that only the builder knows, which no draft could have.
func (e *example) wantReturns(builder string) *profiler.Report {
	e.Helper()
	file, edge := filepath.Join(e.dir, config.DefaultFile), builder+"->lead"
	draft, err := os.ReadFile(file)
	must(e, err)
	edited := strings.NewReplacer(
		"\nitems:\n", "\nitems:\n  limit: {claim: The vendor allows 120 calls a minute, match: [120 calls]}\n",
		edge+":\n    requires: [", edge+":\n    requires: [limit, ").Replace(string(draft))
	must(e, os.WriteFile(file, []byte(edited), 0o600))
	r := e.wantTwins(edge, "limit", 5, 0)
	if got := clitest.Edge(e, r, edge); got.Lost != 1 || got.Handoffs != 6 || got.Undecided > 0 {
		e.Errorf("%s lost %d of %d, with %d undecided; want 1 of 6", edge, got.Lost, got.Handoffs, got.Undecided)
	}
	return r
}

// wantAuditToAgree requires that the harness's own transcripts of six trials give what the proxy did.
func (e *example) wantAuditToAgree(folder string) {
	e.Helper()
	kept := e.TempDir()
	e.rewrite(config.DefaultFile, "kept.yaml", "sh run.sh", "sh run.sh && cp -r $FUMBLE_WORKDIR/home/"+folder+" "+kept+"/$FUMBLE_TRIAL")
	live := e.profile("-c", "kept.yaml", "--trials", "6", "--no-inject")
	audited := e.run("audit", kept, "--format", "json").Want(e, 0).Report(e)
	if e.wantEdges(audited, edgeLines(live)...); audited.Trials.Observed != 6 || audited.Edges[0].Unaccounted > 0 {
		e.Errorf("%+v, %q", audited.Trials, audited.Warnings)
	}
}

// TestTracers audits what each tracer saves of a team whose brief drops the deadline in three jobs of six.
func TestTracers(t *testing.T) {
	inHarness(t, "tracers", func(e *example) {
		e.env = append(e.env, "MLFLOW_DISABLE_TELEMETRY=true", "MLFLOW_ALLOW_FILE_STORE=true", "DO_NOT_TRACK=true",
			"PHOENIX_TELEMETRY_ENABLED=false", "PHOENIX_ALLOW_EXTERNAL_RESOURCES=false", "PHOENIX_HOST=127.0.0.1")
		const lossy, whole = "planner->builder 3/6 dates:withheld=3", "planner->builder 0/6" // LlamaIndex passes the history on too
		for tracer, want := range map[string]string{"mlflow": lossy, "langfuse": lossy, "phoenix": whole} {
			run := exec.CommandContext(e.Context(), "/bin/sh", "-c", "rm -rf traces spans; mkdir traces; python with_"+tracer+".py")
			run.Dir, run.Env = e.dir, e.env
			clitest.Finish(e, run).Want(e, 0)
			for _, folder := range []string{"traces", "spans"} {
				if _, err := os.Stat(filepath.Join(e.dir, folder)); err == nil {
					draft := tracer + "-" + folder + ".yaml"
					e.run("init", "--from", folder, "-c", draft).Want(e, 0)
					e.wantEdges(e.run("audit", folder, "-c", draft, "--format", "json").Want(e, 0).Report(e), want)
				}
			}
		}
	})
}

// wantTwins deletes an item on an edge in six trials.
func (e *example) wantTwins(edge, item string, injected, noticed int) *profiler.Report {
	e.Helper()
	r := e.profile("--trials", "6", "--edge", edge, "--item", item)
	d := clitest.Edge(e, r, edge).Detection
	e.Logf("%s: model calls %+v", edge, r.ModelCalls)
	if d == nil || d.Injected != injected || d.Noticed != noticed || d.Void+d.FalseAlarms > 0 {
		e.Errorf("%s: detection %+v, want %d of %d noticed", edge, d, noticed, injected)
	}
	return r
}
