package profiler

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/labels"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/run"
	"github.com/fumbleprof/fumble/internal/score"
	"github.com/fumbleprof/fumble/traces"
)

// A summary folds one variant's scored trials into a report, and keeps counts, not trials.
// The order of trials matters only to a gate that stops early.
type summary struct {
	plan     *plan.Plan
	scorer   *score.Scorer
	options  Options
	baseline *Report

	report  Report
	edges   map[traces.Edge]*edgeTally
	gaps    map[traces.Edge]gaps // by declared edge
	signs   signs
	success tally
	// ungraded counts the reasons for undecided successes.
	ungraded   map[string]int
	cost       costTally
	differs    bool // some trial was not the same as the reference's
	structure  structureTally
	survival   survivalTally
	sequential *sequential   // nil unless the gate stops early
	sheet      *labels.Sheet // nil unless rates are to be corrected
	audit      *auditTally   // nil unless the trials are from elsewhere
}

// fold returns the fold for a plan. It scores any baseline now, so that a bad one costs nothing.
func (o Options) fold(ctx context.Context, p *plan.Plan) (f fold, err error) {
	scorer, err := score.New(p, o.note)
	var baseline *Report
	if err == nil && p.Baseline != "" && p.Shards <= 1 {
		baseline, err = loadBaseline(ctx, p, o.Note)
	}
	for _, variant := range p.Forms() {
		s := newSummary(p)
		s.options, s.scorer, s.baseline, s.report.Variant = o, scorer, baseline, variant
		f.all = append(f.all, s)
	}
	f.summary = f.all[0]
	return f, err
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

func (s *summary) count(scored *Scored) {
	t, cluster := scored.Trial, ""
	if s.plan.Config.Workflow.ClusterByCase {
		cluster = t.Case
	}
	in := unit{name: cluster}
	if s.audit == nil {
		in.trial = t.Number
	}
	if success := scored.Success; success.Verdict != "" {
		s.success.addPaired(in, one(success.Verdict, contract.Present))
		if success.Reason != "" {
			countReason(&s.ungraded, success.Reason)
		}
	}
	s.report.Trials.Observed++
	s.report.Trials.Failed += oneIf(t.Failure != "")
	s.report.ModelCalls.Unmatched += len(scored.Unmatched)
	s.report.ModelCalls.Ambiguous += len(scored.Ambiguous)
	s.addCalls(t)
	s.addGaps(cluster, scored)
	s.signs.add(scored)
	if !s.plan.UntilEdge {
		s.structure.add(cluster, scored)
	}
	s.survival.add(cluster, scored)

	byEdge := map[traces.Edge][]ScoredHandoff{}
	for _, h := range scored.Handoffs {
		byEdge[h.Edge] = append(byEdge[h.Edge], h)
	}
	for pair, handoffs := range byEdge {
		if e := s.edge(pair); e != nil {
			e.add(scored, in, handoffs)
		}
	}
	if twin := scored.Twin; twin != nil {
		s.report.Trials.Injected++
		s.report.Trials.FailedInjected += oneIf(twin.Trial.Failure != "")
		s.addCalls(twin.Trial)
		injection := twin.Trial.Injection
		if e := s.edge(injection.Edge); e != nil && injection.Fault == traces.Restart {
			e.restart.add(cluster, twin)
		} else if e != nil && e.items[injection.Item] != nil {
			e.detection.add(in, twin)
			e.harm.add(cluster, scored)
			e.items[injection.Item].detection.add(in, twin)
			e.items[injection.Item].harm.add(cluster, scored)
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
		if call.API == traces.StandIn || call.Refused {
			continue
		}
		s.cost.add(t, call, s.plan.Config.Prices)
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
		edge := e.report(s.plan, r.Trials)
		edge.measure = e.loss.measure().allowing(e.gated(notRun(&r)))
		r.Edges = append(r.Edges, edge)
	}
	r.Structure, r.Survival = s.structure.report(r.Confidence), s.survival.report(s.plan.Config, r.Confidence)
	if r.Success = s.success.success(r.Confidence); r.Success != nil {
		r.Success.UndecidedReasons, r.Success.by = s.ungraded, s.plan.Config.Success
	}
	r.Cost = s.cost.report(r.Trials.Observed, s.plan.Config.Prices)
	s.gate(&r, tallies)
	r.Problem = s.problem(&r, a)
	if r.Problem != "" && r.Verdict != Fail {
		r.Verdict = Unmeasured
	}
	s.warn(&r, tallies)
	if s.baseline != nil && r.Verdict != Unmeasured {
		r.against(s.baseline, len(s.plan.Forms()))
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
