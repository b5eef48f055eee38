// Package text parses what agents write. It decodes text that holds JSON, whose strings may hold JSON in
// turn, and maps every decoded position back to the original bytes. A change
// made through that map leaves each level valid.
package text

import (
	"bytes"
	"encoding/json"
	"sort"
	"strings"
	"unicode"
)

// maxNesting bounds strings within strings. Escaping doubles at each level, so real text stays far below.
const maxNesting = 12

// A Layer is the original text, or the decoded form of a stretch of its parent.
type Layer struct {
	Text   string
	Parent *Layer
	// Node is the parent's string that this layer decodes. It is nil for the original,
	// and for escapes that stand outside valid JSON, as in a value that was cut off.
	Node     *Node
	Values   []*Node // the JSON values in Text, in order
	Children []*Layer

	base int     // where Text starts in the parent
	from []int32 // where each byte came from, if any was escaped
}

// Layers returns the text's layers, each before those that it holds.
func Layers(text string) []*Layer {
	var all []*Layer
	(&Layer{Text: text}).read(&all, 0)
	return all
}

func (l *Layer) read(all *[]*Layer, nesting int) {
	*all = append(*all, l)
	if nesting == maxNesting {
		return
	}
	l.findValues()
	at := 0
	for _, v := range l.Values {
		l.addLoose(at, v.Start)
		l.addStrings(v)
		at = v.End
	}
	l.addLoose(at, len(l.Text))
	for _, child := range l.Children {
		child.read(all, nesting+1)
	}
}

func (l *Layer) findValues() {
	text := l.Text
	if i := skipSpace(text, 0); i < len(text) && text[i] == '"' {
		if n := parse(text, i, 0); n != nil && skipSpace(text, n.End) == len(text) {
			l.Values = []*Node{n}
			return
		}
	}
	for i := 0; i < len(text); {
		next := strings.IndexAny(text[i:], "{[")
		if next < 0 {
			return
		}
		if n := parse(text, i+next, 0); n != nil {
			l.Values = append(l.Values, n)
			i = n.End
		} else {
			i += next + 1
		}
	}
}

func (l *Layer) addStrings(n *Node) {
	if n.Kind == JSONString {
		n.Inner = &Layer{Parent: l, Node: n, base: n.Start + 1}
		n.Inner.Text, n.Inner.from = unescape(l.Text[n.Start+1:n.End-1], n.Start+1)
		l.Children = append(l.Children, n.Inner)
	}
	for _, child := range n.Children {
		l.addStrings(child)
	}
}

func (l *Layer) addLoose(start, end int) {
	if text, from := unescape(l.Text[start:end], start); len(text) < end-start {
		l.Children = append(l.Children, &Layer{Text: text, Parent: l, base: start, from: from})
	}
}

func (l *Layer) inParent(i int) int {
	if l.from == nil {
		return l.base + i
	}
	return int(l.from[i])
}

// Raw maps a position in the layer to the original text.
func (l *Layer) Raw(i int) int {
	for ; l.Parent != nil; l = l.Parent {
		i = l.inParent(i)
	}
	return i
}

// Local maps a position in the original text to the layer, or to its nearest end.
func (l *Layer) Local(raw int) int {
	return sort.Search(len(l.Text), func(i int) bool { return l.Raw(i) >= raw })
}

// Within returns the child layer that holds all of Text[start:end], or nil.
func (l *Layer) Within(start, end int) *Layer {
	i := sort.Search(len(l.Children), func(i int) bool { return l.Children[i].base > start })
	if i > 0 {
		if child := l.Children[i-1]; end <= child.inParent(len(child.Text)) {
			return child
		}
	}
	return nil
}

// Deepest returns the innermost layer under l that holds the original text's
// bytes [start, end), and their place in it.
func (l *Layer) Deepest(start, end int) (inner *Layer, from, to int) {
	for {
		from, to = l.Local(start), l.Local(end)
		child := l.Within(from, to)
		if child == nil {
			return l, from, to
		}
		l = child
	}
}

// NodeAt returns the smallest JSON value that, with its key, holds Text[start:end], or nil.
func (l *Layer) NodeAt(start, end int) *Node {
	var found *Node
	for nodes := l.Values; ; nodes = found.Children {
		i := sort.Search(len(nodes), func(i int) bool { return nodes[i].MemberStart > start })
		if i == 0 || nodes[i-1].End < end {
			return found
		}
		found = nodes[i-1]
	}
}

// Compact returns a value without white space, and where each of its bytes is in Text.
func (l *Layer) Compact(n *Node) (string, []int32) {
	var out []byte
	var from []int32
	for i := n.Start; i < n.End; {
		end := i + 1
		if l.Text[i] == '"' {
			end = stringEnd(l.Text, i)
		}
		if isSpace(l.Text[i]) {
			i++
		}
		for ; i < end; i++ {
			out, from = append(out, l.Text[i]), append(from, int32(i))
		}
	}
	return string(out), from
}

// Escape returns what to write in the original text so that this layer reads s.
func (l *Layer) Escape(s string) string {
	for ; l.Parent != nil; l = l.Parent {
		var quoted bytes.Buffer
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(s) // a string always encodes
		s = quoted.String()[1 : quoted.Len()-2]
	}
	return s
}

// Squeeze keeps letters and digits, which reformatting does not change.
func Squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, text)
}
