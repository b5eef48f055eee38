package store

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"
	"testing"
)

func TestWhatTheSystemRefusesComesWithARemedy(t *testing.T) {
	for cause, remedy := range map[error]string{syscall.EACCES: "chmod", syscall.ENOLCK: "no locks", syscall.EROFS: "--run-dir"} {
		if err := explain("run", &fs.PathError{Op: "open", Path: "run/lock", Err: cause}); !errors.Is(err, cause) || !strings.Contains(err.Error(), remedy) {
			t.Errorf("got %v", err)
		}
	}
}
