package trial

import (
	"context"
	"slices"
	"time"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/proxy"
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
	unseen []*traces.Call
	// stopped says that the guard has refused a handoff.
	stopped bool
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
	if w.spec.Injector == nil {
		return nil
	}
	return w.call
}

func (w *watcher) call(ctx context.Context, call *traces.Call) proxy.Action {
	var action proxy.Action
	var senders []string
	for _, h := range w.tracker.Add(call) {
		// A tapped edge gets its fault at the tap.
		if !slices.ContainsFunc(w.spec.Observed.Handoffs, func(tapped traces.Handoff) bool { return tapped.Edge == h.Edge }) {
			senders = append(senders, h.From)
		}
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
