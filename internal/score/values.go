package score

import (
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/traces"
)

// A requirement is an item at one crossing. One with `every` has a value for each match in its source, and any other is its own.
type requirement struct {
	item   contract.Item
	values []contract.Item
	// incomplete says why there may be more values.
	incomplete string
}

// requirements leaves out an item that is shown to have no value at c.
func (r *record) requirements(c *flow.Crossing, items []contract.Item) (all []requirement) {
	for _, item := range items {
		need := requirement{item: item, values: []contract.Item{item}}
		if item.Every != "" {
			source, incomplete := r.Source(c, item.In)
			if edge, _ := r.Contract(c.Edge); edge.IgnoreUnreadable && source != nil {
				incomplete = ""
			}
			need.values, need.incomplete = item.Each(r.ctx, source), incomplete
		}
		if need.values != nil || need.incomplete != "" {
			all = append(all, need)
		}
	}
	return all
}

// valuesAt returns the values of all the items at c.
func (r *record) valuesAt(c *flow.Crossing, items []contract.Item) (all []contract.Item) {
	for _, need := range r.requirements(c, items) {
		all = append(all, need.values...)
	}
	return all
}

// scoreValues gives an item the verdict of its worst value, and the cause of the first that is missing.
func (r *record) scoreValues(c *flow.Crossing, need requirement, wholeVisit bool) ScoredItem {
	if need.item.Every == "" {
		return r.scoreItem(c, need.item, wholeVisit)
	}
	worst := ScoredItem{Item: need.item, Finding: contract.Finding{By: contract.ByRule}}
	var values []ScoredValue
	var spans []traces.Span
	var missing []string
	for _, value := range need.values {
		si := ScoredItem{Item: value}
		if worst.Verdict == contract.Missing && !wholeVisit {
			si.Finding = r.arrived(c, value) // its cause is not asked for
		} else {
			si = r.scoreItem(c, value, wholeVisit)
		}
		if worst.Verdict.Worse(si.Verdict) != worst.Verdict {
			worst = si
		}
		if si.Verdict == contract.Missing {
			missing = append(missing, value.Value)
		}
		values, spans = append(values, ScoredValue{value, si.Verdict}), append(spans, si.Spans...)
	}
	const mostNamed = 5
	if len(missing) > mostNamed {
		missing = append(missing[:mostNamed], "and more")
	}
	if missing != nil {
		worst.Reason = "did not arrive: " + strings.Join(missing, ", ")
	} else if worst.Verdict != contract.Undecided {
		worst.Finding = incomplete(need.incomplete).over(worst.Finding)
	}
	if worst.Values = values; worst.Verdict == contract.Present {
		worst.Spans = spans
	}
	return worst
}

// Guesses are the items that an audit looks for where there is no contract.
var Guesses = []contract.Item{
	{Name: "amounts", Every: contract.Money}, {Name: "dates", Every: contract.Date},
	{Name: "urls", Every: contract.URL}, {Name: "paths", Every: contract.Path},
}

func (r *record) guess(c *flow.Crossing) (all []ScoredValue) {
	if c.Untaken || !r.Guessing {
		return nil
	}
	for _, value := range r.valuesAt(c, Guesses) {
		all = append(all, ScoredValue{value, r.arrived(c, value).Verdict})
	}
	return all
}
