package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fumbleprof/fumble/profiler"
)

// A harmed is one item on one edge, with what its loss does to the task.
type harmed struct {
	Filter
	*profiler.Harm
	repeats bool
}

// where says which handoff the twins damaged.
func (h harmed) where() string {
	if h.repeats {
		return h.Item + " on the first crossing of " + h.Edge
	}
	return h.Item + " on " + h.Edge
}

func (h harmed) evidence() Filter { return h.of(hurt).orElse(h.Hurt, h.of(injected).where(bothGraded)) }

// byHarm lists the items whose harm was measured, the worst first.
func byHarm(r *profiler.Report) (all []harmed) {
	for _, e := range r.Edges {
		for _, it := range e.Items {
			if it.Harm != nil {
				all = append(all, harmed{Filter{Edge: e.Edge, Item: it.Item}, it.Harm, e.PerTrial != nil})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b harmed) int { return cmp.Compare(orZero(b.Difference), orZero(a.Difference)) })
	return all
}

func successCell(s *profiler.Success) cell {
	if s == nil {
		return cell{}
	}
	return cell{Text: rateRange(s.Rate, s.RateMax), Under: fraction(s.Count, s.N)}
}

func successText(s *profiler.Success) string {
	if s.Rate == nil {
		return fmt.Sprint(noData, " from ", s.N)
	}
	return fmt.Sprintf("%s %s, or %s", successCell(s).Text, Interval(s.Interval), fraction(s.Count, s.N))
}

func harmSection(r *profiler.Report) section {
	if r.Success == nil {
		return section{}
	}
	s := table("Success and harm", "item", "edge", "harm", "Bonett-Price", "hurt", "helped", "hurt unnoticed", "undecided")
	rows := byHarm(r)
	for _, e := range r.Edges {
		if e.Harm != nil && len(e.Items) > 1 {
			rows = append(rows, harmed{Filter: Filter{Edge: e.Edge}, Harm: e.Harm})
		}
	}
	for _, h := range rows {
		s.row(words(cmp.Or(h.Item, "(pooled)")), words(h.Edge), words(points(h.Difference)), intervalCell(h.Interval),
			h.evidence().cell("%s", fraction(h.Hurt, h.Pairs)), h.of(helped).cell("%d", h.Helped),
			h.of(hurtUnnoticed).cell("%d", h.Unnoticed), when(h.Undecided, h.of(injected).where(notBothGraded).cell("%d", h.Undecided)))
	}
	if s.Rows != nil {
		s.note("Harm is how many points of success it costs to take the item out of that handoff.")
	}
	success := r.Success
	s.add("success", Filter{Kind: graded}.cell("%s trials", successText(success)),
		when(success.Undecided, Filter{Kind: ungraded}.cell("%d undecided", success.Undecided)))
	for _, e := range r.Edges {
		if e.SuccessWhenLost != nil && e.SuccessWhenWhole != nil {
			at := Filter{Kind: graded, Edge: e.Edge}
			s.add(e.Edge, at.where(afterLoss).cell("%s, succeeded after a natural loss", successText(e.SuccessWhenLost)),
				at.where(afterNoLoss).cell("%s, with none", successText(e.SuccessWhenWhole)))
			last := &s.Facts[len(s.Facts)-1]
			last.Cells = append(last.Cells, words(". That is an association, and need not be the cause."))
		}
	}
	return s
}

// mostHarmful names an item only if its interval clears zero, and ranks it only if it clears all others.
func mostHarmful(r *profiler.Report) []fact {
	all := slices.DeleteFunc(byHarm(r), func(h harmed) bool { return h.Interval == nil })
	if len(all) == 0 {
		return nil
	}
	top := all[0]
	if !top.Shown {
		most := slices.MaxFunc(all, func(a, b harmed) int { return cmp.Compare(a.Interval.Hi(), b.Interval.Hi()) })
		return []fact{say("Harm", "No single item's is shown, so the data cannot rank the items. Losing "+most.where()+
			" could still cost up to "+number(most.Interval.Hi())+" points of success.")}
	}
	text := fmt.Sprintf("Losing %s costs %s points of success %s.", top.where(), number(*top.Difference), Interval(top.Interval))
	var rivals []string
	for _, h := range all[1:] {
		if h.Interval.Hi() >= top.Interval.Lo() {
			rivals = append(rivals, h.where())
		}
	}
	if rivals != nil {
		text += " The data cannot rank it against " + list(rivals...) + "."
	}
	return []fact{say("Harm", text)}
}
