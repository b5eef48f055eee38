//go:build live

package live_test

import (
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fumbleprof/fumble/profiler"
)

// rewrite saves a copy of one of the example's configs, with a change.
func (e *example) rewrite(from, to, old, changed string) {
	text, err := os.ReadFile(filepath.Join(e.dir, from))
	must(e, err)
	must(e, os.WriteFile(filepath.Join(e.dir, to), []byte(strings.Replace(string(text), old, changed, 1)), 0o600))
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func (e *example) wantPlanted(config string) *profiler.Report {
	e.Helper()
	r := e.run("profile", "-c", config, "--trials", "12", "-j", "4", "--format", "json").Want(e, 0).Report(e)
	e.wantEdges(r, "planner->builder 3/12 budget:transit=3")
	if d := r.Edges[0].Detection; d.Injected != 9 || d.Noticed != 9 || r.Edges[0].Unaccounted+r.Trials.Failed > 0 || r.ModelCalls.Live != 33 {
		e.Errorf("%+v, %+v, %q", d, r.ModelCalls, r.Warnings)
	}
	return r
}

func TestLangGraphService(t *testing.T) {
	e := open(t, "langgraph")
	e.wantPlanted("service.yaml")

	front, address := freeAddress(t), freeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	e.rewrite("service.yaml", "up.yaml", "{start: uvicorn service:app --port $FUMBLE_PORT, ready: /health}", "{listen: '"+front+"'}")
	e.env = append(e.env, "PORT="+port)
	service := exec.CommandContext(t.Context(), "sh", "-c", "exec uvicorn service:app --port $PORT")
	service.Dir, service.Env = e.dir, append(append(service.Environ(), e.env...), "OPENAI_API_BASE=http://"+front+"/v1")
	must(t, service.Start())
	t.Cleanup(func() { _ = service.Wait() })
	get := func(path string) string {
		response, err := http.Get("http://" + address + path)
		if err != nil {
			return ""
		}
		defer response.Body.Close()
		reply, _ := io.ReadAll(response.Body)
		return string(reply)
	}
	for deadline := time.Now().Add(2 * time.Minute); get("/health") == "" && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
	}

	// A second client works all the while. Before and after the run it has no model.
	over, served := make(chan struct{}), make(chan int, 1)
	go func() {
		for n := 0; ; {
			select {
			case <-over:
				served <- n
				return
			default:
			}
			if reply := get("/build?task=For+a+stranger:+4,200"); strings.Contains(reply, "The budget ceiling is $4,200") {
				n++
			} else if strings.Contains(reply, "Built") {
				t.Errorf("the second client got %s", reply)
			}
		}
	}()
	defer func() {
		if close(over); <-served == 0 {
			t.Error("the second client was never served")
		}
	}()
	stored, err := os.ReadFile(filepath.Join(e.dir, e.wantPlanted("up.yaml").Runs[0].Dir, "trials.jsonl"))
	if must(t, err); strings.Contains(string(stored), "stranger") {
		t.Error("the second client's calls were stored")
	}
}

func TestLangGraphRestart(t *testing.T) {
	t.Parallel()
	e := open(t, "langgraph")
	restart := []string{"-c", "durable.yaml", "--trials", "4", "--fault", "restart"}
	if got := e.profile(restart...).Edges[0].Restart; got.Survived != 4 {
		t.Errorf("with a checkpointer: %+v", got)
	}
	e.env = append(e.env, "CHECKPOINTS=off")
	if got := e.profile(restart...).Edges[0].Restart; got.Redone != 4 {
		t.Errorf("without one: %+v", got)
	}
}

// wantWarm requires that warm trials, with their twins, give the counts and make the calls of cold ones.
func (e *example) wantWarm(config string) {
	e.Helper()
	e.rewrite(config, "warm.yaml", "workflow:\n", "workflow:\n  warm: true\n")
	var rows [2]string
	for i, file := range []string{config, "warm.yaml"} {
		result := e.run("profile", "-c", file, "--trials", "2", "-j", "1", "--format", "csv", "--rows", "items", "--run-dir", filepath.Join(e.TempDir(), "run"))
		if rows[i] = result.Want(e, 0).Stdout; strings.Contains(result.Stderr, "start cold") || strings.Contains(result.Stderr, "failed") {
			e.Error(result.Stderr)
		}
	}
	if rows[0] != rows[1] {
		e.Errorf("cold:\n%s\nwarm:\n%s", rows[0], rows[1])
	}
}

func TestWarmIsAsCold(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"openai-agents", "langgraph", "crewai", "autogen", "google-adk", "pydantic-ai"} {
		t.Run(name, func(t *testing.T) { open(t, name).wantWarm("fumble.yaml") })
	}
}
