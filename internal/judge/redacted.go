package judge

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/text/redact"
	"github.com/fumbleprof/fumble/traces"
)

// Redacted returns the trial as it may be stored and scored. Each secret has a stand-in, in the
// case and the items too, so it is still measured. Where that fails, the record is marked as incomplete.
func Redacted(t *traces.Trial, r redact.Redactor, items []contract.Item) *traces.Trial {
	r = r.ForTrial(t.Number)
	values := r.Values(t.Values) // first, so that all arms of a trial give them the same stand-ins
	sought := map[string]traces.Sought{}
	var pairs []itemPair
	for _, item := range items {
		clean := withStandIns(item, r)
		if clean.Words() != item.Words() {
			sought[item.Name] = traces.Sought{Claim: clean.Claim, Match: clean.Match, Equals: string(clean.Equals)}
		}
		item, _ = item.Fill(t.Values)
		clean, _ = clean.Fill(values)
		pairs = append(pairs, itemPair{item, clean, item.Words() != clean.Words()})
	}
	record := r.Trial(t, func(before, after string) string {
		for _, p := range pairs {
			if p.raw.Every == "" && (p.differ || before != after) && p.hidden(before, after) {
				return p.raw.Words()
			}
			if p.raw.Every != "" && before != after {
				addStandIns(sought, p, r, before, after)
			}
		}
		return ""
	})
	if record.Sought = nil; len(sought) > 0 {
		record.Sought = sought
	}
	return record
}

// addStandIns notes what has become of each value of an item with `every` that redaction took from a text.
func addStandIns(sought map[string]traces.Sought, p itemPair, r redact.Redactor, before, after string) {
	for _, value := range p.raw.Each(context.Background(), []traces.Message{traces.Say(traces.User, before)}) {
		if strings.Contains(after, value.Value) {
			continue
		}
		phrases := []string{r.Text(value.Value)}
		if !strings.Contains(after, phrases[0]) { // it went with the words around it
			phrases = redact.StandIns(after)
		}
		all := slices.Concat(sought[p.raw.Name].Match, phrases)
		slices.Sort(all)
		sought[p.raw.Name] = traces.Sought{Claim: p.clean.Claim, Match: slices.Compact(all)}
	}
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
