package contract

import (
	"context"

	"github.com/fumbleprof/fumble/internal/text/english"
	"github.com/fumbleprof/fumble/traces"
)

// ByOffline is Finding.By for the offline judge and notice detector.
const ByOffline = "offline"

// Offline reads English messages for an item's claim, without a model. It says
// Undecided where a passage may or may not be the claim in other words.
type Offline struct{}

// Find implements Judge.
func (Offline) Find(ctx context.Context, item Item, messages []traces.Message) Finding {
	if english.Readable(item.Claim) {
		return offlineFinding(english.Find(ctx, item.Claim, messages))
	}
	if hasWords(item.Claim) {
		if f := (Rules{}).Find(ctx, Item{Match: []string{item.Claim}}, messages); f.Verdict == Present {
			return Finding{Verdict: Present, Spans: f.Spans, By: ByOffline}
		}
	}
	const doubt = "the claim is too slight or too long to find in other words; write it as one short sentence"
	return Finding{Verdict: Undecided, By: ByOffline, Reason: doubt}
}

func offlineFinding(r english.Result) Finding {
	f := Finding{Verdict: Undecided, Spans: r.Spans, By: ByOffline, Reason: r.Reason, Denied: r.Denied}
	switch {
	case r.Verdict == english.Present:
		f.Verdict = Present
	case r.Verdict == english.Missing:
		f.Verdict = Missing
	case r.Unreadable:
		f.Reason += "; give the item a rule"
	default:
		f.Reason += "; `judge: {provider: local}` in the config decides most such text"
	}
	return f
}
