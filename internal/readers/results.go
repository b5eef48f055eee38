package readers

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/traces"
)

// linkResults gives each tool result the name and id of the call that it answers, which recorders
// leave out or mix up. It reports whether every result has a call.
func linkResults(messages []traces.Message) (linked bool) {
	linked = true
	var waiting []*traces.Part
	for _, m := range messages {
		var call *traces.Part
		for i := range m.Parts {
			switch p := &m.Parts[i]; p.Kind {
			case traces.ToolCall:
				waiting = append(waiting, p)
			case traces.ToolResult:
				// One result may come in several parts.
				startsResult := call == nil || p.CallID != "" || p.Tool != ""
				if n := answered(waiting, p); n >= 0 && startsResult {
					call = waiting[n]
					waiting = slices.Delete(waiting, n, n+1)
				} else if call == nil || p.CallID != "" && p.CallID != call.CallID {
					linked = false
					continue
				}
				p.Tool = call.Tool
				if p.CallID != "" {
					call.CallID = p.CallID
				}
				p.CallID = call.CallID
			}
		}
	}
	return linked
}

// answered returns the index of the call that a result belongs to, or -1.
func answered(calls []*traces.Part, result *traces.Part) int {
	sameID := func(c *traces.Part) bool { return c.CallID == result.CallID && c.CallID != "" }
	if i := slices.IndexFunc(calls, sameID); i >= 0 {
		return i
	}
	return slices.IndexFunc(calls, func(c *traces.Part) bool {
		// An id that starts with fc_ is the item's, recorded in place of the call's.
		unknown := c.CallID == "" || result.CallID == "" || strings.HasPrefix(c.CallID, "fc_")
		return unknown && (result.Tool == "" || result.Tool == c.Tool)
	})
}

// levelIDs leaves tool calls to be matched by name if any reply lacks ids, since the rest would match nothing.
func levelIDs(calls []*traces.Call) {
	bareCall := func(p traces.Part) bool { return p.Kind == traces.ToolCall && p.CallID == "" }
	lacksID := func(m traces.Message) bool { return slices.ContainsFunc(m.Parts, bareCall) }
	if !slices.ContainsFunc(calls, func(c *traces.Call) bool { return slices.ContainsFunc(c.Output, lacksID) }) {
		return
	}
	for _, call := range calls {
		for _, m := range slices.Concat(call.Context, call.Output) {
			for i := range m.Parts {
				m.Parts[i].CallID = ""
			}
		}
	}
}
