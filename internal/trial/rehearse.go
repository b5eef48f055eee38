package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/traces"
)

// TryWarm repeats a trial that ran cold as a warm one, on its replies, and returns how the two differ, or "".
// It goes no further than the last request. Without tools, it stops before any tool would run.
func (r *Runner) TryWarm(ctx context.Context, spec Spec, cold *traces.Trial, tools bool) (difference string, err error) {
	spec.Repeats, spec.Replay, spec.Cold = cold, true, false
	var t *traces.Trial
	// The first fork is as good as cold. It only shows the parent what to import.
	learning := &rehearsal{}
	compared := &rehearsal{calls: slices.Clone(cold.Calls), handoffs: slices.Clone(cold.Handoffs), tools: tools}
	for _, spec.Intervention = range []Intervention{learning, compared} {
		if t, _, err = r.Run(ctx, spec); err != nil && !errors.Is(err, ErrNotWarm) {
			return "", err
		}
		if why := r.starts.coldBecause(); why != "" {
			return why, nil
		}
	}
	if compared.difference == "" && t.Halted.IsZero() && t.StoppedAt == "" {
		return "a warm trial ended before its last request: " + t.Failure + "\n" + t.Stderr, nil
	}
	return compared.difference, nil
}

// A rehearsal checks off the requests of another trial, and halts once there is no more to learn.
type rehearsal struct {
	halter
	calls      []*traces.Call
	handoffs   []traces.Handoff
	tools      bool
	texts      prefix
	difference string
}

func (r *rehearsal) call(_ context.Context, call *traces.Call, _ *traces.Visit, _ []opening) []traces.Edit {
	i := slices.IndexFunc(r.calls, func(cold *traces.Call) bool {
		return sameMessages(cold.Context, call.Context, r.texts.sameButForNoise) && sameTools(cold.Tools, call.Tools)
	})
	if i < 0 {
		r.due, r.difference = true, fmt.Sprintf("a warm trial made a request that the cold one did not, whose prompt starts %.60q", flow.Prompt(call))
		return nil
	}
	cold := r.calls[i]
	r.calls = slices.Delete(r.calls, i, i+1)
	isReplayed := (&prefix{recorded: []*traces.Call{cold}}).take(call) != nil
	r.due = r.isOver() || !isReplayed || !r.tools && len(cold.CalledTools()) > 0
	return nil
}

func (r *rehearsal) cross(_ context.Context, h opening) []traces.Edit {
	i := slices.IndexFunc(r.handoffs, func(cold traces.Handoff) bool {
		return cold.Edge == h.Edge && sameMessages(cold.Received, h.Received, r.texts.sameButForNoise)
	})
	if i < 0 {
		r.due, r.difference = true, fmt.Sprintf("a warm trial's handoff on %s is not the cold one's", h.Edge)
		return nil
	}
	r.handoffs = slices.Delete(r.handoffs, i, i+1)
	r.due = r.isOver() || !r.tools // behind a tap, anything may run
	return nil
}

func (r *rehearsal) isOver() bool { return len(r.calls)+len(r.handoffs) == 0 }
