package report

import (
	"slices"

	"github.com/fumbleprof/fumble/profiler"
)

// guessSection shows how many of the user's values arrived on each edge, where there is no contract.
func guessSection(r *profiler.Report) section {
	s := table("What the user gave, and whether it arrived", "edge", "values", "arrived", "for example")
	undecided := 0
	for _, e := range r.Edges {
		for _, g := range e.Guesses {
			arrived := words(fraction(g.Arrived, g.Values))
			if g.Arrived < g.Values {
				arrived.Tone = strong
			}
			s.row(words(e.Edge), words(g.Kind), arrived, cell{Text: guessExamples(g), Tone: prose})
			undecided += g.Undecided
		}
	}
	if s.empty() {
		return s
	}
	s.note("These are guesses at a contract, and no loss rates: not every value needs to travel. Each counts once for every handoff after it.")
	if undecided > 0 {
		s.note("Of those not found, %d may be in what the record lacks.", undecided)
	}
	return s
}

func guessExamples(g profiler.Guess) string {
	var lacking []string
	for _, e := range g.Examples {
		if !e.Arrived {
			lacking = append(lacking, e.Value)
		}
	}
	if lacking != nil {
		return "not found: " + list(lacking...)
	}
	return g.Examples[slices.IndexFunc(g.Examples, func(e profiler.GuessExample) bool { return e.Arrived })].Value
}
