package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/traces"
)

// A Gap is an item that was not shown to be present.
type Gap struct {
	Item   contract.Item
	Reason string
}

// A Receipt is what the check of one handoff found. It has no gaps for a whole handoff.
type Receipt struct {
	Missing, Undecided []Gap
	// Restatement is what the receiver's model said that it holds, if it was asked.
	Restatement string
}

// Stop reports whether the handoff must not go on. As at a gate, doubt does not pass.
func (r Receipt) Stop() bool { return len(r.Missing)+len(r.Undecided) > 0 }

// String names the gaps, one to a line.
func (r Receipt) String() string {
	var lines []string
	for _, g := range r.Missing {
		lines = append(lines, g.line(contract.Missing))
	}
	for _, g := range r.Undecided {
		lines = append(lines, g.line(contract.Undecided))
	}
	return strings.Join(lines, "\n")
}

func (g Gap) line(verdict contract.Verdict) string {
	line := fmt.Sprintf("%s %s", verdict, g.Item.Name)
	if g.Item.Claim != "" {
		line += ": " + g.Item.Claim
	}
	if g.Reason != "" {
		line += " (" + g.Reason + ")"
	}
	return line
}

// Check looks for each item in what was received. The guard in production and the guarded trials
// share it, so what is measured is what runs.
//
// With a restater, a handoff that misses nothing is restated, and the items must be in the
// restatement too. A restatement never makes up for a missing item, since a model can invent one.
func Check(ctx context.Context, items []contract.Item, received []traces.Message, judge contract.Rules, restater *Restater) Receipt {
	findings := make([]contract.Finding, len(items))
	for i, item := range items {
		findings[i] = judge.Find(ctx, item, received)
	}
	r := newReceipt(items, findings)
	if restater == nil || len(r.Missing) > 0 {
		return r
	}
	whole := transcript(received)
	shown := restater.redactor.Text(whole)
	restatement, err := restater.complete(ctx, restatePrompt+"\n\n<handoff>\n"+shown+"</handoff>")
	if err == nil && strings.TrimSpace(restatement) == "" {
		err = errors.New("the reply was empty")
	}
	for i, item := range items {
		switch {
		case item.Path != "" || item.Attachment != "": // prose cannot show a field or a file
		case shown != whole && restater.hides(item, whole, shown): // the model was not shown it
		case err != nil:
			findings[i] = contract.Finding{Verdict: contract.Undecided, Reason: "no restatement: " + err.Error()}
		default:
			findings[i] = restated(ctx, item, restatement, judge)
		}
	}
	r = newReceipt(items, findings)
	r.Restatement = restatement
	return r
}

func newReceipt(items []contract.Item, findings []contract.Finding) Receipt {
	var r Receipt
	for i, f := range findings {
		switch f.Verdict {
		case contract.Present:
		case contract.Missing:
			r.Missing = append(r.Missing, Gap{items[i], f.Reason})
		default:
			r.Undecided = append(r.Undecided, Gap{items[i], f.Reason})
		}
	}
	return r
}

// restated also reads for the claim, since a restatement is in the model's own words and a rule is not.
func restated(ctx context.Context, item contract.Item, restatement string, judge contract.Judge) contract.Finding {
	said := []traces.Message{traces.Say(traces.Assistant, restatement)}
	f := judge.Find(ctx, item, said)
	if f.Verdict != contract.Present && item.HasRule() && item.Claim != "" {
		if byClaim := judge.Find(ctx, item.ClaimOnly(), said); byClaim.Verdict == contract.Present {
			f = byClaim
		}
	}
	if f.Verdict == contract.Missing {
		f.Reason = "it arrived, and the receiver left it out of its restatement"
	} else {
		f.Reason = "in the restatement: " + cmp.Or(f.Reason, "the judge could not tell")
	}
	return f
}

// restatePrompt names no item: a model that is told what to look for can repeat it without having taken it in.
const restatePrompt = "You are taking over work from another agent. Before you start, restate all that you now hold: " +
	"facts, limits, decisions, open problems and next steps, one to a line. Keep names, figures and dates exact, " +
	"and say which points are unverified. Add nothing, and do not start on the work."

func transcript(messages []traces.Message) string {
	var all strings.Builder
	for _, m := range messages {
		all.WriteString(m.Text() + "\n")
	}
	return all.String()
}

func (r *Restater) hides(item contract.Item, whole, shown string) bool {
	secretClaim := !item.HasRule() && r.redactor.Text(item.Claim) != item.Claim
	return secretClaim || itemPair{raw: item, clean: item}.hidden(whole, shown)
}
