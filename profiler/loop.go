package profiler

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fumbleprof/fumble/internal/store"
	"github.com/fumbleprof/fumble/internal/trial"
)

// Values of Report.Stopped.
const (
	stoppedInterrupted = "interrupted"
	stoppedDecided     = "decided"
	stoppedLimit       = "limit"
	stoppedFailing     = "failing"
)

// probeTrials is how many trials at the start must all fail, or show nothing, for the run to stop.
const probeTrials = 5

// A run is one call of Profile.
type run struct {
	Options
	scorer   *scorer
	summary  *Summary
	baseline *Report
	runner   trial.Runner
	store    *store.Run // nil if nothing is stored
	deck     *deck
	meter    *meter
	secrets  []string
	// halted says that no further run of the workflow may start.
	halted  atomic.Bool
	retried atomic.Int64

	mu       sync.Mutex // guards the rest
	manifest Manifest
	voids    map[target]int
}

type result struct {
	number int
	scored *Scored // nil if the observed trial was not completed
	err    error
}

// loop keeps trials running until all are done or something stops the run. After a
// stop it still folds in the stored trials, so that the report covers the whole folder.
func (r *run) loop(parent context.Context) error {
	ctx, kill := context.WithCancel(parent)
	defer kill()
	first, last := r.scorer.numbers()
	f := folder{run: r, next: first, first: first, total: last - first + 1, kill: kill, waiting: map[int]*Scored{}}
	var stored []int
	if r.store != nil {
		stored = r.store.Numbers()
	}
	results, running, drain := make(chan result), 0, r.Drain
	for next := first; ; {
		if ctx.Err() != nil {
			r.halt(stoppedInterrupted)
		}
		for ; next <= last && running < r.meter.width() && f.mayLaunch(next); next++ {
			if _, isStored := slices.BinarySearch(stored, next); isStored || !r.halted.Load() {
				running++
				go func(number int) {
					scored, err := r.pair(ctx, number)
					results <- result{number, scored, err}
				}(next)
			}
		}
		if running == 0 {
			return f.close()
		}
		select {
		case <-drain:
			drain = nil
			r.halt(stoppedInterrupted)
		case res := <-results:
			running--
			f.take(res)
		}
	}
}

// halt stops launching. The first reason stands.
func (r *run) halt(why string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.halted.Swap(true) {
		r.manifest.Stopped = why
	}
}

// remark adds a note to the manifest, and so to every report of the run.
func (r *run) remark(note string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.manifest.Notes, note) {
		r.manifest.Notes = append(r.manifest.Notes, note)
		r.note("%s", note)
	}
}

// A folder feeds results to the summary.
type folder struct {
	*run
	first, total int
	kill         func()
	err          error
	// next and waiting put results back in launch order, for a gate that stops early.
	next    int
	waiting map[int]*Scored
	// barren counts the first trials that failed or showed nothing, until any trial does neither.
	barren   int
	fruitful bool
}

// mayLaunch keeps a gate that stops early from spending far beyond a slow trial that may decide it.
func (f *folder) mayLaunch(number int) bool {
	return f.summary.sequential == nil || number < f.next+2*f.Jobs
}

func (f *folder) take(res result) {
	switch {
	case errors.Is(res.err, trial.ErrRefused):
		f.halt(stoppedLimit)
	case errors.Is(res.err, context.Canceled) || errors.Is(res.err, context.DeadlineExceeded):
		f.halt(stoppedInterrupted)
	case res.err != nil:
		f.fail(res.err)
	}
	if res.scored == nil {
		return
	}
	f.probe(res)
	sequential := f.summary.sequential
	if sequential == nil {
		f.fold(res.scored)
		return
	}
	f.waiting[res.number] = res.scored
	for ; f.waiting[f.next] != nil && !sequential.decided(); f.next++ {
		f.fold(f.waiting[f.next])
		delete(f.waiting, f.next)
	}
	if sequential.decided() {
		f.halt(stoppedDecided)
		f.kill()
	}
}

func (f *folder) fail(err error) {
	if f.err == nil {
		f.err = err
	}
	f.halt(stoppedInterrupted)
	f.kill()
}

func (f *folder) probe(res result) {
	t := res.scored.Trial
	if t.Failure == "" && len(t.Calls)+len(t.Handoffs)+len(t.Outputs) > 0 {
		f.fruitful = true
	} else if res.number < f.first+probeTrials && !res.scored.stored {
		f.barren++
	}
	// A workflow that succeeds in silence may just reach its edge rarely, so it gets longer.
	failing := f.barren == probeTrials && f.summary.report.Trials.Failed+oneIf(t.Failure != "") >= probeTrials
	if !f.fruitful && f.total > probeTrials && (failing || f.summary.report.Trials.Observed >= silentTrials) && !res.scored.stored {
		f.halt(stoppedFailing)
	}
}

// silentTrials is how many trials may pass with no call or tap at all. They may be spending on a model that fumble cannot see.
const silentTrials = 20

func (f *folder) fold(scored *Scored) {
	f.summary.Add(scored)
	if f.Progress != nil {
		f.Progress(f.summary.report.Trials.Observed, f.total)
	}
	if f.Each != nil && f.err == nil {
		if err := f.Each(scored); err != nil {
			f.fail(err)
		}
	}
}

func (f *folder) close() error {
	report := &f.summary.report
	report.Trials.Retried = int(f.retried.Load())
	if report.Trials.Observed == f.total && (f.manifest.Stopped == stoppedDecided || f.manifest.Stopped == stoppedFailing) {
		f.manifest.Stopped = ""
	}
	return f.err
}
