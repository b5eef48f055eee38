package text

import (
	"net/url"
	"strings"
)

// mostDecodings allows for a URL in a tool's arguments, in a request, in a gateway's error, in a log, and two to spare.
const mostDecodings = 6

// A spelling is one way to write characters as codes.
type spelling struct {
	signs  string // a text with none of these has no such code
	codeAt func(s string, i int) code
}

var spellings = []spelling{{`\`, escapeAt}, {"%", percentAt}, {"+", plusAt}, {"&\\\x1b", markupAt}}

// A Match is a place in a text, and how it reads once it is decoded.
type Match struct {
	Span
	Text string
}

// Search returns what find matches in s, and in s with its backslash escapes, URL escapes and markup undone in any
// order, as places in s. Unlike Layers it asks for no structure, so it sees into a URL in prose and into JSON's keys.
func Search(s string, find func(string) []Span) []Match {
	return search(s, find, mostDecodings, map[string]int{})
}

// Different orders mostly lead to the same text, so searched has how many decodings were left when each was read.
func search(s string, find func(string) []Span, left int, searched map[string]int) (found []Match) {
	if before, ok := searched[s]; ok && before >= left {
		return nil
	}
	searched[s] = left
	for _, at := range find(s) {
		found = append(found, Match{at, at.Of(s)})
	}
	for _, way := range spellings {
		// Looking for each sign alone is many times as fast as strings.ContainsAny.
		if left == 0 || !strings.ContainsFunc(way.signs, func(sign rune) bool { return strings.ContainsRune(s, sign) }) {
			continue
		}
		if plain, from := decode(s, 0, way.codeAt); from != nil {
			for _, at := range search(plain, find, left-1, searched) {
				found = append(found, Match{Span{int(from[at.Start]), int(from[at.End])}, at.Text})
			}
		}
	}
	return found
}

func percentAt(s string, i int) code {
	const width = len("%20")
	if s[i] != '%' || i+width > len(s) {
		return code{}
	}
	plain, err := url.PathUnescape(s[i : i+width])
	if err != nil {
		return code{}
	}
	return code{text: plain, width: width}
}

// plusAt reads a space as a URL's query spells it.
func plusAt(s string, i int) code {
	if s[i] != '+' {
		return code{}
	}
	return code{text: " ", width: 1}
}
