// Package a2a relays a workflow's messages to a remote agent that speaks A2A 0.3 or
// 1.0, over JSON-RPC or REST, and reports each direction as a handoff.
package a2a

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/wire/dialect"
	"github.com/fumbleprof/fumble/internal/wire/proxy"
	"github.com/fumbleprof/fumble/traces"
)

// An Observer is the trial that a relay reports to.
type Observer interface {
	// Cross records a handoff, and returns what the receiver is to get or why it may not go on.
	Cross(context.Context, traces.Handoff) ([]traces.Message, error)
	// MayAlter reports whether Cross might change or refuse a handoff on the edge.
	MayAlter(traces.Edge) bool
	Say(traces.Output)
	Unread(what string)
	// Served says whether the agent answered a request that began at that time.
	Served(agent string, began time.Time, answered bool)
}

// A Relay stands for one remote agent in one trial.
type Relay struct {
	Agent, Caller string
	Target        *url.URL
	// Public is the relay's own address, which stands for Target's scheme and host.
	Public   string
	Observer Observer

	mu sync.Mutex
	// held is what the agent has been sent, by task and context id. A follow-up does not repeat it.
	held map[string][]traces.Message
	// turns holds what became of each part of a task's latest turn, since polling shows that again and again.
	turns map[string]map[traces.Part]traces.Part
}

func (r *Relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, proxy.MaxBody))
	x := exchange{Relay: r, ctx: request.Context()}
	if err == nil {
		body, err = x.send(request.URL.Path, body)
	}
	if err != nil {
		proxy.Refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	defer func(began time.Time) {
		if x.sent != nil && !x.answered {
			r.Observer.Served(r.Agent, began, false)
		}
	}(time.Now())
	proxy.SetBody(request, body)
	(&httputil.ReverseProxy{
		Rewrite:        func(p *httputil.ProxyRequest) { p.SetURL(&url.URL{Scheme: r.Target.Scheme, Host: r.Target.Host}) },
		ModifyResponse: x.receive, ErrorLog: log.New(io.Discard, "", 0),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			proxy.Refuse(w, http.StatusBadGateway, r.Agent+" at "+r.Target.Host+": "+err.Error())
		},
	}).ServeHTTP(w, request)
}

// An exchange is one request and its response.
type exchange struct {
	*Relay
	ctx  context.Context
	sent []traces.Message // all that the agent now holds, if this request sent it a message
	// answered says that its turn has ended, or that it has left a task to be asked after.
	answered bool
}

// messageAt returns where a request that sends a message has its parameters.
func messageAt(path string, body []byte) (string, bool) {
	if strings.HasSuffix(path, "message:send") || strings.HasSuffix(path, "message:stream") {
		return "", true
	}
	sending := []string{"message/send", "message/stream", "SendMessage", "SendStreamingMessage"}
	return "params", slices.Contains(sending, gjson.GetBytes(body, "method").Str)
}

func (x *exchange) send(path string, body []byte) ([]byte, error) {
	at, sends := messageAt(path, body)
	if !sends {
		return body, nil
	}
	c := content{documents: [][]byte{body}}
	message := c.get(join(at, "message"))
	if !dialect.ValidJSON(string(body)) || !message.IsObject() {
		x.Observer.Unread("a message to " + x.Agent + ": the body is not an A2A request")
		return body, nil
	}
	if strings.Contains(c.get(join(at, "configuration")).Raw, "ushNotification") {
		x.Observer.Unread("replies that " + x.Agent + " sends by push notification")
	}
	c.addParts(join(at, "message"))
	c.addValue(join(at, "metadata"))
	task := message.Get("taskId").Str
	x.mu.Lock()
	earlier, known := x.held[cmp.Or(task, message.Get("contextId").Str)]
	delete(x.turns, task)
	x.mu.Unlock()

	h := traces.Handoff{Edge: traces.Edge{From: x.Caller, To: x.Agent}, Via: traces.ViaA2A}
	h.Received = append(slices.Clone(earlier), c.message(traces.User))
	if task != "" && !known || message.Get("referenceTaskIds.0").Exists() {
		h.Incomplete = "the message refers to another task, which the remote agent may read"
	}
	var err error
	if x.sent, err = x.Observer.Cross(x.ctx, h); err == nil {
		err = c.rewrite(x.sent[len(earlier)].Parts)
	}
	return c.documents[0], err
}

func (x *exchange) receive(response *http.Response) error {
	if response.StatusCode != http.StatusOK {
		return nil
	}
	if strings.Contains(response.Header.Get("Content-Type"), "event-stream") {
		response.Body, response.ContentLength = newStream(x, response.Body), -1
		response.Header.Del("Content-Length")
		return nil
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, proxy.MaxBody))
	_ = response.Body.Close()
	if err != nil {
		return err
	}
	var r reply
	switch {
	case isCard(body, ""):
		body = x.rewriteCard(body, "")
	case isCard(body, "result"):
		body = x.rewriteCard(body, "result")
	default:
		r.read(body)
		x.answered = r.state != ""
		err = x.settle(&r)
		body = r.documents[0]
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	response.Header.Del("Content-Length")
	return err
}

// settle reports a turn that has ended, once, and makes any edits in the reply's documents.
func (x *exchange) settle(r *reply) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.held == nil {
		x.held, x.turns = map[string][]traces.Message{}, map[string]map[traces.Part]traces.Part{}
	}
	for _, id := range []string{r.task, r.context} {
		if id != "" && x.sent != nil {
			x.held[id] = x.sent
		}
	}
	if !r.ended() {
		return nil
	}
	x.answered = true
	x.Observer.Served(x.Agent, time.Now(), true)
	message := r.message(traces.Assistant)
	became, seen := x.turns[r.task]
	if !seen || r.task == "" {
		received, err := x.report(r, message)
		if err != nil {
			return err
		}
		became = map[traces.Part]traces.Part{}
		for i, part := range message.Parts {
			became[part] = received.Parts[i]
		}
		x.turns[r.task] = became
	}
	edited := slices.Clone(message.Parts)
	for i, part := range edited {
		if now, ok := became[part]; ok {
			edited[i] = now
		}
	}
	return r.rewrite(edited)
}

func (x *exchange) report(r *reply, message traces.Message) (traces.Message, error) {
	if r.state == inputRequired {
		// The work is not coming back yet, so this is no handoff. It may be a notice.
		x.Observer.Say(traces.Output{Agent: x.Agent, Text: r.status, Notice: true})
		return message, nil
	}
	x.Observer.Say(traces.Output{Agent: x.Agent, Text: message.Text()})
	h := traces.Handoff{Edge: traces.Edge{From: x.Agent, To: x.Caller}, Via: traces.ViaA2A}
	h.Sent, h.Received = []traces.Message{message}, []traces.Message{message}
	if r.state != completed {
		h.Incomplete = "the remote agent's task ended as " + r.state
	}
	received, err := x.Observer.Cross(x.ctx, h)
	if err != nil {
		return message, err
	}
	return received[0], nil
}
