package report

import (
	"github.com/fumbleprof/fumble/profiler"
)

// guessSection shows how many of the user's values arrived on each edge, where there is no contract.
func guessSection(r *profiler.Report) section {
	s := table("What the user gave, and whether it arrived", "edge", "values", "arrived", "for example")
	for _, e := range r.Edges {
		for _, g := range e.Guesses {
			arrived := words(fraction(g.Arrived, g.Values) + aside(counted(g.Undecided, "undecided")))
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
	if lacking == nil && len(g.Examples) > 0 {
		return g.Examples[0].Value
	}
	return when(len(lacking), words("not found: "+list(lacking...))).Text
}
