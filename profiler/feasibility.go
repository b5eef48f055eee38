package profiler

import (
	"fmt"
	"slices"
	"sort"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/stats"
)

// feasibility says, before anything is spent, which gates cannot pass with so few trials.
func feasibility(p *plan.Plan) []string {
	var notes []string
	for _, e := range p.Chosen {
		if e.MaxLoss != nil && *e.MaxLoss > 0 {
			notes = append(notes, lossFeasibility(p, e.Edge)...)
		}
		if e.MinDetection != nil {
			notes = append(notes, detectionFeasibility(p, e.Edge)...)
		}
	}
	return notes
}

func lossFeasibility(p *plan.Plan, e config.Edge) []string {
	need := stats.TrialsToPass(*e.MaxLoss, p.Confidence)
	gate := fmt.Sprintf("%s cannot pass a %s gate", e.Edge, percent(*e.MaxLoss))
	if p.Config.Workflow.ClusterByCase {
		// More trials of the same cases add little.
		if cases, _ := p.Config.LoadCases(); len(cases) < need {
			return []string{fmt.Sprintf("%s with %d cases under `cluster: case`, even with no loss; that takes about %d cases", gate, len(cases), need)}
		}
	}
	if p.Trials < need {
		return []string{fmt.Sprintf("%s in %d trials, even with no loss; that takes --trials %d or more", gate, p.Trials, need)}
	}
	return nil
}

func detectionFeasibility(p *plan.Plan, e config.Edge) []string {
	own := len(slices.DeleteFunc(slices.Clone(p.Targets), func(t plan.Target) bool { return t.Edge != e.Edge }))
	const most = 1 << 20
	twins := sort.Search(most, func(n int) bool {
		_, interval := stats.PairedSample{{B: 1, N: 1}: n}.Difference(p.Confidence)
		return n > 0 && interval.Lo() >= *e.MinDetection
	})
	gate := fmt.Sprintf("%s cannot pass a %s detection gate", e.Edge, percent(*e.MinDetection))
	switch {
	case own == 0:
		return []string{gate + ", because --item names none of its items"}
	case twins == most:
		return []string{gate + " in any number of trials; lower the threshold"}
	}
	// Twins take the targets of all edges in rotation.
	if need := (twins*len(p.Targets) + own - 1) / own; p.Trials < need {
		return []string{fmt.Sprintf("%s in %d trials, even if every fault is noticed; that takes --trials %d or more", gate, p.Trials, need)}
	}
	return nil
}
