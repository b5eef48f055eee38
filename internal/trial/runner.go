// Package trial runs the workflow once, and returns the record of it. A launcher starts the workflow, the
// proxy and the tap show a watcher what it does, and an Intervention, if there is one, may change that.
package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/wire/proxy"
	"github.com/fumbleprof/fumble/traces"
)

// ErrRefused is returned for a trial that a limit on model calls cut short.
var ErrRefused = errors.New("a model call was refused")

// A Runner runs trials of one variant of a workflow. It is safe for concurrent use.
type Runner struct {
	variant config.Variant
	// reference runs the first variant, and may be this one.
	reference *Runner
	answers   *answers
	config    *config.Config
	launcher  launcher
	own       *folder
	proxy     *proxy.Server
	starts    *warmStarts
	// deployment is set in the reference, if the workflow is a service that is already up.
	deployment *deployment
	note       func(format string, args ...any)
}

// A Spec says which trial to run.
type Spec struct {
	Number int
	Arm    traces.Arm
	Seed   int64
	Case   *config.Case
	Env    []string
	// Intervention may be nil. A trial that Repeats an observed one is, with Replay, served its replies until the two diverge.
	Intervention Intervention
	Repeats      *traces.Trial
	Replay       bool
	// Shares is the reference's run of the same arm, whose replies a variant is served until a request differs.
	Shares *traces.Trial
	// Restore returns the items that a handoff on one of the variant's edges lacks, each with the Claim to add.
	Restore func(context.Context, traces.Handoff, Source) []contract.Item
	// RepeatsStored says that the observed trial was run by an earlier process.
	RepeatsStored bool
	// Cold overrides the config's `warm`.
	Cold bool
}

// Options say how a Runner works.
type Options struct {
	proxy.Options
	// Workflow runs in place of the config's command.
	Workflow Func
	// SideBySide says that trials may overlap.
	SideBySide bool
	Note       func(format string, args ...any)
}

// Start returns a runner for a variant of the config's workflow. The reference is nil for the first.
func Start(c *config.Config, v config.Variant, reference *Runner, o Options) (_ *Runner, err error) {
	c = c.As(v)
	r := &Runner{config: c, variant: v, note: o.Note}
	r.reference = cmp.Or(reference, r)
	r.own, r.answers = r.reference.own, r.reference.answers
	if reference == nil && c.Workflow.Workspace == "" && !c.Workflow.BuiltIn {
		r.own = newFolder(c.Dir, o.Note)
		if c.Success != nil {
			r.answers = newAnswers(c, o.SideBySide)
		}
	}
	for _, remote := range c.Remotes {
		if _, err := caller(c, remote); err != nil {
			return nil, err
		}
	}
	o.Environ, o.StopAt, o.Headers = c.Environ, c.Workflow.StopAt, c.Agents.Headers()
	o.Variables = c.UpstreamVariables
	if r.proxy, err = proxy.Start(o.Options); err != nil {
		return nil, err
	}
	if r.launcher, err = r.startLauncher(o.Workflow); err != nil {
		r.proxy.Close()
		return nil, err
	}
	return r, nil
}

// Proxy returns the server that the trials' model calls pass.
func (r *Runner) Proxy() *proxy.Server { return r.proxy }

// Doubts returns the ways in which a twin's work may have reached the user's folder.
func (r *Runner) Doubts() []string {
	if r.own == nil {
		return nil
	}
	return r.own.doubts()
}

// Close ends what Start began.
func (r *Runner) Close() {
	r.starts.close()
	r.launcher.close()
	if r.deployment != nil {
		r.deployment.front.Close()
	}
	r.proxy.Close()
}

// Run returns the trial's record and the credentials that it was seen to use.
// A workflow that fails still has a record. An error means that there is none to keep.
func (r *Runner) Run(ctx context.Context, spec Spec) (*traces.Trial, []string, error) {
	l := r.launcher
	if waits, ok := l.(reserver); ok {
		var err error
		if l, err = waits.reserve(ctx, spec); err != nil {
			return nil, nil, cmp.Or(context.Cause(ctx), err)
		}
		defer l.close()
	}
	limited, end := context.WithTimeout(ctx, r.config.Workflow.Timeout)
	defer end()
	w := r.newWatcher(limited, spec, end)
	defer func() { w.place.remove() }()
	remotes, err := w.mountRemotes(r.config)
	if err == nil {
		err = w.live(l, slices.Concat(r.environment(spec), r.addresses(w.session), remotes))
	}
	t := w.trial
	if errors.Is(limited.Err(), context.DeadlineExceeded) && t.Failure != "" {
		t.Failure = fmt.Sprintf("%s after %s", traces.TimedOut, r.config.Workflow.Timeout)
	}
	end()
	recording := w.session.Close()
	switch {
	case ctx.Err() != nil:
		return nil, nil, context.Cause(ctx)
	case err != nil:
		return nil, nil, err
	case recording.Fault != nil:
		return nil, nil, recording.Fault
	case recording.Refused:
		return nil, nil, ErrRefused
	case recording.StoppedAt != "":
		t.StoppedAt, t.Failure, t.Stderr = recording.StoppedAt, "", ""
	}
	if !t.Halted.IsZero() && t.Resumed.IsZero() {
		t.Failure, t.Stderr = "", ""
	}
	t.Outages = recording.Outages
	t.Calls, t.Unread, t.End = recording.Calls, append(t.Unread, recording.Unread...), time.Now().UTC()
	isTapped := len(t.Calls) == 0 && len(t.Handoffs) > 0 // its model calls tell nothing more
	if !isTapped && !r.config.Workflow.BuiltIn {
		t.Unread = append(t.Unread, r.proxy.Unrouted()...)
	}
	if spec.Intervention != nil {
		spec.Intervention.record(t)
	}
	if s := r.config.Success; s != nil && !s.Command.Empty() && spec.Arm != traces.Guarded && t.Halted.IsZero() {
		t.Grade, err = r.grade(ctx, w, r.environment(spec))
	}
	return t, recording.Secrets, cmp.Or(context.Cause(ctx), err)
}

// sharedEnvironment is the same for all trials.
func (r *Runner) sharedEnvironment() (env []string) {
	for name, value := range r.variant.Env {
		env = append(env, name+"="+value)
	}
	return append(env, "FUMBLE_VARIANT="+r.variant.Name)
}

// environment is the same for a trial and its twin.
func (r *Runner) environment(spec Spec) []string {
	values := "{}"
	if spec.Case != nil {
		values = string(spec.Case.JSON)
	}
	own := []string{"FUMBLE_TRIAL=" + strconv.Itoa(spec.Number), "FUMBLE_SEED=" + strconv.FormatInt(spec.Seed, 10), "FUMBLE_CASE=" + values}
	return slices.Concat(r.sharedEnvironment(), own, spec.Env)
}

// addresses lead the workflow's calls and taps to the session.
func (r *Runner) addresses(session *proxy.Session) []string {
	env := append(session.Env(), "FUMBLE_URL="+session.URL())
	// Some clients send even loopback requests to a proxy that the environment names.
	if direct := r.config.Environ.NoProxy(); direct != "*" {
		direct = strings.TrimPrefix(direct+",127.0.0.1", ",")
		env = append(env, "NO_PROXY="+direct, "no_proxy="+direct)
	}
	return env
}
