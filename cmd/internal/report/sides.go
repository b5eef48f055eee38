package report

import (
	"context"
	"fmt"
	"slices"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

// sides returns what was held, sent and received, with the items marked.
func sides(h profiler.ScoredHandoff, items []profiler.ScoredItem) []pane {
	// One reply can brief several agents, and what it told the others was not sent here.
	if h.Errand != nil && slices.Contains(flow.ToolCalls(h.Sent), *h.Errand) {
		h.Sent = flow.KeepParts(h.Sent, func(p traces.Part) bool { return p.Kind != traces.ToolCall || p == *h.Errand })
	}
	return []pane{
		itemPane("held by "+h.From, h.Held, items, false),
		itemPane("sent by "+h.From, h.Sent, items, false),
		itemPane("received by "+h.To, h.Received, items, true),
	}
}

var verdictMarks = map[contract.Verdict]mark{contract.Present: found, contract.Missing: dropped, contract.Undecided: pointed}

// itemPane marks where the messages hold each item. Scoring keeps spans only for what was received,
// and not for each value, so the rest are looked for here. That asks no model.
func itemPane(title string, messages []traces.Message, items []profiler.ScoredItem, received bool) pane {
	if messages == nil {
		return pane{Title: title, Note: "not recorded"}
	}
	ctx := text.WithCache(context.Background())
	var marks []marked
	var names []string
	for _, it := range items {
		n := 0
		add := func(finding contract.Finding, verdict contract.Verdict) {
			marks = append(marks, marksOf(finding.Against, dropped, it)...)
			if finding.Verdict == contract.Present {
				marks, n = append(marks, marksOf(finding.Spans, verdictMarks[verdict], it)...), n+1
			}
		}
		switch {
		case it.Values != nil:
			for _, value := range it.Values {
				add(contract.Rules{}.Find(ctx, value.Item, messages), value.Verdict)
			}
		case received && it.Late: // it may count as present, though it is not here
		case received:
			add(it.Finding, it.Verdict)
		default:
			add(contract.Rules{}.Find(ctx, it.Item, messages), it.Verdict)
		}
		if n > 0 && len(it.Values) > 1 {
			names = append(names, fmt.Sprintf("%s (%d of %d)", it.Item.Name, n, len(it.Values)))
		} else if n > 0 && !slices.Contains(names, it.Item.Name) {
			names = append(names, it.Item.Name)
		}
	}
	p := pane{Title: title, Passages: passages(messages, marks)}
	if len(names) > 0 {
		p.Note = "items found: " + list(names...)
	} else if len(p.Passages) == 0 {
		p.Note = "empty"
	} else if len(items) > 0 {
		p.Note = "no item found"
	}
	return p
}

func marksOf(spans []traces.Span, how mark, it profiler.ScoredItem) (marks []marked) {
	for _, span := range spans {
		marks = append(marks, marked{span, how, it.Item.Name})
	}
	return marks
}

// cluePane keeps the passages that hold an item, or all of them if it took a model to find it.
func cluePane(title string, messages []traces.Message, it profiler.ScoredItem, how mark) pane {
	finding := contract.Rules{}.Find(context.Background(), it.Item, messages)
	p := pane{title, "where " + it.Item.Name + " was", passages(messages, marksOf(finding.Spans, how, it))}
	if marked := slices.DeleteFunc(slices.Clone(p.Passages), func(p passage) bool { return len(p.Runs) < 2 }); len(marked) > 0 {
		p.Passages = marked
	}
	return p
}
