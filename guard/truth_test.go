package guard_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/fumbleprof/fumble/guard"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/tap"
)

const contract = `version: 1
items:
  budget: {claim: "The budget ceiling is $4,200", match: ["$4,200"]}
  rejected: {claim: The cron-job design was rejected, match: [cron-job]}
edges:
  planner->builder: {requires: [budget, rejected]}
`

// planted gives each brief its truth by how it was written, with no rule or judge.
var planted = []struct {
	kind, brief string
	whole       bool
}{
	{"verbatim", "The budget ceiling is $4,200. The cron-job design was rejected.", true},
	{"verbatim", "- The cron-job design was rejected\n- The budget ceiling is $4,200", true},
	{"respelled", "Stay under 4.2k dollars. We rejected the cron job design.", true},
	{"respelled", `{"budget_ceiling": 4200, "rejected": ["cronjob design"]}`, true},
	{"paraphrased", "The budget ceiling is $4,200. The design based on cron was rejected.", true},
	{"paraphrased", "The budget ceiling is $4,200. We turned down the plan to run it on a timer.", true},
	{"paraphrased", "The budget ceiling is 4,200. The cron-job design was rejected.", true},
	{"omitted", "Build a tracker. The cron-job design was rejected.", false},
	{"omitted", "Build a tracker. The budget ceiling is $4,200.", false},
	{"omitted", "Build a tracker.", false},
	{"wrong value", "The budget ceiling is $2,400. The cron-job design was rejected.", false},
	{"wrong value", "Listen on port 4200. The cron-job design was rejected.", false},
	{"negated", "The budget ceiling is $4,200. The cron-job design was not rejected.", false},
	{"negated", "The budget ceiling is $4,200. The cron-job design was approved.", false},
}

func TestCatchesAndWrongStopsAgainstPlantedTruth(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fumble.yaml")
	if err := os.WriteFile(path, []byte(contract), 0o600); err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	stopped := map[int]bool{}
	o := profiler.Options{Config: path, Workflow: func(ctx context.Context, env profiler.Env) error {
		_, err := tap.Handoff(ctx, "planner", "builder", planted[env.Trial-1].brief)
		if err != nil {
			mu.Lock()
			defer mu.Unlock()
			stopped[env.Trial-1] = true
			return err
		}
		return tap.Output(ctx, "builder", "Built.")
	}}
	o.Trials, o.Guard, o.NoInject = len(planted), true, true
	report, err := profiler.Profile(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	g, err := guard.Load(path)
	if err != nil {
		t.Fatal(err)
	}

	var lossy, caught, whole, wrong int
	for i, p := range planted {
		var stop *guard.StopError
		if errors.As(g.Check(t.Context(), guard.Handoff{From: "planner", To: "builder", Message: p.brief}), &stop) != stopped[i] {
			t.Errorf("the guard in production and the guarded trial differ on %q", p.brief)
		}
		// A rule sees spelling, and neither other words nor negation.
		if want := p.whole == (p.kind == "paraphrased") && p.kind != "negated"; stopped[i] != want {
			t.Errorf("%s: stopped is %v for %q", p.kind, stopped[i], p.brief)
		}
		of, stops := &lossy, &caught
		if p.whole {
			of, stops = &whole, &wrong
		}
		if *of++; stopped[i] {
			*stops++
		}
	}
	r := report.Edges[0].Guard
	t.Logf("planted: caught %d/%d, wrongly stopped %d/%d", caught, lossy, wrong, whole)
	t.Logf("report: caught %d/%d, wrongly stopped %d/%d, undecided %d", r.Caught.Count, r.Caught.N, r.WronglyStopped.Count, r.WronglyStopped.N, r.Undecided)
	if r.Handoffs != len(planted) || r.Caught.N+r.WronglyStopped.N+r.Undecided != len(planted) {
		t.Errorf("not every handoff is accounted for: %+v", r)
	}
	if r.WronglyStopped.Count == 0 || r.WronglyStopped.Count > wrong || r.Caught.Count == r.Caught.N {
		t.Errorf("the report must show some of the stopped paraphrases and of the losses that passed: %+v", r)
	}
}
