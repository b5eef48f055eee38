// Package english reads English for a claim without a model: whether a text states it, asks for it,
// or gives it another value. It compares words and values clause by clause, and abstains where that is not enough.
package english

import (
	"context"
	"slices"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// An Answer is yes, no or neither.
type Answer byte

// The answers.
const (
	Unsure Answer = iota
	Yes
	No
)

// A Result is an answer with its evidence, or else its reason.
type Result struct {
	Answer Answer
	Spans  []traces.Span
	Reason string
}

// Readable reports whether Find can look for the claim. It cannot with no word to go by, or a sentence of very many.
func Readable(claim string) bool { return len(claimsOf(claim)) > 0 }

// Find says whether a reader of all the messages would hold the claim as true. Each of its sentences must be there.
func Find(ctx context.Context, claim string, messages []traces.Message) Result {
	result := Result{Reason: "the claim has nothing to look for"}
	for i, c := range claimsOf(claim) {
		switch next := c.find(ctx, i, messages); {
		case i == 0 || next.Answer == No || next.Answer == Unsure && result.Answer == Yes:
			result = next
		case result.Answer == Yes:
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
			if attached = attached || part.Kind == traces.Attachment && part.Text == ""; part.Text == "" {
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
		return Result{Reason: "a closer passage gives another value"}
	case state == supports:
		return Result{Answer: Yes, Spans: slices.Compact(spans)}
	case state == retracts:
		return Result{Answer: No, Reason: "it is stated, and then corrected"}
	case state == revises:
		return Result{Reason: "it is stated, but what follows may change it"}
	}
	result := c.absence(all, state == contradicts)
	if result.Answer == No && attached {
		return Result{Reason: "it is not in the text, and an attachment cannot be read"}
	}
	return result
}

// after returns where a claim stands once one more statement is read. The last word on it counts.
func after(state, next grade) grade {
	switch {
	case next == supports, state == unrelated && next == contradicts, state == supports && next != contradicts, state == revises && next == retracts:
		return next
	case state == supports:
		return revises
	}
	return state
}
