package dialect

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/fumbleprof/fumble/traces"
)

// A blanker deals with a part that its edits left empty, in a way that the API accepts.
type blanker func(body []byte, part traces.Part) ([]byte, error)

// rewriteParts writes each edited part's text at its address.
func rewriteParts(context []traces.Message, body []byte, edits []traces.Edit, blank blanker) ([]byte, error) {
	after := traces.Apply(context, edits)
	// From the end, so that one removal does not move the next.
	places := slices.Clone(edits)
	slices.SortFunc(places, func(a, b traces.Edit) int { return cmp.Or(b.Message-a.Message, b.Part-a.Part) })
	samePart := func(a, b traces.Edit) bool { return a.Message == b.Message && a.Part == b.Part }
	for _, e := range slices.CompactFunc(places, samePart) {
		part := context[e.Message].Parts[e.Part]
		part.Text = after[e.Message].Parts[e.Part].Text
		empty := strings.TrimSpace(part.Text) == ""
		var err error
		switch {
		case part.Sealed != "":
			err = errors.New("the item is in " + part.Sealed)
		case part.Address == "" || !gjson.GetBytes(body, part.Address).Exists():
			err = fmt.Errorf("message %d is not in the request", e.Message)
		case part.Kind == traces.Attachment && !empty:
			err = errors.New("an attachment can only be removed")
		case part.Structured && empty:
			body, err = sjson.SetRawBytes(body, part.Address, []byte("{}"))
		case part.Structured && !ValidJSON(part.Text):
			err = errors.New("the edit would break a JSON value")
		case part.Structured:
			body, err = sjson.SetRawBytes(body, part.Address, []byte(part.Text))
		case empty:
			body, err = blank(body, part)
		default:
			body, err = sjson.SetBytes(body, part.Address, part.Text)
		}
		if err != nil {
			return nil, err
		}
	}
	return body, nil
}

func parent(address string) string { return address[:max(strings.LastIndexByte(address, '.'), 0)] }

// openAIBlank leaves empty text, which these APIs accept, and never an empty list, which they refuse.
func openAIBlank(body []byte, part traces.Part) ([]byte, error) {
	list := parent(part.Address)
	switch {
	case part.Kind == traces.ToolCall && strings.HasSuffix(part.Address, "arguments"):
		return sjson.SetBytes(body, part.Address, "{}")
	case part.Kind != traces.Attachment:
		return sjson.SetBytes(body, part.Address, "")
	case len(gjson.GetBytes(body, list).Array()) == 1:
		return sjson.SetBytes(body, list, "")
	}
	return sjson.DeleteBytes(body, part.Address)
}

// filler stands where an API refuses both empty text and an empty turn.
const filler = "."

// dropBlock takes a block out of its list. If that would leave nothing that stands alone, replacement takes its place.
func dropBlock(body []byte, address, replacement string, standsAlone func(gjson.Result) bool) ([]byte, error) {
	if list := gjson.GetBytes(body, parent(address)); list.IsArray() {
		for i, other := range list.Array() {
			if at(parent(address), i) != address && standsAlone(other) {
				return sjson.DeleteBytes(body, address)
			}
		}
	}
	return sjson.SetRawBytes(body, address, []byte(replacement))
}
