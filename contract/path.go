package contract

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/fumbleprof/fumble/internal/text"
)

func compilePath(expression string) (*jsonpath.Path, error) {
	path, err := jsonpath.Parse(expression)
	if err != nil {
		return nil, fmt.Errorf("%w; write a JSONPath such as $.to or $.plan.steps[0]", err)
	}
	return path, nil
}

func pathRule(path *jsonpath.Path, equals json.RawMessage) rule {
	var want any
	_ = json.Unmarshal(equals, &want) // nil without `equals`
	return func(l *layer) []hit {
		var hits []hit
		for _, root := range l.Values {
			var document any
			if json.Unmarshal([]byte(l.Text[root.Start:root.End]), &document) != nil {
				continue
			}
			for _, found := range path.SelectLocated(document) {
				holds := !isEmpty(found.Node)
				if equals != nil {
					holds = sameValue(found.Node, want)
				}
				if n := nodeAt(root, found.Path); holds && n != nil {
					hits = append(hits, hit{start: n.Start, end: n.End})
				}
			}
		}
		return hits
	}
}

func nodeAt(n *text.Node, path spec.NormalizedPath) *text.Node {
	for _, step := range path {
		switch step := step.(type) {
		case spec.Name:
			n = n.Member(string(step))
		case spec.Index:
			n = n.Children[step]
		}
		if n == nil {
			return nil
		}
	}
	return n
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

// sameValue also takes "4200" for 4200, since a case's values are all text.
func sameValue(got, want any) bool {
	if reflect.DeepEqual(got, want) {
		return true
	}
	text, isText := want.(string)
	if other, both := got.(string); both == isText {
		return false
	} else if both {
		text, got = other, want
	}
	var decoded any
	return json.Unmarshal([]byte(text), &decoded) == nil && reflect.DeepEqual(decoded, got)
}
