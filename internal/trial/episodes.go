package trial

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/text/textfile"
	"github.com/fumbleprof/fumble/internal/trial/proc"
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

// episodes launches each episode in a workspace of its own. All that one started has ended before the next begins.
type episodes struct{ places }

func (l episodes) launch(ctx context.Context, w *watcher, env []string) (err error) {
	var file handover
	all := l.config.Workflow.Episodes
	for i, episode := range all {
		if i > 0 && !file.cross(w, traces.Edge{From: all[i-1].Agent, To: episode.Agent}) {
			return nil
		}
		if file, err = l.episode(ctx, w, i, env, file); err != nil {
			return err
		}
		if w.trial.Failure != "" {
			w.trial.Failure = fmt.Sprintf("episode %d (%s): %s", i+1, episode.Agent, w.trial.Failure)
			return nil
		}
	}
	return nil
}

// episode runs the episode of that index on its predecessor's file, and returns its own.
func (l episodes) episode(ctx context.Context, w *watcher, index int, env []string, file handover) (handover, error) {
	at, err := l.newPlace(true)
	if err != nil {
		return file, err
	}
	w.enter(at)
	episode, path := l.config.Workflow.Episodes[index], filepath.Join(at.dir, l.config.Workflow.Handover)
	err = os.MkdirAll(filepath.Dir(path), 0o700)
	if l.config.Workflow.Workspace == "" {
		err = errors.Join(err, linkScripts(at.dir, l.config.Dir, episode.Command))
	}
	if index > 0 {
		// The workspace's own copy, such as a template, must not stand in for a file that was never written.
		err = errors.Join(err, os.RemoveAll(path))
		if file.exists {
			err = errors.Join(err, os.WriteFile(path, file.data, 0o600))
		}
	}
	if err != nil {
		return file, fmt.Errorf("cannot prepare the episode's workspace: %w", err)
	}
	env = append(slices.Clip(env), fmt.Sprint("FUMBLE_EPISODE=", index+1), "FUMBLE_HANDOVER="+path)
	stdout, err := at.run(ctx, nil, episode.Command, env, w.trial)
	w.Say(traces.Output{Agent: episode.Agent, Text: stdout})
	return readHandover(path), err
}

// linkScripts lets a command in an empty workspace find the scripts that it names from the config's folder.
func linkScripts(to, from string, command config.Command) error {
	for i, word := range command.Words() {
		source, link := filepath.Join(from, word), filepath.Join(to, word)
		isScript := filepath.IsLocal(word) && (i == 0 || config.IsSource(word))
		if info, err := os.Stat(source); !isScript || err != nil || !info.Mode().IsRegular() {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
			return err
		}
		// Through a link, an interpreter still finds the modules beside the script.
		if err := os.Symlink(source, link); err != nil && !errors.Is(err, fs.ErrExist) {
			if err := proc.CopyFile(link, source); err != nil {
				return err
			}
		}
	}
	return nil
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
	} else if utf8.Valid(file.data) {
		file.text = string(file.data)
	}
	return file
}

// cross records the crossing and leaves the file as the successor is to find it, unless the handoff is refused.
// A missing file is a handoff that lost everything.
func (file *handover) cross(w *watcher, edge traces.Edge) (passed bool) {
	h := traces.Handoff{Edge: edge, Via: traces.ViaEpisode, Sent: []traces.Message{}, Incomplete: file.unread}
	if file.exists {
		h.Sent = []traces.Message{traces.Say(traces.User, file.text)}
	}
	h.Received = h.Sent
	received, changed, refusal := w.cross(h)
	if changed {
		file.exists, file.data = true, []byte(received[0].Text())
	}
	return refusal == nil
}
