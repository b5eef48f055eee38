package text

import (
	"encoding/json"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxDepth bounds the work on text such as a long run of "[". Deeper values are read as prose.
const maxDepth = 256

// NodeKind is the type of a JSON value.
type NodeKind byte

// The kinds of value.
const (
	JSONObject NodeKind = iota
	JSONArray
	JSONString
	JSONNumber
	JSONLiteral
)

// A Node is a JSON value and its place in a layer's text. The standard decoder
// gives no places and cannot start in the middle of prose.
type Node struct {
	Kind       NodeKind
	Start, End int
	// Key is the member's name, and MemberStart where it begins. In an array that is Start.
	Key         string
	MemberStart int
	Parent      *Node
	Children    []*Node
	Inner       *Layer // a string's decoded text
}

// Member returns the object's member of that name, or nil.
func (n *Node) Member(key string) *Node {
	for i := len(n.Children) - 1; i >= 0 && n.Kind == JSONObject; i-- {
		if n.Children[i].Key == key {
			return n.Children[i]
		}
	}
	return nil
}

// parse reads the value that starts at text[i], or returns nil.
func parse(text string, i, depth int) *Node {
	if i >= len(text) || depth > maxDepth {
		return nil
	}
	n := &Node{Start: i, MemberStart: i}
	switch text[i] {
	case '{':
		return parseChildren(text, n, '}', depth)
	case '[':
		n.Kind = JSONArray
		return parseChildren(text, n, ']', depth)
	case '"':
		n.Kind, n.End = JSONString, stringEnd(text, i)
		if n.End < 0 {
			return nil
		}
		return n
	}
	n.End = i
	for n.End < len(text) && !strings.ContainsRune(",:[]{}\" \t\r\n", rune(text[n.End])) {
		n.End++
	}
	switch word := text[i:n.End]; {
	case word == "true" || word == "false" || word == "null":
		n.Kind = JSONLiteral
	case json.Valid([]byte(word)):
		n.Kind = JSONNumber
	default:
		return nil
	}
	return n
}

func parseChildren(text string, n *Node, closer byte, depth int) *Node {
	i := skipSpace(text, n.Start+1)
	for i < len(text) && (text[i] != closer || len(n.Children) > 0) {
		start, key := i, ""
		if n.Kind == JSONObject {
			end := stringEnd(text, i)
			if end < 0 {
				return nil
			}
			key, _ = unescape(text[i+1:end-1], 0)
			if i = skipSpace(text, end); i >= len(text) || text[i] != ':' {
				return nil
			}
			i = skipSpace(text, i+1)
		}
		child := parse(text, i, depth+1)
		if child == nil {
			return nil
		}
		child.Key, child.MemberStart, child.Parent = key, start, n
		n.Children = append(n.Children, child)
		if i = skipSpace(text, child.End); i >= len(text) || text[i] != ',' {
			break
		}
		i = skipSpace(text, i+1)
	}
	if i >= len(text) || text[i] != closer {
		return nil
	}
	n.End = i + 1
	return n
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }

func skipSpace(text string, i int) int {
	for i < len(text) && isSpace(text[i]) {
		i++
	}
	return i
}

// stringEnd returns the index after the string that opens at i, or -1.
func stringEnd(text string, i int) int {
	if text[i] != '"' {
		return -1
	}
	for i++; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return -1
}

// unescape decodes backslash escapes and keeps any that it does not know. It also
// returns where each decoded byte came from, counted from base, or nil if none moved.
func unescape(s string, base int) (string, []int32) {
	if !strings.Contains(s, `\`) {
		return s, nil
	}
	out, from := make([]byte, 0, len(s)), make([]int32, 0, len(s)+1)
	for i := 0; i < len(s); {
		r, width := escapeAt(s[i:])
		if width == 0 {
			out, width = append(out, s[i]), 1
		} else {
			out = utf8.AppendRune(out, r)
		}
		for len(from) < len(out) {
			from = append(from, int32(base+i))
		}
		i += width
	}
	return string(out), append(from, int32(base+len(s)))
}

func escapeAt(s string) (rune, int) {
	if len(s) < 2 || s[0] != '\\' {
		return 0, 0
	}
	if i := strings.IndexByte(`"\/bfnrt'`, s[1]); i >= 0 {
		return rune("\"\\/\b\f\n\r\t'"[i]), 2
	}
	r, ok := codeUnit(s)
	if !ok {
		return 0, 0
	}
	if low, ok := codeUnit(s[6:]); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
		return utf16.DecodeRune(r, low), 12
	}
	return r, 6
}

func codeUnit(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	var r rune
	for _, c := range []byte(s[2:6]) {
		digit := strings.IndexByte("0123456789abcdef", c|0x20)
		if digit < 0 || c < '0' {
			return 0, false
		}
		r = r<<4 | rune(digit)
	}
	return r, true
}
