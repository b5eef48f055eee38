package strict

import (
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

func (r *rules) converse(request gjson.Result) {
	r.converseBlocks(request.Get("system"))
	r.refuse(request.Get("system").Exists() && !request.Get("system").IsArray(), "the system prompt is no list")
	messages := request.Get("messages").Array()
	for i, m := range messages {
		content, isReply := m.Get("content"), m.Get("role").Str == "assistant"
		r.converseBlocks(content)
		r.refuse(isReply != (i%2 == 1), "the user must speak first, and the roles take turns")
		r.refuse(!content.Get("0").Exists(), "a turn is empty")
		r.refuse(content.Get("#(document)").Exists() && !content.Get("#(text)").Exists(), "a document needs a text beside it")
		r.refuse(content.Get("#(toolUse)").Exists() && !request.Get("toolConfig").Exists(), "a tool's call needs toolConfig")

		asked := "[]"
		if i > 0 {
			asked = messages[i-1].Get("content.#.toolUse.toolUseId").Raw
		}
		r.refuse(content.Get("#.toolResult.toolUseId").Raw != asked, "tools' calls and results do not pair")
		last := content.Get("@reverse.0")
		r.refuse(isReply && last.Get("reasoningContent").Exists(), "a turn ends in thinking")
		prefill := last.Get("text").Str
		r.refuse(isReply && i == len(messages)-1 && strings.TrimRightFunc(prefill, unicode.IsSpace) != prefill, "the last turn ends in white space")
		for _, signature := range content.Get("#.reasoningContent.reasoningText.signature").Array() {
			r.refuse(signature.Str != Signature(request, i), "a thinking block is bound to another history")
		}
		for _, quoted := range content.Get("#.citationsContent.citations.0.sourceContent.0.text").Array() {
			r.refuse(!strings.Contains(request.Get("messages.#.content.#.document.source").Raw, strings.Trim(quoted.Raw, `"`)), "a citation is stale")
		}
	}
}

func (r *rules) converseBlocks(blocks gjson.Result) {
	r.refuse(blocks.Get("0.cachePoint").Exists(), "a cache point has nothing before it")
	for _, block := range blocks.Array() {
		r.refuse(len(block.Map()) != 1, "a block must have one member")
		r.refuse(block.Get("text").Exists() && strings.TrimSpace(block.Get("text").Str) == "", "a text is blank")
		for _, value := range gjson.GetMany(block.Raw, "json", "toolUse.input") {
			r.refuse(value.Exists() && !value.IsObject(), "a tool's input or JSON result is no object")
		}
		if result := block.Get("toolResult"); result.Get("status").Str == "error" || result.Get("content.#(json)").Exists() {
			r.converseBlocks(result.Get("content"))
		}
	}
}
