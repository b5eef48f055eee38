package contract

import (
	"path"
	"strings"
	"unicode/utf8"

	"github.com/fumbleprof/fumble/internal/lazy"
)

// These rules find one value of an item with Every, where `match` would take too much as the same.

// zerosCount matches digits that name something, as in 0042 and 3.10.
var zerosCount = lazy.Regexp(`(?:^|[^\d,.])0\d|\d\.\d`)

// codeRule finds one match of an expression.
func codeRule(value string) rule {
	if isAmount := keyOf(value) != value; isAmount || hasWords(value) && !zerosCount().MatchString(value) {
		return matchRule(value)
	}
	return func(l *layer) []hit { return standingAlone(l.Text, value, ".-", ".-") }
}

// urlRule allows for another scheme or none, and for a fragment. A page below it is another.
func urlRule(value string) rule {
	if _, rest, hasScheme := strings.Cut(value, "://"); hasScheme {
		value = strings.TrimSuffix(strings.TrimPrefix(rest, "www."), "/")
	}
	return func(l *layer) []hit {
		const joinsAfter = ".-/?&=:%"
		return append(standingAlone(l.Text, value, ".-", joinsAfter), standingAlone(l.Text, "www."+value, ".-", joinsAfter)...)
	}
}

const doubtPath = "only the end of the path is there"

var relativeStart = lazy.Regexp(`^(?:\.\.?/|~/)+`)

// filePathRule allows for either slash, for more folders before a relative path, and for a file in a folder.
func filePathRule(value string) rule {
	value = strings.TrimSuffix(strings.ReplaceAll(value, `\`, "/"), "/")
	value = relativeStart().ReplaceAllString(value, "")
	return func(l *layer) []hit {
		if !strings.Contains(l.Text, path.Base(value)) {
			return nil
		}
		s := strings.ReplaceAll(l.Text, `\`, "/")
		hits := standingAlone(s, value, ".-", ".-")
		for _, end, more := strings.Cut(value, "/"); more && hits == nil; _, end, more = strings.Cut(end, "/") {
			for _, h := range standingAlone(s, end, ".-/", ".-") {
				if strings.ContainsAny(end, "./") { // one plain word may be anything
					hits = append(hits, hit{h.start, h.end, doubtPath})
				}
			}
		}
		return hits
	}
}

// standingAlone returns the places of a value that no name runs into, directly or through one of the joining marks.
func standingAlone(s, value, joinsBefore, joinsAfter string) (hits []hit) {
	goesOn := func(r rune) bool { return isNameRune(r) || r == '_' }
	for start := 0; value != ""; start++ {
		i := strings.Index(s[start:], value)
		if i < 0 {
			break
		}
		start += i
		end := start + len(value)
		last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(s[:start], joinsBefore))
		next, _ := utf8.DecodeRuneInString(strings.TrimLeft(s[end:], joinsAfter))
		if !goesOn(last) && !goesOn(next) {
			hits = append(hits, hit{start: start, end: end})
		}
	}
	return hits
}
