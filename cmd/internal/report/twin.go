package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

func twinExhibit(s *profiler.Scored) exhibit {
	twin, fault := s.Twin, s.Twin.Trial.Injection
	e := exhibit{Title: fmt.Sprintf("twin: %s on %s", strings.TrimSpace(fault.Fault+" "+fault.Item), fault.Edge)}
	var facts section
	e.Verdict = cell{Text: string(twin.Outcome), Tone: doubt}
	switch twin.Outcome {
	case "":
		e.Verdict = cell{Text: "void", Tone: faint}
		facts.add("void", words(twin.Void))
	case profiler.Noticed:
		e.Verdict.Tone = good
		where := ""
		if twin.Hops >= 0 {
			where = hopsOn(twin.Hops)
		}
		facts.add("noticed by", cell{Text: twin.Agent + aside(where)})
	case profiler.Invented:
		e.Verdict.Tone = bad
		facts.add("invented by", words(twin.Agent), cell{Text: "the value " + travelled(twin.Travelled)})
	case profiler.Recovered:
		facts.add("recovered", words("The item reached the receiver again, unasked."))
	case profiler.Silent:
		e.Verdict.Tone = bad
		facts.add("silent", words("No agent asked for the item, flagged it or halted on it."))
	case profiler.Survived:
		e.Verdict.Tone = good
		facts.add("survived", words("The items came again, and no earlier work was redone."))
	case profiler.Redone:
		facts.add("redone", words("The items came again, after work that was finished had been done anew."))
	case profiler.Lost:
		e.Verdict.Tone = bad
		facts.add("lost", words("After the restart, the receiver never got all that it had been getting."))
	}
	facts.add("in the words", words(twin.Evidence))
	facts.add("reason", words(twin.Reason))
	facts.add("the task", taskCells[twin.Success.Verdict], words(twin.Success.Reason))
	facts.add("failure", words(twin.Trial.Failure))
	if twin.Void == "" {
		facts.add("control", cell{Text: map[contract.Verdict]string{
			contract.Present:   "A false alarm: the observed trial raised it too, though the item had crossed this edge.",
			contract.Undecided: "It is not known whether the observed trial raised the alarm too.",
		}[twin.Control]})
	}
	e.Facts = facts.Facts
	if fault.Before != nil && fault.Fault == traces.Restart {
		e.Panes = append(e.Panes,
			pane{Title: "on its way to " + fault.Edge.To, Note: "as the workflow was killed", Passages: passages(fault.Before, nil)},
			aftermath("what followed", twin.Trial, twin.Visits, traces.Handoff{At: fault.At}, ""))
	} else if fault.Before != nil && twin.Handoff.Received != nil {
		changes := diff(fault.Before, twin.Handoff.Received)
		e.Panes = append(e.Panes,
			pane{Title: "received by " + twin.Handoff.To, Note: "what the fault changed", Passages: changes},
			aftermath("what followed", twin.Trial, twin.Visits, twin.Handoff, twin.Evidence))
	}
	i := slices.IndexFunc(s.Handoffs, func(h profiler.ScoredHandoff) bool { return h.Edge == twin.Handoff.Edge })
	if i >= 0 && twin.Control == contract.Present {
		const title = "what followed in the observed trial"
		e.Panes = append(e.Panes, aftermath(title, s.Trial, s.Visits, s.Handoffs[i].Handoff, twin.Evidence))
	}
	if twin.Trial.Failure != "" {
		e.Panes = append(e.Panes, streams(twin.Trial)...)
	}
	return e
}

// aftermath is what the agents said after a handoff, with the quote marked.
func aftermath(title string, t *traces.Trial, visits []*traces.Visit, h traces.Handoff, quote string) pane {
	p, agents := pane{Title: title}, map[int]string{}
	for _, visit := range visits {
		for _, call := range visit.Calls {
			agents[call.Seq] = visit.Agent
		}
	}
	for _, call := range t.Calls {
		if call.Start.Before(h.At) {
			continue
		}
		agent := cmp.Or(agents[call.Seq], call.Agent, "another call")
		for _, said := range passages(call.Output, nil) {
			said.Label = agent + strings.TrimPrefix(said.Label, string(traces.Assistant))
			p.Passages = append(p.Passages, said)
		}
	}
	for _, output := range t.Outputs {
		if !output.At.Before(h.At) {
			p.Passages = append(p.Passages, whole(output.Agent, output.Text, ""))
		}
	}
	if len(p.Passages) == 0 && t.Stdout != "" {
		p.Passages = []passage{whole("stdout", t.Stdout, "")}
	}
	for i, said := range p.Passages {
		if before, after, ok := strings.Cut(said.text(), quote); ok && quote != "" {
			p.Passages[i].Runs = []run{{Text: before}, {Text: quote, Mark: found}, {Text: after}}
		}
	}
	if len(p.Passages) == 0 {
		p.Note = "nothing was recorded"
	}
	return p
}

func guardExhibit(t *traces.Trial, check traces.Check) exhibit {
	e := exhibit{Title: "guarded: " + check.Edge.String(), Verdict: words("let through"), Panes: streams(t)}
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
