package profiler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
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
	// partial counts the clean trials that are undecided if the edge repeats.
	partial int
	repeats bool
	// unchecked has the items that no handoff has required yet.
	unchecked []string
	declared  config.Edge
}

func newSequential(p *plan.Plan) *sequential {
	s := &sequential{p, map[traces.Edge]*sequentialEdge{}}
	for _, e := range p.Chosen {
		if e.MaxLoss != nil {
			s.edges[e.Edge.Edge] = &sequentialEdge{
				threshold: *e.MaxLoss, declared: e.Edge, unchecked: slices.Clone(e.Requires),
				repeats: mayRepeat(p.Config, e.Edge, e.Edge.Edge, false),
			}
		}
	}
	alpha := (1 - p.Confidence) / 2
	for _, e := range s.edges {
		if e.threshold > 0 {
			e.pass, e.fail = stats.Boundary(e.threshold, alpha, p.Trials), stats.Boundary(1-e.threshold, alpha/float64(len(s.edges)*len(p.Forms())), p.Trials)
		}
	}
	return s
}

func (s *sequential) add(scored *Scored) {
	for declared, e := range s.edges {
		if e.verdict != "" || e.n == s.plan.Trials {
			continue
		}
		e.addTrial(scored, slices.DeleteFunc(slices.Clone(scored.Handoffs), func(h ScoredHandoff) bool {
			governing, _ := s.plan.Contract(h.Edge)
			return governing.Edge != declared
		}))
		e.verdict = e.decide(scored.Trial.Number == s.plan.Trials)
		if e.verdict != "" {
			e.decidedAt = scored.Trial.Number
		}
	}
}

func (e *sequentialEdge) addTrial(scored *Scored, handoffs []ScoredHandoff) {
	var worst contract.Verdict
	for _, h := range handoffs {
		worst = worst.Worse(h.Verdict)
		for _, si := range h.Items {
			e.unchecked = slices.DeleteFunc(e.unchecked, func(name string) bool { return name == si.Item.Name })
		}
	}
	repeated := len(handoffs) > 1 || scored.MayHaveRepeated(e.declared.Edge)
	e.repeats = e.repeats || repeated && !e.declared.FirstOnly
	if worst == "" && scored.GapOn(e.declared, false) != "" {
		worst = contract.Undecided
	}
	if worst != "" {
		e.add(one(worst, contract.Missing))
	}
	e.partial += oneIf(worst == contract.Present && scored.GapOn(e.declared, true) != "")
	if e.repeats {
		e.undecided, e.partial = e.undecided+e.partial, 0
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
	case passes && len(e.unchecked) == 0:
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
		seen += fmt.Sprintf(" and %d are undecided or unaccounted", e.undecided)
	}
	if strings.Contains(declared.String(), "*") {
		seen = fmt.Sprintf("over all of %s, %s", declared, seen)
	}
	if len(e.unchecked) > 0 && e.n > 0 {
		seen += ", and " + e.unchecked[0] + " was never checked"
	}
	switch e.verdict {
	case Pass:
		g.Reason = fmt.Sprintf("%s, which shows a rate within %s", seen, percent(e.threshold))
	case Fail:
		g.Reason = fmt.Sprintf("%s, which shows a rate over %s", seen, percent(e.threshold))
	default:
		g.Verdict, g.Reason = Inconclusive, fmt.Sprintf("%s: not enough to tell against %s", seen, percent(e.threshold))
	}
}
