package draft

import (
	"slices"

	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/traces"
)

// split parts the members that no prompt could part. Each has the group's signs and one more,
// so it wins where both match. Those with no sign of their own stay together.
func (g *group) split() (parted []*group) {
	rest := slices.Clone(g.members)
	part := func(choices func(*sample) []flow.Agent) {
		rest = slices.DeleteFunc(rest, func(m *group) bool {
			for _, signs := range choices(m.samples[0]) {
				if len(g.members) > 1 && m.aloneFits(signs, g.members) {
					parted = append(parted, &group{samples: m.samples, signs: signs, described: true})
					return true
				}
			}
			return false
		})
	}
	part(func(s *sample) []flow.Agent {
		byHeader, byTask := g.signs, g.signs
		byHeader.Header, byTask.Task = map[string]string{s.header: "*"}, s.task
		return []flow.Agent{byHeader, byTask}
	})
	// One agent's tools may vary too, so they count only between a parent and its child.
	if len(rest) > 1 && slices.ContainsFunc(g.samples, func(s *sample) bool { return s.brief != "" }) {
		part(func(s *sample) (choices []flow.Agent) {
			for _, tool := range s.Tools {
				byTool := g.signs
				byTool.Tools = append(slices.Clone(byTool.Tools), tool)
				choices = append(choices, byTool)
			}
			return choices
		})
	}
	if len(rest) == 0 {
		return parted
	}
	left := &group{signs: g.signs, described: g.described}
	for _, m := range rest {
		left.samples = append(left.samples, m.samples...)
	}
	return append(parted, left)
}

// aloneFits reports whether the signs fit all of the group's calls, and none of the others'.
func (g *group) aloneFits(signs flow.Agent, groups []*group) bool {
	return !slices.ContainsFunc(groups, func(other *group) bool {
		return slices.ContainsFunc(other.samples, func(s *sample) bool { return fits(signs, *s.Call) != (other == g) })
	})
}

func fits(signs flow.Agent, call traces.Call) bool {
	call.Agent, signs.Name = "", "?" // or a name would settle it
	return len(flow.Agents{signs}.Matching(&call)) == 1
}
