package proxy

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/wire/dialect"
)

var errTooLarge = fmt.Errorf("the body is over the limit of %d MiB", MaxBody>>20)

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > MaxBody {
		return nil, errTooLarge
	}
	body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, MaxBody))
	if errors.As(err, new(*http.MaxBytesError)) {
		err = errTooLarge
	}
	return body.Bytes(), err
}

// unpack undoes a request's Content-Encoding.
func unpack(body []byte, encoding string) ([]byte, error) {
	var reader io.Reader
	var err error
	switch strings.ToLower(encoding) {
	case "", "identity":
		return body, nil
	case "gzip":
		reader, err = gzip.NewReader(bytes.NewReader(body))
	case "deflate":
		reader, err = zlib.NewReader(bytes.NewReader(body))
	default:
		return nil, fmt.Errorf("the body is compressed with %.20q; have the client use gzip, or no compression", encoding)
	}
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(reader, MaxBody+1))
	}
	if err != nil {
		return nil, fmt.Errorf("the body is not valid %s", encoding)
	} else if len(body) > MaxBody {
		return nil, errTooLarge
	}
	return body, nil
}

// watch copies a response as the client reads it. It calls done once, before the
// client has the last bytes: at the body's end, or when ended says that a stream is over.
// Closed says that the client had read enough before that.
func watch(response *http.Response, ended func([]byte) bool, done func(body string, closed bool)) {
	response.Body = &tee{
		ReadCloser: response.Body, ended: ended, done: done, client: response.Request.Context(),
		length: response.ContentLength, stream: isStream(response), bare: isBareStream(response),
	}
}

func isStream(response *http.Response) bool {
	return strings.Contains(response.Header.Get("Content-Type"), "event-stream") || isBareStream(response)
}

// isBareStream reports whether a stream is lines or frames, which have no keep-alives.
func isBareStream(response *http.Response) bool {
	media := response.Header.Get("Content-Type")
	return strings.Contains(media, "ndjson") || strings.Contains(media, dialect.FramesType)
}

type tee struct {
	io.ReadCloser
	ended  func([]byte) bool
	done   func(body string, closed bool)
	client context.Context
	length int64
	stream bool
	bare   bool
	seen   []byte
	flowed time.Time
}

// stalled is the least silence after which a client that closes a stream has given up on it.
// One that has read enough closes it as soon as the words come.
const stalled = 200 * time.Millisecond

var keepAlive = lazy.Regexp(`^\s*(?:event:.*\s*)?data: *\{"type": *"(?:ping|keepalive)"[^\n]*\s*$`)

func (t *tee) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p)
	if t.done != nil && len(t.seen) < MaxBody && n > 0 {
		t.seen = append(t.seen, p[:n]...)
		hasData := t.bare || bytes.Contains(p[:n], []byte("data:"))
		if hasData && !keepAlive().Match(p[:n]) {
			t.flowed = time.Now()
		}
	}
	if int64(len(t.seen)) == t.length || t.stream && t.ended(t.seen) {
		t.end(false)
	} else if err != nil {
		t.end(t.client.Err() != nil)
	}
	return n, err
}

// Close comes before the end only if the client could not be written to.
func (t *tee) Close() error {
	t.end(true)
	return t.ReadCloser.Close()
}

func (t *tee) end(byClient bool) {
	if t.done != nil {
		t.done(string(t.seen), byClient && time.Since(t.flowed) < stalled)
		t.done, t.seen = nil, nil
	}
}

const bufferSize = 32 << 10

var bufferPool = sync.Pool{New: func() any { return new([bufferSize]byte) }}

type buffers struct{}

func (buffers) Get() []byte  { return bufferPool.Get().(*[bufferSize]byte)[:] }
func (buffers) Put(b []byte) { bufferPool.Put((*[bufferSize]byte)(b)) }
