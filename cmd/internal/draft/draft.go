// Package draft writes a first fumble.yaml from what some trials showed.
package draft

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/traces"
)

// A Draft is a config for a person to correct.
type Draft struct {
	Command config.Command
	Timeout time.Duration // zero for the default
	Warm    bool
	Tools   []string // all that were offered or called

	Agents []Agent
	Items  []Item
	Edges  []config.Edge
}

// An Agent has a comment where its description rests on a guess.
type Agent struct {
	flow.Agent
	Comment string
}

// An Item has a comment that says where it was found.
type Item struct {
	contract.Item
	Comment string
}

// ErrNoTraffic is returned for trials with no model call and no tap.
var ErrNoTraffic = errors.New("no model call or tap was seen")

// From drafts the agents, edges and items of the trials. It fails if they show no handoff.
func From(trials []*traces.Trial) (*Draft, error) {
	groups := groupCalls(trials)
	d := &Draft{Agents: describe(groups), Tools: toolsIn(trials)}
	handoffs, graphs := d.handoffs(trials)
	if len(handoffs) == 0 {
		// A wrong guess at a helper must not hide the only edge.
		for i, a := range d.Agents {
			if a.Helper {
				d.Agents[i].Helper, d.Agents[i].Comment = false, ""
			}
		}
		handoffs, graphs = d.handoffs(trials)
	}
	switch {
	case len(handoffs) > 0:
	case len(groups) == 0:
		return nil, ErrNoTraffic
	case len(groups) == 1:
		return nil, fmt.Errorf("every model call looks like one agent's (%s), so there is no handoff", groups[0].name)
	default:
		return nil, fmt.Errorf("%d agents ran, and none handed work to another", len(groups))
	}
	d.Items = candidates(handoffs, requestInHarness(graphs[0], groups))
	d.declare(handoffs)
	if trials[0].Source != "" {
		d.takeEvery(graphs)
	}
	return d, nil
}

// handoffs returns those of each trial that has any, in order of time, and those trials' graphs.
func (d *Draft) handoffs(trials []*traces.Trial) (all [][]traces.Handoff, graphs []*flow.Graph) {
	var team flow.Team
	for _, a := range d.Agents {
		team.Agents = append(team.Agents, a.Agent)
	}
	team.Declared = compactions(trials, team.Agents)
	for _, t := range trials {
		var handoffs []traces.Handoff
		graph := flow.Read(t, team)
		for _, c := range graph.Crossings {
			if !c.Untaken {
				handoffs = append(handoffs, c.Handoff)
			}
		}
		if len(handoffs) > 0 {
			all, graphs = append(all, handoffs), append(graphs, graph)
		}
	}
	return all, graphs
}

// compactions returns the edges from an agent to itself that were crossed. Flow reports only those that are declared.
func compactions(trials []*traces.Trial, agents flow.Agents) (edges []traces.Edge) {
	team := flow.Team{Agents: agents}
	for _, a := range agents {
		team.Declared = append(team.Declared, traces.Edge{From: a.Name, To: a.Name})
	}
	// An agent that keeps no history has none to compact.
	isReply := func(m traces.Message) bool { return m.Role == traces.Assistant }
	for _, t := range trials {
		for _, c := range flow.Read(t, team).Crossings {
			if c.Via == traces.ViaCompaction && slices.ContainsFunc(c.Held, isReply) && !slices.Contains(edges, c.Edge) {
				edges = append(edges, c.Edge)
			}
		}
	}
	return edges
}

// declare makes each edge require what its sender had to give: what it held, or had been handed.
func (d *Draft) declare(trials [][]traces.Handoff) {
	owed := map[traces.Edge][]string{}
	for _, handoffs := range trials {
		for i, h := range handoffs {
			if _, seen := owed[h.Edge]; !seen {
				d.Edges, owed[h.Edge] = append(d.Edges, config.Edge{Edge: h.Edge}), nil
			}
			for _, item := range d.Items {
				handed := func(earlier traces.Handoff) bool { return earlier.To == h.From && holds(earlier.Received, item) }
				if !slices.Contains(owed[h.Edge], item.Name) && (knew(h, item) || slices.ContainsFunc(handoffs[:i], handed)) {
					owed[h.Edge] = append(owed[h.Edge], item.Name)
				}
			}
		}
	}
	for i, e := range d.Edges {
		d.Edges[i].Requires = owed[e.Edge]
	}
}

// held returns all that the sender was given in its visit, since it may have forgotten some by
// the end. A tap may show only the message.
func held(h traces.Handoff) []traces.Message {
	var all []traces.Message
	if h.Sender != nil {
		seen := map[string]bool{}
		for _, call := range h.Sender.Calls[:len(h.Sender.Calls)-1] {
			for _, m := range call.Context {
				if text := m.Text(); !seen[text] {
					all, seen[text] = append(all, m), true
				}
			}
		}
	}
	if all = append(all, h.Held...); len(all) == 0 {
		return slices.Concat(h.Sent, h.Received)
	}
	return all
}

// knew reports whether the sender held the item or sent it.
func knew(h traces.Handoff, item Item) bool { return holds(append(held(h), h.Sent...), item) }

func holds(messages []traces.Message, item Item) bool {
	return contract.Rules{}.Find(context.Background(), item.Item, messages).Verdict == contract.Present
}

// unique returns name, with a number if it is taken.
func unique(name string, taken map[string]bool) string {
	free := name
	for n := 2; taken[free]; n++ {
		free = fmt.Sprintf("%s_%d", name, n)
	}
	taken[free] = true
	return free
}

func toolsIn(trials []*traces.Trial) (tools []string) {
	for _, t := range trials {
		for _, call := range t.Calls {
			tools = slices.Concat(tools, call.Tools, call.CalledTools())
			slices.Sort(tools)
			tools = slices.Compact(tools)
		}
	}
	return tools
}
