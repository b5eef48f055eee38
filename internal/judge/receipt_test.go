package judge

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/traces"
)

func TestCheck(t *testing.T) {
	items := []contract.Item{
		{Name: "budget", Match: []string{"$4,200"}},
		{Name: "due", Match: []string{"2027-03-15"}},
		{Name: "owner", Path: "$.to"},
	}
	const whole = `{"to": "builder", "note": "Spend $4,200 by 15 March 2027."}`
	says := func(text string, err error) *Restater {
		return &Restater{complete: func(_ context.Context, prompt string) (string, error) {
			if !strings.Contains(prompt, whole) || strings.Contains(prompt, "budget") {
				t.Errorf("the prompt must hold the handoff and name no item:\n%s", prompt)
			}
			return text, err
		}}
	}
	for _, c := range []struct {
		name, message string
		restate       *Restater
		want          string
	}{
		{"whole", whole, nil, ""},
		{"empty", "", nil, "missing budget\nmissing due\nmissing owner"},
		{"doubt", `{"to": "b", "note": "$4,200 by 15 March"}`, nil, "undecided due (the date is there without its year)"},
		{"restated", whole, says("I have 4200 dollars, until March 15, 2027.", nil), ""},
		{"misread", whole, says("I have $2,400, until March 15, 2027.", nil), "missing budget (it arrived, and the receiver left it out of its restatement)"},
		{"model down", whole, says("", errors.New("503")), "undecided budget (no restatement: 503)\nundecided due (no restatement: 503)"},
		{"no call once an item is missing", `{"to": "b", "note": "$4,200"}`, says("$4,200 by 2027-03-15", nil), "missing due"},
	} {
		r := Check(t.Context(), items, []traces.Message{traces.Say(traces.User, c.message)}, contract.Rules{}, c.restate)
		if r.String() != c.want || r.Stop() != (c.want != "") {
			t.Errorf("%s: stop is %v with\n%s\nwant\n%s", c.name, r.Stop(), r, c.want)
		}
	}
}
