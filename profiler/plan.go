package profiler

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/fumbleprof/fumble/inject"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/suggest"
	"github.com/fumbleprof/fumble/traces"
)

// A plan is the settings, checked against the config.
type plan struct {
	Settings
	config *config.Config
	// edges are the chosen ones, or every declared one.
	edges   []config.Edge
	targets []target
	fault   inject.Fault
}

// A target is one item on one edge. Twins take the targets in rotation.
type target struct {
	edge traces.Edge
	item string
}

func (o Options) loadConfig() (c *config.Config, err error) {
	if o.ConfigText != "" {
		c, err = config.Parse(cmp.Or(o.Config, "config"), ".", o.ConfigText)
	} else {
		c, err = config.Load(cmp.Or(o.Config, config.DefaultFile))
	}
	if err != nil {
		return nil, usageError{err}
	}
	return c, nil
}

func newPlan(c *config.Config, s Settings) (*plan, error) {
	s.Trials, s.Confidence = cmp.Or(s.Trials, 100), cmp.Or(s.Confidence, 0.95)
	s.Scope, s.Fault = cmp.Or(s.Scope, string(inject.Downstream)), cmp.Or(s.Fault, inject.Faults()[0].Name())
	p := &plan{Settings: s, config: c}
	for _, step := range []func() error{p.checkRanges, p.chooseFault, p.chooseEdges, p.chooseTargets, p.checkGates} {
		if err := step(); err != nil {
			return nil, usageError{err}
		}
	}
	return p, nil
}

func (p *plan) checkRanges() error {
	outside := func(rate *float64) bool { return rate != nil && (*rate < 0 || *rate > 1) }
	switch {
	case p.Trials < 1:
		return fmt.Errorf("--trials must be 1 or more")
	case p.Confidence < 0.5 || p.Confidence >= 1:
		return fmt.Errorf("--confidence must be at least 50%% and under 100%%, such as 0.95")
	case outside(p.MaxLoss) || outside(p.MinDetection):
		return fmt.Errorf("a threshold must lie between 0 and 1")
	case p.Shard < 0 || p.Shard > p.Shards || p.Shard == 0 && p.Shards != 0:
		return fmt.Errorf("there is no shard %d/%d; shards count from 1, as in --shard 1/4", p.Shard, p.Shards)
	case p.Shards > p.Trials:
		return fmt.Errorf("%d shards would share %d trials; use fewer shards or more --trials", p.Shards, p.Trials)
	case p.MaxCalls < 0 || p.MaxTokens < 0 || p.Rate < 0:
		return fmt.Errorf("--max-calls, --max-tokens and --rate must be above zero")
	case p.Scope != string(inject.Downstream) && p.Scope != string(inject.Receiver):
		return fmt.Errorf("unknown --scope %q; use downstream or receiver", p.Scope)
	}
	return nil
}

func (p *plan) chooseFault() error {
	var names []string
	for _, fault := range inject.Faults() {
		if names = append(names, fault.Name()); fault.Name() == p.Fault {
			p.fault = fault
			return nil
		}
	}
	return fmt.Errorf("unknown --fault %q; %s", p.Fault, suggest.Fix(p.Fault, names))
}

func (p *plan) chooseEdges() error {
	if len(p.Edges) == 0 {
		p.edges = slices.Clone(p.config.Edges)
	}
	var declared []string
	for _, e := range p.config.Edges {
		declared = append(declared, e.String())
	}
	for _, name := range p.Edges {
		pair, ok := traces.ParseEdge(name)
		if !ok {
			return fmt.Errorf("%q is not an edge; write it as 'planner->builder', in quotes, or as planner:builder", name)
		}
		// A pair may fall under a declared "*", and a "*" may stand for declared pairs.
		matches := slices.DeleteFunc(slices.Clone(p.config.Edges), func(e config.Edge) bool { return !pair.Covers(e.Edge) })
		if e, ok := p.config.Edge(pair); ok && !slices.Contains(p.config.Declared(), pair) {
			e.Edge = pair
			matches = append(matches, e)
		}
		if len(matches) == 0 && len(declared) == 0 {
			matches = []config.Edge{{Edge: pair}}
		} else if len(matches) == 0 {
			return fmt.Errorf("unknown edge %q in --edge; %s", pair, suggest.Fix(pair.String(), declared))
		}
		for _, e := range matches {
			if !slices.ContainsFunc(p.edges, func(chosen config.Edge) bool { return chosen.Edge == e.Edge }) {
				p.edges = append(p.edges, e)
			}
		}
	}
	for i := range p.edges {
		if e := &p.edges[i]; len(e.Requires) > 0 {
			e.MaxLoss, e.MinDetection = cmp.Or(p.MaxLoss, e.MaxLoss), cmp.Or(p.MinDetection, e.MinDetection)
		}
	}
	return nil
}

func (p *plan) chooseTargets() error {
	var required []string
	_, overclaims := p.fault.(inject.Overclaim)
	for _, e := range p.edges {
		for _, item := range e.Requires {
			if !slices.Contains(required, item) {
				required = append(required, item)
			}
			if it, _ := p.config.Item(item); overclaims && !it.Assumed {
				continue
			}
			if !p.NoInject && !p.StopEarly && (len(p.Items) == 0 || slices.Contains(p.Items, item)) {
				p.targets = append(p.targets, target{e.Edge, item})
			}
		}
	}
	for _, item := range p.Items {
		if !slices.Contains(required, item) {
			return fmt.Errorf("unknown item %q in --item: no chosen edge requires it; %s", item, suggest.Fix(item, required))
		}
	}
	if overclaims && len(p.targets) == 0 && !p.NoInject && !p.StopEarly {
		return fmt.Errorf("--fault overclaim needs an item with `status: assumed` on a chosen edge")
	}
	if len(p.Items) > 0 && (p.NoInject || p.StopEarly) {
		return fmt.Errorf("--item chooses what to inject, and --no-inject and --stop-early inject nothing; drop one")
	}
	return nil
}

func (p *plan) checkGates() error {
	hasLossGate := slices.ContainsFunc(p.edges, func(e config.Edge) bool { return e.MaxLoss != nil })
	hasDetectionGate := slices.ContainsFunc(p.edges, func(e config.Edge) bool { return e.MinDetection != nil })
	switch {
	case (p.MaxLoss != nil || p.MinDetection != nil) && !p.hasContract():
		return fmt.Errorf("a gate needs a contract; add `requires: [ITEM]` to an edge in %s", p.config.Name)
	case hasDetectionGate && (p.NoInject || p.StopEarly):
		return fmt.Errorf("--min-detection (or min_detection) needs injected trials, and --no-inject and --stop-early run none; drop one")
	case !p.StopEarly:
		return nil
	case !hasLossGate:
		return fmt.Errorf("--stop-early needs a threshold; add --max-loss 5%%")
	case p.Shards > 0 || p.Baseline != "" || p.Guard:
		return fmt.Errorf("--stop-early cannot go with --shard, --baseline or --guard, which need a fixed number of trials; drop one")
	case p.config.Workflow.ClusterByCase:
		return fmt.Errorf("--stop-early counts trials as independent, and `cluster: case` says that they are not; drop one")
	}
	return nil
}

func (p *plan) gated() bool {
	return slices.ContainsFunc(p.edges, func(e config.Edge) bool { return e.MaxLoss != nil || e.MinDetection != nil })
}

func (p *plan) hasContract() bool {
	return slices.ContainsFunc(p.edges, func(e config.Edge) bool { return len(e.Requires) > 0 })
}

// governing returns the chosen edge that a real pair is reported under.
func (p *plan) governing(pair traces.Edge) (config.Edge, bool) {
	e, ok := (&config.Config{Edges: p.edges}).Edge(pair)
	if !ok && len(p.Edges) == 0 {
		return config.Edge{Edge: pair}, true
	}
	return e, ok
}

// numbers lists the trials that this shard runs. Blocks, not strides, so that each shard injects every item.
func (p *plan) numbers() (first, last int) {
	if p.Shards == 0 {
		return 1, p.Trials
	}
	return (p.Shard-1)*p.Trials/p.Shards + 1, p.Shard * p.Trials / p.Shards
}

// stream returns randomness that depends on the seed and its own name alone, so that -j cannot change it.
func stream(seed int64, name string, n int) [32]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%d/%s/%d", seed, name, n))
}

// trialSeed fits in 31 bits, which every language's generator accepts.
func (p *plan) trialSeed(number int) int64 {
	key := stream(p.Seed, "trial", number)
	return int64(binary.BigEndian.Uint32(key[:]) >> 1)
}

// A deck deals the cases in rounds, each shuffled by the seed.
type deck struct {
	cases []config.Case
	seed  int64

	mu    sync.Mutex
	round int
	order []int
}

func (d *deck) deal(number int) *config.Case {
	if len(d.cases) == 0 {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if round := (number - 1) / len(d.cases); d.order == nil || round != d.round {
		d.round, d.order = round, rand.New(rand.NewChaCha8(stream(d.seed, "round", round))).Perm(len(d.cases))
	}
	return &d.cases[d.order[(number-1)%len(d.cases)]]
}
