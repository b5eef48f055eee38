package contract

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/text"
)

// Why a path may or may not have found its value.
const (
	doubtCut    = "the JSON is cut short at the value"
	doubtNested = "the JSON's start is cut off, so the value's path is not known"
	doubtLong   = "a filter cannot tell such long numbers apart; compare them with `equals`"
)

// longNumber is one that a filter, which compares floats, may take for its neighbour.
var longNumber = lazy.Regexp(`\d{16,}`)

func compilePath(expression string) (*jsonpath.Path, error) {
	path, err := jsonpath.Parse(expression)
	if err != nil {
		return nil, fmt.Errorf("%w; write a JSONPath such as $.to or $.plan.steps[0]", err)
	}
	return path, nil
}

func pathRule(path *jsonpath.Path, expression string, equals json.RawMessage) rule {
	want := decoded(equals) // nil without `equals`
	fromEnd, long := strings.Contains(path.String(), "[-"), longNumber().FindString(expression)
	filter := slices.IndexFunc(path.Query().Segments(), hasFilter)
	return func(l *layer) []hit {
		var hits []hit
		for _, root := range l.Values {
			for _, found := range path.SelectLocated(valueOf(l.Layer, root)) {
				n := nodeAt(root, found.Path)
				holds, sure := !isEmpty(found.Node), !n.Cut || n.Children != nil
				if equals != nil {
					holds, sure = sameValue(found.Node, want) || n.Cut && startsWith(found.Node, want), !n.Cut
				}
				if !holds {
					continue
				}
				h := hit{start: n.Start, end: n.End}
				switch {
				case root.Nested:
					h.doubt = doubtNested
				case !sure, fromEnd && inCutArray(n):
					h.doubt = doubtCut
				case filter >= 0:
					h.doubt = filterDoubt(l, nodeAt(root, found.Path[:filter+1]), long)
				}
				hits = append(hits, h)
			}
		}
		return hits
	}
}

func hasFilter(segment *spec.Segment) bool {
	return slices.ContainsFunc(segment.Selectors(), func(s spec.Selector) bool {
		_, is := s.(*spec.FilterSelector)
		return is
	})
}

// filterDoubt says why a filter may have been wrong to pass a value. Long is a long number in the filter, if any.
func filterDoubt(l *layer, passed *text.Node, long string) string {
	switch {
	case passed.Cut:
		return doubtCut
	case !strings.Contains(l.Text[passed.Start:passed.End], long):
		return doubtLong
	}
	return ""
}

// decoded keeps numbers as they are written, since a float64 takes ids of 17 digits and more to be the same.
func decoded(data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // nil if it is not JSON
	return value
}

// valueOf is decoded for a node, which may be cut short.
func valueOf(l *text.Layer, n *text.Node) any {
	switch n.Kind {
	case text.JSONObject:
		members := make(map[string]any, len(n.Children))
		for _, child := range n.Children {
			members[child.Key] = valueOf(l, child)
		}
		return members
	case text.JSONArray:
		elements := make([]any, len(n.Children))
		for i, child := range n.Children {
			elements[i] = valueOf(l, child)
		}
		return elements
	case text.JSONString:
		return n.Inner.Text
	case text.JSONNumber:
		return json.Number(l.Text[n.Start:n.End])
	}
	return literals[strings.ToLower(l.Text[n.Start:n.End])]
}

var literals = map[string]any{"true": true, "false": false}

func nodeAt(n *text.Node, path spec.NormalizedPath) *text.Node {
	for _, step := range path {
		switch step := step.(type) {
		case spec.Name:
			n = n.Member(string(step))
		case spec.Index:
			n = n.Children[step]
		}
	}
	return n
}

func inCutArray(n *text.Node) bool {
	return n.Parent != nil && (n.Parent.Kind == text.JSONArray && n.Parent.Cut || inCutArray(n.Parent))
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case string:
		return strings.TrimSpace(value) == ""
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return value == nil
}

// startsWith reports whether a string that was cut has all of want, before whatever marks the cut.
func startsWith(got, want any) bool {
	gotText, _ := got.(string)
	wantText, isText := want.(string)
	return isText && strings.HasPrefix(gotText, wantText)
}

// sameValue also takes "4200" or "4,200" for 4200, since a case's values are all text.
func sameValue(got, want any) bool {
	gotText, gotIsText := got.(string)
	wantText, wantIsText := want.(string)
	switch {
	case gotIsText && !wantIsText:
		return spells(gotText, want)
	case wantIsText && !gotIsText:
		return spells(wantText, got)
	}
	return equal(got, want)
}

func spells(s string, value any) bool {
	if truth, ok := literals[strings.ToLower(s)]; ok {
		return truth == value
	}
	if json.Valid([]byte(s)) {
		return equal(decoded([]byte(s)), value)
	}
	tokens := text.Tokens(plain(s))
	return len(tokens) == 1 && tokens[0].Kind == text.Number && equal(json.Number(tokens[0].Text), value)
}

// equal compares numbers exactly and by value, and strings as a person would see them.
func equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case string:
		b, ok := b.(string)
		return ok && (a == b || plain(a) == plain(b))
	case json.Number:
		b, ok := b.(json.Number)
		return ok && (a == b || sameNumber(a, b))
	}
	return a == b
}

func sameNumber(a, b json.Number) bool {
	// Floats settle nearly every pair, and refuse an exponent whose exact value would be huge.
	x, errX := a.Float64()
	y, errY := b.Float64()
	if errX != nil || errY != nil || x != y {
		return false
	}
	if x == 0 {
		return true
	}
	exactX, okX := new(big.Rat).SetString(string(a))
	exactY, okY := new(big.Rat).SetString(string(b))
	return okX && okY && exactX.Cmp(exactY) == 0
}

// plain returns s with its escapes and markup decoded.
func plain(s string) string { return text.Layers(s)[0].Plain().Text }
