package report

import (
	"fmt"
	"io"

	"github.com/fumbleprof/fumble/cmd/internal/sizing"
)

// PlanTable writes a plan for a terminal.
func PlanTable(w io.Writer, p *sizing.Plan) error {
	s := table("", "goal", "variant", "edge", "if the loss is", "trials")
	for _, n := range p.Needs {
		goal := map[string]string{
			"width": "an interval %s wide", "gate": "a verdict on --max-loss %s", "difference": "a difference of %s",
		}[n.Goal]
		s.row(words(fmt.Sprintf(goal, level(n.Value))), words(n.Variant), words(n.Edge), words(Percent(n.Expected)), words(fmt.Sprint(n.Trials)))
	}
	if s.Rows != nil {
		s.note("Each goal is met %s of the time at that rate, at %s confidence.", level(p.Power), level(p.Confidence))
	}
	var d document
	d.add(s)
	d.answers = []fact{say("Trials", fmt.Sprint(p.Trials))}
	if p.Cases > 0 {
		d.answers = append(d.answers, say("Cases", fmt.Sprint(p.Cases, ", each run as often as before")))
	}
	if p.ModelCalls != nil && *p.ModelCalls > 0 {
		d.answers = append(d.answers, say("Live use", plural(*p.ModelCalls, "model call")+", "+plural(*p.Tokens, "token")))
	}
	if p.Cost != nil {
		d.answers = append(d.answers, say("Cost", Money(*p.Cost)))
	}
	_, err := io.WriteString(w, d.text(Options{}))
	return err
}
