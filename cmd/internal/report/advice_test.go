package report

import (
	"strings"
	"testing"
	"time"

	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/stats"
	"github.com/fumbleprof/fumble/traces"
)

// chain audits 100 trials of a->b, b->c and c->d. Carry says what each handoff held, sent and received.
func chain(t *testing.T, edges string, carry func(trial int, from string) (held, sent, received string), only ...string) *profiler.Report {
	t.Helper()
	said := func(text string) []traces.Message {
		if text == "" {
			return nil
		}
		return []traces.Message{traces.Say(traces.User, text)}
	}
	config, _, _ := strings.Cut(twoItems, "  a->b")
	o := profiler.Options{Config: "test", ConfigText: config + edges}
	o.Edges = only
	r, err := profiler.Audit(t.Context(), madeUp(func(yield func(*traces.Trial, error) bool) {
		for number := 1; number <= 100; number++ {
			trial := &traces.Trial{Number: number, Arm: traces.Observed}
			for i, edge := range []traces.Edge{{From: "a", To: "b"}, {From: "b", To: "c"}, {From: "c", To: "d"}} {
				held, sent, received := carry(number, edge.From)
				trial.Handoffs = append(trial.Handoffs, traces.Handoff{Edge: edge, Via: "tap", At: time.Unix(int64(i+1), 0), Held: said(held), Sent: said(sent), Received: said(received)})
			}
			if !yield(trial, nil) {
				return
			}
		}
	}), o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

const bothEdges = "  a->b: {requires: [alpha, beta], max_loss: 10%}\n  b->c: {requires: [alpha, beta], max_loss: 10%}\n"

// leaky loses alpha on a->b in 30 trials, and beta on b->c in 4 others.
func leaky(trial int, from string) (held, sent, received string) {
	const both = "alpha beta"
	switch {
	case trial <= 30 && from == "a":
		return both, both, "beta"
	case trial <= 30:
		return "beta", "beta", "beta"
	case trial > 96 && from == "b":
		return both, both, "alpha"
	}
	return both, both, both
}

func wantInOrder(t *testing.T, r *profiler.Report, parts ...string) {
	t.Helper()
	text := render(t, "table", Options{}, r)
	rest, found := strings.Join(strings.Fields(text), " "), false
	for _, part := range parts {
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is not in its place:\n%s", part, text)
		}
	}
}

func TestTheReportAnswersInOrder(t *testing.T) {
	wantInOrder(t, chain(t, bothEdges, leaky), "FAIL a->b", "stricter 97.5% confidence",
		"Repair first a->b lost an item in 30 of 100 handoffs (30.0%):", `"alpha" (30).`, "How "+profiler.Transit.Repair("a->b"),
		"that rate is 21.2% to 40.0%. It is clearly the worst edge.", "edge loss rate Wilson Clopper-Pearson a->b", "first lost here 4.0%")
}

func TestAnEdgeThatInheritsIsNeverTheHeadline(t *testing.T) {
	onlyReceived := func(trial int, from string) (string, string, string) {
		_, _, received := leaky(trial, from)
		return "", "", received
	}
	wantInOrder(t, chain(t, bothEdges, onlyReceived), "Repair first a->b lost an item in 30 of 100")
	wantInOrder(t, chain(t, "  b->c: {requires: [alpha, beta]}\n", leaky), "Repair first a->b. After it, b->c lacked an item in 34 of 100")
	wantInOrder(t, chain(t, bothEdges, onlyReceived, "b->c"), "Repair first a->b. After it, b->c")
}

func TestTheAdviceSaysWhatElseFailsTheGate(t *testing.T) {
	const edges = "  a->b: {requires: [alpha]}\n  b->c: {requires: [beta], max_loss: 0}\n"
	wantInOrder(t, chain(t, edges, leaky), "FAIL b->c", "Repair first a->b", "the run fails on b->c.")
}

func TestALossIsTracedToASenderThatForgot(t *testing.T) {
	r := chain(t, "  c->d: {requires: [alpha]}\n", func(_ int, from string) (string, string, string) {
		text := map[bool]string{true: "alpha beta", false: "beta"}[from == "a"]
		return text, text, text
	})
	wantInOrder(t, r, "Repair first b->c. After it, c->d")
}

func TestWhatASenderForgetsIsLostOnItsEdge(t *testing.T) {
	wantInOrder(t, chain(t, bothEdges, func(trial int, from string) (string, string, string) {
		if trial > 50 && from == "b" {
			return "alpha", "alpha", "alpha"
		}
		return leaky(trial, from)
	}), "Repair first b->c lost an item in 50 of 100", "Another 30", profiler.Reset.Repair("b->c"), "too few to show that it is worse than a->b")
}

func TestLossIsWeighedByHarm(t *testing.T) {
	r := chain(t, bothEdges, leaky)
	r.Edges[0].Items[0].Harm = &profiler.Harm{Difference: new(0.0), Interval: &stats.Interval{-0.01, 0.01}}
	wantInOrder(t, r, "Repair first a->b")
	r.Edges[1].Items[1].Harm = &profiler.Harm{Difference: new(0.9), Interval: &stats.Interval{0.8, 1}, Shown: true}
	wantInOrder(t, r, "Repair first b->c", "weighed by its harm")
}

func TestDetailsWaitForVerbose(t *testing.T) {
	r := chain(t, bothEdges, leaky)
	brief, all := render(t, "table", Options{}, r), render(t, "table", Options{Verbose: true}, r)
	if strings.Contains(brief, "decided by") || strings.Contains(brief, "not run") || !strings.Contains(all, "decided by") {
		t.Errorf("%s\n%s", brief, all)
	}
}

func TestTheAdviceIsNoSurerThanTheRecord(t *testing.T) {
	r := chain(t, bothEdges, leaky)
	r.Edges[0].Unaccounted, r.Edges[1].Unaccounted, r.Stopped = 3, 60, "decided"
	wantInOrder(t, r, "How sure", "leaves out 3 trials", "leans toward the verdict", "cannot tell whether b->c is worse")

	r = chain(t, bothEdges, func(int, string) (string, string, string) { return "", "", "alpha beta" })
	r.Edges[1].Unaccounted = 60
	wantInOrder(t, r, "No loss seen", "leaves out 60 trials that may have lost an item on b->c")
}
