package run

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/inject"
	"github.com/fumbleprof/fumble/internal/judge"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/score"
	"github.com/fumbleprof/fumble/internal/text/redact"
	"github.com/fumbleprof/fumble/internal/trial"
	"github.com/fumbleprof/fumble/traces"
)

// An arm is one way to run each trial.
type arm struct {
	name    traces.Arm
	planned func(*plan.Plan) bool
	// announcement says how many such runs there may be.
	announcement string
	// repeats is the arm whose replies it is served, and prepare returns what is done to it. If that is nil it is not run.
	repeats traces.Arm
	prepare func(*Live, *score.Scored) trial.Intervention
	// failsByDesign says that a failure is no reason to retry.
	failsByDesign bool
}

// arms are run in this order.
var arms = []arm{
	{name: traces.Observed, planned: func(*plan.Plan) bool { return true }, announcement: "%d observed trials"},
	{
		name: traces.Injected, planned: func(p *plan.Plan) bool { return len(p.Targets) > 0 },
		announcement: "up to %d injected twins", repeats: traces.Observed, prepare: (*Live).inject,
	},
	{
		name: traces.Guarded, planned: func(p *plan.Plan) bool { return p.Guard },
		announcement: "%d guarded trials", repeats: traces.Observed, prepare: (*Live).guard, failsByDesign: true,
	},
}

// maxVoids is how many void twins in a row end the injection of an item.
const maxVoids = 20

type variantTarget struct {
	variant string
	plan.Target
}

// target picks a twin's by the trial's number.
func (r *Live) target(number int) plan.Target {
	return r.scorer.Targets[(number-1)%len(r.scorer.Targets)]
}

// inject returns nil if the twin's item did not arrive in the observed trial, or has been given up.
func (r *Live) inject(observed *score.Scored) trial.Intervention {
	s, target := r.scorer, r.target(observed.Trial.Number)
	at := slices.IndexFunc(observed.Handoffs, func(h score.ScoredHandoff) bool {
		edge, chosen := s.Contract(h.Edge)
		return chosen && edge.Edge == target.Edge && len(h.Items) > 0
	})
	r.mu.Lock()
	givenUp := r.voids[variantTarget{observed.Trial.Variant, target}] >= maxVoids
	r.mu.Unlock()
	if at < 0 || givenUp {
		return nil
	}
	h := observed.Handoffs[at]
	if s.Damage == nil {
		return r.restart(h, observed.Trial.Number)
	}
	item := slices.IndexFunc(h.Items, func(si score.ScoredItem) bool { return si.Item.Name == target.Item })
	if item < 0 || h.Items[item].Verdict != contract.Present {
		return nil
	}
	injector := &inject.Injector{Edge: h.Edge, Fault: s.Damage, Scope: inject.Scope(s.Scope), Judge: s.Rules, Seed: observed.Trial.Seed}
	// A twin loses one of an item's values. The record has a redacted one only as its stand-in, which no live trial holds.
	all := r.sought(h, observed.Trial.Number)
	own := slices.DeleteFunc(slices.Clone(all), func(it contract.Item) bool { return it.Name != target.Item || redact.Marked(it.Value) })
	if len(own) == 0 {
		return nil
	}
	injector.Item = own[int(observed.Trial.Seed)%len(own)]
	injector.Others = slices.DeleteFunc(all, func(it contract.Item) bool { return it.ID() == injector.Item.ID() })
	return trial.Inject(injector, observed.Trial, h.Items[item].Late)
}

// restart returns nil if no item arrived in the observed trial.
func (r *Live) restart(h score.ScoredHandoff, number int) trial.Intervention {
	if !slices.ContainsFunc(h.Items, func(si score.ScoredItem) bool { return si.Verdict == contract.Present }) {
		return nil
	}
	return trial.Restart(h.Edge, func(ctx context.Context, messages []traces.Message) bool {
		return slices.ContainsFunc(r.sought(h, number), func(item contract.Item) bool {
			return r.scorer.Rules.Find(ctx, item, messages).Verdict == contract.Present
		})
	})
}

// until returns nil unless observed trials are to end at their edges.
func (r *Live) until() trial.Intervention {
	if !r.scorer.UntilEdge {
		return nil
	}
	edges := map[traces.Edge]bool{}
	for _, e := range r.scorer.Chosen {
		edges[e.Edge.Edge] = true
	}
	return trial.Until(edges)
}

// required fills an edge's items from the case itself, since an intervention meets text that is not redacted.
func (r *Live) required(edge traces.Edge, number int) []contract.Item {
	var values map[string]string
	if c := r.deck.Deal(number); c != nil {
		values = c.Values
	}
	return r.scorer.Config.Required(edge, values)
}

// sought returns the required items, with the values that each with `every` had at an observed handoff.
func (r *Live) sought(h score.ScoredHandoff, number int) []contract.Item {
	all := slices.DeleteFunc(r.required(h.Edge, number), func(item contract.Item) bool { return item.Every != "" })
	for _, si := range h.Items {
		for _, value := range si.Values {
			all = append(all, value.Item)
		}
	}
	return all
}

// requiredNow does so for a handoff as it happens.
func (r *Live) requiredNow(ctx context.Context, edge traces.Edge, number int, source trial.Source) (all []contract.Item) {
	for _, item := range r.required(edge, number) {
		if item.Every == "" {
			all = append(all, item)
		} else {
			all = append(all, item.Each(ctx, source(item.In))...)
		}
	}
	return all
}

// countVoid gives up an item whose twins keep coming out void. Call it with the lock held.
func (r *Live) countVoid(twin *score.ScoredTwin) {
	switch target := (variantTarget{twin.Trial.Variant, r.target(twin.Trial.Number)}); {
	case r.voids[target] >= maxVoids:
	case twin.Void == "":
		delete(r.voids, target)
	default:
		r.voids[target]++
		if r.voids[target] == maxVoids {
			where := strings.TrimSpace(target.variant + " " + target.Edge.String())
			r.remark("%s: stopped injecting %s after %d void twins in a row: %s", where, cmp.Or(target.Item, traces.Restart), maxVoids, twin.Void)
		}
	}
}

// restore returns each required item that a handoff does not plainly hold, with a claim that its rule accepts.
func (r *Live) restore(number int) func(context.Context, traces.Handoff, trial.Source) []contract.Item {
	return func(ctx context.Context, h traces.Handoff, source trial.Source) (lacking []contract.Item) {
		holds := func(messages []traces.Message, item contract.Item) bool {
			return r.scorer.Rules.Find(ctx, item, messages).Verdict == contract.Present
		}
		for _, item := range r.requiredNow(ctx, h.Edge, number, source) {
			if holds(h.Received, item) {
				continue
			}
			words, plain := item.Claim, item
			plain.Assumed = false
			if item.Match != nil && !holds([]traces.Message{traces.Say(traces.User, words)}, plain) {
				words = strings.TrimPrefix(words+": "+item.Match[0], ": ")
			}
			if item.Assumed {
				words = "Unverified: " + words
			}
			item.Claim = strings.TrimSuffix(words, ".") + "."
			lacking = append(lacking, item)
		}
		return lacking
	}
}

// guard makes the same check as `fumble guard`.
func (r *Live) guard(observed *score.Scored) trial.Intervention {
	return trial.Guard(func(ctx context.Context, h traces.Handoff, source trial.Source) (checked bool, gaps string) {
		edge, chosen := r.scorer.Contract(h.Edge)
		items := r.requiredNow(ctx, h.Edge, observed.Trial.Number, source)
		if !chosen || len(items) == 0 {
			return false, ""
		}
		var restater *judge.Restater
		if edge.Restate {
			restater = r.restater
		}
		return true, judge.Check(ctx, items, h.Received, r.scorer.Rules, restater).String()
	})
}
