package contract

import (
	"context"

	"github.com/fumbleprof/fumble/traces"
)

// ByOffline is Finding.By for the offline judge and notice detector.
const ByOffline = "offline"

// Offline reads messages for an item's claim, without a model.
type Offline struct{}

// Find implements Judge. Only the claim's own words decide it.
func (Offline) Find(ctx context.Context, item Item, messages []traces.Message) Finding {
	f := Rules{}.Find(ctx, Item{Match: []string{item.Claim}}, messages)
	f.By = ByOffline
	if f.Verdict == Missing {
		f.Verdict, f.Reason = Undecided, "the claim is not there word for word"
	}
	return f
}
