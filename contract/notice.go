package contract

import (
	"github.com/fumbleprof/fumble/traces"
)

// A Detector reads an agent's output for signs that it missed an item.
type Detector struct {
	// Tools names the tools by which an agent asks or flags, such as ask_user.
	Tools []string
}

// Noticed finds an ask, flag or halt about the item, by its `noticed` rule if it has one.
// With flagged, the agent has said that something is missing, and the question is only what.
func (d Detector) Noticed(item Item, output []traces.Message, flagged bool) Finding {
	if item.Noticed == "" {
		return Finding{Verdict: Undecided, By: ByOffline, Reason: "the item has no `noticed` rule"}
	}
	rules, err := compile(Item{Pattern: item.Noticed})
	if err != nil {
		return Finding{Verdict: Undecided, By: ByRule, Reason: err.Error()}
	}
	f := rules.find(output)
	if f.Verdict == Missing && flagged {
		f.Verdict, f.Reason = Undecided, "a notice did not say which item it is about"
	}
	return f
}
