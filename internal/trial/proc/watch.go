package proc

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// MostWatched bounds the files that a Watch looks at, nearest the top first, since it does so before every twin.
const MostWatched = 50_000

// A Watch knows whether anything has changed in a folder. It is safe for concurrent use.
type Watch struct {
	dir   string
	first map[string]stamp

	mu      sync.Mutex
	looked  time.Time
	changed string
	// left is found by looks of its own, the next of which is not due before then.
	left string
	due  time.Time
}

// A stamp changes when its file is written. A folder's does when a file comes or goes, even one that went again.
type stamp struct {
	modified time.Time
	size     int64
	isDir    bool
}

// NewWatch notes how a folder is now.
func NewWatch(dir string) *Watch {
	return &Watch{dir: dir, first: stamps(dir)}
}

// Partial reports whether the folder has more files than are watched.
func (w *Watch) Partial() bool { return len(w.first) >= MostWatched }

// Changed returns a file that has changed since the watch began, by its path from the folder, or "".
func (w *Watch) Changed() string {
	asked := time.Now()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.changed == "" && !w.looked.After(asked) { // those who wait for the lock share one look
		w.looked = time.Now()
		w.changed = w.difference(stamps(w.dir))
	}
	return w.changed
}

// Left returns a file, other than a log, that has been written since the watch began, or "".
// In a large folder the answer may be a little old.
func (w *Watch) Left() string {
	const rest = 20 // times as long as a look takes
	w.mu.Lock()
	defer w.mu.Unlock()
	began := time.Now()
	if w.left != "" || began.Before(w.due) {
		return w.left
	}
	for name, is := range stamps(w.dir) {
		isData := !is.isDir && is.size > 0 && filepath.Ext(name) != ".log"
		if isData && is != w.first[name] {
			w.left = cmp.Or(min(w.left, name), name)
		}
	}
	if len(w.first) > quickToWatch {
		w.due = began.Add(rest * time.Since(began))
	}
	return w.left
}

// quickToWatch is as many files as take about a millisecond.
const quickToWatch = 300

// difference prefers a file to the folder that it is in.
func (w *Watch) difference(now map[string]stamp) (changed string) {
	for name := range w.first {
		if _, there := now[name]; !there && filepath.Base(name) != pythonCache {
			return name
		}
	}
	for name, is := range now {
		was, known := w.first[name]
		cache := filepath.Join(name, pythonCache)
		switch {
		case filepath.Base(name) == pythonCache, known && was == is:
		case known && now[cache].isDir && !w.first[cache].isDir:
			w.first[name], w.first[cache] = is, now[cache] // Python made it on the first import
		case !is.isDir:
			return name
		default:
			changed = name
		}
	}
	return changed
}

const (
	pythonCache = "__pycache__"
	// nodeCache is where Node's libraries keep their data, among the packages.
	nodeCache = ".cache"
)

func stamps(dir string) map[string]stamp {
	all := map[string]stamp{}
	stdout, _ := os.Stdout.Stat()
	stderr, _ := os.Stderr.Stat()
	add := func(name string, isDir bool) {
		// A link to a file counts as that file, and one to a folder is not followed. fumble's own output may be sent to the folder.
		info, err := os.Stat(filepath.Join(dir, name))
		isOwn := os.SameFile(info, stdout) || os.SameFile(info, stderr)
		if err == nil && info.IsDir() == isDir && !isOwn {
			all[name] = stamp{info.ModTime(), info.Size(), isDir}
		}
	}
	for queue := []string{"."}; len(queue) > 0 && len(all) < MostWatched; queue = queue[1:] {
		name := queue[0]
		kind, entries := readFolder(filepath.Join(dir, name))
		switch {
		case name == ".":
		case filepath.Base(name) == "node_modules":
			queue = append(queue, filepath.Join(name, nodeCache))
			continue
		case kind == stored, kind == installed:
			continue
		case kind == repository, filepath.Base(name) == pythonCache:
			entries = nil
		}
		add(name, true)
		for _, entry := range entries {
			switch path := filepath.Join(name, entry.Name()); {
			case entry.IsDir():
				queue = append(queue, path)
			case len(all) < MostWatched:
				add(path, false)
			}
		}
	}
	return all
}

// A folderKind says whose files a folder holds.
type folderKind int

const (
	ordinary   folderKind = iota
	stored                // fumble's runs and scratch folders
	installed             // packages and caches, which can be very many
	repository            // git's
)

// readFolder returns no entries for the kinds that it knows by name.
func readFolder(dir string) (folderKind, []fs.DirEntry) {
	switch name := filepath.Base(dir); {
	case name == ".fumble", isScratch(name):
		return stored, nil
	case name == "node_modules", name == "site-packages":
		return installed, nil
	case name == ".git":
		return repository, nil
	}
	entries, _ := os.ReadDir(dir) // what fumble cannot read, the workflow cannot either
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	switch {
	case has("manifest.json") && has("trials.jsonl"):
		return stored, entries
	case has("pyvenv.cfg"), has("conda-meta"), has("CACHEDIR.TAG"):
		return installed, entries
	}
	return ordinary, entries
}
