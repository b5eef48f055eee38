package local

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func fakePython(t *testing.T, script string) {
	path := filepath.Join(t.TempDir(), "python")
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("FUMBLE_PYTHON", path)
}

func TestAWorkerThatHangsIsEnded(t *testing.T) {
	fakePython(t, `echo '{"ready": true}'; exec sleep 600`)
	defer func(was time.Duration) { pairPatience = was }(pairPatience)
	pairPatience = 50 * time.Millisecond
	var w Worker
	if _, _, err := w.Encode(t.Context(), []Pair{{strings.Repeat("more than a pipe holds ", 1e4), "x"}}); !errors.Is(err, ErrCrashed) || w.stop != nil {
		t.Error(err)
	}
}

func TestOtherWeightsAreRefused(t *testing.T) {
	fakePython(t, `echo '{"downloaded": 3} {"downloaded": 4} {"downloaded": 50} {"ready": true}'; read -r _
echo '{"vector": "`+strings.Repeat("AAAA", Features*4/3)+`"}'`)
	notes := 0
	w := Worker{Folder: t.TempDir(), Note: func(string, ...any) { notes++ }}
	if err := w.Start(t.Context()); err == nil || !strings.Contains(err.Error(), "other weights") || notes != 2 {
		t.Error(err, notes)
	}
}
