package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// Limits on a mirror, which is made for every twin.
const (
	mostCopiedFiles = 100_000
	mostCopiedBytes = 2 << 30
	// A file larger than this, such as a data set or a model's weights, is linked unless a trial wrote it.
	largeFile = 16 << 20
	// A folder above with more entries than this, such as /tmp, holds nothing that belongs to the project.
	mostNeighbours = 500
)

// A Mirror is a copy of a folder at the same path under another root. The folders
// above it hold links to their real entries, so that a path such as ../data still leads there.
type Mirror struct {
	Root, Source string
	// Written is when the workflow last started in the source. A file that is newer is one that it writes.
	Written time.Time
	// PythonPath has the copies of the folders that Python would import from the source.
	PythonPath []string

	files, bytes int64
}

// Path returns where the mirror has an absolute path.
func (m *Mirror) Path(original string) string {
	return filepath.Join(m.Root, strings.TrimPrefix(original, filepath.VolumeName(original)))
}

// Moved returns s with each absolute path into the source turned into one into the mirror.
func (m *Mirror) Moved(s string) string {
	if !strings.Contains(s, m.Source) {
		return s
	}
	path := regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(m.Source) + `($|[^\w.-])`)
	return path.ReplaceAllString(s, "${1}"+strings.ReplaceAll(m.Path(m.Source), "$", "$$")+"${2}")
}

func (m *Mirror) holds(path string) bool {
	return strings.HasPrefix(path, m.Source+string(filepath.Separator))
}

// Make makes the copy.
func (m *Mirror) Make() error {
	if err := os.MkdirAll(filepath.Dir(m.Path(m.Source)), 0o700); err != nil {
		return err
	}
	if err := m.copyFolder(m.Source); err != nil {
		return err
	}
	if venv := os.Getenv("VIRTUAL_ENV"); venv != "" && !m.holds(venv) {
		m.readEditable(venv)
	}
	for below, dir := m.Source, filepath.Dir(m.Source); dir != below; below, dir = dir, filepath.Dir(dir) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			switch path := filepath.Join(dir, entry.Name()); {
			case path == below, len(entries) > mostNeighbours:
			case entry.Name() == ".git": // through a link, a twin would commit to the user's repository
				if err := m.copy(path, entry); err != nil {
					return err
				}
			default:
				_ = os.Symlink(path, m.Path(path)) // few workflows look there, and Windows may not allow it
			}
		}
	}
	return nil
}

func (m *Mirror) copy(path string, entry fs.DirEntry) (err error) {
	switch {
	case entry.IsDir():
		err = m.copyFolder(path)
	case entry.Name() == ".git": // a worktree's, which leads to the real repository
	case entry.Type() == fs.ModeSymlink:
		err = m.copyLink(path)
	default:
		err = m.copyFile(path)
	}
	// Other trials are at work in the folder, and what fumble cannot read, the workflow cannot either.
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

func (m *Mirror) copyFolder(dir string) error {
	kind, entries := readFolder(dir)
	switch {
	case dir == m.Source:
	case kind == stored:
		return nil
	case kind == installed:
		return m.linkInstalled(dir)
	case kind == repository:
		entries, _ = os.ReadDir(dir)
	}
	if err := os.Mkdir(m.Path(dir), 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		path, err := filepath.Join(dir, entry.Name()), error(nil)
		if kind == repository && entry.Name() == "objects" {
			err = m.borrowObjects(path)
		} else {
			err = m.copy(path, entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// borrowObjects lets git read the real repository's objects, and write its own.
func (m *Mirror) borrowObjects(objects string) error {
	info := filepath.Join(m.Path(objects), "info")
	return errors.Join(os.MkdirAll(info, 0o700), os.WriteFile(filepath.Join(info, "alternates"), []byte(objects+"\n"), 0o600))
}

// copyLink copies a file that a link leads to outside the source, since a write would go through.
func (m *Mirror) copyLink(path string) error {
	resolved, _ := filepath.EvalSymlinks(path)
	if info, err := os.Stat(path); err == nil && !m.holds(resolved) && info.Mode()&(fs.ModeType|0o111) == 0 {
		return m.copyFile(path)
	}
	target, err := os.Readlink(path)
	if err != nil {
		return err
	}
	return os.Symlink(m.Moved(target), m.Path(path))
}

func (m *Mirror) copyFile(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	const clockStep = 2 * time.Second // of the coarsest file system
	isData := info.Size() > largeFile && info.ModTime().Before(m.Written.Add(-clockStep))
	if isData || !info.Mode().IsRegular() {
		return os.Symlink(path, m.Path(path))
	}
	m.files, m.bytes = m.files+1, m.bytes+info.Size()
	if m.files > mostCopiedFiles || m.bytes > mostCopiedBytes {
		return fmt.Errorf("it is over the limit of %d files or %d GiB", mostCopiedFiles, mostCopiedBytes>>30)
	}
	if err := CopyFile(m.Path(path), path); err != nil {
		return err
	}
	return os.Chtimes(m.Path(path), time.Time{}, info.ModTime()) // or build tools would start again
}
