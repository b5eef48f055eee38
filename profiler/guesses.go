package profiler

import (
	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/score"
)

// A Guess counts one kind of the user's values on an edge, in an audit with no contract. Not every value needs to travel, so it is no loss.
type Guess struct {
	Kind string `json:"kind"`
	// Values counts each once for every handoff that came after it.
	Values  int `json:"values"`
	Arrived int `json:"arrived"`
	// Undecided counts those of the rest that the record cannot rule out.
	Undecided int `json:"undecided"`
	// Examples are the first that arrived and the first few that were not found.
	Examples []GuessExample `json:"examples"`
}

// A GuessExample is one value, with the trace that it is in.
type GuessExample struct {
	Value   string `json:"value"`
	Arrived bool   `json:"arrived"`
	Source  string `json:"source"`
}

type guessTally map[string]*Guess

func (t guessTally) add(source string, h ScoredHandoff) {
	for _, value := range h.Guesses {
		kind := value.Item.Name
		if t[kind] == nil {
			t[kind] = &Guess{Kind: kind, Examples: []GuessExample{}}
		}
		g, arrived := t[kind], value.Verdict == contract.Present
		g.Values, g.Arrived = g.Values+1, g.Arrived+oneIf(arrived)
		if value.Verdict == contract.Undecided {
			g.Undecided++
		} else {
			g.addExample(GuessExample{value.Example(), arrived, source})
		}
	}
}

func (g *Guess) addExample(e GuessExample) {
	room := map[bool]int{true: 1, false: 3}[e.Arrived]
	for _, other := range g.Examples {
		if other.Arrived == e.Arrived && other.Value == e.Value {
			return
		}
		room -= oneIf(other.Arrived == e.Arrived)
	}
	if room > 0 {
		g.Examples = append(g.Examples, e)
	}
}

func (t guessTally) report() (all []Guess) {
	for _, item := range score.Guesses {
		if g := t[item.Name]; g != nil {
			all = append(all, *g)
		}
	}
	return all
}
