// Package run takes trials through scoring to a fold. Live trials, stored ones and those recorded
// elsewhere are three sources for one loop. A live run also meters, stores and resumes its trials.
package run

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/score"
	"github.com/fumbleprof/fumble/internal/text"
)

// grace is how long scoring may go on after a run is killed, so that what was paid for is reported.
// Then a judge is cut off, and after as long again, work that cannot be stopped is left behind.
const grace = 2 * time.Second

// A Fold sums up scored trials, one at a time.
type Fold interface {
	Add(*score.Scored) error
	// Decided reports whether a gate that stops early has its verdict.
	Decided() bool
}

// An Account is what a source knows of its trials beyond their verdicts.
type Account struct {
	Runs                   []plan.Manifest
	Planned, Done, Retried int
	Stopped                string
	Warnings               []string
	// Limit is the one that stopped a live run. GaveUp says that its first trials did, by showing nothing.
	Limit  error
	GaveUp bool
}

// A job brings one trial's arms together and scores them. It may return what it has with an error.
type job struct {
	do func(context.Context) (*score.Scored, error)
	// spends says that the job runs the workflow, where others only read.
	spends bool
}

type result struct {
	job
	position int
	scored   *score.Scored
	err      error
}

// A loop does jobs side by side, since workflows and model judges are slow, and folds their results.
type loop struct {
	fold  Fold
	width func() int
	// widened is closed when width has grown with no job having ended. It may be nil.
	widened <-chan struct{}
	// window, if set, has results folded in the order that their jobs came, and
	// is how far jobs may run ahead of a slow one.
	window int
	// sequential is for a gate that stops early. Its error rates hold only for trials 1, 2, 3 and so on with no gap.
	sequential bool

	results                 chan result
	waiting                 map[int]result
	launched, taken, folded int
	running, reading        int
	err                     error
}

// run ends after the last job, at the first error, or once the fold is decided.
func (l *loop) run(ctx context.Context, jobs iter.Seq[job]) error {
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	patience, giveUp := outlast(ctx, 2*grace)
	defer giveUp()
	l.results, l.waiting = make(chan result), map[int]result{}
	await := func(enough func() bool) {
		for !enough() && patience.Err() == nil {
			select {
			case res := <-l.results:
				l.take(res)
			case <-l.widened:
				l.widened = nil
			case <-patience.Done():
			}
			if l.over() {
				kill()
			}
		}
	}
	for next := range jobs {
		await(func() bool { return l.over() || l.hasRoom(next) })
		if l.over() || patience.Err() != nil {
			break
		}
		l.launch(ctx, next, patience.Done())
	}
	await(func() bool { return l.running == 0 })
	return l.err
}

// outlast returns a context that ends some time after its parent does.
func outlast(parent context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(by, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}

func (l *loop) over() bool { return l.err != nil || l.fold.Decided() }

func (l *loop) hasRoom(next job) bool {
	tooFarAhead := l.window > 0 && l.launched-l.taken >= l.window
	// Nothing is spent while stored trials may yet decide the gate.
	premature := l.sequential && next.spends && l.reading > 0
	return l.running < l.width() && !tooFarAhead && !premature
}

func (l *loop) launch(ctx context.Context, next job, abandoned <-chan struct{}) {
	res := result{job: next, position: l.launched}
	l.launched, l.running = l.launched+1, l.running+1
	if !next.spends {
		l.reading++
	}
	go func() {
		res.scored, res.err = next.do(text.WithCache(ctx))
		select {
		case l.results <- res:
		case <-abandoned:
		}
	}()
}

func (l *loop) take(res result) {
	l.running--
	if !res.spends {
		l.reading--
	}
	if l.window == 0 {
		res.position = l.taken
	}
	l.waiting[res.position] = res
	for res, ok := l.waiting[l.taken]; ok; res, ok = l.waiting[l.taken] {
		delete(l.waiting, l.taken)
		l.taken++
		if l.counts(res.scored) {
			l.folded++
			res.err = cmp.Or(res.err, l.fold.Add(res.scored))
		}
		l.err = cmp.Or(l.err, res.err)
	}
}

func (l *loop) counts(scored *score.Scored) bool {
	return scored != nil && !l.over() && (!l.sequential || scored.Trial.Number == l.folded+1)
}
