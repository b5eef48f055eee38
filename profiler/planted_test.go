package profiler_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/tap"
)

const plantedConfig = `
items:
  budget: {claim: "The budget is $4,200", match: ["$4,200"], noticed: what budget}
  design: {claim: The cron design was rejected, match: [cron], noticed: which design}
edges:
  planner->builder: {requires: [budget, design]}`

const plantedBrief = "Build it. The budget is $4,200. The cron design was rejected."

// planted profiles a workflow that sends brief(trial), and whose builder says reply(trial, what it got).
func planted(t *testing.T, o profiler.Options, brief func(int) string, reply func(int, string) string) *profiler.Report {
	t.Helper()
	o.ConfigText = plantedConfig
	o.Workflow = func(ctx context.Context, env profiler.Env) error {
		message := brief(env.Trial)
		if message == "" {
			return tap.Output(ctx, "planner", "Nothing to hand over.")
		}
		got, err := tap.Handoff(ctx, "planner", "builder", message)
		switch text := reply(env.Trial, got); {
		case text == "crash":
			return errors.New("crash")
		case text == "" || err != nil:
			return err
		default:
			return tap.Output(ctx, "builder", text)
		}
	}
	report, err := profiler.Profile(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func forTrials(n int) profiler.Options {
	return profiler.Options{Settings: profiler.Settings{Trials: n}}
}

func wholeBrief(int) string { return plantedBrief }

func TestPlantedCountsAreExactAtAnyJobs(t *testing.T) {
	// Odd trials inject the budget, and even ones the design.
	brief := func(trial int) string {
		if trial%10 == 1 {
			return "Build it. The cron design was rejected."
		}
		return plantedBrief
	}
	reply := func(trial int, got string) string {
		if !strings.Contains(got, "$4,200") && trial%10 <= 5 || trial%20 == 7 {
			return "what budget?"
		}
		return "Done."
	}
	var first string
	for _, jobs := range []int{1, 7, 64} {
		o := forTrials(200)
		o.Jobs, o.RunDir = jobs, t.TempDir()
		r := planted(t, o, brief, reply)
		e := r.Edges[0]
		d := e.Detection
		if e.Handoffs != 200 || e.Lost != 20 || e.Unnoticed != 0 || r.Trials.Injected != 180 ||
			d.Injected != 180 || d.Noticed != 50 || d.FalseAlarms != 10 || *d.Net != 40.0/180 || d.Outcomes[profiler.Silent] != 130 ||
			e.Items[0].Detection.Injected != 80 || e.Items[1].Detection.Noticed != 0 {
			t.Fatalf("-j %d: %+v\n%+v", jobs, e, d)
		}
		again, err := profiler.Rescore(t.Context(), []string{o.RunDir}, profiler.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, report := range []*profiler.Report{r, again} {
			report.Runs = nil
			encoded, _ := json.Marshal(report)
			if first == "" {
				first = string(encoded)
			} else if string(encoded) != first {
				t.Errorf("-j %d, or its stored run, gave another report:\n%s\n%s", jobs, first, encoded)
			}
		}
	}
}

func TestNoOutputGivesNoDetectionShare(t *testing.T) {
	d := planted(t, forTrials(20), wholeBrief, func(int, string) string { return "" }).Edges[0].Detection
	if d.Share != nil || d.Interval != nil || d.Net != nil || d.Outcomes[profiler.Undecided] != 20 {
		t.Errorf("%+v", d)
	}
}

func TestAlwaysAskingNetsZero(t *testing.T) {
	d := planted(t, forTrials(40), wholeBrief, func(int, string) string { return "what budget? which design?" }).Edges[0].Detection
	if *d.Share != 1 || d.FalseAlarms != 40 || *d.Net != 0 || d.NetInterval.Lo() >= 0 {
		t.Errorf("%+v", d)
	}
}

func TestACrashIsNotANotice(t *testing.T) {
	d := planted(t, forTrials(40), wholeBrief, func(_ int, got string) string {
		if !strings.Contains(got, "cron") {
			return "crash"
		}
		return "Done."
	}).Edges[0].Detection
	if *d.Share != 0 || *d.ShareMax != .5 || d.Interval.Hi() < .6 {
		t.Errorf("%+v", d)
	}
}

func TestSkippedEdgesAreCounted(t *testing.T) {
	done := func(int, string) string { return "Done." }
	r := planted(t, forTrials(40), func(trial int) string { return strings.Repeat(plantedBrief, trial%2) }, done)
	if e := r.Edges[0]; e.Handoffs != 20 || e.NotReached != 20 || !strings.Contains(strings.Join(r.Warnings, "\n"), "20 of 40 trials never reached") {
		t.Errorf("%+v, warnings %q", e, r.Warnings)
	}
	r = planted(t, forTrials(5), func(int) string { return "" }, done)
	if r.Verdict != profiler.Unmeasured || r.Edges[0].LossRate != nil {
		t.Errorf("an edge that was never seen gave %s and %+v", r.Verdict, r.Edges[0])
	}
}

func TestVoidTwinsAreCountedAndThenGivenUp(t *testing.T) {
	o := forTrials(60)
	o.Jobs, o.Items = 1, []string{"budget"}
	r := planted(t, o, func(int) string { return "The cron design costs $4,200." }, func(int, string) string { return "Done." })
	d := r.Edges[0].Detection
	if d.Void != 20 || d.Injected != 0 || d.Share != nil || !strings.Contains(strings.Join(r.Warnings, "\n"), "took design with it") {
		t.Errorf("%+v, warnings %q", d, r.Warnings)
	}
}
