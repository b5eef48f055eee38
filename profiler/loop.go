package profiler

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fumbleprof/fumble/internal/store"
	"github.com/fumbleprof/fumble/internal/text/redact"
	"github.com/fumbleprof/fumble/internal/trial"
)

// Values of Report.Stopped.
const (
	stoppedInterrupted = "interrupted"
	stoppedDecided     = "decided"
	stoppedLimit       = "limit"
	stoppedFailing     = "failing"
)

// A run stops if it starts with this many trials that fail, or with this many that show nothing and may
// be spending unseen. A silent workflow gets longer, since it may just reach its edge rarely.
const (
	failingTrials = 5
	silentTrials  = 20
)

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
	redactor redact.Redactor
	// halted says that no further run of the workflow may start.
	halted  atomic.Bool
	retried atomic.Int64

	mu       sync.Mutex // guards the rest
	manifest Manifest
	voids    map[target]int
}

type result struct {
	number int
	stored bool
	scored *Scored // nil if the observed trial was not completed
	err    error
}

// loop keeps trials running until all are done or something stops the run. After a
// stop it still folds in the stored trials, so that the report covers the whole folder.
func (r *run) loop(parent context.Context) error {
	ctx, kill := context.WithCancel(parent)
	defer kill()
	defer trial.RemoveSpares()
	first, last := r.scorer.numbers()
	f := folder{run: r, next: first, total: last - first + 1, kill: kill, waiting: map[int]*Scored{}}
	for number := first; number <= min(last, first+failingTrials-1); number++ {
		f.first = append(f.first, number)
	}
	var stored []int
	if r.store != nil {
		stored = r.store.Numbers()
	}
	results, running, drain := make(chan result), 0, r.Drain
	for next := first; ; {
		if ctx.Err() != nil {
			r.halt(stoppedInterrupted)
		}
		for ; next <= last && running < r.width(); next++ {
			_, isStored := slices.BinarySearch(stored, next)
			if !isStored && r.halted.Load() {
				continue
			} else if !f.mayLaunch(next, isStored) {
				break
			}
			running, f.loading = running+1, f.loading+oneIf(isStored)
			go func(number int) {
				scored, err := r.pair(ctx, number)
				results <- result{number, isStored, scored, err}
			}(next)
		}
		if running == 0 {
			r.recheckCode()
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

// width is how many trials may run at once. Under --rate, each must be able to make
// a fair number of calls before its timeout, or waiting for its turn would fail it.
func (r *run) width() int {
	const calls = 20
	width := r.meter.width()
	if rate := r.meter.rate(); rate > 0 {
		width = int(min(float64(width), max(rate*r.scorer.config.Workflow.Timeout.Seconds()/calls, 1)))
	}
	return width
}

// halt stops launching. The first reason stands, until a gate is decided.
func (r *run) halt(why string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.halted.Swap(true) || why == stoppedDecided {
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
	total int
	kill  func()
	err   error
	// next and waiting put results back in launch order, for a gate that stops early.
	next    int
	waiting map[int]*Scored
	loading int // stored trials that are being read
	// These count the new trials until one is fruitful. A silent trial that ends in an instant has paid no model.
	failed, silent, instant int
	fruitful                bool
	first                   []int // those of the first trials that have not ended
}

// mayLaunch keeps a gate that stops early from spending while stored trials may
// decide it, or far beyond a slow trial that may.
func (f *folder) mayLaunch(number int, stored bool) bool {
	return f.summary.sequential == nil || number < f.next+2*f.Jobs && (stored || f.loading == 0)
}

func (f *folder) take(res result) {
	f.loading -= oneIf(res.stored)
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
	f.probe(res.scored)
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

// probe stops a run that only fails. Quick failures can overtake slow successes, so it waits for the first trials.
func (f *folder) probe(scored *Scored) {
	switch t := scored.Trial; {
	case t.Failure == "" && len(t.Calls)+len(t.Handoffs)+len(t.Outputs) > 0:
		f.fruitful = true
	case scored.stored:
	case t.Failure != "":
		f.failed++
	case t.End.Sub(t.Start) < time.Second:
		f.instant++
	default:
		f.silent++
	}
	f.first = slices.DeleteFunc(f.first, func(number int) bool { return number == scored.Trial.Number })
	failing := f.failed >= failingTrials && f.silent+f.instant == 0
	if !f.fruitful && len(f.first) == 0 && (failing || f.failed+f.silent >= max(silentTrials, f.instant)) {
		f.halt(stoppedFailing)
	}
}

func (f *folder) fold(scored *Scored) {
	f.summary.Add(scored)
	if scored.stored {
		f.meter.recall(scored.Trial.Calls)
	}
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
