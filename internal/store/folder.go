// Package store keeps a run in a folder: a versioned manifest, and trials appended as they end.
package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/fumbleprof/fumble/internal/text/textfile"
)

// The name and version that a manifest starts with.
const (
	Format  = "fumble-run"
	Version = 1
)

// Root is where runs go by default, from the working folder.
var Root = filepath.Join(".fumble", "runs")

const (
	manifestFile = "manifest.json"
	trialsFile   = "trials.jsonl"
	lockFile     = "lock"
)

// NewDir returns an unused folder name under root. Names sort by time.
func NewDir(root string) string {
	return filepath.Join(root, time.Now().UTC().Format("20060102-150405-")+strings.ToLower(rand.Text()[:4]))
}

// IsRun reports whether dir holds a run, or may: one that belongs to another user cannot be looked into.
func IsRun(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, manifestFile))
	return err == nil || errors.Is(err, fs.ErrPermission)
}

// List returns the runs under root, oldest first.
func List(root string) []string {
	entries, _ := os.ReadDir(root) // no folder means no runs
	var dirs []string
	started := map[string]time.Time{}
	for _, entry := range entries {
		var manifest struct{ Started time.Time }
		if dir := filepath.Join(root, entry.Name()); IsRun(dir) {
			_ = ReadManifest(dir, &manifest) // a damaged run sorts first, and says so when opened
			dirs, started[dir] = append(dirs, dir), manifest.Started
		}
	}
	slices.SortStableFunc(dirs, func(a, b string) int { return started[a].Compare(started[b]) })
	return dirs
}

// Expand returns the runs inside dir if it is a folder of shards, and otherwise dir itself.
func Expand(dir string) []string {
	if inside := List(dir); len(inside) > 0 && !IsRun(dir) {
		return inside
	}
	return []string{dir}
}

// ReadManifest decodes dir's manifest, after checking its format and version.
func ReadManifest(dir string, manifest any) error {
	path := filepath.Join(dir, manifestFile)
	text, err := textfile.Read(path, 64<<20)
	if err != nil {
		if errors.Is(err, fs.ErrPermission) {
			return explain(dir, err)
		}
		if info, statErr := os.Stat(dir); errors.Is(err, fs.ErrNotExist) || statErr == nil && !info.IsDir() {
			return fmt.Errorf("%s is not a run folder: it has no %s. `fumble runs` lists the stored runs", dir, manifestFile)
		}
		return err
	}
	var header struct {
		Format  string
		Version int
	}
	switch err := json.Unmarshal([]byte(text), &header); {
	case err != nil:
		return fmt.Errorf("%s is damaged: %w; restore it from a copy", path, err)
	case header.Format != Format || header.Version < 1:
		return fmt.Errorf("%s is not the manifest of a fumble run", path)
	case header.Version > Version:
		return fmt.Errorf("%s has run format version %d, which is newer than this fumble reads (%d); upgrade fumble", path, header.Version, Version)
	}
	if err := json.Unmarshal([]byte(text), manifest); err != nil {
		return fmt.Errorf("%s is damaged: %w; restore it from a copy", path, err)
	}
	return nil
}

// Create starts a run in dir, which must be new or empty.
func Create(dir string, manifest any) (*Run, error) {
	if entries, _ := os.ReadDir(dir); !IsRun(dir) && slices.ContainsFunc(entries, isForeign) {
		return nil, fmt.Errorf("%s is not empty; name a new folder with --run-dir", dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, explain(dir, err)
	}
	lock, err := acquire(dir)
	if err != nil {
		return nil, err
	}
	r := &Run{Dir: dir, lock: lock}
	if IsRun(dir) {
		err = fmt.Errorf("%s holds a run already; go on with it by --resume %s, or name a new folder", dir, dir)
	} else {
		// A workflow's messages can be private, so only the user can read them and git does not see them.
		_ = os.Chmod(dir, 0o700) // a shared volume may not allow it; each file is private too
		err = explain(dir, cmp.Or(os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600),
			r.open(os.O_RDWR|os.O_CREATE), r.WriteManifest(manifest)))
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// isForeign allows what a start that was killed may have left.
func isForeign(entry os.DirEntry) bool {
	if info, err := entry.Info(); err == nil && entry.Name() == trialsFile {
		return info.Size() > 0
	}
	return !slices.Contains([]string{lockFile, ".gitignore", manifestFile + ".new"}, entry.Name())
}

// Open opens a run for reading.
func Open(dir string, manifest any) (*Run, error) {
	if err := ReadManifest(dir, manifest); err != nil {
		return nil, err
	}
	r := &Run{Dir: dir}
	if err := r.open(os.O_RDONLY); err != nil {
		return nil, errors.Join(explain(dir, err), r.Close())
	}
	return r, nil
}

// Resume opens a run for more trials, and drops a last line that was cut off.
func Resume(dir string, manifest any) (*Run, error) {
	if !IsRun(dir) {
		return nil, ReadManifest(dir, manifest)
	}
	lock, err := acquire(dir)
	if err != nil {
		return nil, err
	}
	r := &Run{Dir: dir, lock: lock}
	for _, step := range []func() error{
		func() error { return ReadManifest(dir, manifest) },
		func() error { return r.open(os.O_RDWR | os.O_CREATE) },
		r.mend,
	} {
		if err := step(); err != nil {
			return nil, errors.Join(explain(dir, err), r.Close())
		}
	}
	return r, nil
}

// acquire takes a lock that the system releases when the process ends, however it ends.
func acquire(dir string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_CREATE|os.O_RDWR)) // NFS locks only a file open for writing
	// A process that was killed a moment ago may not have let go yet.
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another fumble process is writing %s; wait for it, or name another folder", dir)
	} else if err != nil {
		return nil, explain(dir, fmt.Errorf("cannot lock %s: %w", dir, err))
	}
	return lock, nil
}

// explain adds the remedy for what the system refuses to do in a run's folder.
func explain(dir string, err error) error {
	switch {
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w. To write a run, name a folder of your own with --run-dir, or resume a copy. "+
			"To read another user's, have them share it with `chmod -R a+rX %s`", err, dir)
	case errors.Is(err, syscall.EROFS):
		return fmt.Errorf("%w; name a folder that can be written with --run-dir, or resume a copy", err)
	case errors.Is(err, syscall.ENOLCK), errors.Is(err, errors.ErrUnsupported):
		return fmt.Errorf("%w. Its file system has no locks, as some shared volumes have none; "+
			"use a local folder for --run-dir, and copy the run afterwards", err)
	}
	return err
}

// WriteManifest replaces the manifest in one step, so that it is never seen half written.
func (r *Run) WriteManifest(manifest any) error {
	path := filepath.Join(r.Dir, manifestFile)
	f, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(f)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := errors.Join(encoder.Encode(manifest), f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return os.Rename(f.Name(), path)
}
