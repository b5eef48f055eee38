package main

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
)

// progress shows a bar on a terminal, and keeps notes from being written over it.
type progress struct {
	cmd *cobra.Command
	mu  sync.Mutex
	bar *progressbar.ProgressBar
}

func newProgress(cmd *cobra.Command) *progress { return &progress{cmd: cmd} }

func (p *progress) update(done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if stderr := p.cmd.ErrOrStderr(); p.bar == nil && done == 1 && isTerminal(stderr) {
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(stderr), progressbar.OptionSetDescription("trials"),
			progressbar.OptionShowCount(), progressbar.OptionSetPredictTime(true), progressbar.OptionSetWidth(30),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	if p.bar != nil {
		_ = p.bar.Set(done) // a bar that cannot be drawn is no reason to stop
	}
}

func (p *progress) note(text string) {
	p.close()
	note(p.cmd, "%s", text)
}

func (p *progress) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

// A tally tells now and then how far the reading of traces has come, which has no known end.
type tally struct {
	bytes, trials atomic.Int64
	stop          func()
}

func startTally(cmd *cobra.Command) *tally {
	const every = 3 * time.Second
	ticker, stopped, ended := time.NewTicker(every), make(chan struct{}), make(chan struct{})
	t := &tally{stop: sync.OnceFunc(func() { ticker.Stop(); close(stopped); <-ended })}
	go func() {
		defer close(ended)
		for {
			select {
			case <-stopped:
				return
			case <-ticker.C:
				note(cmd, "so far: %d MB read, %d trials scored", t.bytes.Load()/1e6, t.trials.Load())
			}
		}
	}()
	return t
}

func (t *tally) read(bytes int)       { t.bytes.Add(int64(bytes)) }
func (t *tally) scored(trials, _ int) { t.trials.Store(int64(trials)) }

// lastWords is how long a killed command has to write its report, whatever it is waiting for.
// Schedulers such as Docker send SIGKILL after ten seconds.
const lastWords = 7 * time.Second

// catchInterrupts closes drain on the first Ctrl-C, and ends the context on the
// second. A scheduler's SIGTERM, or a closed terminal, does both at once.
func catchInterrupts(parent context.Context, say func(string)) (ctx context.Context, drain <-chan struct{}, release func()) {
	outliveReaders()
	ctx, kill := context.WithCancel(parent)
	signals, drained := make(chan os.Signal, 2), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		defer signal.Stop(signals)
		defer kill()
		for first := true; ; first = false {
			select {
			case <-ctx.Done():
				return
			case s := <-signals:
				if !first || s != os.Interrupt {
					time.AfterFunc(lastWords, func() { os.Exit(exitInterrupted) })
					return
				}
				close(drained)
				say("stopping: the trials in flight will finish. Press Ctrl-C again to kill them")
			}
		}
	}()
	return ctx, drained, kill
}
