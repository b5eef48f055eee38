package profiler

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/fumbleprof/fumble/internal/run"
	"github.com/fumbleprof/fumble/traces"
)

// A VariantReport is the result for one form of the workflow. Fields that share a name are as in Report.
type VariantReport struct {
	Variant    string       `json:"variant"`
	Verdict    Verdict      `json:"verdict,omitempty"`
	Problem    string       `json:"problem,omitempty"`
	Trials     TrialCounts  `json:"trials"`
	ModelCalls CallCounts   `json:"model_calls"`
	Tokens     Usage        `json:"tokens"`
	Edges      []EdgeReport `json:"edges"`
	Success    *Success     `json:"success"`
	Cost       *Cost        `json:"cost,omitempty"`
	Structure  *Structure   `json:"structure,omitempty"`
	Survival   []Survival   `json:"survival,omitempty"`
	Baseline   *Comparison  `json:"baseline,omitempty"`
	// CallsPerTrial and TokensPerTrial are what one run of it takes, with nothing replayed.
	CallsPerTrial  float64 `json:"calls_per_trial"`
	TokensPerTrial float64 `json:"tokens_per_trial"`

	// Against is how it differs from the reference, and nil for that. The variants share its chance of error.
	Against *Comparison `json:"against"`
	// Mends says that it is shown to lose less or to succeed more, and to be worse in nothing.
	Mends bool `json:"mends"`
	// Beats names the other variants that mend, and that it is shown to mend more than.
	Beats []string `json:"beats,omitempty"`
	// Ideal says that it restores items, so it shows what a repair could buy, and is none.
	Ideal bool `json:"ideal,omitempty"`
	// Unchanged says that none of its trials differed from the reference's.
	Unchanged bool `json:"unchanged,omitempty"`
}

// ByVariant returns the report as it would be for each variant alone, or else the report itself.
func (r *Report) ByVariant() (all []*Report) {
	for _, v := range r.Variants {
		one := *r
		one.Variant, one.Variants, one.Verdict, one.Problem, one.Baseline = v.Variant, nil, v.Verdict, v.Problem, v.Baseline
		one.Trials, one.ModelCalls, one.Tokens, one.Cost = v.Trials, v.ModelCalls, v.Tokens, v.Cost
		one.Edges, one.Success, one.Structure, one.Survival = v.Edges, v.Success, v.Structure, v.Survival
		all = append(all, &one)
	}
	if all == nil {
		return []*Report{r}
	}
	return all
}

// A fold sums up each variant's trials, in the plan's order.
type fold struct {
	*summary // the reference's
	all      []*summary
}

// Add implements run.Fold.
func (f fold) Add(reference *Scored) error {
	for _, scored := range reference.All() {
		s := f.all[slices.Index(f.plan.Forms(), scored.Trial.Variant)]
		if s.sequential != nil && scored.Trial.Number != s.report.Trials.Observed+1 {
			continue // an earlier trial was cut short, and its gate counts only a sequence with no gap
		}
		s.count(scored)
		s.differs = s.differs || scored.Trial.Varied || s.differsFrom(reference.Trial, scored.Trial)
	}
	if f.options.Progress != nil {
		first, last := f.plan.Numbers()
		f.options.Progress(f.report.Trials.Observed, last-first+1)
	}
	if f.options.Each != nil {
		return f.options.Each(reference)
	}
	return nil
}

// differsFrom looks for a change only where the workflow itself makes it. Any other is chance.
func (s *summary) differsFrom(reference, t *traces.Trial) bool {
	v, first := s.plan.Config.Variant(t.Variant), s.plan.Config.Variant(reference.Variant)
	if reference.Varied {
		return true
	}
	if len(v.Env)+len(first.Env) == 0 && v.Command.Empty() && first.Command.Empty() {
		return false
	}
	wasLive := slices.ContainsFunc(t.Calls, func(call *traces.Call) bool { return !call.Replayed })
	return wasLive || digestOf(t) != digestOf(reference) || t.Stdout != reference.Stdout || t.Failure != reference.Failure || !reflect.DeepEqual(t.Grade, reference.Grade)
}

// Decided implements run.Fold. Each variant is to have its verdict.
func (f fold) Decided() bool {
	return !slices.ContainsFunc(f.all, func(s *summary) bool { return s.sequential == nil || !s.sequential.decided() })
}

// finish returns the report, given what the source knows of the trials.
func (f fold) finish(a run.Account) *Report {
	reports := make([]*Report, len(f.all))
	for i, s := range f.all {
		reports[i] = s.finish(a)
	}
	r := *reports[0]
	if len(f.plan.Variants) == 0 {
		return &r
	}
	r.Warnings = slices.Clone(r.Warnings)
	for i, own := range reports {
		v := f.all[i].variantReport(own)
		if i > 0 {
			v.Against, v.Unchanged = f.compare(reports[0], own, len(reports)-1), !f.all[i].differs && own.Trials.Observed > 0
			v.Mends = f.mends(reports[0], own, len(reports)-1) && !v.Unchanged
			r.addVariant(own, v.Unchanged, reports[0].Warnings)
		}
		r.Variants = append(r.Variants, v)
	}
	f.rank(r.Variants, reports)
	return &r
}

func (s *summary) variantReport(r *Report) VariantReport {
	trials := float64(max(r.Trials.Observed, 1))
	return VariantReport{
		Variant: r.Variant, Verdict: r.Verdict, Problem: r.Problem, Trials: r.Trials, ModelCalls: r.ModelCalls, Tokens: r.Tokens,
		Edges: r.Edges, Success: r.Success, Cost: r.Cost, Structure: r.Structure, Survival: r.Survival, Baseline: r.Baseline,
		CallsPerTrial: float64(s.cost.calls) / trials, TokensPerTrial: float64(s.cost.tokens) / trials,
		Ideal: s.plan.Config.Variant(r.Variant).Restore != nil,
	}
}

// addVariant takes in another variant's verdict, and the warnings that the reference does not have too.
func (r *Report) addVariant(own *Report, unchanged bool, shared []string) {
	if r.Verdict = worse(r.Verdict, own.Verdict); own.Problem != "" {
		r.Problem = cmp.Or(r.Problem, "variant "+own.Variant+": "+own.Problem)
	}
	if unchanged {
		r.Warnings = append(r.Warnings, fmt.Sprintf("variant %s changed nothing in any trial; "+
			"check that its variables change a request or a handoff, that its agents make calls, or that its edge loses something", own.Variant))
	}
	for _, warning := range own.Warnings {
		if !slices.Contains(shared, warning) {
			r.Warnings = append(r.Warnings, "variant "+own.Variant+": "+warning)
		}
	}
}

// compare sets two variants against each other, as one of several such comparisons.
func (f fold) compare(base, next *Report, among int) *Comparison {
	c := compare(base, next, DefaultMargin, shared(f.plan.Confidence, among))
	c.Base, c.New = base.Variant, next.Variant
	return c
}

// mends makes no claim for a run that stopped early, whose rates lean toward its verdict.
func (f fold) mends(base, next *Report, among int) bool {
	if base.Success != nil {
		among *= 2 // either loss or success can show it
	}
	c := f.compare(base, next, among)
	losesLess := slices.ContainsFunc(c.Edges, func(e EdgeChange) bool { return e.Verdict == improved })
	succeedsMore := c.Success != nil && c.Success.Verdict == improved
	// Fewer losses are no gain if they come of skipping the edge, or of a fall in success.
	isWorse := c.Verdict == Fail || slices.ContainsFunc(c.Edges, func(e EdgeChange) bool { return e.Interval == nil && e.Base != nil })
	return (losesLess || succeedsMore) && !isWorse && !f.plan.StopEarly
}

// rank compares each two variants that mend.
func (f fold) rank(variants []VariantReport, reports []*Report) {
	var menders []int
	for i, v := range variants {
		if v.Mends {
			menders = append(menders, i)
		}
	}
	for _, i := range menders {
		for _, j := range menders {
			if i != j && f.mends(reports[j], reports[i], len(menders)*(len(menders)-1)) {
				variants[i].Beats = append(variants[i].Beats, variants[j].Variant)
			}
		}
	}
}
