package report

import (
	"fmt"

	"github.com/fumbleprof/fumble/profiler"
)

const regression, improved = "regression", "improved"

func changeVerdict(c profiler.Change) cell {
	return cell{Text: c.Verdict, Tone: map[string]tone{regression: bad, improved: good, "inconclusive": doubt}[c.Verdict]}
}

// A namedChange is one that can fail a comparison.
type namedChange struct {
	name string
	profiler.Change
}

func gatingChanges(c *profiler.Comparison) (all []namedChange) {
	for _, e := range c.Edges {
		all = append(all, namedChange{e.Edge, e.Change})
		for _, it := range e.Items {
			if it.Detection.BaseN+it.Detection.NewN > 0 {
				all = append(all, namedChange{"the detection of " + it.Item + " on " + e.Edge, it.Detection})
			}
		}
	}
	if c.Success != nil {
		all = append(all, namedChange{"success", *c.Success})
	}
	return all
}

func describeComparison(c *profiler.Comparison) document {
	d := document{title: "fumble comparison", warnings: c.Warnings}
	d.answers = []fact{verdictFact(c.Verdict, comparisonReason(c))}
	d.addComparison(c)
	return d
}

func (d *document) addComparison(c *profiler.Comparison) {
	s := table("From "+c.Base+" to "+c.New, "edge", "base loss", "new loss", "change", "Newcombe", "verdict")
	s.note("Changes are in points, with %s confidence over all the edges together. "+
		"A regression is a change for the worse whose whole interval is beyond %s.", level(c.Confidence), level(c.Margin))
	if c.Paired {
		s.Notes[0] += " The runs are paired."
	}
	for _, e := range c.Edges {
		s.row(words(e.Edge), cell{Text: rateRange(e.Base, nil), Under: fmt.Sprint("n=", e.BaseN)},
			cell{Text: rateRange(e.New, nil), Under: fmt.Sprint("n=", e.NewN)},
			words(points(e.Difference)), intervalCell(e.Interval), changeVerdict(e.Change))
	}
	if ch := c.Success; ch != nil && ch.Interval != nil {
		s.add("success", words(fmt.Sprintf("%s (n=%d) to %s (n=%d), a change of %s %s",
			rateRange(ch.Base, nil), ch.BaseN, rateRange(ch.New, nil), ch.NewN, points(ch.Difference), Interval(ch.Interval))), changeVerdict(*ch))
	}
	var differences []cell
	for _, text := range c.Differences {
		differences = append(differences, words(text))
	}
	s.add("runs differ in", differences...)
	d.add(s)
	for _, e := range c.Edges {
		s := table("Change on "+e.Edge, "item", "measure", "base", "new", "change", "Newcombe")
		for _, it := range e.Items {
			s.addChange(it.Item, "loss", it.Loss)
			if it.Detection.BaseN+it.Detection.NewN > 0 {
				s.addChange(it.Item, "detection", it.Detection)
			}
		}
		d.add(s)
	}
}

// addChange puts each count beside its rate, so that the row takes one line.
func (s *section) addChange(item, measure string, c profiler.Change) {
	of := func(rate *float64, n int) cell { return words(fmt.Sprintf("%s (n=%d)", rateRange(rate, nil), n)) }
	s.row(words(item), words(measure), of(c.Base, c.BaseN), of(c.New, c.NewN),
		words(points(c.Difference)), intervalCell(c.Interval))
}

func points(difference *float64) string {
	switch {
	case difference == nil:
		return noData
	case *difference > 0:
		return "+" + number(*difference)
	}
	return number(*difference)
}

func comparisonReason(c *profiler.Comparison) string {
	edges := map[string][]string{}
	for _, ch := range gatingChanges(c) {
		edges[ch.Verdict] = append(edges[ch.Verdict], ch.name)
	}
	switch {
	case len(edges[regression]) > 0:
		return "a regression on " + list(edges[regression]...)
	case len(edges["inconclusive"]) > 0:
		return "undecided or unaccounted trials may hide a regression on " + list(edges["inconclusive"]...)
	case c.Verdict != profiler.Pass:
		return "not every edge could be compared"
	case len(edges["improved"]) > 0:
		return "no regression is shown, and " + list(edges["improved"]...) + " improved"
	}
	return "no regression is shown"
}
