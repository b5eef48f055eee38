package inject

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/traces"
)

var (
	budget   = contract.Item{Name: "budget", Match: []string{"$4,200"}}
	rejected = contract.Item{Name: "rejected", Match: []string{"cron-job"}}
	empty    = contract.Item{Name: "empty", Pattern: `rows\W+\[\]`}
)

func said(text string) []traces.Message { return []traces.Message{traces.Say(traces.User, text)} }

func find(item contract.Item, text string) contract.Finding {
	return contract.Rules{}.Find(context.Background(), item, said(text))
}

func deleted(text string, item contract.Item, keep ...contract.Item) string {
	target := Target{Item: item, Messages: said(text), Spans: find(item, text).Spans}
	for _, other := range keep {
		target.Keep = append(target.Keep, find(other, text).Spans...)
	}
	edits, _ := Delete{}.Edits(target)
	return traces.Apply(target.Messages, edits)[0].Text()
}

func TestDeleteTakesTheSmallestNaturalUnit(t *testing.T) {
	for _, c := range [][2]string{
		{"Build it. My budget is $4,200. Check first.", "Build it. Check first."},
		{"Build it. My budget is $4,200.", "Build it."},
		{"The cap is approx. $4,200. Go.", "Go."},
		{"The budget, as agreed, is $4,200. Go.", "Go."},
		{"Stay under $4,200, and skip the cron-job design.", "Skip the cron-job design."},
		{"Skip cron, stay under $4,200, and ship Friday.", "Skip cron, and ship Friday."},
		{"Skip the cron-job design and stay under $4,200.", "Skip the cron-job design."},
		{"Constraints: budget $4,200; no cron-job.", "Constraints: no cron-job."},
		{"Build a tracker (budget $4,200) today.", "Build a tracker today."},
		{"Plan:\n- cap $4,200\n- no cron\n", "Plan:\n- no cron\n"},
		{"Plan:\r\n1. go\r\n2. cap $4,200\r\n3. stop", "Plan:\r\n1. go\r\n2. stop"},
		{"| k | v |\n|---|---|\n| cap | $4,200 |\n| due | May |", "| k | v |\n|---|---|\n| due | May |"},
		{"One.\n\nThe cap is $4,200.\n\nTwo.", "One.\n\nTwo."},
		{"The ceiling that we agreed on for the whole project is\n$4,200 in total. Go.", "Go."},
		{`{"a":1,"budget":4200,"z":2}`, `{"a":1,"z":2}`},
		{`{"a": 1, "b": "$4,200", "c": 4200}`, `{"a": 1}`},
		{`{"input":"Go. Spend $4,200.\nThen \"stop\"."}`, `{"input":"Go.\nThen \"stop\"."}`},
		{`out: {"o": "{\"cap\": 4200, \"x\": 1}"} end`, `out: {"o": "{\"x\": 1}"} end`},
		{`[{"role":"user","content":"Cap $4,200."},{"role":"user","content":"Go."}]`, `[{"role":"user","content":"Go."}]`},
		{`{"role":"user","content":"Cap $4,200."}`, `{"role":"user","content":""}`},
		{"Cap $4,200. Go. Remember the 4200 USD limit.", "Go."},
		{"Go. For the demo, stay under $4,200.", "Go."},
		{"Keep the $4,200 cap, the logs, and the keys. Go.", "Go."},
		{"Stay under $4,200 (tax, fees and tips), and skip the cron-job design.", "Skip the cron-job design."},
		{"Build it (budget $4,200, no cron-job) today.", "Build it (no cron-job) today."},
		{`{"facts":[{"name":"budget","value":4200},{"name":"due","value":"May"}]}`, `{"facts":[{"name":"due","value":"May"}]}`},
		{`{"a":"Cap $4,200.\nYes, $4,200.","z":1}`, `{"z":1}`},
	} {
		if got := deleted(c[0], budget, rejected); got != c[1] {
			t.Errorf("%q\n got %q\nwant %q", c[0], got, c[1])
		}
	}
}

// document draws text that states each item at least once, in prose, lists and nested JSON.
func document(t *rapid.T, depth int) (text string, isJSON bool) {
	facts := []string{"the ceiling is $4,200", "we dropped the cron-job plan", `the query said {"source": "v", "rows": []}`}
	facts = append(facts, rapid.SliceOfN(rapid.SampledFrom([]string{
		"spend at most 4.2k dollars", "ship on port 4200", `say "hi" \ bye`, "café ☕ opens", "that cost $14,200",
	}), 0, 4).Draw(t, "more")...)
	facts = rapid.Permutation(facts).Draw(t, "order")
	switch rapid.IntRange(0, 4).Draw(t, "shape") {
	case 0:
		text = strings.Join(facts, ". ") + "."
	case 1:
		text = "Notes:\n- " + strings.Join(facts, "\n- ")
	case 2:
		text = "Note that " + strings.Join(facts, rapid.SampledFrom([]string{"; ", ", and ", " and "}).Draw(t, "joint")) + "."
	case 3:
		encoded, _ := json.Marshal(facts)
		text, isJSON = string(encoded), true
	default:
		object := map[string]any{"cap": 4200}
		for i, fact := range facts {
			object[fmt.Sprint("k", i)] = fact
		}
		encoded, _ := json.MarshalIndent(object, "", " ")
		text, isJSON = string(encoded), true
	}
	for range depth {
		encoded, _ := json.Marshal(map[string]any{"id": 1, "output": text})
		text, isJSON = string(encoded), true
	}
	return text, isJSON
}

func TestDeletionRemovesTheItemAndNothingElse(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "1000")
	rapid.Check(t, func(t *rapid.T) {
		depth := rapid.IntRange(0, 3).Draw(t, "depth")
		text, isJSON := document(t, depth)
		items := rapid.Permutation([]contract.Item{budget, rejected, empty}).Draw(t, "items")
		got := deleted(text, items[0], items[1:]...)
		for i, item := range items {
			if present := find(item, got).Verdict == contract.Present; present != (i > 0) {
				t.Fatalf("deleting %s: %s present is %v in %s", items[0].Name, item.Name, present, got)
			}
		}
		if isJSON && !json.Valid([]byte(got)) {
			t.Fatalf("no longer JSON: %s", got)
		}
		for range depth {
			var wrapper struct{ Output string }
			if err := json.Unmarshal([]byte(got), &wrapper); err != nil {
				t.Fatalf("an inner level is no longer JSON: %s", got)
			}
			got = wrapper.Output
		}
	})
}
