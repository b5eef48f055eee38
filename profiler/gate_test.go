package profiler

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/run"
	"github.com/fumbleprof/fumble/internal/score"
	"github.com/fumbleprof/fumble/tap"
	"github.com/fumbleprof/fumble/traces"
)

// A simulation feeds made-up trials to the real Summary.
type simulation struct {
	edges, trials int
	stopEarly     bool
	// rate is the chance of a loss on each edge. A trial that loses fails before the edge with the chance hidden.
	rate, hidden float64
	// loop is how many times a trial crosses each edge, with the same result each time.
	loop int
}

func (s simulation) plan(t *testing.T) *plan.Plan {
	t.Helper()
	text := "items: {x: {match: x}}\nedges:\n"
	for i := range s.edges {
		text += fmt.Sprintf("  a->b%d: {requires: [x], max_loss: 5%%}\n", i)
	}
	p, err := Options{ConfigText: text, Settings: Settings{Trials: s.trials, StopEarly: s.stopEarly}}.plan()
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (s simulation) run(p *plan.Plan, random *rand.Rand) *Report {
	summary := newSummary(p)
	for number := 1; number <= s.trials && (!s.stopEarly || !summary.sequential.decided()); number++ {
		scored := &Scored{Trial: &traces.Trial{Number: number}}
		for _, e := range p.Chosen {
			verdict := contract.Present
			if random.Float64() < s.rate {
				if verdict = contract.Missing; random.Float64() < s.hidden {
					scored.Trial.Failure = "exit status 1"
					scored.Gaps = []score.Gap{{Reason: "the trial failed"}}
					break
				}
			}
			for range max(s.loop, 1) {
				items := []ScoredItem{{Item: contract.Item{Name: "x"}, Finding: contract.Finding{Verdict: verdict}}}
				scored.Handoffs = append(scored.Handoffs, ScoredHandoff{Handoff: traces.Handoff{Edge: e.Edge.Edge}, Chosen: true, Verdict: verdict, Items: items})
			}
		}
		summary.count(scored)
	}
	return summary.finish(run.Account{})
}

func TestGateErrorRatesInSimulation(t *testing.T) {
	type band struct{ low, high float64 }
	rare, never, always := band{0, .025}, band{0, 0}, band{1, 1}
	for name, c := range map[string]struct {
		simulation
		runs       int
		pass, fail band
		meanTrials float64
	}{
		"early, clean":                 {simulation{edges: 1, trials: 500, stopEarly: true}, 1, always, never, 89},
		"early, at 20%":                {simulation{edges: 1, trials: 500, stopEarly: true, rate: .2}, 1000, never, always, 33},
		"early, at the threshold":      {simulation{edges: 1, trials: 500, stopEarly: true, rate: .05}, 1000, band{.0245, .0245}, band{.0249, .0249}, 484},
		"early, five edges at it":      {simulation{edges: 5, trials: 100, stopEarly: true, rate: .05}, 500, rare, rare, 0},
		"early, half the losses crash": {simulation{edges: 1, trials: 200, stopEarly: true, rate: .05, hidden: .5}, 400, rare, rare, 0},
		"fixed, at the threshold":      {simulation{edges: 1, trials: 500, rate: .05}, 1000, band{.0199, .0199}, band{.0196, .0196}, 500},
		"fixed, at 10%":                {simulation{edges: 1, trials: 500, rate: .1}, 100, never, band{.988, .988}, 500},
		"fixed, five edges at it":      {simulation{edges: 5, trials: 100, rate: .05}, 500, rare, rare, 100},
		"fixed, a loop at it":          {simulation{edges: 1, trials: 100, rate: .05, loop: 5}, 400, rare, rare, 100},
		"fixed, a loop's losses crash": {simulation{edges: 1, trials: 200, rate: .05, hidden: 1, loop: 5}, 200, rare, never, 200},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, random := c.plan(t), rand.New(rand.NewPCG(1, 2))
			verdicts, trials, runs := map[Verdict]float64{}, 0.0, float64(c.runs)
			for range c.runs {
				r := c.run(p, random)
				verdicts[r.Verdict]++
				trials += float64(r.Trials.Observed) / runs
			}
			t.Logf("%d runs: pass %.1f%%, fail %.1f%%, %.1f trials", c.runs, 100*verdicts[Pass]/runs, 100*verdicts[Fail]/runs, trials)
			threeErrors := func(share float64) float64 { return 3 * math.Sqrt(share*(1-share)/runs) }
			for verdict, want := range map[Verdict]band{Pass: c.pass, Fail: c.fail} {
				if got := verdicts[verdict] / runs; got < want.low-threeErrors(want.low) || got > want.high+threeErrors(want.high) {
					t.Errorf("%s in %.4f of runs, want %v", verdict, got, want)
				}
			}
			if c.meanTrials > 0 && math.Abs(trials/c.meanTrials-1) > .08 {
				t.Errorf("%.1f trials on average, want %v", trials, c.meanTrials)
			}
		})
	}
}

func TestAComparisonDoesNotFlipOnNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	regressions := func(base, next simulation, runs int) (n int) {
		p := base.plan(t)
		for range runs {
			a, b := base.run(p, random), next.run(p, random)
			c, err := Compare(a, b, DefaultMargin)
			if err != nil {
				t.Fatal(err)
			}
			n += oneIf(c.Verdict == Fail)
		}
		return n
	}
	steady := simulation{edges: 1, trials: 100, rate: .05}
	if n := regressions(steady, steady, 500); n > 7 {
		t.Errorf("%d of 500 unchanged runs regressed", n)
	}
	if n := regressions(steady, simulation{edges: 1, trials: 100, rate: .5, hidden: 1}, 50); n > 0 {
		t.Errorf("%d of 50 outages read as regressions", n)
	}
	if n := regressions(simulation{edges: 1, trials: 500, rate: .05}, simulation{edges: 1, trials: 500, rate: .15}, 50); n < 47 {
		t.Errorf("only %d of 50 rises from 5%% to 15%% were caught", n)
	}
}

// Trials 1 to 3 lose, and end only after 100 clean ones. In the order of ending, the gate would pass at 89.
func TestStopEarlyCountsInLaunchOrder(t *testing.T) {
	var clean sync.WaitGroup
	clean.Add(100)
	o := Options{
		ConfigText: "items: {x: {match: cap}}\nedges: {a->b: {requires: [x]}}", Jobs: 64,
		Settings: Settings{Trials: 500, StopEarly: true, MaxLoss: new(.05)},
		Workflow: func(ctx context.Context, env Env) error {
			message := "the cap"
			if env.Trial <= 3 {
				message = "nothing"
				clean.Wait()
			} else if env.Trial <= 103 {
				defer clean.Done()
			}
			_, err := tap.Handoff(ctx, "a", "b", message)
			return err
		},
		RunDir: t.TempDir(),
	}
	live, err := Profile(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	stored, err := Rescore(t.Context(), []string{o.RunDir}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range []*Report{live, stored} {
		if g := r.Edges[0].Gate; r.Verdict != Fail || g.DecidedAt != 3 || r.Trials.Observed != 3 || r.Stopped != plan.StoppedDecided {
			t.Errorf("verdict %s, stopped %q, gate %+v, trials %+v", r.Verdict, r.Stopped, g, r.Trials)
		}
	}
}

func TestFeasibilityNamesTheFewestTrials(t *testing.T) {
	for _, c := range []struct {
		Settings
		want string
	}{
		{Settings{Trials: 71, MaxLoss: new(.05)}, "--trials 72"},
		{Settings{Trials: 72, MaxLoss: new(.05)}, ""},
		{Settings{Trials: 100, MaxLoss: new(.01)}, "--trials 368"},
		{Settings{Trials: 1, MaxLoss: new(0.)}, ""},
		{Settings{Trials: 20, MinDetection: new(.9)}, "--trials 5"},
		{Settings{Trials: 20, MinDetection: new(1.)}, "any number"},
	} {
		p, err := Options{ConfigText: "items: {x: {match: x}}\nedges: {a->b: {requires: [x]}}", Settings: c.Settings}.plan()
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(feasibility(p), "\n"); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%+v: got %q, want %q", c.Settings, got, c.want)
		}
	}
}
