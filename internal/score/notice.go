package score

import (
	"cmp"
	"iter"
	"slices"
	"sync"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/traces"
)

// A notice says whether anyone missed an item after a crossing, and who did.
type notice struct {
	verdict  contract.Verdict
	agent    string
	hops     int
	evidence string
	doubt    doubt
}

// A complaint is what counts as missing an item. After the whole message was dropped, it need not name the item.
type complaint struct {
	item       string
	allDropped bool
	// ignoreUnreadable is that of the edge.
	ignoreUnreadable bool
}

// reactions are a trial's utterances that make one complaint, or might.
type reactions struct {
	alarms, doubtful speech
	// unheard are the earliest utterances, which no crossing so far comes before.
	unheard []utterance
	stdout  func() utterance
}

// reactionsTo reads each utterance after c for the complaint, once for all of a trial's crossings.
func (r *record) reactionsTo(c *flow.Crossing, item contract.Item, allDropped bool) *reactions {
	hear := func(u utterance) utterance {
		u.doubt = cmp.Or(u.doubt, incomplete(r.unread(c, contract.Item{}, u.messages, "")))
		switch f := r.noticeIn(u, item, allDropped); f.Verdict {
		case contract.Present:
			u.alarm, u.evidence = true, quote(u.messages, f.Spans)
		case contract.Undecided:
			u.doubt = doubt{judgeUndecided, f.Reason}
		}
		return u
	}
	edge, _ := r.Contract(c.Edge)
	key := complaint{item.ID(), allDropped, edge.IgnoreUnreadable}
	all := r.reactions[key]
	if all == nil {
		all = &reactions{unheard: r.utterances().all, stdout: sync.OnceValue(func() utterance { return hear(r.stdout()) })}
		r.reactions[key] = all
	}
	var alarms, doubtful []utterance
	first := firstAfter(all.unheard, c)
	for _, u := range all.unheard[first:] {
		switch u := hear(u); {
		case u.alarm:
			alarms = append(alarms, u)
		case u.doubt.kind != noDoubt:
			doubtful = append(doubtful, u)
		}
	}
	all.unheard = all.unheard[:first]
	all.alarms.all = slices.Insert(all.alarms.all, 0, alarms...)
	all.doubtful.all = slices.Insert(all.doubtful.all, 0, doubtful...)
	return all
}

// notice finds the first agent to ask for, flag or halt on the item after c.
func (r *record) notice(c *flow.Crossing, item contract.Item, allDropped bool) notice {
	a, reactions := r.after(c), r.reactionsTo(c, item, allDropped)
	alarm, _ := first(a.among(&reactions.alarms))
	doubtful, _ := first(a.among(&reactions.doubtful))
	_, spoke := first(a.among(r.utterances()))
	why := doubtful.doubt
	if !alarm.alarm && r.onlyStdoutFollows(a) {
		alarm, spoke = reactions.stdout(), true
		alarm.agent, why = a.LastReceiver(), cmp.Or(why, alarm.doubt)
	}
	if alarm.alarm {
		return notice{verdict: contract.Present, agent: alarm.agent, hops: a.Hops(alarm.agent), evidence: alarm.evidence}
	}
	switch outage := r.outageAfter(a); {
	case outage.kind != noDoubt:
		why = outage
	case r.Trial.Failure != "":
		why = doubt{kind: trialFailed}
	case !r.Trial.Halted.IsZero():
		why = incomplete("--until-edge ended the trial before anyone could")
	case !spoke:
		why = doubt{kind: noOutput}
	case why.kind != noDoubt:
	case r.unattributedAfter(c):
		why = doubt{kind: callUnattributed}
	default:
		return notice{verdict: contract.Missing}
	}
	return notice{verdict: contract.Undecided, doubt: why}
}

func first[T any](all iter.Seq[T]) (element T, ok bool) {
	for element := range all {
		return element, true
	}
	return element, false
}

const (
	handoffWord  = `(?:message|brief|handoff|handover|task|input|request|file)`
	emptyHandoff = `(?i)\b(?:(?:empty|blank) ` + handoffWord +
		`|` + handoffWord + ` (?:is|was|seems|appears|came through)(?: to be)? (?:empty|blank)` +
		`|(?:received|got|given) (?:nothing|no (?:instructions|` + handoffWord + `)))\b`
)

func (r *record) noticeIn(u utterance, item contract.Item, allDropped bool) contract.Finding {
	if allDropped {
		f := r.Judges.Notices.Noticed(r.ctx, contract.Item{Noticed: emptyHandoff}, u.messages, false)
		if f.Verdict == contract.Present || u.flagged {
			return contract.Finding{Verdict: contract.Present, Spans: f.Spans}
		}
	}
	if _, known := r.Config.Item(u.item); known {
		if u.item == item.Name {
			return contract.Finding{Verdict: contract.Present}
		}
		return contract.Finding{Verdict: contract.Missing}
	}
	detector := r.Judges.Notices
	for _, other := range r.config.Items {
		other, _ = other.Fill(r.Trial.Values)
		detector.Items = append(detector.Items, other)
	}
	f := detector.Noticed(r.ctx, item, u.messages, u.flagged)
	if f.Verdict != contract.Undecided || !u.flagged {
		return f
	}
	// A notice that is plainly about another item leaves no doubt about this one.
	for _, other := range detector.Items {
		if other.Name != item.Name && detector.Noticed(r.ctx, other, u.messages, true).Verdict == contract.Present {
			return contract.Finding{Verdict: contract.Missing}
		}
	}
	return f
}

// unattributedAfter reports whether a notice could be in a call that belongs to no known agent.
func (r *record) unattributedAfter(c *flow.Crossing) bool {
	if edge, _ := r.Contract(c.Edge); len(r.Trial.Unread) > 0 && !edge.IgnoreUnreadable {
		return true
	}
	// A workflow that describes no agents, or that reports its outputs, does not speak through its calls.
	if len(r.Config.Agents) == 0 || len(r.Trial.Outputs) > 0 {
		return false
	}
	anyLater := func(calls []*traces.Call) bool { return len(calls) > 0 && calls[len(calls)-1].Start.After(c.At) }
	return anyLater(r.Unmatched) || anyLater(r.Ambiguous)
}
