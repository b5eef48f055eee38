package redact

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/text"
)

// A shape is how a credential looks that no variable holds. Every stored text is searched
// for every shape, so only a text that has the start meets the expression, which is far slower.
type shape struct {
	start string
	rest  func() *regexp.Regexp
}

// shapes are by the first two bytes of their start, and opensShape has those pairs.
var shapes, opensShape = func() (all map[string][]shape, opens *[256][256]bool) {
	all, opens = map[string][]shape{}, new([256][256]bool)
	for _, entry := range append(words["shape"], words["after"]...) {
		start, rest, _ := strings.Cut(entry, " ")
		all[start[:2]] = append(all[start[:2]], shape{start, lazy.Regexp(`^` + rest)})
		opens[start[0]][start[1]] = true
	}
	return all, opens
}()

func shaped(s string) (found []text.Span) {
	for i := range len(s) - 1 {
		if !opensShape[s[i]][s[i+1]] {
			continue
		}
		for _, shape := range shapes[s[i:i+2]] {
			if !strings.HasPrefix(s[i:], shape.start) {
				continue
			}
			if key, ok := shape.at(s, text.Span{Start: i, End: i + len(shape.start)}); ok {
				found = append(found, key)
			}
		}
	}
	return found
}

// longestKey allows for a private key of 8,192 bits.
const longestKey = 8 << 10

func (shape shape) at(s string, start text.Span) (key text.Span, ok bool) {
	isName := func(c byte) bool { return unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) }
	if start.Start > 0 && isName(s[start.Start-1]) && isName(s[start.Start]) { // the sk- of "task-"
		return key, false
	}
	rest := shape.rest().FindStringSubmatchIndex(s[start.End:min(len(s), start.End+longestKey)])
	switch {
	case rest == nil:
		return key, false
	case len(rest) > 2:
		return text.Span{Start: start.End + rest[2], End: start.End + rest[3]}, true
	}
	key = text.Span{Start: start.Start, End: start.End + rest[1]}
	isProse := strings.Trim(key.Of(s), "abcdefghijklmnopqrstuvwxyz-") == "" && strings.Count(key.Of(s), "-") > 3
	return key, !isProse // sk-learn-compatible-model-wrapper
}
