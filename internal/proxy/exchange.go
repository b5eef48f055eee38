package proxy

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/fumbleprof/fumble/internal/dialect"
	"github.com/fumbleprof/fumble/traces"
)

// An exchange is one model call on its way through a session.
type exchange struct {
	session   *Session
	dialect   dialect.Dialect
	call      *traces.Call
	forwarded []byte
	action    Action
	admitted  bool
	ended     sync.Once
}

func (s *Session) begin(r *http.Request, d dialect.Dialect, path string, body []byte) *exchange {
	x := &exchange{session: s, dialect: d, call: &traces.Call{}, forwarded: body}
	for _, name := range s.server.Headers {
		if value := r.Header.Get(name); value != "" {
			if x.call.Headers == nil {
				x.call.Headers = map[string]string{}
			}
			x.call.Headers[name] = value
		}
	}
	s.later(func(now time.Time) {
		if err := dialect.ReadRequest(d, x.call, path, body); err != nil {
			s.unread(fmt.Sprintf("a request to %s: %v", path, err))
			return
		}
		x.call.Seq, x.call.Start = len(s.recording.Calls)+1, now
		s.recording.Calls = append(s.recording.Calls, x.call)
		if s.hook != nil {
			x.action = s.hook(s.ctx, x.call)
			x.edit(path)
		}
	})
	if s.hook != nil {
		s.catchUp()
	}
	return x
}

// edit reads the rewritten request back, so that the record is what the model really got.
// If the edits cannot be made the item is still in it, and the trial is scored as void.
func (x *exchange) edit(path string) {
	if len(x.action.Edits) == 0 {
		return
	}
	edited := *x.call
	body, err := x.dialect.Rewrite(x.call, x.forwarded, x.action.Edits)
	if err == nil && dialect.ReadRequest(x.dialect, &edited, path, body) == nil {
		edited.Edits = x.action.Edits
		*x.call, x.forwarded = edited, body
	}
}

// answer replies without the model, if the hook or the meter says so.
func (x *exchange) answer(w http.ResponseWriter, r *http.Request) bool {
	s, refusal := x.session, x.action.Refusal
	if reply := x.action.Reply; reply != nil {
		x.end(*reply, "")
		w.Header().Set("Content-Type", reply.ContentType)
		w.WriteHeader(reply.Status)
		_, _ = io.WriteString(w, reply.Body)
		return true
	}
	if refusal == "" && s.server.Meter != nil {
		err := s.server.Meter.Admit(r.Context())
		if x.admitted = err == nil; err != nil {
			refusal = err.Error()
			byMeter := r.Context().Err() == nil
			s.later(func(time.Time) { s.recording.Refused = s.recording.Refused || byMeter })
		}
	}
	if refusal != "" {
		// Clients do not retry a 400.
		x.fail(http.StatusBadRequest, refusal)
		Refuse(w, http.StatusBadRequest, refusal)
	}
	return refusal != ""
}

func (x *exchange) fail(status int, why string) { x.end(traces.Reply{Status: status}, why) }

// end must come before the client can act on the reply, or its next call would seem to overlap this one.
func (x *exchange) end(reply traces.Reply, failure string) {
	x.ended.Do(func() {
		x.session.later(func(now time.Time) {
			x.call.End, x.call.Reply, x.call.Replayed = now, &reply, x.action.Reply != nil
			if x.call.Error = failure; failure == "" {
				dialect.ReadReply(x.dialect, x.call)
			}
			if x.admitted {
				x.session.server.Meter.Done(x.call)
			}
		})
	})
}

// watch records the response as the client reads it.
func (x *exchange) watch(response *http.Response) error {
	reply := traces.Reply{Status: response.StatusCode, ContentType: response.Header.Get("Content-Type")}
	response.Body = &tee{
		ReadCloser: response.Body, exchange: x, reply: reply,
		length: response.ContentLength, stream: strings.Contains(reply.ContentType, "event-stream"),
	}
	return nil
}

type tee struct {
	io.ReadCloser
	exchange *exchange
	reply    traces.Reply
	length   int64
	stream   bool
	seen     []byte
}

func (t *tee) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p)
	if len(t.seen) < MaxBody {
		t.seen = append(t.seen, p[:n]...)
	}
	if errors.Is(err, io.EOF) || int64(len(t.seen)) == t.length || t.stream && t.exchange.dialect.Ended(t.seen) {
		t.end()
	}
	return n, err
}

func (t *tee) Close() error {
	t.end()
	return t.ReadCloser.Close()
}

func (t *tee) end() {
	if t.reply.Body == "" {
		t.reply.Body = string(t.seen)
		t.exchange.end(t.reply, "")
	}
}
