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

// startLauncher finds, before anything is spent, the reasons why no trial could start.
func startLauncher(c *config.Config, workflow Func, own *folder) (launcher, error) {
	at, hasEpisodes := places{c}, len(c.Workflow.Episodes) > 0
	switch {
	case workflow != nil && hasEpisodes:
		return nil, fmt.Errorf("%s: episodes are commands, so they cannot go with a workflow that runs in process", c.Name)
	case workflow != nil:
		return function{at, workflow}, nil
	case hasEpisodes:
		return episodes{at}, checkCommands(c)
	}
	return command{at, own}, checkCommands(c)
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
