// Package sizing says how many trials a question needs, and what they will cost.
package sizing

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/stats"
)

// Goals are what a run is to show. Those that are nil are not asked.
type Goals struct {
	Width, MaxLoss, Difference *float64
	// Expected is the loss rate to plan for, in place of a stored run's.
	Expected *float64
	// Trials asks only for the cost of that many.
	Trials int
	// Variants counts the reference too. With 0, it is the stored run's, or else 2.
	Variants          int
	Power, Confidence float64
}

// A Plan is the size of a run that meets every goal.
type Plan struct {
	Format     string  `json:"format"`
	Version    int     `json:"version"`
	Confidence float64 `json:"confidence"`
	Power      float64 `json:"power"`
	Needs      []Need  `json:"needs"`
	Trials     int     `json:"trials"`
	// Cases is set if the rates are about the population that the cases stand for. Trials then repeats each as often as the stored run did.
	Cases int `json:"cases,omitempty"`
	// These are scaled from a stored run, with its variants and twins.
	ModelCalls *int     `json:"model_calls"`
	Tokens     *int     `json:"tokens"`
	Cost       *float64 `json:"cost"`
	Warnings   []string `json:"warnings"`
}

// A Need is what one goal takes on one edge.
type Need struct {
	// Goal is "width", "gate" or "difference", and Value its size.
	Goal     string  `json:"goal"`
	Value    float64 `json:"value"`
	Variant  string  `json:"variant,omitempty"`
	Edge     string  `json:"edge,omitempty"`
	Expected float64 `json:"expected"`
	Trials   int     `json:"trials"`
}

// A subject is a loss rate to be measured. One trial is worth so many independent handoffs.
type subject struct {
	variant, edge string
	isReference   bool
	// rate is nil if nothing is known. A gate that is to pass goes by most, which counts the undecided.
	rate, most *float64
	worth      float64
}

// For returns the plan. The stored run may be nil.
func For(g Goals, run *profiler.Report) (*Plan, error) {
	p := &Plan{Format: "fumble-plan", Version: 1, Confidence: g.Confidence, Power: g.Power, Trials: g.Trials, Needs: []Need{}, Warnings: []string{}}
	subjects := subjectsOf(g, run)
	if run != nil {
		g.Variants = cmp.Or(g.Variants, len(run.Variants))
	}
	asksNothing := g.Width == nil && g.MaxLoss == nil && g.Difference == nil
	switch {
	case asksNothing && g.Trials == 0:
		return nil, errors.New("say what the run is to show, with --width, --max-loss or --difference, or give --trials for their cost")
	case asksNothing && run == nil:
		return nil, errors.New("the cost of --trials comes from a stored run; name one, such as a pilot of 20 trials")
	case !asksNothing && g.Trials > 0:
		return nil, errors.New("--trials is the answer to --width, --max-loss or --difference; drop one")
	case !asksNothing && subjects == nil:
		return nil, errors.New("the run has no loss rate to plan from; drop it and give --expect")
	}
	edges := len(slices.DeleteFunc(slices.Clone(subjects), func(s subject) bool { return !s.isReference }))
	for _, s := range subjects {
		for _, goal := range g.on(s, edges) {
			if err := p.add(goal, s); err != nil {
				return nil, err
			}
		}
	}
	if run != nil {
		p.scale(run)
	}
	return p, nil
}

func subjectsOf(g Goals, run *profiler.Report) (all []subject) {
	if run == nil {
		return []subject{{isReference: true, rate: g.Expected, most: g.Expected, worth: 1}}
	}
	for i, v := range run.ByVariant() {
		for _, e := range v.Edges {
			if e.LossRate != nil {
				worth := e.EffectiveN / float64(v.Trials.Observed)
				all = append(all, subject{v.Variant, e.Edge, i == 0, cmp.Or(g.Expected, e.LossRate), cmp.Or(g.Expected, e.LossRateMax), worth})
			}
		}
	}
	return all
}

type goal struct {
	Need
	power stats.Power
}

// on returns the goals for one of several subjects, with α split as the report will split it.
func (g Goals) on(s subject, edges int) (all []goal) {
	among := func(tests int) float64 { return 1 - (1-g.Confidence)/float64(max(tests, 1)) }
	// With no rate known, take the one that needs most trials.
	known := func(rate *float64, worst float64) float64 { return *cmp.Or(rate, &worst) }
	if g.Width != nil {
		p := known(s.rate, 0.5)
		all = append(all, goal{Need{"width", *g.Width, s.variant, s.edge, p, 0}, stats.WidthPower(p, *g.Width, g.Confidence)})
	}
	if g.MaxLoss != nil {
		p, confidence := known(s.most, *g.MaxLoss/healthyMargin), g.Confidence
		if least := known(s.rate, 0); least > *g.MaxLoss {
			p, confidence = least, among(edges*max(g.Variants, 1))
		}
		all = append(all, goal{Need{"gate", *g.MaxLoss, s.variant, s.edge, p, 0}, stats.GatePower(p, *g.MaxLoss, confidence)})
	}
	if d := g.Difference; d != nil && s.isReference {
		p := known(s.rate, 0.5+*d/2)
		other := p - *d
		if other < -1e-9 {
			other = min(p+*d, 1) // it cannot fall so far, so the question is a rise
		}
		power := stats.DifferencePower(max(other, 0), p, among(edges*(g.Variants-1)))
		all = append(all, goal{Need{"difference", *d, s.variant, s.edge, p, 0}, power})
	}
	return all
}

// healthyMargin is how many times a healthy edge's rate a threshold is best set at.
const healthyMargin = 5

func (p *Plan) add(g goal, s subject) error {
	handoffs := g.power.Needs(p.Power)
	if handoffs == 0 {
		return fmt.Errorf("a million trials would not settle the %s at a loss rate of %.3g%%; ask for less, or give another rate with --expect",
			g.Goal, 100*g.Expected)
	}
	g.Trials = int(math.Ceil(float64(handoffs)/s.worth - 1e-9))
	p.Needs, p.Trials = append(p.Needs, g.Need), max(p.Trials, g.Trials)
	return nil
}

func (p *Plan) scale(run *profiler.Report) {
	m, spent := run.Runs[0], run.Spent()
	times := float64(p.Trials) / float64(max(run.Trials.Observed, 1))
	if run.Cluster == "case" {
		p.Cases = int(math.Ceil(times * float64(min(m.Cases, run.Trials.Observed))))
	}
	if stored := m.Settings.Variants; stored != nil && stored[0] != run.Variant {
		p.Warnings = append(p.Warnings, fmt.Sprintf("there is no cost, since %s was served the replies of %s; "+
			"run a pilot with the same --variant", run.Variant, stored[0]))
		return
	}
	p.ModelCalls, p.Tokens = new(int(math.Round(times*float64(spent.Calls.Live)))), new(int(math.Round(times*float64(spent.Tokens.Live))))
	if spent.Cost != nil {
		p.Cost = new(times * *spent.Cost)
	}
	warn := func(when bool, format string, args ...any) {
		if when {
			p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
		}
	}
	isCutShort := func(v *profiler.Report) bool { return v.Trials.Observed < run.Trials.Observed }
	warn(run.Trials.Observed < m.Cases, "the run had %d of the %d cases, and the others may cost more", run.Trials.Observed, m.Cases)
	warn(run.Stopped != "" || slices.ContainsFunc(run.ByVariant(), isCutShort), "the run stopped before its end, so its rates and costs may not be typical")
	warn(run.Judge != nil, "the judge's calls are left out")
	warn(spent.Cost == nil && spent.Calls.Live > 0, "for the cost in money, give each model under `prices`, and name that config with --config")
}
