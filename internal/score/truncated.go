package score

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// cutMarker matches the ways in which tools say that they left something out.
var cutMarker = sync.OnceValue(func() *regexp.Regexp {
	const units = `(?:lines|rows|characters|chars|bytes)`
	return regexp.MustCompile(`(?i)` + strings.Join([]string{
		`[\[(<][^\])>"]{0,60}\b(?:truncated|omitted|cut off|clipped|more ` + units + `)\b[^\])>"]{0,80}[\])>]`,
		`truncated"?\s*[:=]\s*true`,
		`(?:\.\.\.|…)\s*\d*\s*\w*\s*truncated`,
		`\b(?:output|result|response|content|text)s? (?:was |is |has been )?(?:truncated|cut off)`,
		`\btruncated (?:to|at|after) \d`,
		`\[\+[\d,]+ (?:chars|characters|lines|bytes)\]`,
		`(?:\.\.\.|…)\s*(?:and )?\+?[\d,]+ more ` + units,
		`(?:\[\.\.\.\]|\[…\]|\btruncated\W{0,4})\s*$`,
	}, "|"))
})

type cutMarkerKey struct{}

// toolResultCut finds a tool's result in the sender's last visit that said that it left something out.
// One that answers an earlier visit's call came over an edge, so its loss is that edge's.
func (r *record) toolResultCut(c *flow.Crossing) Clue {
	return text.Cached(r.ctx, c, func() Clue {
		if clue := r.learnedOfCut(c); clue.Cut != nil || c.Before == nil {
			return clue
		}
		return r.toolResultCut(c.Before)
	})
}

func (r *record) learnedOfCut(c *flow.Crossing) Clue {
	given := flow.Parts{}
	if c.Sender != nil {
		hadSender := len(c.Sender.Senders) > 0
		given.Add(flow.KeepParts(c.Sender.Calls[0].Context, func(p traces.Part) bool {
			return hadSender || p.Kind != traces.ToolResult
		}))
		for _, call := range c.Sender.Calls {
			given.Add(call.Output)
		}
	}
	marker := text.Memo(r.ctx, cutMarkerKey{}, cutMarker().FindStringIndex)
	for _, m := range c.Learned {
		for i, p := range m.Parts {
			var cut bool
			if p.Kind == traces.ToolResult {
				cut = marker(p.Text) != nil && (!given.Has(p) || r.unasked(p))
			} else if c.Sender != nil && m.Role != traces.System {
				cut = !given.Has(p) && marker(p.Text) != nil // agents without native tool calls get their results as text
			}
			if cut {
				at := marker(p.Text)
				return Clue{Messages: []traces.Message{m}, Cut: []traces.Span{{Part: i, Start: at[0], End: at[1]}}}
			}
		}
	}
	return Clue{}
}

// unasked reports whether no model called for a result: the workflow ran the tool itself.
func (r *record) unasked(result traces.Part) bool {
	asksForIt := func(p traces.Part) bool { return p.CallID == result.CallID || p.CallID == "" }
	return result.CallID != "" && !slices.ContainsFunc(r.Trial.Calls, func(call *traces.Call) bool {
		return slices.ContainsFunc(flow.ToolCalls(call.Output), asksForIt)
	})
}
