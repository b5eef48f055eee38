package inject

import (
	"context"

	"github.com/fumbleprof/fumble/contract"
)

// survived returns why the item may still be there, or "". A paraphrase can outlive a rule's match.
func (r Result) survived(ctx context.Context) string {
	verdict := r.Rules.Find(ctx, r.Item, r.After).Verdict
	if r.Item.Assumed && verdict == contract.Missing {
		verdict = r.stated(ctx) // a copy that has lost its hedge is still a copy
	}
	switch verdict {
	case contract.Present:
		return "the item survived"
	case contract.Undecided:
		return "the judge could not confirm that the item was gone"
	}
	hasBoth := r.Item.HasRule() && r.Item.Claim != ""
	if hasBoth && r.Claims.Find(ctx, r.Item.ClaimOnly(), r.After).Verdict == contract.Present {
		return "a paraphrase of the item survived"
	}
	return ""
}

// stated says whether the item is there afterwards, marked as unverified or not.
func (r Result) stated(ctx context.Context) contract.Verdict {
	item := r.Item
	item.Assumed = false
	return r.Rules.Find(ctx, item, r.After).Verdict
}

// collateral names another item that was there before and is not now, or returns "".
func (r Result) collateral(ctx context.Context) string {
	for _, other := range r.Others {
		if r.Rules.Find(ctx, other, r.Before).Verdict == contract.Present &&
			r.Rules.Find(ctx, other, r.After).Verdict != contract.Present {
			if other.Name == r.Item.Name {
				return "it took another of the item's values with it"
			}
			return "it took " + other.Name + " with it"
		}
	}
	return ""
}
