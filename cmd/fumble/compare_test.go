//go:build unix

package main_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/profiler"
)

func (p *project) compare(code int, line string, texts ...string) (c profiler.Comparison) {
	p.Helper()
	if err := json.Unmarshal([]byte(p.run("compare --format json "+line).Want(p, code, texts...).Stdout), &c); err != nil {
		p.Fatal(err)
	}
	return c
}

func TestCompareAndBaseline(t *testing.T) {
	t.Parallel()
	const profile = "profile --no-inject --trials 20 --run-dir "
	p := newProject(t, tapped, losing("n <= 1"))
	p.run(profile+"base").Want(t, 0)
	p.write("team.sh", losing("n <= 3"))
	p.run(profile+"noise --baseline base").Want(t, 0, "no regression shown")
	p.write("team.sh", losing("n <= 14"))
	p.run(profile+"worse --seed 3 --baseline base").Want(t, 1, "regression")
	p.write("team.sh", "[ $FUMBLE_TRIAL -le 6 ] || exit 1\n"+whole)
	p.run(profile+"outage --baseline base").Want(t, 3, "14 trials that are unaccounted")

	c := p.compare(1, "base worse")
	// Newcombe's interval for 14/20 less 1/20.
	if e := c.Edges[0]; e.Verdict != "regression" || math.Abs(*e.Difference-.65) > 1e-9 || math.Abs(e.Interval.Lo()-.3626) > 1e-3 || math.Abs(e.Interval.Hi()-.8099) > 1e-3 {
		t.Errorf("%+v, %v", e, e.Interval)
	}
	if !slices.Equal(c.Differences, []string{"the workflow's code (team.sh)", "--seed (0, then 3)"}) {
		t.Errorf("differences %q", c.Differences)
	}
	if narrow := p.compare(1, "base worse --confidence 80% --edge a:b"); narrow.Edges[0].Interval.Lo() <= c.Edges[0].Interval.Lo() {
		t.Errorf("the interval at 80%% is %v", narrow.Edges[0].Interval)
	}
	p.run("compare base worse").Want(t, 1, "a->b", "65.0", "team.sh")
	p.run("compare base worse --margin 50%").Want(t, 0)
	p.run("compare worse base").Want(t, 0, "improved")
	p.run("compare base outage").Want(t, 3, "inconclusive")
	p.run("compare outage outage").Want(t, 3)
	p.run("report worse --baseline base").Want(t, 1)
	p.run("compare base").Want(t, 2, "two runs")
	p.run("compare base nowhere").Want(t, 2, "not a run folder")
	p.run("compare base worse --edge a:c").Want(t, 2, "unknown edge")
}

func TestALoosenedRuleIsNoImprovement(t *testing.T) {
	t.Parallel()
	p := newProject(t, tapped, logged+lossy)
	p.run("profile --no-inject --trials 8 --run-dir base").Want(t, 0)
	p.write("loose.yaml", strings.Replace(tapped, `"4200"]`, `Build]`, 1))
	if p.run("profile -c loose.yaml --baseline base").Want(t, 2, "another contract"); p.lines("log/started") != 8 {
		t.Error("a bad baseline cost trials")
	}
	p.run("profile -c loose.yaml --no-inject --trials 8 --run-dir new").Want(t, 0)
	p.compare(4, "base new", "another contract", "items.cap.match")
	if e := p.compare(0, "base new -c fumble.yaml").Edges[0]; *e.Difference != 0 || *e.New != 1 {
		t.Errorf("under one contract: %+v", e)
	}
}
