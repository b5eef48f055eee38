package profiler

import (
	"context"
	"fmt"
	"slices"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/inject"
	"github.com/fumbleprof/fumble/internal/judge"
	"github.com/fumbleprof/fumble/internal/trial"
	"github.com/fumbleprof/fumble/traces"
)

// maxVoids is how many void twins in a row end the injection of an item.
const maxVoids = 20

// pair loads or runs one observed trial and then its twin. It returns what it has, even with an error.
func (r *run) pair(ctx context.Context, number int) (*Scored, error) {
	spec := trial.Spec{Number: number, Arm: traces.Observed, Seed: r.scorer.trialSeed(number), Case: r.deck.deal(number)}
	observed, err := r.obtain(ctx, spec, true)
	if observed.stored == nil {
		return nil, err
	}
	// Scoring outlives an interrupt, so that what was paid for is reported.
	calm := context.WithoutCancel(ctx)
	reading := r.scorer.read(calm, observed.stored)
	scored := reading.score()
	scored.stored = observed.raw == nil
	if observed.retried || r.store != nil && r.store.Retried[number] {
		r.retried.Add(1)
	}

	var aim target
	spec.Arm, spec.Observed, spec.Replay = traces.Injected, observed.stored, !r.scorer.NoReplay
	if observed.raw != nil {
		spec.Observed = observed.raw
	}
	aim, spec.Injector = r.aim(scored)
	twin, err := r.obtain(ctx, spec, scored.stored)
	if twin.stored != nil {
		scored.Twin = reading.scoreTwin(calm, twin.stored)
		r.countVoid(aim, scored.Twin.Void)
		if twin.retried && !observed.retried && !r.store.Retried[number] {
			r.retried.Add(1)
		}
	}
	if !r.scorer.Guard || err != nil {
		return scored, err
	}
	spec.Arm, spec.Injector, spec.Guard = traces.Guarded, nil, r.guard(scored.Trial.Values)
	guarded, err := r.obtain(ctx, spec, scored.stored)
	if scored.Guarded = guarded.stored; scored.Guarded != nil {
		scored.guarded = reading.scoreGuarded(calm, scored.Guarded)
	}
	return scored, err
}

// An obtained trial is in the form that is stored and scored. If it was run just now, raw is its unredacted form.
type obtained struct {
	stored, raw *traces.Trial
	retried     bool
}

// obtain returns the stored trial, if reuse allows and there is one, and otherwise runs it.
func (r *run) obtain(ctx context.Context, spec trial.Spec, reuse bool) (o obtained, err error) {
	if reuse && r.store != nil {
		if o.stored, err = r.store.Load(spec.Number, spec.Arm); err != nil {
			return o, err
		}
	}
	wanted := spec.Arm != traces.Injected || spec.Injector != nil
	// A guarded trial fails whenever the guard stops it, which is no reason to retry.
	if o.stored != nil && (!r.RetryFailed || o.stored.Failure == "" || spec.Arm == traces.Guarded) || !wanted || r.halted.Load() {
		return o, nil
	}
	if r.TrialEnv != nil {
		spec.Env = r.TrialEnv(spec.Number)
	}
	if r.meter.spent() != nil {
		return o, trial.ErrRefused
	}
	raw, secrets, err := r.runner.Run(ctx, spec)
	if err != nil {
		return o, err
	}
	redacted := judge.Redacted(raw, r.redactor.With(secrets...), r.scorer.config.Items)
	if r.store != nil {
		if err := r.store.Append(redacted); err != nil {
			return o, fmt.Errorf("cannot store trial %d: %w", spec.Number, err)
		}
	}
	return obtained{redacted, raw, o.stored != nil}, nil
}

// aim picks the twin's target by the trial's number. The injector is nil if that item
// did not arrive in the observed trial, or has been given up.
func (r *run) aim(scored *Scored) (target, *inject.Injector) {
	p, t := r.scorer.plan, scored.Trial
	if len(p.targets) == 0 {
		return target{}, nil
	}
	aim := p.targets[(t.Number-1)%len(p.targets)]
	at := slices.IndexFunc(scored.Handoffs, func(h ScoredHandoff) bool {
		governing, chosen := p.governing(h.Edge)
		return chosen && governing.Edge == aim.edge
	})
	r.mu.Lock()
	givenUp := r.voids[aim] >= maxVoids
	r.mu.Unlock()
	if at < 0 || givenUp {
		return aim, nil
	}
	h := scored.Handoffs[at]
	if !slices.ContainsFunc(h.Items, func(si ScoredItem) bool {
		return si.Item.Name == aim.item && si.Verdict == contract.Present && !si.Late
	}) {
		return aim, nil
	}
	injector := &inject.Injector{Edge: h.Edge, Fault: p.fault, Scope: inject.Scope(p.Scope), Judge: r.scorer.rules, Seed: t.Seed}
	for _, si := range h.Items {
		if si.Item.Name == aim.item {
			injector.Item = si.Item
		} else {
			injector.Others = append(injector.Others, si.Item)
		}
	}
	return aim, injector
}

func (r *run) countVoid(aim target, void string) {
	r.mu.Lock()
	if void != "" {
		increment(&r.voids, aim)
	} else if r.voids[aim] < maxVoids {
		delete(r.voids, aim)
	}
	givenUp := void != "" && r.voids[aim] == maxVoids
	r.mu.Unlock()
	if givenUp {
		r.remark(fmt.Sprintf("%s: stopped injecting %s after %d void twins in a row: %s", aim.edge, aim.item, maxVoids, void))
	}
}
