package report

import (
	"fmt"
	"slices"

	"github.com/fumbleprof/fumble/profiler"
)

// forest plots each edge's loss rate with the interval that a gate goes by, and its items if they are few.
func forest(r *profiler.Report) figure {
	const rowHeight, mostRows, left, right = 34.0, 12, 12.0, figureWidth - 18.0
	f := figure{
		Name: "loss", Title: "Loss rate", Width: figureWidth,
		Caption: "Lines are " + level(r.Confidence) + " Clopper-Pearson intervals.",
	}
	edges := contracted(r)
	rows, most := len(edges), 0.0
	for _, e := range edges {
		rows += len(e.Items)
	}
	for i, e := range edges {
		if rows > mostRows || len(e.Items) == 1 {
			edges[i].Items = nil
		}
		if e.ClopperPearson != nil {
			most = max(most, e.ClopperPearson.Hi(), orZero(maxLoss(e)))
		}
		for _, it := range edges[i].Items {
			if it.ClopperPearson != nil {
				most = max(most, it.ClopperPearson.Hi())
			}
		}
	}
	if most == 0 {
		return f
	}
	x, y := newAxis(left, right, most), 12.0
	row := func(name string, l profiler.Loss, at Filter, limit *float64) {
		loss, mid := lossCell(l, at), y+15
		value := loss.Text + aside(loss.Under)
		room := int((right-left-textWidth(value))/letterWidth) - 2
		title, color, weight := label(mutedInk, shortened(name, room), left, y, "start"), mutedInk, 1.25
		if at.Item == "" {
			title.Ink, title.Bold, weight = textInk, true, 2.5
			color, _ = lossLook(l)
		}
		shapes := []shape{title, small(value, right, y, "end"), line(ruleInk, 1, left, mid, right, mid)}
		for _, tick := range x.ticks() {
			shapes = append(shapes, line(ruleInk, 1, x.at(tick), mid-3, x.at(tick), mid+3))
		}
		if l.LossRate != nil {
			lo, hi, rate := x.at(l.ClopperPearson.Lo()), x.at(l.ClopperPearson.Hi()), x.at(*l.LossRate)
			shapes = append(shapes, line(color, weight, lo, mid, hi, mid),
				line(color, 2*weight+1, rate, mid, x.at(*l.LossRateMax), mid), dot(color, rate, mid, weight+2))
			if limit != nil {
				gate := x.at(*limit)
				anchor := []string{"start", "middle", "end"}[oneIf(gate > left+25)+oneIf(gate > right-25)]
				shapes = append(shapes, line(textInk, 1.5, gate, mid-7, gate, mid+8),
					small("gate "+level(*limit), gate, mid+16, anchor))
				y += 19
			}
		}
		f.link(name+": "+value+" "+Interval(l.ClopperPearson), loss.Trials, shapes...)
		y += rowHeight
	}
	for _, e := range edges {
		row(e.Edge, e.Loss, Filter{Edge: e.Edge}, maxLoss(e))
		for _, it := range e.Items {
			row(it.Item, itemLoss(it), Filter{Edge: e.Edge, Item: it.Item}, nil)
		}
		y += 10
	}
	for _, tick := range x.ticks() {
		f.draw(small(level(tick), x.at(tick), y-12, "middle"))
	}
	f.Height = y
	if slices.ContainsFunc(edges, func(e profiler.EdgeReport) bool { return e.Undecided > 0 }) {
		f.Caption += " A thick stretch is the undecided."
	}
	return f
}

func maxLoss(e profiler.EdgeReport) *float64 {
	if e.Gate == nil {
		return nil
	}
	return e.Gate.MaxLoss
}

// scatter plots loss against detection. Points are numbered, since names would collide.
func scatter(r *profiler.Report) figure {
	const left, right, top, bottom = 42.0, figureWidth - 18.0, 28.0, 218.0
	f := figure{Name: "loss-and-detection", Title: "Loss against detection", Width: figureWidth}
	f.Caption = "Detection is how often an agent noticed when fumble took an item out on purpose. Lines are Clopper-Pearson and bootstrap intervals."
	edges := slices.DeleteFunc(slices.Clone(r.Edges), func(e profiler.EdgeReport) bool {
		return e.LossRate == nil || e.Detection == nil || e.Detection.Share == nil
	})
	if len(edges) == 0 {
		return f
	}
	most := 0.0
	for _, e := range edges {
		most = max(most, e.ClopperPearson.Hi())
	}
	x, y := newAxis(left, right, most), newAxis(bottom, top, 1)
	for _, tick := range y.ticks() {
		f.draw(line(ruleInk, 1, left, y.at(tick), right, y.at(tick)), small(level(tick), left-9, y.at(tick), "end"))
	}
	for _, tick := range x.ticks() {
		f.draw(line(ruleInk, 1, x.at(tick), bottom, x.at(tick), bottom+4),
			small(level(tick), x.at(tick), bottom+15, "middle"))
	}
	f.draw(small("detection share", 3, top-19, "start"), small("loss rate", left-6, bottom+32, "start"),
		small("top right: loses, and catches it", right, top-19, "end"),
		small("bottom right: loses, and ships it", right, bottom+32, "end"))
	for _, e := range edges {
		color, _ := lossLook(e.Loss)
		across, up := x.at(*e.LossRate), y.at(*e.Detection.Share)
		f.draw(line(color, 1.5, x.at(e.ClopperPearson.Lo()), up, x.at(e.ClopperPearson.Hi()), up),
			line(color, 1.5, across, y.at(e.Detection.Interval.Lo()), across, y.at(e.Detection.Interval.Hi())))
	}
	f.Height = bottom + 56
	for i, e := range edges {
		color, _ := lossLook(e.Loss)
		number := func(x, y float64) []shape {
			digits := small(fmt.Sprint(i+1), x, y, "middle").bold()
			digits.Ink = paperInk
			return []shape{dot(color, x, y, 8), digits}
		}
		share := shareCell(e.Detection, Filter{Edge: e.Edge})
		text := fmt.Sprintf("%s: loss %s, detection %s", e.Edge, rateRange(e.LossRate, e.LossRateMax), share.Text)
		key := append(number(12, f.Height), label(textInk, shortened(e.Edge, 46), 26, f.Height, "start"))
		point := number(x.at(*e.LossRate), y.at(*e.Detection.Share))
		f.link(text, Filter{Kind: injected, Edge: e.Edge}, append(point, key...)...)
		f.Height += 20
	}
	return f
}
