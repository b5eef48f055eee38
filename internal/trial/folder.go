package trial

import (
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/fumbleprof/fumble/internal/trial/proc"
)

// A folder is the user's own, in which observed trials run. Once one has changed it, the trials that
// repeat them run in a copy, so that their damaged work reaches neither the user's files nor a later trial.
type folder struct {
	dir  string
	note func(format string, args ...any)
	// watch starts with the first trial, by when the run's own files are made.
	watch   func() *proc.Watch
	told    sync.Once
	inPlace atomic.Int64 // twins that were not given a copy
}

func newFolder(dir string, note func(format string, args ...any)) *folder {
	return &folder{dir: dir, note: note, watch: sync.OnceValue(func() *proc.Watch { return proc.NewWatch(dir) })}
}

// mustCopy reports whether a trial is to keep out of the folder. Call it before anything runs there.
func (f *folder) mustCopy(spec Spec) bool {
	watch := f.watch()
	switch {
	case spec.Repeats == nil:
		return false
	case spec.RepeatsStored: // nobody saw what that one wrote
		return true
	case watch.Changed() == "":
		return false
	}
	f.told.Do(func() { f.note("the workflow writes in its folder (%s), so twins run in a copy", watch.Changed()) })
	return true
}

// copyFor gives the trial a mirror of the folder. Its FUMBLE_WORKDIR is like the observed trial's, so that requests match.
func (f *folder) copyFor(spec Spec) (place, error) {
	workdir, err := proc.NewScratch()
	if err != nil {
		return place{}, err
	}
	at := place{scratch: workdir, workdir: workdir, mirror: &proc.Mirror{Written: spec.Repeats.Start}}
	if at.mirror.Root, err = proc.NewScratch(); err == nil {
		at.mirror.Source, err = filepath.EvalSymlinks(f.dir)
	}
	if err == nil {
		at.dir, err = at.mirror.Path(at.mirror.Source), at.mirror.Make()
	}
	if err != nil {
		at.remove()
		return at, fmt.Errorf("a twin needs a copy of %s, and %w; "+
			"name a smaller folder to run in with `workflow.workspace`, or use --no-inject", f.dir, err)
	}
	return at, nil
}

// doubts returns the ways in which a twin's work may have reached the folder after all.
func (f *folder) doubts() (doubts []string) {
	twins := f.inPlace.Load()
	if twins == 0 {
		return nil
	}
	const remedy = "`workflow.workspace: .` gives every trial a copy"
	if f.watch().Partial() {
		doubts = append(doubts, fmt.Sprintf("only the %d files nearest the top of the workflow's folder "+
			"were watched, so a twin may have written below; %s", proc.MostWatched, remedy))
	}
	if name := f.watch().Changed(); name != "" {
		doubts = append(doubts, fmt.Sprintf("%s changed after %d twins had started in the workflow's folder, "+
			"so it may hold their damage; %s", name, twins, remedy))
	}
	return doubts
}
