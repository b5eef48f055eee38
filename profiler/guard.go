package profiler

import (
	"context"
	"slices"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/judge"
	"github.com/fumbleprof/fumble/internal/text/english"
	"github.com/fumbleprof/fumble/traces"
)

// guard returns the check for one guarded trial: the same one that `fumble guard` makes.
func (r *run) guard(values map[string]string) func(context.Context, traces.Handoff) (bool, string) {
	return func(ctx context.Context, h traces.Handoff) (checked bool, gaps string) {
		edge, chosen := r.scorer.governing(h.Edge)
		items := r.scorer.config.Required(h.Edge, values)
		if !chosen || len(items) == 0 {
			return false, ""
		}
		var restate *judge.Restater
		if edge.Restate {
			restate = r.scorer.restate
		}
		return true, judge.Check(ctx, items, h.Received, r.scorer.rules, restate).String()
	}
}

// A guardedHandoff is what a handoff really carried, and what became of it.
type guardedHandoff struct {
	edge             traces.Edge
	guarded, stopped bool
	truth            contract.Verdict
	// silent is Present for a loss that went on and that nobody noticed.
	silent contract.Verdict
}

// scoreGuarded judges the guarded trial's checks, and r's own handoffs by the same measure.
func (r *reading) scoreGuarded(ctx context.Context, t *traces.Trial) []guardedHandoff {
	var all []guardedHandoff
	for _, h := range r.handoffs {
		if _, chosen := r.governing(h.Edge); chosen && len(r.config.Required(h.Edge, t.Values)) > 0 {
			all = append(all, r.guardedHandoff(h))
		}
	}
	guarded := r.read(ctx, t)
	for _, check := range t.Checks {
		if i := slices.IndexFunc(guarded.handoffs, func(h traces.Handoff) bool { return h.Edge == check.Edge && h.At.Equal(check.At) }); i >= 0 {
			g := guarded.guardedHandoff(guarded.handoffs[i])
			if g.guarded, g.stopped = true, check.Stopped; g.stopped {
				g.silent = contract.Missing
			}
			all = append(all, g)
		}
	}
	return all
}

func (r *reading) guardedHandoff(h traces.Handoff) guardedHandoff {
	g := guardedHandoff{edge: h.Edge, truth: contract.Present, silent: contract.Missing}
	noticed, doubt := false, false
	for _, item := range r.config.Required(h.Edge, r.trial.Values) {
		verdict := r.truth(h, item)
		if severity(verdict) > severity(g.truth) {
			g.truth = verdict
		}
		if verdict == contract.Missing {
			n := r.notice(h, item).verdict
			noticed, doubt = noticed || n == contract.Present, doubt || n == contract.Undecided
		}
	}
	switch {
	case noticed || g.truth == contract.Present:
	case doubt || g.truth == contract.Undecided:
		g.silent = contract.Undecided
	default:
		g.silent = contract.Present
	}
	return g
}

// truth reads for the claim as well as by the rule. Scored by its own rule, a guard could never be
// wrong: the claim shows the paraphrase that it stopped, and the denial that it let through.
func (r *reading) truth(h traces.Handoff, item contract.Item) contract.Verdict {
	verdict := r.find(item, h.Received, h.Incomplete).Verdict
	if prose := len(item.Match) > 0 || item.Pattern != ""; !prose || item.Claim == "" {
		return verdict
	}
	// The offline judge compares words, so against a rule's match only its reading of a denial counts.
	claim := r.find(item.ClaimOnly(), h.Received, h.Incomplete)
	if verdict != contract.Present || claim.Verdict == contract.Missing && (claim.By != contract.ByOffline || claim.Reason == english.Denied) {
		return claim.Verdict
	}
	return verdict
}

type guardTally struct {
	undecided                             int
	caught, wrong, silentWith, silentBare tally
}

func (t *guardTally) add(cluster string, handoffs []guardedHandoff) {
	var caught, wrong, with, bare count
	for _, g := range handoffs {
		stop := count{yes: oneIf(g.stopped), n: 1}
		if !g.guarded {
			bare.add(one(g.silent, contract.Present))
			continue
		}
		with.add(one(g.silent, contract.Present))
		switch g.truth {
		case contract.Missing:
			caught.add(stop)
		case contract.Present:
			wrong.add(stop)
		default:
			t.undecided++
		}
	}
	t.caught.add(cluster, caught)
	t.wrong.add(cluster, wrong)
	t.silentWith.add(cluster, with)
	t.silentBare.add(cluster, bare)
}

func (t *guardTally) report(confidence float64) *GuardReport {
	if t.silentWith.n == 0 {
		return nil
	}
	return &GuardReport{
		Handoffs: t.silentWith.n, Undecided: t.undecided, Caught: t.caught.share(confidence), WronglyStopped: t.wrong.share(confidence),
		SilentWithout: t.silentBare.share(confidence), SilentWith: t.silentWith.share(confidence),
	}
}
