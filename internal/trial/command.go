package trial

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/trial/proc"
	"github.com/fumbleprof/fumble/traces"
)

// command launches the config's one command.
type command struct {
	places
	own    *folder // nil if trials share none
	starts *warmStarts
}

func (l command) launch(ctx context.Context, w *watcher, env []string) error {
	c, starts := l.config.Workflow.Command, l.starts
	if !w.isResumed() {
		at, err := l.placeFor(w.Spec)
		if err != nil {
			return err
		}
		w.enter(at)
	} else if resume := l.config.Workflow.Resume; !resume.Empty() {
		c, starts = resume, nil
	}
	// A fork runs the command as it is written, so that must not lead out of a copy of the folder.
	moved, env := l.within(w.place, c, env)
	if w.Cold || moved.String() != c.String() {
		starts = nil
	}
	var err error
	w.trial.Stdout, err = w.place.run(ctx, starts, moved, env, w.trial)
	if l.own != nil && w.Repeats == nil {
		w.trial.Shared = l.own.watch().Left()
	}
	return err
}

func (l command) placeFor(spec Spec) (place, error) {
	if l.own != nil && l.own.mustCopy(spec) {
		return l.own.copyFor(spec)
	}
	if l.own != nil && spec.Repeats != nil {
		l.own.inPlace.Add(1)
	}
	return l.newPlace(false)
}

// run runs a command here, notes on the trial if it failed, and returns its stdout.
func (at place) run(ctx context.Context, starts *warmStarts, c config.Command, env []string, t *traces.Trial) (string, error) {
	env = append(env, "FUMBLE_WORKDIR="+at.workdir)
	result, ran, err := starts.run(ctx, at.dir, env)
	if !ran {
		result, err = proc.Run(ctx, c, at.dir, env, nil)
	}
	if result.Failure != "" {
		t.Failure, t.Stderr = result.Failure, result.Stderr
	}
	return result.Stdout, err
}

// within returns a command and its variables with their paths leading into the place's copy, if it is one.
func (p places) within(at place, c config.Command, env []string) (config.Command, []string) {
	m := at.mirror
	if m == nil {
		return c, env
	}
	return config.Command{Shell: m.Moved(c.Shell), Args: moved(m, c.Args)}, append(p.movedVariables(m), moved(m, env)...)
}

// movedVariables returns those that lead into the user's folder, as they lead into the copy. They outrank a .env.
func (p places) movedVariables(m *proc.Mirror) (env []string) {
	for _, v := range p.config.Environ.All() {
		if value := m.Moved(v.Value); value != v.Value && v.Name != "PWD" && v.Value == p.config.Environ.Get(v.Name) {
			env = append(env, v.Name+"="+value)
		}
	}
	if m.PythonPath != nil {
		own := filepath.SplitList(m.Moved(os.Getenv("PYTHONPATH")))
		env = append(env, "PYTHONPATH="+strings.Join(append(own, m.PythonPath...), string(filepath.ListSeparator)))
	}
	return env
}

func moved(m *proc.Mirror, texts []string) (all []string) {
	for _, s := range texts {
		all = append(all, m.Moved(s))
	}
	return all
}

const whereToPut = "install it, put it on PATH, or give its path from the config's folder"

func checkCommands(c *config.Config) error {
	dir := c.Dir
	if workspace := c.Workflow.Workspace; workspace != "" {
		dir = c.Path(workspace)
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return fmt.Errorf("%s: the workspace %s is not a folder; its path starts from the config's folder", c.Name, workspace)
		}
	}
	if c.Success != nil && !c.Success.Command.Empty() {
		if program := missingProgram(c.Success.Command, dir); program != "" {
			return fmt.Errorf("%s: success.command: cannot find or run %q; %s", c.Name, program, whereToPut)
		}
	}
	for _, command := range c.Workflow.Commands() {
		if command.Empty() {
			return fmt.Errorf("%s: there is nothing to run; add `workflow: {command: python team.py}`", c.Name)
		}
		if program := missingProgram(command, dir); program != "" {
			return fmt.Errorf("%s: workflow: cannot find or run %q, of `%s`; %s", c.Name, program, c.Redactor().Text(command.String()), whereToPut)
		}
	}
	return nil
}

// missingProgram returns the command's program if it is certain not to start. Of a
// shell line it knows only a plain first word.
func missingProgram(command config.Command, dir string) string {
	program := ""
	if len(command.Args) > 0 {
		program = command.Args[0]
	} else if runtime.GOOS != "windows" {
		program = strings.TrimSpace(regexp.MustCompile(`^\s*[\w./+-]+(?:[ \t]+[^\s(]|\s*$)`).FindString(command.Shell))
		program, _, _ = strings.Cut(strings.ReplaceAll(program, "\t", " "), " ")
	}
	path := program
	if strings.ContainsAny(program, `/\`) && !filepath.IsAbs(program) {
		path = filepath.Join(dir, program)
	}
	if _, err := exec.LookPath(path); program == "" || err == nil {
		return ""
	}
	// It may be a builtin or a keyword.
	if command.Shell != "" && path == program && exec.Command("/bin/sh", "-c", `command -v "$1"`, "sh", program).Run() == nil {
		return ""
	}
	return program
}
