package proxy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/tidwall/gjson"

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
		s.recording.StoppedAt = cmp.Or(s.recording.StoppedAt, tool)
		if typed, meant := slipIn(x.call, s.server.StopAt); tool == "" && meant != "" {
			tool, s.recording.Fault = meant, UnsafeError(fmt.Sprintf(
				"`stop_at` names %q, and a model called %q, which was not run. Correct the name, or list both", typed, meant))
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

// slipIn finds a name in `stop_at` that is no tool of the call's, and was meant for one that its reply calls:
// it is a letter or two away, or runs several names together.
func slipIn(call *traces.Call, tools []string) (typed, meant string) {
	const mostTypos = 2
	for _, tool := range tools {
		for _, name := range call.CalledTools() {
			isNear := levenshtein.ComputeDistance(tool, name) <= min(mostTypos, len(tool)/4)
			if !slices.Contains(call.Tools, tool) && (isNear || slices.Contains(strings.Fields(tool), name)) {
				return tool, name
			}
		}
	}
	return "", ""
}

// hidesReplies reports whether a request asks for replies that are not read: only the first of several is.
func hidesReplies(request []byte) bool {
	asked := gjson.GetManyBytes(request, "background", "n", "generationConfig.candidateCount")
	return asked[0].Bool() || asked[1].Int() > 1 || asked[2].Int() > 1
}

// cannotStop is the fault of traffic whose replies are not read, in a trial that has tools to stop at.
func cannotStop(what string) error {
	return UnsafeError("`stop_at` cannot hold for " + what + ", so it was not sent; use an API that fumble reads")
}
