//go:build unix

package main_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"syscall"
	"testing"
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
