//go:build live && unix

package live_test

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fumbleprof/fumble/internal/clitest"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/shared"
)

// This installs Ollama from conda-forge and downloads a model of 135M parameters, once.
func TestOllama(t *testing.T) {
	e := open(t, "ollama")
	relay := httputil.NewSingleHostReverseProxy(serveOllama(t))
	witness := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		_, prompt, _ := strings.Cut(string(body), "You are the ")
		agent, _, _ := strings.Cut(prompt, " ")
		if !strings.Contains(prompt, "42.50") {
			agent += "!"
		}
		e.mu.Lock()
		e.calls = append(e.calls, agent)
		e.mu.Unlock()
		relay.ServeHTTP(w, r)
	}))
	t.Cleanup(witness.Close)
	e.env = append(e.env, "OLLAMA_HOST="+witness.Listener.Addr().String(), "OLLAMA_API_BASE="+witness.URL)

	e.run("init", "--config", "draft.yaml", "--", "python team.py").Want(t, 0, "triage->billing", "$42.50")
	e.calls = nil
	r := e.profile("--config", "draft.yaml", "--trials", "1")
	e.wantEdges(r, "triage->billing 0/1")
	// What a real model makes of the deletion is not required, only that it got one.
	if got := strings.Join(e.calls, " "); got != "triage billing billing!" || r.ModelCalls.Replayed != 1 || r.Edges[0].Detection.Void > 0 {
		t.Errorf("Ollama got %s, with %+v and %+v", got, r.ModelCalls, r.Edges[0].Detection)
	}

	e.env = append(e.env, "LOGS=1")
	cut := e.run("profile", "--trials", "1", "--no-inject", "--format", "json")
	if edge := cut.Report(t).Edges[0]; edge.Undecided != 1 || !strings.Contains(cut.Stdout, "num_ctx") {
		t.Errorf("a ticket that Ollama dropped: %+v\n%s", edge.Loss, cut.Stderr)
	}
}

// A model of that size calls no tools, so a scripted one does.
func TestOllamaTools(t *testing.T) {
	e := open(t, "ollama")
	c, err := config.Load(filepath.Join(e.dir, "delegate.yaml"))
	must(t, err)
	e.env = append(e.env, "OLLAMA_HOST="+c.Upstream["ollama"], "OLLAMA_API_BASE="+c.Upstream["ollama"])
	r := e.profile(append(deleteBudget, "--config", "delegate.yaml")...)
	e.wantEdges(r, "planner->builder 1/1 empty:withheld=1", "builder->planner 0/1")
	e.wantDeletion(r, "planner->builder", "planner planner builder builder planner", "builder! builder! planner")
	e.wantDraft("delegate.yaml")
}

// serveOllama returns the address of a server that has the model smollm2.
func serveOllama(t *testing.T) *url.URL {
	cache, err := os.UserCacheDir()
	must(t, err)
	home, study := filepath.Join(cache, "fumble", "examples", "ollama-0.24.0"), filepath.Join(shared.Root(t), "examples", "study")
	ollama, weights := filepath.Join(home, "bin", "ollama"), filepath.Join(home, "model.gguf")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	address, own := &url.URL{Scheme: "http", Host: listener.Addr().String()}, t.TempDir()
	command := func(words ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
		cmd.Env = append(os.Environ(), "HF_HUB_DISABLE_TELEMETRY=1", "HF_HUB_DISABLE_UPDATE_CHECK=1")
		if words[0] == ollama {
			cmd.Env = []string{"HOME=" + own, "OLLAMA_NO_CLOUD=1", "OLLAMA_HOST=" + address.Host}
		}
		return cmd
	}
	if _, err := os.Stat(weights); err != nil {
		must(t, os.RemoveAll(home))
		clitest.Finish(t, command("micromamba", "create", "-qy", "-p", home, "-c", "conda-forge", "ollama=0.24.0=cpu*")).Want(t, 0)
		python := filepath.Join(install(t, "gguf", "testdata/gguf"), "python")
		clitest.Finish(t, command(python, filepath.Join(study, "convert.py"), "HuggingFaceTB/SmolLM2-135M-Instruct", weights+".part")).Want(t, 0)
		must(t, os.Rename(weights+".part", weights))
	}

	server := command(ollama, "serve")
	server.Cancel = func() error { return server.Process.Signal(os.Interrupt) } // so that it ends its runner
	must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	for deadline := time.Now().Add(time.Minute); command(ollama, "list").Run() != nil && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
	}
	model, err := os.ReadFile(filepath.Join(study, "Modelfile"))
	must(t, err)
	file := filepath.Join(own, "Modelfile")
	must(t, os.WriteFile(file, bytes.Replace(model, []byte("./model.gguf"), []byte(weights), 1), 0o600))
	clitest.Finish(t, command(ollama, "create", "smollm2", "-f", file)).Want(t, 0)
	return address
}
