package dialect

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/fumbleprof/fumble/traces"
)

func (b bedrock) converseRewrite(call *traces.Call, body []byte, edits []traces.Edit) ([]byte, error) {
	edited, err := rewriteParts(call.Context, body, edits, converseBlank)
	if err != nil || len(edits) == 0 {
		return edited, err
	}
	if b.claude.unbindsThinking(gjson.ParseBytes(body), gjson.ParseBytes(edited), converseHistory) {
		return nil, errUnbindsThinking
	}
	changesSource := func(e traces.Edit) bool {
		address := call.Context[e.Message].Parts[e.Part].Address
		isDocument := gjson.GetBytes(body, at(address, "document")).Exists()
		return isDocument || strings.Contains(address, ".document.") || strings.Contains(address, ".searchResult.")
	}
	isCited := gjson.GetBytes(body, "messages.#.content.#.citationsContent|@flatten|0").Exists()
	if isCited && slices.ContainsFunc(edits, changesSource) {
		return nil, errors.New("the item is in a source that a reply cites, and citations have a copy of it")
	}
	return withTrimmedPrefill(edited)
}

// converseBlank keeps a block of text in its place, since documents, cache points and reasoning each need one beside them.
func converseBlank(body []byte, part traces.Part) ([]byte, error) {
	if part.Kind != traces.Attachment {
		return sjson.SetBytes(body, part.Address, filler)
	}
	isCached := gjson.GetBytes(body, at(parent(part.Address), "#(cachePoint)")).Exists()
	isText := func(other gjson.Result) bool { return !isCached && other.Get("text").Exists() }
	return dropBlock(body, part.Address, `{"text":"`+filler+`"}`, isText)
}
