package score

import (
	"iter"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/traces"
)

// An utterance is something that an agent said or did.
type utterance struct {
	agent string
	visit *traces.Visit // nil outside a model call
	// at is later than any handoff that it could be a reaction to.
	at       time.Time
	messages []traces.Message
	// flagged says that it was reported as a notice, of item if that is set.
	flagged bool
	item    string
	doubt   doubt
	// alarm says, once it has been read for a complaint, that it makes it, in the words of evidence.
	alarm    bool
	evidence string
}

// A speech is utterances in order of time.
type speech struct {
	all []utterance
	// silent has, for the latest crossing into each agent, the first utterance after it that its work may have led to.
	// A later crossing reaches no more agents, so it need not look before that.
	silent map[arrivalAt]silence
}

type arrivalAt struct {
	agent string
	via   traces.Via
}

// A silence is counted from the end of a speech, which grows at its start.
type silence struct {
	since time.Time
	left  int
}

// findUtterances returns those of the model calls and the outputs.
func (r *record) findUtterances() *speech {
	var all []utterance
	for _, call := range r.Trial.Calls {
		if v := r.Visit(call); v != nil {
			// The call that opens a handoff starts with it, and is the first reaction.
			u := utterance{agent: v.Agent, visit: v, at: call.Start.Add(time.Nanosecond)}
			u.messages = aloud(call.Output)
			if call.Error == "" { // else it is an outage, or was tried again
				u.doubt = incomplete(call.OutputIncomplete)
			}
			all = append(all, u)
		}
	}
	for _, o := range r.Trial.Outputs {
		all = append(all, utterance{agent: o.Agent, at: o.At, messages: spoken(o.Text), flagged: o.Notice, item: o.Item})
	}
	slices.SortStableFunc(all, func(a, b utterance) int { return a.at.Compare(b.at) })
	saysNothing := func(u utterance) bool { return len(u.messages) == 0 && !u.flagged && u.doubt.kind == noDoubt }
	return &speech{all: slices.DeleteFunc(all, saysNothing)}
}

// An aftermath is what followed one crossing.
type aftermath struct {
	flow.Onward
	crossing *flow.Crossing
}

func (r *record) after(c *flow.Crossing) aftermath { return aftermath{r.Onward(c), c} }

// among yields the utterances that could be a reaction to the crossing.
func (a aftermath) among(s *speech) iter.Seq[utterance] {
	c := a.crossing
	start, key := firstAfter(s.all, c), arrivalAt{c.To, c.Via}
	if known, ok := s.silent[key]; ok && !known.since.After(c.At) {
		start = max(start, len(s.all)-known.left)
	}
	for start < len(s.all) && !a.mayHear(s.all[start]) {
		start++
	}
	if s.silent == nil {
		s.silent = map[arrivalAt]silence{}
	}
	s.silent[key] = silence{c.At, len(s.all) - start}
	return func(yield func(utterance) bool) {
		for _, u := range s.all[start:] {
			if a.mayHear(u) && !a.Beside(u.visit) && !yield(u) {
				return
			}
		}
	}
}

func firstAfter(all []utterance, c *flow.Crossing) int {
	return sort.Search(len(all), func(i int) bool { return all[i].at.After(c.At) })
}

// mayHear reports whether the work may have come to the agent that speaks.
func (a aftermath) mayHear(u utterance) bool {
	// Where model calls showed this handoff, they would have shown the later ones too.
	if u.visit != nil && a.crossing.Via.Inferred() {
		return a.ReachedBy(u.agent, u.at)
	}
	return a.MayReach(u.agent)
}

// onlyStdoutFollows reports whether the workflow reports no output in any other way,
// so that its stdout stands for the words of the last receiver.
func (r *record) onlyStdoutFollows(a aftermath) bool {
	// A remote agent's replies are always seen, so they do not show that the workflow reports its own outputs.
	isLocal := func(agent string) bool {
		return !slices.ContainsFunc(r.Config.Remotes, func(remote config.Remote) bool { return remote.Agent == agent })
	}
	reportsOutputs := slices.ContainsFunc(r.Trial.Outputs, func(o traces.Output) bool { return isLocal(o.Agent) })
	if reportsOutputs || strings.TrimSpace(r.Trial.Stdout) == "" {
		return false
	}
	for u := range a.among(r.utterances()) {
		if isLocal(u.agent) {
			return false
		}
	}
	return true
}

func (r *record) stdout() utterance {
	u := utterance{messages: spoken(r.Trial.Stdout)}
	if strings.Contains(r.Trial.Stdout, traces.OutputCut) {
		u.doubt.kind = outputCut
	}
	return u
}

// said returns all that could be a reaction to the crossing.
func (r *record) said(a aftermath) []utterance {
	all := slices.Collect(a.among(r.utterances()))
	if r.onlyStdoutFollows(a) {
		u := r.stdout()
		u.agent = a.LastReceiver()
		all = append(all, u)
	}
	return all
}

func spoken(s string) []traces.Message {
	return aloud([]traces.Message{traces.Say(traces.Assistant, s)})
}

// aloud leaves out private reasoning, which warns nobody.
func aloud(messages []traces.Message) []traces.Message {
	return flow.KeepParts(messages, func(p traces.Part) bool {
		blank := p.Kind == traces.Text && strings.TrimSpace(p.Text+p.Unread) == ""
		return p.Kind != traces.Thinking && !blank
	})
}

// quote returns the line that holds the first span, or the first message.
func quote(messages []traces.Message, spans []traces.Span) string {
	if len(spans) == 0 {
		if len(messages) == 0 {
			return ""
		}
		return messages[0].Text()
	}
	s := spans[0]
	whole := messages[s.Message].Parts[s.Part].Text
	rest, _, _ := strings.Cut(whole[s.End:], "\n")
	return whole[strings.LastIndexByte(whole[:s.Start], '\n')+1:s.End] + rest
}
