package environ

import (
	"iter"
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
	return lazy.Regexp(`\b([A-Z_]+_(?:URL|BASE|HOST|ENDPOINT)[A-Z_]*)` + between + `(https?://[^\s"'\x60}]+)`)
}()

// InCode returns the addresses that the workflow's scripts fall back on where a variable is not set.
func (e Environ) InCode() (found []Variable) {
	for name, code := range e.code {
		for line := range strings.Lines(code) {
			if !strings.Contains(line, "://") {
				continue
			}
			if parts := fallbackInCode().FindStringSubmatch(line); parts != nil {
				found = append(found, Variable{Name: parts[1], Value: parts[2], Source: name, Unsure: true})
			}
		}
	}
	return found
}

// code yields the name and text of each script.
func (e Environ) code(yield func(name, text string) bool) {
	const largest = 256 << 10 // bytes; a larger file is a bundle
	for _, path := range e.scripts {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
			continue
		}
		if data, _ := os.ReadFile(path); !yield(filepath.Base(path), string(data)) {
			return
		}
	}
}

// Mentioning yields the source and text of the command, each script and each file's variable that has the word, in any case.
func (e Environ) Mentioning(word string) iter.Seq2[string, string] {
	return func(yield func(source, text string) bool) {
		goesOn := true
		offer := func(source, text string) bool {
			goesOn = goesOn && (!strings.Contains(strings.ToLower(text), strings.ToLower(word)) || yield(source, text))
			return goesOn
		}
		offer(Command, e.lines)
		e.code(offer)
		for _, v := range e.InFiles() {
			if v.Value != "" {
				offer(v.Source, v.Name+"="+v.Value)
			}
		}
	}
}

func isScript(name string) bool {
	return slices.Contains([]string{".py", ".js", ".mjs", ".cjs", ".ts", ".sh"}, filepath.Ext(name))
}
