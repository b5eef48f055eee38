package draft

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/traces"
)

var (
	naming  = lazy.Regexp(`(?i)\b` + anyOf("naming") + `\b`)
	typeKey = words.Set("type-key")
)

// An origin is what shows that a call is a child's, whatever its prompt. It is zero for any other.
type origin struct {
	header   string // the name of one that only children bear
	taskRole string // the role that its first user message gives it
	task     string // the start of the sentence that does
	brief    string // the words of the tool call that started it
	kind     string // the agent that this tool call asked for
}

func (s *sample) findOrigin() (o origin) {
	if at := slices.IndexFunc(words["child-header"], func(name string) bool { return s.Headers[name] != "" }); at >= 0 {
		o.header = words["child-header"][at]
	}
	request := flow.Request(s.Context)
	o.brief, o.kind = s.errand(request)
	if !s.hasSystem() || len(s.earlier) == 0 || request == flow.Request(s.earlier[0].Context) {
		return o
	}
	for _, sentence := range sentences(request) {
		if role := roleIn([]string{sentence}); role != "" && naming().MatchString(sentence) && starts(sentence) != nil {
			o.taskRole, o.task = role, starts(sentence)[0]
			break
		}
	}
	return o
}

// errand finds the tool call of another thread whose longest argument is in the request.
func (s *sample) errand(request string) (brief, kind string) {
	own := flow.ToolCalls(s.Context)
	var kinds []string
	for _, call := range s.earlier {
		for _, made := range flow.ToolCalls(call.Output) {
			longest, asked := "", ""
			for key, value := range gjson.Parse(made.Text).ForEach {
				if typeKey[key.Str] {
					asked = identifier(value.Str)
				} else if len(value.Str) > len(longest) {
					longest = strings.TrimSpace(value.Str)
				}
			}
			isOwn := func(p traces.Part) bool { return p.CallID == made.CallID }
			isHere := len(strings.Fields(longest)) >= minPassage && strings.Contains(request, longest)
			if isHere && !slices.ContainsFunc(own, isOwn) {
				brief, kinds = longest, append(kinds, asked)
			}
		}
	}
	if len(slices.Compact(kinds)) != 1 {
		return brief, "" // the same brief went to several agents
	}
	return brief, kinds[0]
}

// conflicts reports whether the two cannot be one agent's. A summary may have replaced a brief.
func (o origin) conflicts(other origin) bool {
	otherKind := o.kind != "" && other.kind != "" && o.kind != other.kind
	return otherKind || o.header != other.header || o.taskRole != other.taskRole
}

// requestInHarness returns the user's request, if the trial has a harness's boilerplate or its subagents.
func requestInHarness(graph *flow.Graph, groups []*group) string {
	visits := graph.Visits()
	if len(visits) == 0 {
		return ""
	}
	opening := visits[0].Calls[0].Context
	hasSubagent := slices.ContainsFunc(groups, func(g *group) bool {
		s := g.samples[0]
		return s.header+s.kind+s.taskRole != ""
	})
	if !hasSubagent && flow.KeepParts(opening, graph.Boilerplate) == nil {
		return ""
	}
	return flow.Request(opening)
}
