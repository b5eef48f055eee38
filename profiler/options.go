// Package profiler runs a workflow many times, scores each handoff against its
// contract, and sums up loss and detection for each edge.
//
// Profile runs trials, Rescore reads stored ones, and Audit takes trials from
// anywhere else. All three return the same Report.
package profiler

import (
	"context"
	"errors"
	"fmt"
	"runtime"
)

// ErrUsage is wrapped by errors in the options, the config or an input file. They come before any trial runs.
var ErrUsage = errors.New("bad usage")

type usageError struct{ error }

func (e usageError) Unwrap() []error { return []error{ErrUsage, e.error} }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Settings say what is measured and how it is judged. A run's manifest pins them.
type Settings struct {
	Trials int   `json:"trials"` // observed trials; 100 if zero
	Seed   int64 `json:"seed"`
	// Edges chooses edges, as "planner->builder". Empty means all.
	Edges []string `json:"edges,omitempty"`
	// Items chooses which items to inject. Empty means all that the edges require.
	Items    []string `json:"items,omitempty"`
	NoInject bool     `json:"no_inject,omitempty"`
	NoReplay bool     `json:"no_replay,omitempty"`
	Scope    string   `json:"scope,omitempty"` // "downstream" if empty
	Fault    string   `json:"fault,omitempty"` // "delete" if empty
	Guard    bool     `json:"guard,omitempty"`
	// Shard, from 1, of Shards runs its share of the trials. Zero runs them all.
	Shard  int `json:"shard,omitempty"`
	Shards int `json:"shards,omitempty"`

	Confidence float64 `json:"confidence"` // 0.95 if zero
	// MaxLoss and MinDetection gate every chosen edge, in place of the config's thresholds.
	MaxLoss      *float64 `json:"max_loss,omitempty"`
	MinDetection *float64 `json:"min_detection,omitempty"`
	StopEarly    bool     `json:"stop_early,omitempty"`
	// Baseline is the folder of a run to compare against.
	Baseline string `json:"baseline,omitempty"`

	// MaxCalls and MaxTokens limit the whole run's use of the model, and Rate its calls a second.
	MaxCalls  int     `json:"max_calls,omitempty"`
	MaxTokens int     `json:"max_tokens,omitempty"`
	Rate      float64 `json:"rate,omitempty"`
}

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

	// Survey is for a first look: it needs no contract, and applies none of the config's gates.
	Survey bool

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
	// Each is given every scored trial, one at a time, in no set order.
	Each func(*Scored) error
	// Progress is told how many observed trials, with their twins, are done.
	Progress func(done, total int)
	// Note is told what a person should know before or during the run.
	Note func(string)
}

// Env is what a workflow that runs in process is told about its trial.
type Env struct {
	Trial int
	Seed  int64
	Case  map[string]string
	// Getenv returns what a command would find in its environment, such as OPENAI_BASE_URL or FUMBLE_WORKDIR.
	Getenv func(name string) string
}

// defaultJobs allows for trials that wait on a model, and for frameworks that
// take seconds of CPU and 100 MB each to start.
func defaultJobs() int { return min(4*runtime.GOMAXPROCS(0), 32) }

func (o Options) note(format string, args ...any) {
	if o.Note != nil {
		o.Note(fmt.Sprintf(format, args...))
	}
}
