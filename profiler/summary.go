package profiler

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/labels"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/run"
	"github.com/fumbleprof/fumble/internal/score"
	"github.com/fumbleprof/fumble/traces"
)

// A summary folds scored trials into a report, and keeps counts, not trials.
// The order of trials matters only to a gate that stops early.
type summary struct {
	plan     *plan.Plan
	scorer   *score.Scorer
	options  Options
	baseline *Report

	report     Report
	edges      map[traces.Edge]*edgeTally
	gaps       map[traces.Edge]gaps // by declared edge
	signs      signs
	structure  structureTally
	survival   survivalTally
	sequential *sequential   // nil unless the gate stops early
	sheet      *labels.Sheet // nil unless rates are to be corrected
	audit      *auditTally   // nil unless the trials are from elsewhere
}

// summary returns the fold for a plan. It scores any baseline now, so that a bad one costs nothing.
func (o Options) summary(ctx context.Context, p *plan.Plan) (s *summary, err error) {
	s = newSummary(p)
	s.options = o
	if s.scorer, err = score.New(p, o.note); err != nil {
		return nil, err
	}
	if p.Baseline != "" && p.Shards <= 1 {
		s.baseline, err = loadBaseline(ctx, p, o.Note)
	}
	return s, err
}

func newSummary(p *plan.Plan) *summary {
	s := &summary{plan: p, edges: map[traces.Edge]*edgeTally{}, gaps: map[traces.Edge]gaps{}, survival: survivalTally{}}
	s.report = Report{Format: "fumble-report", Version: 1, Confidence: p.Confidence, Scripted: p.Config.Workflow.Scripted, Cluster: "trial"}
	if p.Config.Workflow.ClusterByCase {
		s.report.Cluster = "case"
	}
	if p.StopEarly {
		s.sequential = newSequential(p)
	}
	return s
}

// Add implements run.Fold.
func (s *summary) Add(scored *Scored) error {
	s.count(scored)
	if s.options.Progress != nil {
		first, last := s.plan.Numbers()
		s.options.Progress(s.report.Trials.Observed, last-first+1)
	}
	if s.options.Each != nil {
		return s.options.Each(scored)
	}
	return nil
}

// Decided implements run.Fold.
func (s *summary) Decided() bool { return s.sequential != nil && s.sequential.decided() }

func (s *summary) count(scored *Scored) {
	t, cluster := scored.Trial, ""
	if s.plan.Config.Workflow.ClusterByCase {
		cluster = t.Case
	}
	s.report.Trials.Observed++
	s.report.Trials.Failed += oneIf(t.Failure != "")
	s.report.ModelCalls.Unmatched += len(scored.Unmatched)
	s.report.ModelCalls.Ambiguous += len(scored.Ambiguous)
	s.addCalls(t)
	s.addGaps(cluster, scored)
	s.signs.add(scored)
	s.structure.add(cluster, scored)
	s.survival.add(cluster, scored)

	byEdge := map[traces.Edge][]ScoredHandoff{}
	for _, h := range scored.Handoffs {
		byEdge[h.Edge] = append(byEdge[h.Edge], h)
	}
	for pair, handoffs := range byEdge {
		if e := s.edge(pair); e != nil {
			e.add(scored, cluster, handoffs)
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
	if s.audit != nil {
		s.audit.add(scored)
	}
	if s.sheet != nil {
		s.sheet.Add(scored)
	}
}

func (s *summary) addGuarded(cluster string, scored *Scored) {
	s.report.Trials.Guarded++
	s.addCalls(scored.Guarded)
	byEdge := map[traces.Edge][]score.GuardedHandoff{}
	for _, g := range scored.Guarding {
		byEdge[g.Edge] = append(byEdge[g.Edge], g)
	}
	for pair, handoffs := range byEdge {
		if e := s.edge(pair); e != nil {
			e.guard.add(cluster, handoffs)
		}
	}
}

// edge returns a pair's tally, or nil if the pair is not chosen.
func (s *summary) edge(pair traces.Edge) *edgeTally {
	if e, ok := s.edges[pair]; ok {
		return e
	}
	declared, chosen := s.plan.Contract(pair)
	if !chosen {
		return nil
	}
	s.edges[pair] = newEdgeTally(pair, declared)
	return s.edges[pair]
}

func (s *summary) addCalls(t *traces.Trial) {
	calls, tokens := &s.report.ModelCalls, &s.report.Tokens
	for _, call := range t.Calls {
		if call.API == traces.StandIn {
			continue
		}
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

// finish returns the report, given what the source knows of the trials.
func (s *summary) finish(a run.Account) *Report {
	r := s.report
	r.Runs, r.Stopped, r.Trials.Retried = a.Runs, a.Stopped, a.Retried
	r.Trials.Planned = max(a.Planned, r.Trials.Observed)
	r.Edges, r.Warnings = []EdgeReport{}, append([]string{}, a.Warnings...)
	if a.Limit != nil {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%v; trials that it cut short are not counted", a.Limit))
	}
	if s.scorer != nil && s.scorer.Judges.Spending != nil {
		r.Judge = &JudgeUsage{}
		r.Judge.Calls, r.Judge.Tokens = s.scorer.Judges.Spending.Spent()
	}
	tallies := s.tallies()
	for _, e := range tallies {
		e.settleGaps(s.plan.Config, s.gaps[e.declared.Edge])
		r.Edges = append(r.Edges, e.report(s.plan, r.Trials))
	}
	r.Structure, r.Survival = s.structure.report(r.Confidence), s.survival.report(s.plan.Config, r.Confidence)
	s.gate(&r, tallies)
	r.Problem = s.problem(&r, a)
	if r.Problem != "" && r.Verdict != Fail {
		r.Verdict = Unmeasured
	}
	s.warn(&r, tallies)
	if s.baseline != nil && r.Verdict != Unmeasured {
		r.against(s.baseline)
	}
	return &r
}

// tallies lists the edges as the config does, then those that it does not declare. A
// declared edge that was never seen is listed too.
func (s *summary) tallies() []*edgeTally {
	all := slices.Collect(maps.Values(s.edges))
	for _, declared := range s.plan.Chosen {
		seen := slices.ContainsFunc(all, func(e *edgeTally) bool { return declared.Covers(e.pair) })
		if !seen && !declared.Implied {
			all = append(all, newEdgeTally(declared.Edge.Edge, declared.Edge))
		}
	}
	rank := func(e *edgeTally) uint {
		return uint(slices.IndexFunc(s.plan.Chosen, func(d plan.Edge) bool { return d.Edge.Edge == e.declared.Edge })) // -1 sorts last
	}
	slices.SortFunc(all, func(a, b *edgeTally) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(a.pair.String(), b.pair.String()))
	})
	return all
}
