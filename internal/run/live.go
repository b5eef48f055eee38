package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fumbleprof/fumble/internal/judge"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/score"
	"github.com/fumbleprof/fumble/internal/store"
	"github.com/fumbleprof/fumble/internal/text/redact"
	"github.com/fumbleprof/fumble/internal/trial"
	"github.com/fumbleprof/fumble/internal/wire/proxy"
)

// Options say how a live run is carried out. Those that share a name are as in profiler.Options.
type Options struct {
	Workflow    trial.Func
	Upstream    map[string]string
	Jobs        int
	RunDir      string
	RetryFailed bool
	Drain       <-chan struct{}
	TrialEnv    func(number int) []string
	Note        func(format string, args ...any)
	// TryWarm has trials start cold, and one of them run warm as well if the config says `warm`.
	TryWarm bool
}

// A Live run plays the workflow. Call Resume if it is to go on with a stored run, then Start, Pin and Play, and Close.
type Live struct {
	Options
	scorer    *score.Scorer
	arms      []arm
	runners   map[string]*trial.Runner // by variant
	retried   atomic.Int64
	store     *store.Run // nil if nothing is stored
	resumed   bool
	ungraded  sync.Once // the first such trial is told at once, so that the run can be stopped
	triedWarm sync.Once
	warm      plan.Warm
	// endedBefore is when a resumed run had ended, if it had run its course.
	endedBefore time.Time
	ranAny      atomic.Bool
	// mayCallNoModel says that the workflow is scripted, or has run under its limits before.
	mayCallNoModel bool
	deck           plan.Deck
	meter          *meter
	redactor       redact.Redactor
	restater       *judge.Restater // set only for guarded trials that restate

	// alone is held for reading by each run of the workflow, and for writing by one that needs every descriptor.
	alone sync.RWMutex

	mu       sync.Mutex // guards the rest
	manifest plan.Manifest
	voids    map[variantTarget]int
	probe    probe
}

// Start checks all that can be checked before anything is spent or written, and returns what Pin is to pin.
func (r *Live) Start(ctx context.Context, s *score.Scorer) (_ plan.Manifest, err error) {
	r.scorer, r.redactor, r.voids = s, s.Config.Redactor(), map[variantTarget]int{}
	r.arms = slices.DeleteFunc(slices.Clone(arms), func(a arm) bool { return !a.planned(s.Plan) })
	r.mayCallNoModel = s.Config.Workflow.Scripted || r.store != nil && r.manifest.Stopped != plan.StoppedLimit
	connections := r.fitJobs()
	r.meter = &meter{Settings: s.Settings, prices: s.Config.Prices, jobs: r.Jobs, allowed: float64(r.Jobs), firstCall: make(chan struct{})}
	if s.Judges.Spending != nil {
		s.Judges.Spending.Meter = r.meter
	}
	if r.Upstream == nil {
		r.Upstream = s.Config.Upstream
	}
	r.runners = map[string]*trial.Runner{}
	for _, variant := range s.Forms() {
		runner, err := trial.Start(s.Config, s.Config.Variant(variant), r.reference(), trial.Options{
			Options:  proxy.Options{Upstream: r.Upstream, Meter: r.meter, Connections: connections},
			Workflow: r.Workflow, SideBySide: r.Jobs > 1, Note: r.Note,
		})
		if err != nil {
			return plan.Manifest{}, err
		}
		r.runners[variant] = runner
	}
	if err := r.checkLimits(); err != nil {
		return plan.Manifest{}, err
	}
	r.deck.Seed = s.Seed
	if r.deck.Cases, err = s.Config.LoadCases(); err != nil {
		return plan.Manifest{}, err
	}
	if s.Guard && slices.ContainsFunc(s.Chosen, func(e plan.Edge) bool { return e.Restate }) {
		r.restater, err = judge.NewRestater(s.Config, nil)
	}
	if err == nil {
		err = s.Judges.Start(ctx)
	}
	return s.Manifest(r.deck.Cases), err
}

func (r *Live) reference() *trial.Runner { return r.runners[r.scorer.Forms()[0]] }

// Close releases the judges, the proxy and the run's folder.
func (r *Live) Close() {
	if r.scorer != nil {
		r.scorer.Judges.Close()
	}
	for _, runner := range r.runners {
		runner.Close()
	}
	if r.store != nil {
		_ = r.store.Close() // each trial was written as it ended
	}
}

// Play keeps trials running until all are done or something stops the run. After a stop
// it still folds in the stored trials, so that the report covers the whole folder.
func (r *Live) Play(ctx context.Context, fold Fold) (Account, error) {
	first, last := r.scorer.Numbers()
	r.probe.await(first, last)
	l := loop{fold: fold, width: r.width, widened: r.meter.firstCall, sequential: r.scorer.StopEarly}
	if l.sequential {
		l.window = 2 * r.Jobs
	}
	err := l.run(ctx, func(yield func(job) bool) {
		for number := first; number <= last; number++ {
			stored := r.store != nil && r.store.Has(number)
			play := func(ctx context.Context) (*score.Scored, error) { return r.play(ctx, number) }
			if (stored || !r.halted(ctx)) && !yield(job{play, !stored}) {
				return
			}
		}
	})
	switch {
	case fold.Decided():
		r.halt(plan.StoppedDecided)
	case r.halted(ctx) || err != nil:
		r.halt(plan.StoppedInterrupted)
	}
	account, saveErr := r.finish(last-first+1, l.folded)
	return account, errors.Join(err, saveErr)
}

// width is how many trials may run at once. Under --rate, each must be able to make
// a fair number of calls before its timeout, or waiting for its turn would fail it.
func (r *Live) width() int {
	const calls = 20
	if r.unproven() {
		return 1
	}
	width := r.meter.width()
	if rate := r.meter.rate(); rate > 0 {
		width = int(min(float64(width), max(rate*r.scorer.Config.Workflow.Timeout.Seconds()/calls, 1)))
	}
	return width
}

// halt stops launching. The first reason stands, until a gate is decided.
func (r *Live) halt(why string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.manifest.Stopped == "" || why == plan.StoppedDecided {
		r.manifest.Stopped = why
	}
}

func (r *Live) interrupted(ctx context.Context) bool {
	select {
	case <-r.Drain:
		return true
	default:
		return ctx.Err() != nil
	}
}

// halted reports whether no further run of the workflow may start.
func (r *Live) halted(ctx context.Context) bool {
	if r.interrupted(ctx) {
		r.halt(plan.StoppedInterrupted)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.manifest.Stopped != ""
}

// upstreams lists the servers that the workflow's model calls may reach.
func (r *Live) upstreams() []proxy.Upstream {
	if r.scorer.Config.Workflow.BuiltIn {
		return nil
	}
	var all []proxy.Upstream
	for _, variant := range r.scorer.Forms() {
		for _, upstream := range r.runners[variant].Proxy().Upstreams() {
			upstream.Address = r.redactor.Credentials(upstream.Address)
			if !slices.Contains(all, upstream) {
				all = append(all, upstream)
			}
		}
	}
	return all
}

// Announce says what the run is about to do.
func (r *Live) Announce() {
	first, last := r.scorer.Numbers()
	trials := last - first + 1
	var parts []string
	for _, a := range r.arms {
		parts = append(parts, fmt.Sprintf(a.announcement, trials))
	}
	if r.scorer.StopEarly {
		parts = append(parts, "or fewer once the gate is decided")
	}
	forms := len(r.scorer.Forms())
	if forms > 1 {
		parts = append(parts, fmt.Sprintf("in each of %d variants", forms))
	}
	r.Note("%s: at most %d runs of the workflow, %d at a time", strings.Join(parts, ", "), trials*len(r.arms)*forms, min(r.Jobs, trials))
	for _, upstream := range r.upstreams() {
		r.Note("%s", upstream)
	}
	if r.resumed {
		r.Note("resuming with %d trials stored, of a run from %s", len(r.store.Numbers()), r.manifest.Started.Format(time.DateOnly))
	}
}
