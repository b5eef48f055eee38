package profiler

import (
	"maps"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/stats"
	"github.com/fumbleprof/fumble/traces"
)

// structure is what went wrong with control itself in one trial.
type structure struct {
	loop               contract.Verdict
	untaken, twoOwners bool
}

func (r *reading) structure() structure {
	return structure{
		loop:      r.loop(),
		untaken:   slices.ContainsFunc(r.handoffs, func(h traces.Handoff) bool { return h.Untaken }),
		twoOwners: r.twoOwners(),
	}
}

// loop looks for a whole round, back to the agent that began it, in which every edge had been
// crossed before and nobody added anything. In a review cycle at least one side does.
func (r *reading) loop() contract.Verdict {
	verdict := contract.Missing
	if !r.repeatsAnEdge() {
		return verdict
	}
	crossed, said := map[traces.Edge]bool{}, map[string]bool{}
	// came holds, for each agent, those that the work has passed through unchanged on its way there.
	came := map[string]map[string]bool{}
	unreadable := false
	for _, h := range r.handoffs {
		fresh := !crossed[h.Edge]
		crossed[h.Edge] = true
		for _, line := range contribution(h) {
			fresh, said[line] = fresh || !said[line], true
		}
		if fresh {
			clear(came)
			unreadable = false
			continue
		}
		unreadable = unreadable || h.Incomplete != "" || h.Sender != nil && h.Sender.Last().OutputIncomplete != ""
		through := map[string]bool{h.From: true}
		maps.Copy(through, came[h.From])
		if came[h.To] = through; through[h.To] && !unreadable {
			return contract.Present
		} else if through[h.To] {
			verdict = contract.Undecided
		}
	}
	return verdict
}

func (r *reading) repeatsAnEdge() bool {
	edges := map[traces.Edge]bool{}
	for _, h := range r.handoffs {
		edges[h.Edge] = true
	}
	return len(edges) < len(r.handoffs)
}

// contribution returns the lines that a handoff's sender wrote or learned from its tools, squeezed.
func contribution(h traces.Handoff) []string {
	messages := h.Received
	if h.Via == "model" && h.Sender != nil {
		messages = slices.DeleteFunc(slices.Clone(h.Held), func(m traces.Message) bool { return m.Role != traces.Tool })
		for _, call := range h.Sender.Calls {
			messages = append(messages, aloud(call.Output)...)
		}
	}
	var lines []string
	for _, m := range messages {
		for _, p := range m.Parts {
			for _, l := range text.Layers(p.Text) {
				lines = append(lines, ownLines(l)...)
			}
		}
	}
	return lines
}

// ownLines returns a layer's prose and numbers. Its strings are layers of their own, and ids say nothing.
func ownLines(l *text.Layer) []string {
	if l.Node != nil && strings.HasSuffix(strings.ToLower(l.Node.Key), "id") {
		return nil
	}
	var lines []string
	var scalars func(*text.Node)
	scalars = func(n *text.Node) {
		if n.Kind == text.JSONNumber || n.Kind == text.JSONLiteral {
			lines = append(lines, n.Key+l.Text[n.Start:n.End])
		}
		for _, child := range n.Children {
			scalars(child)
		}
	}
	var prose strings.Builder
	at := 0
	for _, value := range l.Values {
		scalars(value)
		prose.WriteString(l.Text[at:value.Start] + "\n")
		at = value.End
	}
	for line := range strings.Lines(prose.String() + l.Text[at:]) {
		if line = strings.ToLower(text.Squeeze(line)); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// twoOwners reports whether one sender had two agents at work at once, without both edges being declared.
func (r *reading) twoOwners() bool {
	declared := func(h traces.Handoff) bool {
		_, ok := r.config.Edge(h.Edge)
		return ok
	}
	latest := map[string]traces.Handoff{} // each agent's last handoff out, until the work comes back to it
	for _, h := range r.handoffs {
		first, ok := latest[h.From]
		if ok && first.To != h.To && first.Sender == h.Sender && !h.Untaken && (!declared(first) || !declared(h)) && r.stillWorking(first, h) {
			return true
		}
		if !h.Untaken {
			latest[h.From] = h
			delete(latest, h.To)
		}
	}
	return false
}

// stillWorking reports whether first's receiver went on after second had crossed.
func (r *reading) stillWorking(first, second traces.Handoff) bool {
	if first.Receiver != nil {
		return first.Receiver.Last().End.After(second.At)
	}
	return first.Via != "log" && slices.ContainsFunc(r.trial.Outputs, func(o traces.Output) bool { return o.Agent == first.To && o.At.After(second.At) })
}

type structureTally struct {
	loops, ownership   tally
	untaken, twoOwners int
}

func (t *structureTally) add(cluster string, scored *Scored) {
	if len(scored.Handoffs) == 0 {
		return
	}
	s := scored.structure
	t.loops.add(cluster, one(s.loop, contract.Present))
	t.ownership.add(cluster, count{yes: oneIf(scored.UnclearOwnership), n: 1})
	t.untaken += oneIf(s.untaken)
	t.twoOwners += oneIf(s.twoOwners)
}

func (t *structureTally) report(confidence float64) *Structure {
	if t.loops.n == 0 {
		return nil
	}
	return &Structure{t.loops.share(confidence), t.ownership.share(confidence), t.untaken, t.twoOwners}
}

func (t tally) share(confidence float64) Share {
	s := Share{Count: t.yes, N: t.n}
	if t.decided() {
		s.Rate, s.Interval = ratio(t.yes, t.n), new(t.interval(stats.ClopperPearson, confidence))
	}
	return s
}
