package profiler

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/stats"
	"github.com/fumbleprof/fumble/traces"
)

// DefaultMargin is the rise in loss rate that a regression must be shown to exceed.
const DefaultMargin = 0.02

// A Comparison is how a new run differs from a base.
type Comparison struct {
	Format     string  `json:"format"`
	Version    int     `json:"version"`
	Base       string  `json:"base"`
	New        string  `json:"new"`
	Confidence float64 `json:"confidence"`
	Margin     float64 `json:"margin"`
	// Verdict is Fail if any edge regressed, and Unmeasured if none could be compared.
	Verdict Verdict      `json:"verdict"`
	Edges   []EdgeChange `json:"edges"`
	// Differences lists what the two manifests disagree on.
	Differences []string `json:"differences"`
	Warnings    []string `json:"warnings"`
}

// A Change is the difference between two rates, new less base, with Newcombe's interval.
type Change struct {
	Base       *float64        `json:"base"`
	BaseN      int             `json:"base_n"`
	New        *float64        `json:"new"`
	NewN       int             `json:"new_n"`
	Difference *float64        `json:"difference"`
	Interval   *stats.Interval `json:"interval"`
}

// An EdgeChange is the change in one edge's loss rate. Undecided handoffs count against the new run.
type EdgeChange struct {
	Edge string `json:"edge"`
	Change
	// Verdict is "regression", "improved", "within margin", "no regression shown" or "not compared".
	Verdict string       `json:"verdict"`
	Items   []ItemChange `json:"items"`
}

// An ItemChange compares one item. Detection is compared only here, since an edge's share depends on which items were injected.
type ItemChange struct {
	Item      string `json:"item"`
	Loss      Change `json:"loss"`
	Detection Change `json:"detection"`
}

const regression = "regression"

// Compare returns how next differs from base, at next's confidence. An edge has
// regressed only if the whole interval of its rise lies above the margin.
func Compare(base, next *Report, margin float64) (*Comparison, error) {
	c := &Comparison{
		Format: "fumble-comparison", Version: 1, Base: runName(base), New: runName(next), Confidence: next.Confidence, Margin: margin,
		Verdict: Unmeasured, Edges: []EdgeChange{}, Differences: []string{}, Warnings: []string{},
	}
	for _, r := range []*Report{base, next} {
		if err := fixedLength(r); err != nil {
			return nil, err
		}
		if r.Trials.Observed < r.Trials.Planned {
			c.Warnings = append(c.Warnings, fmt.Sprintf("%s has only %d of its %d trials", runName(r), r.Trials.Observed, r.Trials.Planned))
		}
	}
	if len(base.Runs) > 0 && len(next.Runs) > 0 {
		for _, d := range differences(base.Runs[0], next.Runs[0]) {
			c.Differences = append(c.Differences, d.String())
		}
		if base.Runs[0].CasesDigest != next.Runs[0].CasesDigest {
			c.Warnings = append(c.Warnings, "the runs had different cases, so a difference may come from those")
		}
	}
	edges := slices.DeleteFunc(slices.Clone(next.Edges), func(e EdgeReport) bool { return len(e.Items) == 0 })
	// Any one edge can fail the run, so they share the chance of a false alarm.
	confidence := 1 - (1-c.Confidence)/float64(max(len(edges), 1))
	for _, e := range edges {
		c.add(findEdge(base, e.Edge), e, confidence)
	}
	for _, e := range base.Edges {
		if e.LossRate != nil && findEdge(next, e.Edge).Edge == "" {
			c.add(e, EdgeReport{Edge: e.Edge}, confidence)
		}
	}
	return c, nil
}

func fixedLength(r *Report) error {
	if len(r.Runs) > 0 && r.Runs[0].Settings.StopEarly {
		return usagef("%s was run with --stop-early, so its rates lean toward its verdict; compare runs with a fixed number of trials", runName(r))
	}
	return nil
}

func runName(r *Report) string {
	var dirs []string
	for _, m := range r.Runs {
		dirs = append(dirs, m.Dir)
	}
	return cmp.Or(strings.Join(dirs, " "), "this run")
}

func findEdge(r *Report, name string) EdgeReport {
	if i := slices.IndexFunc(r.Edges, func(e EdgeReport) bool { return e.Edge == name }); i >= 0 {
		return r.Edges[i]
	}
	return EdgeReport{}
}

func (c *Comparison) add(base, next EdgeReport, confidence float64) {
	e := EdgeChange{Edge: next.Edge, Verdict: "not compared", Items: []ItemChange{}}
	e.Change = change(side{base.LossRate, base.Handoffs, base.EffectiveN}, side{next.LossRateMax, next.Handoffs, next.EffectiveN}, confidence)
	sameContract := slices.Equal(contractOf(base), contractOf(next))
	switch {
	case e.Interval == nil:
		c.Warnings = append(c.Warnings, e.Edge+" has a loss rate in only one of the runs, or in neither")
	case !sameContract:
		e.Difference, e.Interval = nil, nil
		c.Warnings = append(c.Warnings, e.Edge+" has another contract in each run; score both under one with --config")
	case e.Interval.Lo() > c.Margin:
		e.Verdict, c.Verdict = regression, Fail
	case e.Interval.Hi() < 0:
		e.Verdict = "improved"
	case e.Interval.Hi() < c.Margin:
		e.Verdict = "within margin"
	default:
		e.Verdict = "no regression shown"
	}
	if e.Interval != nil && c.Verdict == Unmeasured {
		c.Verdict = Pass
	}
	if next.Undecided > 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s: %d undecided handoffs of the new run count as lost", e.Edge, next.Undecided))
	}
	if next.NotReached > base.NotReached && e.Interval != nil {
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s: %d trials of the new run never reached it, against %d of the base", e.Edge, next.NotReached, base.NotReached))
	}
	for _, now := range next.Items {
		if i := slices.IndexFunc(base.Items, func(it ItemReport) bool { return it.Item == now.Item }); i >= 0 {
			was := base.Items[i]
			e.Items = append(e.Items, ItemChange{
				Item: now.Item, Loss: change(itemSide(was.LossRate, was.Handoffs, base), itemSide(now.LossRateMax, now.Handoffs, next), c.Confidence),
				Detection: change(detectionSide(was.Detection, base), detectionSide(now.Detection, next), c.Confidence),
			})
		}
	}
	c.Edges = append(c.Edges, e)
}

func contractOf(e EdgeReport) []string {
	var items []string
	for _, it := range e.Items {
		items = append(items, it.Item+": "+it.Claim)
	}
	slices.Sort(items)
	return items
}

// A side is one run's rate, from n observations that are worth effective independent ones.
type side struct {
	rate      *float64
	n         int
	effective float64
}

// itemSide takes an item's handoffs to be as correlated as its edge's.
func itemSide(rate *float64, n int, e EdgeReport) side {
	return side{rate, n, float64(n) * e.EffectiveN / float64(max(e.Handoffs, 1))}
}

func detectionSide(d *Detection, e EdgeReport) side {
	if d == nil {
		return side{}
	}
	return side{d.Share, d.Injected, min(float64(d.Injected), e.EffectiveN)}
}

func change(base, next side, confidence float64) Change {
	c := Change{Base: base.rate, BaseN: base.n, New: next.rate, NewN: next.n}
	if base.rate != nil && next.rate != nil {
		c.Difference = new(*next.rate - *base.rate)
		c.Interval = new(stats.Newcombe(*next.rate*next.effective, next.effective, *base.rate*base.effective, base.effective, confidence))
	}
	return c
}

// loadBaseline scores the baseline before anything is spent, so that a bad one costs nothing.
func loadBaseline(ctx context.Context, p *plan) (*Report, error) {
	if p.Baseline == "" {
		return nil, nil
	}
	base, err := Rescore(ctx, []string{p.Baseline}, Options{})
	if err != nil {
		return nil, fmt.Errorf("--baseline: %w", err)
	}
	for _, e := range base.Edges {
		pair := traces.Edge{From: e.From, To: e.To}
		if chosen, ok := p.governing(pair); ok && e.LossRate != nil && len(chosen.Requires) > 0 {
			if now := newEdgeTally(pair, chosen).report(p, TrialCounts{}); !slices.Equal(contractOf(e), contractOf(now)) {
				return nil, usagef("--baseline: %s had another contract for %s; run a new baseline under this one", p.Baseline, e.Edge)
			}
			return base, fixedLength(base)
		}
	}
	return nil, usagef("--baseline: %s has no loss rate for any chosen edge", p.Baseline)
}

// against adds the comparison with a baseline. Only a shown regression fails the run.
func (r *Report) against(base *Report) {
	kept := *base
	kept.Edges = slices.DeleteFunc(slices.Clone(base.Edges), func(e EdgeReport) bool { return findEdge(r, e.Edge).Edge == "" })
	r.Baseline, _ = Compare(&kept, r, DefaultMargin) // both have been checked
	r.Verdict = worse(r.Verdict, r.Baseline.Verdict)
	if r.Verdict == Unmeasured {
		r.Problem = "no edge could be compared with the baseline"
	}
}
