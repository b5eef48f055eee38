package inject

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/traces"
)

// Scope says how far a fault holds.
type Scope string

// The scopes.
const (
	// Downstream covers the receiver, and agents that get the work from it and never held the item.
	Downstream Scope = "downstream"
	// Receiver covers the receiver alone.
	Receiver Scope = "receiver"
)

// An Injector applies one fault in one trial. Show it everything that an agent
// is about to get, in order. It is not safe for concurrent use.
type Injector struct {
	Edge   traces.Edge
	Item   contract.Item
	Others []contract.Item // the edge's other required items
	Fault  Fault
	Scope  Scope
	Judge  contract.Judge
	Seed   int64

	record    traces.Injection
	originals originals
	covered   map[string]bool
	// had keeps what uncovered agents have seen. It is judged only if they come into scope.
	had map[string][]traces.Message
	// holders are those that were then found to have the item of their own, and so never come into scope.
	holders map[string]bool
}

// Reached reports whether the edge has been crossed.
func (in *Injector) Reached() bool { return !in.record.At.IsZero() }

// Record returns what became of the fault.
func (in *Injector) Record() *traces.Injection {
	record := in.record
	record.Edge, record.Item, record.Value, record.Fault = in.Edge, in.Item.Name, in.Item.Value, in.Fault.Name()
	return &record
}

// Saw notes messages that an agent wrote or held. An agent keeps what it held before the fault reached it.
func (in *Injector) Saw(agent string, messages []traces.Message) {
	if in.had == nil {
		in.had, in.holders = map[string][]traces.Message{}, map[string]bool{}
	}
	if !in.covered[agent] && !in.holders[agent] {
		in.had[agent] = append(in.had[agent], messages...)
	}
}

// Forget takes back all that an agent has seen, for a thread that starts without it.
func (in *Injector) Forget(agent string) { delete(in.had, agent) }

// Edits returns the changes to messages that agent is about to get. Senders are
// the agents handing it the work just now: none if it is going on with its own.
func (in *Injector) Edits(ctx context.Context, agent string, senders []string, messages []traces.Message, at time.Time) []traces.Edit {
	if !in.Reached() && agent == in.Edge.To && slices.Contains(senders, in.Edge.From) {
		in.record.At, in.record.Before = at, messages
		in.record.Edits, in.record.Void = in.first(ctx, messages)
		if in.record.Void == "" {
			in.covered = map[string]bool{agent: true}
		}
		return in.record.Edits
	}
	downstream := in.Scope != Receiver && slices.ContainsFunc(senders, func(s string) bool { return in.covered[s] })
	if downstream && !in.covered[agent] && !in.holders[agent] {
		if in.Judge.Find(ctx, in.Item, in.had[agent]).Verdict == contract.Present {
			in.holders[agent] = true
		} else {
			in.covered[agent] = true
		}
	}
	if !in.covered[agent] {
		in.Saw(agent, messages)
		return nil
	}
	return in.again(ctx, messages)
}

func (in *Injector) first(ctx context.Context, messages []traces.Message) (edits []traces.Edit, void string) {
	found := in.Judge.Find(ctx, in.Item, messages)
	switch {
	case found.Verdict == contract.Undecided:
		return nil, "the judge could not find the item"
	case found.Verdict != contract.Present || len(found.Spans) == 0:
		return nil, "the item was not there"
	case in.Judge.Find(ctx, in.Item, in.had[in.Edge.To]).Verdict == contract.Present:
		return nil, "the receiver held the item already"
	}
	edits, err := in.Fault.Edits(in.target(ctx, messages, found.Spans))
	if err != nil {
		return nil, err.Error()
	}
	for _, e := range edits {
		if sealed := messages[e.Message].Parts[e.Part].Sealed; sealed != "" {
			return nil, "the item is in " + sealed
		}
	}
	in.originals = newOriginals(messages, found.Spans, edits)
	return edits, ""
}

// again damages later copies of the messages that the fault first changed, and nothing else.
func (in *Injector) again(ctx context.Context, messages []traces.Message) []traces.Edit {
	copies := in.originals.finder(messages)
	edits := copies.exact()
	if spans := copies.among(in.Judge.Find(ctx, in.Item, messages).Spans); len(spans) > 0 {
		more, _ := in.Fault.Edits(in.target(ctx, messages, spans)) // a copy that stays is scored as recovered
		edits = append(edits, more...)
	}
	return slices.DeleteFunc(edits, func(e traces.Edit) bool { return messages[e.Message].Parts[e.Part].Sealed != "" })
}

func (in *Injector) target(ctx context.Context, messages []traces.Message, spans []traces.Span) Target {
	t := Target{Item: in.Item, Messages: messages, Spans: spans, Rand: rand.New(rand.NewPCG(uint64(in.Seed), 0))}
	t.had, t.swept = in.had[in.Edge.To], in.originals.swept
	for _, other := range in.Others {
		t.Keep = append(t.Keep, in.Judge.Find(ctx, other, messages).Spans...)
	}
	return t
}
