package score

import (
	"slices"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/inject"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/traces"
)

// scoreTwin gives an injected trial its outcome, against the observed trial that it repeats.
func (r *record) scoreTwin(observed *record) *ScoredTwin {
	t, injection := r.Trial, r.Trial.Injection
	twin := &ScoredTwin{Trial: t, Visits: r.Visits()}
	damaged, control := r.Damaged(injection), observed.Counterpart(injection.Edge, injection.Before)
	var required []contract.Item
	if control != nil {
		twin.Repeats = control.Number()
		required = observed.valuesAt(control, r.config.Required(injection.Edge, t.Values))
	}
	which := slices.IndexFunc(required, func(it contract.Item) bool { return it.Name == injection.Item && it.Value == injection.Value })
	switch {
	case injection.At.IsZero():
		twin.Void = unreached(t)
	case damaged == nil || which < 0:
		twin.Void = "under this config the injected edge or item is not in the trial"
	default:
		twin.Handoff, twin.Void = damaged.Handoff, r.void(damaged, control, required, which)
	}
	if twin.Void != "" {
		twin.Outage = r.failedForGood()
		return twin
	}
	item := required[which]
	control = observed.fromArrival(control, item)
	_, allDropped := r.Damage.(inject.Drop)
	switch n := r.notice(damaged, item, allDropped); {
	case n.verdict == contract.Present:
		twin.Outcome, twin.Agent, twin.Hops, twin.Evidence = Noticed, n.agent, n.hops, n.evidence
	case n.verdict == contract.Undecided:
		twin.Outcome, twin.Reason, twin.Outage = Undecided, n.doubt.String(), n.doubt.kind == modelOutage
	case r.recovered(damaged, item):
		twin.Outcome = Recovered
	case !r.invented(twin, damaged, item, observed.said(observed.after(control))):
		twin.Outcome = Silent
	}
	alarm := observed.notice(control, item, allDropped)
	twin.Control = alarm.verdict
	// An agent may speak only to raise an alarm. If the twin's was heard, the control's silence is real.
	if alarm.doubt.kind == noOutput && twin.Outcome == Noticed {
		twin.Control = contract.Missing
	}
	return twin
}

func unreached(twin *traces.Trial) string {
	if twin.Failure != "" {
		return "the twin failed before the edge"
	}
	return "the twin did not reach the edge"
}

// fromArrival moves a crossing on to the call that first has the item, which is where a twin deletes it.
func (r *record) fromArrival(c *flow.Crossing, item contract.Item) *flow.Crossing {
	if c.Receiver == nil || !c.Via.Inferred() || r.has(item, c.Received) {
		return c
	}
	late := *c
	if i := slices.IndexFunc(c.Receiver.Calls, func(call *traces.Call) bool { return r.has(item, call.Context) }); i >= 0 {
		late.At = c.Receiver.Calls[i].Start
	}
	return &late
}

// void says why the damage to one of the required items does not count as the fault, or returns "".
func (r *record) void(damaged, control *flow.Crossing, required []contract.Item, which int) string {
	injection := r.Trial.Injection
	if injection.Void != "" {
		return injection.Void
	}
	item, others := required[which], slices.Delete(slices.Clone(required), which, which+1)
	unedited := slices.IndexFunc(r.Trial.Calls, func(call *traces.Call) bool { return call.Unedited != "" })
	differs := slices.IndexFunc(others, func(other contract.Item) bool {
		return r.has(other, control.Received) && r.Rules.Find(r.ctx, other, injection.Before).Verdict == contract.Missing
	})
	switch unread := r.unread(damaged, item, damaged.Received, damaged.Incomplete); {
	case unedited >= 0:
		return r.Trial.Calls[unedited].Unedited
	case damaged.Via.Inferred() && damaged.Answered() == nil:
		return "the model did not answer the edited request: " + damaged.Receiver.Last().Error
	case unread != "":
		return "the item may have survived: " + unread
	case differs >= 0:
		return "the twin had lost " + others[differs].Name + " by itself, so it differs from its observed trial by more than the fault"
	}
	return r.Damage.Void(r.ctx, inject.Result{
		Item: item, Others: others, Before: injection.Before, After: damaged.Received, Rules: r.Rules, Claims: r.Rules.Claims,
	})
}

// recovered reports whether the item reached c's receiver later. Another copy of that agent does not count.
func (r *record) recovered(c *flow.Crossing, item contract.Item) bool {
	siblings := flow.SiblingsOf(c)
	isReceiver := func(v *traces.Visit) bool { return v != nil && v.Agent == c.To && !siblings.Beside(v) }
	for _, call := range r.Trial.Calls {
		if call.Start.After(c.At) && isReceiver(r.Visit(call)) && r.has(item, call.Context) {
			return true
		}
	}
	return slices.ContainsFunc(r.Crossings, func(next *flow.Crossing) bool {
		toReceiver := next.To == c.To && !siblings.Beside(next.Receiver)
		return toReceiver && next.At.After(c.At) && r.has(item, next.Received)
	})
}

// givenBefore returns what the speaker had been given by then, other than by a tap that the fault had reached.
func (r *record) givenBefore(u utterance, a aftermath) (given []traces.Message) {
	for _, call := range r.Trial.Calls {
		if u.visit != nil && r.Visit(call) == u.visit && call.Start.Before(u.at) {
			given = call.Context
		}
	}
	for _, h := range r.Trial.Handoffs {
		isEarlier := u.at.IsZero() || h.At.Before(u.at)
		if h.To == u.agent && isEarlier && !a.Reaches(h.From) {
			given = append(slices.Clip(given), h.Received...)
		}
	}
	return given
}

// invented looks for another value stated for the item, and fills in the twin if it finds
// one. A value that the control states too, or that the receiver was given, is no invention.
func (r *record) invented(twin *ScoredTwin, c *flow.Crossing, item contract.Item, control []utterance) bool {
	known := slices.Concat(r.Trial.Injection.Before, c.Received)
	var unharmed []traces.Message
	for _, u := range control {
		unharmed = append(unharmed, u.messages...)
	}
	known = append(known, unharmed...)
	a, tried := r.after(c), map[string]bool{}
	substitutesIn := substitutes(item, unharmed)
	for _, u := range r.said(a) {
		for _, span := range append(r.Judges.Notices.Invented(r.ctx, item, u.messages).Spans, substitutesIn(u.messages)...) {
			stated := span.In(u.messages)
			value := contract.Item{Match: []string{stated}}
			if tried[stated] || r.has(value, known) || r.has(value, r.givenBefore(u, a)) {
				tried[stated] = true
				continue
			}
			twin.Outcome, twin.Agent, twin.Hops = Invented, u.agent, a.Hops(u.agent)
			twin.Value, twin.Evidence = stated, quote(u.messages, []traces.Span{span})
			for _, next := range r.Crossings {
				if a.Crosses(next) && r.has(value, next.Received) {
					twin.Travelled++
				}
			}
			return true
		}
	}
	return false
}
