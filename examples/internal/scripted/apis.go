package scripted

import (
	"fmt"

	"github.com/tidwall/gjson"
)

type object = map[string]any

func (m *Model) chat(request gjson.Result) (object, error) {
	p, err := m.play(turn{request.Get("messages.0.content").Raw, request.Get("messages").Raw, texts(request, "tools.#.function.name")})
	message, reason := object{"role": "assistant", "content": nil}, "stop"
	if p.text != "" {
		message["content"] = p.text
	}
	if p.tool != "" {
		function := object{"name": p.tool, "arguments": encode(p.arguments)}
		message["tool_calls"], reason = []object{{"id": "call_" + p.id, "type": "function", "function": function}}, "tool_calls"
	}
	return object{
		"id": "chatcmpl-" + p.id, "object": "chat.completion", "created": 1, "model": request.Get("model").Str,
		"choices": []object{{"index": 0, "message": message, "finish_reason": reason}},
		"usage":   object{"prompt_tokens": p.inputTokens, "completion_tokens": p.outputTokens, "total_tokens": p.inputTokens + p.outputTokens},
	}, err
}

func (m *Model) responses(request gjson.Result) (object, error) {
	instructions := request.Get("instructions").Raw
	t := turn{instructions + request.Get("input.0.content").Raw, instructions, texts(request, "tools.#.name")}
	for _, item := range request.Get("input").Array() {
		if item.Get("type").Str != "item_reference" {
			t.context += item.Raw
		} else if stored, ok := m.items.Load(item.Get("id").Str); ok {
			t.context += stored.(string)
		} else {
			return nil, fmt.Errorf("no item has the id %s", item.Get("id").Raw)
		}
	}
	p, err := m.play(t)
	var output []object
	if p.text != "" {
		content := []object{{"type": "output_text", "text": p.text, "annotations": []object{}}}
		output = append(output, object{"type": "message", "id": "msg_" + p.id, "role": "assistant", "status": "completed", "content": content})
	}
	if p.tool != "" {
		output = append(output, object{
			"type": "function_call", "id": "fc_" + p.id, "call_id": "call_" + p.id, "status": "completed", "name": p.tool, "arguments": encode(p.arguments),
		})
	}
	for _, item := range output {
		m.items.Store(item["id"], encode(item))
	}
	return object{
		"id": "resp_" + p.id, "object": "response", "created_at": 1, "status": "completed", "model": request.Get("model").Str, "output": output,
		"usage": object{"input_tokens": p.inputTokens, "output_tokens": p.outputTokens, "total_tokens": p.inputTokens + p.outputTokens},
	}, err
}

func (m *Model) anthropic(request gjson.Result) (object, error) {
	system := request.Get("system").Raw
	p, err := m.play(turn{system, system + request.Get("messages").Raw, texts(request, "tools.#.name")})
	var content []object
	reason := "end_turn"
	if p.text != "" {
		content = append(content, object{"type": "text", "text": p.text})
	}
	if p.tool != "" {
		content, reason = append(content, object{"type": "tool_use", "id": "toolu_" + p.id, "name": p.tool, "input": p.arguments}), "tool_use"
	}
	return object{
		"id": "msg_" + p.id, "type": "message", "role": "assistant", "model": request.Get("model").Str, "content": content, "stop_reason": reason,
		"usage": object{"input_tokens": p.inputTokens, "output_tokens": p.outputTokens},
	}, err
}

// A sender writes one event of a stream.
type sender func(kind string, event object)

// streamAnthropic sends a message as events, since Pydantic AI always asks for them.
func streamAnthropic(message object, write sender) {
	send := func(kind string, event object) {
		event["type"] = kind
		write(kind, event)
	}
	content, reason := message["content"].([]object), message["stop_reason"]
	message["content"], message["stop_reason"] = []object{}, nil
	send("message_start", object{"message": message})
	for i, block := range content {
		delta := object{"type": "text_delta", "text": block["text"]}
		if block["type"] == "text" {
			block["text"] = ""
		} else {
			delta, block["input"] = object{"type": "input_json_delta", "partial_json": encode(block["input"])}, object{}
		}
		send("content_block_start", object{"index": i, "content_block": block})
		send("content_block_delta", object{"index": i, "delta": delta})
		send("content_block_stop", object{"index": i})
	}
	send("message_delta", object{"delta": object{"stop_reason": reason}, "usage": message["usage"]})
	send("message_stop", object{})
}

func (m *Model) gemini(request gjson.Result) (object, error) {
	system := request.Get("systemInstruction").Raw
	p, err := m.play(turn{system, system + request.Get("contents").Raw, texts(request, "tools.0.functionDeclarations.#.name")})
	var parts []object
	if p.text != "" {
		parts = append(parts, object{"text": p.text})
	}
	if p.tool != "" {
		parts = append(parts, object{"functionCall": object{"name": p.tool, "args": p.arguments}})
	}
	return object{
		"responseId": p.id, "candidates": []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": p.inputTokens, "candidatesTokenCount": p.outputTokens, "totalTokenCount": p.inputTokens + p.outputTokens},
	}, err
}

func (m *Model) ollama(request gjson.Result) (object, error) {
	p, err := m.play(turn{request.Get("messages.0.content").Raw, request.Get("messages").Raw, texts(request, "tools.#.function.name")})
	message := object{"role": "assistant", "content": p.text}
	if p.tool != "" {
		message["tool_calls"] = []object{{"id": "call_" + p.id, "function": object{"name": p.tool, "arguments": p.arguments}}}
	}
	return object{
		"model": request.Get("model").Str, "message": message, "done": true, "done_reason": "stop",
		"prompt_eval_count": p.inputTokens, "eval_count": p.outputTokens,
	}, err
}
