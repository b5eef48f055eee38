package proxy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// forward sends a request on to its route's upstream, recording it if it is a model call.
func (s *Session) forward(w http.ResponseWriter, r *http.Request, to route, path string) {
	if slices.Contains(strings.Split(path, "/"), "..") {
		Refuse(w, http.StatusBadRequest, "the path leaves the upstream's address")
		return
	}
	secrets := credentials(r)
	s.later(func(time.Time) { s.keepSecret(secrets) })
	relay := s.relay(to.target, path)
	d := s.dialects.For(r.Method, path)
	if d == nil {
		if r.Header.Get("Upgrade") != "" {
			s.later(func(time.Time) { s.unread("a WebSocket connection to " + path) })
		}
		relay.ServeHTTP(w, r)
		return
	}
	body, err := readBody(w, r)
	if err != nil {
		s.later(func(time.Time) { s.unread(fmt.Sprintf("a request to %s: %v", path, err)) })
		Refuse(w, http.StatusRequestEntityTooLarge, err.Error())
		return
	}
	x := s.begin(r, d, path, body)
	defer func() { go s.catchUp() }()
	if x.answer(w, r) {
		return
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(x.forwarded)), int64(len(x.forwarded)), nil
	r.Header.Del("Accept-Encoding") // the transport then asks for gzip and unpacks it
	relay.ModifyResponse = x.watch
	refuse := relay.ErrorHandler
	relay.ErrorHandler = func(w http.ResponseWriter, r *http.Request, err error) {
		x.fail(http.StatusBadGateway, unreachable(to.target, err))
		refuse(w, r, err)
	}
	relay.ServeHTTP(w, r)
}

func (s *Session) relay(target *url.URL, path string) *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		Transport: s.server.transport, ErrorLog: silent, BufferPool: buffers{},
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Path, r.Out.URL.RawPath = path, ""
			r.SetURL(target)
			if password, ok := target.User.Password(); ok {
				r.Out.SetBasicAuth(target.User.Username(), password)
			}
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			Refuse(w, http.StatusBadGateway, unreachable(target, err))
		},
	}
}

func unreachable(target *url.URL, err error) string {
	return fmt.Sprintf("no answer from %s: %v", target.Host, err)
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	tooLarge := fmt.Errorf("the body is over the limit of %d MiB", MaxBody>>20)
	if r.ContentLength > MaxBody {
		return nil, tooLarge
	}
	body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, MaxBody))
	if limit := (*http.MaxBytesError)(nil); errors.As(err, &limit) {
		err = tooLarge
	}
	return body.Bytes(), err
}

func credentials(r *http.Request) []string {
	_, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return []string{bearer, r.Header.Get("X-Api-Key"), r.Header.Get("Api-Key"), r.Header.Get("X-Goog-Api-Key"), r.URL.Query().Get("key")}
}

func (s *Session) keepSecret(values []string) {
	for _, value := range values {
		if value != "" && !slices.Contains(s.recording.Secrets, value) {
			s.recording.Secrets = append(s.recording.Secrets, value)
		}
	}
}

const bufferSize = 32 << 10

var bufferPool = sync.Pool{New: func() any { return new([bufferSize]byte) }}

type buffers struct{}

func (buffers) Get() []byte  { return bufferPool.Get().(*[bufferSize]byte)[:] }
func (buffers) Put(b []byte) { bufferPool.Put((*[bufferSize]byte)(b)) }
