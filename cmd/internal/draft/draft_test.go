package draft

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/traces"
)

// drafted returns the trials' draft as the config loader reads it.
func drafted(t *testing.T, trials ...*traces.Trial) *config.Config {
	t.Helper()
	d, err := From(trials)
	if err != nil {
		t.Fatal(err)
	}
	c, err := config.Parse("draft", ".", d.Text())
	if err != nil {
		t.Fatalf("%v\n%s", err, d.Text())
	}
	return c
}

// chain returns a trial with one call for each prompt. The first gets the task.
func chain(task string, prompts ...string) *traces.Trial {
	t := &traces.Trial{}
	for i, prompt := range prompts {
		reply := fmt.Sprint("Done with step ", i)
		t.Calls = append(t.Calls, &traces.Call{
			Seq: i + 1, Start: time.Unix(int64(2*i+1), 0), End: time.Unix(int64(2*i+2), 0),
			Context: []traces.Message{traces.Say(traces.System, prompt), traces.Say(traces.User, task)},
			Output:  []traces.Message{traces.Say(traces.Assistant, reply)},
		})
		task = reply
	}
	return t
}

func TestAgents(t *testing.T) {
	const shared = "You are part of a team at Acme. Be brief. "
	for name, test := range map[string]struct{ prompts, want []string }{
		"roles": {
			[]string{"You are a senior data analyst with a keen eye. Brief the writer.", "You're the writer."},
			[]string{"senior_data_analyst: You are a senior data analyst", "writer: You're the writer"},
		},
		"words that only look like a clause": {
			[]string{"You are a senior embedded engineer.", "You are Emily.", "You are a billing agent working for us."},
			[]string{
				"senior_embedded_engineer: You are a senior embedded engineer", "emily: You are Emily",
				"billing: You are a billing",
			},
		},
		"shared opening": {
			[]string{shared + "Sort each ticket by its urgency.", shared + "Answer billing questions."},
			[]string{"agent: Sort each ticket by its urgency", "agent_2: Answer billing questions"},
		},
		"one name inside another": {
			[]string{"You are the editor.", "You are the editor-in-chief."},
			[]string{"editor: You are the editor.", "editor_in_chief: You are the editor-in-chief"},
		},
		"a clock": {
			[]string{"Now 10:01:07. Route each request you get.", "Answer it.", "Now 10:01:19. Route each request you get."},
			[]string{"agent: Route each request you get", "agent_2: Answer it"},
		},
		"state in the prompt": {
			[]string{"You are the critic.\nDraft: cats", "You are the poet.", "You are the critic.\nDraft: dogs"},
			[]string{"critic: You are the critic", "poet: You are the poet"},
		},
		"another script": {
			[]string{"你是规划员。请写计划。", "你是审核员。请写计划。"},
			[]string{"agent: 你是规划员。", "agent_2: 你是审核员。"},
		},
		"a summarizer that ends the work is no helper": {
			[]string{"You are the reader.", "You are the checker.", "You are the summarizer."},
			[]string{"reader: You are the reader", "checker: You are the checker", "summarizer: You are the summarizer"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, a := range drafted(t, chain("Spend $50.", test.prompts...)).Agents {
				if got = append(got, a.Name+": "+a.Prompt); a.Helper {
					t.Errorf("%s is a helper", a.Name)
				}
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func rules(c *config.Config) (all []string) {
	for _, item := range c.Items {
		all = append(all, item.Name+"="+strings.Join(item.Match, ""))
	}
	return all
}

func TestItems(t *testing.T) {
	for task, want := range map[string][]string{
		"Refund order ORD-88213 by 3 March 2027, with a cap of €1.200,50.": {"cap=€1.200,50", "date=3 March 2027", "refund_order=ORD-88213"},
		"Never touch `billing_db`. Don't email the customer.":              {"no_billing_db=billing_db", "no_email_customer="},
		`{"budget": 4200, "retries": 3, "due": "2027-03-01"}`:              {"budget=4200", "due=2027-03-01"},
		"Sent 2027-01-02T10:11:12Z. Do not spend over $90. Really, $90.":   {"spend_over=$90"},
		"Don't hesitate to ask. Do not call it twice: use web_search.":     {"no_call_twice="},
		"Write a poem about herons.":                                       {"task="},
		"Use {{name}} for $5. The fee is $70.":                             {"fee=$70"},
	} {
		if got := rules(drafted(t, chain(task, "You are the clerk. Today is 1 May 2027. Do not swear.", "You are the payer."))); !slices.Equal(got, want) {
			t.Errorf("%s\n got %q\nwant %q", task, got, want)
		}
	}
}

func TestEmptyResults(t *testing.T) {
	for result, want := range map[string]bool{
		`[]`: true, `{"hits": [], "took": 3}`: true, `{"result": "{\"rows\": []}"}`: true, "No flights found.": true,
		`{"rows": [1], "tags": []}`: false, `{"total": 9, "errors": []}`: false, "No problem: 3 rows": false,
	} {
		trial := chain("Spend $50.", "You are the clerk.", "You are the payer.")
		trial.Calls[0].Context = append(trial.Calls[0].Context, traces.Message{Role: traces.Tool, Parts: []traces.Part{{Kind: traces.ToolResult, Tool: "search", Text: result}}})
		if _, got := drafted(t, trial).Item("search_empty"); got != want {
			t.Errorf("%s: drafted %v, want %v", result, got, want)
		}
	}
}

func TestAnItemMustBeInEveryTrial(t *testing.T) {
	prompts := []string{"You are the clerk.", "You are the payer."}
	c := drafted(t, chain("The cap is $50. Pay INV-1001.", prompts...), chain("The cap is $50. Pay INV-1002.", prompts...))
	if got := rules(c); !slices.Equal(got, []string{"cap=$50"}) {
		t.Errorf("got %q", got)
	}
}

func TestAnItemThatTheSenderForgot(t *testing.T) {
	trial := chain("The cap is $50.", "You are the clerk.", "You are the clerk.", "You are the payer.")
	if c := drafted(t, trial); !slices.Equal(c.Edges[0].Requires, []string{"cap"}) {
		t.Error(c.Text)
	}
}

func TestNothingToDraft(t *testing.T) {
	if _, err := From([]*traces.Trial{{}}); !errors.Is(err, ErrNoTraffic) {
		t.Errorf("no calls: %v", err)
	}
	if _, err := From([]*traces.Trial{chain("Go.", "You are the clerk.", "You are the clerk.")}); err == nil || !strings.Contains(err.Error(), "one agent's (clerk)") {
		t.Errorf("one agent: %v", err)
	}
}

// FuzzDraft requires that a draft loads whatever the workflow said, and gives each call to one agent.
func FuzzDraft(f *testing.F) {
	f.Add("Pay $5 by 2 May 2027. Never use x-ray.", "You are the a: b, [c]", "# You are\t'null'\x1b[2J")
	f.Add(`{"id": 12345, "a\nb": "#4411", "x": []}`, "true", "~")
	f.Add("- don't: {a}\u2028b $1", "You are the", "You are the *")
	f.Fuzz(func(t *testing.T, task, first, second string) {
		trial := chain(task, first, second)
		if _, err := From([]*traces.Trial{trial}); err != nil || !utf8.ValidString(task+" "+first+" "+second) {
			return
		}
		c := drafted(t, trial)
		for _, call := range trial.Calls {
			if found := c.Agents.Matching(call); len(found) != 1 {
				t.Fatalf("call %d matches %v\n%s", call.Seq, found, c.Text)
			}
		}
	})
}

func TestATrialsOwnFolderIsNoItem(t *testing.T) {
	task := traces.Say(traces.User, "The budget is $4,200.\nNotes: /tmp/fumble-VE337LVM3CMC2SLI/notes.txt")
	if given, _ := facts(traces.Handoff{Held: []traces.Message{task}, Received: []traces.Message{task}}); len(given) != 1 {
		t.Errorf("got %+v", given)
	}
}
