package report

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/profiler"
)

// A Filter picks the evidence behind a figure. An empty Edge, Item or Case stands for any.
type Filter struct {
	// Kind is one of the kinds below, a cause of loss, or the outcome of a twin.
	Kind             string
	Edge, Item, Case string
	// Where narrows a kind, in words that can end a title. `fumble show` has no flag for it.
	Where string
	// Variant is empty for the reference.
	Variant string
}

// The kinds of evidence that are neither a cause nor an outcome.
const (
	Lost      = "lost"
	Undecided = "undecided"

	crossed       = "handoffs"
	ownLoss       = "own"
	firstLost     = "first-lost"
	unnoticed     = "unnoticed"
	late          = "late"
	notCarried    = "not-carried"
	injected      = "injected"
	void          = "void"
	undecidedTwin = "undecided-twin"
	lostTwin      = "lost-twin"
	falseAlarm    = "false-alarm"
	failed        = "failed"
	guarded       = "guarded"
	hurt          = "hurt"
	taskFailed    = "task-failed"
	ungraded      = "ungraded"
	loop          = "loop"
	unclearOwner  = "unclear-ownership"

	notRequired     = "not-required"
	guessed         = "guesses"
	helped          = "helped"
	hurtUnnoticed   = "hurt-unnoticed"
	graded          = "graded"
	notReached      = "not-reached"
	unaccounted     = "unaccounted"
	caught          = "caught"
	wronglyStopped  = "wrongly-stopped"
	silentGuarded   = "silent-guarded"
	silentUnguarded = "silent-unguarded"
)

// The ways to narrow a kind.
const (
	firstInTrial    = "the first in each trial"
	mayBeFalseAlarm = "whose trial may have raised the same alarm"
	bothGraded      = "where the task was graded with and without the fault"
	notBothGraded   = "where the task could not be graded both times"
	afterLoss       = "that lost an item there"
	afterNoLoss     = "that lost nothing there"
	lackedItem      = "that lacked an item"
	hadEveryItem    = "that had every item"
	notDecided      = "that could not be decided"
	alsoGuarded     = "in trials that were rerun with the guard"
	untakenTransfer = "with a transfer that nobody took up"
	twoOwners       = "with two owners at once"
)

func droppedOn(edge string) string  { return "first dropped on " + edge }
func atHop(hop int) string          { return fmt.Sprint("at hop ", hop) }
func byAgent(agent string) string   { return "by " + agent }
func noticedAt(hops int) string     { return "noticed at " + hopsOn(hops) }
func valueThat(handoffs int) string { return "where the value " + travelled(handoffs) }

var (
	causes = []profiler.Cause{
		profiler.Reset, profiler.Truncated, profiler.Upstream, profiler.Transit, profiler.Withheld, profiler.Unknown,
	}
	outcomes = []profiler.Outcome{
		profiler.Noticed, profiler.Recovered, profiler.Undecided, profiler.Invented, profiler.Silent,
		profiler.Survived, profiler.Redone, profiler.Lost,
	}
)

// Kinds lists every kind of evidence.
func Kinds() []string {
	kinds := []string{crossed, Lost, Undecided, firstLost, ownLoss, unnoticed, late, notCarried, notRequired, guessed}
	for _, cause := range causes {
		kinds = append(kinds, string(cause))
	}
	kinds = append(kinds, injected)
	for _, outcome := range outcomes {
		kinds = append(kinds, kindOf(outcome))
	}
	return append(kinds, void, falseAlarm, hurt, hurtUnnoticed, helped, guarded, caught, wronglyStopped, silentGuarded, silentUnguarded,
		failed, notReached, unaccounted, graded, taskFailed, ungraded, loop, unclearOwner)
}

// kindOf keeps an undecided or lost twin apart from such a handoff.
func kindOf(outcome profiler.Outcome) string {
	switch outcome {
	case profiler.Undecided:
		return undecidedTwin
	case profiler.Lost:
		return lostTwin
	}
	return string(outcome)
}

func (f Filter) of(kind string) Filter {
	f.Kind = kind
	return f
}

func (f Filter) where(words string) Filter {
	f.Where = words
	return f
}

// or picks a kind if n says that there is any of it, and else the fallback.
func (f Filter) or(n int, kind, fallback string) Filter { return f.of(kind).orElse(n, f.of(fallback)) }

// orElse is for a figure "n of m". With nothing to show for n, it opens the m.
func (f Filter) orElse(n int, outOf Filter) Filter {
	if n == 0 {
		return outOf
	}
	return f
}

// split makes a figure of each count, which opens its own part of what f picks.
func split[K cmp.Ordered](f Filter, counts map[K]int, name, where func(K) string) (cells []cell) {
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		cells = append(cells, f.where(where(key)).cell("%s (%d)", name(key), counts[key]))
	}
	return cells
}

// flags returns what `fumble show` takes to pick the same.
func (f Filter) flags() (flags []string) {
	for _, flag := range [][]string{{"--kind", f.Kind}, {"--edge", f.Edge}, {"--item", f.Item}, {"--case", f.Case}, {"--variant", f.Variant}} {
		if flag[1] != "" {
			flags = append(flags, flag...)
		}
	}
	return flags
}

func (f Filter) fragment() string {
	parts := []string{f.Kind, f.Edge, f.Item, f.Case, f.Variant, f.Where}
	for i, part := range parts {
		parts[i] = url.QueryEscape(part)
	}
	return strings.TrimRight(strings.Join(parts, "/"), "/")
}

var titles = map[string]string{
	crossed: "Handoffs", Lost: "Lost handoffs", Undecided: "Undecided handoffs", notRequired: "Handoffs that had to carry nothing",
	ownLoss: "Losses that the edge caused", unnoticed: "Losses that nobody noticed", guessed: "The user's values",
	firstLost: "Losses that no earlier edge caused", late: "Late arrivals", notCarried: "Items that the receiver held already",

	injected: "Twins", void: "Twins that do not count (void)", undecidedTwin: "Undecided twins", lostTwin: "Handoffs that a restart lost",
	falseAlarm: "False alarms", hurt: "Twins that failed a task which their trial did", helped: "Twins that did a task which their trial failed",
	hurtUnnoticed: "Twins that failed a task which their trial did, with nobody noticing",

	guarded: "Guarded handoffs", caught: "Losses that the guard caught", wronglyStopped: "Whole handoffs that the guard stopped",
	silentGuarded: "Losses that neither the guard nor an agent noticed", silentUnguarded: "Losses that nobody noticed without the guard",

	failed: "Failed trials", notReached: "Trials with no handoff", unaccounted: "Trials whose record may lack a handoff",
	graded: "Graded trials", taskFailed: "Trials that failed their task", ungraded: "Trials whose success is undecided",
	loop: "Trials with a loop", unclearOwner: "Trials with unclear ownership",
}

func (f Filter) title() string {
	title, on := cmp.Or(titles[f.Kind], "Twins with the outcome “"+f.Kind+"”"), " on "
	switch {
	case f.isCause():
		title, on = "Missing items, "+causeWords(profiler.Cause(f.Kind)), ", on "
	case f.Kind == failed:
		on = " that did not reach "
	}
	for _, part := range [][2]string{{on, f.Edge}, {", item ", f.Item}, {", case ", f.Case}, {", variant ", f.Variant}, {", ", f.Where}} {
		if part[1] != "" {
			title += part[0] + Line(part[1])
		}
	}
	return title
}

func (f Filter) isCause() bool { return slices.Contains(causes, profiler.Cause(f.Kind)) }

// total says how many the figure counts, and in how many handoffs if it does not count those.
func (f Filter) total(count, entries int) string {
	switch {
	case f.isCause():
		return plural(count, "missing item") + " in " + plural(entries, "handoff") + "."
	case f.Kind == guessed:
		return plural(count, "value") + " over " + plural(entries, "handoff") + "."
	}
	return fmt.Sprint(count, " in all.")
}
