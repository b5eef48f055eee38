package dialect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/fumbleprof/fumble/internal/wire/strict"
	"github.com/fumbleprof/fumble/traces"
)

// validRequest draws a request that its API accepts, in which X may be anywhere.
func validRequest(t *rapid.T, path string) string {
	text := func() string {
		return `"` + rapid.SampledFrom([]string{"X", "a X", "X b", "c", "Xjson", "json"}).Draw(t, "text") + `"`
	}
	some := func(choices ...string) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(choices), 1, 2).Draw(t, "blocks"), ",")
	}
	var turns []string
	for i := range rapid.IntRange(1, 4).Draw(t, "turns") {
		role, block := []string{"user", "assistant"}[i%2], `{"type":"text","text":`+text()+`}`
		switch {
		case path == "/messages" && role == "user":
			document := `{"type":"document","source":{"type":"text","data":"d X"}},`
			turns = append(turns, `{"role":"user","content":[`+document+some(block)+`]}`)
		case path == "/messages":
			signature := strict.Signature(gjson.Parse(`{"messages":[`+strings.Join(turns, ",")+`]}`), i)
			thought := `{"type":"thinking","thinking":"","signature":"` + signature + `"},` + block
			turns = append(turns, `{"role":"assistant","content":[`+some(block, thought, `{"type":"text","text":"e","citations":[{"cited_text":"d X"}]}`)+`]}`)
		case path == "/responses" && role == "assistant":
			reply := fmt.Sprintf(`{"role":"assistant","id":"m%d","content":%s}`, i, text())
			reasoning := fmt.Sprintf(`{"type":"reasoning","id":"r%d"},`, i)
			turns = append(turns, rapid.SampledFrom([]string{reply, reasoning + reply, reasoning + `{"type":"web_search_call","id":"w"},` + reply}).Draw(t, "output"))
		case path == geminiPath:
			turns = append(turns, `{"parts":[`+some(`{"text":`+text()+`}`, `{"functionCall":{"name":"f","args":{"a":`+text()+`}}}`)+`]}`)
		default:
			turns = append(turns, `{"role":"`+role+`","content":`+text()+`}`)
		}
	}
	list := map[string]string{"/messages": "messages", "/chat/completions": "messages", "/responses": "input", geminiPath: "contents"}[path]
	mode := rapid.SampledFrom([]string{"", `,"response_format":{"type":"json_object"},"text":{"format":{"type":"json_object"}}`}).Draw(t, "mode")
	return `{"` + list + `":[` + strings.Join(turns, ",") + `]` + mode + `}`
}

func TestAnEditIsValidOrIsNotMade(t *testing.T) {
	made := 0
	rapid.Check(t, func(r *rapid.T) {
		for _, path := range []string{"/messages", "/chat/completions", "/responses", geminiPath} {
			body := validRequest(r, path)
			if strict.Refusal(path, body) != "" {
				continue
			}
			d, call := read(t, NewSet(), path, body)
			edited, err := Rewrite(d, call, []byte(body), without(call, rapid.SampledFrom([]string{"X", "Xjson"}).Draw(r, "cut")))
			if why := strict.Refusal(path, string(edited)); err == nil && why != "" {
				r.Fatalf("%s: %s became %s", why, body, edited)
			}
			if err == nil && string(edited) != body {
				made++
			}
		}
	})
	if made == 0 {
		t.Error("no edit was made")
	}
}

func TestThinkingThatATwinMadeNeedsTheSameEditAgain(t *testing.T) {
	const asked, thought = `{"role":"user","content":"a X"}`, `{"type":"thinking","thinking":"","signature":"s"},{"type":"text","text":"ok"}`
	set := NewSet()
	d, first := read(t, set, "/messages", `{"messages":[{"role":"user","content":"a "}]}`)
	first.Edits = []traces.Edit{{}}
	answer(d, first, `{"content":[`+thought+`]}`)
	body := `{"messages":[` + asked + `,{"role":"assistant","content":[` + thought + `]},{"role":"user","content":"Go on."}]}`
	_, next := read(t, set, "/messages", body)
	for cut, refused := range map[string]bool{"X": false, "a": true} {
		if _, err := Rewrite(d, next, []byte(body), without(next, cut)); (err != nil) != refused {
			t.Errorf("without %s: %v", cut, err)
		}
	}
}

func TestWhatMayHoldUnseenWordsIsMarked(t *testing.T) {
	content := func(block string) string { return `{"messages":[{"role":"user","content":[` + block + `]}]}` }
	for _, c := range []struct {
		path, body string
		doubt      bool
	}{
		{"/messages", content(`{"type":"hologram","ref":"h1"}`), true},
		{"/messages", content(`{"type":"document","source":{"type":"base64","media_type":"application/pdf"}}`), true},
		{"/messages", content(`{"type":"web_search_tool_result","content":[{"encrypted_content":"A"}]}`), true},
		{"/messages", `{"messages":[],"thread":{"type":"continue"}}`, true},
		{"/messages", content(`{"type":"image"},{"type":"redacted_thinking"},{"type":"tool_reference","tool_name":"f"}`), false},
		{"/messages", content(`{"type":"document","source":{"type":"text","data":"d"}}`), false},
		{"/chat/completions", content(`{"type":"sketch","text":"a caption"}`), true},
		{"/chat/completions", `{"messages":[{"role":"assistant","audio":{"id":"a"}}]}`, true},
		{"/chat/completions", `{"messages":[],"resume":{"from":"reply-1"}}`, true},
		{"/chat/completions", `{"messages":[],"metadata":{"after":"reply-1"}}`, false},
		{"/responses", `{"input":[{"type":"file_search_call","id":"f"}]}`, true},
		{"/responses", `{"input":[{"type":"memo","role":"user","content":"a"}]}`, true},
		{"/responses", `{"input":[{"type":"reasoning","id":"r","encrypted_content":"A"},{"type":"shell_call","call_id":"c"}]}`, false},
		{conversePath, content(`{"hologram":{"text":"a"}}`), true},
		{conversePath, content(`{"document":{"format":"pdf","source":{"bytes":"AA=="}}}`), true},
		{conversePath, content(`{"document":{"format":"txt","source":{"s3Location":{}}}}`), true},
		{conversePath, content(`{"toolResult":{"content":[{"video":{"format":"mp4"}}]}}`), true},
		{conversePath, content(`{"image":{}},{"cachePoint":{}},{"reasoningContent":{"redactedContent":"AA=="}},{"toolAddition":{}}`), false},
		{"/api/generate", `{"model":"m","prompt":"a","context":[1]}`, true},
		{"/api/chat", `{"model":"m","messages":[{"content":[{"type":"hologram"}]}]}`, true},
		{geminiPath, `{"contents":[{"parts":[{"fileData":{"fileUri":"files/a"}}]}]}`, true},
		{geminiPath, `{"contents":[{"parts":[{"executableCode":{"code":"1"}}]}]}`, false},
	} {
		_, call := read(t, NewSet(), c.path, c.body)
		ids := ReplyIDs{}
		ids.Add(streamOf(`{"id":"reply-1"}`))
		ids.Check(call, []byte(c.body))
		doubt := call.Incomplete
		for _, m := range call.Context {
			for _, p := range m.Parts {
				doubt += p.Unread
			}
		}
		if (doubt != "") != c.doubt {
			t.Errorf("%s: the doubt is %q", c.body, doubt)
		}
	}
}

func TestRepliesThatComeInPieces(t *testing.T) {
	set := NewSet()
	parts := func(block, more string) string {
		return `{"candidates":[{"content":{"parts":[` + block + `]}` + more + `}]}`
	}
	d, first := read(t, set, geminiPath, `{"contents":[]}`)
	answer(d, first, parts(`{"text":"Hel"}`, `,"finishReason":"CONTINUATION","continuationToken":"t"`))
	_, second := read(t, set, geminiPath, `{"contents":[],"continuationToken":"t"}`)
	piece := func(s string) string {
		return parts(`{"functionCall":{"willContinue":true,"partialArgs":[{"jsonPath":"$.a[0]","stringValue":"`+s+`"}]}}`, "")
	}
	answer(d, second, streamOf(parts(`{"text":"lo"},{"functionCall":{"name":"f","willContinue":true}}`, ""), piece("x"), piece("y"),
		parts(`{"functionCall":{}}`, `,"finishReason":"STOP"`)))
	if got := show(second.Output); got != `assistant [Hello] [call f {"a":["xy"]}]` {
		t.Errorf("got %s", got)
	}
}

func TestEveryTokenIsCounted(t *testing.T) {
	for path, body := range map[string]string{
		"/messages": `{"content":[],"usage":{"input_tokens":1,"iterations":[{"input_tokens":8,"output_tokens":2},{"input_tokens":1}]}}`,
		geminiPath:  `{"candidates":[{}],"usageMetadata":{"promptTokenCount":1,"toolUsePromptTokenCount":8,"thoughtsTokenCount":2}}`,
	} {
		call := &traces.Call{}
		if answer(NewSet().For("POST", path), call, body); call.InputTokens != 9 || call.OutputTokens != 2 {
			t.Errorf("%s: %d in, %d out", path, call.InputTokens, call.OutputTokens)
		}
	}
}
