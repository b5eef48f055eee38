package score

import (
	"slices"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// standingAlone narrows a finding to the copies that came by c, if the item was sent on it.
// The receiver may hold another copy from before, or from a crossing beside this one.
func (r *record) standingAlone(c *flow.Crossing, item contract.Item, f contract.Finding) contract.Finding {
	if c.Via != traces.ViaModel || c.Whole || len(f.Spans) == 0 || r.sentCopies(c, item) == 0 {
		return f
	}
	spans := c.Delivered(f.Spans)
	if r.notCarried(c, spans) {
		spans = nil
	}
	spoken, wanting := map[*flow.Crossing]bool{}, map[*flow.Crossing]bool{}
	left := len(spans)
	for _, s := range spans {
		rivals := r.Rivals(c, c.PartAt(s))
		if len(rivals) == 0 {
			f.Spans = spans
			return f
		}
		for _, rival := range rivals {
			if sent := r.sentCopies(rival, item); rival.Whole && !spoken[rival] {
				spoken[rival], left = true, left-sent
			} else if !rival.Whole && sent > 0 && !r.hasOwnCopy(rival, item) {
				wanting[rival] = true
			}
		}
	}
	switch {
	case left > len(wanting):
		f.Spans = spans
		return f
	case left > 0:
		return incomplete("several senders wrote it, and fewer copies arrived").over(contract.Finding{By: f.By})
	}
	return contract.Finding{Verdict: contract.Missing, By: f.By, Reason: "the receiver's only copy came another way"}
}

// sentCopies counts the places in c's brief that hold the item.
func (r *record) sentCopies(c *flow.Crossing, item contract.Item) int {
	return len(r.Rules.Find(r.ctx, item, r.Brief(c)).Spans)
}

// hasOwnCopy reports whether the item is in a part that can have come by c alone.
func (r *record) hasOwnCopy(c *flow.Crossing, item contract.Item) bool {
	type key struct {
		c    *flow.Crossing
		item string
	}
	return text.Cached(r.ctx, key{c, item.ID()}, func() bool {
		isOwn := func(s traces.Span) bool { return len(r.Rivals(c, c.PartAt(s))) == 0 }
		return slices.ContainsFunc(c.Delivered(r.Rules.Find(r.ctx, item, c.Received).Spans), isOwn)
	})
}
