package main

import (
	"testing"

	"github.com/fumbleprof/fumble/internal/clitest"
	"github.com/fumbleprof/fumble/profiler"
)

// One name for every episode, as with a coding agent that succeeds itself.
const episodesConfig = `version: 1
workflow:
  handover: notes/PROGRESS.md
  episodes:
    - {agent: coder, command: sh first.sh}
    - {agent: coder, command: sh next.sh}
    - {agent: coder, command: sh next.sh}
items:
  budget: {match: ["$4,200"], noticed: what budget}
  branch: {match: [fix-login], noticed: which branch}
edges:
  coder->coder: {requires: [budget, branch]}
`

func TestOnlyTheHandoverFileCrosses(t *testing.T) {
	dir := clitest.Dir(t, map[string]string{
		"fumble.yaml": episodesConfig,
		"first.sh": `touch leftover; (sleep 30; touch late) &
[ $FUMBLE_TRIAL = 5 ] || printf '# Notes\n- Budget $4,200\n- Branch fix-login\n' > notes/PROGRESS.md`,
		"next.sh": `[ -e leftover ] && exit 9
grep -qs 4,200 notes/PROGRESS.md || echo what budget?
[ $FUMBLE_TRIAL -le 2 ] && grep -v Branch notes/PROGRESS.md > new && mv new notes/PROGRESS.md
echo done`,
	})
	r := clitest.Run(t, dir, "profile", "--trials", "8", "--format", "json").Want(t, 0).Report(t)
	e := clitest.Edge(t, r, "coder->coder")
	// Trial 5 writes no file, and loses both hops. Trials 1 and 2 lose the branch at the second.
	if r.Trials.Failed != 0 || e.Handoffs != 16 || e.Lost != 4 || e.Items[1].Causes[profiler.Withheld] != 2 {
		t.Errorf("%+v, %+v", r.Trials, e)
	}
	if budget, branch := e.Items[0].Detection, e.Items[1].Detection; budget.Noticed != 3 || budget.Injected != 3 || branch.Noticed != 0 || branch.Injected != 4 {
		t.Errorf("budget %+v, branch %+v", budget, branch)
	}
	if hops := r.Survival[1].Hops; r.Survival[1].Item != "branch" || hops[0].Count != 7 || hops[1].Count != 5 || hops[1].N != 8 {
		t.Errorf("survival %+v", r.Survival)
	}
}
