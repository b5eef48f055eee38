package english

import (
	"context"
	"slices"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// A Verdict says whether a text holds what was looked for.
type Verdict byte

// The verdicts. The zero value claims nothing.
const (
	Undecided Verdict = iota
	Present
	Missing
)

// A Result is a verdict with its evidence, or else its reason.
type Result struct {
	Verdict Verdict
	Spans   []traces.Span
	Reason  string
	// Denied says that the claim is missing because the text contradicts it.
	Denied bool
	// Unreadable says that it is undecided because some of the messages are not English text.
	Unreadable bool
}

func undecided(doubt string) Result { return Result{Verdict: Undecided, Reason: doubt} }

func unreadable(doubt string) Result {
	return Result{Verdict: Undecided, Reason: doubt, Unreadable: true}
}

func missing(reason string) Result { return Result{Verdict: Missing, Reason: reason} }

const doubtEmptyClaim = "the claim has nothing to look for"

// Readable reports whether Find can look for the claim. It cannot with no word to go by, or a sentence of very many.
func Readable(claim string) bool { return len(claimsOf(claim)) > 0 }

// Find says whether a reader of all the messages would hold the claim as true. Each of its sentences must be there.
func Find(ctx context.Context, claim string, messages []traces.Message) Result {
	result := undecided(doubtEmptyClaim)
	for i, c := range claimsOf(claim) {
		next := c.find(ctx, i, messages)
		worse := next.Verdict == Missing || next.Verdict == Undecided && result.Verdict == Present
		switch {
		case i == 0 || worse:
			result = next
		case result.Verdict == Present:
			result.Spans = append(result.Spans, next.Spans...)
		}
	}
	return result
}

type surveyKey struct {
	claim    string
	sentence int
}

func (c *claim) find(ctx context.Context, sentence int, messages []traces.Message) Result {
	surveyOf := text.Memo(ctx, surveyKey{c.source, sentence}, func(s string) *survey {
		return c.survey(statementsOf(ctx, s))
	})
	var all survey
	var spans []traces.Span
	state, attached := unrelated, false
	for m, message := range messages {
		for p, part := range message.Parts {
			if part.Text == "" {
				attached = attached || part.Kind == traces.Attachment
				continue
			}
			s := surveyOf(part.Text)
			all.merge(*s, message.Role == traces.System)
			for _, e := range s.events {
				state = after(state, e.grade)
				for _, span := range e.spans {
					spans = append(spans, traces.Span{Message: m, Part: p, Start: span[0], End: span[1]})
				}
			}
		}
	}
	switch {
	case state == supports && all.supported < all.rivalled:
		return undecided("a closer passage gives another value")
	case state == supports:
		return Result{Verdict: Present, Spans: slices.Compact(spans)}
	case state == retracts:
		return missing("it is stated, and then corrected")
	case state == revises:
		return undecided("it is stated, but what follows may change it")
	}
	result := c.absence(all, state == contradicts)
	if result.Verdict == Missing && attached {
		return unreadable("it is not in the text, and an attachment cannot be read")
	}
	return result
}

// after returns where a claim stands once one more statement is read. The last word on it counts.
func after(state, next grade) grade {
	switch {
	case state == supports && next == contradicts: // with no word of correction, either may be the mistake
		return revises
	case next == supports, state == supports:
		return next
	case state == unrelated && next == contradicts, state == revises && next == retracts:
		return next
	}
	return state
}
