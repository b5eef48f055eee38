//go:build unix

package main

import (
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// nowhere is the upstream of workflows that call no model.
const nowhere = "http://127.0.0.1:1"

// trials measures the cost of starting and recording trials that do nothing. They cross no edge, so fumble exits 4.
func (b bench) trials() {
	trivial := func(n int) *exec.Cmd {
		return b.profile("[/bin/echo, ok]", nowhere, "--trials", strconv.Itoa(n), "-j", "4")
	}
	var ours, theirs []time.Duration
	var memory []float64
	for range 3 {
		xargs := exec.Command("xargs", "-P4", "-n1", "/bin/echo")
		xargs.Stdin, xargs.Stdout = strings.NewReader(strings.Repeat("ok\n", 5000)), &strings.Builder{}
		theirs = append(theirs, measure(xargs, 0).cpu)
		c := measure(trivial(5000), 4)
		ours, memory = append(ours, c.cpu), append(memory, c.mib)
	}
	row("CPU, 5,000 trivial trials", "%.2f s, xargs -P4 %.2f s: %.2f times",
		median(ours).Seconds(), median(theirs).Seconds(), median(ours).Seconds()/median(theirs).Seconds())
	row("peak memory, 5,000 and 50,000 trials", "%.0f MiB, %.0f MiB", median(memory), measure(trivial(50_000), 4).mib)

	var walls []time.Duration
	for range 11 {
		one := exec.Command(b.fumble, "profile", "--example", "pipeline", "--trials", "1")
		one.Dir = b.dir
		walls = append(walls, measure(one, 0).wall)
	}
	row("time to a one-trial report, with its twin", "%.3f s", median(walls).Seconds())
	first := exec.Command(b.fumble, "profile", "--example", "pipeline", "--edge", "planner->builder", "--trials", "500")
	first.Dir = b.dir
	row("the pipeline example, 500 trials and twins", "%.1f s", measure(first, 0).wall.Seconds())
}
