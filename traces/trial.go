package traces

import (
	"strings"
	"time"
)

// An Edge is a sender and a receiver. Its text form is "planner->builder".
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func (e Edge) String() string { return e.From + "->" + e.To }

// Covers reports whether e is other, taking "*" on either side of e as any agent.
func (e Edge) Covers(other Edge) bool {
	return (e.From == "*" || e.From == other.From) && (e.To == "*" || e.To == other.To)
}

// ParseEdge reads "planner->builder" or "planner:builder".
func ParseEdge(s string) (Edge, bool) {
	for _, arrow := range []string{"->", "→", ":"} {
		if from, to, ok := strings.Cut(s, arrow); ok {
			e := Edge{strings.TrimSpace(from), strings.TrimSpace(to)}
			return e, e.From != "" && e.To != "" && !strings.Contains(to, arrow)
		}
	}
	return Edge{}, false
}

// Via names the way in that saw a handoff.
type Via string

// The ways in.
const (
	ViaModel      Via = "model"      // inferred from model calls
	ViaCompaction Via = "compaction" // from an agent to itself, as its history is cut down
	ViaTap        Via = "tap"
	ViaEpisode    Via = "episode"
	ViaA2A        Via = "a2a"
	ViaSpan       Via = "span"
	ViaLog        Via = "log"
)

// Inferred reports whether the way in is the model calls.
func (v Via) Inferred() bool { return v == ViaModel || v == ViaCompaction }

// A Handoff is one crossing of an edge. Held or Sent is nil where it was not seen.
type Handoff struct {
	Edge
	At  time.Time `json:"at"`
	Via Via       `json:"via"`

	Held     []Message `json:"-"`
	Sent     []Message `json:"-"`
	Received []Message `json:"-"`

	// Incomplete says why Received may lack something that did arrive.
	Incomplete string `json:"incomplete,omitempty"`
	// ByRole says that a log knows one end only as "assistant". It is then a handoff only where its edge is declared.
	ByRole bool `json:"-"`
	// Untaken marks a transfer that no work of the receiver followed.
	Untaken bool `json:"untaken,omitempty"`

	// Sender and Receiver are set where the handoff was inferred from model calls.
	Sender   *Visit `json:"-"`
	Receiver *Visit `json:"-"`
	// SentBy is the call of Sender that Held is the context of.
	SentBy *Call `json:"-"`
}

// An Output is something that an agent said or did, other than in a model call.
type Output struct {
	Agent string    `json:"agent"`
	Text  string    `json:"text"`
	At    time.Time `json:"at"`
	// Notice says that the agent reports something missing; Item names it, if it did.
	Notice bool   `json:"notice,omitempty"`
	Item   string `json:"item,omitempty"`
}

// Arm says what was done to a trial.
type Arm string

// The arms of a run.
const (
	Observed Arm = "observed"
	Injected Arm = "injected"
	Guarded  Arm = "guarded"
)

// OutputCut stands where the middle of a long Stdout or Stderr was left out.
const OutputCut = "\n[fumble: output left out here]\n"

// UnreadTap begins an entry of Trial.Unread for a request that the tap refused. The route follows it.
const UnreadTap = "a tap's POST "

// A Trial is one run of the workflow.
type Trial struct {
	Number int   `json:"number"` // from 1; a twin shares its observed trial's
	Arm    Arm   `json:"arm"`
	Seed   int64 `json:"seed"`
	// Variant names the form of the workflow that ran. Varied says that fumble changed a request or a handoff for it.
	Variant string `json:"variant,omitempty"`
	Varied  bool   `json:"varied,omitempty"`
	// Case names the case, and Values are its columns. A trace's trials have a Source instead.
	Case   string            `json:"case,omitempty"`
	Values map[string]string `json:"values,omitempty"`
	Source string            `json:"source,omitempty"`
	// Sought has the items whose own words hold a secret, by name, with this trial's stand-ins.
	Sought map[string]Sought `json:"sought,omitempty"`
	Start  time.Time         `json:"start"`
	End    time.Time         `json:"end"`

	Calls []*Call `json:"-"`
	// Handoffs are those seen directly. The rest are inferred from Calls.
	Handoffs []Handoff `json:"-"`
	Outputs  []Output  `json:"outputs,omitempty"`
	Stdout   string    `json:"stdout,omitempty"`
	Stderr   string    `json:"stderr,omitempty"` // kept for failed trials only

	// Failure says how the workflow failed or timed out.
	Failure string `json:"failure,omitempty"`
	// StoppedAt is the tool of `stop_at` whose call ended the trial, which is no failure.
	StoppedAt string `json:"stopped_at,omitempty"`
	// Halted is when fumble killed the workflow at a handoff, which is no failure either. After a restart it Resumed.
	Halted  time.Time `json:"halted,omitzero"`
	Resumed time.Time `json:"resumed,omitzero"`
	// Service says that the agents ran in a process which serves other trials too.
	Service bool `json:"service,omitempty"`
	// Untraced says that it meanwhile made calls that bore no trial's trace, which may have been this one's.
	Untraced bool `json:"untraced,omitempty"`
	// Unread describes traffic that may have been a model call and could not be read.
	Unread []string `json:"unread,omitempty"`
	// Outages are those of services other than a model's own calls, such as a remote agent.
	Outages []Outage `json:"outages,omitempty"`
	// Shared names a file that this trial or another had left, by its end, in the folder that they share.
	Shared    string     `json:"shared,omitempty"`
	Injection *Injection `json:"injection,omitempty"`
	// Grade is what `success.command` made of the trial.
	Grade *Grade `json:"grade,omitempty"`
	// Checks are what the guard decided, in a guarded trial.
	Checks []Check `json:"checks,omitempty"`
}

// TimedOut begins the Failure of a trial that took too long.
const TimedOut = "timed out"

// A Grade says whether a trial did its task, unless it has a Doubt.
type Grade struct {
	Done  bool   `json:"done"`
	Doubt string `json:"doubt,omitempty"`
	// Stderr is the grader's, if it failed.
	Stderr string `json:"stderr,omitempty"`
}

// An Outage is a request that a service failed. Until is when it next answered, if it did.
type Outage struct {
	Service string    `json:"service"`
	At      time.Time `json:"at"`
	Until   time.Time `json:"until,omitzero"`
}

// Sought is the words by which an item is found.
type Sought struct {
	Claim  string   `json:"claim,omitempty"`
	Match  []string `json:"match,omitempty"`
	Equals string   `json:"equals,omitempty"` // as JSON
}

// A Check is the guard's decision on the handoff that crossed Edge at the time At.
type Check struct {
	Edge    Edge      `json:"edge"`
	At      time.Time `json:"at"`
	Stopped bool      `json:"stopped"`
}

// Restart is the Fault of an injection that edits nothing, and kills the workflow.
const Restart = "restart"

// An Injection is the fault that an injected trial was to get, and what became of it.
type Injection struct {
	Edge Edge   `json:"edge"`
	Item string `json:"item"`
	// Value is the one that is damaged, of an item with `every`.
	Value string `json:"value,omitempty"`
	Fault string `json:"fault"`
	// At is when the handoff crossed, and zero if the trial never reached the edge.
	At time.Time `json:"at,omitzero"`
	// Before is what the receiver would have got. Edits refer to it.
	Before []Message `json:"-"`
	Edits  []Edit    `json:"edits,omitempty"`
	// Void is why the fault could not be applied.
	Void string `json:"void,omitempty"`
}
