package trial

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/wire/proxy"
	"github.com/fumbleprof/fumble/traces"
)

// A watcher follows one trial as it runs, and shows its intervention all that
// crosses. It does so in the session's queue, one thing at a time.
type watcher struct {
	Spec
	// ctx ends with the trial, so that an intervention that waits for a judge does too.
	ctx     context.Context
	trial   *traces.Trial
	session *proxy.Session
	remotes []mount
	// place is where the trial runs now. It is kept until the trial has been graded.
	place place
	// found has when each file that the grader names was last written, as the trial began.
	found map[string]time.Time

	// kill ends the workflow's processes, and not the trial. Until it resumes, nothing that they ask is answered.
	kill   func()
	halted bool

	// These serve a variant or an intervention.
	runner   *Runner
	config   *config.Config
	restored restorations
	// own has the replies of the trial that this one repeats, and shared those of the reference.
	own, shared prefix
	tracker     flow.Tracker
	direct      map[traces.Edge]bool
	crossed     map[traces.Edge]bool
	// retracted has, for each compaction still to come on an edge, whether it was none in the observed trial.
	retracted map[traces.Edge][]bool
}

func (r *Runner) newWatcher(ctx context.Context, spec Spec, end func()) *watcher {
	w := &watcher{Spec: spec, ctx: ctx, runner: r, config: r.config, crossed: map[traces.Edge]bool{}}
	w.trial = &traces.Trial{Number: spec.Number, Arm: spec.Arm, Variant: r.variant.Name, Seed: spec.Seed, Start: time.Now().UTC()}
	if spec.Case != nil {
		w.trial.Case, w.trial.Values = spec.Case.Name, spec.Case.Values
	}
	v := r.variant
	if isPlain := spec.Intervention == nil && spec.Shares == nil && len(v.Model)+len(v.Instruct)+len(v.Restore) == 0; isPlain {
		w.session = r.proxy.Open(nil, w, end) // with no hook, calls go out before they are parsed
		return w
	}
	w.tracker, w.retracted = flow.Tracker{Team: r.config.Team()}, map[traces.Edge][]bool{}
	if like := cmp.Or(spec.Repeats, spec.Shares); like != nil {
		w.direct = flow.SeenDirectly(like)
	}
	for _, edge := range w.tracker.Declared {
		if edge.From == edge.To && edge.From != "*" && spec.Repeats != nil {
			w.retracted[edge] = flow.Read(spec.Repeats, w.tracker.Team).Retracted(edge)
		}
	}
	w.rewind()
	if spec.Replay && spec.Shares != nil {
		w.shared = prefix{recorded: slices.Clone(spec.Shares.Calls), sameSettings: true}
	}
	w.session = r.proxy.Open(w, w, end)
	return w
}

// live runs the workflow, and once more if it was killed to be restarted.
func (w *watcher) live(l launcher, env []string) error {
	run := func() error {
		life, kill := context.WithCancel(w.ctx)
		defer kill()
		w.session.Do(func(time.Time) { w.kill = kill })
		return l.launch(life, w, env)
	}
	err := run()
	if _, restarts := w.Intervention.(*restart); err != nil || !restarts || w.ctx.Err() != nil {
		return err
	}
	w.session.Do(func(now time.Time) {
		if w.halted {
			w.halted, w.trial.Resumed, w.trial.Failure, w.trial.Stderr = false, now, "", ""
			w.rewind()
		}
	})
	if !w.isResumed() {
		return nil
	}
	return run()
}

func (w *watcher) isResumed() bool { return !w.trial.Resumed.IsZero() }

// rewind offers all the replies of the trial that this one repeats.
func (w *watcher) rewind() {
	if w.Spec.Replay && w.Repeats != nil {
		w.own.recorded = slices.Clone(w.Repeats.Calls)
	}
}

// refusal returns why the intervention lets nothing pass now, or nil. With errHalt, the workflow is being killed.
func (w *watcher) refusal(now time.Time) error {
	if w.halted {
		return errHalt
	}
	err := w.Intervention.refusal()
	if errors.Is(err, errHalt) {
		w.halted, w.trial.Halted = true, now
		w.kill()
	}
	return err
}

// enter moves the trial on to a place, and removes the one before.
func (w *watcher) enter(at place) {
	w.place.remove()
	w.place, w.own.mirror, w.shared.mirror = at, at.mirror, at.mirror
	w.found = w.runner.answers.times(at.dir)
}

func (w *watcher) open(c *flow.Crossing) opening {
	return opening{c, w.isUnderContract(c), func(in string) []traces.Message {
		source, _ := w.tracker.Source(c, in)
		return source
	}}
}

// isUnderContract applies an edge's `when` and `handoffs: first` to each of its crossings in turn.
func (w *watcher) isUnderContract(c *flow.Crossing) bool {
	if next := w.retracted[c.Edge]; len(next) > 0 {
		if w.retracted[c.Edge] = next[1:]; next[0] {
			return false
		}
	}
	edge, _ := w.config.Edge(c.Edge)
	if edge.When != nil && !w.tracker.BriefMatches(c, edge.When) || edge.FirstOnly && w.crossed[c.Edge] {
		return false
	}
	w.crossed[c.Edge] = !c.Provisional
	return true
}

// cross records a handoff that is seen directly, and returns what its receiver is to get.
func (w *watcher) cross(h traces.Handoff) (received []traces.Message, changed bool, refusal error) {
	w.session.Do(func(now time.Time) {
		h.At = now
		var opened opening
		if w.Intervention != nil || w.Restore != nil {
			w.tracker.Cross(h)
			opened = w.open(&flow.Crossing{Handoff: h})
		}
		if opened.underContract {
			h.Received, changed = w.restoreDirect(h, opened.source)
			opened.Received = h.Received
		}
		if w.Intervention != nil {
			edits := w.Intervention.cross(w.ctx, opened)
			h.Received, changed, refusal = traces.Apply(h.Received, edits), changed || len(edits) > 0, w.refusal(now)
		}
		w.trial.Handoffs = append(w.trial.Handoffs, h)
	})
	return h.Received, changed, refusal
}

// Cross implements a2a.Observer.
func (w *watcher) Cross(ctx context.Context, h traces.Handoff) ([]traces.Message, error) {
	received, _, refusal := w.cross(h)
	awaitKill(ctx, refusal)
	return received, refusal
}

// MayAlter implements a2a.Observer.
func (w *watcher) MayAlter(edge traces.Edge) bool {
	return w.restores(edge) || w.Intervention != nil && w.Intervention.mayAlter(edge)
}

// Say records an output.
func (w *watcher) Say(o traces.Output) {
	w.session.Do(func(now time.Time) {
		o.At = now
		w.trial.Outputs = append(w.trial.Outputs, o)
	})
}

// Served implements a2a.Observer.
func (w *watcher) Served(agent string, began time.Time, answered bool) {
	w.session.Served(agent, began, answered)
}

// Unread notes traffic that could not be read.
func (w *watcher) Unread(what string) {
	w.session.Do(func(time.Time) {
		if !slices.Contains(w.trial.Unread, what) {
			w.trial.Unread = append(w.trial.Unread, what)
		}
	})
}
