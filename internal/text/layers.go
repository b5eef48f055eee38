package text

import (
	"bytes"
	"encoding/json"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxNesting bounds strings within strings. Escaping doubles at each level, so real text stays far below.
const maxNesting = 12

// A Layer is the original text, or the decoded form of a stretch of its parent.
type Layer struct {
	Text   string
	Parent *Layer
	// Node is the parent's string that this layer decodes. It is nil for the original,
	// and for a stretch outside JSON that has escapes or markup.
	Node     *Node
	Values   []*Node // the JSON values in Text, in order
	Children []*Layer

	base   int     // where Text starts in the parent
	from   []int32 // where each byte came from, if any moved
	markup bool    // it decodes markup, and not backslash escapes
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
	// A value without a string, such as [1], does not end a stretch, which may be JSON once it is decoded.
	at := 0
	var bare []*Node
	for _, v := range findValues(l.Text) {
		if !strings.Contains(l.Text[v.Start:v.End], `"`) {
			bare = append(bare, v)
			continue
		}
		l.addStretch(at, v.Start, bare)
		l.Values = append(l.Values, v)
		l.addStrings(v)
		at, bare = v.End, nil
	}
	l.addStretch(at, len(l.Text), bare)
	for _, child := range l.Children {
		child.read(all, nesting+1)
	}
}

func (l *Layer) addStrings(n *Node) {
	if n.Kind == JSONString {
		start, end := n.Inside()
		n.Inner = &Layer{Parent: l, Node: n, base: start}
		n.Inner.Text, n.Inner.from = unescape(l.Text[start:end], start)
		l.Children = append(l.Children, n.Inner)
	}
	for _, child := range n.Children {
		l.addStrings(child)
	}
}

// addStretch gives Text[start:end] a layer if it has anything to decode. If not, its values are l's.
func (l *Layer) addStretch(start, end int, values []*Node) {
	s := l.Text[start:end]
	child := Layer{Parent: l, base: start, markup: true}
	child.Text, child.from = decode(s, start, markupAt)
	if child.from == nil {
		child.Text, child.from = unescape(s, start)
		child.markup = false
	}
	if child.from == nil {
		l.Values = append(l.Values, values...)
		return
	}
	l.Children = append(l.Children, new(child))
}

// Plain returns the layer that has all of l's text with its escapes and markup decoded. That is l if it has none.
func (l *Layer) Plain() *Layer {
	for len(l.Children) == 1 && len(l.Values) == 0 {
		l = l.Children[0]
	}
	return l
}

// InString returns the nearest layer from l outwards that decodes a JSON string, or nil.
func (l *Layer) InString() *Layer {
	for l != nil && l.Node == nil {
		l = l.Parent
	}
	return l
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
			end, _ = stringEnd(l.Text[:n.End], i)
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
		if l.markup {
			continue
		}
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
	kept := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if c := text[i]; isLetter(c|0x20) || isDigit(c) {
			kept = append(kept, c)
		} else if c >= utf8.RuneSelf {
			r, width := utf8.DecodeRuneInString(text[i:])
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				kept = append(kept, text[i:i+width]...)
			}
			i += width - 1
		}
	}
	return string(kept)
}
