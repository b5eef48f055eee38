package redact

import (
	"encoding/json"
	"net/url"
	"regexp"
	"sort"
	"strings"
)

// maxDepth allows for a URL in a tool's arguments, in a request, in a gateway's error, in a log, and two to spare.
const maxDepth = 6

// An escaping is one way to spell characters. It is undone wherever it appears, since a
// secret must also be found in JSON that is cut short and in a URL that stands in prose.
type escaping struct {
	escape *regexp.Regexp
	decode func(escape string) string
}

var (
	jsonEscapes = escaping{
		// A surrogate pair comes first, since it is one character.
		regexp.MustCompile(`\\(?:u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|u[[:xdigit:]]{4}|["\\/bfnrt])`),
		func(escape string) (plain string) {
			_ = json.Unmarshal([]byte(`"`+escape+`"`), &plain) // the pattern has checked it
			return plain
		},
	}
	urlEscapes = escaping{
		regexp.MustCompile(`%[[:xdigit:]]{2}`),
		func(escape string) string {
			plain, _ := url.PathUnescape(escape) // the pattern has checked it
			return plain
		},
	}
)

// findEscaped returns what find matches in s, and in s with its escapings undone in any order, as places in s.
func findEscaped(s string, find func(string) [][]int, depth int, escapings ...escaping) [][]int {
	found := find(s)
	if depth == 0 {
		return found
	}
	for _, e := range escapings {
		plain, shifts := e.undo(s)
		if shifts == nil {
			continue
		}
		for _, at := range findEscaped(plain, find, depth-1, escapings...) {
			found = append(found, []int{shifts.raw(at[0]), shifts.raw(at[1])})
		}
	}
	return found
}

// shifts holds where each escape ends, in the plain text and in the raw one.
type shifts []struct{ plain, raw int }

func (e escaping) undo(s string) (string, shifts) {
	var plain strings.Builder
	var all shifts
	end := 0
	for _, at := range e.escape.FindAllStringIndex(s, -1) {
		plain.WriteString(s[end:at[0]])
		plain.WriteString(e.decode(s[at[0]:at[1]]))
		end = at[1]
		all = append(all, struct{ plain, raw int }{plain.Len(), end})
	}
	return plain.String() + s[end:], all
}

// raw maps a position in the plain text back.
func (all shifts) raw(at int) int {
	before := sort.Search(len(all), func(i int) bool { return all[i].plain > at })
	if before == 0 {
		return at
	}
	last := all[before-1]
	return last.raw + at - last.plain
}
