package trial

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/fumbleprof/fumble/internal/wire/parler"
	"github.com/fumbleprof/fumble/internal/wire/proxy"
	"github.com/fumbleprof/fumble/traces"
)

// tapBody is the body of any of the tap's routes.
type tapBody struct {
	From, To            string
	Message, Sent, Held json.RawMessage
	Agent, Item         string
	Text                json.RawMessage
}

// ServeHTTP serves the remote agents and the tap: /handoff, /output and /notice.
func (w *watcher) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	for _, remote := range w.remotes {
		if strings.HasPrefix(r.URL.Path+"/", remote.prefix+"/") {
			remote.ServeHTTP(out, r)
			return
		}
	}
	serve := map[string]func(*http.Request, tapBody) (any, error){"/handoff": w.handoff, "/output": w.output, "/notice": w.output}[r.URL.Path]
	if serve == nil || r.Method != http.MethodPost {
		proxy.Refuse(out, http.StatusNotFound, "the tap takes POST /handoff, /output and /notice")
		return
	}
	var body tapBody
	var reply any
	decoder := json.NewDecoder(http.MaxBytesReader(out, r.Body, proxy.MaxBody))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&body)
	if err == nil {
		_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice that a client has gone
		reply, err = serve(r, body)
	}
	if stop := (guardStop{}); errors.As(err, &stop) || errors.Is(err, errHalt) {
		proxy.Refuse(out, http.StatusConflict, err.Error())
		return
	} else if err != nil {
		// A workflow may ignore the refusal, so the report has to mention it.
		what := fmt.Sprintf("%s%s: %v", traces.UnreadTap, r.URL.Path, err)
		w.Unread(what)
		status := http.StatusBadRequest
		if limit := (*http.MaxBytesError)(nil); errors.As(err, &limit) {
			status, what = http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over the limit of %d MiB", proxy.MaxBody>>20)
		}
		proxy.Refuse(out, status, what)
		return
	}
	out.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(reply) // the workflow has gone
}

func (w *watcher) handoff(r *http.Request, body tapBody) (any, error) {
	if body.To == "" {
		body.To, _ = parler.Receiver(string(body.Message))
	}
	if body.From == "" || body.To == "" || body.Message == nil {
		return nil, errors.New(`it needs "from", "to" and "message"`)
	}
	h := traces.Handoff{
		Edge: traces.Edge{From: body.From, To: body.To}, Via: traces.ViaTap,
		Received: tapped(body.Message), Sent: tapped(body.Sent), Held: tapped(body.Held),
	}
	reply := struct {
		Message any  `json:"message"`
		Changed bool `json:"changed,omitempty"`
	}{Message: body.Message}
	received, changed, refusal := w.cross(h)
	awaitKill(r.Context(), refusal)
	if changed {
		reply.Message, reply.Changed = untapped(received[0].Parts[0]), true
	}
	return reply, refusal
}

func (w *watcher) output(r *http.Request, body tapBody) (any, error) {
	o := traces.Output{Agent: body.Agent, Item: body.Item, Notice: r.URL.Path == "/notice"}
	if text := tapped(body.Text); text != nil {
		o.Text = text[0].Text()
	}
	if o.Agent == "" || !o.Notice && body.Text == nil {
		return nil, errors.New(`it needs "agent" and "text"`)
	}
	w.Say(o)
	return struct{}{}, nil
}

// untapped undoes tapped. A JSON value that a fault has emptied is null.
func untapped(part traces.Part) any {
	switch {
	case !part.Structured:
		return part.Text
	case json.Valid([]byte(part.Text)):
		return json.RawMessage(part.Text)
	}
	return nil
}

// tapped reads a string as text and any other value as compact JSON. Null was not seen.
func tapped(value json.RawMessage) []traces.Message {
	if value == nil || string(value) == "null" {
		return nil
	}
	var part traces.Part
	if json.Unmarshal(value, &part.Text) != nil {
		var compact bytes.Buffer
		_ = json.Compact(&compact, value) // the decoder has checked it
		part = traces.Part{Text: compact.String(), Structured: true}
	}
	return []traces.Message{{Role: traces.User, Parts: []traces.Part{part}}}
}
