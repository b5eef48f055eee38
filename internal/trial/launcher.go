package trial

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/trial/proc"
)

// A launcher is one way to run the workflow. It starts once for a run, and is then used by many trials at once.
type launcher interface {
	// launch runs the workflow once, and notes on w's trial how it went. An error is fumble's own.
	launch(ctx context.Context, w *watcher, env []string) error
	close()
}

// A reserver is a launcher whose trials have to wait for something, before their time starts.
type reserver interface {
	// reserve returns a launcher for one trial, which closes it.
	reserve(ctx context.Context, spec Spec) (launcher, error)
}

// startLauncher finds, before anything is spent, the reasons why no trial could start.
func (r *Runner) startLauncher(workflow Func) (launcher, error) {
	c := r.config
	at, hasEpisodes, service := places{c}, len(c.Workflow.Episodes) > 0, c.Workflow.Service
	switch {
	case workflow != nil && (hasEpisodes || service.Listen != "" || !service.Start.Empty()):
		return nil, fmt.Errorf("%s: episodes and services have commands, so they cannot go with a workflow that runs in process", c.Name)
	case workflow != nil:
		return function{at, workflow}, nil
	case hasEpisodes:
		return episodes{at}, checkCommands(c)
	}
	r.starts = newWarmStarts(c, r.sharedEnvironment(), r.note)
	client, err := command{at, r.own, r.starts}, checkCommands(c)
	switch {
	case !service.Start.Empty():
		return &services{command: client, runner: r}, err
	case service.Listen == "":
		return client, err
	case r == r.reference && err == nil:
		r.deployment, err = listen(r.proxy, service.Listen)
	}
	return deployed{client, r.reference.deployment}, err
}

// places gives each trial its folders.
type places struct{ config *config.Config }

// A place is where a command runs, with its empty FUMBLE_WORKDIR. All that is fresh lies under scratch.
type place struct {
	scratch, dir, workdir string
	mirror                *proc.Mirror // if dir is a copy of the user's folder
}

// newPlace gives the command a copy of the workspace if there is one. Otherwise it
// runs in the config's folder, or in an empty one if it must be fresh.
func (p places) newPlace(fresh bool) (place, error) {
	scratch, err := proc.NewScratch()
	source := p.config.Workflow.Workspace
	if err != nil || source == "" && !fresh {
		return place{scratch: scratch, dir: p.config.Dir, workdir: scratch}, err
	}
	at := place{scratch: scratch, dir: filepath.Join(scratch, "workspace"), workdir: filepath.Join(scratch, "work")}
	if source == "" {
		err = os.Mkdir(at.dir, 0o700)
	} else {
		err = proc.CopyWorkspace(at.dir, p.config.Path(source))
	}
	if err = errors.Join(err, os.Mkdir(at.workdir, 0o700)); err != nil {
		at.remove()
		return at, fmt.Errorf("cannot make the trial's workspace: %w", err)
	}
	return at, nil
}

func (at place) remove() {
	if at.scratch == "" {
		return
	}
	proc.RemoveScratch(at.scratch)
	if at.mirror != nil {
		proc.RemoveScratch(at.mirror.Root)
	}
}

func (places) close() { proc.RemoveSpares() }
