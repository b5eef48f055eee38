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
	"github.com/fumbleprof/fumble/internal/judge"
	"github.com/fumbleprof/fumble/internal/store"
	"github.com/fumbleprof/fumble/internal/trial"
	"github.com/fumbleprof/fumble/internal/wire/proxy"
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
	if p.Guard && slices.ContainsFunc(p.edges, func(e config.Edge) bool { return e.Restate }) {
		if r.scorer.restate, err = judge.NewRestater(p.config, nil); err != nil {
			return r, usageError{err}
		}
	}
	if p.Shards <= 1 {
		if r.baseline, err = loadBaseline(ctx, p); err != nil {
			return r, err
		}
	}
	r.Jobs = cmp.Or(o.Jobs, defaultJobs())
	r.summary, r.deck = newSummary(p), &deck{cases: cases, seed: p.Seed}
	r.meter = &meter{Settings: p.Settings, jobs: r.Jobs, allowed: float64(r.Jobs)}
	r.redactor = p.config.Redactor()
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
	for _, remote := range p.config.Remotes {
		if _, err := trial.Caller(p.config, remote); err != nil {
			return err
		}
	}
	if !p.hasContract() && !r.Survey {
		return fmt.Errorf("%s: no chosen edge has a contract, so there is nothing to measure; add `requires: [ITEM]` to an edge", p.config.Name)
	}
	return nil
}

func (r *run) announce() {
	p := r.scorer.plan
	first, last := p.numbers()
	trials := last - first + 1
	plan, runs := fmt.Sprintf("%d observed trials", trials), trials
	if len(p.targets) > 0 {
		plan, runs = plan+fmt.Sprintf(", up to %d injected twins", trials), runs+trials
	}
	if p.Guard {
		plan, runs = plan+fmt.Sprintf(", %d guarded trials", trials), runs+trials
	}
	if p.StopEarly {
		plan += ", or fewer once the gate is decided"
	}
	r.note("%s: at most %d runs of the workflow, %d at a time", plan, runs, min(r.Jobs, trials))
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
