package report

import (
	"fmt"
	"math"

	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/stats"
)

// A difference is a row of a plot about zero.
type difference struct {
	name     string
	value    *float64
	interval *stats.Interval
	color    ink
	trials   Filter
}

// harmPlot plots what the loss of each item does to success.
func harmPlot(r *profiler.Report) figure {
	var rows []difference
	for _, h := range byHarm(r) {
		color := mutedInk
		if h.Shown {
			color = worseInk
		}
		rows = append(rows, difference{h.where(), h.Difference, h.Interval, color, h.evidence()})
	}
	caption := "Points of success lost with the item. Lines are " + level(r.Confidence) + " Bonett-Price intervals."
	return differencePlot(figure{Name: "harm", Title: "Harm", Caption: caption}, rows)
}

// variantPlot plots each variant's change from the reference.
func variantPlot(r *profiler.Report) figure {
	var rows []difference
	add := func(name string, c profiler.Change, trials Filter) {
		color, isShown := map[string]ink{improved: betterInk, regression: worseInk}[c.Verdict]
		if !isShown {
			color = mutedInk
		}
		rows = append(rows, difference{name, c.Difference, c.Interval, color, trials})
	}
	for _, v := range ranked(r) {
		if c := v.Against.Success; c != nil {
			add(v.Variant+": success", *c, Filter{Kind: graded, Variant: v.Variant})
		}
		for _, e := range v.Against.Edges {
			add(v.Variant+": loss on "+e.Edge, e.Change, Filter{Kind: crossed, Edge: e.Edge, Variant: v.Variant})
		}
	}
	caption := "Points from " + r.Variant + ". Lines are Newcombe intervals, at " + level(r.Confidence) + " over all the variants."
	return differencePlot(figure{Name: "variants", Title: "Change by variant", Caption: caption}, rows)
}

var betterInk, worseInk = lossInks[0], lossInks[3]

func differencePlot(f figure, rows []difference) figure {
	const rowHeight, left, right = 36.0, 18.0, figureWidth - 18.0
	most := 0.0
	for _, d := range rows {
		if d.interval != nil {
			most = max(most, -d.interval.Lo(), d.interval.Hi())
		}
	}
	if most == 0 {
		return f
	}
	const zero = (left + right) / 2
	x, y := newAxis(zero, right, most), 12.0
	end := x.step * float64(x.steps)
	for _, d := range rows {
		if d.interval == nil {
			continue
		}
		mid, value := y+16, points(d.value)+" "+Interval(d.interval)
		room := int((right-left-textWidth(value))/letterWidth) - 1
		f.link(d.name+": "+value, d.trials, label(textInk, shortened(d.name, room), left, y, "start"), small(value, right, y, "end"),
			line(ruleInk, 1, left, mid, right, mid), line(textInk, 1, zero, mid-6, zero, mid+6),
			line(d.color, 2.5, x.at(d.interval.Lo()), mid, x.at(d.interval.Hi()), mid), dot(d.color, x.at(*d.value), mid, 4.5))
		y += rowHeight
	}
	for _, tick := range []float64{-end, 0, end} {
		f.draw(small(fmt.Sprint(math.Round(1e4*tick)/100), x.at(tick), y, "middle"))
	}
	f.Width, f.Height = figureWidth, y+12
	return f
}
