package a2a

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/inject"
	"github.com/fumbleprof/fumble/traces"
)

// deleter takes $3,900 out of everything that crosses.
type deleter struct {
	handoffs []traces.Handoff
	outputs  []traces.Output
	served   []bool
	unread   []string
}

func (d *deleter) Cross(ctx context.Context, h traces.Handoff) ([]traces.Message, error) {
	d.handoffs = append(d.handoffs, h)
	spans := contract.Rules{}.Find(ctx, contract.Item{Match: []string{"$3,900"}}, h.Received).Spans
	edits, err := inject.Delete{}.Edits(inject.Target{Messages: h.Received, Spans: spans})
	return traces.Apply(h.Received, edits), err
}
func (d *deleter) Served(_ string, _ time.Time, answered bool) { d.served = append(d.served, answered) }
func (d *deleter) MayAlter(traces.Edge) bool                   { return true }
func (d *deleter) Say(o traces.Output)                         { d.outputs = append(d.outputs, o) }
func (d *deleter) Unread(what string)                          { d.unread = append(d.unread, what) }

// remote answers each request with the next reply, and returns a function that calls it through a relay.
func remote(t *testing.T, d *deleter, replies ...string) func(body string) (forwarded, reply string) {
	var last string
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if last = string(body); strings.HasPrefix(replies[0], "data:") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		fmt.Fprint(w, strings.ReplaceAll(replies[0], "HOST", r.Host))
		replies = replies[1:]
	}))
	t.Cleanup(upstream.Close)
	target, _ := url.Parse(upstream.URL)
	relay := &Relay{Agent: "pricing", Caller: "desk", Target: target, Public: "http://relay/a2a/1", Observer: d}
	return func(body string) (string, string) {
		recorder := httptest.NewRecorder()
		relay.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)))
		return last, recorder.Body.String()
	}
}

func send(task, text string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"message/send","params":{"message":{"role":"user","taskId":"` + task +
		`","parts":[{"kind":"text","text":"` + text + `"}],"metadata":{"cap":3900,"region":"eu"}}}}`
}

func TestDeletesInBothDirections(t *testing.T) {
	chunk := func(text string, extends bool) string {
		return fmt.Sprintf(`data: {"jsonrpc":"2.0","result":{"artifactUpdate":{"taskId":"t","append":%v,"artifact":{"artifactId":"a","parts":[{"text":%q}]}}}}`+"\r\n\r\n", extends, text)
	}
	for name, reply := range map[string]string{
		"0.3 message": `{"jsonrpc":"2.0","result":{"kind":"message","role":"agent","parts":[{"kind":"text","text":"Ten seats. It is $3,900."}]}}`,
		"1.0 task":    `{"task":{"id":"t","status":{"state":"TASK_STATE_COMPLETED"},"artifacts":[{"parts":[{"text":"Ten seats. It is $3,"},{"text":"900."}]}]}}`,
		"1.0 stream": chunk("Ten seats. It is $3,", false) + chunk("900.", true) +
			`data: {"jsonrpc":"2.0","result":{"statusUpdate":{"taskId":"t","status":{"state":"TASK_STATE_COMPLETED"}}}}` + "\n\n",
	} {
		var d deleter
		forwarded, got := remote(t, &d, reply)(send("", "Go. Pay $3,900."))
		if !strings.Contains(forwarded, `"text":"Go."}],"metadata":{"region":"eu"}`) {
			t.Errorf("%s: forwarded %s", name, forwarded)
		}
		if len(d.handoffs) != 2 || d.handoffs[1].String() != "pricing->desk" || !strings.Contains(got, `"Ten seats."`) || strings.Contains(got, "900") {
			t.Errorf("%s: %d handoffs, and the caller got %s", name, len(d.handoffs), got)
		}
	}
}

func TestAQuestionItsAnswerAndPolling(t *testing.T) {
	task := func(state, rest string) string {
		return `{"jsonrpc":"2.0","result":{"kind":"task","id":"t","history":[{"parts":[{"text":"echo"}]}],"status":{"state":"` + state + `"` + rest + `}}`
	}
	done := task("completed", `},"artifacts":[{"parts":[{"text":"Fine. It is $3,900."}]}]`)
	var d deleter
	call := remote(t, &d, task("input-required", `,"message":{"parts":[{"text":"Which year?"}]}}`), task("working", "}"), done, done)
	call(send("", "Ten seats."))
	call(send("t", "Next year."))
	call(`{"jsonrpc":"2.0","method":"tasks/get"}`)
	if _, again := call(`{"jsonrpc":"2.0","method":"tasks/get"}`); strings.Contains(again, "3,900") {
		t.Errorf("a second poll brought the item back: %s", again)
	}
	if len(d.handoffs) != 3 || !d.outputs[0].Notice || strings.TrimSpace(d.outputs[0].Text) != "Which year?" {
		t.Fatalf("handoffs %+v, outputs %+v", d.handoffs, d.outputs)
	}
	if answer := d.handoffs[1]; !strings.Contains(answer.Received[0].Text(), "Ten seats") || answer.Incomplete != "" {
		t.Errorf("the follow-up should hold the first message too: %+v", answer)
	}
	if strings.Contains(d.handoffs[2].Received[0].Text(), "echo") {
		t.Error("the task's history was read as the answer")
	}
}

func TestCardsPointAtTheRelay(t *testing.T) {
	var d deleter
	call := remote(t, &d,
		`{"name":"p","capabilities":{},"url":"http://HOST/rpc"}`,
		`{"name":"p","capabilities":{},"supportedInterfaces":[{"url":"http://HOST/rest"},{"url":"https://other.example/a"}]}`,
		`{"name":"p","capabilities":{},"url":"https://other.example/a"}`)
	for _, want := range []string{`"http://relay/a2a/1/rpc"`, `"http://relay/a2a/1/rest"},{"url":"https://other.example/a"`, "other.example"} {
		if _, got := call(""); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if len(d.unread) != 1 {
		t.Errorf("only the last card leads around the relay: %v", d.unread)
	}
}

func FuzzReply(f *testing.F) {
	f.Add(`{"task":{"status":{"state":"completed"},"artifacts":[{"artifactId":"a","parts":[{"text":"a"},{"data":{"b":1}},{"url":"u"}]}]}}`,
		`{"append":true,"artifact":{"artifactId":"a","parts":[{"text":"c"}]}}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		var r reply
		r.read([]byte(first))
		r.read([]byte(second))
		if err := r.rewrite(r.message(traces.Assistant).Parts); err != nil || string(r.documents[0]) != first || string(r.documents[1]) != second {
			t.Fatalf("a rewrite with no edits changed something: %v", err)
		}
	})
}

func TestPartsOfEveryKindAreRead(t *testing.T) {
	var d deleter
	call := remote(t, &d, `data: {"statusUpdate":{"taskId":"t","status":{"state":"TASK_STATE_AUTH_REQUIRED"}}}`+"\n\n"+
		`data: {"task":{"id":"t","status":{"state":"completed"},"artifacts":[{"description":"A quote","parts":[{"raw":"U2VhdHM=","mediaType":"text/plain"}]}]}}`+"\n\n")
	call(`{"method":"SendMessage","params":{"message":{"content":[{"data":{"data":{"seats":10}}},{"hologram":{}}]}}}`)
	sent, back := d.handoffs[0].Received[0], d.handoffs[1]
	if sent.Text() != `{"seats":10}` || sent.Parts[1].Unread == "" || back.Incomplete != "" || back.Received[0].Text() != "Seats\nA quote" {
		t.Errorf("sent %+v, and got %+v", sent, back)
	}
}

func TestAnErrorInPlaceOfAnAnswerIsAnOutage(t *testing.T) {
	var d deleter
	call := remote(t, &d, `{"jsonrpc":"2.0","error":{"code":-32603}}`, `{"message":{"role":"agent","parts":[{"text":"Ten seats."}]}}`)
	call(send("", "Go."))
	if call(send("", "Go.")); !slices.Equal(d.served, []bool{false, true}) {
		t.Errorf("served %v", d.served)
	}
}
