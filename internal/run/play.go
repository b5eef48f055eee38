package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/judge"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/score"
	"github.com/fumbleprof/fumble/internal/trial"
	"github.com/fumbleprof/fumble/internal/trial/proc"
	"github.com/fumbleprof/fumble/internal/wire/proxy"
	"github.com/fumbleprof/fumble/traces"
)

// A playing is one variant of one trial on its way through the arms.
type playing struct {
	number  int
	variant string
	// reference is the first variant's, and nil in that one.
	reference *playing
	card      *score.Card
	// records holds each arm as it is stored and scored, and raw those that were run just now, as they happened.
	records, raw map[traces.Arm]*traces.Trial
	retried      bool
}

// play loads or runs a trial in each variant, one after another, and scores it.
func (r *Live) play(ctx context.Context, number int) (_ *score.Scored, err error) {
	scoring, cancel := outlast(ctx, grace)
	defer cancel()
	var stored []*traces.Trial
	if r.store != nil && r.store.Has(number) {
		if stored, err = r.store.Load(number); err != nil {
			return nil, err
		}
	}
	var reference *playing
	retried := stored != nil && r.store.Retried[number]
	for _, variant := range r.scorer.Forms() {
		p := &playing{number: number, variant: variant, reference: reference}
		p.load(stored)
		for _, a := range r.arms {
			if err == nil && r.wants(a, p) && !r.halted(ctx) {
				err = r.performPatiently(ctx, a, p)
			}
			if !p.score(scoring, r.scorer, a) {
				break
			}
		}
		switch {
		case p.card == nil && reference == nil:
			return nil, err
		case p.card == nil:
			continue
		case reference == nil:
			reference = p
		default:
			reference.card.Variants = append(reference.card.Variants, p.card.Scored)
		}
		retried = retried || p.retried
		r.learn(p)
	}
	if retried {
		r.retried.Add(1)
	}
	return reference.card.Scored, err
}

func (p *playing) load(stored []*traces.Trial) {
	p.records, p.raw = map[traces.Arm]*traces.Trial{}, map[traces.Arm]*traces.Trial{}
	for _, t := range stored {
		if t.Variant == p.variant {
			p.records[t.Arm] = t
		}
	}
}

// score adds an arm to the card, and reports whether there is one: with no observed trial there is not.
func (p *playing) score(ctx context.Context, s *score.Scorer, a arm) bool {
	switch t := p.records[a.name]; {
	case t == nil:
	case p.card == nil:
		p.card = s.Score(ctx, t)
	default:
		p.card.Add(t)
	}
	return p.card != nil
}

// latest returns an arm as it happened if it was run just now, and else as it is stored.
func (p *playing) latest(arm traces.Arm) *traces.Trial { return cmp.Or(p.raw[arm], p.records[arm]) }

// wants reports whether an arm is still to run. A twin that failed after its fault has its outcome, which is not rolled again.
func (r *Live) wants(a arm, p *playing) bool {
	stored := p.records[a.name]
	if stored == nil {
		return true
	}
	if !r.RetryFailed || stored.Failure == "" || a.failsByDesign {
		return false
	}
	if stored.Injection == nil || stored.Injection.At.IsZero() {
		return true
	}
	p.card.Add(stored)
	return p.card.Twin.Outage
}

// keepsVerdicts reports whether a retry gave each handoff that the failed trial had decided the same verdict.
func (r *Live) keepsVerdicts(ctx context.Context, failed, retry *traces.Trial) bool {
	verdicts := map[traces.Edge][]contract.Verdict{}
	for _, h := range r.scorer.Score(ctx, retry).Handoffs {
		verdicts[h.Edge] = append(verdicts[h.Edge], h.Verdict)
	}
	for _, h := range r.scorer.Score(ctx, failed).Handoffs {
		var again contract.Verdict
		if rest := verdicts[h.Edge]; len(rest) > 0 {
			again, verdicts[h.Edge] = rest[0], rest[1:]
		}
		if isDecided := h.Verdict == contract.Present || h.Verdict == contract.Missing; isDecided && again != h.Verdict {
			return false
		}
	}
	return true
}

// wasInterrupted reports whether a failure came with a signal to the run, which may have reached the trial first.
func (r *Live) wasInterrupted(ctx context.Context, t *traces.Trial) bool {
	const lag = 200 * time.Millisecond
	if t.Failure == "" {
		return false
	}
	var wait time.Duration
	if proc.BySignal(t.Failure) {
		wait = lag
	}
	select {
	case <-r.Drain:
	case <-ctx.Done():
	case <-time.After(wait):
	}
	return r.interrupted(ctx)
}

// performPatiently runs an arm again, by itself, if fumble ran out of file descriptors. That is no failed trial.
func (r *Live) performPatiently(ctx context.Context, a arm, p *playing) error {
	r.alone.RLock()
	err := r.perform(ctx, a, p)
	if errors.Is(err, trial.ErrNotWarm) {
		err = r.perform(ctx, a, p)
	}
	r.alone.RUnlock()
	if !proxy.OutOfFiles(err) {
		return err
	}
	r.Note("out of file descriptors, so trial %d starts again, and %d run at a time", p.number, r.meter.halveJobs())
	r.alone.Lock()
	defer r.alone.Unlock()
	if err = r.perform(ctx, a, p); proxy.OutOfFiles(err) {
		return fmt.Errorf("fumble has too few file descriptors for one trial; raise `ulimit -n`: %w", err)
	}
	return err
}

// perform runs one arm and stores it. A limit or an interrupt halts the run, and is no error.
func (r *Live) perform(ctx context.Context, a arm, p *playing) error {
	spec := trial.Spec{Number: p.number, Arm: a.name, Seed: r.scorer.TrialSeed(p.number), Case: r.deck.Deal(p.number)}
	spec.Replay, spec.Intervention, spec.Cold = !r.scorer.NoReplay, r.until(), r.TryWarm
	if p.reference != nil {
		spec.Shares = p.reference.latest(a.name)
	}
	if r.scorer.Config.Variant(p.variant).Restore != nil {
		spec.Restore = r.restore(p.number)
	}
	if a.repeats != "" {
		spec.Repeats, spec.RepeatsStored = p.latest(a.repeats), p.raw[a.repeats] == nil
		spec.Intervention = a.prepare(r, p.card.Scored)
		if spec.Intervention == nil {
			return nil
		}
	}
	if r.TrialEnv != nil {
		spec.Env = r.TrialEnv(p.number)
	}
	if r.meter.spent() != nil {
		r.halt(plan.StoppedLimit)
		return nil
	}
	r.ranAny.Store(true)
	raw, credentials, err := r.runners[p.variant].Run(ctx, spec)
	switch {
	case errors.Is(err, trial.ErrRefused):
		r.halt(plan.StoppedLimit)
		return nil
	case err != nil && ctx.Err() != nil:
		return nil
	case errors.As(err, new(proxy.UnsafeError)):
		return plan.Usage(errors.New(r.redactor.Text(err.Error())))
	case err != nil:
		return err
	}
	if r.wasInterrupted(ctx, raw) {
		return nil
	}
	record := judge.Redacted(raw, r.redactor.With(credentials...), r.scorer.Config.Items)
	if failed := p.records[a.name]; failed != nil && a.repeats == "" && !r.keepsVerdicts(ctx, failed, record) {
		r.Note("trial %d stays failed, since its retry changed a handoff that was already decided", p.number)
		return nil
	}
	if r.store != nil {
		if err := r.store.Append(record); err != nil {
			return fmt.Errorf("cannot store trial %d: %w", p.number, err)
		}
	}
	p.retried = p.retried || p.records[a.name] != nil
	if a.repeats == "" {
		clear(p.records) // they repeat the trial that this one replaces
	}
	p.records[a.name], p.raw[a.name] = record, raw
	return cmp.Or(r.checkFirstTrial(raw), r.tryWarm(ctx, spec, raw))
}

// tryWarm repeats the first trial that ended well as a warm one, if it is asked to.
func (r *Live) tryWarm(ctx context.Context, spec trial.Spec, cold *traces.Trial) (err error) {
	if !r.TryWarm || !r.scorer.Config.Workflow.Warm || cold.Failure != "" || len(cold.Calls)+len(cold.Handoffs) == 0 {
		return nil
	}
	r.triedWarm.Do(func() {
		// Only a config with a contract has been seen by the user, who could name tools in `stop_at`.
		r.warm.Difference, err = r.reference().TryWarm(ctx, spec, cold, r.scorer.HasContract())
		r.warm.Difference, r.warm.Agrees = r.redactor.Text(r.warm.Difference), err == nil && r.warm.Difference == ""
	})
	return err
}

// learn takes from a finished trial what bears on the rest of the run.
func (r *Live) learn(p *playing) {
	observed, stored := p.card.Trial, p.raw[traces.Observed] == nil
	if stored {
		r.meter.recall(observed.Calls)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if g := observed.Grade; g != nil && g.Doubt != "" && !stored {
		r.ungraded.Do(func() { r.Note("trial %d has no grade, and none can be given later: %s", p.number, g.Doubt) })
	}
	if p.card.Twin != nil {
		r.countVoid(p.card.Twin)
	}
	if p.reference == nil && r.probe.hopeless(observed, stored) {
		r.manifest.Stopped = cmp.Or(r.manifest.Stopped, plan.StoppedFailing)
	}
}
