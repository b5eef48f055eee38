package warm

import (
	"context"
	"errors"

	"github.com/fumbleprof/fumble/internal/trial/proc"
)

const canFork = false

type requests any

// Run is never reached, since New refuses.
func (*Parent) Run(context.Context, string, []string) (proc.Result, error) {
	return proc.Result{}, errors.ErrUnsupported
}
