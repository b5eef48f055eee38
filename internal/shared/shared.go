// Package shared finds the reference data that tests read from beside the checkout.
package shared

import (
	"os"
	"path/filepath"
	"testing"
)

// Root returns the checkout's top folder.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for err == nil && filepath.Dir(dir) != dir {
		if _, missing := os.Stat(filepath.Join(dir, "go.mod")); missing == nil {
			return dir
		}
		dir = filepath.Dir(dir)
	}
	t.Fatal("no go.mod above the working folder")
	return ""
}

// Path returns a path under ../shared. Without that data the test skips, except
// in CI, where a skip would hide that nothing was checked.
func Path(t testing.TB, elem ...string) string {
	t.Helper()
	path := filepath.Join(append([]string{Root(t), "..", "shared"}, elem...)...)
	if _, err := os.Stat(path); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("reference data is required in CI: %v", err)
		}
		t.Skipf("no reference data: %v", err)
	}
	return path
}
