package readers

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/wire/dialect"
	"github.com/fumbleprof/fumble/traces"
)

const (
	detailsEvent = "gen_ai.client.inference.operation.details"
	choiceEvent  = "gen_ai.choice"
	promptEvent  = "gen_ai.content.prompt"
)

// A content is the messages in one form that a span has them in, with why they may not be whole.
type content struct {
	messages []traces.Message
	doubt    string
}

// callOf reads a span in whichever conventions it has.
func callOf(s *span) *traces.Call {
	a := s.attrs
	slices.SortStableFunc(s.events, func(a, b event) int { return cmp.Compare(a.at, b.at) })
	for _, e := range s.events {
		if e.name == detailsEvent || strings.HasPrefix(e.name, "gen_ai.content.") {
			maps.Copy(a, e.attrs)
		}
	}
	call := &traces.Call{
		Agent: agentOf(s), Start: at(s.start), End: at(s.end), Error: s.failure,
		Model: a.first("gen_ai.request.model", "llm.model_name", "ai.model.id", "langfuse.observation.model.name"),
		InputTokens: a.number("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens",
			"llm.token_count.prompt", "ai.usage.inputTokens", "ai.usage.promptTokens"),
		OutputTokens: a.number("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens",
			"llm.token_count.completion", "ai.usage.outputTokens", "ai.usage.completionTokens"),
	}
	prompt := a.first("ai.prompt.messages", adkInput, "gen_ai.prompt", "llm.prompts")
	reply := a.first("gcp.vertex.agent.llm_response", "gen_ai.completion", "langfuse.observation.output", "output.value")
	in := best(
		func() content { return encoded(a["gen_ai.input.messages"], traces.User) },
		func() content { return indexed(s, "llm.input_messages.", traces.User) },
		func() content { return indexed(s, "gen_ai.prompt.", traces.User) },
		func() content { return encoded(prompt, traces.User) },
		func() content { return fromEvents(s, false) },
		func() content { return langfuseInput(a) },
		func() content { return rawInput(a) },
	)
	out := best(
		func() content { return encoded(a["gen_ai.output.messages"], traces.Assistant) },
		func() content { return indexed(s, "llm.output_messages.", traces.Assistant) },
		func() content { return indexed(s, "gen_ai.completion.", traces.Assistant) },
		func() content { return vercelOutput(a) },
		func() content { return fromEvents(s, true) },
		func() content { return encoded(reply, traces.Assistant) },
	)
	var definitions int
	call.Tools, definitions = toolsOf(a)
	empty := !hasContent(in.messages)
	call.Context, call.Output = append(instructions(s, in.messages), in.messages...), out.messages

	finish := strings.ToLower(a.first("gen_ai.response.finish_reasons", "llm.finish_reason",
		"gen_ai.completion.0.finish_reason", "ai.response.finishReason"))
	finish = cmp.Or(finish, gjson.Get(a["gen_ai.output.messages"], "0.finish_reason").Str)
	call.Cut = strings.Contains(finish, "length") || strings.Contains(finish, "max_tokens")
	if strings.Contains(finish, "error") || strings.Contains(finish, "content_filter") {
		call.Error = cmp.Or(call.Error, endedInError)
	}
	call.Opaque = onServer(a)
	switch {
	case empty:
		call.Incomplete = noContent(s)
	case call.Opaque:
		call.Incomplete = stored
	default:
		call.Incomplete = cmp.Or(in.doubt, contextDoubt(s, call, definitions))
	}
	call.OutputIncomplete = cmp.Or(out.doubt, textDoubt(s, call.Output))
	if !hasContent(call.Output) {
		call.OutputIncomplete = "the reply was not recorded"
	}
	return call
}

// best returns the first form that is whole, or else the first that has anything.
func best(forms ...func() content) (found content) {
	for _, form := range forms {
		c := form()
		if !linkResults(c.messages) {
			c.doubt = cmp.Or(c.doubt, stripped)
		}
		switch {
		case !hasContent(c.messages):
		case c.doubt == "":
			return c
		case found.messages == nil:
			found = c
		}
	}
	return found
}

func hasContent(messages []traces.Message) bool {
	return slices.ContainsFunc(messages, func(m traces.Message) bool { return slices.ContainsFunc(m.Parts, isFilled) })
}

func isFilled(p traces.Part) bool {
	hasText := p.Text != "" && p.Text != redacted
	return hasText || p.Tool != "" || p.Media != ""
}

// encoded reads messages from one attribute. JSON that was cut still shows what it holds.
func encoded(text string, role traces.Role) content {
	switch {
	case text == "":
		return content{}
	case dialect.ValidJSON(text):
		return content{messages: messagesOf(unwrapped(gjson.Parse(text)), role)}
	case !looksJSON(text):
		return content{messages: []traces.Message{traces.Say(role, text)}}
	}
	return content{append(messagesOf(gjson.Parse(text), role), traces.Say(role, unescaped(text))), cutValue}
}

// unescaped undoes the common escapes in a fragment of JSON.
func unescaped(fragment string) string {
	return strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\t`, "\t").Replace(fragment)
}

// langfuseInput leaves out the tools on offer, which Langfuse lists as if they were messages.
func langfuseInput(a attrs) content {
	c := encoded(a["langfuse.observation.input"], traces.User)
	c.messages = slices.DeleteFunc(c.messages, func(m traces.Message) bool {
		return m.Role == traces.Tool && m.Parts[0].CallID == "" && gjson.Get(m.Parts[0].Text, "function.name").Exists()
	})
	return c
}

// rawInput reads OpenInference's copy of the request, which is whole where the indexed messages hit the cap.
func rawInput(a attrs) content {
	c := encoded(a["input.value"], traces.User)
	request := fieldsOf(gjson.Parse(a["input.value"])).first("messages", "contents", "input")
	if c.doubt == "" && !request.Exists() && !gjson.Get(a["llm.invocation_parameters"], "instructions").Exists() {
		c.doubt = onlyInput
	}
	return c
}

// instructions returns the system prompt where it is recorded apart from the messages.
func instructions(s *span, messages []traces.Message) []traces.Message {
	text := s.attrs["gen_ai.system_instructions"]
	hasSystem := slices.ContainsFunc(messages, func(m traces.Message) bool { return m.Role == traces.System })
	if text == "" && !hasSystem {
		text = gjson.Get(s.attrs["llm.invocation_parameters"], "instructions").Str
		if s.parent != nil && s.parent.kind == agentKind {
			text = cmp.Or(text, s.parent.attrs["gen_ai.system_instructions"])
		}
	}
	switch {
	case text == "":
		return nil
	case looksJSON(text) && dialect.ValidJSON(text):
		return []traces.Message{{Role: traces.System, Parts: partsOf(gjson.Parse(text))}}
	}
	return []traces.Message{traces.Say(traces.System, text)}
}

// fromEvents reads the form of v1.28 to v1.36: an event for each message.
func fromEvents(s *span, output bool) content {
	var c content
	for _, e := range s.events {
		role, wanted := strings.CutSuffix(strings.TrimPrefix(e.name, "gen_ai."), ".message")
		if output {
			role, wanted = "assistant", e.name == choiceEvent
		}
		if !wanted {
			continue
		}
		body := e.attrs.first("body", "gen_ai.event.content")
		o := fieldsOf(gjson.Parse(body))
		if o == nil {
			o = fields{}
			for _, key := range []string{"content", "message", "tool_calls", "id"} {
				o[key] = unwrapped(gjson.Result{Type: gjson.String, Str: e.attrs[key]})
			}
			if body != "" {
				o["content"] = gjson.Result{Type: gjson.String, Str: body}
			}
		} else if !dialect.ValidJSON(body) {
			c.doubt = cutValue
		}
		if m := o["message"]; m.IsObject() {
			o = fieldsOf(m)
		} else if plain(m) != "" {
			o["content"] = m
		}
		if role == "tool" {
			o["tool_call_id"] = o.first("tool_call_id", "id")
		}
		c.messages = append(c.messages, messageOf(o, roleOf(role, traces.User)))
	}
	return c
}

func vercelOutput(a attrs) content {
	m := traces.Say(traces.Assistant, a.first("ai.response.text", "ai.response.object"))
	for call := range elements(gjson.Parse(a["ai.response.toolCalls"])) {
		m.Parts = append(m.Parts, toolCallOf(fieldsOf(call)))
	}
	return content{messages: []traces.Message{m}}
}

// toolsOf returns the names of the tools on offer, and the size of their definitions.
func toolsOf(a attrs) (names []string, size int) {
	add := func(tool gjson.Result) {
		o := fieldsOf(unwrapped(tool))
		if name := cmp.Or(o["function"].Get("name").Str, o["name"].Str); name != "" && !slices.Contains(names, name) {
			names, size = append(names, name), size+len(tool.Raw)
		}
	}
	for i := 0; a["llm.tools."+strconv.Itoa(i)+".tool.json_schema"] != ""; i++ {
		add(gjson.Parse(a["llm.tools."+strconv.Itoa(i)+".tool.json_schema"]))
	}
	for i := 0; a["llm.request.functions."+strconv.Itoa(i)+".name"] != ""; i++ {
		key := "llm.request.functions." + strconv.Itoa(i)
		names = append(names, a[key+".name"])
		size += len(a[key+".name"]) + len(a[key+".description"]) + len(a[key+".parameters"])
	}
	if names != nil {
		return names, size
	}
	for _, list := range []gjson.Result{
		gjson.Parse(a.first("gen_ai.tool.definitions", "ai.prompt.tools")),
		gjson.Get(a["llm.invocation_parameters"], "tools"),
		gjson.Get(a[adkInput], "config.tools.#.function_declarations|@flatten"),
		gjson.Get(a["langfuse.observation.input"], "tools"),
		gjson.Get(a["langfuse.observation.input"], `#(content.type=="function")#.content`),
	} {
		for tool := range elements(list) {
			add(tool)
		}
	}
	return names, size
}
