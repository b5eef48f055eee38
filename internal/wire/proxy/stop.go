package proxy

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/fumbleprof/fumble/traces"
)

var errWithheld = errors.New("the trial ends at this reply, by `stop_at`")

// hold reads all of a reply, even a stream, before the client gets any, since a tool's call may come last in it.
func (x *exchange) hold(response *http.Response) error {
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxBody))
	_ = response.Body.Close()
	x.end(traces.Reply{Status: response.StatusCode, ContentType: response.Header.Get("Content-Type"), Body: string(body)}, "")
	if x.withheld(response.Request) {
		return errWithheld
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return err
}

// withheld reports whether the exchange's reply calls a tool that must not run. It then ends the trial,
// and returns only once the client has gone, so that the workflow does not act on an error either.
func (x *exchange) withheld(r *http.Request) bool {
	s, tool := x.session, ""
	if s.server.StopAt == nil {
		return false
	}
	s.Do(func(time.Time) {
		tool = stopIn(x.call, s.server.StopAt)
		if s.recording.StoppedAt == "" {
			s.recording.StoppedAt = tool
		}
	})
	if tool != "" {
		s.endTrial()
		<-r.Context().Done()
	}
	return tool != ""
}

// stopIn returns the first of the tools that a call's reply would have the client run, or "".
func stopIn(call *traces.Call, tools []string) string {
	called := call.CalledTools()
	// A reply that could not be read in full may call any tool that it names.
	unread := call.OutputIncomplete != ""
	for _, tool := range tools {
		isCall := func(name string) bool { return traces.NamesTool(name, tool) }
		if slices.ContainsFunc(called, isCall) || unread && strings.Contains(call.Reply.Body, tool) {
			return tool
		}
	}
	return ""
}

// cannotStop is the fault of traffic whose replies are not read, in a trial that has tools to stop at.
func cannotStop(what string) error {
	return UnsafeError("`stop_at` cannot hold for " + what + ", so it was not sent; use an API that fumble reads")
}
