//go:build unix

package main_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/profiler"
)

func TestACleanEdgePassesEarlyAtTrial89(t *testing.T) {
	t.Parallel()
	p := newProject(t, tapped, logged+whole)
	r := p.report(0, "profile --max-loss 5% --stop-early --trials 500 -j 4 --run-dir run", "lean toward the verdict")
	if g := r.Edges[0].Gate; g.DecidedAt != 89 || g.Unit != "trial" || r.Trials.Observed != 89 || r.Trials.Injected != 0 || p.lines("log/started") > 89+8 {
		t.Errorf("gate %+v, trials %+v, %d started", g, r.Trials, p.lines("log/started"))
	}
	wantSame(t, p.report(0, "report run"), r)
	started := p.lines("log/started")
	if wantSame(t, p.report(0, "profile --resume run"), r); p.lines("log/started") != started {
		t.Error("resuming a decided run started trials")
	}
	p.run("profile --resume run --trials 1000").Want(t, 2, "--trials")
	p.run("profile --resume run --max-loss 10%").Want(t, 2, "threshold")
	p.run("profile --resume run --retry-failed").Want(t, 2, "--stop-early")
	p.run("report run --max-loss 10%").Want(t, 2, "stopped early")
	p.run("compare run run").Want(t, 2, "--stop-early")
}

func TestEachVerdictHasItsExitCode(t *testing.T) {
	t.Parallel()
	const profile = "profile --no-inject --trials 10 "
	clean := newProject(t, tapped, whole)
	clean.run(profile+"--max-loss 5%").Want(t, 3, "cannot pass a 5% gate in 10 trials", "--trials 72")
	clean.run("report --max-loss 0.4").Want(t, 0)
	clean.run("report --max-loss 0").Want(t, 0, "no loss was seen")
	clean.run(profile+"--max-loss 5").Want(t, 2, "5% or 0.05")
	for _, flag := range []string{"--shard 1/2", "--baseline x", "--min-detection 50%"} {
		clean.run("profile --max-loss 5% --stop-early "+flag).Want(t, 2, "--stop-early")
	}

	once := newProject(t, tapped, losing("n == 4"))
	once.run(profile+"--max-loss 0").Want(t, 1, "1 of 10")
	once.run("profile --max-loss 0 --stop-early").Want(t, 1, "decided at trial 4")

	// An outage neither passes nor fails.
	outage := newProject(t, tapped, "[ $FUMBLE_TRIAL -le 5 ] || exit 1\n"+whole)
	outage.run(profile+"--max-loss 0.55").Want(t, 3, "5 undecided, unaccounted or not run")
	outage.run("report --max-loss 0").Want(t, 3)
	newProject(t, tapped, "echo nothing\n").run(profile+"--max-loss 0").Want(t, 4, "never seen")
}

func TestEachEdgeHasItsOwnThreshold(t *testing.T) {
	t.Parallel()
	config := strings.Replace(tapped, "[cap]}", "[cap], max_loss: 90%}\n  b->c: {requires: [cap], max_loss: 0.1}\n  c->d: {requires: [cap]}", 1)
	p := newProject(t, config, "{\n"+losing("n % 2")+"} | fumble tap --edge b:c | fumble tap --edge c:d\n")
	r := p.report(1, "profile --no-inject --trials 16")
	if e := r.Edges; e[0].Gate.Verdict != profiler.Pass || e[1].Gate.Verdict != profiler.Fail || e[2].Gate != nil {
		t.Errorf("gates %+v, %+v, %+v", e[0].Gate, e[1].Gate, e[2].Gate)
	}
	p.run("report --edge a:b").Want(t, 0)
	p.run("report --max-loss 90%").Want(t, 0)
}

func TestDetectionIsGatedNetOfFalseAlarms(t *testing.T) {
	t.Parallel()
	config := strings.Replace(tapped, `["4200"]`, `["4200"], noticed: 'what cap'`, 1)
	brief := "brief=$(" + whole + ")\n"
	for script, code := range map[string]int{
		`case $brief in *4200*) echo done;; *) echo "what cap?";; esac`: 0,
		`echo done`:        1,
		`echo "what cap?"`: 1,
	} {
		r := newProject(t, config, brief+script).report(code, "profile --trials 12 --min-detection 50%", "detection less false alarms")
		if d := r.Edges[0].Detection; d.Injected != 12 {
			t.Errorf("%s: %+v", script, d)
		}
	}
}

func TestAnAverageCannotHideABrokenCase(t *testing.T) {
	t.Parallel()
	config := strings.Replace(tapped, "team.sh", "team.sh, cases: cases.csv", 1)
	p := newProject(t, config, "case $FUMBLE_CASE in *oslo*)\n"+lossy+";; *)\n"+whole+";; esac\n")
	p.write("cases.csv", "id\nlima\noslo\nrome\nbern\nkiev\n")
	e := p.report(0, "profile --no-inject --trials 50 --max-loss 40%", "case oslo lost 10 of 10").Edges[0]
	if len(e.Cases) != 5 || slices.ContainsFunc(e.Cases, func(c profiler.CaseReport) bool { return c.Handoffs != 10 || (c.Lost == 10) != (c.Case == "oslo") }) {
		t.Errorf("cases %+v", e.Cases)
	}
	p.run("report").Want(t, 0, "oslo")

	// As a sample of a wider population, five cases say little.
	p.write("wide.yaml", strings.Replace(config, "cases.csv", "cases.csv, cluster: case", 1))
	if wide := p.report(3, "report -c wide.yaml"); wide.Cluster != "case" || wide.Edges[0].EffectiveN > 6 || e.EffectiveN != 50 {
		t.Errorf("effective n %v by case, %v by trial", wide.Edges[0].EffectiveN, e.EffectiveN)
	}
	p.run("profile -c wide.yaml --no-inject --trials 5 --max-loss 5%").Want(t, 3, "with 5 cases", "72 cases")
	p.run("profile -c wide.yaml --max-loss 5% --stop-early").Want(t, 2, "cluster: case")
}
