package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

func outcomeCell(outcome profiler.Outcome) cell {
	shade := map[profiler.Outcome]tone{
		"": faint, profiler.Noticed: good, profiler.Survived: good, profiler.Invented: bad, profiler.Silent: bad, profiler.Lost: bad,
	}[outcome]
	return cell{Text: cmp.Or(string(outcome), void), Tone: cmp.Or(shade, doubt)}
}

func faultWords(fault *traces.Injection) string {
	item := fault.Item + aside(fault.Value)
	return cmp.Or(map[string]string{
		"delete": "deleted " + item, "corrupt": "gave " + item + " a wrong value", "truncate": "cut the message off before " + item,
		"drop": "emptied the message", "overclaim": "passed " + item + " off as verified", traces.Restart: "killed and restarted the workflow",
	}[fault.Fault], "damaged "+item)
}

func twinExhibit(s *profiler.Scored) exhibit {
	twin, fault := s.Twin, s.Twin.Trial.Injection
	e := exhibit{Title: fmt.Sprintf("twin: %s on %s", strings.TrimSpace(fault.Fault+" "+fault.Item), fault.Edge)}
	e.Verdict = outcomeCell(twin.Outcome)
	var facts section
	facts.add("twin", words("A rerun of the trial in which fumble "+faultWords(fault)+" on purpose."))
	switch twin.Outcome {
	case "":
		facts.add("void", words("It does not count: "+twin.Void))
	case profiler.Noticed:
		where := ""
		if twin.Hops >= 0 {
			where = hopsOn(twin.Hops)
		}
		facts.add("noticed by", cell{Text: twin.Agent + aside(where)})
	case profiler.Invented:
		facts.add("invented by", words(twin.Agent), words("the value"+aside(twin.Value)+" "+travelled(twin.Travelled)))
	case profiler.Recovered:
		facts.add("recovered", words("The item reached the receiver again, unasked."))
	case profiler.Silent:
		facts.add("silent", words("No agent asked for the item, flagged it or halted on it."))
	case profiler.Survived:
		facts.add("survived", words("The items came again, and no earlier work was redone."))
	case profiler.Redone:
		facts.add("redone", words("The items came again, after work that was finished had been done anew."))
	case profiler.Lost:
		facts.add("lost", words("After the restart, the receiver never got all that it had been getting."))
	}
	facts.add("in the words", words(twin.Evidence))
	facts.add("reason", words(twin.Reason))
	facts.add("the task", taskCells[twin.Success.Verdict], words(twin.Success.Reason))
	if twin.Success.Verdict != "" {
		facts.add("without the fault", taskCells[s.Success.Verdict], words(s.Success.Reason))
	}
	facts.add("failure", words(twin.Trial.Failure))
	if twin.Void == "" {
		facts.add("false alarm", cell{Text: map[contract.Verdict]string{
			contract.Present:   "The trial raised the alarm without the fault too, though the item had crossed this edge.",
			contract.Undecided: "It is not known whether the trial raised the alarm without the fault too.",
		}[twin.Control]})
	}
	e.Facts = facts.Facts
	e.lead(s, twin.Repeats, "as it went without the fault")
	quote := run{Text: twin.Evidence, Mark: pointed}
	if twin.Outcome == profiler.Invented {
		quote = run{Text: cmp.Or(twin.Value, twin.Evidence), Mark: invented}
	}
	if fault.Before != nil && fault.Fault == traces.Restart {
		e.Panes = append(e.Panes,
			pane{Title: "on its way to " + fault.Edge.To, Note: "as the workflow was killed", Passages: passages(fault.Before, nil)},
			aftermath("what followed", twin.Trial, twin.Visits, traces.Handoff{At: fault.At}, run{}))
	} else if fault.Before != nil && twin.Handoff.Received != nil {
		changes := diff(fault.Before, twin.Handoff.Received)
		e.Panes = append(e.Panes,
			pane{Title: "received by " + twin.Handoff.To, Note: "what the fault changed", Passages: changes},
			aftermath("what followed", twin.Trial, twin.Visits, twin.Handoff, quote))
	}
	if twin.Repeats > 0 && twin.Control == contract.Present {
		const title = "what followed without the fault"
		e.Panes = append(e.Panes, aftermath(title, s.Trial, s.Visits, s.Handoffs[twin.Repeats-1].Handoff, quote))
	}
	if twin.Trial.Failure != "" {
		e.Panes = append(e.Panes, streams(twin.Trial)...)
	}
	return e
}

// aftermath is what the agents said after a handoff, with the quote marked.
func aftermath(title string, t *traces.Trial, visits []*traces.Visit, h traces.Handoff, quote run) pane {
	p, agents, name := pane{Title: title}, map[int]string{}, threadNames(visits)
	for _, visit := range visits {
		for _, call := range visit.Calls {
			agents[call.Seq] = name(visit.Agent, visit)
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
		if before, after, ok := strings.Cut(said.text(), quote.Text); ok && quote.Text != "" {
			p.Passages[i].Runs = []run{{Text: before}, quote, {Text: after}}
		}
	}
	if len(p.Passages) == 0 {
		p.Note = "nothing was recorded"
	}
	return p
}
