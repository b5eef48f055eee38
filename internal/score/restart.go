package score

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/traces"
)

// scoreRestart says whether the items that a receiver was getting as the workflow was killed came again.
func (r *record) scoreRestart(observed *record) *ScoredTwin {
	t, killed := r.Trial, r.Trial.Injection
	twin := &ScoredTwin{Trial: t, Visits: r.Visits(), Handoff: traces.Handoff{Edge: killed.Edge, At: killed.At}}
	control := cmp.Or(observed.Counterpart(killed.Edge, killed.Before), &flow.Crossing{Handoff: twin.Handoff})
	items := observed.valuesAt(control, r.config.Required(killed.Edge, t.Values))
	items = slices.DeleteFunc(items, func(item contract.Item) bool { return !r.has(item, killed.Before) })
	switch {
	case killed.At.IsZero():
		twin.Void, twin.Outage = unreached(t), r.failedForGood()
		return twin
	case len(items) == 0:
		twin.Void = "the handoff held none of its items, so the restart had none to lose"
		return twin
	}
	var why doubt
	deliveries := r.deliveriesAfterRestart()
	for _, h := range deliveries {
		var worst contract.Finding
		for _, item := range items {
			f := r.find(item, h.Received, r.unread(&flow.Crossing{Handoff: h}, item, h.Received, h.Incomplete))
			if worst.Verdict.Worse(f.Verdict) != worst.Verdict {
				worst = f
			}
		}
		switch worst.Verdict {
		case contract.Present:
			twin.Handoff = h
			twin.Outcome, twin.Reason = r.workRedone(h)
			return twin
		case contract.Undecided:
			why = doubt{judgeUndecided, worst.Reason}
		}
	}
	if why.kind == noDoubt {
		why = r.mayHaveComeUnseen(observed, len(deliveries) > 0)
	}
	twin.Outcome = Lost
	if why.kind != noDoubt {
		twin.Outcome, twin.Reason, twin.Outage = Undecided, why.String(), why.kind == modelOutage
	}
	return twin
}

// deliveriesAfterRestart returns all that the receiver got once the workflow had resumed, in order.
func (r *record) deliveriesAfterRestart() (all []traces.Handoff) {
	t, edge := r.Trial, r.Trial.Injection.Edge
	for _, h := range t.Handoffs {
		if h.Edge == edge && h.At.After(t.Resumed) {
			all = append(all, h)
		}
	}
	for _, call := range t.Calls {
		if r.agentOf(call) == edge.To && call.Start.After(t.Resumed) {
			all = append(all, traces.Handoff{Edge: edge, At: call.Start, Received: call.Context, Incomplete: call.Incomplete})
		}
	}
	slices.SortFunc(all, func(a, b traces.Handoff) int { return a.At.Compare(b.At) })
	return all
}

func (r *record) agentOf(call *traces.Call) string {
	if v := r.Visit(call); v != nil {
		return v.Agent
	}
	return ""
}

// workRedone says whether anything that was finished before the kill was done again on the way to the delivery.
func (r *record) workRedone(delivery traces.Handoff) (_ Outcome, reason string) {
	t, killed := r.Trial, r.Trial.Injection.At
	// A step is known by who took it and how far into its conversation, since a prompt may hold a clock or an id.
	type step struct {
		agent, to string
		messages  int
	}
	done, again := map[step]bool{}, []step{}
	var cutOff []*traces.Call
	for _, call := range t.Calls {
		s := step{agent: r.agentOf(call), messages: len(call.Context)}
		isRetry := func(c *traces.Call) bool { return slices.EqualFunc(c.Context, call.Context, sameButForClocks) }
		switch {
		case r.wasCutOff(call), call.Start.Before(t.Resumed) && call.Error != "":
			cutOff = append(cutOff, call)
		case call.Start.Before(t.Resumed):
			done[s] = true
		case call.Start.Before(delivery.At) && !slices.ContainsFunc(cutOff, isRetry):
			again = append(again, s)
		}
	}
	add := func(s step, at time.Time) {
		if at.Before(killed) {
			done[s] = true
		} else if at.After(t.Resumed) && at.Before(delivery.At) {
			again = append(again, s)
		}
	}
	for _, h := range t.Handoffs {
		add(step{agent: h.From, to: h.To}, h.At)
	}
	for _, o := range t.Outputs {
		add(step{agent: o.Agent}, o.At)
	}
	switch {
	case len(done) == 0:
		return Undecided, "the items came again, and no earlier work was seen that could have been redone; report the sender's output with the tap"
	case slices.ContainsFunc(again, func(s step) bool { return done[s] }):
		return Redone, ""
	}
	return Survived, ""
}

// mayHaveComeUnseen returns why the record does not show that the items never came again.
// A workflow that crashes as it resumes has lost them.
func (r *record) mayHaveComeUnseen(observed *record, received bool) doubt {
	t, receiver := r.Trial, r.Trial.Injection.Edge.To
	after := &flow.Crossing{Handoff: traces.Handoff{Edge: t.Injection.Edge, At: t.Resumed}}
	spoke := slices.ContainsFunc(t.Outputs, func(o traces.Output) bool { return o.Agent == receiver && o.At.After(t.Resumed) })
	makesCalls := slices.ContainsFunc(observed.Visits(), func(v *traces.Visit) bool { return v.Agent == receiver })
	wentOn := spoke || !makesCalls && t.Failure == "" && t.Stdout != ""
	switch {
	case r.failedForGood():
		return doubt{modelOutage, "after the restart"}
	case strings.HasPrefix(t.Failure, traces.TimedOut), t.StoppedAt != "":
		return incomplete("the resumed workflow was stopped before its end; raise `workflow.timeout`, or see `stop_at`")
	case r.unattributedAfter(after):
		return doubt{kind: callUnattributed}
	case wentOn && !received:
		return incomplete("the workflow went on, and nothing shows what the receiver had; tap the handoff where it is received")
	}
	return doubt{}
}
