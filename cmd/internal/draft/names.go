package draft

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

var (
	introduction = lazy.Regexp(`(?i)^\W*` + anyOf("introduction") + `\s+((?:the|an?)\s+|["'])?["']?([\pL\pN_ -]+)`)
	describes    = lazy.Regexp(`^` + anyOf("describing") + `$`)
	vague        = words.Set("vague")
	toolVerb     = lazy.Regexp(`(?i)^` + anyOf("tool-verb") + `_`)
	helperRole   = lazy.Regexp(anyOf("helper"))
	selectorTask = lazy.Regexp(`(?i)(?:select|choose|pick) the next (?:role|speaker|agent)`)
)

// roleIn returns the first role that a sentence gives, such as "builder" from "You are the builder."
func roleIn(sentences []string) string {
	for _, sentence := range sentences {
		found := introduction().FindStringSubmatch(sentence)
		if found == nil {
			continue
		}
		var role []string
		mayEnd := found[1] == "" // with no article, there may be no role at all
		for _, written := range strings.Fields(found[2]) {
			word, isClause := strings.ToLower(written), mayEnd && describes().MatchString(written)
			mayEnd = vague[word] && len(role) > 0
			if text.Common(word) && len(word) > 1 || word == "not" || isClause {
				break
			}
			if !vague[word] {
				role = append(role, word)
			}
		}
		if len(role) > 0 {
			return identifier(role[max(0, len(role)-3):]...)
		}
	}
	return ""
}

// nameGroups prefers the workflow's own names, since the tracker looks for them in tool calls.
func nameGroups(groups []*group, trials []*traces.Trial) {
	taken := map[string]bool{}
	for _, g := range groups {
		g.name = g.samples[0].Agent
		taken[g.name] = true
	}
	for _, g := range groups {
		if s := g.samples[0]; g.name == "" {
			transfer, tool := s.summonedAs()
			given := cmp.Or(s.tappedAs(trials), transfer, s.signedAs(), s.kind, s.taskRole)
			g.name = unique(cmp.Or(given, g.ownRole(groups), g.place(groups), tool, g.guess()), taken)
		}
	}
}

// ownRole returns the first role in the group's prompt that is not a template's, which others have too.
func (g *group) ownRole(groups []*group) string {
	for i, role := range g.samples[0].roles {
		shares := func(other *group) bool {
			roles := other.samples[0].roles
			return other != g && i < len(roles) && roles[i] == role
		}
		if !slices.ContainsFunc(groups, shares) {
			return role
		}
	}
	return ""
}

// place names a group after what it does in a harness, or else after a role that it shares.
func (g *group) place(groups []*group) string {
	isChild := func(g *group) bool { return g.samples[0].origin != origin{} }
	switch s := g.samples[0]; {
	case s.header != "":
		return "subagent"
	case g.doesChore():
		return "helper"
	case !isChild(g) && slices.ContainsFunc(groups, isChild):
		return "lead"
	default:
		return s.role
	}
}

// summonedAs returns the name in the tool call that came just before, if that was the only one.
func (s *sample) summonedAs() (transfer, tool string) {
	if len(s.earlier) == 0 {
		return "", ""
	}
	made := flow.ToolCalls(s.earlier[len(s.earlier)-1].Output)
	if len(made) != 1 {
		return "", ""
	}
	name := identifier(toolVerb().ReplaceAllString(made[0].Tool, ""))
	namedInArguments := name == "agent" || flow.IsTransfer(name)
	servesTransfer := s.selects() || helperRole().MatchString(s.role)
	switch {
	case namedInArguments, servesTransfer:
		return "", ""
	case flow.IsTransfer(made[0].Tool):
		return name, ""
	}
	return "", name
}

// signedAs returns the author that a later history gives for the call's reply.
func (s *sample) signedAs() string {
	for _, call := range s.later {
		for _, m := range call.Context {
			isCopy := func(reply traces.Message) bool {
				return reply.Text() != "" && reply.Text() == m.Text() && reply.Parts[0].CallID == m.Parts[0].CallID
			}
			if m.Name != "" && m.Role != traces.Tool && slices.ContainsFunc(s.Output, isCopy) {
				return identifier(m.Name)
			}
		}
	}
	return ""
}

// tappedAs returns the name that a tap gives the caller, so that one edge is not drafted under two names.
func (s *sample) tappedAs(trials []*traces.Trial) string {
	for _, t := range trials {
		if !slices.Contains(t.Calls, s.Call) {
			continue
		}
		for _, h := range t.Handoffs {
			next := slices.IndexFunc(t.Calls, func(c *traces.Call) bool { return c.Start.After(h.At) })
			followsTap := next >= 0 && t.Calls[next] == s.Call
			switch {
			case strings.Contains(s.role, identifier(h.From)) && next != 0 && s.Start.Before(h.At):
				return h.From
			case followsTap && (s.role == "" || strings.Contains(s.role, identifier(h.To))):
				return h.To
			case s.role == "" && len(s.earlier) == 0 && s.Start.Before(h.At):
				return h.From
			}
		}
	}
	return ""
}

// selects reports whether the call only picks who speaks next.
func (s *sample) selects() bool { return len(s.Tools) == 0 && selectorTask().MatchString(s.prompt) }

func (g *group) guess() string {
	if g.samples[0].selects() {
		return "selector"
	}
	return "agent"
}
