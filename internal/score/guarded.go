package score

import (
	"slices"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/flow"
)

// unguarded measures an observed trial's handoffs as guarded does, to set beside them.
func (r *record) unguarded() (all []GuardedHandoff) {
	for _, c := range r.Crossings {
		if len(r.required(c)) > 0 {
			all = append(all, r.whatBecameOf(c))
		}
	}
	return all
}

// guarded judges a guarded trial's checks.
func (r *record) guarded() (all []GuardedHandoff) {
	for _, check := range r.Trial.Checks {
		if c := r.At(check.Edge, check.At); c != nil {
			g := r.whatBecameOf(c)
			g.Guarded, g.Stopped = true, check.Stopped
			if g.Stopped {
				g.Silent = contract.Missing
			}
			all = append(all, g)
		}
	}
	return all
}

func (r *record) whatBecameOf(c *flow.Crossing) GuardedHandoff {
	g := GuardedHandoff{Edge: c.Edge, Truth: contract.Present, Silent: contract.Missing}
	g.Handoff = ScoredHandoff{Handoff: c.Handoff, Number: c.Number()}
	var notices []contract.Verdict
	for _, item := range r.valuesAt(c, r.config.Required(c.Edge, r.Trial.Values)) {
		si := ScoredItem{Item: item, Finding: r.truth(c, item)}
		if si.Verdict == contract.Missing {
			si.Noticed = r.notice(c, item, false).verdict
			notices = append(notices, si.Noticed)
		}
		g.Truth, g.Handoff.Items = g.Truth.Worse(si.Verdict), append(g.Handoff.Items, si)
	}
	switch {
	case slices.Contains(notices, contract.Present) || g.Truth == contract.Present:
	case slices.Contains(notices, contract.Undecided) || g.Truth == contract.Undecided:
		g.Silent = contract.Undecided
	default:
		g.Silent = contract.Present
	}
	return g
}

// truth reads for the claim as well as by the rule. Scored by its own rule, a guard could never be
// wrong: the claim shows the paraphrase that it stopped, and the denial that it let through.
func (r *record) truth(c *flow.Crossing, item contract.Item) contract.Finding {
	byRule := r.arrived(c, item)
	if prose := len(item.Match) > 0 || item.Pattern != ""; !prose || item.Claim == "" {
		return byRule
	}
	claim := r.arrived(c, item.ClaimOnly())
	// The offline judge compares words, so against a rule's match only its reading of a denial counts.
	refuted := claim.Verdict == contract.Missing && (claim.By != contract.ByOffline || claim.Denied)
	if byRule.Verdict != contract.Present || refuted {
		return claim
	}
	return byRule
}
