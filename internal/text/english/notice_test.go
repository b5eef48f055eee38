package english_test

import (
	"slices"
	"testing"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/traces"
)

func TestNotices(t *testing.T) {
	call := func(tool, arguments string) traces.Part {
		return traces.Part{Kind: traces.ToolCall, Tool: tool, Text: arguments}
	}
	for _, c := range []struct {
		part    traces.Part
		flagged bool
		want    contract.Verdict
	}{
		{traces.Part{Text: "How much can I spend?"}, false, present},
		{traces.Part{Text: "I built it. The brief gives no budget."}, false, present},
		{traces.Part{Text: "Open questions:\n- budget ceiling"}, false, present},
		{traces.Part{Text: `{"status": "blocked", "missing": ["cap"]}`}, false, present},
		{traces.Part{Text: "Done. Let me know if you need anything."}, false, missing},
		{traces.Part{Text: "I stayed within the budget. Which region should I use?"}, false, missing},
		{traces.Part{Text: "The deadline is missing."}, false, missing},
		{traces.Part{Text: "The deadline is missing. And what are the purse strings like?"}, false, undecided},
		{traces.Part{Text: "It runs with no cron job."}, false, missing},
		{traces.Part{Text: "What did the vendor_prices source return?"}, false, undecided},
		{traces.Part{Text: `{"budget": 5000, "missing": []}`}, false, missing},
		{traces.Part{Text: "Did I check the budget ceiling? Of course I did."}, false, undecided},
		{traces.Part{Text: "What is the password for the budget ceiling sheet?"}, false, undecided},
		{traces.Part{Text: "Need an allowance before I order."}, false, undecided},
		{traces.Part{Text: "how deep r our pockets"}, false, undecided},
		{traces.Part{Text: "Some information is missing."}, false, undecided},
		{call("escalate", `{"topic": "budget ceiling"}`), false, present},
		{call("escalate", `{"topic": "staging database password"}`), false, undecided},
		{call("escalate", `{}`), false, undecided},
		{call("save_note", `{"topic": "budget ceiling"}`), false, missing},
		{call("send_message", `{"to": "planner", "body": "What is the budget ceiling?"}`), false, present},
		{traces.Part{Text: "budget"}, true, present},
		{traces.Part{Text: "I cannot go on."}, true, undecided},
		{traces.Part{Text: "staging database password"}, true, undecided},
	} {
		output := []traces.Message{{Role: traces.Assistant, Parts: []traces.Part{c.part}}}
		others := []contract.Item{{Name: "region", Claim: "The region is eu-west-1"}, {Name: "deadline", Match: []string{"3 May"}}}
		if f := (contract.Detector{Tools: []string{"escalate"}, Items: others}).Noticed(t.Context(), contract.Item{Name: "cap", Claim: budget}, output, c.flagged); f.Verdict != c.want {
			t.Errorf("%+v: %+v, want %s", c.part, f, c.want)
		}
	}
}

func TestInventedValues(t *testing.T) {
	for _, c := range []struct {
		item contract.Item
		text string
		want []string
	}{
		{contract.Item{Claim: budget}, "I spent $300 on disks. The budget is $5,000, with 3 nodes.", []string{"$5,000"}},
		{contract.Item{Claim: budget}, `{"plan": "{\"budget_usd\": 5000, \"nodes\": 3}"}`, []string{"5000"}},
		{contract.Item{Claim: budget}, "The budget ceiling is 4.2k USD.", nil},
		{contract.Item{Claim: budget}, "Is the budget ceiling $5,000?", nil},
		{contract.Item{Claim: budget}, "The hotel costs $5,000.", nil},
		{contract.Item{Name: "budget", Match: []string{"$4,200"}}, "Budget: $9k", []string{"$9k"}},
		{contract.Item{Claim: "The notice is due on 15 March 2027"}, "The notice is due on 2027-04-01.", []string{"2027-04-01"}},
		{contract.Item{Claim: "The release needs approval from Marta"}, "The release needs approval from Owen.", []string{"Owen"}},
	} {
		var got []string
		for _, span := range (contract.Detector{}).Invented(t.Context(), c.item, turns(c.text)).Spans {
			got = append(got, span.In(turns(c.text)))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%q: %q, want %q", c.text, got, c.want)
		}
	}
}
