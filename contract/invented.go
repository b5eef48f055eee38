package contract

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/layers"
	"github.com/fumbleprof/fumble/internal/words"
	"github.com/fumbleprof/fumble/traces"
)

// Invented finds another value stated for the item. Each span covers one such value alone.
func (Detector) Invented(item Item, output []traces.Message) Finding {
	f := Finding{Verdict: Missing, By: ByOffline}
	claim := words.Split(item.Claim)
	inClaim := func(same func(words.Token) bool) bool { return slices.ContainsFunc(claim, same) }
	for m, message := range output {
		for p, part := range message.Parts {
			for _, l := range layers.Read(part.Text) {
				onTopic := false
				for _, t := range words.Split(l.Text) {
					sameText := inClaim(func(c words.Token) bool { return c.Text == t.Text })
					switch {
					case t.Kind == words.Symbol:
						onTopic = onTopic && !strings.Contains(".;!?,", t.Text)
					case t.Kind == words.Word:
						onTopic = onTopic || sameText && !words.Common(t.Text)
					case onTopic && !sameText && inClaim(func(c words.Token) bool { return c.Kind == t.Kind }):
						f.Verdict, f.Spans = Present, append(f.Spans, traces.Span{Message: m, Part: p, Start: l.Raw(t.Start), End: l.Raw(t.End)})
					}
				}
			}
		}
	}
	return f
}
