package text

import (
	"slices"
	"strings"
)

// Stretches calls record with each JSON value of the layer that stands by itself, and prose with the text
// around them, in the layer that has it decoded. "[1]" and "[]" are part of their sentence.
func (l *Layer) Stretches(prose func(*Prose, Span), record func(*Layer, *Node)) {
	at := 0
	var parsed *Prose // most layers of JSON have no prose
	upTo := func(end int) {
		switch decoded := l.Within(at, end); {
		case decoded != nil && decoded.Node == nil:
			decoded.Stretches(prose, record)
		case at < end:
			if parsed == nil {
				parsed = Parse(l)
			}
			prose(parsed, Span{at, end})
		}
	}
	escaped := slices.ContainsFunc(l.Children, func(child *Layer) bool { return child.Node == nil })
	for _, v := range l.Values {
		if escaped || v.Kind == JSONString || strings.Contains(l.Text[v.Start:v.End], `"`) {
			upTo(v.Start)
			record(l, v)
			at = v.End
		}
	}
	upTo(len(l.Text))
}

// Short returns a JSON value as text, if it is short enough to be read with its key: not prose, and not more JSON.
func (l *Layer) Short(n *Node) (string, bool) {
	const mostBytes, mostWords = 200, 5
	switch n.Kind {
	case JSONArray, JSONObject:
		return "empty", len(n.Children) == 0
	case JSONString:
		inner := n.Inner.Plain()
		long := len(inner.Text) > mostBytes || strings.Count(inner.Text, " ") >= mostWords
		punctuated := strings.ContainsAny(inner.Text, "\n?") || strings.Contains(inner.Text, ". ")
		return inner.Text, !long && !punctuated && len(inner.Values) == 0
	}
	return l.Text[n.Start:n.End], true
}
