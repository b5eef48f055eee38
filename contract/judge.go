package contract

import (
	"context"
	"slices"

	"github.com/fumbleprof/fumble/traces"
)

// A Verdict says whether messages hold what was looked for.
type Verdict string

// The verdicts.
const (
	Present   Verdict = "present"
	Missing   Verdict = "missing"
	Undecided Verdict = "undecided"
)

// Worse returns the graver of two verdicts on an item: Missing, then Undecided, then Present, then none.
func (v Verdict) Worse(other Verdict) Verdict {
	order := []Verdict{"", Present, Undecided, Missing}
	return order[max(slices.Index(order, v), slices.Index(order, other))]
}

// Better returns the other of the two.
func (v Verdict) Better(other Verdict) Verdict {
	if v.Worse(other) == v {
		return other
	}
	return v
}

// A Finding is a verdict with its evidence.
type Finding struct {
	Verdict Verdict `json:"verdict"`
	// Spans are all the places that hold the item.
	Spans []traces.Span `json:"spans,omitempty"`
	// Against is the passage that contradicts a missing item, where the judge keeps one.
	Against []traces.Span `json:"against,omitempty"`
	// By names who decided: "rule", "offline", "local", or a model judge.
	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
	// Denied says that the offline judge found the item missing because the messages contradict it.
	Denied bool `json:"-"`
}

// A Judge finds an item in messages. A judge that fails says Undecided, never
// Missing. It must be safe for concurrent use.
type Judge interface {
	Find(ctx context.Context, item Item, messages []traces.Message) Finding
}

// ByRule is Finding.By for an item's own rules.
const ByRule = "rule"

// Rules is the judge that applies an item's rules. Rules do not see negation.
type Rules struct {
	// Claims reads the items that have no rule. Nil means Offline.
	Claims Judge
}

// Find implements Judge. An assumed item that is stated only as a fact is missing.
func (r Rules) Find(ctx context.Context, item Item, messages []traces.Message) Finding {
	f := r.stated(ctx, item, messages)
	if item.Assumed && f.Verdict == Present {
		return stillAssumed(ctx, f, messages)
	}
	return f
}

func (r Rules) stated(ctx context.Context, item Item, messages []traces.Message) Finding {
	if !item.HasRule() {
		if r.Claims == nil {
			return Offline{}.Find(ctx, item, messages)
		}
		return r.Claims.Find(ctx, item, messages)
	}
	rules, err := compile(item)
	if err != nil {
		return Finding{Verdict: Undecided, By: ByRule, Reason: err.Error()}
	}
	return rules.find(ctx, messages)
}
