package profiler

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/config"
)

// sourceTypes are the files that count as a workflow's code. Logs and data that a trial writes must not.
var sourceTypes = strings.Fields(".py .js .mjs .cjs .ts .mts .go .rb .sh .bash .ps1 .java .kt .rs .cs .php .lua .pl .r .jl")

// codeDigest covers the scripts that the command names and the source files
// beside them, or the whole workspace, so that a changed workflow is not resumed.
func codeDigest(c *config.Config) string {
	var files []string
	base := c.Dir
	if c.Workflow.Workspace != "" {
		base = c.Path(c.Workflow.Workspace)
		_ = filepath.WalkDir(base, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && path != base && skipped(entry.Name()) {
				return fs.SkipDir
			} else if err == nil && isSource(path) {
				files = append(files, path)
			}
			return nil
		})
	}
	for _, command := range commands(c) {
		for _, word := range append(strings.Fields(command.Shell), command.Args...) {
			files = append(files, scriptAndNeighbours(base, strings.Trim(word, `"';&|()`))...)
		}
	}
	if len(files) == 0 {
		return ""
	}
	slices.Sort(files)
	digest := sha256.New()
	for _, path := range slices.Compact(files) {
		if f, err := os.Open(path); err == nil {
			n, _ := io.Copy(digest, f)
			fmt.Fprintf(digest, "%s %d\n", filepath.Base(path), n)
			_ = f.Close()
		}
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

func skipped(dir string) bool {
	return dir[0] == '.' || dir == "node_modules" || dir == "venv" || dir == "__pycache__"
}

func isSource(path string) bool {
	return slices.Contains(sourceTypes, strings.ToLower(filepath.Ext(path)))
}

func scriptAndNeighbours(base, word string) []string {
	path := word
	if !filepath.IsAbs(word) {
		path = filepath.Join(base, word)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil || !info.Mode().IsRegular():
		return nil
	case !isSource(path) && info.Mode()&0o111 != 0 && !filepath.IsAbs(word):
		return []string{path}
	case !isSource(path):
		return nil
	}
	entries, _ := os.ReadDir(filepath.Dir(path))
	var files []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == filepath.Ext(path) {
			files = append(files, filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
	return files
}
