package plan

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/config"
)

// Bounds on the search for a workflow's code, which may start in a very large folder.
const (
	maxCodeFiles   = 300
	maxCodeEntries = 10_000
)

// A codeSearch gathers a digest for each file that looks like the workflow's code.
// Logs and data do not count, since a trial may write them.
type codeSearch struct {
	base    string
	digests map[string]string
	entries int
}

// codeDigests covers the programs and scripts that the command names, the
// source files and packages beside them, the prompts folder and the workspace.
func codeDigests(c *config.Config) map[string]string {
	s := codeSearch{base: c.Path(c.Workflow.Workspace), digests: map[string]string{}}
	for _, command := range c.Commands() {
		words := command.Words()
		for i, word := range words {
			if i > 0 && words[i-1] == "-m" {
				module, _, _ := strings.Cut(word, ".")
				s.named(module + ".py")
				word = module
			}
			s.named(word)
		}
	}
	s.walk(filepath.Join(s.base, "prompts"), func(string) bool { return true })
	// A launcher such as `npm start` names no file.
	if c.Workflow.Workspace != "" || len(s.digests) == 0 {
		s.beside(s.base, config.IsSource)
		s.walk(filepath.Join(s.base, "src"), config.IsSource)
	}
	if c.Workflow.Workspace != "" {
		s.walk(s.base, config.IsSource)
	}
	return s.digests
}

func (s *codeSearch) named(word string) {
	path := word
	if !filepath.IsAbs(word) {
		path = filepath.Join(s.base, word)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil || word == "":
	case info.IsDir() && filepath.IsLocal(word):
		s.walk(path, config.IsSource)
	case config.IsSource(path):
		s.add(path)
		s.beside(filepath.Dir(path), func(other string) bool { return filepath.Ext(other) == filepath.Ext(path) })
	case info.Mode()&0o111 != 0 && isOwnProgram(word):
		s.add(path)
	}
}

// isOwnProgram tells ./build/team from the system's programs, and from those such as .venv/bin/python.
func isOwnProgram(path string) bool {
	top, _, _ := strings.Cut(filepath.Clean(path), "/")
	return !filepath.IsAbs(path) && strings.Contains(path, "/") && !skipped(top)
}

// beside takes the wanted files of one folder, and the Python packages in it.
func (s *codeSearch) beside(dir string, wanted func(string) bool) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !entry.IsDir() && wanted(path) {
			s.add(path)
		} else if _, err := os.Stat(filepath.Join(path, "__init__.py")); err == nil && wanted("__init__.py") {
			s.walk(path, wanted)
		}
	}
}

func (s *codeSearch) walk(root string, wanted func(string) bool) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch s.entries++; {
		case s.entries > maxCodeEntries:
			return fs.SkipAll
		case err != nil:
		case entry.IsDir() && path != root && skipped(entry.Name()):
			return fs.SkipDir
		case !entry.IsDir() && wanted(path):
			s.add(path)
		}
		return nil
	})
}

func skipped(dir string) bool {
	hidden := strings.HasPrefix(dir, ".") && dir != ".."
	return hidden || slices.Contains([]string{"node_modules", "venv", "__pycache__"}, dir)
}

func (s *codeSearch) add(path string) {
	// Names must be the same on every machine that runs a shard.
	name, err := filepath.Rel(s.base, path)
	if err != nil || !filepath.IsLocal(name) {
		name = ".../" + filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path))
	}
	name = filepath.ToSlash(name)
	wanted := len(s.digests) < maxCodeFiles && s.digests[name] == ""
	if info, err := os.Stat(path); !wanted || err != nil || !info.Mode().IsRegular() {
		return
	}
	f, err := os.Open(path)
	if err != nil {
		return
	}
	defer f.Close()
	digest := sha256.New()
	if _, err := io.Copy(digest, f); err == nil {
		s.digests[name] = fmt.Sprintf("%.8x", digest.Sum(nil))
	}
}

// changedFiles ignores a file that only one side has: it may be a trial's output or a new script.
func changedFiles(a, b map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a)), func(name string) bool { return b[name] == "" || b[name] == a[name] })
}
