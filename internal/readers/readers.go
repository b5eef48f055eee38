// Package readers turns the traces and logs that teams already have into trials.
//
// Spans come in no promised order, so reading takes two passes. [Open] reduces every
// format to spans and sets them aside by trace. [Set.Trials] then loads one run at a time.
//
// The first pass goes from bytes (file.go, protobuf.go) to JSON values (json.go), and from
// there to one of the readers that records.go lists. A new format is a file with one such
// function, and a line in that list. The second pass groups traces into runs (trials.go), and
// turns spans into calls (spans.go, call.go), a coding agent's lines into calls (lines.go, transcript.go),
// or a log's turns into handoffs (conversation.go).
//
// A recorder can fake a loss by leaving text out. Wherever there is a sign of that (doubt.go),
// or a bad line held part of a run, the record is marked incomplete, and can show no loss.
package readers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The values of Options.GroupBy that name no attribute.
const (
	byTrace = "trace"
	byFile  = "file"
)

// Options say how to read.
type Options struct {
	// GroupBy is what the spans of one trial share: an attribute, "trace" or "file".
	// If it is empty, the conversation id is tried, and then the trace or the file.
	GroupBy string
	// HasAgents says that a config names the agents, so a log that only seems to be a chat can do no harm.
	HasAgents bool
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Progress is told how many more bytes have been read.
	Progress func(bytes int)
}

// A Set is the content of some files. It may hold a temporary file until it is closed.
type Set struct {
	Options
	files []string
	seen  map[string]bool // their real paths
	spool spool
	index index
	notes notes
	// wanted are the files of subagents that a transcript names, each as a folder and a pattern. It is nil within a folder.
	wanted map[[2]string]bool
}

// Open reads files, folders and "-". Every error but a full disk is the user's to mend.
func Open(ctx context.Context, paths []string, o Options) (*Set, error) {
	s := &Set{Options: o, seen: map[string]bool{}}
	err := s.readPaths(ctx, paths)
	if err == nil && s.groupsByAttribute() && len(s.index.byKey) == 0 {
		const fix = "name an attribute or column that is there, or `trace` or `file`"
		err = fmt.Errorf("nothing has a value for --group-by %s; %s", o.GroupBy, fix)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close removes the temporary file.
func (s *Set) Close() { s.spool.close() }

func (s *Set) groupsByAttribute() bool {
	return s.GroupBy != "" && s.GroupBy != byTrace && s.GroupBy != byFile
}

func (s *Set) readPaths(ctx context.Context, paths []string) error {
	for _, path := range paths {
		var err error
		if path == "-" {
			err = s.read(ctx, "stdin", s.Stdin)
		} else if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
			err = s.readFolder(ctx, path)
		} else {
			err = s.readWithChildren(ctx, path)
		}
		if errors.As(err, new(notTrace)) {
			return fmt.Errorf("%w. fumble reads:\n%s\n%s", err, Formats(), howToConvert)
		} else if err != nil {
			return err
		}
	}
	return nil
}

const howToConvert = `To convert anything else, write a line for each handoff: {"trial": 1, "from": "planner", "to": "builder", "message": "..."}`

// readWithChildren reads a file, and those that belong to it if it is a transcript.
func (s *Set) readWithChildren(ctx context.Context, path string) error {
	s.wanted = map[[2]string]bool{}
	defer func() { s.wanted = nil }()
	err := s.readFile(ctx, path)
	for err == nil && len(s.wanted) > 0 {
		var paths []string
		for where := range s.wanted {
			names, _ := fs.Glob(os.DirFS(where[0]), where[1]) // an id that makes no pattern names no file
			for _, name := range names {
				paths = append(paths, filepath.Join(where[0], name))
			}
		}
		clear(s.wanted)
		for _, path := range slices.Sorted(slices.Values(paths)) {
			if failure := s.readFile(ctx, path); !errors.As(failure, new(notTrace)) {
				err = cmp.Or(err, failure)
			}
		}
	}
	return err
}

func (s *Set) want(dir string, patterns ...string) {
	for _, pattern := range patterns {
		if s.wanted != nil {
			s.wanted[[2]string{dir, pattern}] = true
		}
	}
}

// A notTrace error is about a file in which nothing could be read.
type notTrace struct{ name, why string }

func (e notTrace) Error() string { return e.name + " is not a trace: " + e.why }

// readFolder passes over hidden files, and counts the others that are no trace.
func (s *Set) readFolder(ctx context.Context, dir string) error {
	var refusal error
	found := false
	// The trailing separator makes the walk follow a link to a folder.
	top := filepath.Clean(dir) + string(filepath.Separator)
	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		hidden := err == nil && path != top && strings.HasPrefix(entry.Name(), ".")
		switch {
		case hidden && entry.IsDir():
			return filepath.SkipDir
		case err != nil || hidden:
			return err
		}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return err
		}
		err = s.readFile(ctx, path)
		if errors.As(err, new(notTrace)) {
			s.notes.otherFiles.add(path)
			refusal = cmp.Or(refusal, err)
			return nil
		}
		found = true
		return err
	})
	if err == nil && !found {
		why := "no file in the folder is in a known format"
		if refusal != nil {
			why += ". The first, " + strings.Replace(refusal.Error(), " is not a trace:", ":", 1)
		}
		return notTrace{dir, why}
	}
	return err
}

// readFile reads a file once, however often it is named: a log has no ids to show a repeat.
func (s *Set) readFile(ctx context.Context, path string) error {
	place, _ := filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(place); err == nil {
		place = target
	}
	if s.seen[place] {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	var content io.Reader = f
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
		content = io.LimitReader(f, info.Size()) // it may still be growing
	}
	err = s.read(ctx, path, content)
	s.seen[place] = err == nil
	return err
}
