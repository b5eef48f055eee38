package flow

import (
	"slices"

	"github.com/fumbleprof/fumble/traces"
)

// dependencies returns a crossing for each `always` edge into the call whose sender has a reply that has not crossed it.
func (t *Tracker) dependencies(call *arrival, others []*Crossing) (crossings []*Crossing) {
	for _, edge := range t.Always {
		if edge.To != call.agent || crosses(others, edge) {
			continue
		}
		hasReplied := func(v *visit) bool { return v.Agent == edge.From && v.replied(call) }
		v := lastOf(t.visits, hasReplied)
		// A child's return arrives when it will.
		if v == nil || v.thread.parent != nil && v.thread.parent.agent == edge.To {
			continue
		}
		crossed := func(c *Crossing) bool { return c.Sender == v.Visit && c.To == edge.To }
		if !slices.ContainsFunc(t.opened, crossed) {
			crossings = append(crossings, t.leave(v, v.Last(), edge.To))
		}
	}
	return crossings
}

// unmet returns a crossing for each `always` edge whose receiver did not wait. It is judged on the receiver's last call.
func (t *Tracker) unmet(others []*Crossing) (crossings []*Crossing) {
	for _, edge := range t.Always {
		from := lastOf(t.visits, func(v *visit) bool { return v.Agent == edge.From })
		to := lastOf(t.visits, func(v *visit) bool { return v.Agent == edge.To })
		if from != nil && to != nil && !crosses(others, edge) {
			c := leaving(from, from.Last(), edge.To)
			c.Receiver, c.At, c.Received, c.Incomplete = to.Visit, to.Calls[0].Start, to.Last().Context, to.Last().Incomplete
			crossings = append(crossings, c)
		}
	}
	return crossings
}

func crosses(crossings []*Crossing, edge traces.Edge) bool {
	return slices.ContainsFunc(crossings, func(c *Crossing) bool { return c.Edge == edge })
}
