package trial

import (
	"context"
	"fmt"
	"os"
	"strings"
)

// A Func is a workflow that runs in this process. Getenv returns what a command would find in its environment.
type Func func(ctx context.Context, spec Spec, getenv func(string) string) error

// function launches a Func.
type function struct {
	places
	workflow Func
}

func (l function) launch(ctx context.Context, w *watcher, env []string) error {
	at, err := l.newPlace(false)
	if err != nil {
		return err
	}
	w.enter(at)
	own := map[string]string{"FUMBLE_WORKDIR": at.workdir, "PWD": at.dir}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		own[name] = value
	}
	getenv := func(name string) string {
		if value, ok := own[name]; ok {
			return value
		}
		return os.Getenv(name)
	}
	w.trial.Failure = runFunc(ctx, func() error { return l.workflow(ctx, w.Spec, getenv) })
	return nil
}

// runFunc does not wait for a function that ignores its context, since nothing can end it.
func runFunc(ctx context.Context, workflow func() error) (failure string) {
	done := make(chan string, 1)
	go func() {
		failure := "the workflow's goroutine exited"
		defer func() {
			if p := recover(); p != nil {
				failure = fmt.Sprint("panic: ", p)
			}
			done <- failure
		}()
		if err := workflow(); err != nil {
			failure = "error: " + err.Error()
		} else {
			failure = ""
		}
	}()
	select {
	case failure = <-done:
		return failure
	case <-ctx.Done():
		return "stopped"
	}
}
