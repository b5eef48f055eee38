package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

// An entry says which figures count an exhibit. The exhibit costs more, so it is made only if wanted.
type entry struct {
	// id names it among all those of its variant: "55.2" is the second handoff of trial 55.
	id      string
	edge    traces.Edge
	chosen  bool
	hits    hits
	exhibit func() exhibit
}

// A hit is a filter that picks an entry, by the rules that the report counts by.
type hit struct {
	Filter
	// tag is the heading that the entry is listed under, and n is what it adds to the figure.
	tag cell
	n   int
}

type hits []hit

// add counts the entry once, however often it is called.
func (h *hits) add(when bool, f Filter, tag cell) {
	if when && !slices.ContainsFunc(*h, func(other hit) bool { return other.Filter == f }) {
		*h = append(*h, hit{f, tag, 1})
	}
}

// count is for a figure that counts items or values, of which an entry can have several.
func (h *hits) count(f Filter, tag cell) {
	if i := slices.IndexFunc(*h, func(other hit) bool { return other.Filter == f }); i >= 0 {
		(*h)[i].n++
	}
	h.add(true, f, tag)
}

func entryID(s *profiler.Scored, name any) string { return fmt.Sprint(s.Trial.Number, ".", name) }

// entries lists a trial's evidence: its handoffs in order, then the trial as a whole, its twin and its guarded run.
func entries(s *profiler.Scored) []entry {
	var all []entry
	add := func(name any, edge traces.Edge, chosen bool, h hits, build func() exhibit) {
		all = append(all, entry{entryID(s, name), edge, chosen, h, func() exhibit {
			e := build()
			e.Trial, e.Case = s.Trial.Number, cmp.Or(s.Trial.Case, s.Trial.Source)
			e.Variant = s.Trial.Variant
			return e
		}})
	}
	lossy, hop := map[traces.Edge]bool{}, 0
	for i, h := range s.Handoffs {
		picked, isLost := handoffHits(h), h.Verdict == contract.Missing
		picked.add(isLost && !lossy[h.Edge], Filter{Kind: Lost, Edge: h.String(), Where: firstInTrial}, lossTag(h.Verdict, h.Items...))
		lossy[h.Edge] = lossy[h.Edge] || isLost
		var survival []fact
		if h.Via == traces.ViaEpisode {
			hop++
			survival = picked.addSurvival(s, h, hop)
		}
		add(i+1, h.Edge, h.Chosen, picked, func() exhibit { return handoffExhibit(s, i, survival) })
	}
	for _, g := range s.Guarding {
		if !g.Guarded {
			all[g.Handoff.Number-1].hits.addUnguarded(g)
		}
	}
	for _, t := range trialEntries(s) {
		add(t.id, traces.Edge{}, true, t.hits, t.exhibit)
	}
	if s.Twin != nil {
		add("twin", s.Twin.Trial.Injection.Edge, true, twinHits(s), func() exhibit { return twinExhibit(s) })
	}
	for _, g := range s.Guarding {
		if g.Guarded {
			add(fmt.Sprint("guarded-", g.Handoff.Number), g.Edge, true, guardHits(g), func() exhibit { return guardExhibit(g) })
		}
	}
	return all
}

func handoffHits(h profiler.ScoredHandoff) (all hits) {
	edge, tag := Filter{Edge: h.String()}, lossTag(h.Verdict, h.Items...)
	all.add(!h.Exempt, edge.of(crossed), tag)
	all.add(h.Exempt, edge.of(notRequired), tag)
	nobodyAsked := h.Verdict == contract.Missing
	for _, it := range h.Items {
		item, own := Filter{Edge: edge.Edge, Item: it.Item.Name}, lossTag(it.Verdict, it)
		missing := it.Verdict == contract.Missing
		for _, at := range []hit{{Filter: edge, tag: tag}, {Filter: item, tag: own}} {
			all.add(true, at.of(crossed), at.tag)
			all.add(missing, at.of(Lost), at.tag)
			all.add(it.Cause == profiler.Transit || it.Cause == profiler.Withheld, at.of(ownLoss), at.tag)
			all.add(missing && !it.Inherited, at.of(firstLost), at.tag)
			all.add(it.Late, at.of(late), at.tag)
			all.add(it.NotCarried, at.of(notCarried), at.tag)
			if it.Cause != "" {
				all.count(at.of(string(it.Cause)), own)
			}
		}
		all.add(it.DroppedAt != "", item.of(string(profiler.Upstream)).where(droppedOn(it.DroppedAt)), own)
		all.add(it.Verdict == contract.Undecided, item.of(Undecided), own)
		all.add(missing && it.Noticed == contract.Missing, item.of(unnoticed), own)
		nobodyAsked = nobodyAsked && (!missing || it.Noticed == contract.Missing)
	}
	all.add(h.Verdict == contract.Undecided, edge.of(Undecided), tag)
	all.add(nobodyAsked, edge.of(unnoticed), tag)
	for _, it := range guessedItems(h) {
		all = append(all, hit{Filter{Kind: guessed, Edge: edge.Edge, Item: it.Item.Name}, guessCells[it.Verdict], len(it.Values)})
	}
	return all
}

// lossTag is the verdict, or for a loss its causes.
func lossTag(verdict contract.Verdict, items ...profiler.ScoredItem) cell {
	var why []string
	for _, cause := range causes {
		if slices.ContainsFunc(items, func(it profiler.ScoredItem) bool { return it.Cause == cause }) {
			why = append(why, causeWords(cause))
		}
	}
	tag := verdictCells[verdict]
	tag.Text = cmp.Or(list(why...), tag.Text)
	return tag
}

// addSurvival also returns a fact on each item that the hop follows, and that its edge does not require.
func (h *hits) addSurvival(s *profiler.Scored, handoff profiler.ScoredHandoff, hop int) (facts []fact) {
	for at, verdict := range s.Survival {
		if at.Hop != hop {
			continue
		}
		h.add(true, Filter{Kind: crossed, Edge: handoff.String(), Item: at.Item, Where: atHop(hop)}, itemCells[verdict])
		if !slices.ContainsFunc(handoff.Items, func(it profiler.ScoredItem) bool { return it.Item.Name == at.Item }) {
			facts = append(facts, fact{Label: at.Item, Cells: []cell{itemCells[verdict], words(" (not required on this edge)")}})
		}
	}
	slices.SortFunc(facts, func(a, b fact) int { return cmp.Compare(a.Label, b.Label) })
	return facts
}

func twinHits(s *profiler.Scored) (all hits) {
	twin, fault, tag := s.Twin, s.Twin.Trial.Injection, outcomeCell(s.Twin.Outcome)
	with, without := s.Success.Verdict, twin.Success.Verdict
	isUngraded := with == contract.Undecided || without == contract.Undecided
	for _, at := range []Filter{{Edge: fault.Edge.String()}, {Edge: fault.Edge.String(), Item: fault.Item}} {
		if twin.Void != "" {
			all.add(true, at.of(void), tag)
			continue
		}
		outcome := at.of(kindOf(twin.Outcome))
		all.add(true, at.of(injected), tag)
		all.add(true, outcome, tag)
		all.add(twin.Control == contract.Present, at.of(falseAlarm), tag)
		all.add(s.Hurt(), at.of(hurt), tag)
		all.add(s.Hurt() && twin.Outcome != profiler.Noticed && twin.Outcome != profiler.Undecided, at.of(hurtUnnoticed), tag)
		all.add(with == contract.Missing && without == contract.Present, at.of(helped), tag)
		all.add(with != "" && !isUngraded, at.of(injected).where(bothGraded), taskCells[without])
		all.add(with != "" && isUngraded, at.of(injected).where(notBothGraded), tag)
		if at.Item == "" {
			all.add(twin.Control == contract.Undecided, at.of(injected).where(mayBeFalseAlarm), tag)
			all.add(twin.Outcome == profiler.Noticed, outcome.where(byAgent(twin.Agent)), tag)
			all.add(twin.Outcome == profiler.Noticed && twin.Hops >= 0, outcome.where(noticedAt(twin.Hops)), tag)
			all.add(twin.Outcome == profiler.Invented, outcome.where(valueThat(twin.Travelled)), tag)
		}
	}
	return all
}
