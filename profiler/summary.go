package profiler

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/traces"
)

// A Summary folds scored trials into a report, and keeps counts, not trials.
// The order of trials matters only to a gate that stops early.
type Summary struct {
	plan       *plan
	report     Report
	edges      map[traces.Edge]*edgeTally
	sequential *sequential
	signs      signs
	structure  structureTally
	survival   survivalTally
}

// NewSummary returns an empty summary under the options' config and settings. It is for
// summing up some of the trials that Options.Each is given, such as those of one case.
func NewSummary(o Options) (*Summary, error) {
	p, err := o.plan()
	if err != nil {
		return nil, err
	}
	return newSummary(p), nil
}

func (o Options) plan() (*plan, error) {
	c, err := o.loadConfig()
	if err != nil {
		return nil, err
	}
	for i := 0; o.Survey && i < len(c.Edges); i++ {
		c.Edges[i].MaxLoss, c.Edges[i].MinDetection = nil, nil
	}
	return newPlan(c, o.Settings)
}

func newSummary(p *plan) *Summary {
	s := &Summary{plan: p, edges: map[traces.Edge]*edgeTally{}, survival: survivalTally{}}
	s.report = Report{Format: "fumble-report", Version: 1, Confidence: p.Confidence, Scripted: p.config.Workflow.Scripted, Cluster: "trial"}
	if p.config.Workflow.ClusterByCase {
		s.report.Cluster = "case"
	}
	if p.StopEarly {
		s.sequential = newSequential(p)
	}
	return s
}

// Add takes one trial.
func (s *Summary) Add(scored *Scored) {
	t, cluster := scored.Trial, ""
	if s.plan.config.Workflow.ClusterByCase {
		cluster = t.Case
	}
	s.report.Trials.Observed++
	s.report.Trials.Failed += oneIf(t.Failure != "")
	s.report.ModelCalls.Unmatched += len(scored.Unmatched)
	s.report.ModelCalls.Ambiguous += len(scored.Ambiguous)
	s.addCalls(t)
	s.signs.add(scored)
	s.structure.add(cluster, scored)
	s.survival.add(cluster, scored)

	byEdge := map[traces.Edge][]ScoredHandoff{}
	for _, h := range scored.Handoffs {
		byEdge[h.Edge] = append(byEdge[h.Edge], h)
	}
	for pair, handoffs := range byEdge {
		if e := s.edge(pair); e != nil {
			e.add(t, cluster, handoffs)
		}
	}
	if twin := scored.Twin; twin != nil {
		s.report.Trials.Injected++
		s.report.Trials.FailedInjected += oneIf(twin.Trial.Failure != "")
		s.addCalls(twin.Trial)
		injection := twin.Trial.Injection
		if e := s.edge(injection.Edge); e != nil && e.items[injection.Item] != nil {
			e.detection.add(cluster, twin)
			e.items[injection.Item].detection.add(cluster, twin)
		}
	}
	if scored.Guarded != nil {
		s.addGuarded(cluster, scored)
	}
	if s.sequential != nil {
		s.sequential.add(scored)
	}
}

func (s *Summary) addGuarded(cluster string, scored *Scored) {
	s.report.Trials.Guarded++
	s.addCalls(scored.Guarded)
	byEdge := map[traces.Edge][]guardedHandoff{}
	for _, g := range scored.guarded {
		byEdge[g.edge] = append(byEdge[g.edge], g)
	}
	for pair, handoffs := range byEdge {
		if e := s.edge(pair); e != nil {
			e.guard.add(cluster, handoffs)
		}
	}
}

// edge returns a pair's tally, or nil if the pair is not chosen.
func (s *Summary) edge(pair traces.Edge) *edgeTally {
	if e, ok := s.edges[pair]; ok {
		return e
	}
	declared, chosen := s.plan.governing(pair)
	if !chosen {
		return nil
	}
	s.edges[pair] = newEdgeTally(pair, declared)
	return s.edges[pair]
}

func (s *Summary) addCalls(t *traces.Trial) {
	calls, tokens := &s.report.ModelCalls, &s.report.Tokens
	for _, call := range t.Calls {
		if call.Replayed {
			calls.Replayed++
			tokens.Replayed += call.InputTokens + call.OutputTokens
			continue
		}
		calls.Live++
		tokens.Live += call.InputTokens + call.OutputTokens
		if t.Injection != nil && !s.plan.NoReplay {
			calls.ReplayMisses += oneIf(t.Injection.At.IsZero() || call.Start.Before(t.Injection.At))
		}
		if call.Reply != nil {
			calls.RateLimited += oneIf(call.Reply.Status == http.StatusTooManyRequests)
			calls.ServerErrors += oneIf(call.Reply.Status >= http.StatusInternalServerError)
		}
	}
}

// Report returns the result so far.
func (s *Summary) Report() *Report {
	r := s.report
	r.Trials.Planned = max(r.Trials.Planned, r.Trials.Observed)
	r.Edges, r.Warnings = []EdgeReport{}, append([]string{}, r.Warnings...)
	tallies := s.tallies()
	for _, e := range tallies {
		r.Edges = append(r.Edges, e.report(s.plan, r.Trials))
	}
	r.Structure, r.Survival = s.structure.report(r.Confidence), s.survival.report(s.plan.config, r.Confidence)
	s.gate(&r, tallies)
	r.Problem = cmp.Or(r.Problem, s.problem(&r))
	if r.Problem != "" && r.Verdict != Fail {
		r.Verdict = Unmeasured
	}
	s.warn(&r, tallies)
	return &r
}

// tallies lists the edges as the config does, then those that it does not declare. A
// declared edge that was never seen is listed too.
func (s *Summary) tallies() []*edgeTally {
	all := slices.Collect(maps.Values(s.edges))
	for _, declared := range s.plan.edges {
		if !slices.ContainsFunc(all, func(e *edgeTally) bool { return declared.Covers(e.pair) }) {
			all = append(all, newEdgeTally(declared.Edge, declared))
		}
	}
	rank := func(e *edgeTally) uint {
		return uint(slices.IndexFunc(s.plan.edges, func(d config.Edge) bool { return d.Edge == e.declared.Edge })) // -1 sorts last
	}
	slices.SortFunc(all, func(a, b *edgeTally) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(a.pair.String(), b.pair.String()))
	})
	return all
}
