//go:build live

package live_test

import (
	"testing"

	"github.com/fumbleprof/fumble/profiler"
)

// This downloads the model, once. Only the command has the runtime on its PATH, so nothing is scored in this process.
func TestLocalJudge(t *testing.T) {
	e := open(t, "paraphrase")
	e.env = append(e.env, "FUMBLE_CACHE="+t.TempDir(), "FUMBLE_PYTHON=")
	r := e.run("profile", "--trials", "30", "--run-dir", "run", "--format", "json").Want(t, 0).Report(t)
	edge := r.Edges[0]
	if edge.Lost != 6 || edge.Undecided > 3 || r.Judge.Calls == 0 {
		t.Errorf("6 of 30 lose the budget: %+v", edge.Loss)
	}
	if d := edge.Detection; d.Injected < 20 || d.Interval.Lo() > 1.0/3 || d.Interval.Hi() < 1.0/3 || d.Outcomes[profiler.Undecided] > 5 {
		t.Errorf("a third are noticed: %+v", d)
	}
	if again := e.run("report", "run", "--format", "json").Want(t, 0).Report(t); again.Judge.Calls != 0 || again.Edges[0].Lost != edge.Lost {
		t.Errorf("scoring again: %+v, %+v", again.Judge, again.Edges[0].Loss)
	}
}
