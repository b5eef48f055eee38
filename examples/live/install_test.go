//go:build live

package live_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// install puts an example's pinned packages under the user's cache folder, unless they are
// there already. It returns what to put on PATH for the copy of the example in dir.
func install(t testing.TB, example, dir string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	must(t, err)
	home := filepath.Join(cache, "fumble", "examples", example)
	bin := filepath.Join(home, "bin")
	if runtime.GOOS == "windows" {
		bin = filepath.Join(home, "Scripts")
	}
	list := "requirements.txt"
	steps := [][]string{{"python3", "-m", "venv", "."}, {filepath.Join(bin, "python"), "-m", "pip", "install", "--no-compile", "-r", list}}
	if _, err := os.Stat(filepath.Join(dir, "package.json")); err == nil {
		list, steps = "package.json", [][]string{{"npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"}}
		must(t, os.Symlink(filepath.Join(home, "node_modules"), filepath.Join(dir, "node_modules")))
	}
	pins, err := os.ReadFile(filepath.Join(dir, list))
	must(t, err)
	// The stamp is written last, so an install that broke off is done again.
	stamp := filepath.Join(home, "installed")
	if installed, _ := os.ReadFile(stamp); bytes.Equal(installed, pins) {
		return bin
	}
	must(t, os.RemoveAll(home))
	must(t, os.MkdirAll(home, 0o700))
	must(t, os.WriteFile(filepath.Join(home, list), pins, 0o600))
	for _, step := range steps {
		cmd := exec.CommandContext(t.Context(), step[0], step[1:]...)
		cmd.Dir = home
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s, in %s: %v\n%s", cmd, home, err, out)
		}
	}
	must(t, os.WriteFile(stamp, pins, 0o600))
	return bin
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
