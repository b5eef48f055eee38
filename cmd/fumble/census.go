package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/fumbleprof/fumble/cmd/internal/report"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/readers"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

// maxListed bounds the list, since prompts that name no agent may all differ.
const maxListed = 50

// A census counts the agents in audited traces.
type census struct {
	agents   []*agentCount
	more     bool
	standIns int
	doubts   map[string]int // handoffs, by why their record is not whole
}

type agentCount struct {
	name                    string
	trials, calls, messages int
	lastTrial               int
}

func (c *census) add(scored *profiler.Scored) {
	t := scored.Trial
	count := func(name string, calls []*traces.Call, messages int) {
		i := slices.IndexFunc(c.agents, func(a *agentCount) bool { return a.name == name })
		if i < 0 && len(c.agents) == maxListed {
			c.more = true
			return
		} else if i < 0 {
			i, c.agents = len(c.agents), append(c.agents, &agentCount{name: name})
		}
		a := c.agents[i]
		if a.lastTrial != t.Number {
			a.trials, a.lastTrial = a.trials+1, t.Number
		}
		a.calls, a.messages = a.calls+len(calls)-standIns(calls), a.messages+messages
	}
	c.standIns += standIns(t.Calls)
	for _, v := range scored.Visits {
		count(v.Agent, v.Calls, 0)
	}
	for _, call := range scored.Unmatched {
		count(fmt.Sprintf("(unnamed) %.50q", strings.Join(strings.Fields(flow.Prompt(call)), " ")), []*traces.Call{call}, 0)
	}
	for _, output := range t.Outputs {
		count(output.Agent, nil, 1)
	}
	for _, h := range scored.Handoffs {
		count(h.From, nil, 0)
		count(h.To, nil, 0)
		if c.doubts == nil {
			c.doubts = map[string]int{}
		}
		if h.Incomplete != "" && !h.Untaken {
			c.doubts[h.Incomplete]++
		}
	}
}

func standIns(calls []*traces.Call) (n int) {
	for _, call := range calls {
		if call.API == readers.StandIn {
			n++
		}
	}
	return n
}

// amend puts into a report what only an audit knows. Where the agents are only being listed, one agent is a finding too.
func (c *census) amend(r *profiler.Report, listing bool) {
	r.ModelCalls.Live -= c.standIns
	for i, a := range c.agents {
		for _, b := range c.agents[:i] {
			if strings.EqualFold(norm.NFKC.String(a.name), norm.NFKC.String(b.name)) {
				r.Warnings = append(r.Warnings, fmt.Sprintf("%+q and %+q are counted as two agents; if they are one, spell it one way", b.name, a.name))
			}
		}
	}
	switch {
	case len(c.agents) == 0 && r.ModelCalls.Live == 0:
		r.Verdict = profiler.Unmeasured
		r.Problem = "the spans were read, but none is a model call, an agent or a handoff. fumble knows the conventions of " +
			"OpenTelemetry GenAI, OpenInference, OpenLLMetry, the Vercel AI SDK and Google ADK"
	case listing:
		r.Verdict, r.Problem = "", ""
		var warnings []string
		for reason, n := range c.doubts {
			warnings = append(warnings, fmt.Sprintf("on %d handoffs, an item that is not found would be undecided: %s", n, reason))
		}
		r.Warnings = append(r.Warnings, slices.Sorted(slices.Values(warnings))...)
	}
}

func (c *census) table() string {
	var rows [][]string
	for _, a := range c.agents {
		rows = append(rows, []string{a.name, strconv.Itoa(a.trials), strconv.Itoa(a.calls), strconv.Itoa(a.messages)})
	}
	if c.more {
		rows = append(rows, []string{"and others", "", "", ""})
	}
	return report.Grid([]string{"agent", "trials", "model calls", "logged messages"}, rows)
}
