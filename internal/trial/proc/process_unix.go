//go:build unix

package proc

import (
	"context"
	"math"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

func shell(line string) *exec.Cmd { return exec.Command("/bin/sh", "-c", line) }

// OpenFileLimit returns how many files and connections this process may have open.
func OpenFileLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}

// A tree is a running command and all that it has started.
type tree struct {
	root int // the command's process, and its process group
	// mark is an entry of the environment that only this trial's processes inherit.
	mark string
}

// runTree puts the command in a process group of its own. The group can be
// ended as one, and does not get the terminal's Ctrl-C.
func runTree(ctx context.Context, cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	t := &tree{}
	for _, variable := range slices.Backward(cmd.Env) {
		if strings.HasPrefix(variable, "FUMBLE_URL=") {
			t.mark = variable
			break
		}
	}
	watch := watchdog().reserve()
	defer watch.release()
	watch.set(t)
	if err := t.start(cmd); err != nil {
		return err
	}
	watch.set(t)
	stop := context.AfterFunc(ctx, t.kill)
	err := cmd.Wait()
	stop()
	t.end()
	if err != nil && cmd.ProcessState != nil && wasStopped(cmd.ProcessState.Sys()) {
		// A scheduler signals the trial and fumble together. That is an interrupt, not a failed trial.
		select {
		case <-ctx.Done():
		case <-time.After(500 * time.Millisecond):
		}
	}
	return err
}

func wasStopped(state any) bool {
	status, _ := state.(syscall.WaitStatus)
	signal := status.Signal()
	if status.Exited() {
		signal = syscall.Signal(status.ExitStatus() - 128) // as a shell reports it
	}
	return signal == syscall.SIGTERM || signal == syscall.SIGINT || signal == syscall.SIGHUP
}

func (t *tree) killGroup() { _ = syscall.Kill(-t.root, syscall.SIGKILL) }
