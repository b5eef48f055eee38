package proxy

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/fumbleprof/fumble/traces"
)

const (
	question = `{"model":"m", "unknown":1.0,"messages":[{"role":"user","content":"hello"}]}`
	reply    = `{"choices":[{"message":{"content":"hi"}}]}`
)

type editor func(*traces.Call) Action

func (editor) Vary(*traces.Call) (_, _ string)      { return "", "" }
func (e editor) Intervene(call *traces.Call) Action { return e(call) }
func (editor) Replay(*traces.Call) *traces.Reply    { return nil }

// open starts a session whose every provider is the handler.
func open(t *testing.T, edit editor, model http.HandlerFunc) *Session {
	t.Helper()
	upstream := httptest.NewServer(model)
	t.Cleanup(upstream.Close)
	addresses := map[string]string{}
	for _, p := range providers {
		addresses[p.name] = upstream.URL + p.suffix
	}
	server, err := Start(Options{Upstream: addresses})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	var hook Hook
	if edit != nil {
		hook = edit
	}
	return server.Open(hook, http.NotFoundHandler(), func() {})
}

func (s *Session) address(variable string) string {
	for _, entry := range s.Env() {
		if address, ok := strings.CutPrefix(entry, variable+"="); ok {
			return address
		}
	}
	return ""
}

func (s *Session) chat() string { return s.address("OPENAI_BASE_URL") + "/chat/completions" }

func post(t *testing.T, address, body string, headers ...string) (int, string) {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// dial writes a request by hand, for those that a client would tidy up.
func dial(t *testing.T, address, head string) (net.Conn, *bufio.Reader, int) {
	t.Helper()
	u, _ := url.Parse(address)
	conn, err := net.Dial("tcp", u.Host)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_, _ = fmt.Fprintf(conn, head+"\r\n\r\n", u.Path)
	reader := bufio.NewReader(conn)
	response, err := http.ReadResponse(reader, nil) //nolint:bodyclose // the connection is closed
	if err != nil {
		t.Fatal(err)
	}
	return conn, reader, response.StatusCode
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = fmt.Fprintf(w, "%s %s%s", r.RequestURI, r.Header.Get("Content-Encoding"), body)
}

func TestEachAPIPassesChunkByChunk(t *testing.T) {
	const input, contents = `{"input":"hello"}`, `{"contents":[{"parts":[{"text":"hello"}]}]}`
	const output, candidate = `{"output":[{"role":"assistant","content":"hi"}]}`, `{"candidates":[{"content":{"parts":[{"text":"hi"}]},"finishReason":"STOP"}]}`
	for _, c := range []struct{ variable, path, upstream, request, first, rest string }{
		{"OPENAI_BASE_URL", "/chat/completions", "/v1/chat/completions", question, reply[:9], reply[9:]},
		{"OPENAI_API_BASE", "/chat/completions", "/v1/chat/completions", question, `data: {"choices":[{"delta":{"content":"hi"}}]}` + "\n\n", "data: [DONE]\n\n"},
		{"OPENAI_BASE_URL", "/responses", "/v1/responses", input, output[:9], output[9:]},
		{"OPENAI_BASE_URL", "/responses", "/v1/responses", input, ": ping\n\n", `data: {"type":"response.completed","response":` + output + "}\n\n"},
		{"ANTHROPIC_BASE_URL", "/v1/messages?beta=true", "/v1/messages?beta=true", question, `{"content":`, `[{"type":"text","text":"hi"}]}`},
		{"ANTHROPIC_BASE_URL", "/messages", "/v1/messages", question,
			"event: content_block_start\n" + `data: {"type":"content_block_start","content_block":{"type":"text","text":"hi"}}` + "\n\n", `data: {"type":"message_stop"}` + "\n\n"},
		{"GOOGLE_GEMINI_BASE_URL", "/v1beta/models/m:generateContent", "/v1beta/models/m:generateContent", contents, candidate[:9], candidate[9:]},
		{"GOOGLE_GEMINI_BASE_URL", "/v1/models/m:streamGenerateContent", "/v1/models/m:streamGenerateContent", contents, "[{}", "," + candidate + "]"},
		{"GEMINI_API_BASE", "/models/m:streamGenerateContent?alt=sse", "/v1beta/models/m:streamGenerateContent?alt=sse", contents, "data: {}\n\n", "data: " + candidate + "\n\n"},
		{"AZURE_OPENAI_ENDPOINT", "/openai/deployments/a%2Fb/chat/completions?api-version=1", "/openai/deployments/a%2Fb/chat/completions?api-version=1", question, reply[:9], reply[9:]},
	} {
		proceed := make(chan struct{})
		s := open(t, nil, func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); r.RequestURI != c.upstream || string(body) != c.request || r.Header.Get("Api-Key") != "secret" {
				t.Errorf("%s arrived as %s with %s", c.path, r.RequestURI, body)
			}
			if strings.HasSuffix(c.rest, "\n\n") {
				w.Header().Set("Content-Type", "text/event-stream")
			}
			_, _ = io.WriteString(w, c.first)
			w.(http.Flusher).Flush()
			<-proceed
			_, _ = io.WriteString(w, c.rest)
		})
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.address(c.variable)+c.path, strings.NewReader(c.request))
		request.Header.Set("Api-Key", "secret")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		first := make([]byte, len(c.first))
		_, _ = io.ReadFull(response.Body, first)
		close(proceed)
		rest, _ := io.ReadAll(response.Body)
		response.Body.Close()
		got := s.Close()
		if string(first)+string(rest) != c.first+c.rest || len(got.Calls) != 1 || got.Secrets[0] != "secret" {
			t.Fatalf("%s: the client got %s%s, and the record is %+v", c.path, first, rest, got)
		}
		if call := got.Calls[0]; call.Error != "" || call.Context[0].Text() != "hello" || call.Output[0].Text() != "hi" {
			t.Errorf("%s: %+v", c.path, call)
		}
	}
}

func TestAnUntouchedRequestDoesNotWaitToBeParsed(t *testing.T) {
	s := open(t, nil, echo)
	s.working.Lock()
	status, _ := post(t, s.chat(), question)
	s.working.Unlock()
	if status != http.StatusOK || len(s.Close().Calls) != 1 {
		t.Errorf("status %d", status)
	}
}

func TestUnreadTrafficPassesAndIsNoted(t *testing.T) {
	for _, c := range []struct{ path, body, encoding, want string }{
		{"/chat/completions", "not json", "", "not JSON"},
		{"/chat/completions", strings.Repeat("[", 100_000), "", "limit of 10000"},
		{"/responses", "packed", "zstd", `compressed with "zstd"`},
		{"/responses", "packed", "gzip", "not valid gzip"},
		{"/completions", `{"prompt":"` + strings.Repeat("long ", 50_000) + `"}`, "", "looks like a model call"},
		{"/threads/thread_A1/runs", "{}", "", "/threads/ID/runs"},
		{"/embeddings", `{"input":"x"}`, "", ""},
		{"/messages/count_tokens", question, "", ""},
		{"/conversations", "{}", "", ""},
		{"/vector_stores", `{"name":"x"}`, "", ""},
	} {
		s := open(t, nil, echo)
		if _, got := post(t, s.address("OPENAI_BASE_URL")+c.path, c.body, "Content-Encoding", c.encoding); got != "/v1"+c.path+" "+c.encoding+c.body {
			t.Errorf("%s arrived as %.80s", c.path, got)
		}
		if got := s.Close(); len(got.Calls) > 0 || (c.want == "") != (got.Unread == nil) || !strings.Contains(fmt.Sprint(got.Unread), c.want) {
			t.Errorf("%s: %+v, want %q", c.path, got, c.want)
		}
	}
}

func TestGzipIsReadAndRewritten(t *testing.T) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, _ = io.WriteString(zipper, question)
	zipper.Close()
	s := open(t, func(call *traces.Call) Action {
		return Action{Edits: []traces.Edit{{Span: traces.Span{End: 4}}}[:call.Seq-1]}
	}, echo)
	for _, want := range []string{"gzip" + packed.String(), strings.Replace(question, "hello", "o", 1)} {
		if _, got := post(t, s.chat(), packed.String(), "Content-Encoding", "gzip"); got != "/v1/chat/completions "+want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if calls := s.Close().Calls; calls[0].Context[0].Text() != "hello" || calls[1].Context[0].Text() != "o" {
		t.Errorf("the record is not what the model got: %+v", calls[1])
	}
}

func TestAWebSocketPasses(t *testing.T) {
	s := open(t, nil, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
		_, _ = io.Copy(conn, conn)
	})
	conn, reader, status := dial(t, s.address("OPENAI_BASE_URL"), "GET %s/responses HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket")
	_, _ = io.WriteString(conn, "frame\n")
	if line, _ := reader.ReadString('\n'); status != http.StatusSwitchingProtocols || line != "frame\n" {
		t.Errorf("got %d and %q", status, line)
	}
	if got := s.Close().Unread; len(got) != 1 || !strings.Contains(got[0], "WebSocket") {
		t.Errorf("unread is %q", got)
	}
}

func TestOnlyARunningTrialReachesOnlyItsUpstream(t *testing.T) {
	var reached, strayed atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Add(1) }))
	defer other.Close()
	s := open(t, nil, func(w http.ResponseWriter, r *http.Request) {
		reached.Add(1)
		http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
	})
	if !strings.HasPrefix(s.URL(), "http://127.0.0.1:") {
		t.Errorf("it listens at %s", s.URL())
	}
	base, host := s.address("OPENAI_BASE_URL"), other.Listener.Addr().String()
	for head, want := range map[string]int{
		"GET " + other.URL + "%s/models HTTP/1.1\r\nHost: " + host:            http.StatusTemporaryRedirect,
		"GET %s//" + host + "/models HTTP/1.1\r\nHost: x":                     http.StatusTemporaryRedirect,
		"GET %s/../admin HTTP/1.1\r\nHost: x":                                 http.StatusBadRequest,
		"GET %s/%%2e%%2e/admin HTTP/1.1\r\nHost: x":                           http.StatusBadRequest,
		"GET /t/WRONG/openai/v1/models HTTP/1.1\r\nHost: x\r\nX: %s":          http.StatusNotFound,
		"CONNECT " + host + " HTTP/1.1\r\nHost: x\r\nX: %s":                   http.StatusNotFound,
		"POST %s/responses HTTP/1.1\r\nHost: x\r\nContent-Length: 1000000000": http.StatusRequestEntityTooLarge,
	} {
		if _, _, status := dial(t, base, head); status != want {
			t.Errorf("%q: got %d, want %d", head, status, want)
		}
	}
	if unread := s.Close().Unread; len(unread) != 1 || !strings.Contains(unread[0], "128 MiB") {
		t.Errorf("unread is %q", unread)
	}
	if status, _ := post(t, s.chat(), question); status != http.StatusNotFound || reached.Load() != 2 || strayed.Load() != 0 {
		t.Errorf("a finished trial got %d; the upstream got %d requests and another server %d", status, reached.Load(), strayed.Load())
	}
}

func TestFailuresReachTheClientAndEveryRetryIsRewritten(t *testing.T) {
	statuses := []int{http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusBadGateway, http.StatusOK}
	var next atomic.Int32
	s := open(t, func(*traces.Call) Action {
		return Action{Edits: []traces.Edit{{Span: traces.Span{End: 4}}}}
	}, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); bytes.Contains(body, []byte("hello")) {
			t.Errorf("the model got %s", body)
		}
		status := statuses[next.Add(1)-1]
		if status == http.StatusBadGateway {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, reply)
	})
	for _, want := range statuses {
		if status, _ := post(t, s.chat(), question); status != want {
			t.Errorf("got %d, want %d", status, want)
		}
	}
	for i, call := range s.Close().Calls {
		if call.Reply.Status != statuses[i] || (call.Error == "") != (statuses[i] == http.StatusOK) {
			t.Errorf("call %d: %+v", i, call)
		}
	}
}

func TestAStreamThatBreaksOffIsNoReply(t *testing.T) {
	s := open(t, nil, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"content":"hi"}}]}`+"\n\n")
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	post(t, s.chat(), question)
	if call := s.Close().Calls[0]; call.OutputIncomplete == "" || call.Output[0].Text() != "hi" {
		t.Errorf("%+v", call)
	}
}

func TestResentTextIsKeptOnce(t *testing.T) {
	s := open(t, nil, echo)
	post(t, s.chat(), question)
	post(t, s.chat(), strings.Replace(question, "[", `[{"content":"first"},`, 1))
	if calls := s.Close().Calls; unsafe.StringData(calls[0].Context[0].Text()) != unsafe.StringData(calls[1].Context[1].Text()) {
		t.Error("each call has its own copy")
	}
}

func TestAStreamThatItsClientClosesIsReadAsFarAsItWent(t *testing.T) {
	s := open(t, nil, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for r.Context().Err() == nil {
			fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"more "}}]}`+"\n\n")
			_ = http.NewResponseController(w).Flush()
			time.Sleep(time.Millisecond)
		}
	})
	response, err := http.Post(s.chat(), "application/json", strings.NewReader(question))
	if err != nil {
		t.Fatal(err)
	}
	_, _ = bufio.NewReader(response.Body).ReadString('\n')
	response.Body.Close()
	if call := s.Close().Calls[0]; call.Error != "" || !strings.HasPrefix(call.Output[0].Text(), "more") {
		t.Errorf("got %+v", call)
	}
}
