package score

import (
	"slices"
	"time"

	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/traces"
)

// An outage is a call that got no whole reply, in any way. A workflow that
// carries on without one has nothing to hand over, which is not its loss.
type outage struct {
	failed *traces.Call
	// retry is the call that got the answer after all, or nil.
	retry *traces.Call
}

const settlesOutage = "mend the cause, or if it passes, give the client more retries or time, or lower -j or --rate"

func (r *record) findOutages() (all []outage) {
	for i, call := range r.Trial.Calls {
		if call.Error == "" || call.Warmup || r.wasCutOff(call) {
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

// wasCutOff reports whether a call was still open as fumble killed the workflow.
func (r *record) wasCutOff(call *traces.Call) bool {
	t := r.Trial
	isAfterRestart := !t.Resumed.IsZero() && call.Start.After(t.Resumed)
	return !t.Halted.IsZero() && call.End.After(t.Halted) && !isAfterRestart
}

// endsWith allows a retry to go to another model, or to add to what was asked.
func (o outage) endsWith(retry *traces.Call) bool {
	asked := o.failed.Context
	if retry.Error != "" || len(asked) == 0 {
		return false
	}
	isQuestion := func(m traces.Message) bool { return sameButForClocks(m, asked[len(asked)-1]) }
	return slices.ContainsFunc(retry.Context, isQuestion) && sameButForClocks(retry.Context[0], asked[0])
}

var clock = lazy.Regexp(`\d\d?:\d\d(?::\d\d(?:\.\d+)?)?|\b1\d{9}(?:\d{3}|\.\d+)?\b`)

func sameButForClocks(m, n traces.Message) bool {
	const slack = 16 // bytes by which two clocks may differ
	a, b := m.Text(), n.Text()
	isNear := max(len(a)-len(b), len(b)-len(a)) <= slack
	return a == b || isNear && clock().ReplaceAllString(a, "") == clock().ReplaceAllString(b, "")
}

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
	return r.serviceOutage(func(o traces.Outage) bool { return o.At.Before(c.At) && (o.Until.IsZero() || o.Until.After(c.At)) })
}

func (r *record) serviceOutage(matters func(traces.Outage) bool) doubt {
	if i := slices.IndexFunc(r.Trial.Outages, matters); i >= 0 {
		return doubt{modelOutage, "no answer from " + r.Trial.Outages[i].Service}
	}
	return doubt{}
}

// failedForGood reports whether a model or another service never gave some answer.
func (r *record) failedForGood() bool {
	return slices.ContainsFunc(r.outages(), r.mayHideWork) || slices.ContainsFunc(r.Trial.Outages, func(o traces.Outage) bool { return o.Until.IsZero() })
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
	return r.serviceOutage(func(o traces.Outage) bool { return !o.At.Before(a.crossing.At) && o.Until.IsZero() })
}
