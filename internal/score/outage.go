package score

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/traces"
)

// An outage is a call that got no whole reply, in any way. A workflow that
// carries on without one has nothing to hand over, which is not its loss.
type outage struct {
	failed *traces.Call
	// retry is the call that got the answer after all, or nil.
	retry *traces.Call
}

const settlesOutage = "give the client more retries or time, or lower -j or --rate"

func (r *record) findOutages() (all []outage) {
	for i, call := range r.Trial.Calls {
		if call.Error == "" || call.Warmup {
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

// endsWith allows a retry to go to another model, or to add to what was asked.
func (o outage) endsWith(retry *traces.Call) bool {
	asked := o.failed.Context
	if retry.Error != "" || len(asked) == 0 {
		return false
	}
	isQuestion := func(m traces.Message) bool { return m.Text() == asked[len(asked)-1].Text() }
	isSamePrompt := func() bool { return withoutDigits(retry.Context[0].Text()) == withoutDigits(asked[0].Text()) }
	return slices.ContainsFunc(retry.Context, isQuestion) && isSamePrompt()
}

// withoutDigits lets a prompt have a clock.
func withoutDigits(s string) string { return strings.Join(strings.FieldsFunc(s, unicode.IsDigit), "") }

// mayHideWork leaves out a helper's call that was merely still running when the workflow ended.
func (r *record) mayHideWork(o outage) bool {
	leftRunning := o.failed.Reply != nil && o.failed.Reply.Status == traces.StatusHungUp && !o.failed.End.Before(r.lastStart())
	isAside := func() bool { return r.Visit(o.failed) == nil && len(r.Visits()) > 0 }
	return o.retry == nil && (!leftRunning || !isAside())
}

func (r *record) lastStart() time.Time { return r.Trial.Calls[len(r.Trial.Calls)-1].Start }

// outageBefore returns the doubt that an outage which still stood casts on a crossing. One on another branch casts none.
func (r *record) outageBefore(c *flow.Crossing) doubt {
	for _, o := range r.outages() {
		// A call that hangs may be left open until the trial ends.
		stands := o.failed.Start.Before(c.At) && (o.retry == nil || o.retry.End.After(c.At))
		if stands && (r.Visit(o.failed) == nil || r.Follows(c, o.failed)) {
			return doubt{modelOutage, o.failed.Error}
		}
	}
	return doubt{}
}

// outageAfter returns the doubt that a call which failed for good casts on what was said after a crossing.
func (r *record) outageAfter(a aftermath) doubt {
	for _, o := range r.outages() {
		v := r.Visit(o.failed)
		mayHaveSpoken := v == nil || a.MayReach(v.Agent) && !a.Beside(v)
		if !o.failed.Start.Before(a.crossing.At) && mayHaveSpoken && r.mayHideWork(o) {
			return doubt{modelOutage, o.failed.Error}
		}
	}
	return doubt{}
}
