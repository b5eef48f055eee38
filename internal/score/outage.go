package score

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/traces"
)

// An outage is a call that the model's service refused, or that the client gave up on. A workflow that
// carries on after a 429 or a 5xx has nothing to hand over, which is not its loss.
type outage struct {
	failed *traces.Call
	// retry is the call that got the answer after all, or nil.
	retry *traces.Call
}

func (r *record) findOutages() (all []outage) {
	for i, call := range r.Trial.Calls {
		if call.Reply == nil || !isOutage(call.Reply.Status) {
			continue
		}
		o, later := outage{failed: call}, r.Trial.Calls[i+1:]
		if j := slices.IndexFunc(later, o.endsWith); j >= 0 {
			o.retry = later[j]
		}
		all = append(all, o)
	}
	return all
}

func isOutage(status int) bool {
	return status == http.StatusTooManyRequests || status >= http.StatusInternalServerError || status == traces.StatusHungUp
}

// endsWith allows a retry to go to another model, or to add to what was asked.
func (o outage) endsWith(retry *traces.Call) bool {
	asked := o.failed.Context
	if retry.Reply == nil || retry.Error != "" || len(asked) == 0 {
		return false
	}
	isQuestion := func(m traces.Message) bool { return m.Text() == asked[len(asked)-1].Text() }
	return slices.ContainsFunc(retry.Context, isQuestion) && retry.Context[0].Text() == asked[0].Text()
}

// outageBefore returns the doubt that an outage which still stood casts on a crossing. One on another branch casts none.
func (r *record) outageBefore(c *flow.Crossing) doubt {
	for _, o := range r.outages() {
		stands := !o.failed.End.After(c.At) && (o.retry == nil || o.retry.End.After(c.At))
		if stands && (r.Visit(o.failed) == nil || r.Follows(c, o.failed)) {
			return doubt{modelOutage, answer(o.failed.Reply.Status)}
		}
	}
	return doubt{}
}

func answer(status int) string {
	if status == traces.StatusHungUp {
		return "too late"
	}
	return strconv.Itoa(status)
}
