package trial

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/text/textfile"
	"github.com/fumbleprof/fumble/traces"
)

const maxHandover = 64 << 20

// A handover is the one file that passes from an episode to the next.
type handover struct {
	exists bool
	data   []byte
	text   string
	// unread says why the file could not be read as text.
	unread string
}

// episodes runs each episode in a workspace of its own. All that one started has ended before the next begins.
func (r *Runner) episodes(ctx context.Context, w *watcher, env []string) error {
	var file handover
	for i, episode := range r.Config.Workflow.Episodes {
		if i > 0 {
			file = w.handOver(ctx, traces.Edge{From: r.Config.Workflow.Episodes[i-1].Agent, To: episode.Agent}, file)
			if w.stopped() {
				return nil
			}
		}
		var err error
		if file, err = r.episode(ctx, w, episode, append(slices.Clone(env), fmt.Sprint("FUMBLE_EPISODE=", i+1)), file, i > 0); err != nil {
			return err
		}
		if w.trial.Failure != "" {
			w.trial.Failure = fmt.Sprintf("episode %d (%s): %s", i+1, episode.Agent, w.trial.Failure)
			return nil
		}
	}
	return nil
}

func (r *Runner) episode(ctx context.Context, w *watcher, episode config.Episode, env []string, file handover, succeeds bool) (handover, error) {
	at, err := r.newPlace(true)
	if err != nil {
		return file, err
	}
	defer removeAll(at.scratch)
	path := filepath.Join(at.dir, r.Config.Workflow.Handover)
	err = os.MkdirAll(filepath.Dir(path), 0o700)
	if r.Config.Workflow.Workspace == "" {
		err = errors.Join(err, linkScripts(at.dir, r.Config.Dir, episode.Command))
	}
	if succeeds {
		// The workspace's own copy, such as a template, must not stand in for a file that was never written.
		if err = errors.Join(err, os.RemoveAll(path)); file.exists {
			err = errors.Join(err, os.WriteFile(path, file.data, 0o600))
		}
	}
	if err != nil {
		return file, fmt.Errorf("cannot prepare the episode's workspace: %w", err)
	}
	env = append(env, "FUMBLE_WORKDIR="+at.workdir, "FUMBLE_HANDOVER="+path)
	result := runCommand(ctx, episode.Command, at.dir, env)
	w.keep(result)
	w.say(traces.Output{Agent: episode.Agent, Text: result.stdout})
	w.trial.Stdout = ""
	return readHandover(path), nil
}

// linkScripts lets a command in an empty workspace find the scripts that it names from the config's folder.
func linkScripts(to, from string, command config.Command) error {
	for i, word := range append(strings.Fields(command.Shell), command.Args...) {
		word = strings.Trim(word, `"';&|()`)
		source, link := filepath.Join(from, word), filepath.Join(to, word)
		if info, err := os.Stat(source); err != nil || !info.Mode().IsRegular() || !filepath.IsLocal(word) || i > 0 && !IsSource(word) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
			return err
		}
		// Through a link, an interpreter still finds the modules beside the script.
		if err := os.Symlink(source, link); err != nil && !errors.Is(err, fs.ErrExist) {
			if err := copyFile(link, source); err != nil {
				return err
			}
		}
	}
	return nil
}

// IsSource reports whether a file's name says that it is code.
func IsSource(path string) bool {
	const types = ".py .js .mjs .cjs .ts .mts .go .rb .sh .bash .ps1 .java .kt .rs .cs .php .lua .pl .r .jl"
	return slices.Contains(strings.Fields(types), strings.ToLower(filepath.Ext(path)))
}

func readHandover(path string) handover {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return handover{}
	case err == nil && (!info.Mode().IsRegular() || info.Size() > maxHandover):
		return handover{unread: fmt.Sprintf("the handover is not a file of up to %d MiB", maxHandover>>20)}
	}
	file := handover{exists: true}
	if file.data, err = os.ReadFile(path); err != nil {
		return handover{unread: "the handover file could not be read"}
	}
	// Plain UTF-8 is taken as it is, so that a deletion leaves its line ends alone.
	if file.text, err = textfile.Decode("the handover file", file.data); err != nil {
		file.unread = err.Error()
	} else if raw := string(file.data); !strings.Contains(raw, "\x00") && !strings.HasPrefix(raw, "\xff\xfe") && !strings.HasPrefix(raw, "\xfe\xff") {
		file.text = raw
	}
	return file
}

// handOver records the crossing, and returns the file as the successor is to find it.
// A missing file is a handoff that lost everything.
func (w *watcher) handOver(ctx context.Context, edge traces.Edge, file handover) handover {
	h := traces.Handoff{Edge: edge, Via: "episode", Sent: []traces.Message{}, Incomplete: file.unread}
	if file.exists {
		h.Sent = []traces.Message{traces.Say(traces.User, file.text)}
	}
	h.Received = h.Sent
	w.session.Do(func(now time.Time) {
		h.At = now
		if received, changed := w.cross(ctx, h); changed {
			file.text = received[0].Text()
			file.data = []byte(file.text)
		}
	})
	return file
}
