package draft

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/internal/text/redact"
	"github.com/fumbleprof/fumble/traces"
)

// Limits that keep a draft short. A tool's values get few places, since they may change from run to run.
const (
	maxItems      = 8
	maxClaims     = 3 // items with no rule
	maxToolValues = 2
	maxItemBytes  = 600
	maxScanned    = 20_000 // bytes of one part
)

// candidates returns what the first agent held, and any empty result that a later one got.
// An item must be in every trial, or the others would seem to have lost it.
// Given a request, it keeps to that: the rest is a harness's own words, and what its tools came across.
func candidates(trials [][]traces.Handoff, request string) []Item {
	first := trials[0][0]
	var empty []Item
	if request != "" {
		isAttachment := func(p traces.Part) bool { return p.Kind == traces.Attachment }
		asked := append(flow.KeepParts(held(first), isAttachment), traces.Say(traces.User, request))
		first.Sender, first.Held = nil, asked
	} else {
		for _, h := range trials[0] {
			empty = append(empty, emptyResults(h)...)
		}
	}
	given, fromTools := facts(first)
	c := chooser{trials: trials, names: map[string]bool{}}
	room := maxItems - min(len(empty), 2)
	c.take(slices.DeleteFunc(slices.Clone(given), func(item Item) bool { return !item.HasRule() }), room)
	c.take(given, min(room, len(c.items)+maxClaims))
	c.take(empty, maxItems)
	c.take(fromTools, min(maxItems, len(c.items)+maxToolValues))
	if len(c.items) == 0 {
		c.take(task(first), 1)
	}
	return c.items
}

type chooser struct {
	trials [][]traces.Handoff
	items  []Item
	names  map[string]bool
}

func (c *chooser) take(found []Item, limit int) {
	for _, item := range found {
		if len(c.items) < limit && c.usable(item) {
			item.Name = unique(cmp.Or(item.Name, "item"), c.names)
			c.items = append(c.items, item)
		}
	}
}

func (c *chooser) usable(item Item) bool {
	text := item.Claim + item.Pattern + strings.Join(item.Match, "")
	hasPlaceholder := strings.Contains(text, "{{") || redact.Marked(text)
	if item.Validate() != nil || hasPlaceholder || len(text) > maxItemBytes {
		return false
	}
	repeats := slices.ContainsFunc(c.items, func(other Item) bool {
		sameText := slices.Equal(other.Match, item.Match) && other.Pattern == item.Pattern
		sameRule := sameText && other.Attachment == item.Attachment
		return sameRule && (item.HasRule() || other.Claim == item.Claim)
	})
	return !repeats && !slices.ContainsFunc(c.trials, func(handoffs []traces.Handoff) bool {
		return !slices.ContainsFunc(handoffs, func(h traces.Handoff) bool { return knew(h, item) })
	})
}

// facts returns the items in what the sender was told, and in what its tools returned.
func facts(h traces.Handoff) (given, fromTools []Item) {
	messages := held(h)
	// Beside a task, a system prompt's dates and prohibitions are mostly a framework's own.
	hasTask := slices.ContainsFunc(messages, func(m traces.Message) bool { return m.Role != traces.System })
	for _, m := range messages {
		for _, p := range m.Parts {
			text := inOwnFolder().ReplaceAllString(p.Text[:min(len(p.Text), maxScanned)], "")
			switch {
			case p.Kind == traces.Attachment:
				kind, _, _ := strings.Cut(p.Media, "/")
				item := contract.Item{Name: "attachment", Claim: "The attached file is passed on"}
				item.Attachment = cmp.Or(kind, "*") + "/*"
				given = append(given, Item{item, "given to " + h.From})
			case p.Kind == traces.ToolResult:
				comment := "from a tool of " + h.From + "; drop it if it changes between runs"
				fromTools = append(fromTools, noted(scan(text, "", values), comment)...)
			case p.Kind != traces.Text || m.Role == traces.Assistant && h.Via == traces.ViaModel:
			case m.Role == traces.System && hasTask:
				given = append(given, noted(scan(text, "", amounts), "from the system prompt of "+h.From)...)
			default:
				given = append(given, noted(scan(text, "", values, prohibition), "")...)
			}
		}
	}
	return given, fromTools
}

// inOwnFolder matches a path into a trial's FUMBLE_WORKDIR, which no other trial has.
var inOwnFolder = lazy.Regexp(`\S*\bfumble-[A-Z2-7]{16}\b\S*`)

func noted(items []contract.Item, comment string) []Item {
	all := make([]Item, len(items))
	for i, item := range items {
		all[i] = Item{item, comment}
		if !item.HasRule() {
			all[i].Comment = "no rule, so a judge reads for the claim; `match: [PHRASE]` is surer"
		}
	}
	return all
}

// task stands in where nothing more exact was found.
func task(h traces.Handoff) []Item {
	var found []Item
	for _, m := range held(h) {
		if m.Role != traces.System && m.Role != traces.Tool {
			found = append(found, noted(scan(m.Text(), "", func(sentence, _ string) []contract.Item {
				if len(text.Topic(sentence)) < 2 {
					return nil
				}
				return []contract.Item{{Name: "task", Claim: excerpt(sentence, 0)}}
			}), "")...)
		}
	}
	return found
}

func emptyResults(h traces.Handoff) []Item {
	var found []Item
	messages := held(h)
	calls := flow.ToolCalls(messages)
	for _, m := range messages {
		for _, p := range m.Parts {
			pattern, label := emptiness(p.Text)
			if pattern == "" || p.Kind != traces.ToolResult && h.Via == traces.ViaModel {
				continue
			}
			tool := p.Tool
			if at := slices.IndexFunc(calls, func(c traces.Part) bool { return c.CallID == p.CallID }); at >= 0 {
				tool = cmp.Or(tool, calls[at].Tool) // with no ids, any call would match
			}
			label = cmp.Or(label, tool, "tool")
			claim := "The " + label + " result came back empty"
			item := contract.Item{Name: identifier(label, "empty"), Claim: claim, Pattern: pattern}
			found = append(found, Item{item, "from a tool of " + h.From})
		}
	}
	return found
}
