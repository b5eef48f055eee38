//go:build unix

package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/tap"
)

//go:embed inspect_task.py
var inspectTask []byte

// parallel measures how close trials that only wait come to the time that the model takes.
func (b bench) parallel() {
	const trials, jobs, delay = 500, 64, 200 * time.Millisecond
	model := scriptedModel(delay)
	defer model.Close()
	start := time.Now()
	report := must(profiler.Profile(context.Background(), profiler.Options{
		Settings: profiler.Settings{Trials: trials, NoInject: true}, Jobs: jobs,
		ConfigText: config("unused", model.URL), RunDir: filepath.Join(b.dir, "parallel"),
		Workflow: func(ctx context.Context, env profiler.Env) error {
			call(env.Getenv("OPENAI_BASE_URL"), request("planner", false, "The budget is $4,200."), false)
			_, err := tap.Handoff(ctx, "planner", "builder", "The budget is $4,200.")
			return err
		},
	}))
	took, ideal := time.Since(start).Seconds(), math.Ceil(float64(trials)/jobs)*delay.Seconds()
	if report.Edges[0].Handoffs != trials {
		log.Panicf("only %d trials were measured", report.Edges[0].Handoffs)
	}
	text := fmt.Sprintf("%.2f s, %.2f times the ideal %.1f s", took, took/ideal, ideal)
	if inspect, err := exec.LookPath("inspect"); err == nil {
		check(os.WriteFile(filepath.Join(b.dir, "task.py"), inspectTask, 0o600))
		cmd := exec.Command(inspect, "eval", "task.py", "--model", "mockllm/model",
			"--max-samples", strconv.Itoa(jobs), "--display", "none")
		cmd.Dir = b.dir
		text += fmt.Sprintf("; Inspect AI %.2f times", measure(cmd, 0).wall.Seconds()/ideal)
	}
	row("500 in-process trials, 200 ms model, 64 jobs", "%s", text)
}

// history measures a trial that resends its whole history with every call, at two lengths.
func (b bench) history() {
	model := scriptedModel(0)
	defer model.Close()
	for _, calls := range []int{100, 400} {
		cmd := b.profile(fmt.Sprintf("[%q, as-long-trial, %d]", b.self, calls), model.URL, "--trials", "1", "--no-inject")
		run := measure(cmd, 0)
		stored := must(os.Stat(filepath.Join(cmd.Dir, "run", "trials.jsonl"))).Size()
		report := exec.Command(b.fumble, "report", "run")
		report.Dir = cmd.Dir
		row(fmt.Sprintf("a trial of %d calls that each add 4 KB", calls),
			"%d MB sent, %.1f MB stored, %.0f MiB peak, %.2f CPU s to score again",
			calls*(calls+1)/2*4/1000, float64(stored)/1e6, run.mib, measure(report, 0).cpu.Seconds())
	}
}

func longTrial(args []string) {
	history := []string{"The budget is $4,200."}
	calls := must(strconv.Atoi(args[0]))
	for i := range calls {
		history = append(history, fmt.Sprint(i, strings.Repeat(" word", 800)))
		call(os.Getenv("OPENAI_BASE_URL"), request([]string{"planner", "builder"}[i/5%2], false, history...), false)
	}
}
