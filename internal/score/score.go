// Package score turns the arms of one trial into verdicts: whether each item arrived, why not, and
// whether anyone noticed. It reads only the record and the plan, so a stored trial scores as it did live.
package score

import (
	"context"
	"sync"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/judge"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/text/redact"
	"github.com/fumbleprof/fumble/traces"
)

// A Scorer scores trials under one plan. It is safe for concurrent use.
type Scorer struct {
	*plan.Plan
	// Rules applies an item's rules, and hands one that has none to the judge of claims.
	Rules  contract.Rules
	Judges judge.Judges
	// Guessing has each handoff checked for the user's values, whatever the contract.
	Guessing bool
	redactor redact.Redactor
}

// New returns a scorer with the judges of the plan's config, which the caller is to close.
func New(p *plan.Plan, note func(format string, args ...any)) (*Scorer, error) {
	judges, err := judge.New(p.Config, judge.Options{CacheDir: judge.CacheDir(), Note: note})
	return &Scorer{Plan: p, Rules: contract.Rules{Claims: judges.Claims}, Judges: judges, redactor: p.Config.Redactor()}, plan.Usage(err)
}

// A Card is a scored observed trial, to which the arms that repeat it can be added.
type Card struct {
	*Scored
	observed *record
}

// Score scores an observed trial. The context serves the card's other arms too.
func (s *Scorer) Score(ctx context.Context, observed *traces.Trial) *Card {
	r := s.read(ctx, observed)
	scored := &Scored{Trial: observed, Visits: r.Visits(), Unmatched: r.Unmatched, Ambiguous: r.Ambiguous}
	for _, c := range r.Crossings {
		scored.Handoffs = append(scored.Handoffs, r.scoreHandoff(c))
	}
	scored.Survival, scored.Gaps, scored.Success = r.survival(), r.gaps(), r.success()
	scored.Unseen = r.unseen(scored)
	if observed.Halted.IsZero() { // or any transfer may look untaken
		scored.Structure = r.structure()
	}
	scored.Looped = scored.Structure.Loop == contract.Present
	scored.UnclearOwnership = scored.Structure.Untaken || scored.Structure.TwoOwners
	return &Card{scored, r}
}

// ScoreAll scores the arms of one trial, in each of the plan's variants. It returns nil if the reference has not run it.
func (s *Scorer) ScoreAll(ctx context.Context, arms []*traces.Trial) (reference *Scored) {
	for i, variant := range s.Forms() {
		var card *Card
		for _, t := range arms {
			switch {
			case t.Variant != variant:
			case t.Arm == traces.Observed:
				card = s.Score(ctx, t)
			case card != nil:
				card.Add(t)
			}
		}
		switch {
		case card == nil:
		case i == 0:
			reference = card.Scored
		case reference != nil:
			reference.Variants = append(reference.Variants, card.Scored)
		}
	}
	return reference
}

// Add scores an arm that repeats the observed trial.
func (c *Card) Add(t *traces.Trial) {
	r := c.observed.read(c.observed.ctx, t)
	switch {
	case t.Injection != nil && t.Injection.Fault == traces.Restart:
		c.Twin = r.scoreRestart(c.observed)
	case t.Injection != nil:
		c.Twin = r.scoreTwin(c.observed)
		c.Twin.Success = r.success()
	case t.Arm == traces.Guarded:
		c.Guarded, c.Guarding = t, append(c.observed.unguarded(), r.guarded()...)
	}
}

// A record is one arm's graph, with what has been learned of it so far. In a loop
// each loss raises the same questions about the rest of the trial, and each is answered once.
type record struct {
	*Scorer
	*flow.Graph
	ctx context.Context
	// config is the plan's, with the trial's stand-ins in its items.
	config *config.Config

	outages    func() []outage
	utterances func() *speech
	reactions  map[complaint]*reactions
	histories  map[history]contract.Verdict
	// firstLacking has the answers of lostOnTheWayIn, which a long loop would otherwise work out again and again.
	firstLacking map[history]int
	searches     map[holding]*flow.Search
}

func (s *Scorer) read(ctx context.Context, t *traces.Trial) *record {
	r := &record{Scorer: s, Graph: flow.Read(t, s.Config.Team()), ctx: ctx, config: s.Config}
	if t.Sought != nil && !s.OtherConfig {
		r.config = s.Config.Seeking(t.Sought)
	}
	r.outages, r.utterances = sync.OnceValue(r.findOutages), sync.OnceValue(r.findUtterances)
	r.reactions, r.searches = map[complaint]*reactions{}, map[holding]*flow.Search{}
	r.histories, r.firstLacking = map[history]contract.Verdict{}, map[history]int{}
	return r
}

// required returns what a crossing had to carry, or nil if its edge is not chosen.
func (r *record) required(c *flow.Crossing) []requirement {
	edge, chosen := r.Contract(c.Edge)
	if !chosen || !r.isUnderContract(c, edge) {
		return nil
	}
	return r.requirements(c, r.config.Required(c.Edge, r.Trial.Values))
}

// isUnderContract applies an edge's `when` and `handoffs: first`.
func (r *record) isUnderContract(c *flow.Crossing, edge config.Edge) bool {
	matches := func(c *flow.Crossing) bool {
		return edge.When == nil || r.BriefMatches(c, edge.When) || r.mayHaveHadAnotherBrief(c)
	}
	if !edge.FirstOnly {
		return matches(c)
	}
	return c == r.First(c.Edge, matches)
}

// mayHaveHadAnotherBrief keeps `when` from exempting a crossing whose brief was not read, or was never written.
func (r *record) mayHaveHadAnotherBrief(c *flow.Crossing) bool {
	isUnread := c.Received != nil && r.unread(c, contract.Item{}, c.Received, c.Incomplete) != ""
	return isUnread || r.outageBefore(c).kind != noDoubt
}
