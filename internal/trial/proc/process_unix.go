//go:build unix

package proc

import (
	"context"
	"fmt"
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

// newTree returns the tree of a process with these variables, which the watchdog knows until release.
func newTree(env []string) (*tree, watchRow) {
	t := &tree{}
	for _, variable := range slices.Backward(env) {
		if strings.HasPrefix(variable, "FUMBLE_URL=") {
			t.mark = variable
			break
		}
	}
	watch := watchdog().reserve()
	watch.set(t)
	return t, watch
}

// runTree puts the command in a process group of its own. The group can be
// ended as one, and does not get the terminal's Ctrl-C.
func runTree(ctx context.Context, cmd *exec.Cmd) (err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	t, watch := newTree(cmd.Env)
	defer watch.release()
	if err := t.start(cmd); err != nil {
		return err
	}
	watch.set(t)
	t.follow(ctx, func() (status syscall.WaitStatus) {
		if err = cmd.Wait(); cmd.ProcessState != nil {
			status, _ = cmd.ProcessState.Sys().(syscall.WaitStatus)
		}
		return status
	})
	return err
}

// Follow treats the leader of a process group as Run does a command, though another process has started it and waits for it.
func Follow(ctx context.Context, pid int, env []string, wait func() syscall.WaitStatus) error {
	t, watch := newTree(env)
	defer watch.release()
	t.root = pid
	watch.set(t)
	switch status := t.follow(ctx, wait); {
	case status.Signaled():
		return failure("signal: " + status.Signal().String())
	case status.ExitStatus() != 0:
		return failure(fmt.Sprint("exit status ", status.ExitStatus()))
	}
	return nil
}

// follow waits for the root, kills it if ctx ends first, and then ends the rest.
func (t *tree) follow(ctx context.Context, wait func() syscall.WaitStatus) syscall.WaitStatus {
	stop := context.AfterFunc(ctx, t.kill)
	status := wait()
	stop()
	t.end()
	if wasStopped(status) {
		// A scheduler signals the trial and fumble together. That is an interrupt, not a failed trial.
		select {
		case <-ctx.Done():
		case <-time.After(500 * time.Millisecond):
		}
	}
	return status
}

func wasStopped(status syscall.WaitStatus) bool {
	signal := status.Signal()
	if status.Exited() {
		signal = syscall.Signal(status.ExitStatus() - 128) // as a shell reports it
	}
	return signal == syscall.SIGTERM || signal == syscall.SIGINT || signal == syscall.SIGHUP
}

func (t *tree) killGroup() { _ = syscall.Kill(-t.root, syscall.SIGKILL) }
