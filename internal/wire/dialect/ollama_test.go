package dialect

import (
	"net/http"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fumbleprof/fumble/traces"
)

const ollamaLines = `{"message":{"content":"Hel"},"done":false}
{"message":{"content":"lo","tool_calls":[{"id":"1","function":{"name":"f","arguments":{"a": 1}}},{"function":{"name":"f","arguments":{}}}]},"done":false}
{"message":{"content":""},"done":true,"done_reason":"length","prompt_eval_count":5,"eval_count":7}
`

func TestOllamaReplies(t *testing.T) {
	d, first := NewSet().For(http.MethodPost, "/api/chat"), strings.SplitAfter(ollamaLines, "\n")[0]
	for body, want := range map[string]string{
		ollamaLines: `assistant [Hello] [call f {"a":1}] [call f {}]`,
		`{"response":"Hello","thinking":"T","done":true,"done_reason":"length","prompt_eval_count":5,"eval_count":7}`: "assistant [thinking T] [Hello]",
	} {
		call := &traces.Call{}
		if answer(d, call, body); show(call.Output) != want || call.Error != "" || !call.Cut || call.InputTokens != 5 || call.OutputTokens != 7 {
			t.Errorf("%s from %+v", show(call.Output), call)
		}
	}
	for _, body := range []string{first, first + `{"error":"out of memory"}` + "\n", first + "{\"messa\n" + ollamaLines, `{"error":"no"}`} {
		call := &traces.Call{}
		if answer(d, call, body); call.Error == "" {
			t.Errorf("%q passes for a whole reply", body)
		}
	}
	for n := range len(ollamaLines) + 1 {
		if d.Ended([]byte(ollamaLines[:n])) != (n == len(ollamaLines)) {
			t.Fatalf("wrong at %q", ollamaLines[:n])
		}
	}
}

func TestOllamaPairsResultsByOrderAndName(t *testing.T) {
	const calls = `{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"f"}},{"id":"2","function":{"name":"g"}}]}`
	for first, want := range map[string]string{``: "f g", `,"tool_name":"g"`: "g f", `,"tool_call_id":"2"`: "g f", `,"tool_call_id":"own"`: "f g"} {
		_, call := read(t, NewSet(), "/api/chat", `{"model":"m","messages":[`+calls+`,{"role":"tool"`+first+`},{"role":"tool","content":"R"}]}`)
		if got := call.Context[1].Parts[0].Tool + " " + call.Context[2].Parts[0].Tool; got != want {
			t.Errorf("%s: got %s, want %s", first, got, want)
		}
	}
}

func TestLoadingAModelIsNoAgentsCall(t *testing.T) {
	for _, path := range []string{"/api/chat", "/api/generate"} {
		if _, call := read(t, NewSet(), path, `{"model":"m","keep_alive":0}`); !call.Warmup || !call.Stream {
			t.Errorf("%s: %+v", path, call)
		}
	}
}

func TestAnEditOnOllamaIsValidOrIsNotMade(t *testing.T) {
	text := func(t *rapid.T) string {
		return `"` + rapid.SampledFrom([]string{"X", "a X", "c"}).Draw(t, "text") + `"`
	}
	images := rapid.SampledFrom([]string{"", `,"images":["AA"]`, `,"images":["AA","AQ"]`})
	wantValidEdits(t, "/api/generate", func(t *rapid.T) string {
		return `{"model":"m","system":` + text(t) + `,"prompt":` + text(t) + images.Draw(t, "images") + `}`
	})
	wantValidEdits(t, "/api/chat", func(t *rapid.T) string {
		return `{"model":"m","messages":[{"role":"user","content":` + text(t) + images.Draw(t, "images") + `},{"role":"assistant","thinking":` + text(t) +
			`,"tool_calls":[{"function":{"name":"f","arguments":{"a":` + text(t) + `}}}]},{"role":"tool","content":` + text(t) + `}]}`
	})
}
