package profiler

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/traces"
)

// signs gathers what may explain a missing edge, or undermine the numbers. Each
// example is that of the lowest trial, so that the order of trials does not show.
type signs struct {
	edges         map[string]int
	unread        map[string]int
	unedited      map[string]int // why a variant's change was not made
	fromLog       bool
	tools         map[string]int // that were offered, or stopped at
	unseenAuthors map[string]int // by edge
	traffic       int            // trials with any call, handoff or output
	sameness      sameness
	failure       example
	unmatched     example
	ambiguous     example
	// failureTold says that the report's problem already quotes the failure.
	failureTold bool

	// issued maps the ids in replies to the trial that got them. carried holds
	// those in first requests, which only another trial's reply could have put there.
	issued  map[uint64]int
	carried map[uint64]int
}

type example struct {
	trial int
	text  string
}

func (e *example) offer(trial int, text func() string) {
	if e.trial == 0 || trial < e.trial {
		*e = example{trial, text()}
	}
}

// maxIDs bounds the search for shared state, which shows in the first trials if at all.
const maxIDs = 20_000

var idSeed = maphash.MakeSeed()

func (s *signs) add(scored *Scored) {
	t := scored.Trial
	s.traffic += oneIf(len(t.Calls)+len(t.Handoffs)+len(t.Outputs) > 0)
	s.sameness.add(t)
	for _, call := range t.Calls {
		if call.Unedited != "" {
			countReason(&s.unedited, call.Unedited)
		}
	}
	for _, h := range scored.Handoffs {
		increment(&s.edges, h.String())
		if h.UnseenAuthor {
			increment(&s.unseenAuthors, h.String())
		}
		s.fromLog = s.fromLog || h.Via == traces.ViaLog
	}
	for _, call := range t.Calls {
		for _, tool := range call.Tools {
			increment(&s.tools, tool)
		}
	}
	if t.StoppedAt != "" {
		increment(&s.tools, t.StoppedAt)
	}
	for _, what := range t.Unread {
		countReason(&s.unread, what)
	}
	if t.Failure != "" {
		s.failure.offer(t.Number, func() string { return describeFailure(t) })
	}
	if len(scored.Unmatched) > 0 {
		s.unmatched.offer(t.Number, func() string { return opening(flow.Prompt(scored.Unmatched[0])) })
	}
	if len(scored.Ambiguous) > 0 {
		s.ambiguous.offer(t.Number, func() string { return opening(flow.Prompt(scored.Ambiguous[0])) })
	}
	if len(t.Calls) > 0 && len(s.issued)+len(s.carried) < maxIDs {
		s.addIDs(t)
	}
}

func (s *signs) addIDs(t *traces.Trial) {
	if s.issued == nil {
		s.issued, s.carried = map[uint64]int{}, map[uint64]int{}
	}
	note := func(into map[uint64]int, messages []traces.Message) {
		for _, m := range messages {
			ids := []string{m.ID}
			for _, p := range m.Parts {
				ids = append(ids, p.CallID)
			}
			for _, id := range ids {
				if key := maphash.String(idSeed, id); id != "" && into[key] == 0 {
					into[key] = t.Number
				}
			}
		}
	}
	note(s.carried, t.Calls[0].Context)
	for _, call := range t.Calls {
		note(s.issued, call.Output)
	}
}

// sharedState returns a trial whose first request held an id from another's reply, and that other.
func (s *signs) sharedState() (trial, from int) {
	for key, carrier := range s.carried {
		issuer := s.issued[key]
		lowest := trial == 0 || cmp.Or(carrier-trial, issuer-from) < 0
		if issuer != 0 && issuer != carrier && lowest {
			trial, from = carrier, issuer
		}
	}
	return trial, from
}

func describeFailure(t *traces.Trial) string {
	text := t.Failure
	if i := slices.IndexFunc(t.Calls, func(c *traces.Call) bool { return c.Error != "" }); i >= 0 {
		text += "; a model call failed: " + t.Calls[i].Error
	}
	if lines := strings.Split(strings.TrimSpace(t.Stderr), "\n"); lines[0] != "" {
		tail := strings.Join(lines[max(len(lines)-6, 0):], "\n")
		text += "; its stderr ends:\n" + strings.ToValidUTF8(tail[max(len(tail)-800, 0):], "")
	}
	return text
}

func opening(text string) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > 70 {
		return string(runes[:70]) + "..."
	}
	return string(runes)
}

func sortedKeys[V any](counts map[string]V) []string { return slices.Sorted(maps.Keys(counts)) }

// commonest returns the key with the highest count, and the first by name among equals.
func commonest(counts map[string]int) string {
	best := ""
	for _, key := range sortedKeys(counts) {
		if counts[key] > counts[best] {
			best = key
		}
	}
	return best
}
