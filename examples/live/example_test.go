//go:build live

package live_test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/examples/internal/scripted"
	"github.com/fumbleprof/fumble/internal/clitest"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/shared"
	"github.com/fumbleprof/fumble/profiler"
)

func TestMain(m *testing.M) { clitest.Main(m) }

// An example is a copy of one framework's folder, with a scripted model of its own.
type example struct {
	testing.TB
	dir string
	env []string

	mu sync.Mutex
	// calls names the agent of each call that reached the model, with "!" if it lacked the budget.
	calls []string
}

func open(t testing.TB, name string) *example {
	t.Helper()
	e := &example{TB: t}
	model := httptest.NewServer(&scripted.Model{Saw: func(agent, context string) {
		e.mu.Lock()
		defer e.mu.Unlock()
		if !strings.Contains(context, "4,200") {
			agent += "!"
		}
		e.calls = append(e.calls, agent)
	}})
	t.Cleanup(model.Close)

	source := filepath.Join(shared.Root(t), "examples", name)
	entries, err := os.ReadDir(source)
	must(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			text, err := os.ReadFile(filepath.Join(source, entry.Name()))
			must(t, err)
			files[entry.Name()] = strings.ReplaceAll(string(text), "http://"+scripted.Address, model.URL)
		}
	}
	e.dir = clitest.Dir(t, files)
	path := []string{install(t, name, e.dir), filepath.Dir(clitest.Binary(t)), os.Getenv("PATH")}
	e.env = []string{
		"PATH=" + strings.Join(path, string(os.PathListSeparator)),
		"OPENAI_BASE_URL=" + model.URL + "/v1", "OPENAI_API_BASE=" + model.URL + "/v1",
		"ANTHROPIC_BASE_URL=" + model.URL, "GOOGLE_GEMINI_BASE_URL=" + model.URL,
		"CREWAI_STORAGE_DIR=" + t.TempDir(),
		"PYTHONDONTWRITEBYTECODE=", // or every trial would compile the framework again
	}
	return e
}

func (e *example) run(args ...string) clitest.Result {
	e.Helper()
	cmd := clitest.Command(e, e.dir, args...)
	cmd.Env = append(cmd.Env, e.env...)
	return clitest.Finish(e, cmd)
}

// profile also requires that every trial ran, that every call was somebody's, and that nothing is in doubt.
func (e *example) profile(args ...string) *profiler.Report {
	e.Helper()
	r := e.run(append([]string{"profile", "--format", "json"}, args...)...).Want(e, 0).Report(e)
	if r.Trials.Failed+r.Trials.FailedInjected+r.ModelCalls.Unmatched+r.ModelCalls.Ambiguous > 0 {
		e.Fatalf("trials %+v, calls %+v, warnings %q", r.Trials, r.ModelCalls, r.Warnings)
	}
	hasNoDoubt := func(s *profiler.Scored) error {
		isUndecided := func(h profiler.ScoredHandoff) bool { return h.Verdict == contract.Undecided }
		if len(s.Gaps) > 0 || slices.ContainsFunc(s.Handoffs, isUndecided) {
			e.Errorf("trial %d is in doubt: %+v, %q", s.Trial.Number, s.Gaps, r.Warnings)
		}
		return nil
	}
	_, err := profiler.Rescore(e.Context(), []string{filepath.Join(e.dir, r.Runs[0].Dir)}, profiler.Options{Each: hasNoDoubt})
	must(e, err)
	return r
}

// wantEdges requires exactly these edges, each as "edge lost/handoffs item:cause=count...".
func (e *example) wantEdges(r *profiler.Report, want ...string) {
	e.Helper()
	if got := edgeLines(r); !slices.Equal(got, want) {
		e.Errorf("edges:\n got %q\nwant %q", got, want)
	}
}

func edgeLines(r *profiler.Report) (got []string) {
	for _, edge := range r.Edges {
		line := fmt.Sprintf("%s %d/%d", edge.Edge, edge.Lost, edge.Handoffs)
		for _, item := range edge.Items {
			for cause, n := range item.Causes {
				line += fmt.Sprintf(" %s:%s=%d", item.Item, cause, n)
			}
			if item.Undecided > 0 {
				line += " " + item.Item + ":undecided"
			}
		}
		got = append(got, line)
	}
	return got
}

// wantDeletion requires that the model got exactly these calls from one trial and its twin,
// and that fumble saw the builder ask for the budget in the twin alone.
func (e *example) wantDeletion(r *profiler.Report, edge, observed, twin string) {
	e.Helper()
	e.mu.Lock()
	defer e.mu.Unlock()
	if got, want := strings.Join(e.calls, " "), observed+" "+twin; got != want {
		e.Errorf("calls that reached the model:\n got %s\nwant %s", got, want)
	}
	if c := r.ModelCalls; c.ReplayMisses != 0 || c.Replayed == 0 || c.Live != len(e.calls) {
		e.Errorf("model calls %+v, want %d live and none of the twin's before the edge", c, len(e.calls))
	}
	if d := clitest.Edge(e, r, edge).Detection; d == nil || d.Injected != 1 || d.NoticedBy["builder"] != 1 || d.FalseAlarms != 0 {
		e.Errorf("detection %+v, want one deletion that the builder noticed", d)
	}
}

// wantDraft requires that init finds the edges of the example's own config,
// and that its draft, as it stands, shows the loss of the tool's fact and no other.
func (e *example) wantDraft(file string) {
	e.Helper()
	own, err := config.Load(filepath.Join(e.dir, file))
	must(e, err)
	draft := e.run("init", "--config", "draft.yaml", "--", own.Workflow.Command.Shell).Want(e, 0, "$4,200", "cron-job")
	for _, edge := range own.Edges {
		draft.Want(e, 0, edge.String())
	}
	var checked struct {
		Trials []struct {
			Handoffs []struct {
				Items []struct{ Item, Verdict string }
			}
		}
	}
	must(e, json.Unmarshal([]byte(e.run("check", "--config", "draft.yaml", "--format", "json").Want(e, 0).Stdout), &checked))
	var lost []string
	for _, h := range checked.Trials[0].Handoffs {
		for _, item := range h.Items {
			if item.Verdict != "present" {
				lost = append(lost, item.Item+" "+item.Verdict)
			}
		}
	}
	if !slices.Equal(lost, []string{"vendor_prices_empty missing"}) {
		e.Errorf("the draft shows %q\n%s", lost, draft.Stdout)
	}
}
