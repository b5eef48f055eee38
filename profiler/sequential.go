package profiler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/stats"
	"github.com/fumbleprof/fumble/traces"
)

// sequential is the gate that is checked after every trial. Its error rates hold only
// if trials come in launch order: slow trials may be the lossy ones.
type sequential struct {
	plan  *plan.Plan
	edges map[traces.Edge]*sequentialEdge
}

type sequentialEdge struct {
	count      // one observation for each trial
	pass, fail []int
	threshold  float64
	verdict    Verdict
	decidedAt  int
}

func newSequential(p *plan.Plan) *sequential {
	s := &sequential{p, map[traces.Edge]*sequentialEdge{}}
	for _, e := range p.Chosen {
		if e.MaxLoss != nil {
			s.edges[e.Edge.Edge] = &sequentialEdge{threshold: *e.MaxLoss}
		}
	}
	alpha := (1 - p.Confidence) / 2
	for _, e := range s.edges {
		if e.threshold > 0 {
			e.pass, e.fail = stats.Boundary(e.threshold, alpha, p.Trials), stats.Boundary(1-e.threshold, alpha/float64(len(s.edges)), p.Trials)
		}
	}
	return s
}

func (s *sequential) add(scored *Scored) {
	for declared, e := range s.edges {
		var worst contract.Verdict
		for _, h := range scored.Handoffs {
			if governing, _ := s.plan.Contract(h.Edge); governing.Edge == declared {
				worst = worst.Worse(h.Verdict)
			}
		}
		if worst == "" && scored.Trial.Failure != "" {
			worst = contract.Undecided
		}
		if e.verdict != "" || e.n == s.plan.Trials {
			continue
		}
		if worst != "" {
			e.add(one(worst, contract.Missing))
		}
		e.verdict = e.decide(scored.Trial.Number == s.plan.Trials)
		if e.verdict != "" {
			e.decidedAt = scored.Trial.Number
		}
	}
}

// decide counts doubt as lost for the pass test, and as clean for the fail test.
func (e *sequentialEdge) decide(last bool) Verdict {
	var fails, passes bool
	if e.threshold == 0 { // no number of trials shows a rate of zero, so it passes only once all are clean
		fails, passes = e.yes > 0, last && e.n > 0 && e.undecided == 0
	} else {
		fails, passes = e.n-e.yes <= e.fail[e.n], e.yes+e.undecided <= e.pass[e.n]
	}
	switch {
	case fails:
		return Fail
	case passes:
		return Pass
	}
	return ""
}

// decided reports whether one edge has failed or all have passed.
func (s *sequential) decided() bool {
	var verdicts []Verdict
	for _, e := range s.edges {
		verdicts = append(verdicts, e.verdict)
	}
	return slices.Contains(verdicts, Fail) || !slices.Contains(verdicts, "")
}

func (s *sequential) fill(g *Gate, declared traces.Edge) {
	e := s.edges[declared]
	g.Unit, g.Verdict, g.DecidedAt = "trial", e.verdict, e.decidedAt
	seen := fmt.Sprintf("%d of %d trials lost an item", e.yes, e.n)
	if e.undecided > 0 {
		seen += fmt.Sprintf(" and %d are undecided or failed", e.undecided)
	}
	if strings.Contains(declared.String(), "*") {
		seen = fmt.Sprintf("over all of %s, %s", declared, seen)
	}
	switch e.verdict {
	case Pass:
		g.Reason = fmt.Sprintf("%s, which is within %s", seen, percent(e.threshold))
	case Fail:
		g.Reason = fmt.Sprintf("%s, which is over %s", seen, percent(e.threshold))
	default:
		g.Verdict, g.Reason = Inconclusive, fmt.Sprintf("%s: not enough to tell against %s", seen, percent(e.threshold))
	}
}
