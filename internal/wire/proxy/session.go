package proxy

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fumbleprof/fumble/internal/wire/dialect"
	"github.com/fumbleprof/fumble/traces"
)

// maxBacklog bounds the memory that waits to be parsed. Past it, a request waits for the parser.
const maxBacklog = 16 << 20

// A Hook sees each model call before it is forwarded, one at a time. Its methods are called in this order.
type Hook interface {
	// Vary returns the model to call in place of the request's, and what to add to its system prompt. Either may be "".
	Vary(*traces.Call) (model, instruction string)
	// Intervene sees the call as Vary left it.
	Intervene(*traces.Call) Action
	// Replay sees the call as it would go out, and returns what to serve in place of the model's reply, or nil.
	Replay(*traces.Call) *traces.Reply
}

// An Action is what a hook wants done with a call. The zero value forwards it untouched.
type Action struct {
	Edits []traces.Edit
	// Refusal is sent as an error in place of forwarding the call.
	Refusal string
	// Halt says that the hook is having the client killed. The call is neither forwarded nor answered.
	Halt bool
}

// A Recording is what a session saw.
type Recording struct {
	Calls   []*traces.Call
	Unread  []string
	Outages []traces.Outage
	// Secrets are the credentials that requests carried, so that they can be kept out of the record.
	Secrets []string
	// Refused says that the meter turned a call away, so the trial did not run its course.
	Refused bool
	// StoppedAt is the tool whose call ended the trial.
	StoppedAt string
	// Fault is what kept fumble from relaying a request. It is neither the workflow's doing nor the model's.
	Fault error
}

// A Session is one trial's path on the server.
//
// Parsing is queued, in the order that things happened, and done off the
// request's path. Only a hook has to wait for it.
type Session struct {
	server   *Server
	token    string
	hook     Hook
	other    http.Handler
	endTrial func()
	dialects dialect.Set
	ctx      context.Context
	cancel   context.CancelFunc
	requests sync.WaitGroup
	backlog  atomic.Int64 // bytes of requests not yet parsed
	streams  atomic.Int64 // replies that are being streamed
	served   atomic.Int64 // requests so far

	mu      sync.Mutex // guards the fields down to queue
	closed  bool
	began   time.Time
	elapsed time.Duration
	queue   []func()

	working   sync.Mutex // held while the queue runs; guards the rest
	recording Recording
	interner  interner
	replyIDs  dialect.ReplyIDs
}

// URL returns the session's own address.
func (s *Session) URL() string { return s.server.url + "/t/" + s.token }

// Env returns the variables that point model clients at the session.
func (s *Session) Env() []string {
	env := make([]string, len(s.server.routes))
	for i, r := range s.server.routes {
		env[i] = r.variable + "=" + s.URL() + "/" + r.name + r.suffix
	}
	return env
}

// Do runs work once all that happened before has been read, and never beside a
// hook. Its time is on the session's clock, which only moves forward.
func (s *Session) Do(work func(now time.Time)) {
	s.later(work)
	s.catchUp()
}

// Close refuses further requests, ends those in flight, and returns the recording.
func (s *Session) Close() Recording {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.server.sessions.Delete(s.token)
	s.cancel()
	s.requests.Wait()
	s.catchUp()
	return s.recording
}

// Answer has the session serve the address of another, which has closed.
func (s *Session) Answer(other *Session) {
	s.server.sessions.Store(other.token, s)
	context.AfterFunc(s.ctx, func() { s.server.sessions.CompareAndDelete(other.token, s) })
}

// Requests counts those that have come so far.
func (s *Session) Requests() int { return int(s.served.Load()) }

// Busy reports whether a model call is still to be answered.
func (s *Session) Busy() (busy bool) {
	s.Do(func(time.Time) {
		busy = slices.ContainsFunc(s.recording.Calls, func(call *traces.Call) bool { return call.End.IsZero() })
	})
	return busy
}

// serve handles a request under a context that ends with the session. It refuses one for a session that is nil or closed.
func (s *Session) serve(w http.ResponseWriter, r *http.Request, handle func(*http.Request)) {
	if s == nil || !s.enter() {
		Refuse(w, http.StatusNotFound, "this address is not that of a running trial")
		return
	}
	defer s.requests.Done()
	s.served.Add(1)
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	unblocked := make(chan struct{})
	stop := context.AfterFunc(s.ctx, func() {
		defer close(unblocked)
		cancel()
		// A handler may be blocked on a client that outlived its trial.
		control := http.NewResponseController(w)
		_, _ = control.SetReadDeadline(time.Now()), control.SetWriteDeadline(time.Now())
	})
	defer func() {
		if !stop() {
			<-unblocked // HTTP/2's writer panics if it is used once the handler has returned
		}
	}()
	handle(r.WithContext(ctx))
}

func (s *Session) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.requests.Add(1)
	}
	return !s.closed
}

func (s *Session) later(work func(now time.Time)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.elapsed = max(time.Since(s.began), s.elapsed+1)
	now := s.began.Add(s.elapsed).UTC()
	s.queue = append(s.queue, func() { work(now) })
}

func (s *Session) catchUp() {
	s.working.Lock()
	defer s.working.Unlock()
	s.mu.Lock()
	queue := s.queue
	s.queue = nil
	s.mu.Unlock()
	for _, work := range queue {
		work()
	}
}

// Served notes whether a service answered a request that began at that time.
func (s *Session) Served(service string, began time.Time, answered bool) {
	s.later(func(now time.Time) {
		if !answered {
			s.recording.Outages = append(s.recording.Outages, traces.Outage{Service: service, At: began.UTC()})
		}
		for i, o := range s.recording.Outages {
			if answered && o.Service == service && o.Until.IsZero() {
				s.recording.Outages[i].Until = now
			}
		}
	})
}

// abandon refuses a request for a reason of fumble's own, and ends the trial.
func (s *Session) abandon(w http.ResponseWriter, fault error) {
	s.Do(func(time.Time) { s.recording.Fault = cmp.Or(s.recording.Fault, fault) })
	s.endTrial()
	Refuse(w, http.StatusBadRequest, fault.Error())
}

// unread notes traffic that could not be read. Call it from the queue.
func (s *Session) unread(what string) {
	if !slices.Contains(s.recording.Unread, what) {
		s.recording.Unread = append(s.recording.Unread, what)
	}
}
