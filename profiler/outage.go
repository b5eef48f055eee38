package profiler

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/fumbleprof/fumble/traces"
)

// outage says why the model's service may be to blame for what a handoff lacks, or
// returns "". A workflow that carries on after a 429 or a 5xx has nothing to hand over.
func outage(calls []*traces.Call, h traces.Handoff) string {
	before := func(call *traces.Call) bool { return call.Reply != nil && !call.End.After(h.At) }
	for i, failed := range calls {
		if !before(failed) || failed.Reply.Status != http.StatusTooManyRequests && failed.Reply.Status < http.StatusInternalServerError {
			continue
		}
		retried := slices.ContainsFunc(calls[i+1:], func(call *traces.Call) bool {
			return before(call) && call.Error == "" && sameQuestion(call, failed)
		})
		if !retried {
			return fmt.Sprintf("the model answered %d to an earlier call, and the workflow went on without a reply", failed.Reply.Status)
		}
	}
	return ""
}

// sameQuestion allows a retry to go to another model, or to add to what was asked.
func sameQuestion(retry, failed *traces.Call) bool {
	n := len(failed.Context)
	return n > 0 && slices.ContainsFunc(retry.Context, func(m traces.Message) bool { return m.Text() == failed.Context[n-1].Text() }) &&
		retry.Context[0].Text() == failed.Context[0].Text()
}
