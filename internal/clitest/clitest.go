// Package clitest runs the fumble command in tests, as a user would.
package clitest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/fumbleprof/fumble/internal/shared"
	"github.com/fumbleprof/fumble/profiler"
)

// nowhere is a loopback port that nothing listens on, so that no test can reach a real provider.
const nowhere = "http://127.0.0.1:1"

var build struct {
	sync.Once
	dir string
	err error
}

// Main runs a package's tests, and then removes the binary if one was built.
func Main(m *testing.M) {
	m.Run()
	if build.dir != "" {
		_ = os.RemoveAll(build.dir)
	}
}

// Binary installs the command once for the package's tests, and returns its path.
func Binary(t testing.TB) string {
	t.Helper()
	build.Do(func() {
		if build.dir, build.err = os.MkdirTemp("", "fumble-bin-"); build.err != nil {
			return
		}
		install := exec.Command("go", "install", "./cmd/fumble")
		install.Dir, install.Env = shared.Root(t), append(os.Environ(), "GOBIN="+build.dir)
		if out, err := install.CombinedOutput(); err != nil {
			build.err = fmt.Errorf("go install: %w\n%s", err, out)
		}
	})
	if build.err != nil {
		t.Fatal(build.err)
	}
	if runtime.GOOS == "windows" {
		return filepath.Join(build.dir, "fumble.exe")
	}
	return filepath.Join(build.dir, "fumble")
}

// Env returns variables that put fumble on PATH and keep every upstream on loopback.
func Env(t testing.TB) []string {
	t.Helper()
	env := []string{"PATH=" + filepath.Dir(Binary(t)) + string(os.PathListSeparator) + os.Getenv("PATH"), "GITHUB_STEP_SUMMARY=", "FUMBLE_CACHE=" + cmp.Or(os.Getenv("FUMBLE_CACHE"), "off")}
	for _, name := range strings.Fields("OPENAI_BASE_URL OPENAI_API_BASE ANTHROPIC_BASE_URL GOOGLE_GEMINI_BASE_URL") {
		env = append(env, name+"="+nowhere)
	}
	for _, name := range strings.Fields("ANTHROPIC_API_URL ANTHROPIC_API_BASE GEMINI_API_BASE GOOGLE_VERTEX_BASE_URL AZURE_OPENAI_ENDPOINT AZURE_API_BASE AZURE_OPENAI_BASE_URL AZURE_OPENAI_BASE_PATH") {
		env = append(env, name+"=")
	}
	return env
}

// Dir returns a new folder with the given files, each executable.
func Dir(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// Log gives dir a link named log, to a folder outside it. What a twin writes there is kept, where its copy of dir is not.
func Log(t testing.TB, dir string) {
	t.Helper()
	if err := os.Symlink(t.TempDir(), filepath.Join(dir, "log")); err != nil {
		t.Fatal(err)
	}
}

// Command prepares fumble to run in dir. Append to its Env to change a variable.
func Command(t testing.TB, dir string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), Binary(t), args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), Env(t)...)
	return cmd
}

// A Result is how a command ended.
type Result struct {
	Code           int
	Stdout, Stderr string
}

// Run runs fumble in dir.
func Run(t testing.TB, dir string, args ...string) Result {
	t.Helper()
	return Finish(t, Command(t, dir, args...))
}

// Finish runs a prepared command.
func Finish(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return Result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// Want fails the test unless the command exited with code, and stdout or stderr has each text.
func (r Result) Want(t testing.TB, code int, texts ...string) Result {
	t.Helper()
	if r.Code != code {
		t.Fatalf("exit %d, want %d\n%s%s", r.Code, code, r.Stdout, r.Stderr)
	}
	for _, text := range texts {
		if !strings.Contains(r.Stdout+r.Stderr, text) {
			t.Fatalf("the output lacks %q\n%s%s", text, r.Stdout, r.Stderr)
		}
	}
	return r
}

// Report decodes the output of --format json.
func (r Result) Report(t testing.TB) *profiler.Report {
	t.Helper()
	var report profiler.Report
	if err := json.Unmarshal([]byte(r.Stdout), &report); err != nil {
		t.Fatalf("%v\n%s%s", err, r.Stdout, r.Stderr)
	}
	return &report
}

// Edge returns one edge of a report.
func Edge(t testing.TB, report *profiler.Report, name string) profiler.EdgeReport {
	t.Helper()
	for _, e := range report.Edges {
		if e.Edge == name {
			return e
		}
	}
	t.Fatalf("no edge %s in %+v", name, report.Edges)
	return profiler.EdgeReport{}
}
