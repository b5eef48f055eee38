package score

import (
	"maps"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

func (r *record) structure() Structure {
	return Structure{
		Loop:      r.loop(),
		Untaken:   slices.ContainsFunc(r.Crossings, func(c *flow.Crossing) bool { return c.Untaken }),
		TwoOwners: r.twoOwners(),
	}
}

// loop looks for a whole round, back to the agent that began it, in which every edge had been
// crossed before and nobody added anything. In a review cycle at least one side does.
func (r *record) loop() contract.Verdict {
	verdict := contract.Missing
	if !r.repeatsAnEdge() {
		return verdict
	}
	crossed, said := map[traces.Edge]bool{}, map[string]bool{}
	// came holds, for each agent, those that the work has passed through unchanged on its way there.
	came := map[string]map[string]bool{}
	unreadable, contributed := false, map[*traces.Visit]bool{}
	for _, c := range r.Crossings {
		if c.Via == traces.ViaCompaction {
			continue
		}
		fresh := !crossed[c.Edge]
		crossed[c.Edge] = true
		if c.Via != traces.ViaModel || !contributed[c.Sender] {
			for _, line := range contribution(c) {
				fresh, said[line] = fresh || !said[line], true
			}
		}
		contributed[c.Sender] = c.Via == traces.ViaModel
		if fresh {
			clear(came)
			unreadable = false
			continue
		}
		unreadable = unreadable || c.Incomplete != "" || c.Sender != nil && c.SentBy.OutputIncomplete != ""
		through := map[string]bool{c.From: true}
		maps.Copy(through, came[c.From])
		came[c.To] = through
		if through[c.To] && !unreadable {
			return contract.Present
		} else if through[c.To] {
			verdict = contract.Undecided
		}
	}
	return verdict
}

func (r *record) repeatsAnEdge() bool {
	edges := map[traces.Edge]bool{}
	for _, c := range r.Crossings {
		edges[c.Edge] = true
	}
	return len(edges) < len(r.Crossings)
}

// contribution returns the lines that a handoff's sender wrote or learned from its tools, squeezed.
func contribution(c *flow.Crossing) []string {
	messages := c.Received
	if c.Via == traces.ViaModel && c.Sender != nil {
		messages = slices.DeleteFunc(slices.Clone(c.Held), func(m traces.Message) bool { return m.Role != traces.Tool })
		for _, call := range c.Sender.Calls {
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
		if squeezed := text.Squeeze(line); squeezed != "" {
			lines = append(lines, strings.ToLower(squeezed))
		}
	}
	return lines
}

// twoOwners reports whether one sender had two agents at work at once, without both edges being declared.
func (r *record) twoOwners() bool {
	declared := func(c *flow.Crossing) bool {
		_, ok := r.Config.Edge(c.Edge)
		return ok
	}
	latest := map[string]*flow.Crossing{} // each agent's last handoff out, until the work comes back to it
	for _, c := range r.Crossings {
		// A child works for its parent, and a message gives no work away.
		isAside := c.Delegated || c.Parts != nil && c.Tool != nil
		if c.Untaken || isAside || c.Via == traces.ViaCompaction {
			continue
		}
		first, ok := latest[c.From]
		forks := ok && first.To != c.To && first.Sender == c.Sender
		if forks && (!declared(first) || !declared(c)) && r.stillWorking(first, c) {
			return true
		}
		latest[c.From] = c
		delete(latest, c.To)
	}
	return false
}

// stillWorking reports whether first's receiver went on after second had crossed.
func (r *record) stillWorking(first, second *flow.Crossing) bool {
	if first.Receiver != nil {
		return first.Receiver.Last().End.After(second.At)
	}
	isLater := func(o traces.Output) bool { return o.Agent == first.To && o.At.After(second.At) }
	return first.Via != traces.ViaLog && slices.ContainsFunc(r.Trial.Outputs, isLater)
}
