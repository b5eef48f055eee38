package proxy

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fumbleprof/fumble/internal/text/redact"
)

// A Front is the fixed address of a service's model. A call that bears a trial's
// traceparent goes to its session, and any other goes on as it is, unseen.
type Front struct {
	server *Server // whose routes lead other calls on
	http   *http.Server
	// run begins the id of each trial's trace, so that a call which outlasts its trial is still known.
	run      string
	sessions sync.Map // trace id to *Session
	others   atomic.Int64
}

// Listen opens a front at the address.
func (s *Server) Listen(address string) (*Front, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	for _, r := range s.routes {
		if _, port, _ := net.SplitHostPort(address); r.target.Port() == port && isOwn(r.target.Hostname()) {
			_ = listener.Close()
			return nil, fmt.Errorf("%s leads there too, so calls would go round in a circle; name the model's own address in `upstream`", r.from)
		}
	}
	f := &Front{server: s, run: hex(6)}
	f.http = newHTTPServer(f)
	go f.http.Serve(listener) //nolint:errcheck // it ends with Close
	return f, nil
}

func isOwn(host string) bool {
	ip := net.ParseIP(host)
	return host == "localhost" || ip.IsLoopback() || ip.IsUnspecified()
}

func hex(bytes int) string {
	random := make([]byte, bytes)
	_, _ = rand.Read(random)
	return fmt.Sprintf("%x", random)
}

// Close stops listening.
func (f *Front) Close() { _ = f.http.Close() }

// Others counts the requests that bore no trial's trace.
func (f *Front) Others() int { return int(f.others.Load()) }

// Admit returns the traceparent that leads calls to the session, until it closes.
func (f *Front) Admit(s *Session) (traceparent string) {
	id := f.run + hex(10)
	f.sessions.Store(id, s)
	context.AfterFunc(s.ctx, func() { f.sessions.Delete(id) })
	return "00-" + id + "-" + hex(8) + "-01"
}

func (f *Front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, id, _ := strings.Cut(strings.ToLower(r.Header.Get("Traceparent")), "-")
	id, _, _ = strings.Cut(id, "-")
	found, _ := f.sessions.Load(id)
	session, _ := found.(*Session)
	server := f.server
	if session != nil {
		server = session.server
	}
	to, path, known := server.routeOf(r)
	switch {
	case !known, slices.Contains(strings.Split(path, "/"), ".."):
		Refuse(w, http.StatusBadGateway, "no upstream is known for this request; name it in the config's `upstream`")
	case session == nil && strings.HasPrefix(id, f.run):
		Refuse(w, http.StatusNotFound, "this call bears the traceparent of a trial that has ended; pass on that of the request in hand")
	case session != nil:
		session.serve(w, r, func(r *http.Request) { session.forward(w, r, to, path) })
	default:
		f.others.Add(1)
		f.pass(w, r, to, path)
	}
}

// signs tell the provider of a request that comes with no route's name: by a part of its path, or by a header.
var signs = []struct{ key, path, header string }{
	{"bedrock", "/model/", ""},
	{"anthropic", "/v1/messages", "Anthropic-Version"},
	{"azure", "/openai/deployments/", "Api-Key"},
	{"gemini", "/v1beta/", "X-Goog-Api-Key"},
	{"ollama", "/api/", ""},
}

// routeOf returns the route that a request's path begins with, or else that of its API, and the rest of the path.
func (s *Server) routeOf(r *http.Request) (to route, path string, known bool) {
	key := ""
	for _, sign := range signs {
		if strings.HasPrefix(r.URL.Path, sign.path) || r.Header.Get(sign.header) != "" {
			key = cmp.Or(key, sign.key)
		}
	}
	name, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	if i := slices.IndexFunc(s.routes, func(r route) bool { return r.name == name }); i >= 0 && key != "azure" {
		return s.routes[i], "/" + rest, true
	}
	if i := slices.IndexFunc(s.routes, func(r route) bool { return r.key == cmp.Or(key, "openai") }); i >= 0 {
		return s.routes[i], r.URL.Path, true
	}
	return route{}, "", false
}

// pass relays somebody else's request. It gains none of the upstream's credentials.
func (f *Front) pass(w http.ResponseWriter, r *http.Request, to route, path string) {
	err := to.permit(redact.InRequest(r))
	if strings.Contains(to.target.Host, anyRegion) {
		err = to.unsure("only a trial's calls are signed again, so write a region in place of " + anyRegion)
	}
	if err != nil {
		Refuse(w, http.StatusBadGateway, err.Error())
		return
	}
	_ = http.NewResponseController(w).EnableFullDuplex()
	target := *to.target
	target.User = nil
	relay := (&Session{server: f.server}).relay(&target, to.below(path))
	relay.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, err error) {
		Refuse(w, http.StatusBadGateway, unreachable(&target, err))
	}
	relay.ServeHTTP(w, r)
}
