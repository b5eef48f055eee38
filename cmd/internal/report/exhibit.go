package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/profiler"
)

// An exhibit is the evidence on one handoff, one twin or one trial.
type exhibit struct {
	Variant string  `json:"-"`
	Trial   int     `json:"trial"`
	Case    string  `json:"case,omitempty"`
	Title   string  `json:"title"`
	Verdict cell    `json:"verdict"`
	Facts   []fact  `json:"facts,omitempty"`
	Leads   []lead  `json:"leads,omitempty"`
	Panes   []pane  `json:"panes,omitempty"`
	Course  *course `json:"course,omitempty"`
}

// A lead points to a handoff of the same trial that explains the exhibit.
type lead struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
}

func (e *exhibit) lead(s *profiler.Scored, number int, why string) {
	if number > 0 {
		e.Leads = append(e.Leads, lead{number, fmt.Sprintf("handoff %d, %s, %s", number, s.Handoffs[number-1].Edge, why)})
	}
}

var verdictCells = map[contract.Verdict]cell{
	"":                 {Text: "nothing required", Tone: faint},
	contract.Present:   {Text: "whole", Tone: good},
	contract.Missing:   {Text: "lost", Tone: bad},
	contract.Undecided: {Text: "undecided", Tone: doubt},
}

var itemCells = map[contract.Verdict]cell{
	contract.Present:   {Text: "present", Tone: good},
	contract.Missing:   {Text: "missing", Tone: bad},
	contract.Undecided: {Text: "undecided", Tone: doubt},
}

// causeWords says what a cause means, and then the name that flags and files know it by.
func causeWords(cause profiler.Cause) string {
	if cause == profiler.Unknown {
		return cause.Plain()
	}
	return cause.Plain() + aside(string(cause))
}

func handoffExhibit(s *profiler.Scored, i int, more []fact) exhibit {
	h := s.Handoffs[i]
	e := exhibit{Title: h.String(), Verdict: verdictCells[h.Verdict], Course: courseOf(s, i+1)}
	var after []pane
	for _, it := range h.Items {
		e.Facts = append(e.Facts, itemFact(it))
		e.explain(s, h, it)
		if it.Late {
			after = append(after, cluePane("given to "+h.To+" later", it.Later, it, pointed))
		}
	}
	guesses := guessedItems(h)
	for _, it := range guesses {
		e.Facts = append(e.Facts, guessFact(it))
	}
	items := slices.Concat(h.Items, guesses, e.passedOn(s, i))
	e.Facts = slices.Concat(e.Facts, more, byClaim(s, h))
	if h.Untaken {
		e.Facts = append(e.Facts, say("untaken", "No work of "+h.To+" followed this transfer."))
	}
	if h.Incomplete != "" {
		e.Facts = append(e.Facts, say("incomplete", h.Incomplete))
	}
	e.Panes = slices.Concat(e.Panes, sides(h, items), after)
	return e
}

// explain shows a cause that lies before the handoff, whose own messages then have no trace of the item.
func (e *exhibit) explain(s *profiler.Scored, h profiler.ScoredHandoff, it profiler.ScoredItem) {
	name, clue := it.Item.Name, it.Clue
	switch {
	case it.Cause == profiler.Reset:
		e.Panes = append(e.Panes, cluePane("held by "+h.From+" earlier", clue.Messages, it, dropped))
		e.lead(s, clue.Handoff, "the last at which "+h.From+" had "+name)
	case it.Cause == profiler.Truncated:
		marks := marksOf(clue.Cut, pointed, it)
		e.Panes = append(e.Panes, pane{"a tool's result that was cut", name + " may have been in the rest", passages(clue.Messages, marks)})
	case it.Cause == profiler.Upstream && clue.Handoff > 0:
		title := fmt.Sprintf("held by %s at handoff %d", s.Handoffs[clue.Handoff-1].From, clue.Handoff)
		e.Panes = append(e.Panes, cluePane(title, clue.Messages, it, dropped))
		e.lead(s, clue.Handoff, "which dropped "+name)
	case it.Inherited && clue.Handoff > 0:
		e.lead(s, clue.Handoff, "which lacked "+name+" already")
	case it.Cause == profiler.Upstream:
		e.Facts = append(e.Facts, say("origin", "No earlier handoff is seen to have dropped "+name+". It may never have entered the workflow."))
	}
}

// passedOn leads to the first handoff that inherited each loss from this one. It returns those items that this edge does not require.
func (e *exhibit) passedOn(s *profiler.Scored, i int) (extra []profiler.ScoredItem) {
	seen := map[string]bool{}
	for n, later := range s.Handoffs {
		for _, it := range later.Items {
			name := it.Item.Name
			if it.Cause != profiler.Upstream || it.Clue.Handoff != i+1 || seen[name] {
				continue
			}
			seen[name] = true
			e.lead(s, n+1, "which lacks "+name+" as a result")
			if !slices.ContainsFunc(s.Handoffs[i].Items, func(own profiler.ScoredItem) bool { return own.Item.Name == name }) {
				extra = append(extra, profiler.ScoredItem{Item: it.Item, Finding: contract.Finding{Verdict: contract.Missing}})
				e.Facts = append(e.Facts, fact{Label: name, Cells: []cell{itemCells[contract.Missing], words(" (not required on this edge, but on a later one)")}})
			}
		}
	}
	return extra
}

func itemFact(it profiler.ScoredItem) fact {
	var notes []string
	note := func(when bool, text string) {
		if when {
			notes = append(notes, text)
		}
	}
	note(it.Cause != "", causeWords(it.Cause))
	note(it.DroppedAt != "", droppedOn(it.DroppedAt))
	note(it.Noticed == contract.Present, "noticed later")
	note(it.Noticed == contract.Missing, "nobody noticed")
	note(it.Late, "came later in the receiver's turn")
	note(it.NotCarried, "only because the receiver held it already")
	note(it.By != "" && it.By != contract.ByRule, "read by "+judgeName(it.By))
	note(it.Reason != "", it.Reason)
	text := ""
	if notes != nil {
		text = ": " + strings.Join(notes, "; ")
	}
	if len(it.Values) > 1 && it.Verdict == contract.Present {
		text += ". It has " + plural(len(it.Values), "value") + "."
	} else if it.Item.Claim != "" {
		text += ". “" + it.Item.Claim + "”"
	}
	return fact{Label: it.Item.Name, Cells: []cell{itemCells[it.Verdict], words(text)}}
}
