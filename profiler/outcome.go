package profiler

import (
	"context"
	"slices"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/inject"
	"github.com/fumbleprof/fumble/traces"
)

// scoreTwin gives an injected trial its outcome, with r as its control.
func (r *reading) scoreTwin(ctx context.Context, t *traces.Trial) *ScoredTwin {
	twin, injection := &ScoredTwin{Trial: t}, t.Injection
	after := r.read(ctx, t)
	twin.Visits = after.tracker.Visits()
	required := r.config.Required(injection.Edge, t.Values)
	at := slices.IndexFunc(after.handoffs, func(h traces.Handoff) bool { return h.Edge == injection.Edge && h.At.Equal(injection.At) })
	which := slices.IndexFunc(required, func(it contract.Item) bool { return it.Name == injection.Item })
	control := slices.IndexFunc(r.handoffs, func(h traces.Handoff) bool { return h.Edge == injection.Edge })
	switch {
	case injection.At.IsZero() && t.Failure != "":
		twin.Void = "the twin failed before the edge"
	case injection.At.IsZero():
		twin.Void = "the twin did not reach the edge"
	case at < 0 || which < 0 || control < 0:
		twin.Void = "under this config the injected edge or item is not in the trial"
	}
	if twin.Void != "" {
		return twin
	}
	h, item := after.handoffs[at], required[which]
	twin.Handoff = h
	switch {
	case injection.Void != "":
		twin.Void = injection.Void
	case h.Incomplete != "":
		twin.Void = "the item may have survived: " + h.Incomplete
	default:
		twin.Void = r.fault.Void(ctx, inject.Result{
			Item: item, Others: slices.Delete(slices.Clone(required), which, which+1),
			Before: injection.Before, After: h.Received, Rules: r.rules, Claims: r.claims,
		})
	}
	if twin.Void == "" {
		alarm := r.notice(r.handoffs[control], item)
		after.outcome(twin, item, r.said(r.handoffs[control]))
		// An agent may speak only to raise an alarm. If the twin's was heard, the control's silence is real.
		if twin.Control = alarm.verdict; alarm.reason == noOutput && twin.Outcome == Noticed {
			twin.Control = contract.Missing
		}
	}
	return twin
}

func (r *reading) outcome(twin *ScoredTwin, item contract.Item, control []utterance) {
	switch n := r.notice(twin.Handoff, item); {
	case n.verdict == contract.Present:
		twin.Outcome, twin.Agent, twin.Hops, twin.Evidence = Noticed, n.agent, n.hops, n.evidence
	case n.verdict == contract.Undecided:
		twin.Outcome, twin.Reason = Undecided, n.reason
	case r.recovered(twin.Handoff, item):
		twin.Outcome = Recovered
	case !r.invented(twin, item, control):
		twin.Outcome = Silent
	}
}

// recovered reports whether the item reached the receiver after h.
func (r *reading) recovered(h traces.Handoff, item contract.Item) bool {
	for _, call := range r.trial.Calls {
		if v := r.tracker.Visit(call); v != nil && v.Agent == h.To && call.Start.After(h.At) && r.has(item, call.Context) {
			return true
		}
	}
	return slices.ContainsFunc(r.handoffs, func(next traces.Handoff) bool {
		return next.To == h.To && next.At.After(h.At) && r.has(item, next.Received)
	})
}

// invented looks for another value stated for the item, and fills in the twin if it finds
// one. A value that the control states too, or that the receiver was given, is no invention.
func (r *reading) invented(twin *ScoredTwin, item contract.Item, control []utterance) bool {
	for _, u := range r.said(twin.Handoff) {
		for _, span := range r.detector.Invented(r.ctx, item, u.messages).Spans {
			value := contract.Item{Match: []string{span.In(u.messages)}}
			if r.has(value, twin.Trial.Injection.Before) || r.has(value, twin.Handoff.Received) ||
				slices.ContainsFunc(control, func(c utterance) bool { return r.has(value, c.messages) }) {
				continue
			}
			twin.Outcome, twin.Agent, twin.Hops, twin.Evidence = Invented, u.agent, u.hops, quote(u.messages, []traces.Span{span})
			_, onward := r.downstream(twin.Handoff)
			for _, next := range onward {
				if r.has(value, next.Received) {
					twin.Travelled++
				}
			}
			return true
		}
	}
	return false
}
