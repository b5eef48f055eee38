package draft

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/traces"
)

var choreTask = lazy.Regexp(`(?i)\b` + anyOf("chore"))

// helps reports whether the group seems to serve the workflow, and not to take its work on.
func (g *group) helps() bool {
	summons := func(p traces.Part) bool { return strings.HasSuffix(identifier(p.Tool), g.name) }
	return g.doesChore() || helperRole().MatchString(g.name) && !slices.ContainsFunc(g.samples, func(s *sample) bool {
		summoned := slices.ContainsFunc(s.earlier, func(c *traces.Call) bool {
			return slices.ContainsFunc(flow.ToolCalls(c.Output), summons)
		})
		writesResult := strings.Contains(g.name, "summari") && len(s.later) == 0
		return len(s.Tools) > 0 || summoned || writesResult
	})
}

// doesChore reports whether the group only writes titles or summaries, while an agent with tools does the work.
func (g *group) doesChore() bool {
	return !slices.ContainsFunc(g.samples, func(s *sample) bool {
		isChore := len(s.Tools) == 0 && s.brief == "" && choreTask().MatchString(s.prompt)
		return !isChore || !s.isTitle() && !s.isSummary()
	})
}

// isTitle reports whether the call is about the user's request, and nothing waits for it or uses its reply.
func (s *sample) isTitle() bool {
	others := slices.Concat(s.earlier, s.later)
	at := slices.IndexFunc(others, func(c *traces.Call) bool { return len(c.Tools) > 0 })
	if at < 0 || len(s.later) == 0 && !s.Start.Before(others[len(others)-1].End) {
		return false
	}
	request := flow.Request(others[at].Context)
	return strings.Contains(flow.Request(s.Context), request) && !slices.ContainsFunc(s.later, s.isQuotedBy)
}

// isSummary reports whether an agent goes on from the call's reply, in place of the start of its history.
func (s *sample) isSummary() bool {
	at := slices.IndexFunc(s.later, s.isQuotedBy)
	if at < 0 || len(s.later[at].Tools) == 0 {
		return false
	}
	after := s.later[at]
	for _, before := range slices.Backward(s.earlier) {
		if slices.Equal(before.Tools, after.Tools) {
			return flow.Request(before.Context) != flow.Request(after.Context)
		}
	}
	return false
}

func (s *sample) isQuotedBy(call *traces.Call) bool {
	return slices.ContainsFunc(s.Output, func(reply traces.Message) bool {
		said := strings.TrimSpace(reply.Text())
		holds := func(m traces.Message) bool { return strings.Contains(m.Text(), said) }
		return said != "" && slices.ContainsFunc(call.Context, holds)
	})
}
