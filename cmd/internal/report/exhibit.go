package report

import (
	"cmp"
	"context"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

// An exhibit is the evidence on one handoff, one twin or one failure.
type exhibit struct {
	Variant string `json:"-"`
	Trial   int    `json:"trial"`
	Case    string `json:"case,omitempty"`
	Title   string `json:"title"`
	Verdict cell   `json:"verdict"`
	Facts   []fact `json:"facts,omitempty"`
	Panes   []pane `json:"panes,omitempty"`
}

// An entry says which filters pick an exhibit. The exhibit costs more, so it is made only if wanted.
type entry struct {
	edge    traces.Edge
	chosen  bool
	filters []Filter
	exhibit func() exhibit
}

// entries lists a trial's evidence: its handoffs in order, then how it failed, its twin and its guarded run.
func entries(s *profiler.Scored) []entry {
	var all []entry
	add := func(edge traces.Edge, chosen bool, filters []Filter, build func() exhibit) {
		all = append(all, entry{edge, chosen, filters, func() exhibit {
			e := build()
			e.Trial, e.Case = s.Trial.Number, cmp.Or(s.Trial.Case, s.Trial.Source)
			e.Variant = s.Trial.Variant
			return e
		}})
	}
	for _, h := range s.Handoffs {
		add(h.Edge, h.Chosen, handoffFilters(h), func() exhibit { return handoffExhibit(h) })
	}
	if s.Trial.Failure != "" {
		add(traces.Edge{}, true, []Filter{{Kind: failed}}, func() exhibit { return failureExhibit(s.Trial) })
	}
	if verdict := s.Success.Verdict; verdict != "" {
		kind := map[contract.Verdict]string{contract.Missing: taskFailed, contract.Undecided: ungraded}[verdict]
		add(traces.Edge{}, kind != "", []Filter{{Kind: kind}}, func() exhibit { return taskExhibit(s.Trial, s.Success) })
	}
	if s.Looped {
		add(traces.Edge{}, true, []Filter{{Kind: loop}}, func() exhibit { return courseExhibit(s, "loop") })
	}
	if s.UnclearOwnership {
		add(traces.Edge{}, true, []Filter{{Kind: unclearOwner}},
			func() exhibit { return courseExhibit(s, "unclear ownership") })
	}
	if s.Twin != nil {
		add(s.Twin.Trial.Injection.Edge, true, twinFilters(s), func() exhibit { return twinExhibit(s) })
	}
	if s.Guarded != nil {
		for _, check := range s.Guarded.Checks {
			add(check.Edge, true, []Filter{{Kind: guarded, Edge: check.Edge.String()}},
				func() exhibit { return guardExhibit(s.Guarded, check) })
		}
	}
	return all
}

var verdictCells = map[contract.Verdict]cell{
	"":                 {Text: "nothing required", Tone: faint},
	contract.Present:   {Text: "whole", Tone: good},
	contract.Missing:   {Text: "lost", Tone: bad},
	contract.Undecided: {Text: "undecided", Tone: doubt},
}

func handoffExhibit(h profiler.ScoredHandoff) exhibit {
	e := exhibit{Title: h.String(), Verdict: verdictCells[h.Verdict]}
	for _, it := range h.Items {
		e.Facts = append(e.Facts, itemFact(it))
	}
	if h.Untaken {
		e.Facts = append(e.Facts, say("untaken", "No work of "+h.To+" followed this transfer."))
	}
	if h.Incomplete != "" {
		e.Facts = append(e.Facts, say("incomplete", h.Incomplete))
	}
	e.Panes = []pane{
		itemPane("held by "+h.From, h.Held, h.Items, findIn(h.Held)),
		itemPane("sent by "+h.From, h.Sent, h.Items, findIn(h.Sent)),
		itemPane("received by "+h.To, h.Received, h.Items, asScored),
	}
	return e
}

// A finder says where one side of a handoff has an item.
type finder func(profiler.ScoredItem) contract.Finding

func asScored(it profiler.ScoredItem) contract.Finding { return it.Finding }

// findIn looks for an item on the sender's side, where the report keeps no spans. It asks no model.
func findIn(messages []traces.Message) finder {
	return func(it profiler.ScoredItem) contract.Finding {
		return contract.Rules{}.Find(context.Background(), it.Item, messages)
	}
}

func itemFact(it profiler.ScoredItem) fact {
	var cause, noticed, wasLate, held string
	if it.Cause != "" {
		cause = "cause " + string(it.Cause)
		noticed = map[contract.Verdict]string{
			contract.Present: "noticed later", contract.Missing: "nobody noticed",
		}[it.Noticed]
	}
	if it.DroppedAt != "" {
		cause += ", first dropped on " + it.DroppedAt
	}
	if it.Late {
		wasLate = "came later in the visit"
	}
	if it.NotCarried {
		held = "only because the receiver held it already"
	}
	by := ""
	if it.By != "" && it.By != contract.ByRule {
		by = "read by " + judgeName(it.By)
	}
	text := aside(list(cause, noticed, wasLate, held, by, it.Reason))
	if len(it.Values) > 1 && it.Verdict == contract.Present {
		text += ": " + plural(len(it.Values), "value")
	} else if it.Item.Claim != "" {
		text += ": " + it.Item.Claim
	}
	verdict := cell{Text: string(it.Verdict), Tone: verdictCells[it.Verdict].Tone}
	return fact{Label: it.Item.Name, Cells: []cell{verdict, words(text)}}
}

// itemPane marks where the messages hold each item.
func itemPane(title string, messages []traces.Message, items []profiler.ScoredItem, find finder) pane {
	if messages == nil {
		return pane{Title: title, Note: "not recorded"}
	}
	var marks []marked
	var names []string
	for _, it := range items {
		finding, how := find(it), found
		for _, span := range finding.Against {
			marks = append(marks, marked{span, dropped, it.Item.Name})
		}
		if finding.Verdict != contract.Present {
			continue
		}
		names = append(names, it.Item.Name)
		if it.Verdict == contract.Missing {
			how = dropped
		}
		for _, span := range finding.Spans {
			marks = append(marks, marked{span, how, it.Item.Name})
		}
	}
	p := pane{Title: title, Passages: passages(messages, marks)}
	if len(names) > 0 {
		p.Note = "items found: " + list(names...)
	} else if len(p.Passages) == 0 {
		p.Note = "empty"
	} else if len(items) > 0 {
		p.Note = "no item found"
	}
	return p
}

func failureExhibit(t *traces.Trial) exhibit {
	facts := []fact{say("failure", t.Failure)}
	return exhibit{Title: "the workflow", Verdict: cell{Text: "failed", Tone: bad}, Facts: facts, Panes: streams(t)}
}

var taskCells = map[contract.Verdict]cell{
	contract.Present:   {Text: "done", Tone: good},
	contract.Missing:   {Text: "not done", Tone: bad},
	contract.Undecided: {Text: "undecided", Tone: doubt},
}

func taskExhibit(t *traces.Trial, success profiler.ScoredSuccess) exhibit {
	var facts section
	facts.add("reason", words(success.Reason))
	panes := streams(t)
	if g := t.Grade; g != nil && g.Stderr != "" {
		panes = append(panes, pane{Title: "the grader's stderr", Passages: []passage{whole("", g.Stderr, "")}})
	}
	return exhibit{Title: "the task", Verdict: taskCells[success.Verdict], Facts: facts.Facts, Panes: panes}
}

// courseExhibit lists a trial's handoffs, for a fault in how control passed.
func courseExhibit(s *profiler.Scored, fault string) exhibit {
	course := pane{Title: "what was sent on each handoff"}
	for _, h := range s.Handoffs {
		sent := passage{Label: h.String()}
		if h.Untaken {
			sent.Label += ", which nobody took up"
		}
		if h.Sent == nil {
			h.Sent = h.Received[max(len(h.Received)-1, 0):]
		}
		for _, message := range h.Sent {
			sent.Runs = append(sent.Runs, run{Text: message.Text() + "\n"})
		}
		course.Passages = append(course.Passages, sent)
	}
	return exhibit{Title: "the workflow", Verdict: cell{Text: fault, Tone: bad}, Panes: []pane{course}}
}

func streams(t *traces.Trial) (panes []pane) {
	for _, stream := range [][2]string{{"stderr", t.Stderr}, {"stdout", t.Stdout}} {
		if strings.TrimSpace(stream[1]) != "" {
			panes = append(panes, pane{Title: stream[0], Passages: []passage{whole("", stream[1], "")}})
		}
	}
	return panes
}
