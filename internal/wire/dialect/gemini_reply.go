package dialect

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/fumbleprof/fumble/traces"
)

// Response also reads a stream that came as one JSON array.
func (g gemini) Response(call *traces.Call, body gjson.Result) error {
	err := g.Stream(call, slices.Values(body.Array()))
	if errors.Is(err, errStreamCut) && body.IsObject() {
		if !body.Get("candidates.0").Exists() {
			return errNoReply
		}
		return nil
	}
	return err
}

func (g gemini) Stream(call *traces.Call, events iter.Seq[gjson.Result]) error {
	var reply geminiReply
	reply.add(g.continues[call])
	err, token := errStreamCut, ""
	for event := range events {
		if event.Get("error").IsObject() {
			return errStreamFailed
		} else if reason := event.Get("promptFeedback.blockReason").Str; reason != "" {
			return errors.New("the prompt was blocked: " + reason)
		}
		geminiUsage(call, event.Get("usageMetadata"))
		for _, candidate := range event.Get("candidates").Array() {
			if candidate.Get("index").Int() != 0 {
				call.OutputIncomplete = severalReplies
				continue
			}
			for _, block := range candidate.Get("content.parts").Array() {
				reply.addBlock(block)
			}
			token = cmp.Or(candidate.Get("continuationToken").Str, token)
			switch reason := candidate.Get("finishReason").Str; reason {
			case "", "FINISH_REASON_UNSPECIFIED":
			case "STOP", "MAX_TOKENS", "CONTINUATION":
				err, call.Cut = nil, reason != "STOP"
			default:
				err = endedIn(reason)
			}
		}
	}
	call.Output = reply.messages()
	g.unfinished[token] = call.Output[0].Parts
	return err
}

func geminiUsage(call *traces.Call, usage gjson.Result) {
	input := usage.Get("promptTokenCount").Int() + usage.Get("toolUsePromptTokenCount").Int()
	output := usage.Get("candidatesTokenCount").Int() + usage.Get("thoughtsTokenCount").Int()
	call.CachedTokens = cmp.Or(int(usage.Get("cachedContentTokenCount").Int()), call.CachedTokens)
	call.InputTokens, call.OutputTokens = cmp.Or(int(input), call.InputTokens), cmp.Or(int(output), call.OutputTokens)
}

// A geminiReply joins each run of prose, and each function call whose arguments come in pieces.
type geminiReply struct {
	pieces
	run  int
	last traces.Part
	// open is the function call that has more to come, as JSON.
	open string
}

func (r *geminiReply) add(parts []traces.Part) {
	for _, part := range parts {
		if part.Kind != r.last.Kind || !isProse(part) || !isProse(r.last) {
			r.run++
		}
		r.pieces.add(strconv.Itoa(r.run), part)
		r.last = part
	}
}

func (r *geminiReply) addBlock(block gjson.Result) {
	function := block.Get("functionCall")
	if function.Exists() {
		r.open = cmp.Or(r.open, block.Raw)
		for _, piece := range function.Get("partialArgs").Array() {
			r.open = withArgument(r.open, piece)
		}
		if function.Get("willContinue").Bool() {
			return
		}
		block, r.open = gjson.Parse(r.open), ""
	}
	r.add(geminiPart(block, ""))
}

// withArgument adds a piece of one argument to a block. A path that cannot be followed leaves it out.
func withArgument(block string, piece gjson.Result) string {
	address := "functionCall.args" + strings.NewReplacer("$", "", "[", ".", "]", "").Replace(piece.Get("jsonPath").Str)
	value := cmp.Or(piece.Get("numberValue").Raw, piece.Get("boolValue").Raw, "null")
	longer, err := sjson.SetRaw(block, address, value)
	if more := piece.Get("stringValue"); more.Exists() {
		longer, err = sjson.Set(block, address, gjson.Get(block, address).Str+more.Str)
	}
	if err != nil {
		return block
	}
	return longer
}

// isProse reports whether a part is of the only sort that comes in pieces.
func isProse(p traces.Part) bool {
	return !p.Structured && (p.Kind == traces.Text || p.Kind == traces.Thinking)
}
