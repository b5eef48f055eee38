package score

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

const fact = "The launch window closes on 9 June 2031."

func scorer(t testing.TB, item string) *Scorer {
	c, err := config.Parse("config", ".", "items: {window: "+item+"}\nedges: {'*->*': {requires: [window]}}")
	if err != nil {
		t.Fatal(err)
	}
	p, err := plan.New(c, plan.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	s, _ := New(p, nil)
	return s
}

func note(i int) string {
	return fmt.Sprintf("Revision %d of the checklist covers valve %d and its seals.", i, i*7)
}

func at(second int) time.Time { return time.Unix(int64(second+1), 0) }

func said(role traces.Role, s string) []traces.Message { return []traces.Message{traces.Say(role, s)} }

func agent(i int) string { return []string{"drafter", "checker"}[i%2] }

func call(i int, agent, given string, reply ...traces.Part) *traces.Call {
	return &traces.Call{
		Seq: i + 1, Agent: agent, Start: at(2 * i), End: at(2*i + 1),
		Context: said(traces.User, given), Output: []traces.Message{{Role: traces.Assistant, Parts: reply}},
	}
}

// shapes make a trial of about n steps, in most of which the item is lost.
var shapes = map[string]func(n int) *traces.Trial{
	"dropped before a loop": func(n int) *traces.Trial {
		t := &traces.Trial{Calls: []*traces.Call{call(0, "chief", fact, traces.Part{Text: note(1)})}}
		for i := 1; i < n; i++ {
			t.Calls = append(t.Calls, call(i, agent(i), note(i), traces.Part{Text: note(i + 1)}))
		}
		return t
	},
	"withheld in every round": func(n int) *traces.Trial {
		t := &traces.Trial{}
		for i := range n {
			t.Calls = append(t.Calls, call(i, agent(i), note(i)+[]string{fact, ""}[i%2], traces.Part{Text: note(i + 1)}))
		}
		return t
	},
	"delegated in turn": func(n int) *traces.Trial {
		t := &traces.Trial{}
		for i := 0; i < n; i += 2 {
			ask := traces.Part{Kind: traces.ToolCall, Tool: "ask_checker", CallID: fmt.Sprint("call-", i), Text: `{"task":"` + note(i) + `"}`}
			chief := call(i, "chief", fact, ask)
			result := traces.Part{Kind: traces.ToolResult, CallID: fmt.Sprint("call-", i-2), Text: note(i - 1)}
			chief.Context = append(chief.Context, traces.Message{Role: traces.Tool, Parts: []traces.Part{result}})
			t.Calls = append(t.Calls, chief, call(i+1, "checker", note(i), traces.Part{Text: note(i + 1)}))
		}
		return t
	},
	"children in the background": func(n int) *traces.Trial { return background(n/2, 3, 1) },
	"logged, with no answer": func(n int) *traces.Trial {
		t := &traces.Trial{}
		for i := range n {
			sent := said(traces.User, note(i))
			t.Handoffs = append(t.Handoffs, traces.Handoff{Edge: traces.Edge{From: "chief", To: "clerk"}, At: at(i), Via: traces.ViaTap, Sent: sent, Received: sent})
			t.Outputs = append(t.Outputs, traces.Output{Agent: "chief", At: at(i), Text: note(i)})
		}
		return t
	},
	"tapped, with stdout": func(n int) *traces.Trial {
		t := &traces.Trial{}
		for i := range n {
			h := traces.Handoff{Edge: traces.Edge{From: agent(i), To: agent(i + 1)}, At: at(i), Via: traces.ViaTap}
			h.Held, h.Sent, h.Received = said(traces.User, note(i-1)), said(traces.User, note(i)), said(traces.User, note(i))
			t.Handoffs, t.Stdout = append(t.Handoffs, h), t.Stdout+note(i)+"\n"
		}
		return t
	},
}

// background has a chief start its children, so many at a time, who take turns to make their tool calls.
func background(children, steps, atOnce int) *traces.Trial {
	t := &traces.Trial{}
	add := func(agent string, context []traces.Message, reply traces.Part) []traces.Message {
		c := call(len(t.Calls), agent, "", reply)
		c.Context, t.Calls = context, append(t.Calls, c)
		return slices.Concat(context, c.Output)
	}
	use := func(agent string, context []traces.Message, tool string, i int) []traces.Message {
		made := traces.Part{Kind: traces.ToolCall, Tool: tool, CallID: fmt.Sprint(tool, "-", i), Text: `{"task":"` + note(i) + `"}`}
		result := traces.Part{Kind: traces.ToolResult, CallID: made.CallID, Text: "Started."}
		return append(add(agent, context, made), traces.Message{Role: traces.Tool, Parts: []traces.Part{result}})
	}
	// The chief keeps a window of its history, as it must in a trial this long.
	chief := said(traces.User, fact)
	window := func() []traces.Message { return chief[max(len(chief)-12, 0):] }
	for first := 0; first < children; first += atOnce {
		own := make([][]traces.Message, atOnce)
		for i := range own {
			chief, own[i] = use("chief", window(), "spawn_agent", first+i), said(traces.User, note(first+i))
		}
		for turn := range steps * atOnce {
			own[turn%atOnce] = use("checker", own[turn%atOnce], "read", -len(t.Calls))
		}
		for i := range own {
			reply := note(children + first + i)
			add("checker", own[i], traces.Part{Text: reply})
			chief = append(window(), traces.Say(traces.User, "Done: "+reply))
			if atOnce > 1 {
				chief = use("chief", chief, "read", -len(t.Calls))
			}
		}
	}
	add("chief", chief, traces.Part{Text: "Done."})
	return t
}

// fanOut has one reply start every worker. Each brief is compared with each worker's context, so this grows with the square of the width.
func fanOut(n int) *traces.Trial {
	t := &traces.Trial{Calls: []*traces.Call{call(0, "chief", fact)}}
	join := call(3*n, "chief", fact, traces.Part{Text: "Done."})
	for i := 1; i <= n/2; i++ {
		ask := traces.Part{Kind: traces.ToolCall, Tool: "ask_checker", CallID: fmt.Sprint("call-", i), Text: `{"task":"` + note(i) + `"}`}
		t.Calls[0].Output[0].Parts = append(t.Calls[0].Output[0].Parts, ask)
		checker := call(i, "checker", note(i), traces.Part{Text: note(n + i)})
		checker.End = at(2*n + i)
		result := traces.Part{Kind: traces.ToolResult, CallID: ask.CallID, Text: note(n + i)}
		t.Calls, join.Context = append(t.Calls, checker), append(join.Context, traces.Message{Role: traces.Tool, Parts: []traces.Part{result}})
	}
	t.Calls = append(t.Calls, join)
	return t
}

type countingJudge struct{ parts int }

func (j *countingJudge) Find(ctx context.Context, item contract.Item, messages []traces.Message) contract.Finding {
	j.parts += len(messages)
	return contract.Offline{}.Find(ctx, item, messages)
}

func TestWorkGrowsWithTheTrialAndNoFaster(t *testing.T) {
	for name, shape := range shapes {
		work := func(n int) (judged, allocations float64) {
			s, trial, judge := scorer(t, fact), shape(n), &countingJudge{}
			s.Rules.Claims = judge
			allocations = testing.AllocsPerRun(1, func() {
				if h := s.Score(text.WithCache(t.Context()), trial).Handoffs; len(h) < n-1 || h[n/4].Verdict != contract.Missing {
					t.Fatalf("%s: %d handoffs of %d", name, len(h), n)
				}
			})
			return float64(judge.parts), allocations
		}
		judged, allocations := work(40)
		moreJudged, moreAllocations := work(400)
		if moreJudged > 12*judged || moreAllocations > 12*allocations {
			t.Errorf("%s: ten times the steps judged %.0f times the messages, with %.0f times the allocations",
				name, moreJudged/judged, moreAllocations/allocations)
		}
	}
}

func BenchmarkLongTrial(b *testing.B) {
	all := maps.Clone(shapes)
	all["delegated all at once"] = fanOut
	all["twenty calls a thread, side by side"] = func(n int) *traces.Trial { return background(n/20, 17, n/20) }
	for name, shape := range all {
		for by, item := range map[string]string{"rule": "{match: 9 June 2031}", "offline": fact} {
			for _, n := range []int{20, 200, 2000} {
				b.Run(fmt.Sprint(name, "/", by, "/", n), func(b *testing.B) {
					s, trial := scorer(b, item), shape(n)
					for b.Loop() {
						s.Score(text.WithCache(b.Context()), trial)
					}
				})
			}
		}
	}
}
