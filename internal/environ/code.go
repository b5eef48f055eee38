package environ

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/lazy"
)

// fallbackInCode matches getenv("X_URL", "http…"), env.X_URL || "http…" and ${X_URL:-http…}.
var fallbackInCode = func() func() *regexp.Regexp {
	const between = `(?:["']\s*,|["']?[\])]?\s*(?:\|\||\?\?|\bor\b)|:[-=])\s*["'\x60]?`
	return lazy.Regexp(`\b([A-Z_]+_(?:URL|BASE))` + between + `(https?://[^\s"'\x60}]+)`)
}()

// InCode returns the addresses that the workflow's scripts fall back on where a variable is not set.
func (e Environ) InCode() (found []Variable) {
	const largest = 256 << 10 // bytes; a larger file is a bundle
	for _, path := range e.scripts {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
			continue
		}
		data, _ := os.ReadFile(path)
		for line := range strings.Lines(string(data)) {
			if !strings.Contains(line, "://") {
				continue
			}
			if parts := fallbackInCode().FindStringSubmatch(line); parts != nil {
				found = append(found, Variable{Name: parts[1], Value: parts[2], Source: filepath.Base(path), Unsure: true})
			}
		}
	}
	return found
}

func isScript(name string) bool {
	return slices.Contains([]string{".py", ".js", ".mjs", ".cjs", ".ts", ".sh"}, filepath.Ext(name))
}
