package profiler

import (
	"context"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/judge"
	"github.com/fumbleprof/fumble/internal/text/redact"
	"github.com/fumbleprof/fumble/traces"
)

// A scorer turns records into verdicts. It is safe for concurrent use.
type scorer struct {
	*plan
	rules    contract.Rules
	claims   contract.Judge
	detector contract.Detector
	restate  *judge.Restater // set only for guarded trials that restate
}

func newScorer(p *plan) (*scorer, error) {
	claims, err := judge.Claims(p.config, judge.CacheDir())
	if err != nil {
		return nil, usageError{err}
	}
	return &scorer{plan: p, rules: contract.Rules{Claims: claims}, claims: claims, detector: judge.Notices(p.config)}, nil
}

// A reading is one trial with its handoffs worked out.
type reading struct {
	*scorer
	ctx      context.Context
	trial    *traces.Trial
	tracker  flow.Tracker
	handoffs []traces.Handoff
}

func (s *scorer) read(ctx context.Context, t *traces.Trial) *reading {
	r := &reading{scorer: s, ctx: ctx, trial: t, tracker: flow.Tracker{Agents: s.config.Agents, Declared: s.config.Declared()}}
	for _, call := range t.Calls {
		r.tracker.Add(call)
	}
	for _, h := range r.tracker.Handoffs() {
		if !slices.ContainsFunc(t.Handoffs, func(direct traces.Handoff) bool { return direct.Edge == h.Edge }) {
			r.handoffs = append(r.handoffs, h)
		}
	}
	for _, h := range t.Handoffs {
		r.handoffs = append(r.handoffs, r.withVisits(h))
	}
	slices.SortStableFunc(r.handoffs, func(a, b traces.Handoff) int { return a.At.Compare(b.At) })
	return r
}

// withVisits adds to a handoff that was seen directly what the record around it shows of the sender.
func (r *reading) withVisits(h traces.Handoff) traces.Handoff {
	var last *traces.Call
	for _, call := range r.trial.Calls {
		switch v := r.tracker.Visit(call); {
		case v == nil:
		case v.Agent == h.From && !call.End.IsZero() && !call.End.After(h.At):
			last = call
		case v.Agent == h.To && h.Receiver == nil && v.Calls[0].Start.After(h.At):
			h.Receiver = v
		}
	}
	if last != nil {
		if v := r.tracker.Visit(last); v.Last() == last {
			h.Sender = v
		}
		if h.Held == nil {
			h.Held = last.Context
		}
		if h.Sent == nil {
			h.Sent = last.Output
		}
	}
	// A successor starts from its handover file and nothing else.
	if h.Held == nil && h.Via == "episode" {
		for _, earlier := range r.trial.Handoffs {
			if earlier.Via == "episode" && earlier.At.Before(h.At) && earlier.Incomplete == "" {
				h.Held = earlier.Received
			}
		}
	}
	return h
}

func (r *reading) score() *Scored {
	scored := &Scored{Trial: r.trial, Visits: r.tracker.Visits(), Unmatched: r.tracker.Unmatched, Ambiguous: r.tracker.Ambiguous}
	for _, h := range r.handoffs {
		sh := ScoredHandoff{Handoff: h}
		edge, chosen := r.governing(h.Edge)
		if sh.Chosen = chosen; chosen {
			for _, item := range r.config.Required(h.Edge, r.trial.Values) {
				si := r.scoreItem(h, item, edge.WindowVisit)
				if sh.Items = append(sh.Items, si); severity(si.Verdict) > severity(sh.Verdict) {
					sh.Verdict = si.Verdict
				}
			}
		}
		scored.Handoffs = append(scored.Handoffs, sh)
	}
	scored.structure, scored.survival = r.structure(), r.survival()
	scored.Looped, scored.UnclearOwnership = scored.structure.loop == contract.Present, scored.structure.untaken || scored.structure.twoOwners
	return scored
}

func severity(v contract.Verdict) int {
	return slices.Index([]contract.Verdict{contract.Present, contract.Undecided, contract.Missing}, v)
}

func (r *reading) scoreItem(h traces.Handoff, item contract.Item, wholeVisit bool) ScoredItem {
	si := ScoredItem{Item: item, Finding: r.find(item, h.Received, h.Incomplete)}
	if si.Verdict == contract.Present {
		si.NotCarried = r.notCarried(h, si.Spans)
		return si
	}
	later := r.laterInVisit(h, item)
	si.Late = later.Verdict == contract.Present
	if wholeVisit && later.Verdict != contract.Missing {
		si.Verdict, si.Reason = later.Verdict, later.Reason
	}
	if si.Verdict == contract.Missing {
		if why := outage(r.trial.Calls, h); why != "" {
			si.Verdict, si.Reason = contract.Undecided, why
			return si
		}
		si.Cause, si.DroppedAt = r.cause(h, item)
		si.Noticed = r.notice(h, item).verdict
	}
	return si
}

// find never calls an item missing from a record that is known to be incomplete.
func (r *reading) find(item contract.Item, messages []traces.Message, incomplete string) contract.Finding {
	sought := item.Pattern + strings.Join(item.Match, "") + string(item.Equals)
	if !item.HasRule() {
		sought = item.Claim
	}
	// In a pattern the closing bracket is escaped.
	if strings.Contains(sought, strings.TrimSuffix(redact.Mark, "]")) {
		return contract.Finding{Verdict: contract.Undecided, By: contract.ByRule, Reason: "a `redact` pattern hides what the item looks for"}
	}
	f := r.rules.Find(r.ctx, item, messages)
	if f.Verdict != contract.Present && incomplete != "" {
		f.Verdict, f.Reason = contract.Undecided, incomplete
	}
	return f
}

func (r *reading) has(item contract.Item, messages []traces.Message) bool {
	return len(messages) > 0 && r.rules.Find(r.ctx, item, messages).Verdict == contract.Present
}

// laterInVisit looks in what the receiver was given after its first call. Its own words do not count.
func (r *reading) laterInVisit(h traces.Handoff, item contract.Item) contract.Finding {
	result := contract.Finding{Verdict: contract.Missing}
	if h.Receiver == nil {
		return result
	}
	known := textsOf(h.Received)
	for _, call := range h.Receiver.Calls {
		if fresh := unknownParts(call.Context, known); len(fresh) > 0 || call.Incomplete != "" {
			if f := r.find(item, fresh, call.Incomplete); f.Verdict == contract.Present {
				return f
			} else if f.Verdict == contract.Undecided {
				result = f
			}
		}
		known.add(call.Context)
		known.add(call.Output)
	}
	return result
}

// notCarried reports whether every copy is in a message that the receiver had before, and that was not sent anew.
func (r *reading) notCarried(h traces.Handoff, spans []traces.Span) bool {
	if h.Via != "model" || h.Receiver == nil || h.Receiver.Number == 1 {
		return false
	}
	had, sent := textsOf(r.heldEarlier(h, h.To)), textsOf(h.Sent)
	return !slices.ContainsFunc(spans, func(s traces.Span) bool {
		part := h.Received[s.Message].Parts[s.Part]
		return !had.has(part) || sent.has(part)
	})
}
