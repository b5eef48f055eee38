package judge

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/text/redact"
	"github.com/fumbleprof/fumble/traces"
)

// Redacted returns the trial as it may be stored and scored. Each secret has a stand-in, in the
// case and the items too, so it is still measured. Where that fails, the record is marked as incomplete.
func Redacted(t *traces.Trial, r redact.Redactor, items []contract.Item) *traces.Trial {
	r = r.ForTrial(t.Number)
	values := r.Values(t.Values) // first, so that all arms of a trial give them the same stand-ins
	var sought map[string]traces.Sought
	var pairs []itemPair
	for _, item := range items {
		clean := withStandIns(item, r)
		if clean.Words() != item.Words() {
			if sought == nil {
				sought = map[string]traces.Sought{}
			}
			sought[item.Name] = traces.Sought{Claim: clean.Claim, Match: clean.Match, Equals: string(clean.Equals)}
		}
		item, _ = item.Fill(t.Values)
		clean, _ = clean.Fill(values)
		pairs = append(pairs, itemPair{item, clean, item.Words() != clean.Words()})
	}
	record := r.Trial(t, func(before, after string) string {
		for _, p := range pairs {
			if (p.differ || before != after) && p.hidden(before, after) {
				return p.raw.Words()
			}
		}
		return ""
	})
	record.Sought = sought
	return record
}

func withStandIns(item contract.Item, r redact.Redactor) contract.Item {
	item.Claim, item.Match = r.Text(item.Claim), slices.Clone(item.Match)
	for i, phrase := range item.Match {
		item.Match[i] = r.Text(phrase)
	}
	if equals := []byte(r.Text(string(item.Equals))); json.Valid(equals) {
		item.Equals = equals
	} else if item.Equals != nil { // it was a number
		item.Equals, _ = json.Marshal(string(equals))
	}
	return item
}

// An itemPair is an item as it is sought before redaction, and after.
type itemPair struct {
	raw, clean contract.Item
	differ     bool
}

// hidden reports whether redaction, which turned before into after, keeps the item from being found.
func (p itemPair) hidden(before, after string) bool {
	// Offline, since the text before is not fit to send to a model.
	verdict := func(item contract.Item, s string) contract.Verdict {
		return contract.Rules{}.Find(context.Background(), item, []traces.Message{traces.Say(traces.User, s)}).Verdict
	}
	was := verdict(p.raw, before)
	return was != contract.Missing && was.Worse(verdict(p.clean, after)) != was
}
