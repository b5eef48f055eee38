// Package plan checks a run's settings against its config before anything is spent. The plan then
// says which contract governs a pair, which item each twin loses, and each trial's seed and case.
// A Manifest pins all that, so that a stored run can be resumed, merged and compared.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fumbleprof/fumble/inject"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/suggest"
	"github.com/fumbleprof/fumble/traces"
)

// ErrUsage is wrapped by errors in the settings, the config or an input file.
var ErrUsage = errors.New("bad usage")

type usageError struct{ error }

func (e usageError) Unwrap() []error { return []error{ErrUsage, e.error} }

// Usage marks an error as the user's to mend. It keeps nil.
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

// A Plan is the settings, checked against the config.
type Plan struct {
	Settings
	Config *config.Config
	// OtherConfig says that the trials were stored under another config, which may have sought other secrets.
	OtherConfig bool
	// OtherGrader says that the stored grades are by another `success.command`.
	OtherGrader bool
	// Chosen are the edges that the settings name, or every declared one.
	Chosen []Edge
	// Twins suffer Damage, or with none are restarted. They take the Targets in rotation.
	Damage  inject.Fault
	Targets []Target
}

// A Target is one item on one chosen edge. A restart has no item.
type Target struct {
	Edge traces.Edge
	Item string
}

// New fills in the defaults, and refuses settings that cannot work. Its errors wrap ErrUsage.
func New(c *config.Config, s Settings) (*Plan, error) {
	s.Trials, s.Confidence = cmp.Or(s.Trials, 100), cmp.Or(s.Confidence, 0.95)
	s.Scope, s.Fault = cmp.Or(s.Scope, string(inject.Downstream)), cmp.Or(s.Fault, inject.Faults()[0].Name())
	p := &Plan{Settings: s, Config: c}
	for i := 0; s.UntilEdge && i < len(c.Edges); i++ {
		c.Edges[i].FirstOnly = true
	}
	for _, step := range []func() error{p.checkRanges, p.chooseFault, p.chooseEdges, p.checkUntilEdge, p.chooseTargets, p.checkGates} {
		if err := step(); err != nil {
			return nil, Usage(err)
		}
	}
	return p, nil
}

// ChooseVariants puts the settings' variants in the order of those that there are, or takes them all.
func (p *Plan) ChooseVariants(there []string) error {
	for _, name := range p.Variants {
		switch {
		case there == nil:
			return Usage(fmt.Errorf("unknown --variant %q; there are no `variants`", name))
		case !slices.Contains(there, name):
			return Usage(fmt.Errorf("unknown --variant %q; %s", name, suggest.Fix(name, there)))
		}
	}
	chosen := p.Variants
	p.Variants = slices.DeleteFunc(slices.Clone(there), func(name string) bool { return chosen != nil && !slices.Contains(chosen, name) })
	return nil
}

// Forms names each form of the workflow that is run, the reference first. Without variants there is one, with no name.
func (p *Plan) Forms() []string {
	if len(p.Variants) == 0 {
		return []string{""}
	}
	return p.Variants
}

func (p *Plan) injects() bool { return !p.NoInject && !p.StopEarly && !p.UntilEdge }

// injectNothing are the flags for which injects is false.
const injectNothing = "--no-inject, --stop-early and --until-edge"

func (p *Plan) checkRanges() error {
	outside := func(rate *float64) bool { return rate != nil && (*rate < 0 || *rate > 1) }
	sharded := p.Shard != 0 || p.Shards != 0
	switch {
	case p.Trials < 1:
		return fmt.Errorf("--trials must be 1 or more")
	case p.Confidence < 0.5 || p.Confidence >= 1:
		return fmt.Errorf("--confidence must be at least 50%% and under 100%%, such as 0.95")
	case outside(p.MaxLoss) || outside(p.MinDetection):
		return fmt.Errorf("a threshold must lie between 0 and 1")
	case sharded && (p.Shard < 1 || p.Shard > p.Shards):
		return fmt.Errorf("there is no shard %d/%d; shards count from 1, as in --shard 1/4", p.Shard, p.Shards)
	case p.Shards > p.Trials:
		return fmt.Errorf("%d shards would share %d trials; use fewer shards or more --trials", p.Shards, p.Trials)
	case p.MaxCalls < 0 || min(p.MaxCost, p.Rate) < 0 || p.MaxTokens < 0:
		return fmt.Errorf("--max-calls, --max-tokens, --max-cost and --rate must be above zero")
	case p.Scope != string(inject.Downstream) && p.Scope != string(inject.Receiver):
		return fmt.Errorf("unknown --scope %q; use downstream or receiver", p.Scope)
	}
	return nil
}

// Faults lists the values of --fault. The first is the default.
func Faults() (names []string) {
	for _, fault := range inject.Faults() {
		names = append(names, fault.Name())
	}
	return append(names, traces.Restart)
}

func (p *Plan) chooseFault() error {
	workflow := p.Config.Workflow
	switch i := slices.Index(Faults(), p.Fault); {
	case i < 0:
		return fmt.Errorf("unknown --fault %q; %s", p.Fault, suggest.Fix(p.Fault, Faults()))
	case p.Fault != traces.Restart:
		p.Damage = inject.Faults()[i]
	case !p.injects():
		return fmt.Errorf("--fault restart needs twins, and %s run none; drop one", injectNothing)
	case len(p.Items) > 0:
		return errors.New("--fault restart follows all of an edge's items; drop --item")
	case workflow.Service.Listen != "":
		return errors.New("--fault restart kills the workflow's processes, so fumble must start them; use `service.start` in place of `listen`")
	case len(workflow.Episodes) > 0:
		return errors.New("--fault restart has nothing to show for episodes, each of which starts anew already")
	}
	return nil
}

func (p *Plan) checkUntilEdge() error {
	switch {
	case !p.UntilEdge:
		return nil
	case p.Config.Success != nil:
		return errors.New("--until-edge ends each trial before its task is done, so it cannot go with `success`; drop one")
	case p.Guard:
		return errors.New("--until-edge ends each trial before anyone can miss an item, so it cannot go with --guard; drop one")
	}
	for _, e := range p.Chosen {
		if e.WindowVisit {
			return fmt.Errorf("--until-edge ends a trial as the visit begins, so it cannot go with `window: visit` on %s; drop one", e.Edge.Edge)
		}
		if e.From == "*" || e.To == "*" {
			return fmt.Errorf("--until-edge cannot know when all of %s has been crossed; name each pair with --edge", e.Edge.Edge)
		}
	}
	return nil
}

func (p *Plan) chooseTargets() error {
	var required []string
	_, overclaims := p.Damage.(inject.Overclaim)
	for _, e := range p.Chosen {
		if p.Damage == nil && len(e.Requires) > 0 {
			p.Targets = append(p.Targets, Target{Edge: e.Edge.Edge})
			continue
		}
		for _, item := range e.Requires {
			if !slices.Contains(required, item) {
				required = append(required, item)
			}
			if it, _ := p.Config.Item(item); overclaims && !it.Assumed {
				continue
			}
			if p.injects() && (len(p.Items) == 0 || slices.Contains(p.Items, item)) {
				p.Targets = append(p.Targets, Target{e.Edge.Edge, item})
			}
		}
	}
	for _, item := range p.Items {
		if !slices.Contains(required, item) {
			return fmt.Errorf("unknown item %q in --item: no chosen edge requires it; %s", item, suggest.Fix(item, required))
		}
	}
	if overclaims && len(p.Targets) == 0 && p.injects() {
		return fmt.Errorf("--fault overclaim needs an item with `status: assumed` on a chosen edge")
	}
	if len(p.Items) > 0 && !p.injects() {
		return fmt.Errorf("--item chooses what to inject, and %s inject nothing; drop one", injectNothing)
	}
	return nil
}

func (p *Plan) checkGates() error {
	hasLossGate := slices.ContainsFunc(p.Chosen, func(e Edge) bool { return e.MaxLoss != nil })
	hasDetectionGate := slices.ContainsFunc(p.Chosen, func(e Edge) bool { return e.MinDetection != nil })
	switch {
	case (p.MaxLoss != nil || p.MinDetection != nil) && !p.HasContract():
		return fmt.Errorf("a gate needs a contract; add `requires: [ITEM]` to an edge in %s", p.Config.Name)
	case hasDetectionGate && !p.injects():
		return fmt.Errorf("--min-detection (or min_detection) needs injected trials, and %s run none; drop one", injectNothing)
	case hasDetectionGate && p.Damage == nil:
		return errors.New("--min-detection (or min_detection) needs a fault that damages an item, and --fault restart damages none; drop one")
	case !p.StopEarly:
		return nil
	case !hasLossGate:
		return fmt.Errorf("--stop-early needs a threshold; add --max-loss 5%%")
	case p.Shards > 0 || p.Baseline != "" || p.Guard:
		return fmt.Errorf("--stop-early cannot go with --shard, --baseline or --guard, which need a fixed number of trials; drop one")
	case p.Config.Workflow.ClusterByCase:
		return fmt.Errorf("--stop-early counts trials as independent, and `cluster: case` says that they are not; drop one")
	}
	return nil
}
