package draft

import (
	"slices"
	"strings"
	"unicode"

	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/traces"
)

// A sample is a call with what is needed to tell whose it is.
type sample struct {
	*traces.Call
	earlier, later []*traces.Call // the other calls of its trial

	prompt    string   // with white space collapsed, as flow compares it
	sentences []string // of the prompt
	shape     string   // the prompt without its digits, so that a clock in it makes no new agent
	role      string
	tools     []string // sorted
}

// A group is the calls that seem to be one agent's.
type group struct {
	name    string
	samples []*sample
}

func newSample(calls []*traces.Call, i int) *sample {
	prompt := flow.Prompt(calls[i])
	s := &sample{Call: calls[i], earlier: calls[:i], later: calls[i+1:]}
	s.prompt, s.sentences = collapse(prompt), sentences(prompt)
	s.role, s.tools = roleIn(s.sentences), slices.Sorted(slices.Values(s.Tools))
	s.shape = strings.Join(strings.FieldsFunc(s.prompt, unicode.IsDigit), "0")
	return s
}

// groupCalls returns named groups, in order of their first calls.
func groupCalls(trials []*traces.Trial) []*group {
	var groups []*group
	for _, t := range trials {
		for i := range t.Calls {
			s := newSample(t.Calls, i)
			at := slices.IndexFunc(groups, func(g *group) bool { return slices.ContainsFunc(g.samples, s.sameAgent) })
			if at < 0 {
				at, groups = len(groups), append(groups, &group{})
			}
			groups[at].samples = append(groups[at].samples, s)
		}
	}
	groups = mergeAlike(groups)
	nameGroups(groups, trials)
	return groups
}

func (s *sample) sameAgent(other *sample) bool {
	if s.Agent != "" || other.Agent != "" {
		return s.Agent == other.Agent
	}
	sameTools := slices.Equal(s.tools, other.tools)
	switch {
	case s.role != other.role:
		return false
	case s.continues(other):
		return s.shape == other.shape || sameTools && s.opensLike(other)
	case !sameTools || s.Model != other.Model:
		return false
	}
	// The rest of a prompt may be the task, or state that the framework fills in.
	holdsTask := !s.hasSystem() || s.selects() && other.selects()
	sameOpening := holdsTask && s.opensLike(other)
	return s.shape == other.shape || s.role != "" || sameOpening
}

func (s *sample) opensLike(other *sample) bool {
	return len(s.sentences) > 0 && len(other.sentences) > 0 && s.sentences[0] == other.sentences[0]
}

func (s *sample) hasSystem() bool {
	return slices.ContainsFunc(s.Context, func(m traces.Message) bool { return m.Role == traces.System })
}

// continues reports whether the call ends with the result of a tool that earlier used for itself.
func (s *sample) continues(earlier *sample) bool {
	return len(s.Context) > 0 && slices.ContainsFunc(flow.ToolCalls(earlier.Output), func(made traces.Part) bool {
		answers := func(p traces.Part) bool { return p.Kind == traces.ToolResult && p.CallID == made.CallID }
		ownUse := made.CallID != "" && !flow.IsTransfer(made.Tool)
		return ownUse && slices.ContainsFunc(s.Context[len(s.Context)-1].Parts, answers)
	})
}

// mergeAlike joins groups until each can be told from the rest, since a call that two agents match is nobody's.
func mergeAlike(groups []*group) []*group {
	for i := 0; i < len(groups) && len(groups) > 1; i++ {
		g := groups[i]
		if _, ok := g.signs(groups); ok || g.samples[0].Agent != "" {
			continue
		}
		at := slices.IndexFunc(groups, func(other *group) bool {
			_, ok := g.signs([]*group{other})
			return other != g && !ok
		})
		if at < 0 {
			at = (i + 1) % len(groups) // no one group is in the way, but all together are
		}
		kept, dropped := min(i, at), max(i, at)
		groups[kept].samples = append(groups[kept].samples, groups[dropped].samples...)
		groups, i = slices.Delete(groups, dropped, dropped+1), -1
	}
	return groups
}
