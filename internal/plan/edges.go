package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/suggest"
	"github.com/fumbleprof/fumble/traces"
)

// An Edge is an edge that the run reports on, with its contract and thresholds.
type Edge struct {
	config.Edge
	// Implied marks the part of a chosen edge that another declared edge governs. Nobody asked for it by name.
	Implied bool

	declared traces.Edge // the config's edge that gives the contract
}

// Contract returns the edge that a real pair falls under, and whether the run reports on it.
// The config alone says which contract that is: choosing edges only filters.
func (p *Plan) Contract(pair traces.Edge) (e config.Edge, chosen bool) {
	governing, _ := p.Config.Edge(pair)
	for _, candidate := range p.Chosen {
		applies := candidate.declared == governing.Edge && candidate.Covers(pair)
		if applies && (!chosen || e.Covers(candidate.Edge.Edge)) {
			e, chosen = candidate.Edge, true
		}
	}
	if !chosen && len(p.Edges) == 0 {
		return config.Edge{Edge: pair}, true // undeclared, and listed with no contract
	}
	return e, chosen
}

// HasContract reports whether any chosen edge requires an item.
func (p *Plan) HasContract() bool {
	return slices.ContainsFunc(p.Chosen, func(e Edge) bool { return len(e.Requires) > 0 })
}

// Gated reports whether any chosen edge has a threshold.
func (p *Plan) Gated() bool {
	return slices.ContainsFunc(p.Chosen, func(e Edge) bool { return e.MaxLoss != nil || e.MinDetection != nil })
}

func (p *Plan) chooseEdges() error {
	declared := p.Config.Declared()
	if len(p.Edges) == 0 {
		for _, e := range declared {
			p.choose(e, false)
		}
		return nil
	}
	for _, name := range p.Edges {
		if err := p.chooseNamed(name); err != nil {
			return err
		}
	}
	for _, e := range slices.Clone(p.Chosen) {
		for _, other := range declared {
			both, overlap := intersect(e.Edge.Edge, other)
			if governing, _ := p.Config.Edge(both); overlap && governing.Edge != e.declared {
				p.choose(both, true)
			}
		}
	}
	return nil
}

// chooseNamed allows a pair that falls under a declared "*", and a "*" that stands for declared pairs.
func (p *Plan) chooseNamed(name string) error {
	pair, ok := traces.ParseEdge(name)
	if !ok {
		return fmt.Errorf("%q is not an edge; write it as 'planner->builder', in quotes, or as planner:builder", name)
	}
	var known []string
	for _, e := range p.Config.Declared() {
		known = append(known, e.String())
		if pair.Covers(e) {
			p.choose(e, false)
		}
	}
	if _, governed := p.Config.Edge(pair); governed || known == nil {
		p.choose(pair, false)
	} else if !slices.ContainsFunc(p.Config.Declared(), pair.Covers) {
		return fmt.Errorf("unknown edge %q in --edge; %s", pair, suggest.Fix(pair.String(), known))
	}
	return nil
}

func (p *Plan) choose(pair traces.Edge, implied bool) {
	if slices.ContainsFunc(p.Chosen, func(e Edge) bool { return e.Edge.Edge == pair }) {
		return
	}
	governing, _ := p.Config.Edge(pair)
	e := Edge{Edge: governing, Implied: implied, declared: governing.Edge}
	e.Edge.Edge = pair
	if len(e.Requires) > 0 {
		e.MaxLoss, e.MinDetection = cmp.Or(p.MaxLoss, e.MaxLoss), cmp.Or(p.MinDetection, e.MinDetection)
	}
	p.Chosen = append(p.Chosen, e)
}

// intersect returns the edge that stands for the pairs under both a and b, if there are any.
func intersect(a, b traces.Edge) (both traces.Edge, overlap bool) {
	both = a
	if a.From == "*" {
		both.From = b.From
	}
	if a.To == "*" {
		both.To = b.To
	}
	return both, b.Covers(both)
}
