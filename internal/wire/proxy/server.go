// Package proxy is the loopback server between a workflow and its models. Each
// trial gets a path of its own, which records its calls and may rewrite them.
//
// A [Server] serves a run, and a [Session] one trial of it. A request is routed to its provider
// (upstream.go, forward.go). A model call becomes an exchange (exchange.go), which the trial's
// [Hook] may edit, answer or refuse. Other requests pass through (other.go). No request goes where
// it would not have gone alone (permit.go), and no call of a tool to stop at is delivered (stop.go).
// A service that is already up reaches its trials' sessions through a [Front].
package proxy

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/fumbleprof/fumble/internal/environ"
	"github.com/fumbleprof/fumble/internal/wire/dialect"
	"github.com/fumbleprof/fumble/traces"
)

// MaxBody is the largest request that is read. Providers refuse bodies well under it.
const MaxBody = 128 << 20

// A Meter rations the calls that go to a model.
type Meter interface {
	// Admit waits until a call may go, or returns why it may not.
	Admit(context.Context) error
	// Done is told of each admitted call once its reply has been read.
	Done(*traces.Call)
	// CountsTokens says that Admit must come after Done for every reply that has arrived.
	CountsTokens() bool
}

// Options configure a Server.
type Options struct {
	// Upstream overrides the inherited address of each provider.
	Upstream map[string]string
	// Variables are further ones to point at the proxy, each with its upstream.
	Variables map[string]string
	Environ   environ.Environ
	// StopAt names the tools whose calls end a trial, and never reach the workflow.
	StopAt []string
	// Connections is the most that clients may have open, or 0 for any number. Further ones wait.
	Connections int
	// Headers names the request headers to record.
	Headers []string
	Meter   Meter
}

// A Server serves all the trials of a run.
type Server struct {
	Options
	url       string
	routes    []route
	http      *http.Server
	transport *http.Transport
	sessions  sync.Map // token to *Session
}

// The standard server and proxy would log request URLs, which can hold a key.
var silent = log.New(io.Discard, "", 0)

// Start listens on a free loopback port.
func Start(options Options) (*Server, error) {
	routes, err := routes(options)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{Options: options, url: "http://" + listener.Addr().String(), routes: routes}
	s.transport = options.Environ.Transport()
	s.transport.MaxIdleConns, s.transport.MaxIdleConnsPerHost = 256, 256
	s.http = newHTTPServer(s)
	if options.Connections > 0 {
		listener = netutil.LimitListener(listener, options.Connections)
		s.http.SetKeepAlivesEnabled(false) // or idle clients would keep the others out
		s.transport.MaxIdleConns = options.Connections/2 + 1
	}
	go s.http.Serve(listener) //nolint:errcheck // it ends with Close
	return s, nil
}

func newHTTPServer(handler http.Handler) *http.Server {
	server := &http.Server{Handler: handler, ErrorLog: silent, ReadHeaderTimeout: time.Minute, Protocols: new(http.Protocols)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true) // all that AWS's client for Node speaks
	return server
}

// Close stops the server and drops its connections.
func (s *Server) Close() {
	_ = s.http.Close()
	s.transport.CloseIdleConnections()
}

// Open starts a trial's session. The hook may be nil. Requests to the session's
// own URL that are for no provider go to other. The session calls endTrial if the workflow must not go on.
func (s *Server) Open(hook Hook, other http.Handler, endTrial func()) *Session {
	session := &Session{server: s, token: rand.Text(), hook: hook, other: other, endTrial: endTrial, began: time.Now()}
	session.dialects, session.interner.texts = dialect.NewSet(), map[string]string{}
	session.replyIDs = dialect.ReplyIDs{}
	session.ctx, session.cancel = context.WithCancel(context.Background())
	s.sessions.Store(session.token, session)
	return session
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	token, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/t/"), "/")
	found, _ := s.sessions.Load(token)
	session, _ := found.(*Session)
	session.serve(w, r, func(r *http.Request) {
		name, path, _ := strings.Cut(rest, "/")
		for _, route := range session.server.routes {
			if route.name == name {
				session.forward(w, r, route, "/"+path)
				return
			}
		}
		http.StripPrefix("/t/"+token, session.other).ServeHTTP(w, r)
	})
}

// Refuse answers with an error in the shape that model clients show to their users.
func Refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	problem := map[string]string{"type": "fumble", "message": "fumble: " + message}
	_ = json.NewEncoder(w).Encode(map[string]any{"error": problem})
}
