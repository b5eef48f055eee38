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
	config  *config.Config
	tracker flow.Tracker
	direct  map[traces.Edge]bool
	crossed map[traces.Edge]bool
	prefix  prefix
	// retracted has, for each compaction still to come on an edge, whether it was none in the observed trial.
	retracted map[traces.Edge][]bool
}

func newWatcher(ctx context.Context, c *config.Config, spec Spec, server *proxy.Server, end func()) *watcher {
	w := &watcher{Spec: spec, ctx: ctx, config: c, crossed: map[traces.Edge]bool{}}
	w.trial = &traces.Trial{Number: spec.Number, Arm: spec.Arm, Seed: spec.Seed, Start: time.Now().UTC()}
	if spec.Case != nil {
		w.trial.Case, w.trial.Values = spec.Case.Name, spec.Case.Values
	}
	if spec.Intervention == nil {
		w.session = server.Open(nil, w, end) // with no hook, calls go out before they are parsed
		return w
	}
	w.tracker, w.direct = flow.Tracker{Team: c.Team()}, flow.SeenDirectly(spec.Repeats)
	w.retracted = map[traces.Edge][]bool{}
	for _, edge := range w.tracker.Declared {
		if edge.From == edge.To && edge.From != "*" {
			w.retracted[edge] = flow.Read(spec.Repeats, c.Team()).Retracted(edge)
		}
	}
	if spec.Replay {
		w.prefix.recorded = slices.Clone(spec.Repeats.Calls)
	}
	w.session = server.Open(w.intervene, w, end)
	return w
}

// intervene replays for as long as it can, so that the intervention meets the same handoffs that were observed.
func (w *watcher) intervene(_ context.Context, call *traces.Call) proxy.Action {
	var opened []opening
	for _, c := range w.tracker.Add(call) {
		if !w.direct[c.Edge] {
			opened = append(opened, opening{c, w.isUnderContract(c)})
		}
	}
	action := proxy.Action{Edits: w.Intervention.call(w.ctx, call, w.tracker.Visit(call), opened)}
	if err := w.Intervention.refusal(); err != nil {
		action.Refusal = err.Error()
	}
	if !w.Intervention.diverged() {
		action.Reply = w.prefix.take(call)
	}
	return action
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
		if w.Intervention != nil {
			c := &flow.Crossing{Handoff: h}
			edits := w.Intervention.cross(w.ctx, opening{c, w.isUnderContract(c)})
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
