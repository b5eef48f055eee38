// Package proc runs a command with all that it starts, and makes, watches and removes the folders that it runs in.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/wire/proxy"
	"github.com/fumbleprof/fumble/traces"
)

// Limits on what is kept of a command's output. Half comes from the start and half from the end.
const (
	maxStdout = 1 << 20
	maxStderr = 64 << 10
)

// A Result is how a command ended. Failure is empty if it ended well.
type Result struct{ Stdout, Stderr, Failure string }

// Run runs a command until it exits or ctx ends, and then ends whatever it started. An error is no fault of the command's.
// Stdin may be nil. Any more files are its descriptors from 3 on.
func Run(ctx context.Context, command config.Command, dir string, env []string, stdin *os.File, more ...*os.File) (Result, error) {
	cmd := shell(command.Shell)
	if command.Shell == "" {
		cmd = exec.Command(command.Args[0], command.Args[1:]...)
	}
	cmd.Dir, cmd.ExtraFiles = dir, more
	if stdin != nil {
		cmd.Stdin = stdin
	}
	cmd.Env = append(cmd.Environ(), env...)
	return Capture(func(stdout, stderr *os.File) error {
		cmd.Stdout, cmd.Stderr = stdout, stderr
		err := runTree(ctx, cmd)
		switch {
		case err == nil, proxy.OutOfFiles(err):
			return err
		case errors.As(err, new(*exec.ExitError)):
			return failure(err.Error())
		}
		return failure(fmt.Sprint("could not start: ", err))
	})
}

// A failure is how a command ended, if not well.
type failure string

func (f failure) Error() string { return string(f) }

// Capture keeps what a command writes while run runs it. An error of Follow's is the result's Failure.
func Capture(run func(stdout, stderr *os.File) error) (Result, error) {
	stdout, errOut := newCapture(maxStdout)
	stderr, errErr := newCapture(maxStderr)
	err := errors.Join(errOut, errErr)
	if err == nil {
		err = run(stdout.writer, stderr.writer)
	}
	r := Result{Stdout: stdout.text(), Stderr: stderr.text()}
	if f := failure(""); errors.As(err, &f) {
		r.Failure, err = string(f), nil
	}
	return r, err
}

// A capture keeps both ends of what is written to a pipe. With a pipe of our
// own, the wait for a command does not depend on children that inherit it.
type capture struct {
	reader, writer *os.File
	limit          int
	head, tail     []byte
	cut            bool
	done           chan struct{}
}

func newCapture(limit int) (*capture, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	c := &capture{reader: reader, writer: writer, limit: limit / 2, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		_, _ = io.CopyBuffer(c, struct{ io.Reader }{reader}, make([]byte, 4096))
	}()
	return c, nil
}

func (c *capture) Write(p []byte) (int, error) {
	room := min(c.limit-len(c.head), len(p))
	c.head, c.tail = append(c.head, p[:room]...), append(c.tail, p[room:]...)
	if len(c.tail) > 2*c.limit {
		c.tail, c.cut = append(c.tail[:0], c.tail[len(c.tail)-c.limit:]...), true
	}
	return len(p), nil
}

func (c *capture) text() string {
	if c == nil {
		return ""
	}
	_ = c.writer.Close()
	select {
	case <-c.done:
	case <-time.After(time.Second): // a process that escaped still holds the pipe
	}
	_ = c.reader.Close()
	<-c.done
	text := string(c.head) + string(c.tail)
	if c.cut || len(c.tail) > c.limit {
		text = string(c.head) + traces.OutputCut + string(c.tail[len(c.tail)-c.limit:])
	}
	return strings.ToValidUTF8(text, "\ufffd")
}

// BySignal reports whether a failure is that of a process, or a shell's child, that was interrupted or told to end.
func BySignal(failure string) bool {
	return slices.Contains([]string{"signal: interrupt", "signal: terminated", "exit status 130", "exit status 143"}, failure)
}
