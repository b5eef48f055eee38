// Package dialect reads each model API's requests and responses into calls, and
// writes edits back into a request without disturbing its other bytes.
package dialect

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/traces"
)

// A Dialect is one model API. A value serves one trial and may remember its earlier exchanges.
type Dialect interface {
	// Name is the value of Call.API.
	Name() string
	// Serves reports whether a POST to the path is a model call in this dialect.
	Serves(path string) bool
	// Request fills in the call's context, model and tools.
	Request(call *traces.Call, path string, body gjson.Result) error
	// Response fills in the call's output and token counts from a whole body.
	Response(call *traces.Call, body gjson.Result) error
	// Stream does the same from a stream's events.
	Stream(call *traces.Call, events iter.Seq[gjson.Result]) error
	// Ended reports whether a stream that ends in tail has said all that it will.
	Ended(tail []byte) bool
	// Rewrite returns the request with the edits made. They refer to call.Context.
	Rewrite(call *traces.Call, body []byte, edits []traces.Edit) ([]byte, error)
}

// A Set is the dialects of one trial.
type Set []Dialect

// NewSet returns every dialect, with nothing remembered.
func NewSet() Set { return Set{chat{}, responses{}} }

// For returns the dialect of a model call, or nil for any other request.
func (s Set) For(method, path string) Dialect {
	for _, d := range s {
		if method == http.MethodPost && d.Serves(strings.TrimSuffix(path, "/")) {
			return d
		}
	}
	return nil
}

// ReadRequest fills in a call from its request.
func ReadRequest(d Dialect, call *traces.Call, path string, body []byte) error {
	text := string(body)
	if !gjson.Valid(text) {
		return errors.New("the body is not JSON")
	}
	call.API = d.Name()
	return d.Request(call, path, gjson.Parse(text))
}

// ReadReply fills in a call from call.Reply. What cannot be read is noted on the call.
func ReadReply(d Dialect, call *traces.Call) {
	var err error
	switch reply := call.Reply; {
	case reply.Status >= 300:
		call.Error = fmt.Sprintf("HTTP %d %s", reply.Status, http.StatusText(reply.Status))
	case gjson.Valid(reply.Body):
		err = d.Response(call, gjson.Parse(reply.Body))
	default:
		err = d.Stream(call, events(reply.Body))
	}
	if err != nil {
		call.Error, call.OutputIncomplete = err.Error(), err.Error()
	}
}

var (
	errStreamCut = errors.New("the stream ended early")
	errNoReply   = errors.New("the response holds no reply")
)

// events yields the JSON data of each server-sent event.
func events(stream string) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		var data []string
		for line := range strings.SplitSeq(stream+"\n\n", "\n") {
			line = strings.TrimSuffix(line, "\r")
			if rest, ok := strings.CutPrefix(line, "data:"); ok {
				data = append(data, rest)
			} else if line == "" && data != nil {
				if text := strings.Join(data, "\n"); gjson.Valid(text) && !yield(gjson.Parse(text)) {
					return
				}
				data = nil
			}
		}
	}
}

// lastEvent returns the event that tail ends with, or nil if it ends inside one.
func lastEvent(tail []byte) []byte {
	event := bytes.TrimRight(tail, "\r\n")
	if bytes.Count(tail[len(event):], []byte("\n")) < 2 {
		return nil
	}
	return event[max(bytes.LastIndex(event, []byte("\n\n")), bytes.LastIndex(event, []byte("\n\r\n")), 0):]
}
