package dialect

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/traces"
)

const geminiPath = "/v1beta/models/flash:generateContent"

func show(messages []traces.Message) string {
	var lines []string
	for _, m := range messages {
		line := string(m.Role)
		for _, p := range m.Parts {
			line += " [" + strings.Join(strings.Fields(fmt.Sprint(p.Kind, " ", p.Tool, " ", p.CallID, " ", p.Media, " ", p.Text)), " ") + "]"
			if p.Sealed != "" {
				line += "!"
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func read(t testing.TB, set Set, path, body string) (Dialect, *traces.Call) {
	t.Helper()
	d, call := set.For(http.MethodPost, path), &traces.Call{}
	if err := ReadRequest(d, call, path, []byte(body)); err != nil {
		t.Fatal(err)
	}
	return d, call
}

func answer(d Dialect, call *traces.Call, body string) {
	call.Reply = &traces.Reply{Status: http.StatusOK, Body: body}
	ReadReply(d, call)
}

// without cuts each copy of a text, or takes away the attachments of a media type.
func without(call *traces.Call, text string) (edits []traces.Edit) {
	for i, m := range call.Context {
		for j, p := range m.Parts {
			if at := strings.Index(p.Text, text); at >= 0 {
				edits = append(edits, traces.Edit{Span: traces.Span{Message: i, Part: j, Start: at, End: at + len(text)}})
			} else if p.Media == text {
				edits = append(edits, traces.Edit{Span: traces.Span{Message: i, Part: j}, Remove: true})
			}
		}
	}
	return edits
}

var requests = []struct{ path, body, model, tools, want string }{
	{"/openai/deployments/mine/chat/completions", `{"tools":[{"function":{"name":"f"}}],"messages":[{"role":"developer","content":"S"},
		{"role":"user","content":[{"type":"text","text":"U"},{"type":"image_url","image_url":{"url":"http://h/a.html?x=1"}},
			{"type":"file","file":{"filename":"a.pdf","file_data":"AAAA"}},{"type":"input_audio","input_audio":{"format":"mp3"}}]},
		{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"f","arguments":"{}"}}]},{"role":"tool","tool_call_id":"1","content":"R"}]}`,
		"mine", "f", "system [S]; user [U] [attachment image/*] [attachment application/pdf] [attachment audio/mpeg]; assistant [call f 1 {}]; tool [result 1 R]"},
	{"/responses", `{"model":"m","instructions":"S","tools":[{"name":"f"},{"type":"web_search"}],"input":[
		{"role":"user","content":[{"type":"input_image","image_url":"data:image/png;base64,AA"},{"type":"input_file","file_data":"data:text/plain;base64,VQ=="}]},
		{"type":"reasoning","id":"rs","summary":[{"text":"T"}]},{"type":"function_call","name":"f","call_id":"1","arguments":"{}"},
		{"type":"function_call_output","call_id":"1","output":[]}]}`,
		"m", "f web_search", "system [S]; user [attachment image/png] [attachment text/plain] [U]!; assistant [thinking T]!; assistant [call f 1 {}]; tool [result 1]"},
	{"/v1/messages", `{"model":"m","system":[{"type":"text","text":"S"}],"tools":[{"name":"f"}],"messages":[
		{"role":"user","content":[{"type":"image","source":{"type":"base64","media_type":"image/gif"}},{"type":"document","source":{"type":"text","data":"D"}},
			{"type":"document","source":{"type":"file"}}]},
		{"role":"assistant","content":[{"type":"thinking","thinking":"T","signature":"s"},{"type":"tool_use","id":"1","name":"f","input":{"a": 1}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":[{"type":"text","text":"R"},{"type":"image","source":{"type":"url","url":"http://h/a.png"}}]}]}]}`,
		"m", "f", `system [S]; user [attachment image/gif] [attachment text/plain] [D] [attachment */*]; assistant [thinking T]! [call f 1 {"a":1}]; ` +
			"tool [result 1 R] [attachment 1 image/png]"},
	{"/messages", `{"system":"S","messages":[{"role":"user","content":"forgotten"},{"role":"assistant","content":[{"type":"compaction","content":"C"}]}]}`,
		"", "", "system [S]; assistant [C]!"},
	{geminiPath, `{"system_instruction":{"parts":{"text":"S"}},"tools":[{"functionDeclarations":[{"name":"f"}]},{"googleSearch":{}}],"contents":[
		{"role":"user","parts":[{"text":"U"},{"inlineData":{"mime_type":"image/jpeg"}},{"file_data":{"file_uri":"gs://b/a.pdf"}}]},
		{"role":"model","parts":[{"text":"T","thought":true,"thoughtSignature":"s"},{"functionCall":{"name":"f","args":{"a":1}}}]},
		{"role":"user","parts":[{"functionResponse":{"name":"f","response":{"rows": []}}}]}]}`,
		"flash", "f googleSearch", `system [S]; user [U] [attachment image/jpeg] [attachment application/pdf]; assistant [thinking T]! [call f {"a":1}]; tool [result f {"rows":[]}]`},
	{conversePath, `{"system":[{"text":"S"},{"cachePoint":{}}],"toolConfig":{"tools":[{"toolSpec":{"name":"f"}},{"cachePoint":{}}]},"messages":[
		{"role":"user","content":[{"guardContent":{"text":{"text":"U"}}},{"image":{"format":"png"}},{"document":{"format":"md","name":"N","source":{"bytes":"RA=="}}}]},
		{"role":"assistant","content":[{"reasoningContent":{"reasoningText":{"text":"T","signature":"s"}}},{"toolUse":{"toolUseId":"1","name":"f","input":{"a": 1}}}]},
		{"role":"user","content":[{"toolResult":{"toolUseId":"1","content":[{"json":{"rows": []}},{"text":"R"}]}}]}]}`,
		"us.amazon.nova:0", "f", `system [S]; user [U] [attachment image/png] [attachment text/markdown] [D]! [N]!; ` +
			`assistant [thinking T]! [call f 1 {"a":1}]; tool [result 1 {"rows":[]}] [result 1 R]`},
	{"/api/chat", `{"model":"m","options":{},"tools":[{"function":{"name":"f"}}],"messages":[{"role":"System","content":"S"},{"role":"user","content":"U","images":["AA"]},
		{"role":"assistant","thinking":"T","tool_calls":[{"function":{"name":"f","arguments":{"a": 1}}}]},{"role":"tool","content":"R"}]}`,
		"m", "f", `system [S]; user [attachment image/*] [U]; assistant [thinking T] [call f {"a":1}]; tool [result f R]`},
	{"/api/generate", `{"model":"m","options":{},"system":"S","template":"T","prompt":"U","suffix":""}`, "m", "", "system [S] [T]!; user [U]"},
}

func TestRequests(t *testing.T) {
	for _, c := range requests {
		d, call := read(t, NewSet(), c.path, c.body)
		if got := show(call.Context); got != c.want || call.Model != c.model || strings.Join(call.Tools, " ") != c.tools || call.Incomplete != "" {
			t.Errorf("%s: %q %q %q\n got %s\nwant %s", c.path, call.Model, call.Tools, call.Incomplete, got, c.want)
		}
		if guess := NewSet().Guess([]byte(c.body)); guess.Name() != d.Name() {
			t.Errorf("%s: guessed %s", c.path, guess.Name())
		}
	}
}

func streamOf(events ...string) string {
	return "data: " + strings.Join(events, "\r\n\r\ndata: ") + "\r\n\r\n"
}

var geminiChunks = []string{
	`{"candidates":[{"content":{"parts":[{"text":"Hel"}]}}],"usageMetadata":{"promptTokenCount":5}}`,
	`{"candidates":[{"content":{"parts":[{"text":"lo"},{"functionCall":{"name":"f","id":"1","args":{"a":1}}}]}}]}`,
	`{"candidates":[{"finishReason":"MAX_TOKENS"}],"usageMetadata":{"candidatesTokenCount":3,"thoughtsTokenCount":4}}`,
}

// Each says "Hello", calls f, stops at its limit, and counts 5 and 7 tokens.
var replies = []struct{ path, body string }{
	{"/chat/completions", `{"choices":[{"message":{"content":"Hello","tool_calls":[{"id":"1","function":{"name":"f","arguments":"{\"a\":1}"}}]},"finish_reason":"length"}],
		"usage":{"prompt_tokens":5,"completion_tokens":7}}`},
	{"/chat/completions", streamOf(`{"choices":[]}`, `{"choices":[{"delta":{"content":"Hel"}}]}`, `{"choices":[{"delta":{"content":"lo"}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"1","function":{"name":"f","arguments":"{\"a\""}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":":1}"}}]},"finish_reason":"length"}]}`,
		`{"choices":[],"usage":{"prompt_tokens":5,"completion_tokens":7}}`, "[DONE]")},
	{"/responses", streamOf(`{"type":"response.output_item.done","item":{"role":"assistant","content":[{"text":"Hello"}]}}`,
		`{"type":"response.output_item.done","item":{"type":"function_call","name":"f","call_id":"1","arguments":"{\"a\":1}"}}`,
		`{"type":"response.incomplete","response":{"output":[],"incomplete_details":{"reason":"max_output_tokens"},"usage":{"input_tokens":5,"output_tokens":7}}}`)},
	{"/messages", `{"content":[{"type":"text","text":"Hello"},{"type":"tool_use","id":"1","name":"f","input":{"a":1}}],"stop_reason":"max_tokens",
		"usage":{"input_tokens":2,"cache_read_input_tokens":3,"output_tokens":7}}`},
	{"/messages", streamOf(`{"type":"message_start","message":{"usage":{"input_tokens":5,"output_tokens":1}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"Hel"}}`, `{"type":"content_block_delta","index":0,"delta":{"text":"lo"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"1","name":"f","input":{}}}`,
		`{"type":"content_block_delta","index":1,"delta":{"partial_json":"{\"a\""}}`, `{"type":"content_block_delta","index":1,"delta":{"partial_json":": 1}"}}`,
		`{"type":"message_delta","delta":{"stop_reason":"max_tokens"},"usage":{"output_tokens":7}}`, `{"type":"message_stop"}`)},
	{conversePath, `{"output":{"message":{"content":[{"text":"Hello"},{"toolUse":{"toolUseId":"1","name":"f","input":{"a":1}}}]}},"stopReason":"max_tokens",
		"usage":{"inputTokens":2,"cacheReadInputTokens":3,"outputTokens":7}}`},
	{claudePath, `{"content":[{"type":"text","text":"Hello"},{"type":"tool_use","id":"1","name":"f","input":{"a":1}}],"stop_reason":"max_tokens",
		"usage":{"input_tokens":5,"output_tokens":7}}`},
	{geminiPath, streamOf(geminiChunks...)},
	{geminiPath, "[" + strings.Join(geminiChunks, ",\r\n") + "]"},
}

func TestReplies(t *testing.T) {
	for i, c := range replies {
		d, call := NewSet().For(http.MethodPost, c.path), &traces.Call{}
		answer(d, call, c.body)
		got := strings.Replace(show(call.Output), "; assistant", "", 1)
		if got != `assistant [Hello] [call f 1 {"a":1}]` || call.Error != "" || !call.Cut || call.InputTokens != 5 || call.OutputTokens != 7 {
			t.Errorf("reply %d: %s from %+v", i, got, call)
		}
		half := &traces.Call{}
		if answer(d, half, c.body[:len(c.body)/2]); half.OutputIncomplete == "" {
			t.Errorf("half of reply %d passes for a whole one", i)
		}
		for n := range len(c.body) - 4 {
			if d.Ended([]byte(c.body[:n])) {
				t.Fatalf("reply %d is taken to end at %q", i, c.body[:n])
			}
		}
		if strings.HasPrefix(c.body, "data:") && c.path != geminiPath && !d.Ended([]byte(c.body)) {
			t.Errorf("reply %d does not end", i)
		}
	}
}

func TestRewritesStayValid(t *testing.T) {
	const x, y, dot = `{"type":"text","text":"X"}`, `{"type":"text","text":"Y"}`, `{"type":"text","text":"."}`
	const thinking, image = `{"type":"thinking","thinking":"T","signature":"s"}`, `{"type":"image","source":{"media_type":"image/png"}}`
	turn := func(blocks ...string) string {
		return `{"messages":[{"role":"user","content":[` + strings.Join(blocks, ",") + `]}]}`
	}
	for _, c := range []struct{ path, cut, body, want string }{
		{"/chat/completions", "X", `{ "n": 1.50, "messages":[{"content":"a X \"b\"", "extra":1e9}]}`, `{ "n": 1.50, "messages":[{"content":"a  \"b\"", "extra":1e9}]}`},
		{"/chat/completions", "image/*", turn(`{"type":"image_url"}`, y, `{"type":"image_url"}`), turn(y)},
		{"/chat/completions", "image/*", turn(`{"type":"image_url"}`), `{"messages":[{"role":"user","content":""}]}`},
		{"/responses", "X", `{"input":"aXb"}`, `{"input":"ab"}`},
		{"/responses", "X", `{"input":[{"type":"reasoning","id":"r"},{"role":"assistant","id":"m","content":"X."},{"type":"function_call","id":"f"},{"role":"user","id":"u"}]}`,
			`{"input":[{"role":"assistant","content":"."},{"type":"function_call"},{"role":"user","id":"u"}]}`},
		{"/messages", "X", turn(x, y, x), turn(y)},
		{"/messages", "X", turn(x, x), turn(dot)},
		{"/messages", "X", turn(thinking, x), turn(thinking, dot)},
		{"/messages", "X", `{"system":[` + x + `],"messages":[{"content":" X"}]}`, `{"messages":[{"content":"."}]}`},
		{"/messages", "X", turn(`{"type":"text","text":"aX","cache_control":{"type":"ephemeral"}}`), turn(`{"type":"text","text":"a","cache_control":{"type":"ephemeral"}}`)},
		{"/messages", `"a":1`, turn(`{"type":"tool_use","input":{"a": 1}}`), turn(`{"type":"tool_use","input":{}}`)},
		{"/messages", "image/png", turn(image, `{"type":"tool_result","content":[`+image+`,`+y+`]}`), turn(`{"type":"tool_result","content":[` + y + `]}`)},
		{"/messages", "T", turn(thinking, x), ""},
		{"/messages", `1}`, turn(`{"type":"tool_use","input":{"a": 1}}`), ""},
		{geminiPath, "X", `{"contents":[{"parts":[{"text":"X"},{"text":"Y"}]},{"parts":{"text":"X"}}]}`, `{"contents":[{"parts":[{"text":"Y"}]},{"parts":{"text":"."}}]}`},
		{geminiPath, "X", `{"contents":[{"parts":[{"text":"Y"},{"text":"X","thoughtSignature":"s"}]}]}`, `{"contents":[{"parts":[{"text":"Y"},{"text":".","thoughtSignature":"s"}]}]}`},
		{geminiPath, "image/png", `{"contents":[{"parts":[{"inline_data":{"mime_type":"image/png"}},{"text":"Y"}]}]}`, `{"contents":[{"parts":[{"text":"Y"}]}]}`},
	} {
		d, call := read(t, NewSet(), c.path, c.body)
		if got, err := d.Rewrite(call, []byte(c.body), without(call, c.cut)); string(got) != c.want {
			t.Errorf("%s without %s: %v\n got %s\nwant %s", c.body, c.cut, err, got, c.want)
		}
	}
}

func TestEditsOfEveryTurnCopyTheRequestOnce(t *testing.T) {
	allocated := func(turns int) uint64 {
		body := `{"messages": [ ` + strings.Repeat(`{"role":"user","content":"aXb"} , `, turns) + `{"content":"c"}]}`
		d, call := read(t, NewSet(), "/chat/completions", body)
		edits := without(call, "X")
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got, err := d.Rewrite(call, []byte(body), edits)
		runtime.ReadMemStats(&after)
		if string(got) != strings.ReplaceAll(body, "X", "") {
			t.Fatalf("%v: %s", err, got)
		}
		return after.TotalAlloc - before.TotalAlloc
	}
	if small, large := allocated(100), allocated(1000); large > 20*small {
		t.Errorf("%d bytes, and %d for ten times the turns", small, large)
	}
}

func TestUnreadableBodies(t *testing.T) {
	for body, want := range map[string]string{
		`{"messages":` + strings.Repeat("[", 1<<20): "limit of 10000", `{"messages":[`: "not JSON", "": "not JSON", `{"prompt":"hi"}`: "no messages",
	} {
		if err := ReadRequest(chat{}, &traces.Call{}, "", []byte(body)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %s", body, err, want)
		}
	}
	read(t, NewSet(), "/chat/completions", `{"messages":[{"content":"\"`+strings.Repeat("[", 1000)+`"}]}`)
}

func FuzzRequest(f *testing.F) {
	for _, c := range requests {
		f.Add(c.body, uint8(1))
		f.Add(c.body, uint8(129))
	}
	f.Add(`{"previous_response_id":"r","input":[{"id":"m"}]}`, uint8(0))
	f.Fuzz(func(t *testing.T, body string, which uint8) {
		for _, d := range NewSet() {
			if first := (&traces.Call{}); d.Name() == "responses" && ReadRequest(d, first, "", []byte(`{"input":"U"}`)) == nil {
				answer(d, first, `{"id":"r","output":[{"id":"m","role":"assistant","content":"A"}]}`)
			}
			call, path := &traces.Call{}, []string{geminiPath, "/api/generate"}[which>>7]
			if ReadRequest(d, call, path, []byte(body)) != nil {
				continue
			}
			if same, err := d.Rewrite(call, []byte(body), nil); err != nil || string(same) != body {
				t.Fatalf("%s changed a request with no edits: %s, %v", d.Name(), same, err)
			}
			all := without(call, "")
			if len(all) == 0 {
				continue
			}
			edit := all[int(which)%len(all)]
			edit.End = len(call.Context[edit.Message].Parts[edit.Part].Text)
			if after, err := d.Rewrite(call, []byte(body), []traces.Edit{edit}); err == nil && !gjson.ValidBytes(after) {
				t.Fatalf("%s wrote %s", d.Name(), after)
			}
		}
	})
}

func FuzzReply(f *testing.F) {
	for _, c := range replies {
		f.Add(c.body)
	}
	f.Add(ollamaLines)
	f.Add(answerInFrames(converseFrames).Reply.Body)
	f.Fuzz(func(t *testing.T, body string) {
		for _, d := range NewSet() {
			call := &traces.Call{}
			d.Ended([]byte(body))
			if answer(d, call, body); call.Output == nil && call.OutputIncomplete == "" {
				t.Fatalf("%s read no reply, and does not say so", d.Name())
			}
		}
	})
}
