package draft

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/internal/text/redact"
)

// minPassage is the fewest words that are unlikely to match an agent that these trials did not reach.
const minPassage = 4

// describe returns the agents. It returns none if the record names them and they cannot all be described.
func describe(groups []*group) []Agent {
	var agents, unnamed []Agent
	complete := true
	for _, g := range groups {
		if !g.described {
			complete = false
			continue
		}
		a := Agent{Agent: g.signs}
		a.Name = g.name
		if n := g.variants(); n > 1 && g.samples[0].Agent == "" {
			a.Comment = fmt.Sprintf("seen with %d prompts or tool sets; split it if they are different agents", n)
		}
		a.Helper = g.helps()
		if a.Helper {
			a.Comment = "a guess: a helper is never an end of an edge"
		}
		agents = append(agents, a)
		if g.samples[0].Agent == "" {
			unnamed = append(unnamed, a)
		}
	}
	if !complete {
		return unnamed
	}
	return agents
}

func (g *group) variants() int {
	seen := map[string]bool{}
	for _, s := range g.samples {
		seen[s.shape+strings.Join(s.tools, " ")] = true
	}
	return len(seen)
}

// findSigns returns the simplest description that fits all of the group's calls and none of the others'.
func (g *group) findSigns(groups []*group) (best flow.Agent, found bool) {
	var others []*sample
	for _, other := range groups {
		if other != g {
			others = append(others, other.samples...)
		}
	}
	first := g.samples[0]
	choices := []flow.Agent{{}, {Tools: []string{}}}
	for _, tool := range first.Tools {
		choices = append(choices, flow.Agent{Tools: []string{tool}})
	}
	choices = append(choices, flow.Agent{Tools: first.Tools}, flow.Agent{Model: first.Model})
	choices = append(choices, flow.Agent{Tools: first.Tools, Model: first.Model})
	// With no system prompt, the first message may be the task, which the next trial or a summary changes.
	mayBeTask := !first.hasSystem() && first.role == "" && len(first.Tools) > 0
	for _, a := range choices {
		misfit := func(s *sample) bool {
			bare := *s.Call
			bare.Context = nil
			return !fits(a, bare)
		}
		if slices.ContainsFunc(g.samples, misfit) {
			continue
		}
		rivals := slices.DeleteFunc(slices.Clone(others), misfit)
		toldApart := len(rivals) == 0 && (a.Tools != nil || a.Model != "")
		if toldApart && mayBeTask {
			return a, true
		}
		a.Prompt = g.passage(rivals)
		if !found && (a.Prompt != "" || toldApart) {
			best, found = a, true
		}
		if found && !mayBeTask {
			break
		}
	}
	return best, found
}

// passage returns the shortest start of a sentence that all of the group's prompts have, and no rival's.
// It prefers one that gives the role, and then the earliest with no number, which is least likely to change.
func (g *group) passage(rivals []*sample) string {
	rank := func(sentence string) int {
		switch {
		case roleIn([]string{sentence}) != "":
			return 0
		case !strings.ContainsFunc(sentence, unicode.IsDigit):
			return 1
		}
		return 2
	}
	ranked := make([][]string, 3)
	for _, sentence := range g.samples[0].sentences {
		r := rank(sentence)
		ranked[r] = append(ranked[r], sentence)
	}
	for _, sentence := range slices.Concat(ranked...) {
		for _, start := range starts(sentence) {
			has := func(s *sample) bool { return strings.Contains(s.prompt, start) }
			lacks := func(s *sample) bool { return !has(s) }
			if redact.Marked(start) || slices.ContainsFunc(g.samples, lacks) {
				break
			}
			if !slices.ContainsFunc(rivals, has) {
				return start
			}
		}
	}
	return ""
}

// starts lists a sentence's starts that are fit for a passage, the shortest first.
func starts(sentence string) []string {
	fields, role := strings.Fields(sentence), roleIn([]string{sentence})
	var all []string
	for n := min(minPassage, len(fields)); n <= min(len(fields), maxWords); n++ {
		start := strings.Join(fields[:n], " ")
		// "You are an agent" would match many that these trials did not reach.
		last := strings.ToLower(fields[n-1])
		trailsOff := text.Common(last) || role == "" && vague[last]
		if n < len(fields) && (roleIn([]string{start}) != role || trailsOff) {
			continue
		}
		if bare := strings.TrimRight(start, ".,;:!?"); strings.ContainsFunc(bare, unicode.IsLetter) {
			all = append(all, bare, start)
		}
	}
	return all
}
