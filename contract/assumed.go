package contract

import (
	"context"
	"fmt"
	"slices"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/internal/text/english"
	"github.com/fumbleprof/fumble/traces"
)

// stillAssumed narrows a finding of an assumed item: one copy at least must be marked as unverified.
func stillAssumed(ctx context.Context, f Finding, messages []traces.Message) Finding {
	doubt := ""
	if len(f.Spans) == 0 {
		doubt = "the judge did not say where the item is, so its marking could not be read"
	}
	places := map[*traces.Part][]text.Span{}
	var parts []*traces.Part
	for _, s := range f.Spans {
		part := &messages[s.Message].Parts[s.Part]
		if places[part] == nil {
			parts = append(parts, part)
		}
		places[part] = append(places[part], text.Span{Start: s.Start, End: s.End})
	}
	for _, part := range parts {
		marks := text.Cached(ctx, hedgesKey{part.Text, fmt.Sprint(places[part])}, func() []english.Hedge {
			return english.Hedges(layersOf(ctx, part.Text)[0].Layer, places[part])
		})
		switch {
		case slices.ContainsFunc(marks, func(m english.Hedge) bool { return m.Place != english.Nearby }):
			return f
		case len(marks) > 0:
			doubt = "words nearby mark something as unverified, and it may not be this item"
		case english.HasForeign(ctx, part.Text):
			doubt = "words that mark an item as unverified are read in English only"
		}
	}
	if doubt != "" {
		return Finding{Verdict: Undecided, By: f.By, Reason: doubt}
	}
	return Finding{Verdict: Missing, By: f.By, Reason: "it is stated as a fact, with nothing to mark it as unverified"}
}

type hedgesKey struct{ text, places string }
