package profiler_test

import (
	"context"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/tap"
)

func TestATwinDamagesOneCopyOfAnAgent(t *testing.T) {
	const north, south = "Price the north site. The budget is $4,200.", "Price the south site. The budget is $4,200."
	lead := by("a", userSays("Price both sites."), modelSays("").calling("ask_b", north).calling("call_b", south))
	for name, c := range map[string]struct {
		second scriptedCall
		intact int // requests of b that still hold the budget, over both arms
	}{
		"a sibling keeps its own brief":    {by("b", userSays(south), modelSays("South is priced.")), 3},
		"a sibling's question is no alarm": {by("b", userSays("Price the south site."), modelSays("What is the budget?")), 1},
		"the same request again":           {by("b", userSays(north), modelSays("North is priced.")), 2},
	} {
		scored, bodies := runScript(t, "a->b: {requires: [budget]}", true, lead, by("b", userSays(north), modelSays("North is priced.")), c.second)
		intact := 0
		for _, body := range bodies {
			if strings.Contains(body, "You are b.") && strings.Contains(body, "4,200") {
				intact++
			}
		}
		if twin := scored.Twin; twin.Outcome != profiler.Silent || twin.Control != contract.Missing || intact != c.intact {
			t.Errorf("%s: outcome %q%s, control %s, %d requests intact", name, twin.Outcome, twin.Void, twin.Control, intact)
		}
	}
}

func TestObservedFiguresDoNotDependOnTheFault(t *testing.T) {
	for _, fault := range []string{"delete", "corrupt", "truncate", "drop"} {
		r, err := profiler.Profile(t.Context(), profiler.Options{
			ConfigText: "items: {gate: {claim: Use gate 12, match: gate 12}}\nedges: {tower->crew: {requires: [gate]}}",
			Settings:   profiler.Settings{Trials: 2, Fault: fault, Guard: true},
			Workflow: func(ctx context.Context, _ profiler.Env) error {
				if _, err := tap.Handoff(ctx, "tower", "crew", "Board now."); err != nil {
					return err
				}
				return tap.Output(ctx, "crew", "Boarded. I also deleted an empty file.")
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		if e := r.Edges[0]; e.Unnoticed != 2 || e.Guard.SilentWithout.Count != 2 {
			t.Errorf("--fault %s: %d unnoticed, and %d silent without the guard", fault, e.Unnoticed, e.Guard.SilentWithout.Count)
		}
	}
}
