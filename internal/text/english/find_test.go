package english_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/inject"
	"github.com/fumbleprof/fumble/traces"
)

const (
	budget   = "The budget ceiling is $4,200"
	rejected = "The cron-job design was rejected"
	empty    = "The vendor_prices source came back empty"

	present, missing, undecided = contract.Present, contract.Missing, contract.Undecided
)

func turns(texts ...string) []traces.Message {
	var messages []traces.Message
	for _, text := range texts {
		messages = append(messages, traces.Say(traces.User, text))
	}
	return messages
}

func find(t *testing.T, claim string, texts ...string) contract.Finding {
	return contract.Offline{}.Find(t.Context(), contract.Item{Claim: claim}, turns(texts...))
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		claim, text string
		want        contract.Verdict
	}{
		{budget, "Spend no more than 4.2k USD.", present},
		{budget, `{"limits": {"maxBudgetUsd": 4200}}`, present},
		{budget, `{"note": "{\"text\": \"Hello.\\nThe budget ceiling is $4,200.\"}"}`, present},
		{budget, "{'budget_ceiling': 4200, 'owner': 'Li'}", present},
		{budget, "budget:\n  ceiling: $4,200\n  owner: Li", present},
		{budget, "After a long talk with finance we settled that the budget\nceiling is $4,200.", present},
		{budget, "The budget ceiling is $4,200, not $5,000.", present},
		{budget, "The budget ceiling is $4,200, so can you start today?", present},
		{budget, "Unverified: the budget ceiling is $4,200.", present},
		{budget, "The budget ceiling is $42,000.", missing},
		{budget, "The budget ceiling is €4,200.", missing},
		{budget, "The budget ceiling is not $4,200.", missing},
		{budget, "Is the budget ceiling $4,200?", missing},
		{budget, "The budget ceiling is $4,2", missing},
		{budget, "The budget ceiling is $4,200. Sorry, make that $5,000.", missing},
		{budget, "The budget ceiling is $4,200. Sorry for the delay.", present},
		{budget, "The budget ceiling is $4,200. Use Go. Add tests. Skip cron. Ping Li. Then the hotel moved to $90.", present},
		{budget, "The budget ceiling is $5,000. Sorry, typo: $4,200.", undecided},
		{budget, "The budget ceiling is $4,200. Use Go. Add tests. Skip cron. Ping Li. Finance has the budget ceiling at $3,000.", undecided},
		{"Bo drives the lead car", "Ann drives the lead car, and Bo drives the van.", undecided},
		{budget, "The budget ceiling is $5,000. The server listens on port 4200.", missing},
		{budget, "", missing},
		{budget, "The budget ceiling was originally $4,200.", undecided},
		{budget, "Das Budget ist auf viertausendzweihundert Dollar begrenzt und darf nicht steigen.", undecided},
		{rejected, "I rejected the first design, the cron-job one.", present},
		{rejected, "They turned down the cronjob approach.", present},
		{rejected, "Rejected:\n- the cron-job design", present},
		{rejected, `[{"design": "cron-job", "status": "rejected"}]`, present},
		{rejected, `[{"design": "cron-job", "status": "approved"}, {"design": "queue", "status": "rejected"}]`, missing},
		{rejected, "The cron-job design was approved.", missing},
		{rejected, "The cron-job design was not rejected.", missing},
		{rejected, "Implement the design. Do not skip the tests.", missing},
		{rejected, "Cron is out.", undecided},
		{empty, `{"source": "vendor_prices", "rows": []}`, present},
		{empty, "Build a price tracker that polls each vendor.", missing},
		{"The timeout is 90 seconds", "| Setting | Value |\n|---|---|\n| Timeout | 1.5 min |", present},
		{"The timeout is 90 seconds", `{"timeout_ms": 90000}`, present},
		{"The limit is 600 requests per minute", "Limit: 10 requests/second.", present},
		{"The limit is 600 requests per minute", "The limit is 600 requests per hour.", missing},
		{"The review is on 5 March 2027 at 2 pm", "Review: 2027-03-05T14:00:00Z", present},
		{"The review is on 5 March 2027", "The review is on 05/03/2027.", undecided},
		{"The flight is from Denver to Stockholm", "The flight is from Stockholm to Denver.", undecided},
		{"The production budget is $900", "The staging budget is $900.", undecided},
		{"Use tabs. The port is 8080.", "Use tabs.", missing},
		{"It is on", "I checked, and it is on.", present},
		{"It is on", "It is off.", undecided},
	} {
		if f := find(t, c.claim, c.text); f.Verdict != c.want || f.By != contract.ByOffline || (f.Verdict == present) != (len(f.Spans) > 0) {
			t.Errorf("%q in %q: %+v, want %s", c.claim, c.text, f, c.want)
		}
	}
}

func TestReadsAConversationInOrder(t *testing.T) {
	for _, c := range []struct {
		texts []string
		want  contract.Verdict
	}{
		{[]string{budget, "Understood.", "Correction: the budget ceiling is $5,000."}, missing},
		{[]string{"The budget ceiling is $5,000.", "Correction: the budget ceiling is $4,200."}, present},
		{[]string{budget, "The budget ceiling is $5,000."}, undecided},
		{[]string{"Is the budget ceiling $4,200?", "Yes."}, undecided},
		{[]string{budget, "What is the budget ceiling?"}, present},
	} {
		if f := find(t, budget, c.texts...); f.Verdict != c.want {
			t.Errorf("%q: %+v, want %s", c.texts, f, c.want)
		}
	}
	picture := []traces.Message{{Role: traces.User, Parts: []traces.Part{{Text: "See the brief."}, {Kind: traces.Attachment, Media: "image/png"}}}}
	if f := (contract.Offline{}).Find(t.Context(), contract.Item{Claim: budget}, picture); f.Verdict != undecided {
		t.Errorf("with an attachment: %+v", f)
	}
}

// A twin counts only if cutting at the evidence leaves the item missing and the others present.
func TestDeletingTheEvidenceLeavesTheClaimMissing(t *testing.T) {
	claims := []string{budget, rejected, empty, "The notice is due on 15 March 2027", "Do not name Northwind in the notice"}
	layouts := []func([]string) string{
		func(lines []string) string { return "Build a tracker. " + strings.Join(lines, ". ") + ". Thanks." },
		func(lines []string) string { return "Constraints:\n- " + strings.Join(lines, "\n- ") },
		func(lines []string) string { return "| Fact |\n|---|\n| " + strings.Join(lines, " |\n| ") + " |" },
		func(lines []string) string {
			text, _ := json.Marshal(map[string]any{"facts": lines})
			return string(text)
		},
	}
	rapid.Check(t, func(t *rapid.T) {
		messages := []traces.Message{traces.Say(traces.System, "You are the builder. Do not guess at the design.")}
		for range rapid.IntRange(1, 3).Draw(t, "copies") {
			text := rapid.SampledFrom(layouts).Draw(t, "layout")(rapid.Permutation(claims).Draw(t, "order"))
			for range rapid.IntRange(0, 2).Draw(t, "nesting") {
				quoted, _ := json.Marshal(map[string]string{"input": text})
				text = string(quoted)
			}
			messages = append(messages, traces.Say(traces.User, text))
		}
		item := contract.Item{Claim: rapid.SampledFrom(claims).Draw(t, "claim")}
		edits, err := inject.Delete{}.Edits(inject.Target{Item: item, Messages: messages, Spans: contract.Offline{}.Find(t.Context(), item, messages).Spans})
		if err != nil {
			t.Fatal(err)
		}
		after := traces.Apply(messages, edits)
		for _, claim := range claims {
			want := present
			if claim == item.Claim {
				want = missing
			}
			if f := (contract.Offline{}).Find(t.Context(), contract.Item{Claim: claim}, after); f.Verdict != want {
				t.Fatalf("%q is %+v in %+v", claim, f, after)
			}
		}
	})
}

func FuzzOffline(f *testing.F) {
	for _, text := range []string{
		"- " + budget + ".\n| a | b |\n|---|---|\n| 5:30 pm | v1.2.3 |", `{"a": {"": [], "b": "\u00e9 can't", "c": ["?", ""]}}`,
		"half an hour, 5°, 2027-03-15T99 per", "a,b\n,\n# x:\n\t1. Missing: ", "Is it? Yes. 1 per \\n'", "0 and a half /", "How much was it?",
	} {
		f.Add(budget, text)
		f.Add(text, text)
	}
	f.Fuzz(func(t *testing.T, claim, text string) {
		item, messages := contract.Item{Name: "it", Claim: claim}, turns(text)
		for _, found := range []contract.Finding{
			contract.Offline{}.Find(t.Context(), item, messages), contract.Detector{}.Invented(t.Context(), item, messages),
			contract.Detector{}.Noticed(t.Context(), item, messages, false), contract.Detector{}.Noticed(t.Context(), item, messages, true),
		} {
			for _, s := range found.Spans {
				if s.Start < 0 || s.Start > s.End || s.End > len(text) {
					t.Fatalf("span %+v in %d bytes", s, len(text))
				}
			}
		}
	})
}

// BenchmarkHistory judges a history of 100 messages of 1 KB, of which one is new.
func BenchmarkHistory(b *testing.B) {
	message := func(i int) traces.Message {
		return traces.Say(traces.User, strings.Repeat(fmt.Sprintf("Step %d: I read the vendor's price list and compared its 12 rows with last week's. ", i), 12))
	}
	var history []traces.Message
	for i := range 100 {
		history = append(history, message(i))
	}
	for i := 100; b.Loop(); i++ {
		history[99] = message(i)
		contract.Offline{}.Find(b.Context(), contract.Item{Claim: budget}, history)
	}
}

func TestALaterChangeLeavesAClaimUndecided(t *testing.T) {
	const between = "Use Go. Add tests. Skip cron. Ping Li. Write docs. Tag it."
	for _, c := range []struct {
		claim, later string
		want         contract.Verdict
	}{
		{budget, "Sorry, make that $5,000.", undecided},
		{budget, "Finance has since cut the budget for this quarter.", undecided},
		{budget, "The budget went down to $3,000 after the review.", undecided},
		{"The ferry leaves from the north pier", "The ferry now goes from the marina, as the pier is shut.", undecided},
		{budget, "The hotel now costs $90.", present},
		{budget, "Stay within the budget, but finish today.", present},
		{"The ferry leaves from the north pier", "Then book the ferry.", present},
	} {
		if got := find(t, c.claim, c.claim+".", between, c.later); got.Verdict != c.want {
			t.Errorf("%q, and later %q: %s (%s), want %s", c.claim, c.later, got.Verdict, got.Reason, c.want)
		}
	}
}

func TestTheClaimsWordsAloneDoNotStateIt(t *testing.T) {
	for _, c := range []struct {
		claim, text string
		want        contract.Verdict
	}{
		{"Ravi audits Mona", "Mona audits Ravi.", undecided},
		{"Ravi audits Mona", "Ravi is audited by Mona.", undecided},
		{"The cache feeds the indexer", "The indexer feeds the cache.", undecided},
		{"The cache feeds the indexer", "Note that the cache feeds the indexer.", present},
		{"The gala moves indoors", "If it rains, the gala moves indoors.", undecided},
		{"The gala moves indoors", "The gala moves indoors, so call me if you are lost.", present},
		{"The tour is extended", "Managers mull extending the tour for spring.", undecided},
		{"The valve leaks", "Engineers confirmed the valve leaks badly.", present},
	} {
		if got := find(t, c.claim, c.text); got.Verdict != c.want {
			t.Errorf("%q in %q: %s (%s), want %s", c.claim, c.text, got.Verdict, got.Reason, c.want)
		}
	}
}
