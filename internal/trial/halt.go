package trial

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/fumbleprof/fumble/internal/wire/dialect"
	"github.com/fumbleprof/fumble/traces"
)

// errHalt is the refusal of an intervention that wants the workflow killed before it gets any answer.
var errHalt = errors.New("the trial is halted at this handoff")

// A halter is the part of an intervention that edits nothing, and may halt the trial.
type halter struct{ due bool }

func (*halter) mayAlter(traces.Edge) bool { return true }
func (*halter) diverged() bool            { return false }
func (*halter) record(*traces.Trial)      {}

func (h *halter) refusal() error {
	if h.due {
		h.due = false
		return errHalt
	}
	return nil
}

// Until returns the intervention that ends a trial once each of the edges has been crossed.
func Until(edges map[traces.Edge]bool) Intervention { return &until{awaited: maps.Clone(edges)} }

type until struct {
	halter
	awaited map[traces.Edge]bool
	// pending are calls that crossed an edge, and must be answered to show whether the model got all of them.
	pending []*traces.Call
}

func (u *until) call(ctx context.Context, call *traces.Call, _ *traces.Visit, opened []opening) []traces.Edit {
	awaited := len(u.awaited)
	for _, h := range opened {
		u.cross(ctx, h)
	}
	if len(u.awaited) < awaited && dialect.MayTruncate(call) {
		u.pending = append(u.pending, call)
	}
	u.due = u.isOver()
	return nil
}

func (u *until) isOver() bool {
	return len(u.awaited) == 0 && !slices.ContainsFunc(u.pending, func(call *traces.Call) bool { return call.End.IsZero() })
}

func (u *until) cross(_ context.Context, h opening) []traces.Edit {
	// Only later calls show whether a return has come, and whether a compaction was one.
	isSettled := !h.Provisional && h.Via != traces.ViaCompaction
	if h.underContract && isSettled {
		delete(u.awaited, h.Edge)
		u.due = u.isOver()
	}
	return nil
}

// Restart returns the intervention that kills the workflow as the edge is first crossed, and has it resume.
// Delivers tells a return in other words from a note that its child has started.
func Restart(edge traces.Edge, delivers func(context.Context, []traces.Message) bool) Intervention {
	return &restart{Injection: traces.Injection{Edge: edge, Fault: traces.Restart}, delivers: delivers}
}

type restart struct {
	halter
	traces.Injection
	delivers func(context.Context, []traces.Message) bool
}

func (r *restart) call(ctx context.Context, _ *traces.Call, _ *traces.Visit, opened []opening) []traces.Edit {
	for _, h := range opened {
		r.cross(ctx, h)
	}
	return nil
}

func (r *restart) cross(ctx context.Context, h opening) []traces.Edit {
	isFirst := h.Edge == r.Edge && h.underContract && r.At.IsZero()
	if isFirst && (!h.Provisional || r.delivers(ctx, h.Received)) {
		r.At, r.Before, r.due = h.At, h.Received, true
	}
	return nil
}

func (r *restart) record(t *traces.Trial) { t.Injection = &r.Injection }

// awaitKill keeps a request that halted the trial unanswered until its client has gone, so that it cannot act on an error.
func awaitKill(request context.Context, refusal error) {
	if errors.Is(refusal, errHalt) {
		<-request.Done()
	}
}
