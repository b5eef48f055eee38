package dialect

import (
	"bytes"
	"errors"
	"iter"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/traces"
)

// bedrock is Amazon Bedrock's Converse API (converse.go), and InvokeModel for Claude, whose bodies are Anthropic's.
type bedrock struct{ claude anthropic }

func (bedrock) Name() string { return "bedrock" }

// A model's id may be an ARN, with slashes.
var bedrockRoute = lazy.Regexp(`/model/(.+)/(converse|converse-stream|invoke|invoke-with-response-stream)$`)

// bedrockCall returns the model and the verb in a path, or "".
func bedrockCall(path string) (model, verb string) {
	if !strings.Contains(path, "/model/") {
		return "", ""
	}
	if steps := bedrockRoute().FindStringSubmatch(strings.TrimSuffix(path, "/")); steps != nil {
		return steps[1], steps[2]
	}
	return "", ""
}

// EscapedPath returns a path as it is sent if the model in it is an ARN, or "".
func EscapedPath(path string) string {
	if model, _ := bedrockCall(path); strings.Contains(model, "/") {
		return strings.Replace(path, "/model/"+model, "/model/"+url.PathEscape(model), 1)
	}
	return ""
}

// Serves leaves out InvokeModel for an id such as meta.llama3, since each vendor has a body of its own.
// An id that names no vendor may be a profile for Claude.
func (bedrock) Serves(path string) bool {
	model, verb := bedrockCall(path)
	mayBeClaude := strings.Contains(model, "anthropic.") || !strings.Contains(model, ".")
	return strings.HasPrefix(verb, "converse") || verb != "" && mayBeClaude
}

func (bedrock) Resembles(members map[string]gjson.Result) bool {
	own := members["inferenceConfig"].Exists() || members["toolConfig"].Get("tools").Exists()
	return members["messages"].IsArray() && own
}

func isForClaude(body []byte) bool { return gjson.GetBytes(body, "anthropic_version").Exists() }

func (b bedrock) Request(call *traces.Call, path string, body gjson.Result) (err error) {
	model, verb := bedrockCall(path)
	switch {
	case body.Get("anthropic_version").Exists():
		err = b.claude.Request(call, path, body)
	case strings.HasPrefix(verb, "invoke"):
		err = errors.New("the body is not Claude's, the only one that is read; call the model through Converse")
	default:
		err = converseRequest(call, model, body)
	}
	call.Model, call.Stream = model, strings.HasSuffix(verb, "-stream")
	return err
}

// guardrailAction is a member that Bedrock adds to a vendor's own reply.
const guardrailAction = "amazon-bedrock-guardrailAction"

var errGuardrail = errors.New("a guardrail intervened")

func (b bedrock) Response(call *traces.Call, body gjson.Result) error {
	if body.Get("output").Exists() {
		return b.converseResponse(call, body)
	}
	if err := b.claude.Response(call, body); body.Get(guardrailAction).Str != "INTERVENED" {
		return err
	}
	return errGuardrail
}

func (b bedrock) Stream(call *traces.Call, events iter.Seq[gjson.Result]) error {
	var own, chunks []gjson.Result
	var failure error
	for event := range events {
		switch kind, value := soleMember(event); {
		case kind == failureEvent, value.Get("type").Str == "error":
			failure = errStreamFailed
		case kind != chunkEvent:
			own = append(own, event)
		case value.Get(guardrailAction).Str == "INTERVENED":
			failure = errGuardrail
			fallthrough
		default:
			chunks = append(chunks, value)
		}
	}
	read := b.converseStream
	if chunks != nil {
		read, own = b.claude.Stream, chunks
	}
	if err := read(call, slices.Values(own)); failure == nil {
		return err
	}
	return failure
}

// Ended waits for Converse's token counts, which come after its last words.
func (bedrock) Ended(tail []byte) bool {
	kind, value := soleMember(lastFrame(tail))
	isCounted := kind == "metadata" && bytes.Contains(tail, []byte("messageStop"))
	return isCounted || kind == failureEvent || value.Get("type").Str == "message_stop"
}

func (b bedrock) Rewrite(call *traces.Call, body []byte, edits []traces.Edit) ([]byte, error) {
	if isForClaude(body) {
		return b.claude.Rewrite(call, body, edits)
	}
	return b.converseRewrite(call, body, edits)
}
