package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/stats"
)

// A suspect is an edge with loss that it did not inherit.
type suspect struct {
	profiler.EdgeReport
	// stake is what a repair would save: lossy handoffs or, if weighed, failed tasks.
	stake   float64
	within  stats.Interval
	weighed bool
}

// suspects puts first the edge whose repair would save most.
func suspects(edges []profiler.EdgeReport) (all []suspect) {
	for _, e := range edges {
		if first := e.FirstLost; first != nil && first.Lost > 0 {
			n := float64(first.Handoffs)
			all = append(all, suspect{EdgeReport: e, stake: float64(first.Lost), within: stats.Interval{n * first.ClopperPearson.Lo(), n * first.ClopperPearson.Hi()}})
		}
	}
	// Where no harm is shown, the weights would be noise. Where one is unknown, its edge would be let off.
	var lost []profiler.ItemReport
	for _, s := range all {
		lost = append(lost, s.lostItems()...)
	}
	isUnknown := func(it profiler.ItemReport) bool { return it.Harm == nil || it.Harm.Interval == nil }
	if !slices.ContainsFunc(lost, isUnknown) && slices.ContainsFunc(lost, func(it profiler.ItemReport) bool { return it.Harm.Shown }) {
		for i := range all {
			all[i].weigh()
		}
	}
	slices.SortStableFunc(all, func(a, b suspect) int { return cmp.Compare(b.stake, a.stake) })
	return all
}

// lostItems lists the items that were first lost here, the commonest first.
func (s *suspect) lostItems() []profiler.ItemReport {
	items := slices.DeleteFunc(slices.Clone(s.Items), func(it profiler.ItemReport) bool { return it.FirstLost == 0 })
	slices.SortStableFunc(items, func(a, b profiler.ItemReport) int { return b.FirstLost - a.FirstLost })
	return items
}

// weigh multiplies the stake by the chance that one such loss fails the task.
func (s *suspect) weigh() {
	chance := func(harm func(*profiler.Harm) float64) (sum float64) {
		for _, it := range s.lostItems() {
			sum += float64(it.FirstLost) * max(harm(it.Harm), 0)
		}
		return min(sum/float64(s.FirstLost.Lost), 1)
	}
	s.stake *= chance(func(h *profiler.Harm) float64 { return orZero(h.Difference) })
	s.within[0] *= chance(func(h *profiler.Harm) float64 { return h.Interval.Lo() })
	s.within[1] *= chance(func(h *profiler.Harm) float64 { return h.Interval.Hi() })
	s.weighed = true
}

// ranking says whether the first suspect is shown to be worse than the others.
func ranking(r *profiler.Report, all []suspect) (text string) {
	if len(all) == 1 {
		return ""
	}
	if all[0].weighed {
		text = " Each edge's loss is weighed by its harm to the task."
	} else if r.Success != nil {
		text = " Edges are ranked by loss alone, as too little is known of its harm."
	}
	var rivals []string
	for _, s := range all[1:] {
		if s.within.Hi() >= all[0].within.Lo() {
			rivals = append(rivals, fmt.Sprintf("%s (%d first lost there)", s.Edge, s.FirstLost.Lost))
		}
	}
	if rivals != nil {
		return text + " These trials are too few to show that it is worse than " + list(rivals...) + "."
	}
	for _, e := range contracted(r) {
		isUnranked := e.FirstLost.Lost == 0 && e.Undecided > 0 // a suspect's interval has its undecided
		if e.Edge != all[0].Edge && (isUnranked || e.Unaccounted > 0) {
			return text + " The record cannot tell whether " + e.Edge + " is worse."
		}
	}
	return text + " It is clearly the worst edge."
}

// sources counts, for each earlier edge, the fewest handoffs on which e inherited a loss from it.
func sources(e profiler.EdgeReport) map[string]int {
	counts := map[string]int{}
	for _, it := range e.Items {
		for edge, n := range it.DroppedAt {
			counts[edge] = max(counts[edge], n)
		}
	}
	return counts
}

// unmeasuredSource returns the edge outside the report that dropped most, and the edge that shows it.
func unmeasuredSource(measured []profiler.EdgeReport) (source string, heir profiler.EdgeReport, most int) {
	for _, e := range measured {
		counts := sources(e)
		for _, edge := range byCount(counts) {
			isMeasured := slices.ContainsFunc(measured, func(other profiler.EdgeReport) bool { return other.Edge == edge })
			if !isMeasured && counts[edge] > most {
				source, heir, most = edge, e, counts[edge]
			}
		}
	}
	return source, heir, most
}
