package text

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/lazy"
)

// Neither takes letters of scripts without spaces, which run into it.
var (
	webAddress = lazy.Regexp(`\bhttps?://[\w\[][^\s<>"'\x60\\|{}\x{0e00}-\x{10ffff}]*`)
	// filePath may be more: a date, a fraction or "and/or".
	filePath = lazy.Regexp(`\b[A-Za-z]:(?:\\` + pathStep + `)+|~?/?(?:` + pathStep + `/)+(?:` + pathStep + `)?|~?/` + pathStep)
	// quotedPath may have spaces in it.
	quotedPath = lazy.Regexp(`^["'\x60]((?:~?/|[A-Za-z]:\\)[^"'\x60\n,;:]{1,250}\.[A-Za-z]\w{0,9})["'\x60]`)
	extension  = lazy.Regexp(`\.[A-Za-z]\w{0,9}$`)
)

// A pathStep may be in brackets, as a web framework's routes are.
const pathStep = `(?:[\w.+\x{c0}-\x{dff}-]+|\[[\w.-]+\]|\([\w-]+\)\B)`

// URLs returns the web addresses in s, without the punctuation of the prose around them.
func URLs(s string) (found []Span) {
	if !strings.Contains(s, "://") {
		return nil
	}
	for _, at := range webAddress().FindAllStringIndex(s, -1) {
		address, _, _ := strings.Cut(s[at[0]:at[1]], "](") // a Markdown link whose text is its address
		for {
			address = strings.TrimRight(address, ".,;:!?*")
			last := address[len(address)-1:]
			opening := map[string]string{")": "(", "]": "["}[last]
			if opening == "" || strings.Count(address, opening) >= strings.Count(address, last) {
				break
			}
			address = address[:len(address)-1]
		}
		found = append(found, Span{at[0], at[0] + len(address)})
	}
	return found
}

// Paths returns the paths in s that have a folder, and that show by their start or their end that they are paths.
func Paths(s string) (found []Span) {
	if !strings.ContainsAny(s, `/\`) {
		return nil
	}
	addresses := URLs(s)
	for _, at := range filePath().FindAllStringIndex(s, -1) {
		if len(found) > 0 && at[0] < found[len(found)-1].End {
			continue
		}
		if quoted := quotedPath().FindStringSubmatch(s[max(0, at[0]-1):]); quoted != nil && at[0] > 0 {
			found = append(found, Span{at[0], at[0] + len(quoted[1])})
			continue
		}
		path := strings.TrimRight(s[at[0]:at[1]], ".")
		place := Span{at[0], at[0] + len(path)}
		isRooted := slices.ContainsFunc([]string{"./", "../", "~/"}, func(root string) bool { return strings.HasPrefix(path, root) }) ||
			strings.HasPrefix(path, "/") && strings.Count(path, "/") > 1 || strings.Contains(path, `:\`)
		// This is a closing tag, or the rest of an address.
		isInOther := strings.HasSuffix(s[:at[0]], "/") || strings.HasSuffix(s[:at[0]], "<") ||
			slices.ContainsFunc(addresses, func(address Span) bool { return address.Start <= at[0] && at[0] < address.End })
		hasName := len(Squeeze(path)) > 1
		if (isRooted || extension().MatchString(path)) && hasName && !isInOther {
			found = append(found, place)
		}
	}
	return found
}
