package trial

import (
	"context"
	"errors"
	"sync"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/trial/proc"
	"github.com/fumbleprof/fumble/internal/trial/warm"
)

// warmStarts runs the workflow's command as a fork wherever that can be had. A nil value never does.
type warmStarts struct {
	parent *warm.Parent // nil if the command cannot be forked
	note   func(format string, args ...any)

	mu  sync.Mutex
	why string
}

func newWarmStarts(c *config.Config, env []string, note func(format string, args ...any)) *warmStarts {
	if !c.Workflow.Warm {
		return nil
	}
	s := &warmStarts{note: note}
	parent, err := warm.New(c.Workflow.Command, c.Path(c.Workflow.Workspace), env)
	if s.parent = parent; err != nil {
		s.goCold(err.Error())
	}
	return s
}

// run reports whether it ran the command. With ErrNotWarm it did, to no use.
func (s *warmStarts) run(ctx context.Context, dir string, env []string) (result proc.Result, ran bool, err error) {
	if s == nil || s.parent == nil {
		return result, false, nil
	}
	result, err = s.parent.Run(ctx, dir, env)
	var cold warm.ColdError
	if !errors.As(err, &cold) {
		return result, true, err
	}
	if ctx.Err() != nil {
		return proc.Result{Failure: "stopped"}, true, nil
	}
	s.goCold(cold.Why)
	if cold.Ran {
		return result, true, ErrNotWarm
	}
	return result, false, nil
}

// ErrNotWarm is returned for a trial that turned out not to be independent as a fork. Run it again, and it starts cold.
var ErrNotWarm = errors.New("the trial must start cold")

func (s *warmStarts) goCold(why string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.why == "" {
		s.why = why
		s.note("trials start cold: %s", why)
	}
}

func (s *warmStarts) coldBecause() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.why
}

func (s *warmStarts) close() {
	if s != nil && s.parent != nil {
		s.parent.Close()
	}
}
