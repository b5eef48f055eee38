package simulated_test

import "encoding/json"

type object = map[string]any

// A turn is a message in no API's form. One whose role is "tool" holds the results of its uses.
type turn struct {
	role, text string
	uses       []use
}

type use struct {
	id, tool, result string
	args             object
}

func user(text string) turn { return turn{role: "user", text: text} }

func calling(tool string, args object) turn { return turn{uses: []use{{tool: tool, args: args}}} }

func encode(v any) string {
	b, _ := json.Marshal(v) // only strings, numbers, maps and slices come here
	return string(b)
}

// An api writes turns as one provider's JSON.
type api struct {
	path    string
	turn    func(turn) []object
	tool    func(name string) object
	request func(system string, turns, tools []object) object
	reply   func(id string, t turn, written []object) object
}

func each[T, U any](from []T, f func(T) U) []U {
	to := make([]U, len(from))
	for i, v := range from {
		to[i] = f(v)
	}
	return to
}

// parts returns a turn's text, tool calls or results, each in the given form.
func (t turn) parts(text func(string) object, call, result func(use) object) []object {
	switch {
	case t.role == "tool":
		return each(t.uses, result)
	case t.text == "":
		return each(t.uses, call)
	}
	return append([]object{text(t.text)}, each(t.uses, call)...)
}

func (t turn) ending(stop, tools string) string {
	if len(t.uses) > 0 {
		return tools
	}
	return stop
}

var apis = map[string]api{
	"": {
		path: "/v1/chat/completions",
		turn: func(t turn) []object {
			if t.role == "tool" {
				return each(t.uses, func(u use) object {
					return object{"role": "tool", "tool_call_id": u.id, "content": u.result}
				})
			}
			m := object{"role": t.role, "content": t.text}
			if len(t.uses) > 0 {
				m["tool_calls"] = each(t.uses, func(u use) object {
					function := object{"name": u.tool, "arguments": encode(u.args)}
					return object{"id": u.id, "type": "function", "function": function}
				})
			}
			return []object{m}
		},
		tool: func(name string) object { return object{"type": "function", "function": object{"name": name}} },
		request: func(system string, turns, tools []object) object {
			turns = append([]object{{"role": "system", "content": system}}, turns...)
			return object{"model": "m", "messages": turns, "tools": tools}
		},
		reply: func(id string, t turn, written []object) object {
			choice := object{"index": 0, "message": written[0], "finish_reason": t.ending("stop", "tool_calls")}
			return object{"id": "chatcmpl-" + id, "object": "chat.completion", "choices": []object{choice}}
		},
	},
	"responses": {
		path: "/v1/responses",
		turn: func(t turn) []object {
			kind := map[string]string{"user": "input_text", "assistant": "output_text"}[t.role]
			return t.parts(func(s string) object {
				return object{"type": "message", "role": t.role, "content": []object{{"type": kind, "text": s}}}
			}, func(u use) object {
				return object{"type": "function_call", "call_id": u.id, "name": u.tool, "arguments": encode(u.args)}
			}, func(u use) object {
				return object{"type": "function_call_output", "call_id": u.id, "output": u.result}
			})
		},
		tool: func(name string) object { return object{"type": "function", "name": name} },
		request: func(system string, turns, tools []object) object {
			return object{"model": "m", "instructions": system, "input": turns, "tools": tools, "store": false}
		},
		reply: func(id string, _ turn, written []object) object {
			return object{"id": "resp_" + id, "object": "response", "status": "completed", "output": written}
		},
	},
	"anthropic": {
		path: "/v1/messages",
		turn: func(t turn) []object {
			role := map[string]string{"user": "user", "tool": "user", "assistant": "assistant"}[t.role]
			return []object{{"role": role, "content": t.parts(
				func(s string) object { return object{"type": "text", "text": s} },
				func(u use) object { return object{"type": "tool_use", "id": u.id, "name": u.tool, "input": u.args} },
				func(u use) object { return object{"type": "tool_result", "tool_use_id": u.id, "content": u.result} },
			)}}
		},
		tool: func(name string) object { return object{"name": name, "input_schema": object{"type": "object"}} },
		request: func(system string, turns, tools []object) object {
			return object{"model": "m", "max_tokens": 4096, "system": system, "messages": turns, "tools": tools}
		},
		reply: func(id string, t turn, written []object) object {
			return object{
				"id": "msg_" + id, "type": "message", "role": "assistant", "content": written[0]["content"],
				"stop_reason": t.ending("end_turn", "tool_use"),
			}
		},
	},
	"gemini": {
		path: "/v1beta/models/m:generateContent",
		turn: func(t turn) []object {
			role := map[string]string{"user": "user", "tool": "user", "assistant": "model"}[t.role]
			return []object{{"role": role, "parts": t.parts(
				func(s string) object { return object{"text": s} },
				func(u use) object { return object{"functionCall": object{"name": u.tool, "args": u.args}} },
				func(u use) object {
					return object{"functionResponse": object{"name": u.tool, "response": object{"result": u.result}}}
				},
			)}}
		},
		tool: func(name string) object { return object{"name": name} },
		request: func(system string, turns, tools []object) object {
			return object{
				"systemInstruction": object{"parts": []object{{"text": system}}},
				"contents":          turns, "tools": []object{{"functionDeclarations": tools}},
			}
		},
		reply: func(id string, _ turn, written []object) object {
			return object{"responseId": id, "candidates": []object{{"content": written[0], "finishReason": "STOP"}}}
		},
	},
}
