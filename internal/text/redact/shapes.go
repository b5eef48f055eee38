package redact

import (
	"regexp"
	"slices"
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

// stated returns the values that follow a name such as DB_PASSWORD in free text.
func stated(s string) (found []text.Span) {
	const longestName = 20 // of the endings, with marks
	for at := 0; ; at++ {
		i := strings.IndexAny(s[at:], "=:")
		if i < 0 {
			return found
		}
		at += i
		before := strings.TrimRight(s[max(0, at-longestName):at], `"' `)
		if before == "" || !endsName[before[len(before)-1]] {
			continue
		}
		name := strings.ToLower(unmarked.Replace(before))
		endsIn := func(word string) bool { return strings.HasSuffix(name, word) }
		if !slices.ContainsFunc(words["stated"], endsIn) && (s[at] != '=' || !slices.ContainsFunc(words["assigned"], endsIn)) {
			continue
		}
		if value := statedValue().FindStringSubmatchIndex(s[at:min(len(s), at+longestKey)]); value != nil {
			if place := (text.Span{Start: at + value[2], End: at + value[3]}); isMadeUp(place.Of(s)) {
				found = append(found, place)
			}
		}
	}
}

var (
	unmarked    = strings.NewReplacer("_", "", "-", "")
	statedValue = lazy.Regexp(`^[=:] ?["']?([^\s"'\\,;&<>()\[\]{}]*[^\s"'\\,;&<>()\[\]{}.])`)
)

// endsName has the last letters of those names, which rules out most colons cheaply.
var endsName = func() (last [256]bool) {
	for _, word := range slices.Concat(words["stated"], words["assigned"]) {
		letter := word[len(word)-1]
		last[letter], last[unicode.ToUpper(rune(letter))] = true, true
	}
	return last
}()

// isMadeUp tells a secret from a word, or from code that fetches one.
func isMadeUp(value string) bool {
	mixed := strings.ContainsFunc(value, unicode.IsDigit) && strings.ContainsFunc(value, unicode.IsLetter)
	return !isPlain(value) && value[0] != '$' && (mixed || keyLike().MatchString(value))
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
