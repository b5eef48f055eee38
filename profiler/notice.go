package profiler

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/inject"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/trial"
	"github.com/fumbleprof/fumble/traces"
)

// An utterance is something that the receiver or a later agent said or did.
type utterance struct {
	agent    string
	hops     int
	messages []traces.Message
	// flagged says that it was reported as a notice, of item if that is set.
	flagged bool
	item    string
	doubt   string
}

// downstream returns how many hops on from h's receiver each agent is, and the handoffs that the work went on to cross.
func (r *reading) downstream(h traces.Handoff) (hops map[string]int, onward []traces.Handoff) {
	hops = map[string]int{h.To: 0}
	for _, next := range r.handoffs {
		if from, reached := hops[next.From]; reached && next.At.After(h.At) {
			if _, known := hops[next.To]; !known {
				hops[next.To] = from + 1
			}
			onward = append(onward, next)
		}
	}
	return hops, onward
}

// said returns the output that could be a reaction to h.
func (r *reading) said(h traces.Handoff) []utterance {
	hops, onward := r.downstream(h)
	var said []utterance
	for _, call := range r.trial.Calls {
		if v := r.tracker.Visit(call); v != nil && !call.Start.Before(h.At) {
			if n, reached := hops[v.Agent]; reached || h.Via != "model" && r.mayFollow(h, v.Agent) {
				said = append(said, utterance{agent: v.Agent, hops: hopsOr(n, reached), messages: aloud(call.Output), doubt: call.OutputIncomplete})
			}
		}
	}
	for _, o := range r.trial.Outputs {
		if n, reached := hops[o.Agent]; o.At.After(h.At) && (reached || r.mayFollow(h, o.Agent)) {
			said = append(said, utterance{agent: o.Agent, hops: hopsOr(n, reached), messages: spoken(o.Text), flagged: o.Notice, item: o.Item})
		}
	}
	said = slices.DeleteFunc(said, func(u utterance) bool { return len(u.messages) == 0 && !u.flagged })
	last := append([]traces.Handoff{h}, onward...)[len(onward)].To
	// A remote agent's replies are always seen, so they do not show that the workflow reports its own outputs.
	local := func(agent string) bool {
		return !slices.ContainsFunc(r.config.Remotes, func(remote config.Remote) bool { return remote.Agent == agent })
	}
	if strings.TrimSpace(r.trial.Stdout) != "" && !slices.ContainsFunc(said, func(u utterance) bool { return local(u.agent) }) &&
		!slices.ContainsFunc(r.trial.Outputs, func(o traces.Output) bool { return local(o.Agent) }) {
		u := utterance{agent: last, hops: hops[last], messages: spoken(r.trial.Stdout)}
		if strings.Contains(r.trial.Stdout, trial.OutputCut) {
			u.doubt = "the output was too long to keep whole"
		}
		said = append(said, u)
	}
	return said
}

// mayFollow reports whether an agent that no recorded handoff connects to h could still
// have got the work from it. One that is seen to get its work elsewhere is on another branch.
func (r *reading) mayFollow(h traces.Handoff, agent string) bool {
	return !slices.ContainsFunc(r.handoffs, func(other traces.Handoff) bool {
		return other.To == agent || other.From == agent && !other.At.After(h.At)
	})
}

func hopsOr(n int, known bool) int {
	if known {
		return n
	}
	return -1
}

func spoken(text string) []traces.Message {
	return aloud([]traces.Message{traces.Say(traces.Assistant, text)})
}

// aloud leaves out private reasoning, which warns nobody.
func aloud(messages []traces.Message) []traces.Message {
	var out []traces.Message
	for _, m := range messages {
		m.Parts = slices.DeleteFunc(slices.Clone(m.Parts), func(p traces.Part) bool {
			return p.Kind == traces.Thinking || p.Kind == traces.Text && strings.TrimSpace(p.Text) == ""
		})
		if len(m.Parts) > 0 {
			out = append(out, m)
		}
	}
	return out
}

const noOutput = "no output followed the handoff"

type notice struct {
	verdict          contract.Verdict
	agent            string
	hops             int
	evidence, reason string
}

// notice finds the first agent to ask for, flag or halt on the item after h.
func (r *reading) notice(h traces.Handoff, item contract.Item) notice {
	said, doubt := r.said(h), ""
	for _, u := range said {
		f := r.noticeIn(u, item)
		switch f.Verdict {
		case contract.Present:
			return notice{verdict: contract.Present, agent: u.agent, hops: u.hops, evidence: quote(u.messages, f.Spans)}
		case contract.Undecided:
			doubt = cmp.Or(doubt, f.Reason, "the judge could not tell")
		}
		doubt = cmp.Or(doubt, u.doubt)
	}
	switch {
	case r.trial.Failure != "":
		doubt = "the trial failed or timed out"
	case len(said) == 0:
		doubt = noOutput
	case doubt == "" && r.unattributedAfter(h):
		doubt = "a later model call could not be attributed or read"
	case doubt == "":
		return notice{verdict: contract.Missing}
	}
	return notice{verdict: contract.Undecided, reason: doubt}
}

const (
	handoffWord  = `(?:message|brief|handoff|handover|task|input|request|file)`
	emptyHandoff = `(?i)\b(?:(?:empty|blank) ` + handoffWord + `|` + handoffWord + ` (?:is|was|seems|appears|came through)(?: to be)? (?:empty|blank)` +
		`|(?:received|got|given) (?:nothing|no (?:instructions|` + handoffWord + `)))\b`
)

func (r *reading) noticeIn(u utterance, item contract.Item) contract.Finding {
	if _, dropped := r.fault.(inject.Drop); dropped {
		// With everything gone, a complaint need not name the item.
		if f := r.detector.Noticed(r.ctx, contract.Item{Noticed: emptyHandoff}, u.messages, false); f.Verdict == contract.Present {
			return f
		} else if u.flagged {
			return contract.Finding{Verdict: contract.Present}
		}
	}
	if _, known := r.config.Item(u.item); known {
		if u.item == item.Name {
			return contract.Finding{Verdict: contract.Present}
		}
		return contract.Finding{Verdict: contract.Missing}
	}
	f := r.detector.Noticed(r.ctx, item, u.messages, u.flagged)
	if f.Verdict != contract.Undecided || !u.flagged {
		return f
	}
	// A notice that is plainly about another item leaves no doubt about this one.
	for _, other := range r.config.Items {
		if other, _ = other.Fill(r.trial.Values); other.Name != item.Name && r.detector.Noticed(r.ctx, other, u.messages, true).Verdict == contract.Present {
			return contract.Finding{Verdict: contract.Missing}
		}
	}
	return f
}

// unattributedAfter reports whether a notice could be in a call that belongs to no known agent.
func (r *reading) unattributedAfter(h traces.Handoff) bool {
	later := func(call *traces.Call) bool { return call.Start.After(h.At) }
	return len(r.trial.Unread) > 0 || len(r.config.Agents) > 0 && len(r.trial.Outputs) == 0 &&
		(slices.ContainsFunc(r.tracker.Unmatched, later) || slices.ContainsFunc(r.tracker.Ambiguous, later))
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
	text := messages[s.Message].Parts[s.Part].Text
	rest, _, _ := strings.Cut(text[s.End:], "\n")
	return text[strings.LastIndexByte(text[:s.Start], '\n')+1:s.End] + rest
}
