// Package profiler runs a workflow many times, scores each handoff against its
// contract, and sums up loss and detection for each edge.
//
// Profile runs trials, Rescore reads stored ones, and Audit takes trials from
// anywhere else. All three return the same Report.
package profiler

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/plan"
)

// ErrUsage is wrapped by errors in the options, the config or an input file. They come before any trial runs.
var ErrUsage = plan.ErrUsage

func usagef(format string, args ...any) error { return plan.Usage(fmt.Errorf(format, args...)) }

// Options are the input of Profile, Rescore and Audit. The zero value profiles ./fumble.yaml.
type Options struct {
	Settings

	// Config is the path of fumble.yaml. With ConfigText, it only names that text in messages.
	Config     string
	ConfigText string

	// Workflow runs in this process in place of the config's command. Its context
	// carries the trial's address for package tap, and ends at the timeout.
	Workflow func(context.Context, Env) error
	// Upstream overrides the config's addresses, by provider.
	Upstream map[string]string
	// Example names the built-in example that is being run, for the manifest.
	Example string

	// Survey is for a first look: it needs no contract, runs only the first variant, and applies none of the config's gates.
	// Its trials start cold, and with `warm` one is compared with a warm one.
	Survey bool

	// Trial has Rescore score only the trial of that number, and Labels names a file from `fumble label` to correct its rates with.
	Trial  int
	Labels string

	Jobs int // trials at once; chosen from the machine if zero
	// RunDir is where to store the run. If it is empty, nothing is stored.
	RunDir string
	// Resume goes on with the run in RunDir, under its own settings.
	Resume      bool
	RetryFailed bool

	// Drain, once closed, lets the trials in flight finish and starts no more.
	// Ending the context kills them.
	Drain <-chan struct{}
	// TrialEnv adds variables to each run of the workflow.
	TrialEnv func(number int) []string
	// Each is given every scored trial, one at a time, in no set order. The reference's holds those of other variants.
	Each func(*Scored) error
	// Progress is told how many observed trials, with their twins, are done.
	Progress func(done, total int)
	// Note is told what a person should know before or during the run.
	Note func(string)

	started bool // the config is that of a stored run
}

// Env is what a workflow that runs in process is told about its trial.
type Env struct {
	Trial int
	Seed  int64
	Case  map[string]string
	// Getenv returns what a command would find in its environment, such as OPENAI_BASE_URL or FUMBLE_WORKDIR.
	Getenv func(name string) string
}

// jobs allows by default for trials that wait on a model, and for frameworks that
// take seconds of CPU and 100 MB each to start.
func (o Options) jobs() int {
	if o.Jobs > 0 {
		return o.Jobs
	}
	return min(4*runtime.GOMAXPROCS(0), 32)
}

// loadConfig lets a slip pass for a run that has started, whose trials must all be read one way.
func (o Options) loadConfig() (c *config.Config, err error) {
	if o.ConfigText != "" {
		c, err = config.Parse(cmp.Or(o.Config, "config"), ".", o.ConfigText)
	} else {
		c, err = config.Load(cmp.Or(o.Config, config.DefaultFile))
	}
	switch {
	case c == nil:
		return nil, plan.Usage(err)
	case o.started:
		return c, nil
	}
	return c, plan.Usage(c.Slip)
}

func (o Options) plan() (*plan.Plan, error) {
	c, err := o.loadConfig()
	if err != nil {
		return nil, err
	}
	for i := 0; o.Survey && i < len(c.Edges); i++ {
		c.Edges[i].MaxLoss, c.Edges[i].MinDetection = nil, nil
	}
	if o.Survey && o.Variants == nil && c.Variants != nil {
		o.Variants = c.VariantNames()[:1]
	}
	return plan.New(c, o.Settings)
}

func (o Options) note(format string, args ...any) {
	if o.Note != nil {
		o.Note(fmt.Sprintf(format, args...))
	}
}
