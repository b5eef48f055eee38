package check

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/fumbleprof/fumble/cmd/internal/report"
)

// Write shows the result as tables.
func (r *Result) Write(w io.Writer) error {
	var out strings.Builder
	var costs [][]string
	for _, upstream := range r.Upstreams {
		out.WriteString(report.Line(upstream.String()) + "\n")
	}
	for _, t := range r.Trials {
		fmt.Fprintf(&out, "Trial %d", t.Number)
		if t.Case != "" {
			fmt.Fprintf(&out, ", case %q", t.Case)
		}
		fmt.Fprintf(&out, ", %.1f s", t.Seconds)
		if t.Failure != "" {
			out.WriteString(", failed: " + report.Line(t.Failure))
		}
		if t.StoppedAt != "" {
			out.WriteString(", stopped at " + report.Line(t.StoppedAt))
		}
		out.WriteString("\n\n" + t.callGrid() + "\n" + t.handoffGrid() + "\n")
		costs = append(costs, t.Cost.row(fmt.Sprint("trial ", t.Number)))
	}
	if r.Warm != nil && r.Warm.Agrees {
		out.WriteString("A warm trial made the same requests as the cold one.\n\n")
	} else if r.Warm != nil {
		out.WriteString("Warm and cold do not agree: " + report.Line(r.Warm.Difference) +
			". Remove `workflow.warm`, unless two cold trials would differ so too.\n\n")
	}
	out.WriteString(r.toolGrid())
	e := r.Estimate
	costs = append(costs, e.Observed.row(fmt.Sprint(e.Trials, " trials, --no-inject")),
		e.Observed.plus(e.Twins).row(fmt.Sprint(e.Trials, " trials with twins")))
	out.WriteString(report.Grid([]string{"cost", "model calls", "tokens in", "tokens out"}, costs))
	switch {
	case e.Observed.Calls == 0:
		out.WriteString("Only model calls that go through fumble are counted.\n")
	case e.Observed.Uncounted > 0:
		out.WriteString("Some replies gave no token count, so the true figures are higher.\n")
	default:
		fmt.Fprintf(&out, "The figures for %d trials are estimates. "+
			"A twin is replayed up to its edge, and live from there.\n", e.Trials)
	}
	if r.Scripted {
		out.WriteString("The agents are scripted, so these figures say nothing about a real model.\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (t Trial) callGrid() string {
	if len(t.Calls) == 0 {
		return "No model call was seen.\n"
	}
	var rows [][]string
	for _, c := range t.Calls {
		agent := strings.Join(c.Agents, " or ")
		switch {
		case len(c.Agents) == 0:
			agent = "(no match)"
		case len(c.Agents) > 1:
			agent += "?"
		case c.Helper:
			agent += " (helper)"
		}
		tokens := grouped(c.InputTokens + c.OutputTokens)
		if c.Error != "" {
			tokens = short(c.Error)
		} else if tokens == "0" {
			tokens = "not given"
		}
		rows = append(rows, []string{strconv.Itoa(c.Seq), agent, c.Model, tokens, c.Prompt})
	}
	return report.Grid([]string{"call", "agent", "model", "tokens", "prompt"}, rows)
}

func (t Trial) handoffGrid() string {
	if len(t.Handoffs) == 0 {
		return "No handoff was seen.\n"
	}
	var rows [][]string
	for _, h := range t.Handoffs {
		if len(h.Items) == 0 {
			rows = append(rows, []string{h.Edge, "", "", "nothing is required"})
		}
		edge := h.Edge
		for _, item := range h.Items {
			detail := item.Reason
			switch {
			case item.Evidence != "":
				detail = `"` + item.Evidence + `"`
			case item.Cause != "":
				detail = string(item.Cause) + ". " + item.Cause.Repair(h.Edge)
			}
			verdict := string(item.Verdict)
			if item.Late {
				verdict += ", late"
			} else if item.NotCarried {
				verdict += ", not carried"
			}
			rows, edge = append(rows, []string{edge, item.Item, verdict, detail}), ""
		}
	}
	return report.Grid([]string{"handoff", "item", "verdict", "evidence or cause"}, rows)
}

func (c Cost) row(label string) []string {
	tokens := func(n int) string {
		switch {
		case c.Uncounted == 0:
			return grouped(n)
		case n == 0:
			return "unknown"
		}
		return "over " + grouped(n)
	}
	return []string{label, grouped(c.Calls), tokens(c.InputTokens), tokens(c.OutputTokens)}
}

// grouped writes 1234567 as 1,234,567.
func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
