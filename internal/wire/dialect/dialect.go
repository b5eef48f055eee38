// Package dialect reads each model API's requests and responses into calls, and
// writes edits back into a request without disturbing its other bytes.
//
// Each part that is read keeps its address, a path into the request's JSON, and an edit is
// written at that address. A part that cannot be edited safely is sealed, with the reason.
//
// A new API is one file with a [Dialect], and an entry in [NewSet].
package dialect

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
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
	// Resembles reports whether a request with these members is one, for when its path is not known.
	Resembles(members map[string]gjson.Result) bool
	// Request fills in the call's context, model and tools.
	Request(call *traces.Call, path string, body gjson.Result) error
	// Response fills in the call's output and token counts from a whole body.
	Response(call *traces.Call, body gjson.Result) error
	// Stream does the same from a stream's events.
	Stream(call *traces.Call, events iter.Seq[gjson.Result]) error
	// Ended reports whether a stream that ends in tail has said all that it will.
	Ended(tail []byte) bool
	// Rewrite returns the request with the edits made. They refer to call.Context. Even
	// with none it may change a request that refers to an earlier, rewritten one.
	Rewrite(call *traces.Call, body []byte, edits []traces.Edit) ([]byte, error)
	// Instruct returns the request with text at the end of its system prompt.
	Instruct(body []byte, text string) ([]byte, error)
}

// A Keeper is a dialect whose server keeps history, which requests other than model calls can change.
type Keeper interface {
	// Keeps reports whether requests to the path touch that history.
	Keeps(path string) bool
	keep(method, path string, request, response gjson.Result)
}

// A Truncator is a dialect whose server, unless told not to, cuts a prompt that is too long and gives no sign of it.
type Truncator interface {
	// Untruncated returns the request in a form that the server takes whole or refuses, or nil if it has none.
	Untruncated(body []byte) []byte
	// Rehearsal is nil unless the server may cut a prompt that it would also take whole. It is then
	// a request for the prompt as the model would get it, with the address of that in the reply.
	Rehearsal(body []byte) (request []byte, prompt string)
}

// A Set is the dialects of one trial.
type Set []Dialect

// NewSet returns every dialect, with nothing remembered. Of two that a request resembles, the earlier has it.
func NewSet() Set {
	return Set{newGemini(), bedrock{newAnthropic()}, ollama{}, newAnthropic(), chat{}, newResponses()}
}

// MayTruncate reports whether only the server's answer shows that the model got all of the call.
func MayTruncate(call *traces.Call) bool { return call.API == ollama{}.Name() }

// For returns the dialect of a model call, or nil for any other request.
func (s Set) For(method, path string) Dialect {
	for _, d := range s {
		if method == http.MethodPost && d.Serves(strings.TrimSuffix(path, "/")) {
			return d
		}
	}
	return nil
}

// Guess returns the dialect of a request body whose path is not known, or nil.
func (s Set) Guess(body []byte) Dialect {
	if !ValidJSON(string(body)) {
		return nil
	}
	members := gjson.ParseBytes(body).Map()
	for _, d := range s {
		if d.Resembles(members) {
			return d
		}
	}
	return nil
}

// Keeper returns the dialect whose stored history a request to the path touches, or nil.
func (s Set) Keeper(path string) Keeper {
	for _, d := range s {
		if k, ok := d.(Keeper); ok && k.Keeps(strings.TrimSuffix(path, "/")) {
			return k
		}
	}
	return nil
}

// Keep tells k of a request to one of its paths that succeeded.
func Keep(k Keeper, method, path, request, response string) {
	var bodies [2]gjson.Result
	for i, text := range []string{request, response} {
		if ValidJSON(text) {
			bodies[i] = gjson.Parse(text)
		}
	}
	k.keep(method, strings.TrimSuffix(path, "/"), bodies[0], bodies[1])
}

// ReadRequest fills in a call from its request.
func ReadRequest(d Dialect, call *traces.Call, path string, body []byte) error {
	text := string(body)
	if !ValidJSON(text) {
		return fmt.Errorf("the body is not JSON, or nests deeper than the limit of %d levels", maxDepth)
	}
	// A request that was rewritten is read into the same call again.
	call.API, call.Incomplete, call.Opaque = d.Name(), "", false
	call.Tools, call.Context = nil, nil
	parsed := gjson.Parse(text)
	err := d.Request(call, path, parsed)
	call.Settings = settingsOf(call, parsed)
	return err
}

// Rewrite is d's, unless that would turn a request that the API accepts into one that it refuses.
func Rewrite(d Dialect, call *traces.Call, body []byte, edits []traces.Edit) ([]byte, error) {
	edited, err := d.Rewrite(call, body, edits)
	if err != nil || len(edits) == 0 {
		return edited, err
	}
	if lacksJSONWord(edited) && !lacksJSONWord(body) {
		return nil, errors.New(`the fault takes out the word "JSON", which JSON mode needs`)
	}
	return edited, nil
}

// ReadReply fills in a call from call.Reply. What cannot be read is noted on the call.
func ReadReply(d Dialect, call *traces.Call) {
	var err error
	switch reply := call.Reply; {
	case reply.Status >= 300:
		call.Error = fmt.Sprintf("HTTP %d %s", reply.Status, http.StatusText(reply.Status))
	case ValidJSON(reply.Body):
		err = d.Response(call, gjson.Parse(reply.Body))
	default:
		err = d.Stream(call, events(reply.Body))
	}
	saidSomething := slices.ContainsFunc(call.Output, func(m traces.Message) bool { return m.Text() != "" })
	if errors.Is(err, errStreamCut) && call.Reply.Closed && saidSomething {
		call.Cut = true
	} else if err != nil {
		call.Error, call.OutputIncomplete = err.Error(), err.Error()
	}
}

var (
	errStreamCut    = errors.New("the stream ended early")
	errStreamFailed = errors.New("the stream reported an error")
	errNoReply      = errors.New("the response holds no reply")
)

// endedIn is the error of a reply that a filter or a fault stopped, or a reason that is not known.
func endedIn(reason string) error {
	return fmt.Errorf("the reply ended in %.40s", cmp.Or(reason, "no stated way"))
}

const severalReplies = "only the first of several replies is read; ask for one"

// maxDepth is the deepest nesting that encoding/json allows.
const maxDepth = 10_000

// ValidJSON reports whether text is one whole JSON value, no deeper than maxDepth. It has to come before
// gjson reads any text, since gjson answers from what is cut off.
func ValidJSON(text string) bool {
	// gjson is several times as fast, but its recursion has no bound.
	if strings.Count(text, "{")+strings.Count(text, "[") <= maxDepth {
		return gjson.Valid(text)
	}
	return json.Valid([]byte(text))
}

// segmentAfter returns the segment of a path that follows the named one.
func segmentAfter(path, name string) string {
	_, rest, _ := strings.Cut(path, "/"+name+"/")
	segment, _, _ := strings.Cut(rest, "/")
	return segment
}
