//go:build unix

// The tests of gates and runs cause each fault for real. This file has what they share.
package main_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fumbleprof/fumble/internal/clitest"
	"github.com/fumbleprof/fumble/profiler"
)

const (
	tapped = `version: 1
workflow: {command: sh team.sh}
items:
  cap: {claim: The cap is 4200, match: ["4200"]}
edges:
  a->b: {requires: [cap]}
`
	whole = `echo "Build it. The cap is 4200." | fumble tap --edge a:b` + "\n"
	lossy = `echo "Build it." | fumble tap --edge a:b` + "\n"
	// logged leaves a line for each start of the workflow.
	logged = "echo $FUMBLE_TRIAL >> log/started\n"
)

// losing is a script that loses the item where the shell's arithmetic, over the trial's number n, holds.
func losing(condition string) string {
	return fmt.Sprintf("n=$FUMBLE_TRIAL\nif [ $((%s)) = 1 ]; then\n%selse\n%sfi\n", condition, lossy, whole)
}

// A project is a folder with a config and a workflow.
type project struct {
	*testing.T
	dir string
	env []string
}

func newProject(t *testing.T, config, script string) *project {
	t.Helper()
	dir := clitest.Dir(t, map[string]string{"fumble.yaml": config, "team.sh": script})
	clitest.Log(t, dir)
	return &project{t, dir, []string{"TMPDIR=" + t.TempDir(), "SLURM_ARRAY_TASK_ID=", "JOB_COMPLETION_INDEX=", "CI_NODE_INDEX="}}
}

func (p *project) command(line string, env ...string) *exec.Cmd {
	cmd := clitest.Command(p, p.dir, strings.Fields(line)...)
	cmd.Env = append(append(cmd.Env, p.env...), env...)
	return cmd
}

func (p *project) run(line string, env ...string) clitest.Result {
	p.Helper()
	return clitest.Finish(p, p.command(line, env...))
}

func (p *project) report(code int, line string, texts ...string) *profiler.Report {
	p.Helper()
	return p.run(line+" --format json").Want(p, code, texts...).Report(p)
}

// read returns "" for a file that is not there.
func (p *project) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(p.dir, name))
	return string(data)
}

func (p *project) lines(name string) int { return strings.Count(p.read(name), "\n") }

func (p *project) write(name, text string) {
	p.Helper()
	path := filepath.Join(p.dir, name)
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		p.Fatal(err)
	}
}

func (p *project) await(what string, holds func() bool) {
	p.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("gave up waiting until %s", what)
		}
	}
}

// A job is fumble in a process group of its own, as a terminal runs it. Its stderr is in the file of that name.
type job struct {
	*project
	cmd    *exec.Cmd
	stdout bytes.Buffer
}

func (p *project) start(line string) *job {
	p.Helper()
	j := &job{project: p, cmd: p.command(line)}
	stderr, err := os.Create(filepath.Join(p.dir, "stderr"))
	if err != nil {
		p.Fatal(err)
	}
	defer stderr.Close()
	j.cmd.Stdout, j.cmd.Stderr, j.cmd.SysProcAttr = &j.stdout, stderr, &syscall.SysProcAttr{Setpgid: true}
	if err := j.cmd.Start(); err != nil {
		p.Fatal(err)
	}
	return j
}

func (j *job) signal(s syscall.Signal) { _ = syscall.Kill(-j.cmd.Process.Pid, s) }

func (j *job) wait() clitest.Result {
	_ = j.cmd.Wait() // the result has the code
	return clitest.Result{Code: j.cmd.ProcessState.ExitCode(), Stdout: j.stdout.String(), Stderr: j.read("stderr")}
}

// wantSame compares all of two reports but their manifests.
func wantSame(t testing.TB, got, want *profiler.Report) {
	t.Helper()
	text := func(r profiler.Report) string {
		r.Runs = nil
		data, _ := json.Marshal(r)
		return string(data)
	}
	if a, b := text(*got), text(*want); a != b {
		t.Fatalf("the reports differ:\n%s\n%s", a, b)
	}
}

// modelled is a config whose workflow is this test binary, as two agents that call a model.
func modelled(t *testing.T, upstream string) string {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Replace(tapped, "sh team.sh", fmt.Sprintf("[%q, two-agents]", self), 1) +
		"agents: {a: {prompt: You plan}, b: {prompt: You build}}\nupstream: " + upstream + "\n"
}

func init() {
	if len(os.Args) == 2 && os.Args[1] == "two-agents" {
		ask("You build", "The plan: "+ask("You plan", "The cap is 4200. Trial "+os.Getenv("FUMBLE_TRIAL")))
		os.Exit(0)
	}
}

// ask tries twice, and then carries on with no answer, as careless workflows do.
func ask(system, user string) string { return askAt(os.Getenv("OPENAI_BASE_URL"), "", system, user) }

func askAt(address, trace, system, user string) string {
	body := fmt.Sprintf(`{"model":"m","messages":[{"role":"system","content":%q},{"role":"user","content":%q}]}`, system, user)
	for range 2 {
		request, _ := http.NewRequest(http.MethodPost, address+"/chat/completions", strings.NewReader(body))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Traceparent": {trace}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			panic(err)
		}
		var reply struct {
			Choices []struct{ Message struct{ Content string } }
		}
		_ = json.NewDecoder(response.Body).Decode(&reply)
		if _ = response.Body.Close(); len(reply.Choices) > 0 {
			return reply.Choices[0].Message.Content
		}
	}
	return "none"
}

// answer is a model's reply, which costs 100 tokens.
func answer(w http.ResponseWriter, text string) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, fmt.Sprintf(`{"choices":[{"message":{"role":"assistant","content":%q},"finish_reason":"stop"}],`, text)+
		`"usage":{"prompt_tokens":60,"completion_tokens":40}}`)
}
