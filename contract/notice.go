package contract

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/text/english"
	"github.com/fumbleprof/fumble/traces"
)

// A Detector reads an agent's output for signs that it missed an item.
type Detector struct {
	// Tools names the tools by which an agent asks or flags, such as ask_user.
	Tools []string
	// Judge, if set, reads in the offline detector's place. For it an item is present in output that misses its claim.
	Judge Judge
	// Items are all that an agent might miss. The offline detector takes an ask that is plainly for another as not for this.
	Items []Item
}

// Noticed finds an ask, flag or halt about the item, by its `noticed` rule if it has one.
// With flagged, the agent has said that something is missing, and the question is only what.
func (d Detector) Noticed(ctx context.Context, item Item, output []traces.Message, flagged bool) Finding {
	f := d.noticed(ctx, item, output, flagged)
	if f.Verdict == Missing && flagged {
		f.Verdict, f.Reason = Undecided, "a notice did not say which item it is about"
	}
	return f
}

func (d Detector) noticed(ctx context.Context, item Item, output []traces.Message, flagged bool) Finding {
	if item.Noticed != "" {
		return Rules{}.Find(ctx, Item{Pattern: item.Noticed}, output)
	}
	if d.Judge != nil {
		return d.Judge.Find(ctx, Item{Name: item.Name, Claim: item.gist()}, output)
	}
	raised := func(p traces.Part) bool {
		return flagged || p.Kind == traces.ToolCall && slices.Contains(d.Tools, p.Tool)
	}
	subject := english.Subject{Name: item.Name, Claim: item.gist()}
	for _, other := range d.Items {
		if other.Name != item.Name && english.Readable(other.gist()) {
			subject.Others = append(subject.Others, english.Subject{Name: other.Name, Claim: other.gist()})
		}
	}
	return offlineFinding(english.Noticed(ctx, subject, output, raised))
}

// gist returns the claim, or for an item with none, its name and the first phrase that it matches.
func (it Item) gist() string {
	return cmp.Or(it.Claim, strings.ReplaceAll(it.Name, "_", " ")+" "+cmp.Or(it.Match...))
}
