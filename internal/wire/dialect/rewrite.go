package dialect

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/fumbleprof/fumble/traces"
)

// A blanker deals with a part that its edits left empty, in a way that the API accepts.
type blanker func(body []byte, part traces.Part) ([]byte, error)

// rewriteParts writes each edited part's text at its address.
func rewriteParts(context []traces.Message, body []byte, edits []traces.Edit, blank blanker) (_ []byte, err error) {
	if len(edits) == 0 {
		return body, nil
	}
	after := traces.Apply(context, edits)
	// From the end, so that one removal does not move the next.
	places := slices.Clone(edits)
	slices.SortFunc(places, func(a, b traces.Edit) int { return cmp.Or(b.Message-a.Message, b.Part-a.Part) })
	samePart := func(a, b traces.Edit) bool { return a.Message == b.Message && a.Part == b.Part }
	turns := turnsOf(body)
	var others []traces.Part
	for _, e := range slices.CompactFunc(places, samePart) {
		part := context[e.Message].Parts[e.Part]
		part.Text = after[e.Message].Parts[e.Part].Text
		t, address := turns.find(part.Address)
		if t == nil {
			others = append(others, part)
			continue
		}
		part.Address = address
		if t.edited, err = rewritePart(t.edited, part, blank); err != nil {
			return nil, err
		}
	}
	body = turns.written(body)
	for _, part := range others {
		if body, err = rewritePart(body, part, blank); err != nil {
			return nil, err
		}
	}
	return body, nil
}

func rewritePart(body []byte, part traces.Part, blank blanker) ([]byte, error) {
	switch empty := strings.TrimSpace(part.Text) == ""; {
	case part.Sealed != "":
		return nil, errors.New("the item is in " + part.Sealed)
	case part.Address == "" || !gjson.GetBytes(body, part.Address).Exists():
		return nil, errors.New("the item is in a message that is not in the request")
	case part.Kind == traces.Attachment && !empty:
		return nil, errors.New("an attachment can only be removed")
	case part.Structured && empty:
		return sjson.SetRawBytes(body, part.Address, []byte("{}"))
	case part.Structured && !ValidJSON(part.Text):
		return nil, errors.New("the edit would break a JSON value")
	case part.Structured:
		return sjson.SetRawBytes(body, part.Address, []byte(part.Text))
	case empty:
		return blank(body, part)
	}
	return sjson.SetBytes(body, part.Address, part.Text)
}

// turns are the elements of a request's history. Each is edited by itself, as a list of
// one, since to read and copy the whole request for every edit would take quadratic time.
type turns struct {
	list string
	all  []editedTurn
}

type editedTurn struct {
	gjson.Result
	edited []byte
}

func turnsOf(body []byte) (t turns) {
	for _, list := range []string{"messages", "input", "contents"} {
		if history := gjson.GetBytes(body, list); history.IsArray() {
			for _, element := range history.Array() {
				t.all = append(t.all, editedTurn{Result: element})
			}
			t.list = list
			break
		}
	}
	return t
}

// find returns the turn that an address leads into, or nil, and the address within its edited form.
func (t turns) find(address string) (*editedTurn, string) {
	list, rest, _ := strings.Cut(address, ".")
	index, rest, inside := strings.Cut(rest, ".")
	i, err := strconv.Atoi(index)
	isTurn := list == t.list && err == nil && i < len(t.all)
	if !isTurn || !inside {
		return nil, ""
	}
	if t.all[i].edited == nil {
		t.all[i].edited = []byte("[" + t.all[i].Raw + "]")
	}
	return &t.all[i], "0." + rest
}

func (t turns) written(body []byte) (out []byte) {
	copied := 0
	for _, turn := range t.all {
		if turn.edited != nil {
			out = append(append(out, body[copied:turn.Index]...), turn.edited[1:len(turn.edited)-1]...)
			copied = turn.Index + len(turn.Raw)
		}
	}
	return append(out, body[copied:]...)
}

func parent(address string) string { return address[:max(strings.LastIndexByte(address, '.'), 0)] }

// openAIBlank leaves empty text, which these APIs accept, and never an empty list, which they refuse.
func openAIBlank(body []byte, part traces.Part) ([]byte, error) {
	list := parent(part.Address)
	switch {
	case part.Kind == traces.ToolCall && strings.HasSuffix(part.Address, "arguments"):
		return sjson.SetBytes(body, part.Address, "{}")
	case part.Address == "input":
		return sjson.SetBytes(body, part.Address, filler)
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

// lacksJSONWord reports whether a request to OpenAI is in JSON mode, and does not say so in its messages.
func lacksJSONWord(body []byte) bool {
	found := gjson.GetManyBytes(body, "response_format.type", "text.format.type", "messages", "input")
	inJSONMode := found[0].Str == "json_object" || found[1].Str == "json_object"
	return inJSONMode && !strings.Contains(strings.ToLower(found[2].Raw+found[3].Raw), "json")
}
