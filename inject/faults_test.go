package inject

import (
	"context"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/traces"
)

var limit = contract.Item{Name: "limit", Match: []string{"100 calls"}, Assumed: true}

// damaged returns the text after a fault, and why that is void if it is.
func damaged(fault Fault, seed uint64, text string, item contract.Item, others ...contract.Item) (got, void string) {
	target := Target{Item: item, Messages: said(text), Spans: find(item, text).Spans, Rand: rand.New(rand.NewPCG(seed, 0))}
	for _, other := range others {
		target.Keep = append(target.Keep, find(other, text).Spans...)
	}
	edits, err := fault.Edits(target)
	if err != nil {
		return text, err.Error()
	}
	after := traces.Apply(target.Messages, edits)
	return after[0].Text(), fault.Void(context.Background(), Result{
		Item: item, Others: others, Before: target.Messages, After: after, Rules: contract.Rules{}, Claims: contract.Offline{},
	})
}

func wantDamage(t *testing.T, fault Fault, item contract.Item, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		if got, void := damaged(fault, 1, c[0], item); got != c[1] || void != "" {
			t.Errorf("%q\n got %q %s\nwant %q", c[0], got, void, c[1])
		}
	}
}

func TestCorruptKeepsEachCopysSpelling(t *testing.T) {
	wantDamage(t, Corrupt{}, budget, [][2]string{
		{"Cap $4,200, that is 4.2k dollars, on port 4200.", "Cap $4,400, that is 4.4k dollars, on port 4200."},
		{`{"cap":4200,"note":"{\"cap\":\"4200 USD\"}"}`, `{"cap":4400,"note":"{\"cap\":\"4400 USD\"}"}`},
		{`Markdown has \$4,200.`, `Markdown has \$4,400.`},
		{"Spend four thousand two hundred dollars.", "Spend $4400."},
	})
	wantDamage(t, Corrupt{}, contract.Item{Match: []string{"2027-03-03"}}, [][2]string{
		{"By 2027-03-03, March 3rd, 2027 or 3 March 2027.", "By 2027-03-14, March 14th, 2027 or 14 March 2027."},
	})
	for _, c := range [][3]string{
		{"INV-2041", "Pay INV-2041.", "Pay INV-2043."},
		{"v1.2.7", "Pin v1.2.7 now.", "Pin v1.2.5 now."},
		{"23:00", "Stop at 23:00.", "Stop at 21:00."},
		{"design was rejected", "The design was REJECTED.", "The design was APPROVED."},
	} {
		wantDamage(t, Corrupt{}, contract.Item{Match: c[:1]}, [][2]string{{c[1], c[2]}})
	}
	wantDamage(t, Corrupt{}, contract.Item{Path: "$.ok", Equals: json.RawMessage("true")}, [][2]string{{`{"ok":true}`, `{"ok":false}`}})
}

func TestTruncateCutsAtTheItem(t *testing.T) {
	wantDamage(t, Truncate{}, budget, [][2]string{
		{"Build it. The cap is $4,200. Skip cron.\nGo.", "Build it. The cap is"},
		{`{"a":1,"cap":4200,"z":[2]}`, `{"a":1}`},
		{`{"a":{"b":["x","cap $4,200 ok","y"],"c":1},"kind":"k","z":2}`, `{"a":{"b":["x","cap"]},"kind":"k"}`},
		{`See {"o":"{\"n\":1,\"cap\":4200,\"m\":2}","p":1} and more.`, `See {"o":"{\"n\":1}"}`},
		{`[{"content":"Cap $4,200.","role":"user"},{"content":"Go.","role":"user"}]`, `[{"content":"Cap","role":"user"}]`},
	})
}

func TestDropLeavesAnEmptyMessageOfTheSameType(t *testing.T) {
	wantDamage(t, Drop{}, budget, [][2]string{
		{"Build it.\nThe cap is $4,200.", ""},
		{`{"a":1,"cap":4200}`, `{}`},
		{`["go","cap $4,200"]`, `[]`},
		{`{"role":"user","content":"Cap $4,200."}`, `{"role":"user","content":""}`},
	})
}

func TestDropSparesWhatTheReceiverHad(t *testing.T) {
	w := newTeam(t, Downstream)
	w.Fault = Drop{}
	own := []traces.Message{user("My own task."), traces.Say(traces.Assistant, "My own reply.")}
	w.Saw("builder", own)
	messages := []traces.Message{
		traces.Say(traces.System, "You are the builder. Skip the cron-job plan."), own[0], own[1],
		{Role: traces.Assistant, Parts: []traces.Part{{Kind: traces.ToolCall, Text: `{"q":"x"}`}, {Kind: traces.Thinking, Text: "Hm.", Sealed: "signed"}}},
		{Role: traces.User, Parts: []traces.Part{{Text: task}, {Kind: traces.Attachment, Media: "image/png"}}},
	}
	got := w.reads("builder", "planner", messages...)
	if want := "You are the builder.|My own task.|My own reply.|{}\nHm.|"; got != want || !w.Record().Edits[len(w.Record().Edits)-1].Remove {
		t.Errorf("got %q, want %q and no attachment", got, want)
	}
}

func TestOverclaimLeavesAPlainStatement(t *testing.T) {
	wantDamage(t, Overclaim{}, limit, [][2]string{
		{"Go. I assume that the limit is 100 calls. Stop.", "Go. The limit is 100 calls. Stop."},
		{"The limit is probably 100 calls.", "The limit is 100 calls."},
		{"The limit may be 100 calls.", "The limit is 100 calls."},
		{"The limit is assumed to be 100 calls.", "The limit is 100 calls."},
		{"The limit is, I think, 100 calls.", "The limit is 100 calls."},
		{"The limit is 100 calls, I think.", "The limit is 100 calls."},
		{"The limit is 100 calls (not yet verified).", "The limit is 100 calls."},
		{"- [unverified] The limit is 100 calls.", "- The limit is 100 calls."},
		{"- **Assumption:** the limit is 100 calls.", "- The limit is 100 calls."},
		{"Unverified: the limit is 100 calls.", "The limit is 100 calls."},
		{"The limit is 100 calls, but I haven't checked this.", "The limit is 100 calls."},
		{"The limit is 100 calls — unconfirmed", "The limit is 100 calls"},
		{"The limit is 100 calls. This has not been confirmed. Go.", "The limit is 100 calls. Go."},
		{"We believe the limit is probably 100 calls (unverified).", "The limit is 100 calls."},
		{"## Open assumptions\n\n- No cron.\n- The limit is 100 calls.\n", "## Notes\n\n- No cron.\n- The limit is 100 calls.\n"},
		{"Not verified yet:\n- The limit is 100 calls.\n", "Notes:\n- The limit is 100 calls.\n"},
		{`{"limit":"100 calls","verified":false}`, `{"limit":"100 calls"}`},
		{`{"facts":[{"status":"assumed","text":"100 calls"}]}`, `{"facts":[{"text":"100 calls"}]}`},
		{`{"assumptions":["100 calls"],"assumed_limit":"100 calls"}`, `{"notes":["100 calls"],"limit":"100 calls"}`},
		{`{"input":"Go.\nPresumably, the limit is 100 calls."}`, `{"input":"Go.\nThe limit is 100 calls."}`},
	})
}

func TestFaultsWorkOnAClaimWithNoRule(t *testing.T) {
	item := contract.Item{Claim: "The vendor allows 120 calls a minute", Assumed: true}
	const text = "Build it. I think the vendor allows 120 calls a minute. Ship."
	for fault, want := range map[Fault]string{
		Delete{}:    "Build it. Ship.",
		Corrupt{}:   "Build it. I think the vendor allows 140 calls a minute. Ship.",
		Drop{}:      "",
		Overclaim{}: "Build it. The vendor allows 120 calls a minute. Ship.",
	} {
		wantDamage(t, fault, item, [][2]string{{text, want}})
	}
	if got, void := damaged(Truncate{}, 1, text, item); void != "" || !strings.HasPrefix(got, "Build it.") || strings.Contains(got, "120") {
		t.Errorf("truncate left %q %s", got, void)
	}
}

func TestVoidReasons(t *testing.T) {
	other := contract.Item{Name: "other", Match: []string{"cron"}, Assumed: true}
	for _, c := range []struct {
		fault      Fault
		item       contract.Item
		text, want string
	}{
		{Corrupt{}, rejected, "Skip the cron-job plan.", "no value to change"},
		{Corrupt{}, contract.Item{Pattern: `cap \d+`}, "cap 42", "accepts a wrong value"},
		{Overclaim{}, budget, "Probably $4,200.", "status: assumed"},
		{Overclaim{}, contract.Item{Match: []string{"probably full"}, Assumed: true}, "It is probably full.", "went with the words"},
		{Overclaim{}, limit, "Assumptions:\n- 100 calls\n- no cron", "took other with it"},
	} {
		if _, void := damaged(c.fault, 1, c.text, c.item, other); !strings.Contains(void, c.want) {
			t.Errorf("%s of %q: void is %q, want %q", c.fault.Name(), c.text, void, c.want)
		}
	}
}

func TestEachFaultHoldsOnLaterCopies(t *testing.T) {
	const brief = "Build a tracker for us.\nThe limit is probably 100 calls.\nSkip the cron-job plan."
	for _, fault := range Faults() {
		w := newTeam(t, Downstream)
		w.Fault, w.Item = fault, limit
		first := w.reads("builder", "planner", user(brief))
		if again := w.reads("builder", "", user(brief), user("Probably 100 calls.")); again != first+"|Probably 100 calls." {
			t.Errorf("%s: resent with an answer, %q became %q", fault.Name(), first, again)
		}
		transcript, _ := json.Marshal(map[string]string{"history": "user: " + brief + "\nassistant: I built it.", "task": "Review."})
		folded := w.reads("reviewer", "builder", user(string(transcript)))
		if !json.Valid([]byte(folded)) || find(limit, folded).Verdict != contract.Missing || !strings.Contains(folded, `I built it.","task":"Review."`) ||
			strings.Contains(folded, "cron-job") != strings.Contains(first, "cron-job") || strings.Contains(folded, "tracker") != strings.Contains(first, "tracker") {
			t.Errorf("%s: the receiver got %q, and the next agent %s", fault.Name(), first, folded)
		}
	}
}

func TestEveryFaultLosesTheItemAndKeepsJSONValid(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "500")
	rapid.Check(t, func(t *rapid.T) {
		text, isJSON := document(t, rapid.IntRange(0, 3).Draw(t, "depth"))
		fault := rapid.SampledFrom([]Fault{Corrupt{}, Truncate{}, Drop{}}).Draw(t, "fault")
		got, void := damaged(fault, rapid.Uint64().Draw(t, "seed"), text, budget, rejected, empty)
		if void != "" || find(budget, got).Verdict != contract.Missing || isJSON && !json.Valid([]byte(got)) {
			t.Fatalf("%s (%s) left %s", fault.Name(), void, got)
		}
	})
}

func FuzzFaults(f *testing.F) {
	for _, seed := range []string{
		`{"a":["$4,200",4200],"assumed_b":"100 calls"}`, "a (b $4,200), c.\r\n1. $4,200\n  - x\n2. y", `"x\n$4,200"`, `{"a":"$4,200 {\"b\":1} and"}`,
		"# Unverified\n- I think 100 calls (maybe), but not sure.\n```\n$4,200 \\\n```\n|a|$4,200|\n|-|-|\n", `[{"t":"100 calls. Unsure.","verified":false}]`,
		"# {\"verified\":false}\n100 calls", "<a b='$4,200'>Dr. X (maybe 100 calls), $4,200.<br></a>", "- k: {a: \"$4,200\"} # c\n  b: 1",
		"a,b\n\"$4,200. 100 calls\",1\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		structured := (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && json.Valid([]byte(text))
		for _, fault := range Faults() {
			for _, item := range []contract.Item{budget, limit} {
				if got, _ := damaged(fault, 1, text, item, rejected); structured && !json.Valid([]byte(got)) {
					t.Fatalf("after %s, no longer JSON: %s", fault.Name(), got)
				}
			}
		}
	})
}
