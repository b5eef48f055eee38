package trial

import (
	"strings"

	"github.com/fumbleprof/fumble/internal/lazy"
)

// Noise is what differs between two runs of the same code.
const (
	// A name is an id that the client made, or the trial's own folder. A reply may use it.
	namePattern = `[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]{16,32}\b|\bfumble-[a-z2-7]{16}\b`
	// Nothing is reached by a clock, a stopwatch or a harness's random label.
	labelPattern = `\d\d:\d\d:\d\d(?:\.\d+)?|\b1\d{9}(?:\d{3}|\.\d+)\b` +
		`|\b(?:duration_ms|wall time)\W+[\d.]+|\b(?:nickname|chunk id)\W+[^"\\\n]+`
)

var (
	ownName = lazy.Regexp(`(?i)` + namePattern)
	noise   = lazy.Regexp(`(?i)` + namePattern + `|` + labelPattern)
	// A harness may name a folder after a path, with a dash for each of these.
	notInSlug = lazy.Regexp(`[^a-zA-Z0-9]`)
)

// A quiet text is one without its noise, and the names that were in it.
type quiet struct {
	text  string
	names []string
}

func (p *prefix) sameButForNoise(a, b string) bool {
	return a == b || p.withoutNoise(a).text == p.withoutNoise(b).text
}

func (p *prefix) withoutNoise(s string) quiet {
	if q, known := p.quiet[s]; known {
		return q
	}
	if p.quiet == nil {
		p.quiet = map[string]quiet{}
	}
	rest := s
	if m := p.mirror; m != nil {
		rest = strings.NewReplacer(m.Root, "", notInSlug().ReplaceAllString(m.Root, "-"), "").Replace(s)
	}
	var q quiet
	q.text = noise().ReplaceAllStringFunc(rest, func(found string) string {
		if ownName().FindString(found) != found {
			return ""
		}
		q.names = append(q.names, found)
		return "\x00" // so that the names of two texts that are the same pair off
	})
	p.quiet[s] = q
	return q
}
