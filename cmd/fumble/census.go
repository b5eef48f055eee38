package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fumbleprof/fumble/cmd/internal/report"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

// maxListed bounds the list, since prompts that name no agent may all differ.
const maxListed = 50

// A census lists the agents in audited traces, for a user who has no config yet.
type census struct {
	agents []*agentCount
	more   bool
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
	}
}

func standIns(calls []*traces.Call) (n int) {
	for _, call := range calls {
		if call.API == traces.StandIn {
			n++
		}
	}
	return n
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
