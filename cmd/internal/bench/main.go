//go:build unix

// Command bench measures fumble's overhead beside its baselines, in one run and on loopback only.
//
//	go run ./cmd/internal/bench [trials|latency|parallel|history]...
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A bench is one run of the benchmark.
type bench struct {
	dir, fumble, self string
}

func main() {
	log.SetFlags(0)
	// The benchmark starts itself as the processes that it needs.
	roles := map[string]func([]string){
		"as-bare-proxy": bareProxy, "as-latency-client": latencyClient, "as-long-trial": longTrial,
	}
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		roles[os.Args[1]](os.Args[2:])
		return
	}
	b := bench{dir: must(os.MkdirTemp("", "bench-")), self: must(os.Executable())}
	defer os.RemoveAll(b.dir)
	b.fumble = filepath.Join(b.dir, "fumble")
	build := exec.Command("go", "build", "-o", b.fumble, "./cmd/fumble")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	measure(build, 0)

	fmt.Printf("%s/%s, %d CPUs, %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	for _, part := range []struct {
		name string
		run  func()
	}{{"trials", b.trials}, {"latency", b.latency}, {"parallel", b.parallel}, {"history", b.history}} {
		if len(os.Args) == 1 || slices.Contains(os.Args[1:], part.name) {
			part.run()
		}
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func row(what, format string, args ...any) {
	fmt.Printf("%-44s %s\n", what, fmt.Sprintf(format, args...))
}

// A cost is what a command took, with all that it started.
type cost struct {
	wall, cpu time.Duration
	mib       float64
}

func measure(cmd *exec.Cmd, wantExit int) cost {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != wantExit || strings.Contains(stderr.String(), "failed") {
		log.Panicf("%s: %v\n%s", cmd, err, &stderr)
	}
	state := cmd.ProcessState
	mib := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		mib /= 1024 // bytes there, KiB elsewhere
	}
	return cost{time.Since(start), state.UserTime() + state.SystemTime(), mib}
}

// profile prepares a run of the command, in a folder of its own.
func (b bench) profile(command, upstream string, args ...string) *exec.Cmd {
	cmd := exec.Command(b.fumble, append([]string{"profile", "--run-dir", "run"}, args...)...)
	cmd.Dir = must(os.MkdirTemp(b.dir, ""))
	check(os.WriteFile(filepath.Join(cmd.Dir, "fumble.yaml"), []byte(config(command, upstream)), 0o600))
	return cmd
}

func config(command, upstream string) string {
	return fmt.Sprintf(`
workflow: {command: %s, timeout: 1h}
upstream: %s
agents:
  planner: {prompt: You are the planner}
  builder: {prompt: You are the builder}
items:
  budget: {match: ["$4,200"]}
edges:
  planner->builder: {requires: [budget]}`, command, upstream)
}

func median[T time.Duration | float64](values []T) T {
	slices.Sort(values)
	return values[len(values)/2]
}
