//go:build unix

package main_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/profiler"
)

// desk hands a clerk two amounts and two photos, which differ in each trial. Every fourth drops one of each.
func desk() {
	type object = map[string]any
	n, _ := strconv.Atoi(os.Getenv("FUMBLE_TRIAL"))
	say := func(role string, content any) object { return object{"role": role, "content": content} }
	turn := func(text string, photos ...string) object {
		parts := []object{{"type": "text", "text": text}}
		for _, data := range photos {
			parts = append(parts, object{"type": "image_url", "image_url": object{"url": "data:image/png;base64," + data}})
		}
		return say("user", parts)
	}
	post := func(messages ...object) {
		body, _ := json.Marshal(object{"model": "m", "messages": messages})
		if response, err := http.Post(os.Getenv("OPENAI_BASE_URL")+"/chat/completions", "application/json", strings.NewReader(string(body))); err != nil || response.Body.Close() != nil {
			os.Exit(1)
		}
	}
	refund, fee := fmt.Sprintf("The refund is $1%d0.", n), fmt.Sprintf("The fee is $%d.", n)
	asked := turn(refund+" "+fee+"\n<system-reminder>\nCredit left: $77.\n</system-reminder>", "AAAA", "BBBB")
	post(say("system", "You plan"), asked)
	if n%4 == 0 {
		asked = turn(refund, "AAAA")
	}
	post(say("system", "You build"), asked, say("user", "The clerk's own limit is $9,000."))
}

func init() {
	if len(os.Args) == 2 && os.Args[1] == "desk" {
		desk()
		os.Exit(0)
	}
}

func atDesk(t *testing.T, every, more string) *project {
	t.Parallel()
	p, _ := withModel(t, func(w http.ResponseWriter, _ *http.Request, body string, _ int64) bool {
		reply := "Noted."
		if !strings.Contains(body, "refund is") {
			reply = "What is the refund?"
		} else if !strings.Contains(body, "fee is") {
			reply = "What is the fee?"
		}
		answer(w, reply)
		return true
	})
	p.write("fumble.yaml", strings.NewReplacer("two-agents", "desk", `{claim: The cap is 4200, match: ["4200"]}`, every).Replace(p.read("fumble.yaml"))+more)
	return p
}

func TestEveryAmountMustArrive(t *testing.T) {
	p := atDesk(t, "{every: money}", "")
	r := p.report(0, "profile --trials 8 --run-dir log/run")
	if e := r.Edges[0]; e.Lost != 2 || e.Handoffs != 8 || e.Undecided > 0 || e.Detection.Injected != 6 || e.Detection.Noticed != 6 {
		t.Errorf("%+v, %+v", e.Loss, e.Detection)
	}
	wantSame(t, p.report(0, "report log/run"), r)
	p.run("show log/run --lost").Want(t, 0, "did not arrive: $4")
	if g := p.report(0, "profile --trials 4 --no-inject --guard").Edges[0].Guard; g == nil || !strings.Contains(fmt.Sprintf("%+v", g), "Count:1") {
		t.Errorf("%+v", g)
	}
	p.run("guard --edge a:b").Want(t, 2, "sees only the message")
}

func TestEveryAttachmentIsKnownByItsContent(t *testing.T) {
	e := atDesk(t, "{every: attachment}", "").report(0, "profile --trials 4").Edges[0]
	if e.Lost != 1 || e.Undecided > 0 || e.Causes[profiler.Transit] != 1 || e.Detection.Injected != 3 {
		t.Errorf("%+v, %+v", e, e.Detection)
	}
}

func TestRestoreAddsTheValueThatIsMissing(t *testing.T) {
	r := atDesk(t, "{every: money}", "variants: {today: {}, ideal: {restore: [a->b]}}\n").report(0, "profile --trials 4 --no-inject")
	if today, ideal := r.Edges[0], r.Variants[1].Edges[0]; today.Lost != 1 || ideal.Lost != 0 || ideal.Handoffs != 4 {
		t.Errorf("%+v, %+v", today.Loss, ideal.Loss)
	}
}

func TestARedactedValueIsStillFollowed(t *testing.T) {
	p := atDesk(t, `{every: '\$\d+'}`, `redact: ['\$\d+']`+"\n")
	if e := p.report(0, "profile --trials 4 --run-dir log/run").Edges[0]; e.Lost != 1 || e.Handoffs != 4 || e.Undecided > 0 || strings.Contains(p.read("log/run/trials.jsonl"), "$140") {
		t.Errorf("%+v", e)
	}
}

func TestAnItemWithNoMatchIsNotRequired(t *testing.T) {
	if e := atDesk(t, "{every: url}", "").report(4, "profile --trials 2").Edges[0]; e.NotRequired != 2 || e.Handoffs != 0 {
		t.Errorf("%+v", e)
	}
}

func TestEveryTellsWhenItsSourceIsNotRecorded(t *testing.T) {
	t.Parallel()
	p := newProject(t, strings.Replace(tapped, `{claim: The cap is 4200, match: ["4200"]}`, "{every: money}", 1), whole)
	p.report(4, "profile --trials 2", "does not show the user's turns")
	for item, want := range map[string]string{"{every: monies}": "write money, date", "{every: url, match: [a]}": "another rule", "{claim: A b c, in: sent}": "add an `every`"} {
		p.write("bad.yaml", strings.Replace(p.read("fumble.yaml"), "{every: money}", item, 1))
		p.run("check -c bad.yaml").Want(t, 2, "bad.yaml:4", want)
	}
}

func TestAuditGuessesAndInitMakesAContractOfThem(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", "")
	if err := os.Remove(p.dir + "/fumble.yaml"); err != nil {
		t.Fatal(err)
	}
	const key = "sk-ant-api03-abcdefghijklmnopqrstuvwxyz0123456789"
	for n, brief := range []string{"Refund $10 on ORD-1000.", "Refund $11 on ORD-1001.", "Refund the order."} {
		p.write(fmt.Sprint("logs/", n), fmt.Sprintf(`[{"name": "user", "content": "Refund $1%[1]d on ORD-100%[1]d. See https://a.test/%[2]s?sig=abc"},
			{"name": "desk", "content": %[3]q}, {"name": "clerk", "content": "Done."}]`, n, key, brief))
	}
	for _, format := range []string{"table", "json", "markdown"} {
		if out := p.run("audit logs --format "+format).Want(t, 0, "$12", "a.test").Stdout; strings.Contains(out, key) || strings.Contains(out, "sig=") {
			t.Errorf("the %s shows a secret:\n%s", format, out)
		}
	}
	p.run("audit logs").Want(t, 0, "2/3", "not found: $12", "guesses at a contract")
	p.run("audit logs --max-loss 5%").Want(t, 2, "need a contract")
	p.run("init --from logs").Want(t, 0, "amounts: {every: money}", "ord_ids")
	for _, item := range p.report(0, "audit logs --edge desk:clerk").Edges[0].Items {
		if want := map[string]int{"amounts": 1, "ord_ids": 1, "urls": 3}[item.Item]; item.Missing != want || item.Handoffs != 3 {
			t.Errorf("%+v", item)
		}
	}
}
