package flow

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/traces"
)

// Some agents call tools in their reply's text: as ReAct's "Action:", or as code after a "Thought:".
var (
	reactAction = lazy.Regexp(`(?m)^Action: *(.+)\nAction Input: *`)
	reactAnswer = lazy.Regexp(`(?ms)^(?:Final )?Answer: *(.+)`)
	codeBlock   = lazy.Regexp("(?s)```py(?:thon)?\n(.*?)(?:```|$)|<code>(.*?)(?:</code>|$)")
	codeCall    = lazy.Regexp(`(\w+)\(((?:[^()"']|` + literal + `)*)\)`)
	argument    = lazy.Regexp(`(?:(\w+) *= *)?f?(?:"")?(` + literal + `)`)
)

const literal = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`

// actions returns the tool calls of a reply, whether the API carries them or its text does.
func actions(call *traces.Call) []traces.Part {
	if tools := ToolCalls(call.Output); tools != nil {
		return tools
	}
	return writtenActions(call)
}

func writtenActions(call *traces.Call) (tools []traces.Part) {
	for _, p := range partsOf(call.Output, traces.Text) {
		if reply := strings.TrimSpace(p.Text); strings.HasPrefix(reply, "Thought:") || strings.HasPrefix(reply, "Action:") {
			tools = append(tools, actionsIn(reply)...)
		}
	}
	return tools
}

func actionsIn(reply string) (tools []traces.Part) {
	marks := reactAction().FindAllStringSubmatchIndex(reply, -1)
	for i, mark := range marks {
		end := len(reply)
		if i+1 < len(marks) {
			end = marks[i+1][0]
		}
		name, input := strings.TrimSpace(reply[mark[2]:mark[3]]), strings.TrimSpace(reply[mark[1]:end])
		tool := traces.Part{Kind: traces.ToolCall, Tool: name, Text: input}
		if !strings.HasPrefix(input, "{") {
			tool = action(name, map[string]string{"input": input})
		}
		tools = append(tools, tool)
	}
	if tools != nil {
		return tools
	}
	if answer := reactAnswer().FindStringSubmatch(reply); answer != nil {
		return []traces.Part{action("final_answer", map[string]string{"answer": answer[1]})}
	}
	if block := codeBlock().FindStringSubmatch(reply); block != nil {
		return callsIn(block[1] + block[2])
	}
	return nil
}

// callsIn takes a call with no text of its own to use any in the code, by a variable.
func callsIn(code string) (tools []traces.Part) {
	for _, call := range codeCall().FindAllStringSubmatch(code, -1) {
		arguments := argumentsIn(call[2])
		if len(arguments) == 0 {
			arguments = argumentsIn(code)
		}
		if call[1] != "print" {
			tools = append(tools, action(call[1], arguments))
		}
	}
	if tools == nil {
		return []traces.Part{action("code", nil)}
	}
	return tools
}

func argumentsIn(code string) map[string]string {
	arguments := map[string]string{}
	for i, found := range argument().FindAllStringSubmatch(code, -1) {
		value, err := strconv.Unquote(found[2])
		if err != nil {
			value = found[2][1 : len(found[2])-1]
		}
		arguments[cmp.Or(found[1], strconv.Itoa(i))] = value
	}
	return arguments
}

func action(name string, arguments map[string]string) traces.Part {
	text, _ := json.Marshal(arguments) // strings always can be
	return traces.Part{Kind: traces.ToolCall, Tool: name, Text: string(text)}
}

// isFinal reports whether the call ended in a reply that waits for no tool.
func isFinal(call *traces.Call) bool {
	tools := actions(call)
	return call.Error == "" && (tools == nil || finishes(tools))
}

// finishes reports whether the tool calls only give a reply, as final_answer does.
func finishes(tools []traces.Part) bool { return len(tools) == 1 && hasWord(tools[0].Tool, "finish") }

// replyOf returns what a call said in words: its text, and what it gave to a tool such as final_answer.
func replyOf(call *traces.Call) []traces.Part {
	parts := partsOf(call.Output, traces.Text)
	if tools := actions(call); finishes(tools) {
		for _, answer := range argumentsOf(tools[0], anyKey) {
			if len(answer) >= minTelling {
				parts = append(parts, traces.Part{Text: answer})
			}
		}
	}
	return parts
}

// transfers reports whether the call ended by giving control away.
func transfers(call *traces.Call) bool { return slices.ContainsFunc(actions(call), isTransfer) }

// isObservation reports whether a part is the result of a tool call that was written as text.
func isObservation(p *traces.Part) bool {
	return p.Kind == traces.Text && strings.Contains(p.Text[:min(len(p.Text), opening)], "Observation")
}
