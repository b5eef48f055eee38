package contract

import (
	"context"

	"github.com/fumbleprof/fumble/internal/text/english"
	"github.com/fumbleprof/fumble/traces"
)

// Invented finds another value stated for the item. Each span covers one such value alone.
func (Detector) Invented(ctx context.Context, item Item, output []traces.Message) Finding {
	f := Finding{Verdict: Missing, By: ByOffline, Spans: english.Invented(ctx, item.gist(), output)}
	if len(f.Spans) > 0 {
		f.Verdict = Present
	}
	return f
}
