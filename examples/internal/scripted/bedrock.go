package scripted

import (
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/aws/smithy-go/eventstream"
	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/wire/strict"
)

// The only credentials that the model takes as Bedrock. They open nothing else.
const (
	AWSKeyID   = "SCRIPTED0KEY0ID"
	AWSSecret  = "scripted-secret-0"
	BedrockKey = "scripted-bearer-0"
)

func isAuthorized(r *http.Request, body []byte) bool {
	signer := strict.Signer(r, body, AWSSecret)
	isSigned := strings.HasPrefix(signer, AWSKeyID+"/") && strings.HasSuffix(signer, "/bedrock/aws4_request")
	return isSigned || r.Header.Get("Authorization") == "Bearer "+BedrockKey
}

// bedrock serves Converse, and InvokeModel for Claude. Like the real one, it knows a model only by one step of the path.
func (m *Model) bedrock(w http.ResponseWriter, r *http.Request, body []byte) {
	refuse := func(status int, kind, why string) {
		w.Header().Set("X-Amzn-Errortype", kind)
		http.Error(w, encode(object{"message": why}), status)
	}
	if !isAuthorized(r, body) {
		refuse(http.StatusForbidden, "InvalidSignatureException", "the signature does not match")
		return
	}
	_, verb, _ := strings.Cut(strings.TrimPrefix(r.URL.EscapedPath(), "/model/"), "/")
	answer, stream := m.converse, streamConverse
	switch why := strict.Refusal(r.URL.Path, string(body)); {
	case why != "":
		refuse(http.StatusBadRequest, "ValidationException", why)
		return
	case verb == "invoke", verb == "invoke-with-response-stream":
		answer, stream = m.anthropic, streamChunks
	case verb != "converse" && verb != "converse-stream":
		refuse(http.StatusNotFound, "UnknownOperationException", "the scripted model serves only model calls")
		return
	}
	switch response, err := answer(gjson.ParseBytes(body)); {
	case err != nil:
		refuse(http.StatusBadRequest, "ValidationException", err.Error())
	case strings.HasSuffix(verb, "-stream"):
		w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
		stream(response, func(kind string, event object) { sendFrame(w, kind, event) })
	default:
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(encode(response)))
	}
}

func (m *Model) converse(request gjson.Result) (object, error) {
	system := request.Get("system").Raw
	p, err := m.play(turn{system, system + request.Get("messages").Raw, texts(request, "toolConfig.tools.#.toolSpec.name")})
	var content []object
	reason := "end_turn"
	if p.text != "" {
		content = append(content, object{"text": p.text})
	}
	if p.tool != "" {
		use := object{"toolUseId": "tooluse_" + p.id, "name": p.tool, "input": p.arguments}
		content, reason = append(content, object{"toolUse": use}), "tool_use"
	}
	return object{
		"output": object{"message": object{"role": "assistant", "content": content}}, "stopReason": reason, "metrics": object{"latencyMs": 1},
		"usage": object{"inputTokens": p.inputTokens, "outputTokens": p.outputTokens, "totalTokens": p.inputTokens + p.outputTokens},
	}, err
}

func streamConverse(response object, send sender) {
	send("messageStart", object{"role": "assistant"})
	for i, block := range gjson.Get(encode(response), "output.message.content").Array() {
		whole, delta := block.Get("text").Str, func(piece string) object { return object{"text": piece} }
		if use := block.Get("toolUse"); use.Exists() {
			start := object{"toolUse": object{"toolUseId": use.Get("toolUseId").Str, "name": use.Get("name").Str}}
			send("contentBlockStart", object{"contentBlockIndex": i, "start": start})
			whole, delta = use.Get("input").Raw, func(piece string) object { return object{"toolUse": object{"input": piece}} }
		}
		for piece := range strings.SplitAfterSeq(whole, " ") {
			send("contentBlockDelta", object{"contentBlockIndex": i, "delta": delta(piece)})
		}
		send("contentBlockStop", object{"contentBlockIndex": i})
	}
	send("messageStop", object{"stopReason": response["stopReason"]})
	send("metadata", object{"usage": response["usage"], "metrics": response["metrics"]})
}

func streamChunks(message object, send sender) {
	streamAnthropic(message, func(_ string, event object) {
		send("chunk", object{"bytes": base64.StdEncoding.EncodeToString([]byte(encode(event)))})
	})
}

func sendFrame(w http.ResponseWriter, kind string, event object) {
	frame := eventstream.Message{Payload: []byte(encode(event))}
	frame.Headers.Set(":message-type", eventstream.StringValue("event"))
	frame.Headers.Set(":event-type", eventstream.StringValue(kind))
	frame.Headers.Set(":content-type", eventstream.StringValue("application/json"))
	_ = eventstream.NewEncoder().Encode(w, frame)
	_ = http.NewResponseController(w).Flush()
}
