package run

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/trial/proc"
	"github.com/fumbleprof/fumble/traces"
)

// limits names the settings that hold only for the calls that pass the proxy, or returns "".
func (r *Live) limits() string {
	var names []string
	add := func(name string, isSet bool) {
		if isSet {
			names = append(names, name)
		}
	}
	add("--max-calls", r.scorer.MaxCalls > 0)
	add("--max-tokens", r.scorer.MaxTokens > 0)
	add("--max-cost", r.scorer.MaxCost > 0)
	add("--rate", r.scorer.Rate > 0)
	add("`stop_at`", r.scorer.Config.Workflow.StopAt != nil)
	return strings.Join(names, " and ")
}

// unproven reports whether the run has limits, and no call has yet shown that they hold. It then runs one trial at a time.
func (r *Live) unproven() bool {
	return !r.mayCallNoModel && r.limits() != "" && !r.meter.sawCall()
}

// checkLimits refuses limits that a command itself goes around, or that lack a price to go by.
func (r *Live) checkLimits() error {
	for _, runner := range r.runners {
		if variable := runner.Proxy().Bypass(); variable != "" && r.limits() != "" {
			return fmt.Errorf("%s cannot hold: the command sets %s, so its calls go around fumble. "+
				"Export the variable, or give the address in `upstream`", r.limits(), variable)
		}
	}
	if r.scorer.MaxCost == 0 {
		return nil
	}
	c := r.scorer.Config
	var models []string
	for _, variant := range r.scorer.Variants {
		models = slices.AppendSeq(models, maps.Values(c.Variant(variant).Model))
	}
	if c.Judge != nil && !c.Judge.IsLocal() {
		models = append(models, c.Judge.Model)
	}
	if len(c.Prices) == 0 {
		return unpriced("MODEL")
	}
	for _, model := range models {
		if _, known := c.Prices[model]; !known {
			return unpriced(model)
		}
	}
	return nil
}

func unpriced(model string) error {
	return fmt.Errorf("--max-cost needs each model's price; add `prices: {%s: {input: 3.00, output: 15.00}}`, with its own for a million tokens", model)
}

// checkFirstTrial stops a run whose workflow did its work with no call that the limits could see.
func (r *Live) checkFirstTrial(t *traces.Trial) error {
	if !r.unproven() || t.Failure != "" && len(t.Handoffs) == 0 {
		return nil
	}
	r.halt(plan.StoppedLimit)
	return plan.Usage(fmt.Errorf("%s cannot hold: no model call of trial %d passed through fumble, so no more were run: %s. Or drop the limit",
		r.limits(), t.Number, r.hint()))
}

// hint says how to bring the workflow's calls to the proxy. It can quote the workflow's code.
func (r *Live) hint() string { return r.redactor.Text(r.reference().Proxy().Hint()) }

// fitJobs lowers the jobs to what the limit on open files allows, and returns the connections that are left, or 0 for plenty.
func (r *Live) fitJobs() (connections int) {
	const (
		forTheRun   = 24
		forACommand = 6 // two pipes and the process
		forACall    = 3 // both ends, and a share of the idle ones
		callsAtOnce = 3
		plenty      = 1000
	)
	limit := proc.OpenFileLimit()
	if most := max((limit-forTheRun)/(forACommand+callsAtOnce*forACall), 1); r.Jobs > most {
		r.Jobs = most
		r.Note("running %d trials at a time, since only %d files may be open; `ulimit -n` raises that", most, limit)
	}
	if connections = (limit - forTheRun - r.Jobs*forACommand) / forACall; connections >= plenty {
		return 0
	}
	return max(connections, callsAtOnce)
}
