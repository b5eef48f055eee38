// Package trial runs the workflow once, and returns the record of it.
package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/fumbleprof/fumble/inject"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/wire/proxy"
	"github.com/fumbleprof/fumble/traces"
)

// ErrRefused is returned for a trial that a limit on model calls cut short.
var ErrRefused = errors.New("a model call was refused")

// A Func is a workflow that runs in this process. Env has what a command would find in its environment.
type Func func(ctx context.Context, spec Spec, env []string) error

// A Runner runs trials of one workflow. It is safe for concurrent use.
type Runner struct {
	Config *config.Config
	Proxy  *proxy.Server
	// Func stands in for the config's command, if it is set.
	Func Func
}

// A Spec says which trial to run.
type Spec struct {
	Number int
	Arm    traces.Arm
	Seed   int64
	Case   *config.Case
	Env    []string
	// Injector applies a twin's fault. Observed is the trial that the twin repeats,
	// and Replay serves it that trial's responses up to the edge.
	Injector *inject.Injector
	Observed *traces.Trial
	Replay   bool
	// Guard checks a guarded trial's handoffs. It stops one by naming its gaps.
	Guard func(context.Context, traces.Handoff) (checked bool, gaps string)
}

// Run returns the trial's record and the credentials that it was seen to use.
// A workflow that fails still has a record. An error means that there is none to keep.
func (r *Runner) Run(ctx context.Context, spec Spec) (*traces.Trial, []string, error) {
	trial := &traces.Trial{Number: spec.Number, Arm: spec.Arm, Seed: spec.Seed, Start: time.Now().UTC()}
	if spec.Case != nil {
		trial.Case, trial.Values = spec.Case.Name, spec.Case.Values
	}
	w := newWatcher(r.Config, spec, trial)
	w.session = r.Proxy.Open(w.hook(), w)

	limited, cancel := context.WithTimeout(ctx, r.Config.Workflow.Timeout)
	defer cancel()
	remotes, err := w.mountRemotes(r.Config)
	if err == nil {
		err = r.perform(limited, w, append(environment(w.session, spec), remotes...))
	}
	if errors.Is(limited.Err(), context.DeadlineExceeded) && trial.Failure != "" {
		trial.Failure = fmt.Sprintf("timed out after %s", r.Config.Workflow.Timeout)
	}
	recording := w.session.Close()
	switch {
	case ctx.Err() != nil:
		return nil, nil, context.Cause(ctx)
	case err != nil:
		return nil, nil, err
	case recording.Refused:
		return nil, nil, ErrRefused
	}
	trial.Calls, trial.Unread, trial.End = recording.Calls, append(trial.Unread, recording.Unread...), time.Now().UTC()
	if spec.Injector != nil {
		trial.Injection = spec.Injector.Record()
	}
	return trial, recording.Secrets, nil
}

// perform runs the workflow and notes on the trial how it went. An error is fumble's own.
func (r *Runner) perform(ctx context.Context, w *watcher, env []string) error {
	if r.Func == nil && len(r.Config.Workflow.Episodes) > 0 {
		return r.episodes(ctx, w, env)
	}
	at, err := r.newPlace(false)
	if err != nil {
		return err
	}
	defer removeAll(at.scratch)
	env = append(env, "FUMBLE_WORKDIR="+at.workdir)
	if r.Func != nil {
		w.trial.Failure = runFunc(ctx, r.Func, w.spec, append(env, "PWD="+at.dir))
	} else {
		w.keep(runCommand(ctx, r.Config.Workflow.Command, at.dir, env))
	}
	return nil
}

// A place is where a command runs, with its empty FUMBLE_WORKDIR. All that is fresh lies under scratch.
type place struct{ scratch, dir, workdir string }

// newPlace gives the command a copy of the workspace if there is one. Otherwise it
// runs in the config's folder, or in an empty one if it must be fresh.
func (r *Runner) newPlace(fresh bool) (place, error) {
	scratch, err := newScratch()
	source := r.Config.Workflow.Workspace
	if err != nil || source == "" && !fresh {
		return place{scratch, r.Config.Dir, scratch}, err
	}
	at := place{scratch, filepath.Join(scratch, "workspace"), filepath.Join(scratch, "work")}
	if source == "" {
		err = os.Mkdir(at.dir, 0o700)
	} else {
		err = copyWorkspace(at.dir, r.Config.Path(source))
	}
	if err = errors.Join(err, os.Mkdir(at.workdir, 0o700)); err != nil {
		removeAll(scratch)
		return at, fmt.Errorf("cannot make the trial's workspace: %w", err)
	}
	return at, nil
}

func (w *watcher) keep(r result) {
	w.trial.Stdout, w.trial.Failure = r.stdout, r.failure
	if r.failure != "" {
		w.trial.Stderr = r.stderr
	}
}

// environment is the same for a trial and its twin, but for the random path.
func environment(session *proxy.Session, spec Spec) []string {
	values := "{}"
	if spec.Case != nil {
		values = string(spec.Case.JSON)
	}
	env := append(session.Env(),
		"FUMBLE_URL="+session.URL(), "FUMBLE_TRIAL="+strconv.Itoa(spec.Number),
		"FUMBLE_SEED="+strconv.FormatInt(spec.Seed, 10), "FUMBLE_CASE="+values)
	// Some clients send even loopback requests to a proxy that the environment names.
	if direct := cmp.Or(os.Getenv("no_proxy"), os.Getenv("NO_PROXY")); direct != "*" {
		direct = strings.TrimPrefix(direct+",127.0.0.1", ",")
		env = append(env, "NO_PROXY="+direct, "no_proxy="+direct)
	}
	return append(env, spec.Env...)
}

// runFunc does not wait for a function that ignores its context, since nothing can end it.
func runFunc(ctx context.Context, workflow Func, spec Spec, env []string) (failure string) {
	done := make(chan string, 1)
	go func() {
		failure := "the workflow's goroutine exited"
		defer func() {
			if p := recover(); p != nil {
				failure = fmt.Sprint("panic: ", p)
			}
			done <- failure
		}()
		if err := workflow(ctx, spec, env); err != nil {
			failure = "error: " + err.Error()
		} else {
			failure = ""
		}
	}()
	select {
	case failure = <-done:
		return failure
	case <-ctx.Done():
		return "stopped"
	}
}
