package trial

import (
	"context"
	"fmt"
	"slices"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/inject"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/traces"
)

// An Intervention is what is done to a trial as it runs. It sees
// one thing at a time, in the order that they happen, and serves one trial only.
type Intervention interface {
	// call sees a model call before it goes out, with its visit, if it has one, and the handoffs that it opens.
	call(ctx context.Context, call *traces.Call, visit *traces.Visit, opened []opening) []traces.Edit
	// cross sees a handoff that crosses directly.
	cross(ctx context.Context, h opening) []traces.Edit
	// mayAlter reports whether a handoff on the edge might be edited or refused.
	mayAlter(edge traces.Edge) bool
	// diverged reports whether the trial now differs from the observed one, whose replies then no longer fit.
	diverged() bool
	// refusal says why nothing more may cross, or is nil.
	refusal() error
	// record notes on the finished trial what was done.
	record(t *traces.Trial)
}

// An opening is a crossing as it happens, and whether its edge's contract holds for it.
type opening struct {
	*flow.Crossing
	underContract bool
	source        Source
}

// A Source returns the messages in which an item with that `in` finds its values, at one handoff.
type Source func(in string) []traces.Message

// Inject returns the intervention that applies the injector's fault to a twin of the observed trial.
// With late, it waits in the receiver's visit for the item to come.
func Inject(injector *inject.Injector, observed *traces.Trial, late bool) Intervention {
	byFile := slices.ContainsFunc(observed.Handoffs, func(h traces.Handoff) bool {
		return h.Via == traces.ViaEpisode && h.Edge == injector.Edge
	})
	return &injection{Injector: injector, byFile: byFile, late: late}
}

type injection struct {
	*inject.Injector
	// byFile says that the fault is in a handover file. Changing the file is then enough,
	// and a successor remembers nothing of an earlier episode, even one under its own name.
	byFile bool
	late   bool
	// target is the crossing to damage, once it has opened.
	target *flow.Crossing
	// siblings are kept from the injector, since a twin damages one crossing.
	siblings flow.Siblings
	// unseen holds calls whose replies the injector has not been shown yet.
	unseen []agentCall
}

type agentCall struct {
	agent string
	*traces.Call
}

func (in *injection) call(ctx context.Context, call *traces.Call, visit *traces.Visit, opened []opening) []traces.Edit {
	if visit == nil || in.byFile || in.siblings.Beside(visit) {
		return nil
	}
	in.showReplies()
	in.unseen = append(in.unseen, agentCall{visit.Agent, call})
	var senders []string
	for _, h := range opened {
		if h.Edge != in.Edge || in.Reached() {
			senders = append(senders, h.From)
		} else if in.target == nil && h.underContract && (!h.Provisional || in.delivers(ctx, h.Crossing)) {
			in.target, in.siblings = h.Crossing, flow.SiblingsOf(h.Crossing)
		}
	}
	if !in.Reached() {
		in.Saw(visit.Agent, besides(in.target, opened))
	}
	isDue := in.target != nil && !in.Reached() && visit == in.target.Receiver
	if isDue && (!in.late || in.Judge.Find(ctx, in.Item, call.Context).Verdict == contract.Present) {
		senders = append(senders, in.Edge.From)
		// A new child holds nothing of another's, and what a compaction drops, its thread no longer holds.
		if in.target.Delegated && visit.Before == nil || in.target.Via == traces.ViaCompaction {
			in.Forget(visit.Agent)
		}
	}
	return in.Edits(ctx, visit.Agent, senders, call.Context, call.Start)
}

// besides returns what plainly comes by other crossings than the target, which may be nil. A twin leaves those whole.
func besides(target *flow.Crossing, opened []opening) (others []traces.Message) {
	for _, h := range opened {
		for part := range h.Parts {
			if target != nil && target.Parts != nil && !target.Parts[part] {
				others = append(others, traces.Message{Role: traces.User, Parts: []traces.Part{*part}})
			}
		}
	}
	return others
}

// delivers tells a return in other words from a note that its child has started.
func (in *injection) delivers(ctx context.Context, c *flow.Crossing) bool {
	return c.Delivered(in.Judge.Find(ctx, in.Item, c.Received).Spans) != nil
}

func (in *injection) cross(ctx context.Context, h opening) []traces.Edit {
	isExempt := h.Edge == in.Edge && !h.underContract && !in.Reached()
	if isExempt || in.byFile && (h.Edge != in.Edge || in.Reached()) {
		return nil
	}
	if !in.byFile {
		in.Saw(h.From, slices.Concat(h.Held, h.Sent, h.Received))
		in.showReplies()
	}
	return in.Edits(ctx, h.To, []string{h.From}, h.Received, h.At)
}

func (in *injection) showReplies() {
	in.unseen = slices.DeleteFunc(in.unseen, func(call agentCall) bool {
		in.Saw(call.agent, call.Output)
		return !call.End.IsZero()
	})
}

func (in *injection) mayAlter(edge traces.Edge) bool { return edge == in.Edge }
func (in *injection) diverged() bool                 { return in.Reached() }
func (in *injection) refusal() error                 { return nil }
func (in *injection) record(t *traces.Trial)         { t.Injection = in.Record() }

// Guard returns the intervention that checks each handoff on receipt. Check stops one by naming its gaps.
func Guard(check func(context.Context, traces.Handoff, Source) (checked bool, gaps string)) Intervention {
	return &guard{check: check}
}

type guard struct {
	check  func(context.Context, traces.Handoff, Source) (checked bool, gaps string)
	checks []traces.Check
	stop   error
}

type guardStop struct{ error }

func (g *guard) call(ctx context.Context, _ *traces.Call, _ *traces.Visit, opened []opening) []traces.Edit {
	for _, h := range opened {
		g.cross(ctx, h)
	}
	return nil
}

func (g *guard) cross(ctx context.Context, h opening) []traces.Edit {
	if g.stop != nil || !h.underContract {
		return nil
	}
	checked, gaps := g.check(ctx, h.Handoff, h.source)
	if checked {
		g.checks = append(g.checks, traces.Check{Edge: h.Edge, At: h.At, Stopped: gaps != ""})
	}
	if gaps != "" {
		g.stop = guardStop{fmt.Errorf("the guard stopped %s: %s", h.Edge, gaps)}
	}
	return nil
}

func (g *guard) mayAlter(traces.Edge) bool { return true }
func (g *guard) diverged() bool            { return g.stop != nil }
func (g *guard) refusal() error            { return g.stop }
func (g *guard) record(t *traces.Trial)    { t.Checks = g.checks }
