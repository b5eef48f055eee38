package report

import (
	"net/url"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/profiler"
)

// A Filter picks the evidence behind a figure. An empty Edge, Item or Case stands for any.
type Filter struct {
	// Kind is one of the kinds below, a cause of loss, or the outcome of a twin.
	Kind             string
	Edge, Item, Case string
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
)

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
	kinds := []string{crossed, Lost, Undecided, firstLost, ownLoss, unnoticed, late, notCarried}
	for _, cause := range causes {
		kinds = append(kinds, string(cause))
	}
	kinds = append(kinds, injected)
	for _, outcome := range outcomes {
		kinds = append(kinds, kindOf(outcome))
	}
	return append(kinds, void, falseAlarm, hurt, guarded, failed, taskFailed, ungraded, loop, unclearOwner)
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

// or picks a kind if n says that there is any of it, and else the fallback.
func (f Filter) or(n int, kind, fallback string) Filter {
	if n == 0 {
		return f.of(fallback)
	}
	return f.of(kind)
}

// handoffFilters returns the filters that pick a handoff, by the rules that the report counts by.
func handoffFilters(h profiler.ScoredHandoff) []Filter {
	edge := Filter{Edge: h.String()}
	all := []Filter{edge.of(crossed)}
	add := func(when bool, f Filter) {
		if when && !slices.Contains(all, f) {
			all = append(all, f)
		}
	}
	nobodyAsked := h.Verdict == contract.Missing
	for _, it := range h.Items {
		item, missing := Filter{Edge: edge.Edge, Item: it.Item.Name}, it.Verdict == contract.Missing
		for _, at := range []Filter{edge, item} {
			add(true, at.of(crossed))
			add(missing, at.of(Lost))
			add(it.Cause != "", at.of(string(it.Cause)))
			add(it.Cause == profiler.Transit || it.Cause == profiler.Withheld, at.of(ownLoss))
			add(missing && !it.Inherited, at.of(firstLost))
			add(it.Late, at.of(late))
			add(it.NotCarried, at.of(notCarried))
		}
		add(it.Verdict == contract.Undecided, item.of(Undecided))
		add(missing && it.Noticed == contract.Missing, item.of(unnoticed))
		nobodyAsked = nobodyAsked && (!missing || it.Noticed == contract.Missing)
	}
	add(h.Verdict == contract.Undecided, edge.of(Undecided))
	add(nobodyAsked, edge.of(unnoticed))
	return all
}

func twinFilters(s *profiler.Scored) (all []Filter) {
	twin := s.Twin
	kinds := []string{injected, kindOf(twin.Outcome)}
	if twin.Void != "" {
		kinds = []string{void}
	} else if twin.Control == contract.Present {
		kinds = append(kinds, falseAlarm)
	}
	if s.Hurt() {
		kinds = append(kinds, hurt)
	}
	edge := twin.Trial.Injection.Edge.String()
	for _, kind := range kinds {
		all = append(all, Filter{Kind: kind, Edge: edge}, Filter{Kind: kind, Edge: edge, Item: twin.Trial.Injection.Item})
	}
	return slices.Compact(all)
}

// flags returns what `fumble show` takes to pick the same.
func (f Filter) flags() (flags []string) {
	for _, flag := range [][]string{{"--kind", f.Kind}, {"--edge", f.Edge}, {"--item", f.Item}, {"--case", f.Case}} {
		if flag[1] != "" {
			flags = append(flags, flag...)
		}
	}
	return flags
}

func (f Filter) fragment() string {
	return strings.Join([]string{f.Kind, url.QueryEscape(f.Edge), url.QueryEscape(f.Item), url.QueryEscape(f.Case)}, "/")
}

func (f Filter) title() string {
	title, ok := map[string]string{
		crossed: "Handoffs", Lost: "Lost handoffs", Undecided: "Undecided handoffs",
		ownLoss: "Losses that the edge caused", unnoticed: "Losses that nobody noticed",
		firstLost: "Losses that no earlier edge caused",
		late:      "Late arrivals", notCarried: "Items that the receiver held already",
		injected: "Twins", void: "Void twins", undecidedTwin: "Undecided twins", lostTwin: "Handoffs that a restart lost", falseAlarm: "False alarms",
		hurt: "Twins that failed a task which their trial did", taskFailed: "Trials that failed their task", ungraded: "Trials whose success is undecided",
		failed: "Failed trials", guarded: "Guarded handoffs",
		loop: "Trials with a loop", unclearOwner: "Trials with unclear ownership",
	}[f.Kind]
	if !ok && profiler.Cause(f.Kind).Repair(f.Edge) != "" {
		title = "Losses of cause “" + f.Kind + "”"
	} else if !ok {
		title = "Twins with the outcome “" + f.Kind + "”"
	}
	for _, part := range []struct{ lead, name string }{{" on ", f.Edge}, {", item ", f.Item}, {", case ", f.Case}} {
		if part.name != "" {
			title += part.lead + Line(part.name)
		}
	}
	return title
}
