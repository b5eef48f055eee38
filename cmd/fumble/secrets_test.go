//go:build unix

package main_test

import (
	"encoding/json"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/fumbleprof/fumble/profiler"
)

func TestNoVerbSendsOrShowsASecret(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var sent []string
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		sent = append(sent, string(body))
		fmt.Fprint(w, `{"choices":[{"message":{"content":"{\"verdict\":\"absent\",\"quotes\":[]}"}}]}`)
	}))
	defer model.Close()
	const message = `{"note":"Ship to Graz. Log in at https://crm.test/?pw=gr%C3%BCn%2Fblau-77 as NR-\u00355512, or with gr\u00fcn\/blau-77."}`
	p := newProject(t, `workflow: {command: sh team.sh}
redact: ['NR-\d+']
judge: {model: m, base_url: "`+model.URL+`/v1?api_key=blau-in-the-address"}
items: {city: {match: Graz}, rush: The order is urgent}
edges: {a->b: {requires: [city], restate: true}, a->c: {requires: [rush]}}
`, "fumble tap --edge a:c < message; fumble guard --edge a:b < message; fumble guard --edge a:c < message; true")
	p.env = append(p.env, "CRM_PASSWORD=grün/blau-77")
	p.write("message", message)
	p.write("log.jsonl", `{"from":"a","to":"c","message":`+message+"}\n")
	p.write("rows.jsonl", fmt.Sprintf(`{"claim":"It is urgent","text":%q,"present":false}`+"\n", message))

	for _, line := range []string{"profile --trials 1 --run-dir run", "audit log.jsonl -o audit.html", "calibrate rows.jsonl"} {
		before := len(sent)
		if p.run(line).Want(t, 0); len(sent) == before {
			t.Errorf("%s asked no model", line)
		}
	}
	p.run("report run").Want(t, 0)
	p.run("profile --resume run").Want(t, 0)
	p.wantNowhere("run", "blau|5512")
	if all := strings.Join(sent, "\n") + p.read("audit.html"); strings.Contains(all, "blau") || strings.Contains(all, "5512") {
		t.Errorf("a secret was sent or shown:\n%s", strings.Join(sent, "\n"))
	}
}

// Each secret has the same telltale in it, in letters that no spelling here changes.
func TestSecretsFromEveryPlaceInEverySpellingAreNowhere(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(13, 1))
	var secrets []string
	secret := func(prefix string) string {
		secrets = append(secrets, fmt.Sprintf("%s%dPLANTED%016x%016x", prefix, random.IntN(10), random.Uint64(), random.Uint64()))
		return secrets[len(secrets)-1]
	}
	var asked atomic.Int64
	judge := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(fmt.Sprint(r.Header, string(body)), "PLANTED") {
			t.Errorf("the judge was sent %v %s", r.Header, body)
		}
		asked.Add(1)
		answer(w, `{"verdict":"absent","quotes":[]}`)
	}))
	defer judge.Close()
	p := newProject(t, `workflow: {command: "SMTP_PW=`+secret("")+` sh team.sh --auth-token `+secret("")+`", cases: c.jsonl}
judge: {model: m, base_url: "`+judge.URL+`"}
redact: ['CUST\w+']
items: {city: {match: Graz}, rush: The order is urgent, customer: "It is for {{who}}"}
edges: {a->b: {requires: [city, rush, customer], restate: true}}
`, "fumble tap --edge a:b < message; cat message >&2; [ $FUMBLE_TRIAL != 2 ]")
	p.write(".env", "export serpApiKey='"+secret("a$B/é")+"'\nBROKER=amqp://app:"+secret("")+"@localhost/q\n")
	p.write("config/.env", "CRM_TOKEN="+secret(""))
	p.write(".env.staging", "SLACK_WEBHOOK_URL=https://hooks.test/"+secret("")+"\n")
	secrets[len(secrets)-1] = "https://hooks.test/" + secrets[len(secrets)-1]
	p.env = append(p.env, "AWS_BEARER_TOKEN_BEDROCK="+secret("+/"), "OPENAI_API_KEY="+secret(""), "MY_SECRET_OLD_2="+secret("& "),
		"SQL=Server=db;Password="+secret("")+";Pooling=true", "MY_HEADERS=x-team="+secret(""),
		"JDBC=jdbc:mysql://db/x?user=a&password="+secret(""), "DSN=https://"+secret("")+"@errors.test/1")
	secret("sk-ant-")
	secret("ghp_")
	who := secret("CUST")
	p.write("c.jsonl", `{"id":"`+who+`","who":"`+who+`"}`)
	message := "Ship to Graz.\nTry redis://:" + secret("") + "@cache.\n"
	for _, s := range secrets[:len(secrets)-1] {
		inJSON, _ := json.Marshal(map[string]string{s: s})
		nested, _ := json.Marshal(string(inJSON))
		split := strings.Replace(s, "PLANTED", "PLANTED\x1b[0m", 1)
		message += fmt.Sprintf("%s\n%s\n%s\n/x?q=%s\n<b>%s</b>\n%s\n", s, inJSON, nested, url.QueryEscape(s), html.EscapeString(s), split)
	}
	p.write("message", message)

	var shown strings.Builder
	for _, line := range []string{
		"profile --trials 3 --guard --run-dir run --otel-file spans.jsonl --otel-content -o r.html -o r.json -o r.md -o r.xml -o r.csv",
		"report run --format csv --rows handoffs", "show run --trial 1", "show run --trial 2", "check --format json", "runs run",
	} {
		r := p.run(line)
		if r.Code == 2 {
			t.Errorf("%s: %s", line, r.Stderr)
		}
		shown.WriteString(r.Stdout + r.Stderr)
	}
	for _, file := range strings.Fields("spans.jsonl r.html r.json r.md r.xml r.csv") {
		shown.WriteString(p.read(file))
	}
	p.wantNowhere("run", "PLANTED")
	if leaks := regexp.MustCompile(".{0,40}PLANTED.{0,9}").FindAllString(shown.String(), 5); leaks != nil || asked.Load() == 0 {
		t.Errorf("after %d questions to the judge, shown: %q", asked.Load(), leaks)
	}
}

func TestWhatIsRedactedIsStillMeasured(t *testing.T) {
	t.Parallel()
	p := newProject(t, `workflow: {command: sh team.sh, cases: c.csv}
redact: ['PAT-\d+']
items:
  patient: {match: "{{patient}}"}
  told: "The patient is {{patient}}"
  ward: {match: PAT-1}
  desk: {pattern: 'desk-\d+'}
edges: {a->b: {requires: [patient]}, a->c: {requires: [ward]}, a->e: {requires: [told]}, a->d: {requires: [desk]}}
`, `who=$(echo "$FUMBLE_CASE" | cut -d'"' -f8)
case $who in *3) who=PAT-9; ward=PAT-2;; *) ward=PAT-1;; esac
echo "Go. The patient is $who." | fumble tap --edge a:b
echo "Go. The patient is $who." | fumble tap --edge a:e
echo "Go. Use bed $ward." | fumble tap --edge a:c
echo "Ask desk-4471." | fumble tap --edge a:d`)
	p.write("c.csv", "id,patient\nPAT-71,PAT-71\nPAT-72,PAT-72\nPAT-73,PAT-73\n")
	p.env = append(p.env, "DESK_TOKEN=desk-4471")
	live := p.report(0, "profile --trials 24 --run-dir run", "the secret in DESK_TOKEN")
	for _, r := range []*profiler.Report{live, p.report(0, "report run")} {
		for _, e := range r.Edges[:3] {
			if e.Lost != 8 || e.Undecided != 0 || len(e.Cases) != 3 || e.Detection.Injected == 0 {
				t.Errorf("%s: %+v, %+v", e.Edge, e.Loss, e.Detection)
			}
		}
	}
	// Another config may seek another value, which the record cannot tell from this one.
	if e := p.report(0, "report run --config fumble.yaml").Edges; e[0].Lost != 8 || e[1].Undecided != 24 {
		t.Errorf("%+v, %+v", e[0].Loss, e[1].Loss)
	}
	p.write("plain.yaml", strings.Replace(p.read("fumble.yaml"), `redact: ['PAT-\d+']`, "", 1))
	if e := p.report(0, "report run --config plain.yaml").Edges[1]; e.Lost != 0 {
		t.Errorf("where the secret is no longer known: %+v", e.Loss)
	}
	p.wantNowhere("run", `PAT-\d|desk-4471`)
}

func TestASIGTERMEndsAWaitForAJudge(t *testing.T) {
	t.Parallel()
	asked := make(chan struct{}, 100)
	hung := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		asked <- struct{}{}
		<-r.Context().Done()
	}))
	defer hung.Close()
	for edge, wantUndecided := range map[string]int{"{requires: [rush]}": 1, "{requires: [city], restate: true}": 0} {
		p := newProject(t, `workflow: {command: sh team.sh}
judge: {model: m, base_url: "`+hung.URL+`"}
items: {city: {match: Graz}, rush: The order is urgent}
edges: {a->b: `+edge+"}", "echo Ship to Graz. | fumble tap --edge a:b")
		j := p.start("profile --trials 1 --no-inject --guard --run-dir run --format json")
		<-asked
		j.signal(syscall.SIGTERM)
		if r := j.wait().Want(t, 130, "--resume run").Report(t); r.Trials.Observed != 1 || r.Edges[0].Undecided != wantUndecided {
			t.Errorf("%s: %+v, %+v", edge, r.Trials, r.Edges[0].Loss)
		}
	}
}
