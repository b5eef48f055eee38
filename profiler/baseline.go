package profiler

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/traces"
)

func loadBaseline(ctx context.Context, p *plan.Plan, note func(string)) (*Report, error) {
	base, err := Rescore(ctx, []string{p.Baseline}, Options{Note: note})
	if err != nil {
		return nil, fmt.Errorf("--baseline: %w", err)
	}
	usable := false
	for _, e := range base.Edges {
		pair := traces.Edge{From: e.From, To: e.To}
		if chosen, ok := p.Contract(pair); ok && e.LossRate != nil && len(chosen.Requires) > 0 {
			usable = true
			if !sameContract(e, newEdgeTally(pair, chosen).report(p, TrialCounts{})) {
				return nil, usagef("--baseline: %s had another contract for %s; "+
					"run a new baseline, or score both runs under one with `fumble compare --config`", p.Baseline, e.Edge)
			}
		}
	}
	if !usable {
		return nil, usagef("--baseline: %s has no loss rate for any chosen edge", p.Baseline)
	}
	if endsAtEdges(base) && !p.UntilEdge {
		return nil, usagef("--baseline: %s was run with --until-edge, and has only each edge's first handoff; give that flag here too", p.Baseline)
	}
	return base, cmp.Or(fixedLength(base), countsAlike(base, p.UntilEdge))
}

// against adds the comparison with the baseline's variant of the same name, or else its reference. Only a shown regression fails the run.
func (r *Report) against(base *Report, variants int) {
	all := base.ByVariant()
	kept := *all[max(slices.IndexFunc(all, func(b *Report) bool { return b.Variant == r.Variant }), 0)]
	kept.Edges = slices.DeleteFunc(slices.Clone(kept.Edges), func(e EdgeReport) bool { return findEdge(r, e.Edge).Edge == "" })
	r.Baseline = compareRuns(&kept, r, DefaultMargin, shared(r.Confidence, variants))
	r.Verdict = worse(r.Verdict, r.Baseline.Verdict)
	if r.Verdict == Unmeasured {
		r.Problem = "no edge could be compared with the baseline"
	}
}
