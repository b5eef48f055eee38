package trial

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/lazy"
)

// answers are the files that a workflow writes in the folder which trials share, and that its grader names.
// A nil value has none.
type answers struct {
	sideBySide bool
	// named are the words of the grader's command and scripts that could be files.
	named []string

	mu        sync.Mutex
	written   map[string]bool
	anyGraded bool
}

var fileName = lazy.Regexp(`[\w./-]*\w`)

func newAnswers(c *config.Config, sideBySide bool) *answers {
	words := c.Success.Command.Words()
	source := strings.Join(words, " ")
	for _, word := range words {
		if config.IsSource(word) {
			script, _ := os.ReadFile(c.Path(word)) // it may be no file
			source += "\n" + string(script)
		}
	}
	isOther := func(name string) bool { return !filepath.IsLocal(name) || filepath.Ext(name) == ".log" }
	named := slices.DeleteFunc(fileName().FindAllString(source, -1), isOther)
	slices.Sort(named)
	return &answers{sideBySide: sideBySide, named: slices.Compact(named), written: map[string]bool{}}
}

// times returns when each named file in the folder was last written.
func (a *answers) times(dir string) map[string]time.Time {
	if a == nil {
		return nil
	}
	times := map[string]time.Time{}
	for _, name := range a.named {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
			times[name] = info.ModTime()
		}
	}
	return times
}

// mayBeAnothers reports whether the trial that has just ended may be graded on a
// file that an earlier trial left, or that one beside it is writing.
func (a *answers) mayBeAnothers(w *watcher) (may bool) {
	if a == nil {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	isAlone := !a.sideBySide || w.place.mirror != nil
	for name, modified := range a.times(w.place.dir) {
		isNew := !modified.Equal(w.found[name])
		if isNew && (isAlone || !a.anyGraded) { // or it could be a file of another trial's grader
			a.written[name] = true
		}
		may = may || a.written[name] && (!isNew || !isAlone)
	}
	a.anyGraded = true
	return may
}
