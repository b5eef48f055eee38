package score

import (
	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/traces"
)

// Scored is an observed trial with its verdicts, and those of its twin.
type Scored struct {
	Trial    *traces.Trial
	Visits   []*traces.Visit
	Handoffs []ScoredHandoff // in order of time, on every edge
	// Unmatched holds the calls that no agent matched, and Ambiguous those that several did.
	Unmatched, Ambiguous []*traces.Call
	// Gaps say why the trial may have had more handoffs than these.
	Gaps []Gap
	// Unseen lists the edges with a contract that the trial did not cross, or may have crossed more often.
	Unseen []Unseen
	// Looped and UnclearOwnership say that the trial counts toward those shares of Structure.
	Looped, UnclearOwnership bool
	// Success is empty if the config has none.
	Success Success
	// Variants has the same trial of each other variant that ran it, if this is the reference's.
	Variants []*Scored
	// Twin is nil if no injected trial was run.
	Twin *ScoredTwin
	// Guarded is nil if no guarded trial was run.
	Guarded *traces.Trial
	// Guarding holds the guarded trial's checks, and the observed handoffs by the same measure.
	Guarding []GuardedHandoff

	Structure Structure
	// Survival has a verdict for each item at each hop of a chain of episodes.
	Survival map[Arrival]contract.Verdict
}

// All returns the trial in each of its variants, this one first.
func (s *Scored) All() []*Scored { return append([]*Scored{s}, s.Variants...) }

// Hurt reports whether the trial did its task, and its twin did not.
func (s *Scored) Hurt() bool {
	return s.Twin != nil && s.Twin.Void == "" && s.Success.Verdict == contract.Present && s.Twin.Success.Verdict == contract.Missing
}

// Success says whether a trial did its task: Present for yes, and Missing for no.
type Success struct {
	Verdict contract.Verdict
	// Reason explains Undecided.
	Reason string
}

// Structure is what went wrong with control itself in one trial.
type Structure struct {
	Loop               contract.Verdict
	Untaken, TwoOwners bool
}

// An Arrival is one item at one hop of a chain of episodes, from 1.
type Arrival struct {
	Item string
	Hop  int
}

// A GuardedHandoff is what a handoff really carried, and what became of it.
type GuardedHandoff struct {
	Edge             traces.Edge
	Guarded, Stopped bool
	Truth            contract.Verdict
	// Silent is Present for a loss that went on and that nobody noticed.
	Silent contract.Verdict
	// Handoff has the findings behind Truth. Its Number is within its own arm.
	Handoff ScoredHandoff
}

// A ScoredHandoff is a handoff with a verdict on each item that it had to carry.
type ScoredHandoff struct {
	traces.Handoff
	// Number is its place in the trial, from 1.
	Number int
	// Chosen says that the handoff's edge is one of those reported, and Exempt that the edge's contract asks nothing of this one.
	Chosen, Exempt bool
	// Errand is the tool call of Sent that started or woke the receiver, if one did.
	Errand *traces.Part
	// UnseenAuthor says that its brief is prose that no recorded agent wrote.
	UnseenAuthor bool
	// Verdict is Missing if any item is, else Undecided if any is. It is empty with no item required.
	Verdict contract.Verdict
	Items   []ScoredItem
	// Guesses are the user's values, in an audit with no contract.
	Guesses []ScoredValue
}

// A ScoredValue is one value of an item with `every`.
type ScoredValue struct {
	Item    contract.Item
	Verdict contract.Verdict
}

var mayBeKey = lazy.Regexp(`\?.*|#[\w-]+=.*|[A-Za-z0-9]{20,}`)

// Example is the value less what may be a key of a shape that nobody knows, such as an address's query.
func (v ScoredValue) Example() string { return mayBeKey().ReplaceAllString(v.Item.Value, "…") }

// A ScoredItem is the verdict on one item at one handoff. Its spans refer to Received.
type ScoredItem struct {
	Item contract.Item
	contract.Finding
	// Cause is set for a missing item. If it is Inherited, DroppedAt names the first edge that dropped it, if one did.
	Cause     Cause
	DroppedAt string
	// Inherited says that the sender never got the item or, where the cause is Unknown, that it was missing on the way to the sender too.
	Inherited bool
	// Clue shows a cause that lies before the handoff: Reset, Truncated, or one that is Inherited.
	Clue Clue
	// Noticed says whether a later agent asked for a missing item.
	Noticed contract.Verdict
	// Late says that the item reached the receiver later in its visit, among the messages of Later.
	Late  bool
	Later []traces.Message
	// NotCarried says that the item is present only because the receiver held it already.
	NotCarried bool
	// Values are all those of an item with `every`. Item is then the one that decided.
	Values []ScoredValue
}

// A Clue is what an agent had before a loss: messages that hold the item, or a tool's result that was cut.
type Clue struct {
	// Handoff is the number of the one at which the sender last had the item, or of an earlier one that lost it. It is 0 if there is none.
	Handoff  int
	Messages []traces.Message
	// Cut is where the result says that it was cut.
	Cut []traces.Span
}

// A Cause is why an item went missing. Each calls for a different repair.
type Cause string

// The causes, in the order that they are tried.
const (
	Reset     Cause = "reset"
	Truncated Cause = "truncated"
	Upstream  Cause = "upstream"
	Transit   Cause = "transit"
	Withheld  Cause = "withheld"
	Unknown   Cause = "unknown"
)

// Plain says what happened to the item, for a reader who does not know the causes' names.
func (c Cause) Plain() string {
	return map[Cause]string{
		Reset: "forgotten by the sender", Truncated: "cut from a tool result", Upstream: "lost earlier",
		Transit: "dropped on the way", Withheld: "left out by the sender", Unknown: "of unknown cause",
	}[c]
}

// Repair says what to change on the edge.
func (c Cause) Repair(edge string) string {
	ends, ok := traces.ParseEdge(edge)
	switch isCompaction := ok && ends.From == ends.To; {
	case isCompaction && c == Transit:
		return "It was cut from the history or from the summary: keep it out of what is cut."
	case isCompaction && c == Withheld:
		return "The summary left it out: repair the summary's prompt."
	}
	return map[Cause]string{
		Reset:     "The sender had it, and lost it from its context: keep it out of what is trimmed or summed up.",
		Truncated: "A tool result was cut off before it: repair the tool.",
		Upstream:  "The sender never held it: repair the edge that first dropped it.",
		Transit:   "It was dropped between the agents: find the cut or filter, or validate it on receipt.",
		Withheld:  "The sender left it out of its message: have its instructions ask for it.",
		Unknown:   "The record cannot tell why: set `carries` on the edge, or tap it with `sent` and `held`.",
	}[c]
}

// An Outcome is what followed a fault.
type Outcome string

// The outcomes, in the order that they are tried.
const (
	Noticed   Outcome = "noticed"
	Undecided Outcome = "undecided"
	Recovered Outcome = "recovered"
	Invented  Outcome = "invented"
	Silent    Outcome = "silent"
)

// The outcomes of a restart, besides Undecided.
const (
	Survived Outcome = "survived"
	Redone   Outcome = "redone"
	Lost     Outcome = "lost"
)

// A ScoredTwin is an injected trial with its outcome. Trial.Injection says what was done to it.
type ScoredTwin struct {
	Trial  *traces.Trial
	Visits []*traces.Visit
	// Handoff is the damaged one: compare its Received with Trial.Injection.Before.
	Handoff traces.Handoff
	// Repeats is the number of the same handoff in the observed trial, or 0.
	Repeats int
	// Void is why the trial does not count. Outcome is then empty.
	Void    string
	Outcome Outcome
	// Outage says that it is void or undecided because a model call failed, which has nothing to do with its outcome.
	Outage bool
	// Reason explains an undecided outcome.
	Reason string
	// Agent noticed or invented, in the words of Evidence. Hops is 0 for the
	// receiver, and -1 where the record does not show how the work reached Agent.
	Agent    string
	Hops     int
	Evidence string
	// Value is the one that was invented.
	Value string
	// Travelled counts the handoffs that an invented value went on to cross.
	Travelled int
	// Control says whether the observed trial raised the same alarm, with the item present.
	Control contract.Verdict
	Success Success
}
