package profiler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/proxy"
	"github.com/fumbleprof/fumble/internal/store"
	"github.com/fumbleprof/fumble/internal/trial"
	"github.com/fumbleprof/fumble/tap"
)

// Profile runs the workflow and reports on it. If the run breaks off, as on a full
// disk, it returns the report of what there is together with the error.
func Profile(ctx context.Context, o Options) (*Report, error) {
	r, err := newRun(ctx, o)
	if r != nil && r.store != nil {
		defer r.store.Close()
	}
	if err != nil {
		return nil, err
	}
	defer r.runner.Proxy.Close()
	r.announce()
	err = r.loop(ctx)
	err = errors.Join(err, r.finish())
	report := r.summary.Report()
	report.Runs = []Manifest{r.manifest}
	report.Runs[0].Dir = o.RunDir
	if r.baseline != nil && report.Verdict != Unmeasured {
		report.against(r.baseline)
	}
	return report, err
}

// newRun checks all that can be checked before anything is spent or written.
func newRun(ctx context.Context, o Options) (_ *run, err error) {
	r := &run{Options: o}
	if o.Resume {
		if r.store, err = store.Resume(o.RunDir, &r.manifest); err != nil {
			return nil, usageError{err}
		}
		r.Settings = resumed(r.manifest.Settings, o.Settings)
		if o.Config == "" && o.ConfigText == "" {
			r.Config = r.manifest.ConfigPath
		}
	}
	p, err := r.plan()
	if err != nil {
		return r, err
	}
	if o.Example != "" {
		if err := useOwnProgram(p.config); err != nil {
			return r, err
		}
	}
	if err := r.check(p); err != nil {
		return r, usageError{err}
	}
	cases, err := p.config.LoadCases()
	if err != nil {
		return r, usageError{err}
	}
	if r.scorer, err = newScorer(p); err != nil {
		return r, err
	}
	if p.Shards <= 1 {
		if r.baseline, err = loadBaseline(ctx, p); err != nil {
			return r, err
		}
	}
	r.Jobs = cmp.Or(o.Jobs, defaultJobs())
	r.summary, r.deck = newSummary(p), &deck{cases: cases, seed: p.Seed}
	r.meter = &meter{Settings: p.Settings, jobs: r.Jobs, allowed: float64(r.Jobs)}
	r.secrets = trial.EnvironmentSecrets()
	r.runner = trial.Runner{Config: p.config, Func: inProcess(o.Workflow)}
	upstream := p.config.Upstream
	if o.Upstream != nil {
		upstream = o.Upstream
	}
	r.runner.Proxy, err = proxy.Start(proxy.Options{Upstream: upstream, Headers: p.config.Agents.Headers(), Meter: r.meter})
	if err != nil {
		return r, usageError{err}
	}
	if err := r.pin(newManifest(p, r.Options, cases)); err != nil {
		r.runner.Proxy.Close()
		return r, usageError{err}
	}
	return r, nil
}

// useOwnProgram makes a built-in example's commands start this binary, wherever it is.
func useOwnProgram(c *config.Config) error {
	self, err := os.Executable()
	for _, command := range commands(c) {
		command.Args[0] = self
	}
	return err
}

func (r *run) check(p *plan) error {
	switch {
	case r.Jobs < 0:
		return errors.New("--jobs must be 1 or more")
	case r.RetryFailed && !r.Resume:
		return errors.New("--retry-failed reruns the failed trials of a stored run; name it with --resume DIR")
	case r.RetryFailed && p.StopEarly:
		return errors.New("--retry-failed cannot go with --stop-early: rerunning after seeing the result breaks its error rate. Start a new run")
	case r.Workflow != nil && len(p.config.Workflow.Episodes) > 0:
		return fmt.Errorf("%s: episodes are commands, so they cannot go with a workflow that runs in process", p.config.Name)
	case r.Workflow == nil:
		for _, command := range commands(p.config) {
			one := *p.config
			one.Workflow.Command = command
			if err := trial.Check(&one); err != nil {
				return err
			}
		}
	}
	if !p.hasContract() && !r.Survey {
		return fmt.Errorf("%s: no chosen edge has a contract, so there is nothing to measure; add `requires: [ITEM]` to an edge", p.config.Name)
	}
	return nil
}

// resumed keeps a run's own settings, except those that were given. Any that must not change are caught by pin.
func resumed(own, given Settings) Settings {
	own.Trials, own.Seed, own.Scope, own.Fault = cmp.Or(given.Trials, own.Trials), cmp.Or(given.Seed, own.Seed), cmp.Or(given.Scope, own.Scope), cmp.Or(given.Fault, own.Fault)
	own.NoInject, own.NoReplay = own.NoInject || given.NoInject, own.NoReplay || given.NoReplay
	own.Guard, own.StopEarly = own.Guard || given.Guard, own.StopEarly || given.StopEarly
	own.Shard, own.Shards = cmp.Or(given.Shard, own.Shard), cmp.Or(given.Shards, own.Shards)
	own.MaxCalls, own.MaxTokens, own.Rate = cmp.Or(given.MaxCalls, own.MaxCalls), cmp.Or(given.MaxTokens, own.MaxTokens), cmp.Or(given.Rate, own.Rate)
	if given.Items != nil {
		own.Items = given.Items
	}
	return rejudged(own, given)
}

// pin writes the manifest, or checks that a resumed run is still about the same thing.
func (r *run) pin(now Manifest) (err error) {
	if !r.Resume {
		r.manifest = now
		if r.RunDir != "" {
			r.store, err = store.Create(r.RunDir, r.storable())
		}
		return err
	}
	now.Config = r.redactor(nil).Secret(now.Config)
	now.Command = r.redactor(nil).Text(now.Command)
	changed := splitting(differences(r.manifest, now))
	if r.manifest.Settings.Shard != now.Settings.Shard {
		changed = append(changed, "--shard")
	}
	if now.Settings.StopEarly && !sameGate(r.manifest.Settings, now.Settings) {
		changed = append(changed, "the threshold or confidence of --stop-early")
	}
	if len(changed) > 0 {
		return fmt.Errorf("cannot resume %s, because this changed since it started: %s. Undo the change, or start a new run", r.RunDir, strings.Join(changed, "; "))
	}
	if was := r.manifest.GitCommit; was != now.GitCommit {
		r.remark(fmt.Sprintf("the run was resumed at another git commit (%.12s, then %.12s)", was, now.GitCommit))
	}
	r.manifest.Settings, r.manifest.Ended, r.manifest.Stopped = now.Settings, time.Time{}, ""
	return errors.Join(r.restoreMeter(), r.store.WriteManifest(r.storable()))
}

func splitting(all []difference) []string {
	var texts []string
	for _, d := range all {
		if d.splits {
			texts = append(texts, d.String())
		}
	}
	return texts
}

// restoreMeter makes limits hold for the whole run. After a kill, only the stored trials tell what was spent.
func (r *run) restoreMeter() error {
	m := r.meter
	for _, number := range r.store.Numbers() {
		for _, arm := range arms {
			t, err := r.store.Load(number, arm)
			if err != nil {
				return err
			}
			for i := 0; t != nil && i < len(t.Calls); i++ {
				if call := t.Calls[i]; !call.Replayed && call.Reply != nil {
					m.calls++
					m.Done(call)
				}
			}
		}
	}
	m.calls, m.tokens, m.allowed = max(m.calls, r.manifest.SpentCalls), max(m.tokens, r.manifest.SpentTokens), float64(m.jobs)
	return nil
}

// storable keeps credentials that were written into the config out of the folder.
func (r *run) storable() Manifest {
	r.manifest.Config, r.manifest.Command = r.redactor(nil).Secret(r.manifest.Config), r.redactor(nil).Text(r.manifest.Command)
	return r.manifest
}

func (r *run) announce() {
	p := r.scorer.plan
	first, last := p.numbers()
	trials := last - first + 1
	switch {
	case p.StopEarly:
		r.note("up to %d trials, %d at a time, stopping once the gate is decided", trials, r.Jobs)
	case len(p.targets) > 0:
		r.note("%d observed trials and up to %d injected twins: up to %d runs of the workflow, %d at a time", trials, trials, 2*trials, r.Jobs)
	default:
		r.note("%d observed trials, %d at a time", trials, r.Jobs)
	}
	if r.Resume {
		r.note("resuming with %d trials stored", len(r.store.Numbers()))
	}
	for _, note := range p.feasibility() {
		r.note("%s", note)
	}
}

// finish records how the run ended, in the manifest and in the report.
func (r *run) finish() error {
	m, report := &r.manifest, &r.summary.report
	first, last := r.scorer.numbers()
	report.Trials.Planned = last - first + 1
	m.Ended, m.SpentCalls, m.SpentTokens = time.Now().UTC(), r.meter.calls, r.meter.tokens
	m.Models = slices.Compact(slices.Sorted(slices.Values(append(m.Models, r.meter.models...))))
	if r.meter.MaxTokens > 0 && r.meter.uncounted > 0 {
		r.remark("some replies gave no token count, so --max-tokens took four bytes of text for a token")
	}
	report.Stopped, report.Warnings = m.Stopped, slices.Clone(m.Notes)
	switch m.Stopped {
	case stoppedLimit:
		report.Warnings = append(report.Warnings, fmt.Sprintf("%v; trials that it cut short are not counted", r.meter.spent()))
		if !r.scorer.gated() {
			report.Problem = fmt.Sprintf("%v before its last trial", r.meter.spent())
		}
	case stoppedFailing:
		report.Problem = fmt.Sprintf("stopped after the first %d trials: %s", report.Trials.Observed, r.summary.whyUnseen(report))
	}
	if r.store == nil {
		return nil
	}
	return r.store.WriteManifest(r.storable())
}

func inProcess(workflow func(context.Context, Env) error) trial.Func {
	if workflow == nil {
		return nil
	}
	return func(ctx context.Context, spec trial.Spec, variables []string) error {
		env := Env{Trial: spec.Number, Seed: spec.Seed, Getenv: func(name string) string {
			for _, variable := range slices.Backward(variables) {
				if value, ok := strings.CutPrefix(variable, name+"="); ok {
					return value
				}
			}
			return os.Getenv(name)
		}}
		if spec.Case != nil {
			env.Case = spec.Case.Values
		}
		return workflow(tap.WithURL(ctx, env.Getenv("FUMBLE_URL")), env)
	}
}
