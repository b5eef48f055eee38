package main_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// untraced is the trial whose builder never passes the trace on.
const untraced = "13"

// team serves a planner and a builder, which call the model at the address. Every fourth trial drops the plan.
func team(model string, passesTrace bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/work" {
			return
		}
		trace, name := "", r.FormValue("trial")
		if passesTrace {
			trace = r.Header.Get("Traceparent")
		}
		if name == os.Getenv("DIE_IN") {
			fmt.Println("out of memory")
			os.Exit(1)
		}
		plan := askAt(model, trace, "You plan", "The cap is 4200. Trial "+name)
		if name == os.Getenv("HANG_IN") {
			time.Sleep(time.Hour)
		}
		if n, _ := strconv.Atoi(name); n%4 == 0 && n > 0 {
			plan = "Build it."
		}
		if name == untraced {
			trace = ""
		}
		build := func() string { return askAt(model, trace, "You build", "The plan: "+plan) }
		if os.Getenv("IN_BACKGROUND") != "" {
			time.AfterFunc(50*time.Millisecond, func() { build() })
			return
		}
		fmt.Fprint(w, build())
	}
}

func useTeam(address, trial, trace string) (string, error) {
	request, _ := http.NewRequest(http.MethodGet, address+"/work?trial="+trial, nil)
	request.Header.Set("Traceparent", trace)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	return string(reply), err
}

func init() {
	switch address := "127.0.0.1:" + os.Getenv("FUMBLE_PORT"); strings.Join(os.Args[1:], " ") {
	case "serve":
		pids, _ := os.OpenFile("log/pids", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		fmt.Fprintln(pids, os.Getpid())
		panic(http.ListenAndServe(address, team(os.Getenv("OPENAI_BASE_URL"), false)))
	case "client":
		if os.Getenv("SERVICE") == "" {
			_ = os.Setenv("SERVICE", "http://"+address)
		}
		if _, err := useTeam(os.Getenv("SERVICE"), os.Getenv("FUMBLE_TRIAL"), os.Getenv("TRACEPARENT")); err != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
}

func served(p *project, service string) {
	self, _ := os.Executable()
	p.write("fumble.yaml", strings.Replace(p.read("fumble.yaml"), "two-agents]", "client], "+strings.Replace(service, "SELF", self, 1), 1))
}

func TestCopiesOfAServiceGiveThePlantedCounts(t *testing.T) {
	t.Parallel()
	p, _ := withModel(t, nil)
	served(p, "service: {start: SELF serve, ready: /health}")
	r := p.report(0, "profile --trials 24 -j 4")
	if e := r.Edges[0]; e.Lost != 6 || e.Handoffs != 24 || e.Undecided+e.Unaccounted > 0 || e.Detection.Injected != 18 || r.ModelCalls.ReplayMisses > 0 {
		t.Errorf("%+v, %+v, %+v", e, e.Detection, r.ModelCalls)
	}
	if copies, left := p.lines("log/pids"), p.living("log/pids"); copies > 4 || left != nil {
		t.Errorf("%d copies, of which %v are left", copies, left)
	}
	if got := p.report(0, "profile --trials 3 --fault restart").Edges[0].Restart; got.Redone != 3 {
		t.Errorf("%+v", got)
	}
}

func TestWorkAfterTheAnswerStaysInItsTrial(t *testing.T) {
	t.Parallel()
	p, _ := withModel(t, nil)
	served(p, "service: {start: SELF serve}")
	r := p.run("profile --trials 4 -j 2 --no-inject --format json", "IN_BACKGROUND=1").Want(t, 0).Report(t)
	if e := r.Edges[0]; e.Lost != 1 || e.Handoffs != 4 || len(r.Edges) != 1 {
		t.Errorf("%+v", r.Edges)
	}
}

func TestACopyThatDiesOrHangsIsReplaced(t *testing.T) {
	t.Parallel()
	p, _ := withModel(t, nil)
	served(p, "service: {start: SELF serve}, timeout: 5s")
	r := p.run("profile --trials 6 -j 1 --no-inject --format json", "DIE_IN=2", "HANG_IN=3").Want(t, 0).Report(t)
	if e := r.Edges[0]; r.Trials.Failed != 2 || e.Handoffs != 4 || e.Lost != 1 || e.Unaccounted != 2 || p.lines("log/pids") != 3 || p.living("log/pids") != nil {
		t.Errorf("%+v, %+v, %d copies", r.Trials, e, p.lines("log/pids"))
	}
	p.run("show --trial 2").Want(t, 0, "out of memory")
}

func TestAServiceThatNeverGetsReadyShowsItsLog(t *testing.T) {
	t.Parallel()
	for start, want := range map[string]string{"exit 3": "ended before it was ready (exit status 3)", "sleep 100": "was not ready after 1s"} {
		p, _ := withModel(t, nil)
		served(p, "timeout: 1s, service: {start: 'echo no database for $DB_PASSWORD; "+start+"'}")
		if out := p.run("profile", "DB_PASSWORD=hunter2hunter2").Want(t, 4, want, "no database for"); strings.Contains(out.Stdout+out.Stderr, "hunter2") {
			t.Error("the log shows a secret")
		}
	}
}

func TestNoCopyOutlivesAKilledRun(t *testing.T) {
	t.Parallel()
	p, _ := withModel(t, nil)
	served(p, "service: {start: SELF serve}")
	j := p.start("profile --trials 100000 -j 2")
	p.await("both copies are up", func() bool { return p.lines("log/pids") >= 2 })
	j.signal(syscall.SIGKILL)
	j.wait()
	p.await("the copies have gone", func() bool { return p.living("log/pids") == nil })
}

// deploy starts the team, with its model at the address that the project listens on.
func deploy(p *project, passesTrace bool) (service string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || listener.Close() != nil {
		p.Fatal(err)
	}
	server := httptest.NewServer(team("http://"+listener.Addr().String()+"/v1", passesTrace))
	p.Cleanup(server.Close)
	served(p, "service: {listen: '"+listener.Addr().String()+"'}")
	p.env = append(p.env, "SERVICE="+server.URL)
	return server.URL
}

func TestARunningServiceKeepsOthersCallsApart(t *testing.T) {
	t.Parallel()
	var service string
	var other sync.WaitGroup
	p, _ := withModel(t, func(w http.ResponseWriter, _ *http.Request, body string, _ int64) bool {
		switch {
		case strings.Contains(body, "stranger") && !strings.Contains(body, "4200"):
			t.Errorf("somebody else's call was edited: %s", body)
		case strings.Contains(body, "stranger"):
			answer(w, "For the stranger, the cap is 4200.")
			return true
		default: // each call of a trial waits for a whole job of somebody else's
			other.Add(1)
			defer other.Done()
			if reply, err := useTeam(service, "stranger", "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"); !strings.Contains(reply, "stranger") {
				t.Errorf("somebody else got %q, %v", reply, err)
			}
		}
		return false
	})
	service = deploy(p, true)
	r := p.report(0, "profile --trials 12 -j 4 --run-dir log/run")
	other.Wait()
	if e := r.Edges[0]; e.Lost != 3 || e.Handoffs != 12 || e.Undecided+e.Unaccounted > 0 || e.Detection.Injected != 9 || r.ModelCalls.Live != 33 {
		t.Errorf("%+v, %+v", e, r.ModelCalls)
	}
	if stored := p.read("log/run/trials.jsonl"); stored == "" || strings.Contains(stored, "stranger") {
		t.Error("somebody else's call was stored")
	}
}

func TestARunningServiceThatDropsTheTraceStopsTheRun(t *testing.T) {
	t.Parallel()
	p, calls := withModel(t, nil)
	deploy(p, false)
	if p.run("profile --trials 50 -j 8").Want(t, 2, "none bore its trace", "$TRACEPARENT"); calls.Load() != 2 {
		t.Errorf("%d calls, want those of one trial", calls.Load())
	}
}

func TestACallThatDropsTheTraceLeavesItsTrialUnaccounted(t *testing.T) {
	t.Parallel()
	p, _ := withModel(t, nil)
	deploy(p, true)
	p.write("fumble.yaml", strings.Replace(p.read("fumble.yaml"), "[cap]", "[cap], unreadable: ignore", 1))
	if e := p.report(0, "profile --trials "+untraced+" --no-inject", "no trial's `traceparent`").Edges[0]; e.Unaccounted != 1 || e.NotReached > 0 {
		t.Errorf("%+v", e)
	}
}
