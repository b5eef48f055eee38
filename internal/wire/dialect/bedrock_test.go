package dialect

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/fumbleprof/fumble/internal/wire/strict"
	"github.com/fumbleprof/fumble/traces"
)

const (
	conversePath = "/model/us.amazon.nova:0/converse"
	claudePath   = "/model/us.anthropic.claude:0/invoke"
)

// frame writes one by hand, so that the SDK's encoder is not its own witness.
func frame(payload string, headers ...string) string {
	var block []byte
	for i := 0; i < len(headers); i += 2 {
		block = append(append(block, byte(len(headers[i]))), headers[i]...)
		block = append(binary.BigEndian.AppendUint16(append(block, 7), uint16(len(headers[i+1]))), headers[i+1]...)
	}
	return frameOf(block, payload)
}

func frameOf(headers []byte, payload string) string {
	be := binary.BigEndian
	out := be.AppendUint32(be.AppendUint32(nil, uint32(16+len(headers)+len(payload))), uint32(len(headers)))
	out = append(append(be.AppendUint32(out, crc32.ChecksumIEEE(out)), headers...), payload...)
	return string(be.AppendUint32(out, crc32.ChecksumIEEE(out)))
}

func event(kind, payload string) string {
	return frame(payload, ":event-type", kind, ":content-type", "application/json", ":message-type", "event")
}

func chunks(events ...string) (frames string) {
	for _, e := range events {
		frames += event("chunk", `{"bytes":"`+base64.StdEncoding.EncodeToString([]byte(e))+`"}`)
	}
	return frames
}

func delta(index int, delta string) string {
	return event("contentBlockDelta", fmt.Sprintf(`{"contentBlockIndex":%d,"delta":%s}`, index, delta))
}

var (
	converseFrames = event("messageStart", `{"role":"assistant"}`) + delta(0, `{"text":"Hel"}`) + delta(0, `{"text":"lo"}`) +
		event("contentBlockStart", `{"contentBlockIndex":1,"start":{"toolUse":{"name":"f","toolUseId":"1"}}}`) +
		delta(1, `{"toolUse":{"input":"{\"a\""}}`) + delta(1, `{"toolUse":{"input":": 1}"}}`) + event("messageStop", `{"stopReason":"max_tokens"}`) +
		event("metadata", `{"usage":{"inputTokens":1,"cacheReadInputTokens":3,"cacheWriteInputTokens":1,"outputTokens":7}}`)
	claudeFrames = chunks(`{"type":"message_start","message":{"usage":{"input_tokens":5}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"Hello"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"1","name":"f","input":{"a":1}}}`,
		`{"type":"message_delta","delta":{"stop_reason":"max_tokens"},"usage":{"output_tokens":7}}`, `{"type":"message_stop"}`)
)

func answerInFrames(frames string) *traces.Call {
	reply := Unframed(traces.Reply{Status: http.StatusOK, Body: frames})
	call := &traces.Call{Reply: &reply}
	ReadReply(NewSet().For(http.MethodPost, conversePath), call)
	return call
}

func TestFramesAreReadAndSentAgain(t *testing.T) {
	d := NewSet().For(http.MethodPost, conversePath)
	for _, frames := range []string{converseFrames, claudeFrames} {
		call := answerInFrames(frames)
		if got := show(call.Output); got != `assistant [Hello] [call f 1 {"a":1}]` || call.Error != "" || !call.Cut || call.InputTokens != 5 || call.OutputTokens != 7 {
			t.Errorf("%s from %+v", got, call)
		}
		if stored := call.Reply.Body; !utf8.ValidString(stored) || !strings.Contains(stored, `"text":"Hel`) || Framed(*call.Reply) != frames {
			t.Errorf("stored as %q, and sent as %q", stored, Framed(*call.Reply))
		}
		for n := range len(frames) {
			if d.Ended([]byte(frames[:n])) {
				t.Fatalf("taken to end at %q", frames[:n])
			}
		}
		if !d.Ended([]byte(frames)) {
			t.Errorf("%q does not end", frames)
		}
	}
}

func TestAFailureUnderHTTP200IsNoReply(t *testing.T) {
	begun, ended := delta(0, `{"text":"Hel"}`), event("messageStop", `{"stopReason":"end_turn"}`)
	for name, frames := range map[string]string{
		"throttled": begun + frame(`{"message":"slow"}`, ":message-type", "exception", ":exception-type", "throttlingException") + ended,
		"an error":  begun + frame("", ":message-type", "error", ":error-code", "InternalError") + ended,
		"cut":       begun + ended[:len(ended)-1],
		"damaged":   begun + strings.Replace(begun, "Hel", "Hal", 1) + ended,
		"filtered":  begun + event("messageStop", `{"stopReason":"guardrail_intervened"}`),
		"no base64": claudeFrames + event("chunk", `{"bytes":"?"}`),
		"guarded":   claudeFrames + chunks(`{"amazon-bedrock-guardrailAction":"INTERVENED"}`),
	} {
		// The redactor finds a secret that is split over frames by the output.
		if call := answerInFrames(frames); call.Error == "" || !strings.HasPrefix(call.Output[0].Text(), "Hel") {
			t.Errorf("%s: %+v", name, call)
		}
	}
}

func TestOnlyClaudesOwnBodyIsRead(t *testing.T) {
	const profile = "arn:aws:bedrock:us-east-1:1:application-inference-profile/a1"
	if NewSet().For(http.MethodPost, "/model/meta.llama3:0/invoke") != nil {
		t.Error("another vendor's route is taken for a model call")
	}
	path := "/model/" + profile + "/invoke-with-response-stream"
	d, call := read(t, NewSet(), path, `{"anthropic_version":"b","system":"S","messages":[{"role":"user","content":"U"}]}`)
	if show(call.Context) != "system [S]; user [U]" || call.Model != profile || !call.Stream {
		t.Errorf("%+v", call)
	}
	if ReadRequest(d, call, path, []byte(`{"messages":[{"role":"user","content":[{"text":"U"}]}]}`)) == nil {
		t.Error("another vendor's body is read")
	}
}

func TestAPromptOnTheServerRaisesDoubt(t *testing.T) {
	const body = `{"promptVariables":{"a.b":{"text":"aX"}}}`
	d, call := read(t, NewSet(), "/model/arn:aws:bedrock:us-east-1:1:prompt/P/converse", body)
	edited, err := Rewrite(d, call, []byte(body), without(call, "X"))
	if _, refused := d.Instruct([]byte(body), "I"); call.Incomplete == "" || refused == nil || string(edited) != strings.Replace(body, "X", "", 1) {
		t.Errorf("%+v became %s, %v", call, edited, err)
	}
}

func TestStreamedReasoningIsBoundToItsRequest(t *testing.T) {
	call := answerInFrames(delta(0, `{"reasoningContent":{"text":"T"}}`) + delta(0, `{"reasoningContent":{"signature":"s"}}`) +
		delta(1, `{"hologram":{}}`) + event("messageStop", `{"stopReason":"end_turn"}`))
	if parts := call.Output[0].Parts; len(parts) != 3 || parts[0].Text != "T" || parts[1].Unread == "" || parts[2].Sealed != SignedThinking {
		t.Errorf("%+v", parts)
	}
}

// validConverse draws a request that Converse is likely to accept, in which X may be anywhere.
func validConverse(t *rapid.T) string {
	text := func() string { return `"` + rapid.SampledFrom([]string{"X", "a X", "X b", "c"}).Draw(t, "text") + `"` }
	block := func() string { return `{"text":` + text() + `}` }
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "block") }
	const image, cached = `{"image":{"format":"png"}}`, `,{"cachePoint":{"type":"default"}}`
	const document = `{"document":{"name":"n","format":"txt","source":{"text":"d X"}}}`
	head := `{"toolConfig":{"tools":[]},"system":[` + block() + pick("", cached) + `],"messages":[`
	var turns []string
	result := ""
	for i := range rapid.IntRange(1, 5).Draw(t, "turns") {
		if i%2 == 0 {
			content := pick(block(), image, document+","+block(), block()+","+block(), image+cached+","+block()) + pick("", cached)
			turns, result = append(turns, `{"role":"user","content":[`+result+content+`]}`), ""
			continue
		}
		signature := strict.Signature(gjson.Parse(head+strings.Join(turns, ",")+`]}`), i)
		content := pick("", `{"reasoningContent":{"reasoningText":{"text":"t","signature":"`+signature+`"}}},`) +
			pick(block(), `{"citationsContent":{"content":[`+block()+`],"citations":[{"sourceContent":[{"text":"d X"}]}]}}`)
		if rapid.Bool().Draw(t, "calls") {
			content += `,{"toolUse":{"toolUseId":"1","name":"f","input":{"a":` + text() + `}}}`
			result = `{"toolResult":{"toolUseId":"1","status":"error","content":[` + pick(block(), image, `{"json":{"a":`+text()+`}}`) + `]}},`
		}
		turns = append(turns, `{"role":"assistant","content":[`+content+`]}`)
	}
	return head + strings.Join(turns, ",") + `]}`
}

func TestAnEditOnBedrockIsValidOrIsNotMade(t *testing.T) {
	wantValidEdits(t, conversePath, validConverse)
	wantValidEdits(t, claudePath, func(t *rapid.T) string { return `{"anthropic_version":"b",` + validRequest(t, "/messages")[1:] })
}

// wantValidEdits also requires that what was cut is gone.
func wantValidEdits(t *testing.T, path string, draw func(*rapid.T) string) {
	made := 0
	rapid.Check(t, func(r *rapid.T) {
		body, cut := draw(r), rapid.SampledFrom([]string{"X", "image/png", "image/*", "text/plain"}).Draw(r, "cut")
		if strict.Refusal(path, body) != "" {
			return
		}
		d, call := read(t, NewSet(), path, body)
		edited, err := Rewrite(d, call, []byte(body), without(call, cut))
		if err != nil || string(edited) == body {
			return
		}
		made++
		if _, after := read(t, NewSet(), path, string(edited)); strict.Refusal(path, string(edited)) != "" || without(after, cut) != nil {
			r.Fatalf("%s: %s without %s became %s", strict.Refusal(path, string(edited)), body, cut, edited)
		}
	})
	if made == 0 {
		t.Errorf("%s: no edit was made", path)
	}
}

func TestInstructAndModel(t *testing.T) {
	const ask = `"messages":[{"role":"user","content":[{"text":"U"}]}]`
	for _, c := range []struct{ path, body, want string }{
		{conversePath, `{` + ask + `}`, "system [I]; user [U]"},
		{conversePath, `{"system":[{"text":"S"},{"cachePoint":{}}],` + ask + `}`, "system [S] [I]; user [U]"},
		{claudePath, `{"anthropic_version":"b","system":"S","messages":[]}`, "system [S I]"},
		{"/api/chat", `{"model":"m","messages":[{"role":"system","content":"S"}]}`, "system [S I]"},
		{"/api/generate", `{"model":"m","system":"S","prompt":"U"}`, "system [S I]; user [U]"},
		{"/api/chat", `{"model":"m","messages":[{"role":"user","content":"U"}]}`, ""},
		{"/api/generate", `{"model":"m","prompt":"U"}`, ""},
	} {
		body, err := NewSet().For(http.MethodPost, c.path).Instruct([]byte(c.body), "I")
		if err != nil && c.want == "" {
			continue
		}
		const model = "anthropic.other/1"
		body, _ = WithModel(body, model)
		path := PathWithModel(c.path, model)
		if _, call := read(t, NewSet(), path, string(body)); show(call.Context) != c.want || call.Model != model || strict.Refusal(path, string(body)) != "" {
			t.Errorf("%s became %s at %s", c.body, body, path)
		}
	}
}

func FuzzFrames(f *testing.F) {
	f.Add([]byte(event("chunk", "")[12:60]), `{"bytes":"e30="}`, converseFrames)
	f.Add([]byte("\x0b:event-type\x07\x00\x01a\x0d:message-type\x07\x00\x05event"), "{\n}", claudeFrames)
	f.Fuzz(func(t *testing.T, headers []byte, payload, rest string) {
		frames := frameOf(headers, payload) + rest // a checksum would keep the fuzzer out of the first
		NewSet().For(http.MethodPost, conversePath).Ended([]byte(frames))
		call := answerInFrames(frames)
		if call.Error != "" {
			return
		}
		if again := answerInFrames(Framed(*call.Reply)); again.Error != "" || show(again.Output) != show(call.Output) {
			t.Fatalf("%q is replayed as %q", call.Reply.Body, again.Reply.Body)
		}
	})
}
