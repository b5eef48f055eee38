package profiler

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/run"
	"github.com/fumbleprof/fumble/internal/trial"
	"github.com/fumbleprof/fumble/tap"
)

// Profile runs the workflow and reports on it. If the run breaks off, as on a full
// disk, it returns the report of what there is together with the error.
func Profile(ctx context.Context, o Options) (*Report, error) {
	live := &run.Live{Options: run.Options{
		Workflow: inProcess(o.Workflow), Upstream: o.Upstream, Jobs: o.jobs(), RunDir: o.RunDir,
		RetryFailed: o.RetryFailed, Drain: o.Drain, TrialEnv: o.TrialEnv, Note: o.note, TryWarm: o.Survey,
	}}
	defer live.Close()
	s, err := start(ctx, o, live)
	if err != nil {
		return nil, err
	}
	live.Announce()
	for _, note := range feasibility(s.plan) {
		o.note("%s", note)
	}
	account, err := live.Play(ctx, s)
	if errors.Is(err, ErrUsage) && account.Done == 0 {
		return nil, err
	}
	return s.finish(account), err
}

// start refuses all that it can before anything is spent or written.
func start(ctx context.Context, o Options, live *run.Live) (f fold, err error) {
	if o.Resume {
		stored, err := live.Resume()
		if err != nil {
			return f, plan.Usage(err)
		}
		o.Settings, o.started = stored.Settings.Resumed(o.Settings), true
		if o.Config == "" && o.ConfigText == "" {
			o.Config = stored.ConfigPath
		}
	}
	p, err := o.plan()
	if err != nil {
		return f, err
	}
	if err := p.ChooseVariants(p.Config.VariantNames()); err != nil {
		return f, err
	}
	if o.Example != "" {
		if err := useOwnProgram(p.Config); err != nil {
			return f, err
		}
	}
	if err := o.check(p); err != nil {
		return f, plan.Usage(err)
	}
	f, err = o.fold(ctx, p)
	if err != nil {
		return f, err
	}
	manifest, err := live.Start(ctx, f.scorer)
	if err != nil {
		return f, plan.Usage(err)
	}
	manifest.Example = o.Example
	if o.ConfigText == "" {
		manifest.ConfigPath = p.Config.File()
	}
	if o.Workflow == nil && o.Example == "" {
		manifest.PinCode(p.Config)
	}
	return f, plan.Usage(live.Pin(manifest))
}

func (o Options) check(p *plan.Plan) error {
	switch {
	case o.Jobs < 0:
		return errors.New("--jobs must be 1 or more")
	case o.RetryFailed && !o.Resume:
		return errors.New("--retry-failed reruns the failed trials of a stored run; name it with --resume DIR")
	case o.RetryFailed && p.StopEarly:
		return errors.New("--retry-failed cannot go with --stop-early: " +
			"rerunning after seeing the result breaks its error rate. Start a new run")
	case o.Workflow != nil && p.Damage == nil:
		return errors.New("--fault restart kills processes, so it cannot go with a workflow that runs in this one")
	case !p.HasContract() && !o.Survey:
		return fmt.Errorf("%s: no chosen edge has a contract, so there is nothing to measure; "+
			"add `requires: [ITEM]` to an edge", p.Config.Name)
	}
	return nil
}

// useOwnProgram makes a built-in example's commands start this binary, wherever it is.
func useOwnProgram(c *config.Config) error {
	self, err := os.Executable()
	c.Workflow.BuiltIn = true
	for _, command := range c.Workflow.Commands() {
		command.Args[0] = self
	}
	return err
}

func inProcess(workflow func(context.Context, Env) error) trial.Func {
	if workflow == nil {
		return nil
	}
	return func(ctx context.Context, spec trial.Spec, getenv func(string) string) error {
		env := Env{Trial: spec.Number, Seed: spec.Seed, Getenv: getenv}
		if spec.Case != nil {
			env.Case = spec.Case.Values
		}
		return workflow(tap.WithURL(ctx, getenv("FUMBLE_URL")), env)
	}
}
