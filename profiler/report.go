package profiler

import (
	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/stats"
)

// A Report is the result of a run, as `--format json` writes it. A rate with no data is nil.
type Report struct {
	Format     string  `json:"format"`
	Version    int     `json:"version"`
	Confidence float64 `json:"confidence"`
	// Verdict sums up the gates and the baseline. It is empty if there are none, unless nothing could be measured.
	Verdict Verdict `json:"verdict,omitempty"`
	// Problem says why the verdict is Unmeasured.
	Problem string `json:"problem,omitempty"`
	// Stopped says why the run ended before its last trial: "interrupted", "decided", "limit" or "failing".
	Stopped string `json:"stopped,omitempty"`
	// Scripted says that the agents were not a real model.
	Scripted bool `json:"scripted"`
	// Cluster is "trial" if the rates are about these cases, or "case" if about the population that they stand for.
	Cluster string `json:"cluster"`

	Trials     TrialCounts  `json:"trials"`
	ModelCalls CallCounts   `json:"model_calls"`
	Tokens     Usage        `json:"tokens"`
	Judge      *JudgeUsage  `json:"judge,omitempty"`
	Edges      []EdgeReport `json:"edges"`
	Success    *Success     `json:"success,omitempty"`
	Cost       *Cost        `json:"cost,omitempty"`
	// Variant names the reference, which all but the verdict, its problem and the warnings are about. Variants has it too.
	Variant   string          `json:"variant,omitempty"`
	Variants  []VariantReport `json:"variants,omitempty"`
	Structure *Structure      `json:"structure,omitempty"`
	Survival  []Survival      `json:"survival,omitempty"`
	Baseline  *Comparison     `json:"baseline,omitempty"`
	Warnings  []string        `json:"warnings"`
	Runs      []Manifest      `json:"runs,omitempty"`
}

// A Verdict is the result of a gate.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
	Unmeasured   Verdict = "unmeasured"
)

// TrialCounts accounts for every trial.
type TrialCounts struct {
	Planned  int `json:"planned"`
	Observed int `json:"observed"`
	Injected int `json:"injected"` // twins that were run, void ones included
	Guarded  int `json:"guarded"`
	// Failed counts observed trials that failed or timed out, and FailedInjected the twins that did.
	Failed         int `json:"failed"`
	FailedInjected int `json:"failed_injected"`
	// Retried counts trials that were run again after they failed.
	Retried int `json:"retried"`
	// Skipped counts the records that an audit could not read. Each may have been a trial.
	Skipped int `json:"skipped,omitempty"`
}

// Usage tells what went to the model from what was served from a recording.
type Usage struct {
	Live     int `json:"live"`
	Replayed int `json:"replayed"`
}

// JudgeUsage is what the making of this report asked of a model judge. An answer from its cache is free.
type JudgeUsage struct {
	Calls  int `json:"calls"`
	Tokens int `json:"tokens"`
}

// CallCounts accounts for every model call.
type CallCounts struct {
	Usage
	// ReplayMisses counts a twin's calls before the edge that had to go to the model.
	ReplayMisses int `json:"replay_misses"`
	RateLimited  int `json:"rate_limited"`  // answered 429
	ServerErrors int `json:"server_errors"` // answered 5xx, or not at all
	Unmatched    int `json:"unmatched"`     // by any agent, in observed trials
	Ambiguous    int `json:"ambiguous"`     // matched by several
}

// A Loss is a loss rate with all that stands behind it. Upper ends count the undecided as lost.
type Loss struct {
	Handoffs       int             `json:"handoffs"`
	Lost           int             `json:"lost"`
	Undecided      int             `json:"undecided"`
	LossRate       *float64        `json:"loss_rate"`
	LossRateMax    *float64        `json:"loss_rate_max"`
	EffectiveN     float64         `json:"effective_n"`
	Wilson         *stats.Interval `json:"wilson"`
	ClopperPearson *stats.Interval `json:"clopper_pearson"`
}

// An EdgeReport is the result for one sender and one receiver.
type EdgeReport struct {
	Edge string `json:"edge"`
	From string `json:"from"`
	To   string `json:"to"`
	Loss
	// NotReached counts observed trials that are shown to have had no handoff here.
	NotReached int `json:"not_reached"`
	// Unaccounted counts those that may have had one, or one more, that is not in the record. Gates allow for them.
	Unaccounted        int            `json:"unaccounted"`
	UnaccountedReasons map[string]int `json:"unaccounted_reasons,omitempty"`
	// FailedBefore counts those of them that failed with no handoff here.
	FailedBefore int `json:"failed_before"`
	// NotRequired counts handoffs of which no item is required. They are outside Handoffs.
	NotRequired int `json:"not_required"`
	// NotCarried and Late count handoffs with such an item.
	NotCarried int `json:"not_carried"`
	Late       int `json:"late"`
	// Unnoticed counts lost handoffs on which no later agent asked for any missing item.
	Unnoticed int `json:"unnoticed"`
	// PerTrial counts trials in place of handoffs, where an edge repeats: those that lost an item on it.
	PerTrial *Loss `json:"per_trial,omitempty"`
	// FirstLost counts the handoffs that lacked an item which no earlier edge is seen to have lost. Unlike Own, it
	// has those that the sender forgot, that a tool cut, or whose cause is unknown.
	FirstLost *Loss `json:"first_lost"`
	// Own is the loss that this edge caused. Its undecided handoffs include those of unknown cause.
	Own          *Loss         `json:"own"`
	UnknownCause int           `json:"unknown_cause"`
	Causes       map[Cause]int `json:"causes"` // missing items, not handoffs

	Items     []ItemReport `json:"items"` // empty for an edge without a contract
	Guesses   []Guess      `json:"guesses,omitempty"`
	Cases     []CaseReport `json:"cases,omitempty"`
	Detection *Detection   `json:"detection"`
	Restart   *Restart     `json:"restart,omitempty"`
	Harm      *Harm        `json:"harm,omitempty"`
	// SuccessWhenLost is of the trials that lost an item here, and SuccessWhenWhole of those that lost none.
	// Unlike Harm, they do not show that the loss is the cause.
	SuccessWhenLost  *Success     `json:"success_when_lost,omitempty"`
	SuccessWhenWhole *Success     `json:"success_when_whole,omitempty"`
	Gate             *Gate        `json:"gate"`
	Guard            *GuardReport `json:"guard,omitempty"`
	Corrected        *Corrected   `json:"corrected,omitempty"`

	measure measure
}

// An ItemReport is the result for one item on one edge.
type ItemReport struct {
	Item           string          `json:"item"`
	Claim          string          `json:"claim"`
	Handoffs       int             `json:"handoffs"` // that required it
	Missing        int             `json:"missing"`
	Undecided      int             `json:"undecided"`
	LossRate       *float64        `json:"loss_rate"`
	LossRateMax    *float64        `json:"loss_rate_max"`
	Wilson         *stats.Interval `json:"wilson"`
	ClopperPearson *stats.Interval `json:"clopper_pearson"`
	Late           int             `json:"late"`
	NotCarried     int             `json:"not_carried"`
	Causes         map[Cause]int   `json:"causes"`
	// FirstLost counts those of the missing that no earlier edge is seen to have lost.
	FirstLost int `json:"first_lost"`
	// MissingValues has a few values of an item with `every` that did not arrive.
	MissingValues []string `json:"missing_values,omitempty"`
	// DroppedAt counts inherited losses by the edge that first dropped the item.
	DroppedAt        map[string]int `json:"dropped_at,omitempty"`
	DecidedBy        map[string]int `json:"decided_by"`
	UndecidedReasons map[string]int `json:"undecided_reasons,omitempty"`
	Detection        *Detection     `json:"detection"`
	Harm             *Harm          `json:"harm,omitempty"`

	measure measure
	item    contract.Item // with its rules, so that a comparison can tell a changed contract
}

// A CaseReport is the loss on one edge in one case.
type CaseReport struct {
	Case string `json:"case"`
	Loss
}

// Detection is how often a fault was noticed. Upper ends count undecided outcomes as noticed.
type Detection struct {
	Fault    string `json:"fault"`
	Injected int    `json:"injected"` // without the void
	Void     int    `json:"void"`
	Noticed  int    `json:"noticed"`

	Share    *float64 `json:"share"`
	ShareMax *float64 `json:"share_max"`
	// Interval is Bootstrap, widened to Wilson's where that is wider.
	Bootstrap *stats.Interval `json:"bootstrap"`
	Interval  *stats.Interval `json:"interval"`
	Widened   bool            `json:"widened"`
	Outcomes  map[Outcome]int `json:"outcomes"`

	// FalseAlarms counts observed trials that raised the alarm with the item present. Net is Share less their share.
	FalseAlarms       int             `json:"false_alarms"`
	ControlsUndecided int             `json:"controls_undecided"`
	Net               *float64        `json:"net"`
	NetInterval       *stats.Interval `json:"net_interval"`

	VoidReasons      map[string]int `json:"void_reasons,omitempty"`
	UndecidedReasons map[string]int `json:"undecided_reasons,omitempty"`
	// NoticedBy counts notices by agent, and NoticedAfter by hops from the receiver.
	NoticedBy    map[string]int `json:"noticed_by,omitempty"`
	NoticedAfter map[int]int    `json:"noticed_after,omitempty"`
	// Travelled counts invented values by how many more handoffs they crossed.
	Travelled map[int]int `json:"travelled,omitempty"`

	measure measure
}

// Restart is what became of handoffs whose workflow was killed as they arrived, and then resumed.
type Restart struct {
	// Survived had all their items come again with no earlier work redone.
	Survived int `json:"survived"`
	Redone   int `json:"redone"`
	Lost     int `json:"lost"`
	// Crashed counts those of the lost in which the resumed workflow failed.
	Crashed   int `json:"crashed"`
	Undecided int `json:"undecided"`
	Void      int `json:"void"`
	// Rate is the share that survived, of all but the void. Its interval's upper end counts the undecided too.
	Rate             *float64        `json:"rate"`
	Interval         *stats.Interval `json:"interval"`
	VoidReasons      map[string]int  `json:"void_reasons,omitempty"`
	UndecidedReasons map[string]int  `json:"undecided_reasons,omitempty"`
}

// A Gate is an edge's thresholds and whether it met them.
type Gate struct {
	Verdict Verdict `json:"verdict"`
	// Unit is what was counted: "handoff", or "trial" with --stop-early.
	Unit         string   `json:"unit"`
	MaxLoss      *float64 `json:"max_loss,omitempty"`
	MinDetection *float64 `json:"min_detection,omitempty"`
	// DecidedAt is the trial at which --stop-early reached the verdict.
	DecidedAt int    `json:"decided_at,omitempty"`
	Reason    string `json:"reason"`
}

// A Share is Count of N, with its Clopper-Pearson interval.
type Share struct {
	Count    int             `json:"count"`
	N        int             `json:"n"`
	Rate     *float64        `json:"rate"`
	Interval *stats.Interval `json:"interval"`
}

// Structure gives the shares of observed trials in which control itself went wrong.
type Structure struct {
	// Loops had work passed back and forth with nothing new.
	Loops Share `json:"loops"`
	// UnclearOwnership had a transfer that nobody took up, or two owners at once where no fan-out is declared.
	UnclearOwnership Share `json:"unclear_ownership"`
	Untaken          int   `json:"untaken"`
	TwoOwners        int   `json:"two_owners"`
}

// Survival follows one item along a chain of episodes.
type Survival struct {
	Item string `json:"item"`
	Hops []Hop  `json:"hops"`
}

// A Hop gives the share of trials in which an item arrived, at one handoff of the chain.
type Hop struct {
	Hop  int    `json:"hop"` // from 1
	Edge string `json:"edge"`
	Share
	Undecided int `json:"undecided"`
}

// A GuardReport is what the guard did on one edge, in the guarded trials. Whether
// a handoff had lost an item is decided by the contract and the claim together.
type GuardReport struct {
	Handoffs int `json:"handoffs"`
	// Undecided counts handoffs of which it is not known whether they lost an item. They are in neither share.
	Undecided      int   `json:"undecided"`
	Caught         Share `json:"caught"`          // of lossy handoffs
	WronglyStopped Share `json:"wrongly_stopped"` // of whole ones
	// SilentWithout is the observed handoffs that lost an item and that nobody noticed.
	// SilentWith is the guarded ones that did so and were not stopped either.
	SilentWithout Share `json:"silent_without"`
	SilentWith    Share `json:"silent_with"`
}

// Corrected is an edge's loss rate once a labelled sample has corrected the judge's error.
type Corrected struct {
	Labels   int            `json:"labels"`
	LossRate float64        `json:"loss_rate"`
	Interval stats.Interval `json:"interval"`
}
