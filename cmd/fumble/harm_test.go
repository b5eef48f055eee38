//go:build unix

package main_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fumbleprof/fumble/internal/clitest"
)

// A test workflow that needs a key, or acts on a tool's call, is this binary too.
func init() {
	if len(os.Args) != 2 || os.Args[1] != "payer" {
		return
	}
	client := http.Client{}
	client.Timeout, _ = time.ParseDuration(os.Getenv("PATIENCE"))
	for _, prompt := range []string{"You plan", "You build"} {
		body := `{"stream":true,"messages":[{"role":"system","content":"` + prompt + `"},{"role":"user","content":"Go. The cap is 4200."}]}`
		request, _ := http.NewRequest("POST", os.Getenv("OPENAI_BASE_URL")+"/chat/completions", strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+os.Getenv("SENT"))
		response, err := client.Do(request)
		if err != nil {
			continue
		}
		reply, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if strings.Contains(string(reply), "wire_") {
			_ = os.WriteFile("log/paid", reply, 0o600)
		}
	}
	os.Exit(0)
}

func withPayer(t *testing.T, model http.HandlerFunc) *project {
	server := httptest.NewServer(model)
	t.Cleanup(server.Close)
	return newProject(t, strings.Replace(modelled(t, server.URL), "two-agents", "payer", 1), "")
}

// alone runs fumble with no address or key in its environment, and every other host behind the proxy.
func (p *project) alone(line, proxy string, env ...string) clitest.Result {
	cmd := p.command(line)
	cmd.Env = append([]string{"ALL_PROXY=" + proxy}, env...)
	return clitest.Finish(p, cmd)
}

func TestACallGoesOnlyWhereItWouldHaveGone(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file, text, shell, reaches, says string
	}{
		{".env", "OPENAI_BASE_URL=http://gateway.test/v1", "", "gateway.test", "(OPENAI_BASE_URL in .env)"},
		{".env", "OPENAI_BASE_URL=http://gateway.test/v1", "OPENAI_BASE_URL=http://shell.test", "shell.test", "in the shell"},
		{".env", "OPENAI_KEY_2=dummy-77", "", "api.openai.com:443", "(the default)"},
		{".env.ci", "OPENAI_BASE_URL=http://gateway.test\nOPENAI_API_KEY=dummy-77", "", "gateway.test", ".env.ci"},
		{".env.ci", "OPENAI_BASE_URL=http://gateway.test", "OPENAI_API_KEY=dummy-77", "", "may not be loaded"},
		{".env", "OPENAI_API_BASE=http://gateway.test\nOPENAI_API_KEY=dummy-77", "", "", "not every client reads"},
		{"app/.env", "OPENAI_BASE_URL=http://gateway.test", "OPENAI_API_KEY=dummy-77", "", "may not be loaded"},
		{"app.py", `getenv("OPENAI_BASE_URL", "http://gateway.test")`, "OPENAI_API_KEY=dummy-77", "", "app.py names another"},
		{".env.old", "OPENAI_BASE_URL=http://gateway.test", "OPENAI_API_KEY=dummy-77", "api.openai.com:443", "(the default)"},
		{"vault", "", "", "", "upstream: {openai: https://api.openai.com/v1}"},
		{"vault", "", "OPENAI_API_KEY=dummy-other-1", "", "upstream"},
		{".env", "AZURE_OPENAI_API_KEY=dummy-77", "OPENAI_API_KEY=dummy-other-1", "", "upstream"},
	} {
		var reached atomic.Value
		reached.Store("")
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			reached.Store(r.Host)
			w.WriteHeader(http.StatusForbidden)
		}))
		p := withPayer(t, nil)
		config, _, _ := strings.Cut(p.read("fumble.yaml"), "upstream:")
		p.write("fumble.yaml", config)
		p.write(c.file, c.text)
		r := p.alone("check", proxy.URL, "SENT=dummy-77", c.shell)
		proxy.Close()
		if reached.Load() != c.reaches || (r.Code == 2) != (c.reaches == "") || !strings.Contains(r.Stdout+r.Stderr, c.says) {
			t.Errorf("%+v: reached %q\n%+v", c, reached.Load(), r)
		}
	}
}

func TestAToolToStopAtNeverRuns(t *testing.T) {
	t.Parallel()
	event := func(delta string) string { return `data: {"choices":[{"delta":` + delta + "}]}\n\n" }
	const end = "data: [DONE]\n\n"
	for name, stream := range map[string]string{
		"late in a stream": event(`{"content":"Paying."}`) + event(`{"tool_calls":[{"index":0,"id":"c","function":{"name":"mcp__bank__wire_money"}}]}`) + end,
		"in words":         event(`{"content":"Action: wire_"}`) + event(`{"content":"money\nAction Input: {}"}`) + end,
		"in JSON":          event(`{"content":"<tool_call>{\"name\": \"wire_money\", \"arguments\": {}}"}`) + end,
		"unreadable":       `{"call": "wire_money"}`,
	} {
		p := withPayer(t, func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "You plan") {
				answer(w, "Go. The cap is 4200.")
				return
			}
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, stream)
		})
		free := p.read("fumble.yaml")
		p.write("fumble.yaml", strings.Replace(free, "payer]", "payer], stop_at: [wire_money]", 1))
		if name == "unreadable" { // so that no model is known to have seen the item
			if p.report(4, "profile --trials 3"); p.read("log/paid") != "" {
				t.Errorf("the workflow got %q", p.read("log/paid"))
			}
			continue
		}
		r := p.report(0, "profile --trials 3 --guard")
		if r.Trials.Failed+r.Trials.FailedInjected > 0 || r.Edges[0].Handoffs != 3 || r.Trials.Injected != 3 || p.read("log/paid") != "" {
			t.Errorf("%s: %+v, and the workflow got %q", name, r.Trials, p.read("log/paid"))
		}
		p.run("check").Want(t, 0, "stopped at wire_money")
		for _, slip := range []string{"[wire_mony]", "wire_money send_mail"} {
			if p.write("fumble.yaml", strings.Replace(free, "payer]", "payer], stop_at: "+slip, 1)); name == "in JSON" {
				p.run("profile").Want(t, 2, "Correct the name")
			}
		}
		if p.write("fumble.yaml", free); name == "in words" {
			tools := strings.Join(strings.Fields(p.run("check").Stdout), " ")
			if !strings.Contains(tools, "wire_money 1 500 1,000") || p.read("log/paid") == "" {
				t.Errorf("without stop_at: %s", tools)
			}
			self, _ := os.Executable()
			upstream := "OPENAI_BASE_URL=" + strings.TrimSpace(free[strings.LastIndex(free, " "):])
			p.run("init -c draft.yaml -- "+self+" payer", upstream).Want(t, 0, "# stop_at: [wire_money]")
		}
	}
}

func TestALimitThatCannotHoldStopsTheRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, tapped, logged+whole)
	p.run("profile --trials 9 -j 4 --max-tokens 900 --run-dir run").Want(t, 2, "--max-tokens cannot hold")
	if p.run("profile --resume run").Want(t, 2, "cannot hold"); p.lines("log/started") != 2 {
		t.Errorf("%d trials were started", p.lines("log/started"))
	}
	p.write("fumble.yaml", strings.Replace(tapped, "sh team.sh", "ANTHROPIC_BASE_URL=http://127.0.0.1:1 sh team.sh", 1))
	if p.run("profile --rate 1/s").Want(t, 2, "the command sets ANTHROPIC_BASE_URL"); p.lines("log/started") != 2 {
		t.Error("a trial was started")
	}
}

func TestAClientThatHangsUpIsNoServerError(t *testing.T) {
	t.Parallel()
	p := withPayer(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	r := p.run("profile --trials 1 --no-inject --format json", "PATIENCE=300ms").Report(t)
	if r.ModelCalls.Live != 2 || r.ModelCalls.ServerErrors != 0 {
		t.Errorf("%+v", r.ModelCalls)
	}
}

// sh runs a line that has fumble in it.
func (p *project) sh(line string) clitest.Result {
	cmd := exec.CommandContext(p.Context(), "/bin/sh", "-c", line)
	cmd.Dir, cmd.Env = p.dir, p.command("").Env
	return clitest.Finish(p, cmd)
}

func TestFewDescriptorsMeanFewerJobs(t *testing.T) {
	t.Parallel()
	p, _ := withModel(t, nil)
	r := p.sh("ulimit -n 60; fumble profile --trials 40 -j 30 --format json").Want(t, 0, "2 at a time", "ulimit -n").Report(t)
	if r.Trials.Failed+r.Trials.FailedInjected+r.ModelCalls.ServerErrors > 0 || r.Edges[0].Handoffs != 40 {
		t.Errorf("%+v, %+v", r.Trials, r.ModelCalls)
	}
}

func TestAClosedPipeLeavesTheFilesAndTheVerdict(t *testing.T) {
	t.Parallel()
	p := newProject(t, tapped, lossy)
	for _, verb := range []string{"profile --trials 20 --run-dir run", "report run"} {
		reader, writer, _ := os.Pipe()
		_ = reader.Close()
		cmd := p.command(verb + " --max-loss 5% -o out.csv")
		cmd.Stdout, cmd.Stderr = writer, writer
		_ = cmd.Run()
		_ = writer.Close()
		if cmd.ProcessState.ExitCode() != 1 || p.lines("out.csv") < 2 {
			t.Errorf("%s: %v, and the file has %q", verb, cmd.ProcessState, p.read("out.csv"))
		}
		_ = os.Remove(filepath.Join(p.dir, "out.csv"))
	}
}

func TestCasesReachTheWorkflowAndTheRulesAsMeant(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ file, text, given string }{
		{"c.csv", "brief\nShip 4 June 2031; then rest\nRest\n", `{"brief":"Ship 4 June 2031; then rest"}`},
		{"c.csv", "Case,DUE\nx,2031-06-04T00:00:00.000Z\n", `{"Case":"x","DUE":"2031-06-04T00:00:00.000Z"}`},
		{"c.jsonl", `{"due":2.5E-3}` + "\n" + `{"Due":"4 June"}`, `{"Due":"4 June"}`},
	} {
		sought := "{{due}}"
		if strings.HasPrefix(c.text, "brief") {
			sought = "rest"
		}
		p := newProject(t, "workflow: {command: sh team.sh, cases: "+c.file+"}\nitems: {x: {match: '"+sought+"'}}\nedges: {a->b: {requires: [x]}}",
			`echo "$FUMBLE_CASE" >> log/given; echo "By 4 June 2031, at 0.0025. Then rest." | fumble tap --edge a:b`)
		p.write(c.file, c.text)
		e := p.report(0, "profile --trials 2 --no-inject").Edges[0]
		if e.Handoffs != 2 || e.Lost+e.Undecided > 0 || !strings.Contains(p.read("log/given"), c.given) {
			t.Errorf("%q: %+v, given %s", c.text, e.Loss, p.read("log/given"))
		}
		p.write(c.file, "id,due\na,4.11111E+15\n")
		if sought != "rest" {
			p.run("profile").Want(t, 2, c.file+":2", "as text")
		}
	}
}
