package dialect

import (
	"net/http"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/traces"
)

// exchanges plays steps of "METHOD path request => response", and returns the last model call.
func exchanges(t *testing.T, set Set, steps ...string) (call *traces.Call) {
	t.Helper()
	for _, step := range steps {
		request, response, _ := strings.Cut(step, " => ")
		fields := strings.SplitN(request, " ", 3)
		if set.For(fields[0], fields[1]) == nil {
			Keep(set.Keeper(fields[1]), fields[0], fields[1], fields[2], response)
			continue
		}
		var d Dialect
		if d, call = read(t, set, fields[1], fields[2]); response != "" {
			answer(d, call, response)
		}
	}
	return call
}

func TestStoredHistory(t *testing.T) {
	const (
		said   = `"output":[{"id":"m","role":"assistant","content":"A"}]}`
		first  = `POST /responses {"instructions":"S","input":"U"} => {"id":"resp_1",` + said
		next   = `POST /responses {"previous_response_id":"resp_1","input":"V"}`
		create = `POST /conversations {"items":[{"role":"user","content":"U"}]} => {"id":"c"}`
		resume = `POST /responses {"conversation":{"id":"c"},"input":"V"}`
	)
	for _, c := range []struct {
		name       string
		steps      []string
		want       string
		incomplete bool
	}{
		{"a chain leaves its instructions behind", []string{first, next}, "user [U]; assistant [A]; user [V]", false},
		{"a fork sees none of its sibling", []string{first, next + ` => {"id":"resp_2",` + said, next}, "user [U]; assistant [A]; user [V]", false},
		{"an unknown response", []string{next}, "user [V]", true},
		{"a chain from an unknown response", []string{`POST /responses {"previous_response_id":"x","input":"U"} => {"id":"resp_1",` + said, next}, "user [U]!; assistant [A]!; user [V]", true},
		{"references", []string{first, `POST /responses {"input":[{"type":"item_reference","id":"m"},{"id":"m"}]}`}, "assistant [A]; assistant [A]", false},
		{"an unknown reference", []string{`POST /responses {"input":[{"id":"m"}]}`}, "assistant", true},
		{"the server compacts", []string{`POST /responses {"input":"U"} => {"id":"resp_1","output":[{"type":"compaction"}]}`, next}, "assistant; user [V]", true},
		{"a stored prompt", []string{`POST /responses {"prompt":{"id":"p"}}`}, `system [{"id":"p"}]!`, true},
		{"a reply in the background", []string{
			`POST /responses {"input":"U","background":true} => {"id":"resp_1","status":"queued"}`, `GET /responses/resp_1  => {"id":"resp_1","status":"completed",` + said, next,
		}, "user [U]; assistant [A]; user [V]", false},
		{"a conversation", []string{create, resume + ` => {` + said, `POST /conversations/c/items {"items":[{"role":"user","content":"W"}]} => {}`, resume},
			"user [U]; user [V]; assistant [A]; user [W]; user [V]", false},
		{"a failed call adds nothing", []string{create, resume + ` => {"status":"failed"}`, resume}, "user [U]; user [V]", false},
		{"an item is deleted", []string{
			create, `GET /conversations/c/items  => {"data":[{"id":"i","role":"user","content":[{"text":"U"}]}]}`, `DELETE /conversations/c/items/i  => {}`, resume,
		}, "user [V]", false},
		{"an added item is deleted", []string{
			create, `POST /conversations/c/items {"items":[{"role":"user","content":"W"}]} => {"data":[{"id":"i","role":"user","content":[{"text":"W"}]}]}`,
			`DELETE /conversations/c/items/i  => {}`, resume,
		}, "user [U]; user [V]", false},
		{"an unknown item is deleted", []string{create, `DELETE /conversations/c/items/i  => {}`, resume}, "user [V]", true},
		{"an unknown conversation", []string{resume}, "user [V]", true},
		{"cached content", []string{
			`POST /v1beta/cachedContents {"systemInstruction":{"parts":[{"text":"S"}]}} => {"name":"cachedContents/c"}`,
			"POST " + geminiPath + ` {"cachedContent":"cachedContents/c","contents":[{"parts":[{"text":"U"}]}]}`,
		}, "system [S]!; user [U]", false},
		{"unknown cached content", []string{"POST " + geminiPath + ` {"cachedContent":"cachedContents/c","contents":[]}`}, "", true},
	} {
		if call := exchanges(t, NewSet(), c.steps...); show(call.Context) != c.want || (call.Incomplete != "") != c.incomplete {
			t.Errorf("%s: got %s (%q), want %s", c.name, show(call.Context), call.Incomplete, c.want)
		}
	}
}

func TestARewriteIsNotPassedOnByTheServer(t *testing.T) {
	set := NewSet()
	d := set.For(http.MethodPost, "/responses")
	exchanges(t, set, `POST /responses {"input":"aXb"} => {"id":"1","output":[]}`)
	for _, step := range []struct{ body, cut, want, reply string }{
		{`{"previous_response_id":"1","input":"c"}`, "X", `{"input":[{"role":"user","content":"ab"},{"role":"user","content":"c"}]}`, `{"id":"2","output":[]}`},
		{`{"previous_response_id":"2","input":[]}`, "none", `{"input":[{"role":"user","content":"aXb"},{"role":"user","content":"c"}]}`, "{}"},
		{`{"previous_response_id":"1","input":[]}`, "none", `{"previous_response_id":"1","input":[]}`, "{}"},
	} {
		_, call := read(t, set, "/responses", step.body)
		if got, err := d.Rewrite(call, []byte(step.body), without(call, step.cut)); string(got) != step.want {
			t.Errorf("%s became %s (%v), want %s", step.body, got, err, step.want)
		}
		answer(d, call, step.reply)
	}
}
