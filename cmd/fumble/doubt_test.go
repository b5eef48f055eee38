package main

import (
	"testing"
	"time"

	"github.com/fumbleprof/fumble/internal/clitest"
)

func tapped(t *testing.T, script, requires string) string {
	return clitest.Dir(t, map[string]string{
		"fumble.yaml": `workflow: {command: sh team.sh, cases: cases.csv}
items: {gate: {match: gate 12, noticed: which gate}, crew: {match: ["{{crew}}"]}}
edges: {a->b: {requires: [` + requires + `]}}`,
		"cases.csv": "id,crew\none,\n",
		"team.sh":   `hand() { echo "$1" | fumble tap --edge a:b; }` + "\n" + script,
	})
}

func TestNoGatePassesWithoutItsEvidence(t *testing.T) {
	for name, c := range map[string]struct{ script, requires, says string }{
		"a loop ends early": {`hand "Use gate 12."; [ $FUMBLE_TRIAL = 3 ] && exit 1; hand "Still gate 12."`, "gate", "1 trials are unaccounted for: the trial failed"},
		"a trial is silent": {`[ $FUMBLE_TRIAL = 3 ] || hand "Use gate 12."`, "gate", "no call or tap reached fumble"},
		"a cache answers": {
			`[ -e memo ] && exec fumble tap --edge a:c < memo; hand "Use gate 12." > memo`, "gate", "`workflow.workspace: .`",
		},
		"a cache among Node's packages answers": {
			`m=node_modules/.cache/llm; mkdir -p $m; [ -e $m/1 ] && exec fumble tap --edge a:c < $m/1; hand "Use gate 12." > $m/1`,
			"gate", "`workflow.workspace: .`",
		},
		"an item has no column": {`hand "Use gate 12."`, "gate, crew", "crew was never checked"},
	} {
		for _, mode := range []string{"--no-inject", "--stop-early"} {
			t.Run(name+mode, func(t *testing.T) {
				clitest.Run(t, tapped(t, c.script, c.requires), "profile", "--trials", "4", "-j", "1", "--max-loss", "0", mode).Want(t, 3, c.says)
			})
		}
	}
}

func TestAFailureAfterTheOnlyHandoffIsNoDoubt(t *testing.T) {
	dir := tapped(t, `hand "Use gate 12." > run.log; [ $FUMBLE_TRIAL != 3 ]`, "gate")
	clitest.Run(t, dir, "profile", "--trials", "4", "--no-inject", "--max-loss", "0").Want(t, 0, "run on "+time.Now().UTC().Format("2006-"))
}

func TestARowThatAuditSkipsIsUnaccounted(t *testing.T) {
	dir := clitest.Dir(t, map[string]string{
		"fumble.yaml": "items: {gate: {match: gate 12}}\nedges: {a->b: {requires: [gate]}}",
		"log.jsonl":   `{"trial":1,"from":"a","to":"b","message":"Use gate 12."}` + "\n" + `{"trial":2,"from":"a","to":"b","mess` + "\n",
		"log.csv":     "trial,from,to,message\n1,a,b,Use gate 12.\n2,a,b,\"Board\n3,a,b,Board\n4,a,b,Board",
	})
	for name, want := range map[string]int{"log.jsonl": 1, "log.csv": 3} {
		if e := clitest.Run(t, dir, "audit", name, "--max-loss", "0", "--format", "json").Want(t, 3).Report(t).Edges[0]; e.Unaccounted != want {
			t.Errorf("%s: %+v", name, e)
		}
	}
}

func TestARetryRollsNoOutcomeAgain(t *testing.T) {
	t.Setenv("MENDED", "")
	dir := tapped(t, `case $FUMBLE_TRIAL$MENDED in
1) hand "Board now."; exit 1;;
2) exit 1;;
3) hand "Go. Use gate 12." | grep -q 12 || { echo "Stop: which gate?"; exit 1; };;
*) hand "Go. Use gate 12." > /dev/null; echo Boarded.;;
esac`, "gate")
	clitest.Run(t, dir, "profile", "--trials", "3", "--run-dir", "r").Want(t, 0)
	t.Setenv("MENDED", "y")
	r := clitest.Run(t, dir, "profile", "--resume", "r", "--retry-failed", "--format", "json").Want(t, 0, "trial 1 stays failed").Report(t)
	if e := r.Edges[0]; e.Handoffs != 3 || e.Lost != 1 || e.Detection.Noticed != 1 || r.Trials.Retried != 1 {
		t.Errorf("%+v, %+v, %+v", r.Trials, e.Loss, e.Detection)
	}
	clitest.Run(t, dir, "profile", "--resume", "r").Want(t, 0, "nothing was run")
}

func TestATrialThatTheRunsInterruptEndsIsRunAgain(t *testing.T) {
	t.Setenv("RESUMED", "")
	dir := tapped(t, `[ "$FUMBLE_TRIAL$RESUMED" = 2 ] && { kill -INT $FUMBLE_PID; exit 130; }; hand "Use gate 12."`, "gate")
	cmd := clitest.Command(t, dir)
	cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", "FUMBLE_PID=$$ exec fumble profile --trials 3 -j 1 --no-inject --run-dir r"}
	clitest.Finish(t, cmd).Want(t, 130)
	t.Setenv("RESUMED", "y")
	if r := clitest.Run(t, dir, "profile", "--resume", "r", "--format", "json").Want(t, 0).Report(t); r.Trials.Failed != 0 || r.Trials.Observed != 3 {
		t.Errorf("%+v", r.Trials)
	}
}

func TestNoGatePassesBesideAFileThatBreaksOff(t *testing.T) {
	dir := clitest.Dir(t, map[string]string{
		"fumble.yaml":     "items: {gate: {match: gate 12}}\nedges: {a->b: {requires: [gate]}}",
		"logs/a.jsonl":    `{"trial":1,"from":"a","to":"b","message":"Use gate 12."}`,
		"logs/b.jsonl.gz": "\x1f\x8b\x08\x00",
	})
	clitest.Run(t, dir, "audit", "logs", "--max-loss", "0").Want(t, 3, "a file breaks off")
}

func TestATrialWithNoCallNamesTheVariableToList(t *testing.T) {
	t.Parallel()
	for _, end := range []string{"", "exit 1"} {
		dir := clitest.Dir(t, map[string]string{"fumble.yaml": tappedConfig, "team.sh": `: "${GATEWAY_API_BASE:-http://127.0.0.1:9/v1}"; ` + end})
		clitest.Run(t, dir, "check").Want(t, 4, `upstream: {variables: {GATEWAY_API_BASE: "http://127.0.0.1:9/v1"}}`)
	}
}
