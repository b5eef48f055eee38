//go:build live && unix

package live_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/fumbleprof/fumble/internal/clitest"
	"github.com/fumbleprof/fumble/internal/shared"
)

// BenchmarkWarm gives the CPU time of 60 trials, start-up counted: cold, warm, and as bare forks with no fumble.
func BenchmarkWarm(b *testing.B) {
	const trials = "60"
	bare := "python " + filepath.Join(shared.Root(b), "examples/live/testdata/fork.py") + " "
	profile := "fumble profile --no-inject -j 1 --trials " + trials
	for name, script := range map[string]string{"openai-agents": "team.py", "langgraph": "graph.py", "crewai": "team.py"} {
		for _, way := range [][2]string{{"cold", profile}, {"warm", profile + " -c warm.yaml"}, {"fork", bare + script + " " + trials}} {
			b.Run(name+"/"+way[0], func(b *testing.B) {
				e := open(b, name)
				e.rewrite("fumble.yaml", "warm.yaml", "workflow:\n", "workflow:\n  warm: true\n")
				e.profile("--no-inject", "--trials", "1") // so that Python has compiled the libraries
				for b.Loop() {
					cmd := exec.CommandContext(b.Context(), "sh", "-c", way[1])
					cmd.Dir, cmd.Env = e.dir, append(clitest.Env(b), e.env...)
					clitest.Finish(b, cmd).Want(b, 0)
					b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
				}
			})
		}
	}
}
