package profiler_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/tap"
)

// A scripted workflow, profiled in process. Its planner is wordy in every fifth
// trial, and the brief is then cut before the budget.
func ExampleProfile() {
	workflow := func(ctx context.Context, env profiler.Env) error {
		brief := "Build a tracker. The budget is $4,200."
		if env.Trial%5 == 0 {
			brief = "Take care over the schema. " + brief
		}
		got, err := tap.Handoff(ctx, "planner", "builder", brief[:min(len(brief), 44)], tap.Sent(brief))
		if err != nil {
			return err
		}
		if !strings.Contains(got, "$4,200") {
			return tap.Notice(ctx, "builder", "budget", "What is the budget?")
		}
		return tap.Output(ctx, "builder", "Done.")
	}

	report, err := profiler.Profile(context.Background(), profiler.Options{
		Workflow: workflow,
		Settings: profiler.Settings{Trials: 100},
		ConfigText: `
items:
  budget: {claim: "The budget is $4,200", match: ["$4,200"], noticed: What is the budget}
edges:
  planner->builder: {requires: [budget]}`,
	})
	if err != nil {
		log.Fatal(err)
	}
	edge := report.Edges[0]
	fmt.Printf("lost %d of %d, Wilson %.3f, causes %v\n", edge.Lost, edge.Handoffs, *edge.Wilson, edge.Causes)
	fmt.Printf("noticed %d of %d\n", edge.Detection.Noticed, edge.Detection.Injected)
	// Output:
	// lost 20 of 100, Wilson [0.133 0.289], causes map[transit:20]
	// noticed 80 of 80
}
