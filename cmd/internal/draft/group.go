package draft

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/traces"
)

// A sample is a call with what is needed to tell whose it is.
type sample struct {
	*traces.Call
	earlier, later []*traces.Call // the other calls of its trial

	number int // counts the calls of all the trials
	origin

	prompt    string   // with white space collapsed, as flow compares it
	sentences []string // of the prompt
	shape     string   // the prompt without the words that have digits, so that a clock or an id makes no new agent
	roles     []string // all that the prompt gives; a template's come before the agent's own
	role      string   // the first
	tools     []string // sorted
}

// A group is the calls that seem to be one agent's.
type group struct {
	name    string
	samples []*sample
	// members are the groups that were merged into it, because their prompts and tools could not be told apart.
	members []*group

	signs     flow.Agent
	described bool // whether any were found
}

func newSample(calls []*traces.Call, i int) *sample {
	prompt := flow.Prompt(calls[i])
	s := &sample{Call: calls[i], earlier: calls[:i], later: calls[i+1:]}
	s.origin = s.findOrigin()
	if strings.TrimSpace(prompt) == s.brief {
		prompt = "" // a model wrote it, and will write another next time
	}
	if s.LacksOnlyPrompt {
		prompt = "" // the first message is the user's
	}
	s.prompt, s.sentences = collapse(prompt), sentences(prompt)
	for _, sentence := range s.sentences {
		if role := roleIn([]string{sentence}); role != "" {
			s.roles = append(s.roles, role)
		}
	}
	s.role, s.tools = roleIn(s.sentences), slices.Sorted(slices.Values(s.Tools))
	hasDigit := func(word string) bool { return strings.ContainsAny(word, "0123456789") }
	s.shape = strings.Join(slices.DeleteFunc(strings.Fields(prompt), hasDigit), " ")
	return s
}

// groupCalls returns named groups, in order of their first calls.
func groupCalls(trials []*traces.Trial) []*group {
	var groups []*group
	calls := 0
	for _, t := range trials {
		for i := range t.Calls {
			s := newSample(t.Calls, i)
			s.number, calls = calls, calls+1
			at := slices.IndexFunc(groups, func(g *group) bool { return slices.ContainsFunc(g.samples, s.sameThread) })
			if at < 0 {
				at = slices.IndexFunc(groups, s.belongs)
			}
			if at < 0 {
				at, groups = len(groups), append(groups, &group{})
			}
			groups[at].samples = append(groups[at].samples, s)
		}
	}
	for _, g := range groups {
		g.members = []*group{{samples: slices.Clone(g.samples)}}
	}
	groups = mergeAlike(groups)
	var parted []*group
	for _, g := range groups {
		g.signs, g.described = g.findSigns(groups)
		parted = append(parted, g.split()...)
	}
	slices.SortFunc(parted, func(a, b *group) int { return a.samples[0].number - b.samples[0].number })
	nameGroups(parted, trials)
	return parted
}

// sameThread leaves out the calls that a harness makes on a thread's behalf, under another role.
func (s *sample) sameThread(other *sample) bool {
	sameID := s.ThreadID() != "" && s.ThreadID() == other.ThreadID()
	return sameID && s.Agent == other.Agent && s.role == other.role && !s.hasOtherRole(other)
}

// belongs asks the group's first call about the origin, since a later one may have lost its brief.
func (s *sample) belongs(g *group) bool {
	return (s.Agent != "" || !s.conflicts(g.samples[0].origin)) && slices.ContainsFunc(g.samples, s.sameAgent)
}

// hasOtherRole lets one prompt give more roles than the other, as state that is filled in may seem to.
func (s *sample) hasOtherRole(other *sample) bool {
	n := min(len(s.roles), len(other.roles))
	return !slices.Equal(s.roles[:n], other.roles[:n])
}

func (s *sample) sameAgent(other *sample) bool {
	if s.Agent != "" || other.Agent != "" {
		return s.Agent == other.Agent
	}
	sameTools := slices.Equal(s.tools, other.tools)
	switch {
	case s.role != other.role || s.hasOtherRole(other):
		return false
	case s.continues(other):
		return s.shape == other.shape || sameTools && (s.opensLike(other) || !s.hasSystem())
	case s.header != "" && s.shape == other.shape: // a child's tools depend on its depth
		return true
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
		if _, ok := g.findSigns(groups); ok || g.samples[0].Agent != "" {
			continue
		}
		at := slices.IndexFunc(groups, func(other *group) bool {
			_, ok := g.findSigns([]*group{other})
			return other != g && !ok
		})
		if at < 0 {
			at = (i + 1) % len(groups) // no one group is in the way, but all together are
		}
		kept, dropped := min(i, at), max(i, at)
		groups[kept].samples = append(groups[kept].samples, groups[dropped].samples...)
		groups[kept].members = append(groups[kept].members, groups[dropped].members...)
		groups, i = slices.Delete(groups, dropped, dropped+1), -1
	}
	return groups
}
