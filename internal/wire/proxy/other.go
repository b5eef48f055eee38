package proxy

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"net/http/httputil"
	"strings"
	"time"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/wire/dialect"
)

// pass relays a request that is no model call in a known dialect, and notes it if it may be one in another.
func (s *Session) pass(w http.ResponseWriter, r *http.Request, relay *httputil.ReverseProxy, path string) {
	what := ""
	if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		what = "a WebSocket connection to " + path
	} else if r.Method == http.MethodPost && mayCallModel(r, path) {
		what = "a request to " + withoutIDs(path) + ", which looks like a model call in an API that it does not know"
	}
	if what != "" && s.server.StopAt != nil {
		s.abandon(w, cannotStop(what))
		return
	}
	if what != "" {
		s.later(func(time.Time) { s.unread(what) })
	}
	if r.Method != http.MethodPost {
		relay.ServeHTTP(w, r)
		return
	}
	s.serveNotingOutage(w, r, relay, path)
}

// serveNotingOutage is for a request that a workflow may depend on, such as for embeddings. A 4xx may be a mere probe's.
func (s *Session) serveNotingOutage(w http.ResponseWriter, r *http.Request, relay *httputil.ReverseProxy, path string) {
	service, began, inner, refuse := withoutIDs(path), time.Now(), relay.ModifyResponse, relay.ErrorHandler
	relay.ModifyResponse = func(response *http.Response) error {
		s.Served(service, began, response.StatusCode < http.StatusInternalServerError && response.StatusCode != http.StatusTooManyRequests)
		if inner == nil {
			return nil
		}
		return inner(response)
	}
	relay.ErrorHandler = func(w http.ResponseWriter, r *http.Request, err error) {
		s.Served(service, began, false)
		refuse(w, r, err)
	}
	relay.ServeHTTP(w, r)
}

var (
	// These take a prompt, but no agent speaks through them.
	harmless = lazy.Regexp(`(?i)count[_-]?tokens|input_tokens|tokenize|embed|moderations|rerank` +
		`|/audio/|/images/|/videos|/files|/compact$|/guardrail|/api/(?:show|pull|push|create)$`)
	// These run a model on input that is not in the request, or in a form of their vendor's own.
	indirect  = lazy.Regexp(`/threads/(?:[^/]+/)?runs|/batches$|/sessions(?:/[^/]+/events)?$|/model/.+/invoke|/async-invoke$`)
	promptKey = lazy.Regexp(`"(?:messages|contents|prompt|inputs?|model)"\s*:`)
	idStep    = lazy.Regexp(`/[a-z]+_[0-9A-Za-z]*[0-9A-Z][0-9A-Za-z]*`)
)

func mayCallModel(r *http.Request, path string) bool {
	if harmless().MatchString(path) || strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		return false
	}
	if indirect().MatchString(path) || r.Header.Get("Content-Encoding") != "" {
		return true
	}
	buffered := bufio.NewReaderSize(r.Body, 2*bufferSize)
	start, _ := buffered.Peek(buffered.Size()) // an error comes again when the body is relayed
	r.Body = struct {
		io.Reader
		io.Closer
	}{buffered, r.Body}
	return promptKey().Match(start)
}

// withoutIDs lets a report count one route as one, however many threads it served.
func withoutIDs(path string) string { return idStep().ReplaceAllString(path, "/ID") }

// mirror relays a request that reads or changes history on the server, and shows it to the dialect that mirrors that.
func (s *Session) mirror(w http.ResponseWriter, r *http.Request, relay *httputil.ReverseProxy,
	keeper dialect.Keeper, path string, body []byte) {
	method, encoding := r.Method, r.Header.Get("Content-Encoding")
	SetBody(r, body)
	relay.ModifyResponse = func(response *http.Response) error {
		if response.StatusCode < http.StatusMultipleChoices {
			watch(response, func([]byte) bool { return false }, func(reply string, _ bool) {
				s.later(func(time.Time) {
					request, err := unpack(body, encoding)
					if err != nil {
						request = body
					}
					dialect.Keep(keeper, method, path, string(request), reply)
				})
			})
		}
		return nil
	}
	s.serveNotingOutage(w, r, relay, path)
}

// SetBody readies a request whose response is to be read.
func SetBody(r *http.Request, body []byte) {
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	r.Header.Del("Accept-Encoding") // the transport then asks for gzip and unpacks it
}
