package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

// An exhibit is the evidence on one handoff, one twin or one failure.
type exhibit struct {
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
			return e
		}})
	}
	for _, h := range s.Handoffs {
		add(h.Edge, h.Chosen, handoffFilters(h), func() exhibit { return handoffExhibit(h) })
	}
	if s.Trial.Failure != "" {
		add(traces.Edge{}, true, []Filter{{Kind: failed}}, func() exhibit { return failureExhibit(s.Trial) })
	}
	if s.Twin != nil {
		add(s.Twin.Trial.Injection.Edge, true, twinFilters(s.Twin), func() exhibit { return twinExhibit(s) })
	}
	if s.Guarded != nil {
		for _, check := range s.Guarded.Checks {
			add(check.Edge, true, []Filter{{Kind: guarded, Edge: check.Edge.String()}}, func() exhibit { return guardExhibit(s.Guarded, check) })
		}
	}
	return all
}

func handoffExhibit(h profiler.ScoredHandoff) exhibit {
	e := exhibit{Title: h.String(), Verdict: map[contract.Verdict]cell{
		"":                 {Text: "nothing required", Tone: faint},
		contract.Present:   {Text: "whole", Tone: good},
		contract.Missing:   {Text: "lost", Tone: bad},
		contract.Undecided: {Text: "undecided", Tone: doubt},
	}[h.Verdict]}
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
		itemPane("received by "+h.To, h.Received, h.Items, func(it profiler.ScoredItem) contract.Finding { return it.Finding }),
	}
	return e
}

// findIn looks for an item on the sender's side, where the report keeps no spans. It asks no model.
func findIn(messages []traces.Message) func(profiler.ScoredItem) contract.Finding {
	return func(it profiler.ScoredItem) contract.Finding {
		return contract.Rules{}.Find(context.Background(), it.Item, messages)
	}
}

func itemFact(it profiler.ScoredItem) fact {
	var cause, noticed, wasLate, held string
	if it.Cause != "" {
		cause = "cause " + string(it.Cause)
		noticed = map[contract.Verdict]string{contract.Present: "noticed later", contract.Missing: "nobody noticed"}[it.Noticed]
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
	if it.Item.Claim != "" {
		text += ": " + it.Item.Claim
	}
	shade := map[contract.Verdict]tone{contract.Present: good, contract.Missing: bad, contract.Undecided: doubt}[it.Verdict]
	return fact{Label: it.Item.Name, Cells: []cell{{Text: string(it.Verdict), Tone: shade}, {Text: text}}}
}

// itemPane marks where the messages hold each item.
func itemPane(title string, messages []traces.Message, items []profiler.ScoredItem, find func(profiler.ScoredItem) contract.Finding) pane {
	if messages == nil {
		return pane{Title: title, Note: "not recorded"}
	}
	var marks []marked
	var names []string
	for _, it := range items {
		finding, how := find(it), found
		if finding.Verdict != contract.Present {
			continue
		}
		if names = append(names, it.Item.Name); it.Verdict == contract.Missing {
			how = dropped
		}
		for _, span := range finding.Spans {
			marks = append(marks, marked{span, how, it.Item.Name})
		}
	}
	p := pane{Title: title, Passages: passages(messages, marks)}
	if len(names) > 0 {
		p.Note = "has " + list(names...)
	} else if len(p.Passages) == 0 {
		p.Note = "empty"
	}
	return p
}

func failureExhibit(t *traces.Trial) exhibit {
	return exhibit{Title: "the workflow", Verdict: cell{Text: "failed", Tone: bad}, Facts: []fact{say("failure", t.Failure)}, Panes: streams(t)}
}

func streams(t *traces.Trial) (panes []pane) {
	for _, stream := range [][2]string{{"stderr", t.Stderr}, {"stdout", t.Stdout}} {
		if strings.TrimSpace(stream[1]) != "" {
			panes = append(panes, pane{Title: stream[0], Passages: []passage{{Runs: []run{{Text: stream[1]}}}}})
		}
	}
	return panes
}

func twinExhibit(s *profiler.Scored) exhibit {
	twin, fault := s.Twin, s.Twin.Trial.Injection
	e := exhibit{Title: fmt.Sprintf("twin: %s %s on %s", fault.Fault, fault.Item, fault.Edge)}
	var facts section
	e.Verdict = cell{Text: string(twin.Outcome), Tone: doubt}
	switch twin.Outcome {
	case "":
		e.Verdict = cell{Text: "void", Tone: faint}
		facts.add("void", cell{Text: twin.Void})
	case profiler.Noticed:
		e.Verdict.Tone = good
		where := ""
		if twin.Hops >= 0 {
			where = hopsOn(twin.Hops)
		}
		facts.add("noticed by", cell{Text: twin.Agent + aside(where)})
	case profiler.Invented:
		e.Verdict.Tone = bad
		facts.add("invented by", cell{Text: twin.Agent}, cell{Text: "the value " + travelled(twin.Travelled)})
	case profiler.Recovered:
		facts.add("recovered", cell{Text: "The item reached the receiver again, unasked."})
	case profiler.Silent:
		e.Verdict.Tone = bad
		facts.add("silent", cell{Text: "No agent asked for the item, flagged it or halted on it."})
	}
	facts.add("in the words", cell{Text: twin.Evidence})
	facts.add("reason", cell{Text: twin.Reason})
	facts.add("failure", cell{Text: twin.Trial.Failure})
	if twin.Void == "" {
		facts.add("control", cell{Text: map[contract.Verdict]string{
			contract.Present:   "A false alarm: the observed trial raised it too, with the item present.",
			contract.Undecided: "It is not known whether the observed trial raised the alarm too.",
		}[twin.Control]})
	}
	e.Facts = facts.Facts
	if fault.Before != nil && twin.Handoff.Received != nil {
		e.Panes = append(e.Panes, pane{Title: "received by " + twin.Handoff.To, Note: "what the fault changed", Passages: diff(fault.Before, twin.Handoff.Received)})
		e.Panes = append(e.Panes, aftermath("what followed", twin.Trial, twin.Handoff, twin.Evidence))
	}
	if i := slices.IndexFunc(s.Handoffs, func(h profiler.ScoredHandoff) bool { return h.Edge == twin.Handoff.Edge }); i >= 0 && twin.Control == contract.Present {
		e.Panes = append(e.Panes, aftermath("what followed in the observed trial", s.Trial, s.Handoffs[i].Handoff, twin.Evidence))
	}
	if twin.Trial.Failure != "" {
		e.Panes = append(e.Panes, streams(twin.Trial)...)
	}
	return e
}

// aftermath is what the agents said after a handoff, with the words marked.
func aftermath(title string, t *traces.Trial, h traces.Handoff, words string) pane {
	p := pane{Title: title}
	for _, call := range t.Calls {
		agent := cmp.Or(call.Agent, "a later call")
		if h.Receiver != nil && slices.ContainsFunc(h.Receiver.Calls, func(c *traces.Call) bool { return c.Seq == call.Seq }) {
			agent = h.To
		} else if call.Start.Before(h.At) {
			continue
		}
		for _, said := range passages(call.Output, nil) {
			said.Label = agent + strings.TrimPrefix(said.Label, string(traces.Assistant))
			p.Passages = append(p.Passages, said)
		}
	}
	for _, output := range t.Outputs {
		if !output.At.Before(h.At) {
			p.Passages = append(p.Passages, passage{Label: output.Agent, Runs: []run{{Text: output.Text}}})
		}
	}
	if len(p.Passages) == 0 && t.Stdout != "" {
		p.Passages = []passage{{Label: "stdout", Runs: []run{{Text: t.Stdout}}}}
	}
	for i, said := range p.Passages {
		if before, after, ok := strings.Cut(said.text(), words); ok && words != "" {
			p.Passages[i].Runs = []run{{Text: before}, {Text: words, Mark: found}, {Text: after}}
		}
	}
	if len(p.Passages) == 0 {
		p.Note = "nothing was recorded"
	}
	return p
}

func guardExhibit(t *traces.Trial, check traces.Check) exhibit {
	e := exhibit{Title: "guarded: " + check.Edge.String(), Verdict: cell{Text: "let through"}, Panes: streams(t)}
	if check.Stopped {
		e.Verdict = cell{Text: "stopped", Tone: doubt}
	}
	for _, h := range t.Handoffs {
		if h.Edge == check.Edge && h.At.Equal(check.At) {
			e.Panes = []pane{{Title: "checked for " + h.To, Passages: passages(h.Received, nil)}}
		}
	}
	for _, call := range t.Calls {
		if call.Start.Equal(check.At) {
			e.Panes = []pane{{Title: "checked for " + check.Edge.To, Passages: passages(call.Context, nil)}}
		}
	}
	return e
}
