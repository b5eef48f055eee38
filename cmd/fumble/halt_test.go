//go:build unix

package main_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fumbleprof/fumble/internal/clitest"
)

// relay is three agents in a row. Every third trial drops the plan. With KEEP, it saves the plan, and goes on from it.
func relay() {
	saved := filepath.Join(os.Getenv("FUMBLE_WORKDIR"), "plan")
	plan, err := os.ReadFile(saved)
	if err != nil {
		if os.Getenv("ASIDE") != "" {
			go ask("You watch", "Take your time.")
			time.Sleep(100 * time.Millisecond)
		}
		plan = []byte(ask("You plan", "The cap is 4200. Trial "+os.Getenv("FUMBLE_TRIAL")))
	}
	if n, _ := strconv.Atoi(os.Getenv("FUMBLE_TRIAL")); n%3 == 0 {
		plan = []byte("Build it.")
	}
	switch os.Getenv("KEEP") {
	case "all":
		_ = os.WriteFile(saved, plan, 0o600)
	case "part":
		_ = os.WriteFile(saved, []byte("Build it."), 0o600)
	}
	ask("You check", "Check: "+ask("You build", "The plan: "+string(plan)))
}

func init() {
	if len(os.Args) == 2 && os.Args[1] == "relay" {
		relay()
		os.Exit(0)
	}
	if len(os.Args) == 2 && os.Args[1] == "on-ollama" {
		for _, prompt := range []string{"You plan", "You build"} {
			body := `{"model":"m","messages":[{"role":"system","content":"` + prompt + `"},{"role":"user","content":"The cap is 4200."}]}`
			if response, err := http.Post(os.Getenv("OLLAMA_HOST")+"/api/chat", "application/json", strings.NewReader(body)); err == nil {
				_, _ = io.Copy(io.Discard, response.Body)
				_ = response.Body.Close()
			}
		}
		os.Exit(0)
	}
}

func relayed(p *project) {
	p.write("fumble.yaml", strings.NewReplacer("two-agents", "relay", "You build}", "You build}, c: {prompt: You check}, d: {prompt: You watch}",
		"edges:\n", "edges:\n  b->c: {requires: [cap]}\n").Replace(p.read("fumble.yaml")))
}

func TestUntilEdgePaysForNothingAfterIt(t *testing.T) {
	t.Parallel()
	p, calls := withModel(t, func(_ http.ResponseWriter, r *http.Request, body string, _ int64) bool {
		if !strings.Contains(body, "You watch") {
			return false
		}
		<-r.Context().Done()
		return true
	})
	relayed(p)
	whole := p.report(0, "profile --trials 9 --no-inject --edge a:b").Edges[0]
	calls.Store(0)
	r := p.report(0, "profile --trials 9 --until-edge --edge a:b --run-dir run")
	if e := r.Edges[0]; calls.Load() != 9 || r.ModelCalls.Live != 9 || e.Lost != 3 || e.Lost != whole.Lost || e.Undecided+e.Unaccounted+e.Unnoticed+r.Trials.Failed > 0 {
		t.Errorf("%d calls, %+v, %+v", calls.Load(), r.Trials, e)
	}
	wantSame(t, p.report(0, "report run"), r)
	if later := p.report(4, "report run --edge b:c").Edges[0]; later.Unaccounted != 9 || later.NotReached != 0 {
		t.Errorf("an edge that was cut off: %+v", later)
	}
	if both := p.report(0, "profile --trials 3 --until-edge"); both.ModelCalls.Live != 6 || both.Edges[0].Handoffs != 3 {
		t.Errorf("two edges: %+v", both.ModelCalls)
	}
	// A call that is still open beside the edge is no outage.
	e := p.run("profile --trials 3 --until-edge --edge a:b --format json", "ASIDE=1").Want(t, 0).Report(t).Edges[0]
	if e.Lost != 1 || e.Handoffs != 3 || e.Undecided+e.Unaccounted > 0 {
		t.Errorf("%+v", e)
	}
}

func TestUntilEdgeEndsAtATap(t *testing.T) {
	t.Parallel()
	p := newProject(t, tapped, losing("n % 2")+logged)
	if r := p.report(0, "profile --trials 4 --until-edge"); r.Edges[0].Lost != 2 || r.Trials.Failed+p.lines("log/started") > 0 {
		t.Errorf("%+v, and %d went on", r.Edges[0].Loss, p.lines("log/started"))
	}
}

func TestHaltsRefuseWhatTheyCannotMeasure(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ old, new, flags, want string }{
		{"edges:", "success: {requires: [cap]}\nedges:", "--until-edge", "`success`"},
		{"[cap]}", "[cap], window: visit}", "--until-edge", "`window: visit`"},
		{"a->b", "a->*", "--until-edge", "name each pair"},
		{"", "", "--until-edge --min-detection 0.5", "needs injected trials"},
		{"", "", "--fault restart --no-inject", "needs twins"},
		{"", "", "--fault restart --min-detection 0.5", "damages none"},
		{"team.sh}", "team.sh, service: {listen: '127.0.0.1:9'}}", "--fault restart", "`service.start`"},
	} {
		newProject(t, strings.Replace(tapped, c.old, c.new, 1), whole).run("profile "+c.flags).Want(t, 2, c.want)
	}
}

func TestRestartOutcomes(t *testing.T) {
	t.Parallel()
	p, calls := withModel(t, nil)
	relayed(p)
	for keep, want := range map[string][3]int{"all": {4, 0, 0}, "none": {0, 4, 0}, "part": {0, 0, 4}} {
		r := p.run("profile --trials 6 --edge a:b --fault restart --format json --run-dir log/"+keep, "KEEP="+keep).Want(t, 0).Report(t)
		e := r.Edges[0]
		if got := e.Restart; [3]int{got.Survived, got.Redone, got.Lost} != want || got.Undecided+got.Void > 0 || e.Detection != nil || e.Lost != 2 {
			t.Errorf("KEEP=%s: %+v, loss %+v", keep, got, e.Loss)
		}
		wantSame(t, p.report(0, "report log/"+keep), r)
	}
	// Only the twins that got a brief of their own called the model.
	if want := int64(3*6*3 + 4); calls.Load() != want {
		t.Errorf("%d calls, want %d", calls.Load(), want)
	}
	p.run("show log/part --kind lost-twin").Want(t, 0, "twin: restart on a->b: lost", "The cap is 4200")
}

func TestRestartAtATap(t *testing.T) {
	t.Parallel()
	const first = "echo Start. | fumble tap --edge z:a >/dev/null\n"
	for _, c := range []struct {
		name, script, resume string
		want                 [4]int // survived, redone, lost, undecided
	}{
		{"run again", first + whole, "sh team.sh", [4]int{0, 1, 0, 0}},
		{"sent again", first + whole, "echo The cap is 4200. | fumble tap --edge a:b", [4]int{1, 0, 0, 0}},
		{"nothing left", first + whole, "exit 0", [4]int{0, 0, 1, 0}},
		{"crash", first + whole, "exit 1", [4]int{0, 0, 1, 0}},
		{"went on unseen", first + whole, "echo Built.", [4]int{0, 0, 0, 1}},
		{"no earlier work seen", whole, "sh team.sh", [4]int{0, 0, 0, 1}},
	} {
		p := newProject(t, strings.Replace(tapped, "team.sh}", "team.sh, resume: '"+c.resume+"'}", 1), c.script)
		got := clitest.Edge(t, p.report(0, "profile --trials 1 --fault restart"), "a->b").Restart
		if [4]int{got.Survived, got.Redone, got.Lost, got.Undecided} != c.want {
			t.Errorf("%s: %+v", c.name, got)
		}
	}
}

func TestUntilEdgeWaitsForAServerThatMayCutThePrompt(t *testing.T) {
	t.Parallel()
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); bytes.Contains(body, []byte("You build")) && bytes.Contains(body, []byte(`"truncate"`)) {
			http.Error(w, `{"error":"the input length exceeds the context length"}`, http.StatusBadRequest)
			return
		}
		_, _ = io.WriteString(w, `{"message":{"role":"assistant","content":"The cap is 4200."},"done":true}`)
	}))
	defer model.Close()
	p := newProject(t, strings.Replace(modelled(t, "{ollama: "+model.URL+"}"), "two-agents", "on-ollama", 1), "")
	if e := p.report(4, "profile --trials 2 --until-edge").Edges[0]; e.Undecided != 2 {
		t.Errorf("%+v", e.Loss)
	}
}

func TestFirstHandoffsAreNotComparedWithAll(t *testing.T) {
	t.Parallel()
	p := newProject(t, tapped, losing("0")+losing("1"))
	p.report(0, "profile --trials 2 --no-inject --run-dir all")
	p.report(0, "profile --trials 2 --until-edge --run-dir first")
	for _, line := range []string{"compare all first", "compare first all", "profile --baseline first", "profile --until-edge --baseline all"} {
		p.run(line).Want(t, 2, "--until-edge")
	}
}
