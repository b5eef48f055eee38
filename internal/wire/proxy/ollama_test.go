package proxy

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestWhenOllamaIsPointedAtTheProxy(t *testing.T) {
	const unset, local = "", "127.0.0.1:11434"
	for _, c := range []struct{ dotenv, script, want string }{
		{"", "import openai", unset},
		{"", "import ollama  # run `ollama serve &` first", local},
		{"MODEL=ollama/llama3", "", local},
		{"OLLAMA_HOST=0.0.0.0", "", local},
		{"OLLAMA_HOST=:9", "", "127.0.0.1:9"},
		{"OLLAMA_HOST=[::1]", "", "[::1]:11434"},
		{"OLLAMA_HOST=https://gpu.test/a", "", "gpu.test/a"},
		{"", `use_local = os.getenv("OLLAMA_HOST")`, unset},
		{"", `host = os.getenv("OLLAMA_HOST", "http://localhost:11434")`, local},
		{"", `host = os.getenv("OLLAMA_HOST", "http://gpu.test:11434")`, "names another server"},
		{"OLLAMA_HOST=:9", `Popen(["ollama", "serve"])`, unset},
		{"", "ollama serve >log 2>&1 &", unset},
	} {
		env := project(t, "", map[string]string{".env": c.dotenv, "team.py": c.script})
		s := everyHost(t, Options{Environ: env}, nil, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Host+r.URL.Path) })
		got := s.address(ollamaHost)
		if got != unset {
			_, got = post(t, got+"/api/show", `{"model":"m"}`)
		}
		isPassedBy := c.want == unset && c.dotenv != ""
		if !strings.Contains(got, c.want) || (got == unset) != (c.want == unset) || s.Close().Unread != nil || isPassedBy != (s.server.Unrouted() != nil) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestAPromptThatOllamaCutsIsMarked(t *testing.T) {
	const ask, tooLong = `{"model":"m","messages":[{"role":"user","content":"hello"}]`, "the input length exceeds the context length"
	const asIs, told = ask + `}`, ask + `,"truncate":false}`
	for _, c := range []struct {
		body, refusal string
		status        int
		want          []string
		isCut         bool
	}{
		{asIs, "", http.StatusOK, []string{told}, false},
		{asIs, tooLong, http.StatusBadRequest, []string{told, asIs}, true},
		{asIs, "unknown field", http.StatusBadRequest, []string{told, asIs}, false},
		{asIs, "context canceled", http.StatusInternalServerError, []string{told}, false},
		{told, tooLong, http.StatusBadRequest, []string{told}, false},
	} {
		var got []string
		s := open(t, nil, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if got = append(got, string(body)); string(body) == told && c.refusal != "" {
				http.Error(w, c.refusal, c.status)
				return
			}
			_, _ = io.WriteString(w, `{"message":{"content":"hi"},"done":true}`)
		})
		_, answer := post(t, s.address(ollamaHost)+"/api/chat", c.body)
		calls, fails := s.Close().Calls, c.refusal != "" && len(c.want) == 1
		if fmt.Sprint(got) != fmt.Sprint(c.want) || len(calls) != 1 || calls[0].Reply.Truncated != c.isCut || fails != (answer == c.refusal+"\n") {
			t.Errorf("%+v: the server got %q, and the client %q", c, got, answer)
		}
	}
}

func TestAPromptWithImagesIsRehearsed(t *testing.T) {
	const ask = `{"model":"m","messages":[{"role":"user"},{"role":"user","images":["AA"]}]`
	for _, c := range []struct{ full, usual, want string }{
		{"a b", "a b", ask + `,"truncate":false}`}, {"a b", "b", ask + `}`}, {"", "", ask + `}`},
	} {
		got := ""
		s := open(t, nil, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			prompt := c.usual
			if strings.Contains(string(body), "truncate") {
				prompt = c.full
			}
			if !strings.Contains(string(body), "_debug_render_only") {
				got += string(body)
			}
			_, _ = fmt.Fprintf(w, `{"done":true,"_debug_info":{"rendered_template":%q}}`, prompt)
		})
		post(t, s.address(ollamaHost)+"/api/chat", ask+`}`)
		if calls := s.Close().Calls; got != c.want || calls[0].Reply.Truncated != (c.full != c.usual) {
			t.Errorf("%+v: the model got %s", c, got)
		}
	}
}

func FuzzOllamaHost(f *testing.F) {
	f.Add("0.0.0.0:1/a")
	f.Fuzz(func(t *testing.T, host string) {
		if address := parse(asAddress(host)); address != nil && address.Hostname() == "0.0.0.0" {
			t.Fatalf("%q is called at %s", host, address)
		}
	})
}
