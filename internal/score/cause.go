package score

import (
	"cmp"
	"slices"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/traces"
)

// cause says why an item did not arrive, with the clue to a cause that lies before c.
func (r *record) cause(c *flow.Crossing, item contract.Item) (Cause, Clue) {
	var heldIncomplete, sentIncomplete string
	if c.Sender != nil {
		heldIncomplete, sentIncomplete = c.SentBy.Incomplete, c.SentBy.OutputIncomplete
	}
	brief := r.Brief(c)
	sent := r.find(item, brief, r.unread(c, item, brief, sentIncomplete)).Verdict
	// What the sender thought, or told another agent, it held.
	had := slices.Concat(c.Learned, flow.PartsOf(brief).Unknown(c.Sent))
	held := r.find(item, had, r.unread(c, item, had, heldIncomplete)).Verdict
	held = held.Better(r.inHistory(c.Before, item))
	switch {
	case sent == contract.Present:
		return Transit, Clue{}
	case held == contract.Present:
		return r.causeOnEdge(c, item, sent == contract.Missing), Clue{}
	case c.Held == nil || held == contract.Undecided || sent == contract.Undecided:
		return Unknown, Clue{}
	}
	if clue, found := r.heldEarlier(c, item, contract.Present); found {
		return Reset, clue
	}
	if _, found := r.heldEarlier(c, item, contract.Undecided); found || c.HasUnseenResult() {
		return Unknown, Clue{}
	}
	if clue := r.toolResultCut(c); clue.Cut != nil {
		return Truncated, clue
	}
	return Upstream, r.droppedAt(c, item)
}

type history struct {
	item string
	upTo *flow.Crossing
}

// inHistory finds an item in a history that grew from one crossing to the next, reading each step once.
func (r *record) inHistory(c *flow.Crossing, item contract.Item) contract.Verdict {
	if c == nil {
		return contract.Missing
	}
	key := history{item.ID(), c}
	if r.histories[key] == "" {
		r.histories[key] = r.inHistory(c.Before, item).Better(r.find(item, c.Learned, "").Verdict)
	}
	return r.histories[key]
}

// A holding names a search for where an item was held: by one agent, or if that is empty by any sender.
type holding struct {
	item, agent string
	verdict     contract.Verdict
}

func (r *record) search(key holding, matches func(*flow.Crossing) bool) *flow.Search {
	if r.searches[key] == nil {
		r.searches[key] = r.Search(matches)
	}
	return r.searches[key]
}

// heldEarlier finds the last that c's sender had, on the way to c, with that verdict on the item.
func (r *record) heldEarlier(c *flow.Crossing, item contract.Item, verdict contract.Verdict) (Clue, bool) {
	holds := func(messages []traces.Message, whyIncomplete string) bool {
		seen := messages != nil || whyIncomplete != ""
		return seen && r.find(item, messages, whyIncomplete).Verdict == verdict
	}
	if held, incomplete := c.HeldInVisit(); holds(held, incomplete) {
		return Clue{Messages: held}, true
	}
	kept := r.search(holding{item.ID(), c.From, verdict}, func(step *flow.Crossing) bool { return holds(step.KeptBy(c.From)) })
	latest, found := first(kept.Nearest(c))
	if !found || !c.Remembers(latest) {
		return Clue{}, false
	}
	held, _ := latest.KeptBy(c.From)
	return Clue{Handoff: latest.Number(), Messages: held}, true
}

// droppedAt walks back from c to the nearest sender that had the item. An earlier edge may have
// dropped it too, on a detour from which the work came back to an agent that still held it.
func (r *record) droppedAt(c *flow.Crossing, item contract.Item) (clue Clue) {
	holders := r.search(holding{item: item.ID()}, func(step *flow.Crossing) bool {
		held, _ := step.HeldInVisit()
		if r.has(item, held) || r.inHistory(step.Before, item) == contract.Present {
			return true
		}
		_, forgot := r.heldEarlier(step, item, contract.Present)
		return forgot
	})
	for step := range holders.Nearest(c) {
		if r.find(item, step.Received, step.Incomplete).Verdict != contract.Missing {
			continue
		}
		clue = Clue{Handoff: step.Number(), Messages: step.Held}
		if step.Before == nil { // or else Held has all of it
			clue.Messages, _ = step.HeldInVisit()
		}
		if earlier, found := r.heldEarlier(step, item, contract.Present); found && !r.has(item, clue.Messages) {
			clue.Messages = earlier.Messages
		}
		if step.Sender == nil {
			break // with no visits to follow, the ways back cannot be told apart
		}
	}
	return clue
}

// lostOnTheWayIn goes back over the handoffs that were to bring the item to c's sender, for as long as they lacked it.
// It returns the number of the earliest, or 0.
func (r *record) lostOnTheWayIn(c *flow.Crossing, item contract.Item) int {
	due := r.search(holding{item.ID(), c.From, contract.Missing}, func(step *flow.Crossing) bool {
		edge, _ := r.Config.Edge(step.Edge)
		return step.To == c.From && slices.Contains(edge.Requires, item.Name)
	})
	key := history{item.ID(), c}
	if _, known := r.firstLacking[key]; !known {
		number := 0
		latest, found := first(due.Nearest(c))
		if found && r.arrived(latest, item).Verdict == contract.Missing && !r.has(item, c.Held) { // or it learned it by itself
			number = cmp.Or(r.lostOnTheWayIn(latest, item), latest.Number())
		}
		r.firstLacking[key] = number
	}
	return r.firstLacking[key]
}

// causeOnEdge tells a filter from a sender's omission, for an item that was held and not seen to be sent.
func (r *record) causeOnEdge(c *flow.Crossing, item contract.Item, certainlyUnsent bool) Cause {
	edge, _ := r.Contract(c.Edge)
	replyCut := c.Sender != nil && c.SentBy.Cut
	wasGivenItem := func(helper *traces.Call) bool { return r.has(item, helper.Context) }
	switch {
	case edge.Carries == "history" || replyCut || slices.ContainsFunc(r.Rewriters(c), wasGivenItem):
		return Transit
	case !certainlyUnsent:
		return Unknown
	case edge.Carries == "brief":
		return Withheld
	case c.Sent == nil:
		return Unknown
	case c.Via == traces.ViaCompaction && len(c.Sent) == 0:
		return Transit // it was cut off, and no summary was written
	case c.Via == traces.ViaCompaction, c.Whole && c.Tool != nil: // a summary, or a message that came whole
		return Withheld
	case c.Via != traces.ViaModel && (c.Sender == nil || !sameList(c.Sent, c.SentBy.Output)):
		return Withheld // the workflow itself said what was sent
	}
	return r.causeByDelivery(c, item)
}

// causeByDelivery tells from what else arrived whether the edge was meant to carry the item.
func (r *record) causeByDelivery(c *flow.Crossing, item contract.Item) Cause {
	holders, d := holdersOf(c.Held, r.Rules.Find(r.ctx, item, c.Held).Spans), r.Delivery(c)
	wroteBrief := d.Briefed && !d.Bare
	switch {
	case holders[attached]:
		return Transit // no model can write a file into its brief
	case !r.has(item, flow.WithoutPrompt(c.Held)):
		// No history carries a sender's own prompt or last thoughts, so only its brief could have.
		if wroteBrief {
			return Withheld
		}
	case d.Transfer && len(d.Forwarded) > 0, d.Bare && !d.Briefed:
		return Transit
	case slices.ContainsFunc(d.Forwarded, func(m traces.Message) bool { return holders[m.Role] }):
		// An edge that forwards the user's task says nothing of whether it was meant to forward tool results.
		return Transit
	case wroteBrief && len(d.Forwarded) == 0 && !d.Joined:
		return Withheld
	}
	return Unknown
}

func sameList(a, b []traces.Message) bool { return len(a) > 0 && len(a) == len(b) && &a[0] == &b[0] }

// attached stands for an attachment among the roles of the messages that hold an item.
const attached traces.Role = "attached"

func holdersOf(messages []traces.Message, spans []traces.Span) map[traces.Role]bool {
	roles := map[traces.Role]bool{}
	for _, s := range spans {
		switch m := messages[s.Message]; m.Parts[s.Part].Kind {
		case traces.Attachment:
			roles[attached] = true
		case traces.ToolResult:
			roles[traces.Tool] = true
		case traces.Thinking:
		default:
			roles[m.Role] = true
		}
	}
	return roles
}
