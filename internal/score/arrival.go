package score

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/text/redact"
	"github.com/fumbleprof/fumble/traces"
)

func (r *record) scoreHandoff(c *flow.Crossing) ScoredHandoff {
	edge, chosen := r.Contract(c.Edge)
	h := ScoredHandoff{Handoff: c.Handoff, Number: c.Number(), Chosen: chosen, UnseenAuthor: chosen && r.HasUnseenAuthor(c), Guesses: r.guess(c)}
	for _, need := range r.required(c) {
		si := r.scoreValues(c, need, edge.WindowVisit)
		h.Items, h.Verdict = append(h.Items, si), h.Verdict.Worse(si.Verdict)
	}
	if c.Delegated {
		h.Errand = c.Tool
	}
	h.Exempt = h.Verdict == "" && len(edge.Requires) > 0
	return h
}

func (r *record) scoreItem(c *flow.Crossing, item contract.Item, wholeVisit bool) ScoredItem {
	si := ScoredItem{Item: item, Finding: r.arrived(c, item)}
	if si.Verdict == contract.Present {
		cameWhole := c.Whole && r.sentCopies(c, item) > 0
		si.NotCarried = !cameWhole && r.notCarried(c, si.Spans)
		return si
	}
	later, fresh := r.laterInVisit(c, item)
	si.Late, si.Later = later.Verdict == contract.Present, fresh
	if wholeVisit && later.Verdict != contract.Missing {
		si.Verdict, si.Reason = later.Verdict, later.Reason
	}
	if si.Verdict == contract.Missing {
		if si.Cause, si.Clue = r.cause(c, item); si.Cause == Unknown {
			si.Clue.Handoff = r.lostOnTheWayIn(c, item)
		}
		si.Inherited = si.Cause == Upstream || si.Cause == Unknown && si.Clue.Handoff > 0
		if si.Inherited && si.Clue.Handoff > 0 {
			si.DroppedAt = r.Crossings[si.Clue.Handoff-1].String()
		}
		si.Noticed = r.notice(c, item, false).verdict
	}
	return si
}

// arrived is the one answer to whether an item crossed: for loss, for survival and for the guard's truth.
func (r *record) arrived(c *flow.Crossing, item contract.Item) contract.Finding {
	f := r.find(item, c.Received, "")
	if f.Verdict == contract.Present {
		f = r.standingAlone(c, item, f)
	}
	if f.Verdict == contract.Present {
		f = incomplete(r.unshown(c, item, f.Spans)).over(f)
	} else {
		f = incomplete(r.unread(c, item, c.Received, c.Incomplete)).over(f)
	}
	if c.Unsure != "" {
		return incomplete(c.Unsure).over(f)
	}
	if f.Verdict == contract.Missing {
		return r.outageBefore(c).over(f)
	}
	return f
}

// find never calls an item missing from a record that is known to be incomplete.
func (r *record) find(item contract.Item, messages []traces.Message, whyIncomplete string) contract.Finding {
	sought := item.Value + item.Pattern + strings.Join(item.Match, "\n") + string(item.Equals)
	if !item.HasRule() {
		sought = item.Claim
	}
	standIns := redact.StandIns(sought)
	if redact.Marked(sought) && standIns == nil {
		return doubt{kind: itemRedacted}.over(contract.Finding{By: contract.ByRule})
	}
	f := r.Rules.Find(r.ctx, item, messages)
	// To a judge, one stand-in reads much like another.
	if !item.HasRule() && lacksAny(messages, standIns) {
		f = contract.Finding{Verdict: contract.Missing, By: f.By, Reason: "the redacted value is not there"}
	}
	_, hadSecret := r.Trial.Sought[item.Name]
	switch {
	case f.Verdict == contract.Present:
		return f
	case r.OtherConfig && (hadSecret || r.redactor.Text(sought) != sought):
		return doubt{kind: itemRedacted}.over(f)
	}
	return incomplete(whyIncomplete).over(f)
}

func lacksAny(messages []traces.Message, texts []string) bool {
	return slices.ContainsFunc(texts, func(s string) bool {
		return !slices.ContainsFunc(messages, func(m traces.Message) bool { return strings.Contains(m.Text(), s) })
	})
}

func (r *record) has(item contract.Item, messages []traces.Message) bool {
	return len(messages) > 0 && r.Rules.Find(r.ctx, item, messages).Verdict == contract.Present
}

// laterInVisit looks in what the receiver was given after its first call, and returns any messages that brought the item.
// The receiver's own words do not count.
func (r *record) laterInVisit(c *flow.Crossing, item contract.Item) (contract.Finding, []traces.Message) {
	result := contract.Finding{Verdict: contract.Missing}
	if c.Receiver == nil {
		return result, nil
	}
	known := flow.PartsOf(c.Received)
	for _, call := range c.Receiver.Calls {
		if call.Start.Before(c.At) {
			continue
		}
		if fresh := known.Unknown(call.Context); len(fresh) > 0 || call.Incomplete != "" {
			switch f := r.find(item, fresh, r.unread(c, item, call.Context, call.Incomplete)); f.Verdict {
			case contract.Present:
				return f, fresh
			case contract.Undecided:
				result = f
			}
		}
		known.Add(call.Context)
		known.Add(call.Output)
	}
	if last := c.Receiver.Last(); last.Error != "" { // it may have been about to fetch the item
		return doubt{modelOutage, last.Error}.over(result), nil
	}
	return result, nil
}

// notCarried reports whether every copy is in a message that the receiver had before, and that was not sent anew.
func (r *record) notCarried(c *flow.Crossing, spans []traces.Span) bool {
	if c.Parts != nil {
		return len(spans) > 0 && c.Delivered(spans) == nil
	}
	if c.Via != traces.ViaModel || c.Receiver == nil {
		return false
	}
	if isNewChild := c.Delegated && c.Receiver.Before == nil; isNewChild || c.Receiver.Number == 1 {
		return false
	}
	sent := flow.PartsOf(c.Sent)
	return !slices.ContainsFunc(spans, func(s traces.Span) bool {
		part := c.Received[s.Message].Parts[s.Part]
		return sent.Has(part) || !r.ReceiverHad(c, part)
	})
}

// survival looks for every item at every hop of a chain of episodes, whether or not that edge requires it.
func (r *record) survival() map[Arrival]contract.Verdict {
	if len(r.Config.Workflow.Episodes) == 0 {
		return nil
	}
	verdicts, hop := map[Arrival]contract.Verdict{}, 0
	for _, c := range r.Crossings {
		if c.Via != traces.ViaEpisode {
			continue
		}
		hop++
		for _, item := range r.config.Items {
			filled, empty := item.Fill(r.Trial.Values)
			if empty != nil {
				continue
			}
			for _, value := range r.valuesAt(c, []contract.Item{filled}) {
				at := Arrival{item.Name, hop}
				verdicts[at] = verdicts[at].Worse(r.arrived(c, value).Verdict)
			}
		}
	}
	return verdicts
}
