package judge

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/text/redact"
	"github.com/fumbleprof/fumble/traces"
)

// A model is a contract.Judge that asks a model whether messages hold a claim, and checks the evidence that it quotes.
type model struct {
	task
	client   *client
	cache    *cache[answer]
	redactor redact.Redactor
}

// Find implements contract.Judge.
func (m *model) Find(ctx context.Context, item contract.Item, messages []traces.Message) contract.Finding {
	f := contract.Finding{Verdict: contract.Undecided, By: "model " + m.client.model}
	if strings.TrimSpace(item.Claim) == "" {
		f.Reason = "the item has no `claim` for the judge to read"
		return f
	}
	passages := passagesOf(messages, m.redactor)
	answers, err := m.askAll(ctx, item, passages)
	if err != nil {
		f.Reason = err.Error()
		return f
	}
	overall, err := m.weigh(ctx, item, passages, answers)
	switch {
	case err != nil:
		f.Reason = err.Error()
	case overall.Ruling == stated:
		f.Verdict, f.Spans = contract.Present, spansOf(messages, passages, answers)
	case overall.Ruling == unclear:
		f.Reason = cmp.Or(overall.Doubt, "the model judge could not tell; reword the claim, or give the item a rule")
	case hasAttachment(messages):
		f.Reason = "the model judge cannot read the attachment that may hold it; give the item a rule"
	default:
		f.Verdict = contract.Missing
	}
	return f
}

// askAll reads the passages side by side. One failure fails all, since that passage might withdraw the claim.
func (m *model) askAll(ctx context.Context, item contract.Item, passages []passage) ([]answer, error) {
	answers, errs := make([]answer, len(passages)), make([]error, len(passages))
	var group sync.WaitGroup
	for i, p := range passages {
		group.Go(func() { answers[i], errs[i] = m.read(ctx, item, p.text) })
	}
	group.Wait()
	return answers, cmp.Or(errs...)
}

// weigh sums up the passages. If one states the claim and another denies it, the
// last of each are read together, in their order, to see which stands.
func (m *model) weigh(ctx context.Context, item contract.Item, passages []passage, answers []answer) (answer, error) {
	last := map[ruling]int{}
	for i, a := range answers {
		last[a.Ruling] = i
	}
	yes, isStated := last[stated]
	no, isDenied := last[denied]
	switch doubt, isUnclear := last[unclear]; {
	case !isStated && isUnclear:
		return answers[doubt], nil
	case !isStated:
		return answer{Ruling: absent}, nil
	case !isDenied:
		return answers[yes], nil
	case len(answers[no].Quotes) == 0:
		return answer{Ruling: unclear, Doubt: unquoted}, nil
	}
	excerpt := func(i int) string { return passages[i].around(answers[i].Quotes[len(answers[i].Quotes)-1]) }
	return m.read(ctx, item, excerpt(min(yes, no))+"\n\n[later]\n"+excerpt(max(yes, no)))
}

// spansOf returns every place that states the claim, once and in order.
func spansOf(messages []traces.Message, passages []passage, answers []answer) []traces.Span {
	var spans []traces.Span
	for i, a := range answers {
		if a.Ruling == stated {
			for _, quote := range a.Quotes {
				spans = append(spans, passages[i].spans(messages, quote)...)
			}
		}
	}
	return merged(spans)
}

// merged returns the spans in order, with those that overlap as one.
func merged(spans []traces.Span) (union []traces.Span) {
	slices.SortFunc(spans, func(a, b traces.Span) int {
		return cmp.Or(a.Message-b.Message, a.Part-b.Part, a.Start-b.Start, b.End-a.End)
	})
	for _, s := range spans {
		if n := len(union) - 1; n >= 0 && union[n].Message == s.Message && union[n].Part == s.Part && s.Start < union[n].End {
			union[n].End = max(union[n].End, s.End)
		} else {
			union = append(union, s)
		}
	}
	return union
}

func hasAttachment(messages []traces.Message) bool {
	return slices.ContainsFunc(messages, func(m traces.Message) bool {
		return slices.ContainsFunc(m.Parts, func(p traces.Part) bool { return p.Kind == traces.Attachment })
	})
}
