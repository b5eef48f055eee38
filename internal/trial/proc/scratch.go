package proc

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// spares are scratch folders that trials left empty. On some file systems, making
// and removing a folder costs as much as starting a process, and renaming one does not.
var spares = make(chan string, 64)

const scratchPrefix, scratchLetters = "fumble-", 16

func isScratch(name string) bool {
	letters, ok := strings.CutPrefix(name, scratchPrefix)
	return ok && len(letters) == scratchLetters && letters == strings.ToUpper(letters)
}

// NewScratch returns an empty private folder, under a name that no trial has had.
func NewScratch() (string, error) {
	dir := filepath.Join(os.TempDir(), scratchPrefix+rand.Text()[:scratchLetters])
	select {
	case spare := <-spares:
		if syscall.Rename(spare, dir) == nil {
			return dir, nil
		}
		_ = os.Remove(spare)
	default:
	}
	return dir, os.Mkdir(dir, 0o700)
}

// RemoveSpares removes the empty folders that were kept for later trials.
func RemoveSpares() {
	for {
		select {
		case spare := <-spares:
			_ = os.Remove(spare)
		default:
			return
		}
	}
}

// RemoveScratch disposes of a scratch folder, with any inside it that the workflow made read-only.
func RemoveScratch(dir string) {
	if untouched(dir) {
		select {
		case spares <- dir:
			return
		default:
		}
	}
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir) // what is left is in the system's temporary folder
}

func untouched(dir string) bool {
	if info, err := os.Lstat(dir); err != nil || info.Mode() != fs.ModeDir|0o700 {
		return false
	}
	f, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer f.Close()
	_, err = f.Readdirnames(1)
	return errors.Is(err, io.EOF)
}
