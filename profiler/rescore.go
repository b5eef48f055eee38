package profiler

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/fumbleprof/fumble/internal/judge"
	"github.com/fumbleprof/fumble/internal/store"
	"github.com/fumbleprof/fumble/traces"
)

// Rescore reports on a stored run, or on the shards of one, without calling any agent.
// It uses the run's own config and settings, unless the options give a config, edges,
// confidence, thresholds or a baseline.
func Rescore(ctx context.Context, dirs []string, o Options) (*Report, error) {
	runs, manifests, err := openRuns(dirs)
	for _, run := range runs {
		defer run.Close()
	}
	if err != nil {
		return nil, usageError{err}
	}
	own := manifests[0].Settings
	stored := o.Config == "" && o.ConfigText == ""
	if stored {
		o.Config, o.ConfigText = "the run's config", manifests[0].Config
	}
	own.Baseline = "" // its folder may be gone, and the run must still open
	o.Settings = rejudged(own, o.Settings)
	o.Shard, o.Shards, o.Items = 0, 0, nil
	if own.StopEarly && (!sameGate(own, o.Settings) || !slices.Equal(own.Edges, o.Edges)) {
		return nil, usagef("%s stopped early, so its gate holds only for its own edges, threshold and confidence; drop the flag, or start a new run", dirs[0])
	}
	p, err := o.plan()
	if err != nil {
		return nil, err
	}
	if stored {
		if err := checkStoredJudge(p.config.Judge, manifests[0]); err != nil {
			return nil, err
		}
	}
	baseline, err := loadBaseline(ctx, p)
	if err != nil {
		return nil, err
	}
	summary := newSummary(p)
	describeRuns(&summary.report, runs, manifests)
	if err := summary.fold(ctx, storedPairs(runs), o); err != nil {
		return nil, err
	}
	report := summary.Report()
	if baseline != nil && report.Verdict != Unmeasured {
		report.against(baseline)
	}
	return report, nil
}

// Audit reports on trials that were recorded elsewhere. It injects nothing.
func Audit(ctx context.Context, trials iter.Seq2[*traces.Trial, error], o Options) (*Report, error) {
	o.NoInject = true
	c, err := o.loadConfig()
	if err != nil {
		return nil, err
	}
	for i := range c.Edges {
		c.Edges[i].MinDetection = nil // a trace has no twins to gate on
	}
	p, err := newPlan(c, o.Settings)
	if err != nil {
		return nil, err
	}
	summary, redactor := newSummary(p), c.Redactor()
	err = summary.fold(ctx, func(yield func(pair, error) bool) {
		for t, err := range trials {
			if err == nil {
				t = judge.Redacted(t, redactor, c.Items)
			}
			if !yield(pair{observed: t}, err) {
				return
			}
		}
	}, o)
	if err != nil {
		return nil, err
	}
	return summary.Report(), nil
}

// rejudged returns a run's settings with those given that only change how it is judged.
func rejudged(own, given Settings) Settings {
	own.Confidence, own.Baseline = cmp.Or(given.Confidence, own.Confidence), cmp.Or(given.Baseline, own.Baseline)
	own.MaxLoss, own.MinDetection = cmp.Or(given.MaxLoss, own.MaxLoss), cmp.Or(given.MinDetection, own.MinDetection)
	if given.Edges != nil {
		own.Edges = given.Edges
	}
	return own
}

func sameGate(a, b Settings) bool {
	return a.Confidence == b.Confidence && (a.MaxLoss == b.MaxLoss || a.MaxLoss != nil && b.MaxLoss != nil && *a.MaxLoss == *b.MaxLoss)
}

// A pair is an observed trial with those that repeat it, if any do.
type pair struct{ observed, twin, guarded *traces.Trial }

func storedPairs(runs []*store.Run) iter.Seq2[pair, error] {
	return func(yield func(pair, error) bool) {
		for _, run := range runs {
			for _, number := range run.Numbers() {
				var p pair
				var err error
				if p.observed, err = run.Load(number, traces.Observed); err == nil {
					p.twin, err = run.Load(number, traces.Injected)
				}
				if err == nil {
					p.guarded, err = run.Load(number, traces.Guarded)
				}
				if err != nil {
					err = usageError{err}
				}
				if !yield(p, err) {
					return
				}
			}
		}
	}
}

// fold scores pairs side by side, since a model judge may be slow, and adds them in their order.
func (s *Summary) fold(ctx context.Context, pairs iter.Seq2[pair, error], o Options) error {
	scorer, err := newScorer(s.plan)
	if err != nil {
		return err
	}
	var queue []chan *Scored
	add := func() error {
		scored := <-queue[0]
		queue = queue[1:]
		if q := s.sequential; q != nil && (q.decided() || scored.Trial.Number != s.report.Trials.Observed+1) {
			return nil // beyond the verdict, or beyond a trial that is not there
		}
		if s.Add(scored); o.Each != nil {
			return o.Each(scored)
		}
		return nil
	}
	for p, err := range pairs {
		if err = cmp.Or(err, ctx.Err()); err == nil && len(queue) >= cmp.Or(o.Jobs, defaultJobs()) {
			err = add()
		}
		if err != nil {
			return err
		}
		done := make(chan *Scored, 1)
		queue = append(queue, done)
		go func() {
			reading := scorer.read(ctx, p.observed)
			scored := reading.score()
			if p.twin != nil && p.twin.Injection != nil {
				scored.Twin = reading.scoreTwin(ctx, p.twin)
			}
			if scored.Guarded = p.guarded; p.guarded != nil {
				scored.guarded = reading.scoreGuarded(ctx, p.guarded)
			}
			done <- scored
		}()
	}
	for len(queue) > 0 {
		if err := add(); err != nil {
			return err
		}
	}
	return ctx.Err()
}
