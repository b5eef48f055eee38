package report

import (
	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/profiler"
)

// guessSection shows how many of the user's values arrived on each edge, where there is no contract.
func guessSection(r *profiler.Report) section {
	s := table("What the user gave, and whether it arrived", "edge", "values", "arrived", "for example")
	for _, e := range r.Edges {
		for _, g := range e.Guesses {
			arrived := Filter{Kind: guessed, Edge: e.Edge, Item: g.Kind}.cell("%s", fraction(g.Arrived, g.Values)+aside(counted(g.Undecided, "undecided")))
			if g.Arrived+g.Undecided < g.Values {
				arrived.Tone = strong
			}
			s.row(words(e.Edge), words(g.Kind), arrived, cell{Text: guessExamples(g), Tone: prose})
		}
	}
	if s.empty() {
		return s
	}
	s.note("These are guesses at a contract, and no loss rates: not every value needs to travel. Each counts once for every handoff after it.")
	return s
}

func guessExamples(g profiler.Guess) string {
	var lacking []string
	for _, e := range g.Examples {
		if !e.Arrived {
			lacking = append(lacking, e.Value)
		}
	}
	switch {
	case lacking != nil:
		return "not found: " + list(lacking...)
	case len(g.Examples) > 0:
		return g.Examples[0].Value
	}
	return ""
}

// guessedItems gathers a handoff's guesses by kind, as if each kind were an item with `every`.
func guessedItems(h profiler.ScoredHandoff) (items []profiler.ScoredItem) {
	for _, value := range h.Guesses {
		if len(items) == 0 || items[len(items)-1].Item.Name != value.Item.Name {
			items = append(items, profiler.ScoredItem{Item: value.Item})
		}
		it := &items[len(items)-1]
		it.Values, it.Verdict = append(it.Values, value), it.Verdict.Worse(value.Verdict)
	}
	return items
}

// Not every value needs to travel, so one that did not is no fault.
var guessCells = map[contract.Verdict]cell{
	contract.Present:   {Text: "arrived", Tone: good},
	contract.Missing:   {Text: "not found", Tone: doubt},
	contract.Undecided: {Text: "undecided", Tone: doubt},
}

func guessFact(it profiler.ScoredItem) fact {
	f := fact{Label: "the user's " + it.Item.Name}
	for _, verdict := range []contract.Verdict{contract.Missing, contract.Undecided, contract.Present} {
		var values []string
		for _, value := range it.Values {
			if value.Verdict == verdict {
				values = append(values, value.Example())
			}
		}
		if values != nil {
			f.Cells = append(f.Cells, guessCells[verdict], words(": "+list(values...)+". "))
		}
	}
	return f
}
