package trial

import (
	"context"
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

	// These serve an intervention.
	tracker flow.Tracker
	direct  map[traces.Edge]bool
	prefix  prefix
}

func newWatcher(ctx context.Context, c *config.Config, spec Spec, server *proxy.Server, end func()) *watcher {
	w := &watcher{Spec: spec, ctx: ctx}
	w.trial = &traces.Trial{Number: spec.Number, Arm: spec.Arm, Seed: spec.Seed, Start: time.Now().UTC()}
	if spec.Case != nil {
		w.trial.Case, w.trial.Values = spec.Case.Name, spec.Case.Values
	}
	if spec.Intervention == nil {
		w.session = server.Open(nil, w, end) // with no hook, calls go out before they are parsed
		return w
	}
	w.tracker, w.direct = flow.Tracker{Agents: c.Agents, Declared: c.Declared()}, flow.SeenDirectly(spec.Repeats)
	if spec.Replay {
		w.prefix.recorded = slices.Clone(spec.Repeats.Calls)
	}
	w.session = server.Open(w.intervene, w, end)
	return w
}

// intervene replays for as long as it can, so that the intervention meets the same handoffs that were observed.
func (w *watcher) intervene(_ context.Context, call *traces.Call) proxy.Action {
	opened := slices.DeleteFunc(w.tracker.Add(call), func(h traces.Handoff) bool { return w.direct[h.Edge] })
	action := proxy.Action{Edits: w.Intervention.call(w.ctx, call, w.tracker.Visit(call), opened)}
	if err := w.Intervention.refusal(); err != nil {
		action.Refusal = err.Error()
	}
	if !w.Intervention.diverged() {
		action.Reply = w.prefix.take(call)
	}
	return action
}

// cross records a handoff that is seen directly, and returns what its receiver is to get.
func (w *watcher) cross(h traces.Handoff) (received []traces.Message, changed bool, refusal error) {
	w.session.Do(func(now time.Time) {
		h.At = now
		if w.Intervention != nil {
			edits := w.Intervention.cross(w.ctx, h)
			h.Received, changed, refusal = traces.Apply(h.Received, edits), len(edits) > 0, w.Intervention.refusal()
		}
		w.trial.Handoffs = append(w.trial.Handoffs, h)
	})
	return h.Received, changed, refusal
}

// Cross implements a2a.Observer.
func (w *watcher) Cross(_ context.Context, h traces.Handoff) ([]traces.Message, error) {
	received, _, refusal := w.cross(h)
	return received, refusal
}

// MayAlter implements a2a.Observer.
func (w *watcher) MayAlter(edge traces.Edge) bool {
	return w.Intervention != nil && w.Intervention.mayAlter(edge)
}

// Say records an output.
func (w *watcher) Say(o traces.Output) {
	w.session.Do(func(now time.Time) {
		o.At = now
		w.trial.Outputs = append(w.trial.Outputs, o)
	})
}

// Unread notes traffic that could not be read.
func (w *watcher) Unread(what string) {
	w.session.Do(func(time.Time) {
		if !slices.Contains(w.trial.Unread, what) {
			w.trial.Unread = append(w.trial.Unread, what)
		}
	})
}
