package main

import (
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/internal/clitest"
)

func TestTapOutsideATrialCopiesItsInput(t *testing.T) {
	const input = "\ufeffa\r\n\x00\xff"
	cmd := clitest.Command(t, t.TempDir(), "tap", "--edge", "a:b")
	cmd.Stdin = strings.NewReader(input)
	if r := clitest.Finish(t, cmd).Want(t, 0); r.Stdout != input {
		t.Errorf("got %q", r.Stdout)
	}
}

func TestParlerHandoffsNameTheirOwnReceiver(t *testing.T) {
	dir := clitest.Dir(t, map[string]string{
		"fumble.yaml": `workflow: {command: sh team.sh}
items:
  next: {path: $.next}
  bundle: {path: $.bundle}
edges:
  lead->*: {requires: [next, bundle]}`,
		"team.sh": `for rest in '"to":"tester","bundle":"b3:9f"' '"to":"ops"'; do
echo "{\"kind\":\"com.parler.handoff\",\"next\":\"go\",$rest}" | fumble tap --edge 'lead:*'
done`,
	})
	r := clitest.Run(t, dir, "profile", "--trials", "2", "--no-inject", "--format", "json").Want(t, 0).Report(t)
	if tester, ops := clitest.Edge(t, r, "lead->tester"), clitest.Edge(t, r, "lead->ops"); tester.Handoffs != 2 || tester.Lost != 0 || ops.Items[1].Missing != 2 {
		t.Errorf("%+v\n%+v", tester, ops)
	}
}

func TestAnEdgeThatRepeatsAlsoCountsTrials(t *testing.T) {
	dir := clitest.Dir(t, map[string]string{
		"fumble.yaml": "workflow: {command: sh team.sh}\nitems: {gate: {match: gate 12}}\nedges: {a->b: {requires: [gate]}}",
		"team.sh":     `for gate in 12 "1$FUMBLE_TRIAL" 12; do echo "Use gate $gate." | fumble tap --edge a:b; done`,
	})
	e := clitest.Run(t, dir, "profile", "--trials", "4", "--no-inject", "--format", "json").Want(t, 0).Report(t).Edges[0]
	if e.Handoffs != 12 || e.Lost != 3 || e.PerTrial.Handoffs != 4 || e.PerTrial.Lost != 3 {
		t.Errorf("%+v, and by trial %+v", e.Loss, e.PerTrial)
	}
}
