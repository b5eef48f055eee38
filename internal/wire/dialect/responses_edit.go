package dialect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/fumbleprof/fumble/traces"
)

// Rewrite writes the history into the request, so that it can be edited. From then on the server's
// copy is not what the client means by it, so every request that builds on it is expanded too.
func (r responses) Rewrite(call *traces.Call, body []byte, edits []traces.Edit) (_ []byte, err error) {
	q := r.requests[call]
	if q == nil || len(edits) == 0 && !q.earlier.diverged {
		return body, nil
	}
	if q.expandable() {
		if body, err = q.expand(body); err != nil {
			return nil, err
		}
	}
	if body, err = rewriteParts(call.Context, body, edits, openAIBlank); err != nil {
		return nil, err
	}
	q.earlier.diverged = true
	for _, e := range edits {
		if body, err = disown(body, call.Context[e.Message].ID); err != nil {
			return nil, err
		}
	}
	return body, nil
}

func (q *request) expand(body []byte) (_ []byte, err error) {
	var items []string
	for _, item := range slices.Concat(q.earlier.items, q.input) {
		items = append(items, item.Raw)
	}
	for _, key := range []string{"previous_response_id", "conversation"} {
		if body, err = sjson.DeleteBytes(body, key); err != nil {
			return nil, err
		}
	}
	return sjson.SetRawBytes(body, "input", []byte("["+strings.Join(items, ",")+"]"))
}

// disown takes the id off an edited item, or the server might use its stored copy. The server pairs reasoning
// with the output that it came with by their ids, and reasoning needs its own. So such a turn goes without both.
func disown(body []byte, id string) (_ []byte, err error) {
	if id == "" {
		return body, nil
	}
	items := gjson.GetBytes(body, "input").Array()
	edited := slices.IndexFunc(items, func(item gjson.Result) bool { return item.Get("id").Str == id })
	if edited < 0 {
		return body, nil
	}
	first, last := edited, edited
	for first > 0 && isOutput(items[first]) && isOutput(items[first-1]) {
		first--
	}
	for last+1 < len(items) && isOutput(items[last]) && isOutput(items[last+1]) {
		last++
	}
	if !slices.ContainsFunc(items[first:edited], isReasoning) {
		first, last = edited, edited
	}
	for i := last; i >= first && err == nil; i-- {
		switch kind := items[i].Get("type").Str; {
		case isReasoning(items[i]):
			body, err = sjson.DeleteBytes(body, at("input", i))
		case items[i].Get("role").Exists() || slices.Contains(validWithoutID, kind):
			body, err = sjson.DeleteBytes(body, at("input", i, "id"))
		default:
			err = fmt.Errorf("the item is in a turn with a %.40s, which the API takes only unchanged", kind)
		}
	}
	return body, err
}

var validWithoutID = []string{"function_call", "function_call_output", "custom_tool_call", "custom_tool_call_output"}

func isReasoning(item gjson.Result) bool { return item.Get("type").Str == "reasoning" }

// isOutput reports whether the model wrote the item.
func isOutput(item gjson.Result) bool {
	return item.Get("role").Str == "assistant" || isReasoning(item) || strings.HasSuffix(item.Get("type").Str, "_call")
}
