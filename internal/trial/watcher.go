package trial

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/wire/proxy"
	"github.com/fumbleprof/fumble/traces"
)

// A watcher follows one trial as it runs, and shows a twin's injector all that
// crosses. Its methods run one at a time, in the session's queue.
type watcher struct {
	spec    Spec
	trial   *traces.Trial
	session *proxy.Session
	tracker flow.Tracker
	prefix  *prefix
	// unseen holds calls whose replies the injector has not been shown yet.
	unseen  []*traces.Call
	remotes []mount
	// refusal is set once the guard has stopped a handoff. Nothing crosses after that.
	refusal error
}

func newWatcher(c *config.Config, spec Spec, trial *traces.Trial) *watcher {
	w := &watcher{spec: spec, trial: trial, tracker: flow.Tracker{Agents: c.Agents, Declared: c.Declared()}}
	if spec.Replay {
		w.prefix = &prefix{recorded: slices.Clone(spec.Observed.Calls)}
	}
	return w
}

// hook is nil for an observed trial, whose calls then go out before they are parsed.
func (w *watcher) hook() proxy.Hook {
	switch {
	case w.spec.Guard != nil:
		return w.guardedCall
	case w.spec.Injector != nil:
		return w.injectedCall
	}
	return nil
}

// opened returns the handoffs that a call opens, but for those on an edge that is seen directly.
func (w *watcher) opened(call *traces.Call) []traces.Handoff {
	return slices.DeleteFunc(w.tracker.Add(call), func(h traces.Handoff) bool {
		return slices.ContainsFunc(w.spec.Observed.Handoffs, func(direct traces.Handoff) bool { return direct.Edge == h.Edge })
	})
}

// guardedCall replays for as long as it can, so that the guard meets the same handoffs that were observed.
func (w *watcher) guardedCall(ctx context.Context, call *traces.Call) proxy.Action {
	for _, h := range w.opened(call) {
		w.guard(ctx, h)
	}
	if w.refusal != nil {
		return proxy.Action{Refusal: w.refusal.Error()}
	} else if w.prefix != nil {
		return proxy.Action{Reply: w.prefix.take(call)}
	}
	return proxy.Action{}
}

type guardStop struct{ error }

func (w *watcher) guard(ctx context.Context, h traces.Handoff) {
	if w.spec.Guard == nil || w.refusal != nil {
		return
	}
	if checked, gaps := w.spec.Guard(ctx, h); checked {
		w.trial.Checks = append(w.trial.Checks, traces.Check{Edge: h.Edge, At: h.At, Stopped: gaps != ""})
		if gaps != "" {
			w.refusal = guardStop{fmt.Errorf("the guard stopped %s: %s", h.Edge, gaps)}
		}
	}
}

func (w *watcher) say(o traces.Output) {
	w.session.Do(func(now time.Time) {
		o.At = now
		w.trial.Outputs = append(w.trial.Outputs, o)
	})
}

func (w *watcher) unread(what string) {
	w.session.Do(func(time.Time) {
		if !slices.Contains(w.trial.Unread, what) {
			w.trial.Unread = append(w.trial.Unread, what)
		}
	})
}

func (w *watcher) injectedCall(ctx context.Context, call *traces.Call) proxy.Action {
	var action proxy.Action
	var senders []string
	for _, h := range w.opened(call) {
		senders = append(senders, h.From)
	}
	if visit := w.tracker.Visit(call); visit != nil && !w.byFile() {
		action.Edits = w.edits(ctx, visit.Agent, senders, call.Context, call.Start)
		w.unseen = append(w.unseen, call)
	}
	if w.prefix != nil && !w.spec.Injector.Reached() {
		action.Reply = w.prefix.take(call)
	}
	return action
}

// cross records a handoff that is seen directly, and returns what its receiver is to get.
func (w *watcher) cross(ctx context.Context, h traces.Handoff) (received []traces.Message, changed bool) {
	var edits []traces.Edit
	switch in := w.spec.Injector; {
	case in == nil:
	case !w.byFile():
		in.Saw(h.From, slices.Concat(h.Held, h.Sent, h.Received))
		edits = w.edits(ctx, h.To, []string{h.From}, h.Received, h.At)
	case h.Edge == in.Edge && !in.Reached():
		edits = in.Edits(ctx, h.To, []string{h.From}, h.Received, h.At)
	}
	h.Received = traces.Apply(h.Received, edits)
	w.trial.Handoffs = append(w.trial.Handoffs, h)
	w.guard(ctx, h)
	return h.Received, len(edits) > 0
}

func (w *watcher) edits(ctx context.Context, agent string, senders []string, messages []traces.Message, at time.Time) []traces.Edit {
	w.unseen = slices.DeleteFunc(w.unseen, func(call *traces.Call) bool {
		w.spec.Injector.Saw(w.tracker.Visit(call).Agent, call.Output)
		return !call.End.IsZero()
	})
	return w.spec.Injector.Edits(ctx, agent, senders, messages, at)
}

// byFile reports whether the fault is in a handover file. Changing the file is then enough,
// and a successor remembers nothing of an earlier episode, even one under its own name.
func (w *watcher) byFile() bool {
	return slices.ContainsFunc(w.spec.Observed.Handoffs, func(h traces.Handoff) bool { return h.Via == "episode" && h.Edge == w.spec.Injector.Edge })
}

func (w *watcher) stopped() (stopped bool) {
	w.session.Do(func(time.Time) { stopped = w.refusal != nil })
	return stopped
}
