package simulated_test

import (
	"maps"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/traces"
)

// The truth is what the harness did, whatever the calls show of it.
type truth struct {
	crossings []*crossing
	// rewound has the agents that restarted or got the work back. Whether that is a compaction is open, so their
	// edges to themselves are never declared.
	rewound []string
}

type crossing struct {
	traces.Edge
	receiver          *thread
	item              string
	arrived, declared bool
	owedSince         int    // for a return, when the child stopped
	failed            bool   // the child's last call failed for good
	survived          string // for a compaction, the context after it
}

func (t *truth) cross(from, to *thread, item string, arrived, declared bool) *crossing {
	c := &crossing{Edge: traces.Edge{From: from.Agent, To: to.Agent}}
	c.receiver, c.item, c.arrived, c.declared = to, item, arrived, declared
	t.crossings = append(t.crossings, c)
	return c
}

func (t *truth) anyFailed() bool {
	return slices.ContainsFunc(t.crossings, func(c *crossing) bool { return c.failed })
}

// contracts returns each declared edge with the values that satisfy its item. With none, it requires nothing.
func (t *truth) contracts() map[traces.Edge][]string {
	values, declared := map[traces.Edge][]string{}, map[traces.Edge][]string{}
	for _, c := range t.crossings {
		values[c.Edge] = append(values[c.Edge], c.item)
	}
	for _, c := range t.crossings {
		if c.declared && (c.From != c.To || !slices.Contains(t.rewound, c.From)) {
			declared[c.Edge] = slices.Compact(slices.Clone(values[c.Edge]))
		}
	}
	for _, c := range t.crossings {
		// A failed child sent nothing, so it is open whether a sibling's copy counts for it.
		if _, ok := declared[c.Edge]; ok && c.failed && len(values[c.Edge]) > 1 {
			declared[c.Edge] = nil
		}
	}
	return declared
}

// config returns the team's fumble.yaml, as JSON.
func (p *player) config() string {
	agents, items, edges := object{}, object{}, object{}
	for _, j := range append(all(p.Stages...), job{Agent: helper}) {
		agents[j.Agent], _, _ = p.identity(j.Agent)
	}
	for edge, values := range p.contracts() {
		name := edge.From + "_" + edge.To
		edges[edge.String()] = object{}
		if len(values) > 0 {
			items[name] = object{"claim": "The reference to quote is " + values[0], "match": values}
			edges[edge.String()] = object{"requires": []string{name}}
		}
	}
	return strings.ReplaceAll(encode(object{"agents": agents, "items": items, "edges": edges}), `\u003e`, ">")
}

// A tally counts handoffs by edge and verdict.
type tally map[traces.Edge]counts

type counts struct{ Present, Missing, Undecided, Unrequired int }

func (c counts) total() int { return c.Present + c.Missing + c.Undecided + c.Unrequired }

func (t tally) add(edge traces.Edge, v contract.Verdict) {
	c := t[edge]
	switch v {
	case contract.Present:
		c.Present++
	case contract.Missing:
		c.Missing++
	case contract.Undecided:
		c.Undecided++
	default:
		c.Unrequired++
	}
	t[edge] = c
}

func (t *truth) wanted() tally {
	want, contracts := tally{}, t.contracts()
	for _, c := range t.crossings {
		values, declared := contracts[c.Edge]
		unheard := c.receiver.lastCall < c.owedSince
		switch {
		case !declared && (unheard || c.From == c.To): // no handoff
		case len(values) == 0:
			want.add(c.Edge, "")
		case unheard:
			want.add(c.Edge, contract.Undecided)
		case c.arrived, slices.ContainsFunc(values, func(v string) bool { return strings.Contains(c.survived, v) }):
			want.add(c.Edge, contract.Present)
		default:
			want.add(c.Edge, contract.Missing)
		}
	}
	return want
}

type class int

const (
	exact    class = iota
	doubtful       // it differs only by undecided handoffs
	wrong
)

func (t *truth) classify(got tally) class {
	worst, want := exact, t.wanted()
	edges := maps.Clone(want)
	maps.Copy(edges, got)
	for edge := range edges {
		w, g := want[edge], got[edge]
		if t.anyFailed() { // a loss may then be the model's fault, and undecided is as true as missing
			excused := max(0, min(w.Missing-g.Missing, g.Undecided-w.Undecided))
			g.Missing, g.Undecided = g.Missing+excused, g.Undecided-excused
		}
		if w.Unrequired > 0 && g.total() == w.total() { // with nothing required, only the count matters
			continue
		}
		overclaims := g.Present > w.Present || g.Missing > w.Missing || g.Unrequired > w.Unrequired
		if overclaims || g.total() < w.total() {
			return wrong
		}
		if g != w {
			worst = doubtful
		}
	}
	return worst
}
