package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/fumbleprof/fumble/profiler"
)

// graph stacks the agents in the order that work reaches them. An edge to the next agent runs straight
// down, one that skips ahead takes a lane on the right, and one that goes back takes a lane on the left.
func graph(r *profiler.Report) figure {
	const rowHeight, nodeHeight, longestName = 92.0, 36.0, 24
	f := figure{Name: "workflow", Title: "The workflow", Caption: "Each edge shows its loss rate."}
	agents := inOrder(r.Edges)
	if len(agents) == 0 {
		return f
	}
	half, lane := 44.0, 0.0
	for _, name := range agents {
		half = max(half, textWidth(shortened(name, longestName))/2+14)
	}
	for _, e := range r.Edges {
		lane = max(lane, textWidth(graphLabel(e))/2+18)
	}
	routes, lanes := route(r.Edges, agents)
	f.Width = max(figureWidth, 2*half+lane*float64(lanes[-1]+lanes[1]+2))
	centre := (f.Width + lane*float64(lanes[-1]-lanes[1])) / 2
	middle := func(row int) float64 { return 16 + nodeHeight/2 + rowHeight*float64(row) }
	for row, name := range agents {
		f.link(name, Filter{}, box(boxInk, centre, middle(row), 2*half, nodeHeight),
			label(textInk, shortened(name, longestName), centre, middle(row), "middle").bold())
	}
	var labels []figureMark
	for _, way := range routes {
		color, weight := lossLook(way.edge.Loss)
		x, from, to, side := centre, middle(way.from)+nodeHeight/2, middle(way.to)-nodeHeight/2, float64(way.side)
		stroke, head := line(color, weight, x, from, x, to-8), path(color, 0, "M%.1f %.1fl-5.5 -10h11z", x, to)
		y := (from+to)/2 - 4
		if way.side != 0 {
			// Each of the first three lanes meets an agent at a height of its own.
			port := 11 * float64(2-min(way.lane, 3))
			wall, down := centre+side*half, math.Copysign(1, float64(way.to-way.from)-0.5)
			x, from, to = wall+side*lane*float64(way.lane), middle(way.from)+port*down, middle(way.to)-port*down
			const bend = "M%.1f %.1fH%.1fQ%.1[4]f %.1[2]f %.1[4]f %.1[5]fV%.1[6]fQ%.1[4]f %.1[7]f %.1[3]f %.1[7]fH%.1[8]f"
			stroke = path(color, weight, bend, wall, from, x-8*side, x, from+8*down, to-8*down, to, wall+8*side)
			head, y = path(color, 0, "M%.1f %.1fl%g -5.5v11z", wall, to, 10*side), from+down*rowHeight/3
			if way.from == way.to {
				x, y = wall+side*24, middle(way.from)
				stroke = path(color, weight, "M%.1f %.1fh%gv22h%g", wall, y-11, 24*side, -16*side)
				head, y = path(color, 0, "M%.1f %.1fl%g -5.5v11z", wall, y+11, 10*side), y-24
			}
		}
		stroke.Dashed = way.edge.LossRate == nil
		f.draw(stroke, head)
		text, trials := graphLabel(way.edge), Filter{Edge: way.edge.Edge}.or(way.edge.Lost, Lost, crossed)
		rate, backing := label(color, text, x, y, "middle"), box(paperInk, x, y, textWidth(text)+6, 17)
		rate.Bold = way.edge.LossRate != nil
		labels = append(labels, figureMark{way.edge.Edge + ": " + text, trials, []shape{backing, rate}})
	}
	f.Marks, f.Height = append(f.Marks, labels...), middle(len(agents)-1)+nodeHeight/2+14
	if !slices.ContainsFunc(r.Edges, hasContract) {
		f.Caption = "Each edge shows how many handoffs crossed it."
		return f
	}
	if slices.ContainsFunc(r.Edges, func(e profiler.EdgeReport) bool { return e.LossRate == nil }) {
		f.Caption += " A dashed one has no contract, or no data."
	}
	for step, name := range lossSteps {
		x, y := (f.Width-figureWidth)/2+[]float64{4, 93, 179, 251}[step], f.Height+16
		f.draw(line(lossInks[step], stepWeight(step), x, y, x+14, y), small(name, x+20, y, "start"))
	}
	f.Height += 30
	return f
}

func graphLabel(e profiler.EdgeReport) string {
	if !hasContract(e) {
		return counted(e.Handoffs, "seen")
	}
	return rateRange(e.LossRate, e.LossRateMax)
}

// inOrder lists agents so that few edges go back: next is one whose senders are all placed,
// or else one that a placed agent sends to.
func inOrder(edges []profiler.EdgeReport) (order []string) {
	var left []string
	for _, e := range edges {
		for _, name := range []string{e.From, e.To} {
			if !slices.Contains(left, name) {
				left = append(left, name)
			}
		}
	}
	for len(left) > 0 {
		waiting, reached, sends := map[string]int{}, map[string]int{}, map[string]int{}
		for _, e := range edges {
			sends[e.From]++
			if slices.Contains(order, e.From) {
				reached[e.To] = max(reached[e.To], 1+slices.Index(order, e.From))
			} else if e.From != e.To {
				waiting[e.To] = 1
			}
		}
		next := slices.MinFunc(left, func(a, b string) int {
			return cmp.Or(waiting[a]-waiting[b], reached[b]-reached[a], sends[b]-sends[a])
		})
		order, left = append(order, next), slices.DeleteFunc(left, func(name string) bool { return name == next })
	}
	return order
}

// A way is the course of an edge between two rows. Its side is -1, 0 or 1, and its lane counts from 1.
type way struct {
	edge                 profiler.EdgeReport
	from, to, side, lane int
}

// route gives short edges the inner lanes. It also returns how many lanes each side has.
func route(edges []profiler.EdgeReport, agents []string) (ways []way, lanes map[int]int) {
	for _, e := range edges {
		w := way{edge: e, from: slices.Index(agents, e.From), to: slices.Index(agents, e.To)}
		w.side = cmp.Compare(w.to, w.from+1)
		ways = append(ways, w)
	}
	slices.SortStableFunc(ways, func(a, b way) int { return (a.to-a.from)*a.side - (b.to-b.from)*b.side })
	lanes = map[int]int{}
	for i := range ways {
		w := &ways[i]
		for w.lane = 1; w.side != 0 && slices.ContainsFunc(ways[:i], w.meets); {
			w.lane++
		}
		lanes[w.side] = max(lanes[w.side], w.lane)
	}
	return ways, lanes
}

func (w *way) meets(other way) bool {
	overlap := min(w.from, w.to) <= max(other.from, other.to) && min(other.from, other.to) <= max(w.from, w.to)
	return overlap && w.side == other.side && w.lane == other.lane
}
