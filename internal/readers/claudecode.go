package readers

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/lazy"
)

// readClaudeCode reads a line of a transcript that has a place in its tree.
func readClaudeCode(f *file, o fields) bool {
	if !o["parentUuid"].Exists() || o["uuid"].Str == "" || o["type"].Str == "" {
		return false
	}
	if message := o["message"]; message.IsObject() && !message.Get("content").Exists() {
		return false // another program's, which has the same tree
	}
	s := &span{
		trace: o.text("sessionId"), id: o["uuid"].Str, above: o.text("parentUuid"), start: instant(o["timestamp"]),
		name: linkLine, attrs: attrs{},
	}
	if o["isSidechain"].Bool() {
		s.attrs[threadKey] = cmp.Or(o.text("agentId"), unnamedThread)
	} else if !f.isTranscript {
		f.want(strings.TrimSuffix(f.name, filepath.Ext(f.name)), "subagents/agent-*.jsonl", "subagents/*/*/agent-*.jsonl")
	}
	if !isOwnHelper().MatchString(s.attrs[threadKey]) {
		describeClaudeCode(s, o)
	}
	if child := s.attrs[childKey]; child != "" {
		f.want(filepath.Dir(f.name), "agent-"+child+".jsonl")
	}
	// A session that is resumed or forked may copy its lines to another.
	if t := f.addLine(s); o["parentUuid"].Type == gjson.Null && f.GroupBy == "" {
		f.index.join(t, s.id)
	}
	return true
}

// isOwnHelper matches the threads in which the program writes summaries and suggestions for itself.
var isOwnHelper = lazy.Regexp(`^(?:model-calls$|a(?:compact|prompt_suggestion|side_question)-)`)

func describeClaudeCode(s *span, o fields) {
	a, message := s.attrs, fieldsOf(o["message"])
	switch cmp.Or(o["subtype"].Str, o["type"].Str) {
	case "user":
		s.name, a[anthropicKey] = userLine, o["message"].Raw
		if o["isCompactSummary"].Bool() {
			s.name = summaryLine
		} else if o["isMeta"].Bool() {
			s.name = noteLine
		}
		if result := o["toolUseResult"]; result.IsObject() {
			a[childKey], a[statusKey] = result.Get("agentId").Str, result.Get("status").Str
		}
		if message["content"].Get("0.is_error").Bool() {
			a[statusKey] = refusedStatus
		}
	case "assistant":
		usage := fieldsOf(message["usage"])
		tokens := usage["input_tokens"].Int() + usage["cache_read_input_tokens"].Int() + usage["cache_creation_input_tokens"].Int()
		switch {
		case o["isApiErrorMessage"].Bool():
			s.name = failureLine
		case message.text("model") != "<synthetic>":
			s.name, a[anthropicKey], a[modelKey] = replyLine, o["message"].Raw, message.text("model")
			a[replyKey] = message.text("id") + o.text("requestId", "requestRef")
			a.setNumber(inputTokensKey, tokens)
			a.setNumber(outputTokensKey, usage["output_tokens"].Int())
		}
	case "compact_boundary":
		s.name, s.above = compactionLine, cmp.Or(o.text("logicalParentUuid"), s.above)
		kept := o["compactMetadata"]
		a[keptKey] = cmp.Or(kept.Get("preservedMessages.uuids").Raw, kept.Get("preservedMessages").Raw)
		a[keptFromKey], a[keptToKey] = kept.Get("preservedSegment.headUuid").Str, kept.Get("preservedSegment.tailUuid").Str
	case "microcompact_boundary":
		s.name = clearingLine
	case "attachment":
		describeAttachment(s, fieldsOf(o["attachment"]), o["rendered"])
	}
}

// describeAttachment reads what the program adds to a request. Newer releases record it as the model got it.
func describeAttachment(s *span, attachment fields, rendered gjson.Result) {
	say := func(name string, content gjson.Result) {
		s.name, s.attrs[anthropicKey] = name, `{"role":"user","content":`+content.Raw+`}`
	}
	switch kind := attachment.text("type"); {
	case kind == "prompt_snapshot":
		s.name, s.attrs[textKey] = promptLine, joined(attachment["systemPrompt"])
	case kind == "queued_command" && attachment.has("prompt"):
		say(userLine, attachment["prompt"])
	case rendered.IsArray():
		s.name, s.attrs[textKey] = noteLine, joined(rendered.Get("#.content"))
	case attachment.has("content"):
		s.name, s.attrs[textKey] = noteLine, "<system-reminder>\n"+attachment.text("content")+"\n</system-reminder>"
	}
}

func joined(texts gjson.Result) string {
	var all []string
	for _, text := range texts.Array() {
		all = append(all, plain(text))
	}
	return strings.Join(all, "\n\n")
}

// readClaudeCodeNotes passes over the lines and files beside the tree, which hold no turn.
func readClaudeCodeNotes(f *file, o fields) bool {
	isNote := o["type"].Str != "" && !o["message"].Get("parts").Exists() && (f.isTranscript || o.has("sessionId", "parentSessionId", "leafUuid", "snapshot"))
	if isAboutChild := o["agentType"].Str != ""; isAboutChild || o.has("leafUuid") {
		f.records++ // a file may have nothing else
		return true
	}
	return isNote
}
