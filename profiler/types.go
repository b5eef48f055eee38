package profiler

import (
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/score"
)

// The types of the options and the report that the stages below share. Each is described where it is declared.
type (
	// Settings say what is measured and how it is judged.
	Settings = plan.Settings
	// A Manifest pins what a run's evidence is about.
	Manifest = plan.Manifest
	// Scored is an observed trial with its verdicts, and those of the arms that repeat it.
	Scored = score.Scored
	// A ScoredHandoff is a handoff with a verdict on each item that it had to carry.
	ScoredHandoff = score.ScoredHandoff
	// A ScoredItem is the verdict on one item at one handoff.
	ScoredItem = score.ScoredItem
	// A GuardedHandoff is what a handoff really carried, and what the guard did with it.
	GuardedHandoff = score.GuardedHandoff
	// A ScoredTwin is an injected trial with its outcome.
	ScoredTwin = score.ScoredTwin
	// A ScoredSuccess says whether one trial did its task.
	ScoredSuccess = score.Success
	// A Cause is why an item went missing.
	Cause = score.Cause
	// An Outcome is what followed a fault.
	Outcome = score.Outcome
)

// The causes, the outcomes, and those of a restart.
const (
	Reset     = score.Reset
	Truncated = score.Truncated
	Upstream  = score.Upstream
	Transit   = score.Transit
	Withheld  = score.Withheld
	Unknown   = score.Unknown

	Noticed   = score.Noticed
	Undecided = score.Undecided
	Recovered = score.Recovered
	Invented  = score.Invented
	Silent    = score.Silent

	Survived = score.Survived
	Redone   = score.Redone
	Lost     = score.Lost
)
