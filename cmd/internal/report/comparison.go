package report

import (
	"fmt"

	"github.com/fumbleprof/fumble/profiler"
)

const regression = "regression"

func describeComparison(c *profiler.Comparison) document {
	d := document{title: "fumble comparison", warnings: c.Warnings, closing: []fact{verdictFact(c.Verdict, comparisonReason(c))}}
	d.addComparison(c)
	return d
}

func (d *document) addComparison(c *profiler.Comparison) {
	s := section{
		Title: "From " + c.Base + " to " + c.New, Header: []string{"edge", "base loss", "new loss", "change", "Newcombe", "verdict"},
		Notes: []string{fmt.Sprintf("Changes are in points, with %s confidence over all the edges together. A regression is a rise whose whole interval is over %s.",
			level(c.Confidence), level(c.Margin))},
	}
	for _, e := range c.Edges {
		verdict := cell{Text: e.Verdict, Tone: map[string]tone{regression: bad, "improved": good, "inconclusive": doubt}[e.Verdict]}
		s.Rows = append(s.Rows, append(changeRow(e.Change, e.Edge), verdict))
	}
	var differences []cell
	for _, text := range c.Differences {
		differences = append(differences, cell{Text: text})
	}
	s.add("runs differ in", differences...)
	d.add(s)
	for _, e := range c.Edges {
		s := section{Title: "Change on " + e.Edge, Header: []string{"item", "measure", "base", "new", "change", "Newcombe"}}
		for _, it := range e.Items {
			s.Rows = append(s.Rows, inline(changeRow(it.Loss, it.Item, "loss")))
			if it.Detection.BaseN+it.Detection.NewN > 0 {
				s.Rows = append(s.Rows, inline(changeRow(it.Detection, it.Item, "detection")))
			}
		}
		d.add(s)
	}
}

func changeRow(c profiler.Change, names ...string) []cell {
	var row []cell
	for _, name := range names {
		row = append(row, cell{Text: name})
	}
	return append(row, cell{Text: Rate(c.Base, nil), Under: fmt.Sprint("n=", c.BaseN)}, cell{Text: Rate(c.New, nil), Under: fmt.Sprint("n=", c.NewN)},
		cell{Text: points(c.Difference)}, cell{Text: Interval(c.Interval)})
}

// inline puts each count beside its rate, so that the row takes one line.
func inline(row []cell) []cell {
	for i, c := range row {
		row[i].Text, row[i].Under = c.Text+aside(c.Under), ""
	}
	return row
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
	for _, e := range c.Edges {
		edges[e.Verdict] = append(edges[e.Verdict], e.Edge)
	}
	switch {
	case len(edges[regression]) > 0:
		return "a regression on " + list(edges[regression]...)
	case len(edges["inconclusive"]) > 0:
		return "failed or undecided trials may hide a regression on " + list(edges["inconclusive"]...)
	case c.Verdict != profiler.Pass:
		return "not every edge could be compared"
	case len(edges["improved"]) > 0:
		return "no regression is shown, and " + list(edges["improved"]...) + " improved"
	}
	return "no regression is shown"
}
