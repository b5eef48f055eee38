package report

import (
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

// tapped is a handoff that sends on just what it received.
func tapped(edge, held, received string) traces.Handoff {
	h := traces.Handoff{Via: "tap", Held: messagesOf([]string{held}), Sent: messagesOf([]string{received}), Received: messagesOf([]string{received})}
	h.Edge, _ = traces.ParseEdge(edge)
	return h
}

func TestAnExhibitExplainsItsVerdict(t *testing.T) {
	const config = `version: 1
items: {alpha: {match: [alpha]}, sums: {every: money, in: held}}
edges: {b->c: {requires: [alpha]}, x->y: {requires: [sums]}}`
	cut := tapped("b->c", "", "Go.")
	cut.Held = []traces.Message{{Role: traces.Tool, Parts: []traces.Part{{Kind: traces.ToolResult, Tool: "read", Text: "one two [40 more lines]"}}}}
	for name, c := range map[string]struct {
		config   string
		handoffs []traces.Handoff
		want     []string
	}{
		"reset": {config, []traces.Handoff{tapped("a->b", "Keep alpha.", "Mind alpha."), tapped("b->c", "Nothing.", "Go.")},
			[]string{"forgotten by the sender (reset)", "held by b earlier", "Mind «alpha».", "handoff 1, a->b, the last at which b had alpha"}},
		"upstream": {config, []traces.Handoff{tapped("a->b", "Keep alpha.", "Go."), tapped("b->c", "Go.", "Go.")},
			[]string{"handoff 1, a->b, which dropped alpha", "held by a at handoff 1", "Keep «alpha».", "2. b -> c: lost (this one)"}},
		"truncated": {config, []traces.Handoff{cut}, []string{"result of read", "one two «[40 more lines]»"}},
		"lost":      {config, []traces.Handoff{tapped("x->y", "Pay $5, $6 and $7.", "Pay $5 and $7.")}, []string{"«$5», «$6» and «$7»", "«$5» and «$7»", "sums (2 of 3)"}},
		"guesses":   {"version: 1", []traces.Handoff{tapped("x->y", "Pay $5 and $6.", "Pay $5.")}, []string{"not found: $6. arrived: $5.", "Pay «$5»."}},
	} {
		trial := &traces.Trial{Number: 1, Arm: traces.Observed, Handoffs: c.handoffs}
		for i := range trial.Handoffs {
			trial.Handoffs[i].At = trial.Handoffs[i].At.AddDate(0, 0, i+1)
		}
		var scored *profiler.Scored
		r, err := profiler.Audit(t.Context(), madeUp(func(yield func(*traces.Trial, error) bool) { yield(trial, nil) }),
			profiler.Options{Config: "test", ConfigText: c.config, Each: func(s *profiler.Scored) error { scored = s; return nil }})
		if err != nil {
			t.Fatal(err)
		}
		pick := Pick{Kinds: []string{name}}
		if name == guessed {
			pick.Item = "amounts"
		}
		text := strings.Join(Show(scored, pick), "")
		for _, want := range c.want {
			if !strings.Contains(text, want) {
				t.Errorf("%s lacks %q:\n%s", name, want, text)
			}
		}
		wantKinds(t, checkFigures(t, render(t, "html", Options{}, r, scored)), name)
	}
}

func TestABriefToAnotherAgentIsNotShownAsSent(t *testing.T) {
	calls := []traces.Part{{Kind: traces.ToolCall, CallID: "1", Text: "Build it."}, {Kind: traces.ToolCall, CallID: "2", Text: "Review it."}}
	h := profiler.ScoredHandoff{Handoff: traces.Handoff{Sent: []traces.Message{{Role: traces.Assistant, Parts: calls}}}, Errand: &calls[1]}
	if sent := sides(h, nil)[1].Passages; len(sent) != 1 || sent[0].text() != "Review it." {
		t.Errorf("%+v", sent)
	}
}

func TestCopiesOfAnAgentAreToldApart(t *testing.T) {
	lead, first, second := &traces.Visit{Agent: "lead", Thread: 1}, &traces.Visit{Agent: "worker", Thread: 2}, &traces.Visit{Agent: "worker", Thread: 3}
	s := &profiler.Scored{Visits: []*traces.Visit{lead, first, second}}
	for range 30 {
		for _, v := range []*traces.Visit{first, second} {
			s.Handoffs = append(s.Handoffs, profiler.ScoredHandoff{Handoff: traces.Handoff{Edge: traces.Edge{From: "lead", To: "worker"}, Sender: lead, Receiver: v}})
		}
	}
	c := courseOf(s, 60)
	if last := c.Steps[len(c.Steps)-1]; c.Title != "handoffs 37 to 60 of the trial's 60" || c.Steps[0].To != "worker #1" || last != (leg{60, "lead", "worker #2", cell{}, true}) {
		t.Errorf("%+v", c)
	}
}
