package plan

import (
	"cmp"
	"reflect"
)

// Settings say what is measured and how it is judged. A run's manifest pins them.
type Settings struct {
	Trials int   `json:"trials"` // observed trials; 100 if zero
	Seed   int64 `json:"seed"`
	// Edges chooses edges, as "planner->builder". Empty means all.
	Edges []string `json:"edges,omitempty"`
	// Items chooses which items to inject. Empty means all that the edges require.
	Items []string `json:"items,omitempty"`
	// Variants chooses among the config's. Empty means all, whose names a run then pins.
	Variants []string `json:"variants,omitempty"`
	NoInject bool     `json:"no_inject,omitempty"`
	NoReplay bool     `json:"no_replay,omitempty"`
	Scope    string   `json:"scope,omitempty"` // "downstream" if empty
	Fault    string   `json:"fault,omitempty"` // "delete" if empty
	Guard    bool     `json:"guard,omitempty"`
	// UntilEdge ends each trial once its chosen edges have been crossed.
	UntilEdge bool `json:"until_edge,omitempty"`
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

	// MaxCalls, MaxTokens and MaxCost limit the whole run's use of the model, and Rate its calls a second.
	MaxCalls  int     `json:"max_calls,omitempty"`
	MaxTokens int     `json:"max_tokens,omitempty"`
	MaxCost   float64 `json:"max_cost,omitempty"`
	Rate      float64 `json:"rate,omitempty"`
}

// Resumed returns a stored run's settings, but for those that were given. Any that must not change show in Conflicts.
func (s Settings) Resumed(given Settings) Settings {
	s.Trials, s.Seed = cmp.Or(given.Trials, s.Trials), cmp.Or(given.Seed, s.Seed)
	s.Scope, s.Fault = cmp.Or(given.Scope, s.Scope), cmp.Or(given.Fault, s.Fault)
	s.NoInject, s.NoReplay = s.NoInject || given.NoInject, s.NoReplay || given.NoReplay
	s.Guard, s.StopEarly = s.Guard || given.Guard, s.StopEarly || given.StopEarly
	s.UntilEdge = s.UntilEdge || given.UntilEdge
	s.Shard, s.Shards = cmp.Or(given.Shard, s.Shard), cmp.Or(given.Shards, s.Shards)
	s.MaxCalls, s.MaxTokens = cmp.Or(given.MaxCalls, s.MaxCalls), cmp.Or(given.MaxTokens, s.MaxTokens)
	s.MaxCost, s.Rate = cmp.Or(given.MaxCost, s.MaxCost), cmp.Or(given.Rate, s.Rate)
	if given.Items != nil {
		s.Items = given.Items
	}
	return s.Rejudged(given)
}

// Rejudged is Resumed for the settings that only change how a run is judged.
func (s Settings) Rejudged(given Settings) Settings {
	s.Confidence, s.Baseline = cmp.Or(given.Confidence, s.Confidence), cmp.Or(given.Baseline, s.Baseline)
	s.MaxLoss, s.MinDetection = cmp.Or(given.MaxLoss, s.MaxLoss), cmp.Or(given.MinDetection, s.MinDetection)
	if given.Edges != nil {
		s.Edges = given.Edges
	}
	if given.Variants != nil {
		s.Variants = given.Variants
	}
	return s
}

// SameGate reports whether both have the same thresholds and confidence.
func (s Settings) SameGate(other Settings) bool {
	sameThresholds := reflect.DeepEqual(s.MaxLoss, other.MaxLoss) && reflect.DeepEqual(s.MinDetection, other.MinDetection)
	return sameThresholds && s.Confidence == other.Confidence
}

// Numbers gives the trials that this shard runs. Blocks, not strides, so that each shard injects every item.
func (s Settings) Numbers() (first, last int) {
	if s.Shards == 0 {
		return 1, s.Trials
	}
	return (s.Shard-1)*s.Trials/s.Shards + 1, s.Shard * s.Trials / s.Shards
}
