package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/fumbleprof/fumble/internal/text/redact"
	"github.com/fumbleprof/fumble/internal/wire/dialect"
	"github.com/fumbleprof/fumble/traces"
)

// forward sends a request on to its route's upstream, recording it if it is a model call.
func (s *Session) forward(w http.ResponseWriter, r *http.Request, to route, path string) {
	if slices.Contains(strings.Split(path, "/"), "..") {
		Refuse(w, http.StatusBadRequest, "the path leaves the upstream's address")
		return
	}
	secrets := redact.InRequest(r)
	s.later(func(time.Time) { s.keepSecret(secrets) })
	if err := to.permit(secrets); err != nil {
		s.abandon(w, err)
		return
	}
	target, transport, err := s.reach(r, to)
	if err != nil && r.Context().Err() != nil {
		// A search for credentials that is broken off says nothing of them.
		Refuse(w, http.StatusBadGateway, "the call ended before it was signed")
		return
	} else if err != nil {
		s.abandon(w, err)
		return
	}
	below := to.below(path)
	relay := s.relay(target, below)
	relay.Transport = transport
	path = strings.TrimPrefix(path, to.suffix)
	d, keeper := s.dialects.For(r.Method, path), s.dialects.Keeper(path)
	if d == nil && keeper == nil {
		// This body is streamed. The server would close it once the reply begins, which can cut the reply short.
		_ = http.NewResponseController(w).EnableFullDuplex()
		s.pass(w, r, relay, path)
		return
	}
	body, err := readBody(w, r)
	if err != nil {
		s.later(func(time.Time) { s.unread(fmt.Sprintf("a request to %s: %v", path, err)) })
		Refuse(w, http.StatusRequestEntityTooLarge, err.Error())
		return
	}
	if d == nil {
		s.mirror(w, r, relay, keeper, path, body)
		return
	}
	if s.server.StopAt != nil && hidesReplies(body) {
		s.abandon(w, cannotStop("a request for several replies, or for one in the background"))
		return
	}
	x := s.begin(r, d, to, path, body)
	defer func() { go s.catchUp() }()
	if x.answer(w, r) {
		return
	}
	if x.model != "" {
		relay = s.relay(target, dialect.PathWithModel(below, x.model))
	}
	if x.rewritten {
		r.Header.Del("Content-Encoding")
	}
	SetBody(r, x.forwarded)
	relay.Transport, relay.ModifyResponse = courier{x, transport}, x.watch
	if s.server.StopAt != nil {
		relay.ModifyResponse = x.hold
	}
	refuse := relay.ErrorHandler
	relay.ErrorHandler = func(w http.ResponseWriter, r *http.Request, err error) {
		if r.Context().Err() != nil {
			x.fail(traces.StatusHungUp, "the client hung up before the model answered")
		} else {
			x.fail(http.StatusBadGateway, unreachable(target, err))
		}
		refuse(w, r, err)
	}
	relay.ServeHTTP(w, r)
}

func (s *Session) relay(target *url.URL, path string) *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		Transport: s.server.transport, ErrorLog: silent, BufferPool: buffers{},
		Rewrite: func(r *httputil.ProxyRequest) {
			// RawPath keeps a model's name that holds an escaped slash.
			r.Out.URL.Path, r.Out.URL.RawPath = path, cmp.Or(escapedTail(r.In.URL, path), dialect.EscapedPath(path))
			r.SetURL(target)
			if password, ok := target.User.Password(); ok {
				r.Out.SetBasicAuth(target.User.Username(), password)
			}
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if OutOfFiles(err) {
				s.abandon(w, err)
				return
			}
			Refuse(w, http.StatusBadGateway, unreachable(target, err))
		},
	}
}

// OutOfFiles reports whether an error is for want of a file descriptor.
func OutOfFiles(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

// escapedTail returns the end of u's path that spells path, or "".
func escapedTail(u *url.URL, path string) string {
	for raw := u.EscapedPath(); raw != ""; raw = raw[1:] {
		if plain, _ := url.PathUnescape(raw); raw[0] == '/' && plain == path {
			return raw
		}
	}
	return ""
}

func unreachable(target *url.URL, err error) string {
	return fmt.Sprintf("no answer from %s: %v", target.Host, err)
}

func (s *Session) keepSecret(values []string) {
	for _, value := range values {
		if value != "" && !slices.Contains(s.recording.Secrets, value) {
			s.recording.Secrets = append(s.recording.Secrets, value)
		}
	}
}
