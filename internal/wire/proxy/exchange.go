package proxy

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/wire/dialect"
	"github.com/fumbleprof/fumble/traces"
)

// An exchange is one model call on its way through a session.
type exchange struct {
	session   *Session
	dialect   dialect.Dialect
	call      *traces.Call
	forwarded []byte
	action    Action
	replay    *traces.Reply
	model     string // that a hook chose
	admitted  bool
	rewritten bool
	truncated bool // by the server
	ended     sync.Once
}

// closeNoticed is how long a call waits while a reply is being streamed. A client that closes
// a stream and at once calls again must be seen to do so in that order.
const closeNoticed = 10 * time.Millisecond

func (s *Session) begin(r *http.Request, d dialect.Dialect, to route, path string, body []byte) *exchange {
	x := &exchange{session: s, dialect: d, call: &traces.Call{Route: to.variable}, forwarded: body}
	for _, name := range s.server.Headers {
		if value := r.Header.Get(name); value != "" {
			if x.call.Headers == nil {
				x.call.Headers = map[string]string{}
			}
			x.call.Headers[name] = value
		}
	}
	if s.streams.Load() > 0 {
		time.Sleep(closeNoticed)
	}
	encoding, options := r.Header.Get("Content-Encoding"), optionsOf(r)
	behind := s.backlog.Add(int64(len(body))) > maxBacklog
	s.later(func(now time.Time) {
		s.backlog.Add(-int64(len(body)))
		plain, err := unpack(body, encoding)
		if err == nil {
			err = dialect.ReadRequest(d, x.call, path, plain)
		}
		if err == nil && s.hook != nil {
			path, plain, err = x.vary(path, plain)
		}
		if err != nil {
			s.unread(fmt.Sprintf("a request to %s: %v", path, err))
			return
		}
		if dialect.HostsAgents(plain) {
			s.unread("the agents that `multi_agent` runs on the vendor's side")
		}
		s.replyIDs.Check(x.call, plain)
		s.interner.call(x.call)
		x.call.Seq, x.call.Start = len(s.recording.Calls)+1, now
		s.recording.Calls = append(s.recording.Calls, x.call)
		if s.hook != nil {
			x.action = s.hook.Intervene(x.call)
			x.edit(path, plain)
		}
		if x.call.Settings += options; s.hook != nil {
			x.replay = s.hook.Replay(x.call)
		}
	})
	if s.hook != nil || behind {
		s.catchUp()
	}
	return x
}

// passing matches the headers and parameters that differ from one request or process to the next, and those that hold credentials.
var passing = lazy.Regexp(`(?i)id$|trace|baggage|retry|timeout|length|date|session|metadata|cookie|auth|key|token|sig|secret|b3|connection|amz-sdk|sha256|user-agent`)

// optionsOf returns a digest of the request's other headers and parameters, which may choose a feature or a server.
func optionsOf(r *http.Request) string {
	options := r.URL.Query()
	maps.Copy(options, url.Values(r.Header))
	maps.DeleteFunc(options, func(name string, _ []string) bool { return passing().MatchString(name) })
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(options.Encode())))
}

// vary returns the request with the hook's model and instruction, as if the client had sent that.
func (x *exchange) vary(path string, plain []byte) (_ string, body []byte, err error) {
	model, instruction := x.session.hook.Vary(x.call)
	if model+instruction == "" {
		return path, plain, nil
	}
	if body = plain; instruction != "" {
		body, err = x.dialect.Instruct(body, instruction)
	}
	if err == nil && model != "" {
		body, err = dialect.WithModel(body, model)
	}
	if err != nil {
		x.call.Unedited = err.Error()
		return path, plain, nil
	}
	if model != "" {
		path = dialect.PathWithModel(path, model)
	}
	x.forwarded, x.rewritten, x.model = body, true, model
	return path, body, dialect.ReadRequest(x.dialect, x.call, path, body)
}

// edit reads the rewritten request back, so that the record is what the model really got.
func (x *exchange) edit(path string, plain []byte) {
	body, err := dialect.Rewrite(x.dialect, x.call, plain, x.action.Edits)
	if err == nil && bytes.Equal(body, plain) {
		return
	}
	edited := *x.call
	if err == nil {
		err = dialect.ReadRequest(x.dialect, &edited, path, body)
	}
	if err != nil {
		x.call.Unedited = err.Error()
		return
	}
	x.session.replyIDs.Check(&edited, body)
	x.session.interner.call(&edited)
	edited.Edits = x.action.Edits
	*x.call, x.forwarded, x.rewritten = edited, body, true
}

// answer replies without the model, if the hook or the meter says so.
func (x *exchange) answer(w http.ResponseWriter, r *http.Request) bool {
	s, refusal := x.session, x.action.Refusal
	if x.action.Halt {
		s.later(func(now time.Time) { x.call.End, x.call.Refused = now, true })
		<-r.Context().Done()
		Refuse(w, http.StatusBadRequest, "the trial ends at this call")
		return true
	}
	if reply := x.replay; reply != nil && refusal == "" {
		x.end(*reply, "")
		if x.withheld(r) {
			Refuse(w, http.StatusBadRequest, errWithheld.Error())
			return true
		}
		w.Header().Set("Content-Type", reply.ContentType)
		w.WriteHeader(reply.Status)
		_, _ = io.WriteString(w, dialect.Framed(*reply))
		return true
	}
	if refusal == "" && s.server.Meter != nil {
		if s.server.Meter.CountsTokens() {
			s.catchUp()
		}
		err := s.server.Meter.Admit(r.Context())
		x.admitted = err == nil
		if err != nil {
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
		reply.Truncated = reply.Truncated || x.truncated
		x.session.later(func(now time.Time) {
			reply = dialect.Unframed(reply)
			x.call.End, x.call.Reply, x.call.Replayed = now, &reply, x.replay != nil && failure == ""
			x.call.Error, x.call.Refused = failure, x.action.Refusal != ""
			if failure == "" {
				dialect.ReadReply(x.dialect, x.call)
				x.session.replyIDs.Add(reply.Body)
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
	var streams int64
	if isStream(response) {
		streams = 1
	}
	x.session.streams.Add(streams)
	watch(response, x.dialect.Ended, func(body string, closed bool) {
		reply.Body, reply.Closed = body, closed
		x.end(reply, "")
		x.session.streams.Add(-streams)
	})
	return nil
}
