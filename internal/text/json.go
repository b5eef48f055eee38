package text

import (
	"encoding/json"
	"strings"

	"github.com/fumbleprof/fumble/internal/lazy"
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
	Kind NodeKind
	// Cut says that the text lacks the value's end or, for an object, its start.
	Cut bool
	// Nested says that it has no Parent only because the start of the JSON that it is in is cut off.
	Nested     bool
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

// Inside returns the place of what is between a string's quotes, or between the brackets of an object or array.
func (n *Node) Inside() (start, end int) {
	switch {
	case !n.Cut:
		return n.Start + 1, n.End - 1
	case len(n.Children) > 0 && n.Children[0].MemberStart == n.Start:
		return n.Start, n.End - 1
	}
	return n.Start + 1, n.End
}

// findValues returns the JSON in a text, which may have prose around it. Tools
// shorten long results, so a value that is cut is read as far as it goes.
func findValues(text string) []*Node {
	first := skipSpace(text, 0)
	if strings.HasPrefix(text[first:], `"`) {
		if n := parse(text, first, 0); !n.Cut && skipSpace(text, n.End) == len(text) {
			return []*Node{n}
		}
	}
	var values []*Node
	tried := 0 // no key before this starts the end of an object
	open := 0  // brackets of the prose
	for i := 0; i < len(text); i++ {
		for i < len(text)-1 && !isStructure[text[i]] {
			i++
		}
		var n *Node
		switch {
		case text[i] == '{' || text[i] == '[':
			n = parse(text, i, 0)
			if n.Cut && !showsJSON(text[i:n.End]) {
				n, open = nil, open+1
			}
		case text[i] == '}' || text[i] == ']':
			open = max(open-1, 0)
		case text[i] == '"' && i >= tried && (i == 0 || text[i-1] != '\\'):
			n, tried = parseTail(text, i)
		}
		if n != nil {
			rest := text[skipSpace(text, n.End):]
			opensText := i == first // then nothing was cut before it, and a model closed it twice
			n.Nested = open == 0 && !opensText && restOfJSON().MatchString(rest[:min(len(rest), longestOpening)])
			values, i = append(values, n), n.End-1
		}
	}
	for i := len(values) - 2; i >= 0; i-- {
		sibling := values[i+1].Nested && strings.TrimSpace(text[values[i].End:values[i+1].Start]) == ","
		values[i].Nested = values[i].Nested || sibling
	}
	return values
}

var isStructure = [256]bool{'{': true, '[': true, '}': true, ']': true, '"': true}

// restOfJSON is a closing bracket, or a further member.
var restOfJSON = lazy.Regexp(`^(?:[]}]|,\s*"[^"]*"\s*:)`)

// showsJSON tells the start of a value from a bracket in prose: it has a key, or a string and more.
func showsJSON(s string) bool { return strings.Contains(s, `":`) || strings.Contains(s, `",`) }

// parseTail reads the last members of an object whose start is cut off, from the key at text[i]. It also
// returns how far it looked. An object that is plainly inside another is left, or paths into it would be wrong.
func parseTail(text string, i int) (*Node, int) {
	n := &Node{Cut: true, Start: i, MemberStart: i}
	closed := n.parseChildren(text, i, '}', 0)
	if !closed || endsValue(text, n.End) {
		return nil, n.End
	}
	return n, n.End
}

// parse reads the value that starts at text[i], or returns nil.
func parse(text string, i, depth int) *Node {
	if i >= len(text) || depth > maxDepth {
		return nil
	}
	n := &Node{Start: i, MemberStart: i}
	var closed bool
	switch text[i] {
	case '{':
		closed = n.parseChildren(text, i+1, '}', depth)
	case '[':
		n.Kind = JSONArray
		closed = n.parseChildren(text, i+1, ']', depth)
	case '"':
		n.Kind = JSONString
		n.End, closed = stringEnd(text, i)
		// With no comma or bracket after it, the closing quote may be the prose's that follows a cut.
		if line := strings.IndexByte(text[i:n.End], '\n'); line >= 0 && depth > 0 && !endsValue(text, n.End) {
			n.End, closed = i+line, false
		}
	default:
		if !n.parseWord(text) {
			return nil
		}
		closed = n.Kind == JSONLiteral || endsValue(text, n.End) // a number may have lost digits
	}
	n.Cut = !closed
	return n
}

func endsValue(text string, i int) bool {
	i = skipSpace(text, i)
	return i < len(text) && strings.Contains(",]}", text[i:i+1])
}

// parseWord reads a number or a literal. Python's count too, since models write them in what is otherwise JSON.
func (n *Node) parseWord(text string) bool {
	n.End = n.Start
	for n.End < len(text) && !strings.ContainsRune(",:[]{}\" \t\r\n", rune(text[n.End])) {
		n.End++
	}
	word := strings.TrimRight(text[n.Start:n.End], ".…")
	n.End, n.Kind = n.Start+len(word), JSONNumber
	switch word {
	case "true", "false", "null", "True", "False", "None":
		n.Kind = JSONLiteral
		return true
	}
	return json.Valid([]byte(word))
}

// parseChildren reads the members from text[i] on, and reports whether it came to the closing bracket.
// If not, n ends where its first unreadable member starts.
func (n *Node) parseChildren(text string, i int, closer byte, depth int) (closed bool) {
	for more := true; ; {
		n.End, i = i, skipSpace(text, i)
		if i < len(text) && text[i] == closer {
			n.End = i + 1
			return true
		}
		if !more {
			return false
		}
		child := n.parseChild(text, i, depth+1)
		if child == nil {
			return false
		}
		n.Children = append(n.Children, child)
		next := skipSpace(text, child.End)
		i, more = child.End, !child.Cut && strings.HasPrefix(text[next:], ",")
		if more {
			i = skipSpace(text, next+1)
		}
	}
}

func (n *Node) parseChild(text string, start, depth int) *Node {
	i, key := start, ""
	if n.Kind == JSONObject {
		if !strings.HasPrefix(text[i:], `"`) {
			return nil
		}
		end, _ := stringEnd(text, i)
		i = skipSpace(text, end)
		if !strings.HasPrefix(text[i:], ":") {
			return nil
		}
		key, _ = unescape(text[start+1:end-1], 0)
		i = skipSpace(text, i+1)
	}
	child := parse(text, i, depth)
	if child != nil {
		child.Key, child.MemberStart, child.Parent = key, start, n
	}
	return child
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }

func skipSpace(text string, i int) int {
	for i < len(text) && isSpace(text[i]) {
		i++
	}
	return i
}

// stringEnd returns the index after the string that opens at i, or the end of the text if it is not closed.
func stringEnd(text string, i int) (end int, closed bool) {
	for i++; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1, true
		}
	}
	return len(text), false
}
