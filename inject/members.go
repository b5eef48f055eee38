package inject

import "github.com/fumbleprof/fumble/internal/text"

// members collects JSON members to remove. They are cut together, because which
// comma goes with a member depends on whether its neighbours stay.
type members struct {
	doomed     map[*text.Node]bool
	containers []container
	emptied    []cut
}

type container struct {
	layer *text.Layer
	node  *text.Node
}

// add marks the member n, or those of its children that [start, end) reaches into.
func (m *members) add(l *text.Layer, n *text.Node, start, end int) {
	if m.doomed == nil {
		m.doomed = map[*text.Node]bool{}
	}
	reached := false
	if partial := start >= n.Start && (start > n.Start || end < n.End); partial || n.Parent == nil {
		for _, child := range n.Children {
			if child.MemberStart < end && start < child.End {
				m.add(l, child, child.MemberStart, child.End)
				reached = true
			}
		}
	}
	switch {
	case reached:
	case n.Parent == nil || isContent(n) && n.Parent.Parent == nil:
		if n.Kind == text.JSONString {
			m.emptied = append(m.emptied, cut{start: l.Raw(n.Start + 1), end: l.Raw(n.End - 1)})
		}
	default:
		if isContent(n) {
			n = n.Parent
		}
		if !m.doomed[n] {
			m.doomed[n] = true
			m.containers = append(m.containers, container{l, n.Parent})
		}
	}
}

// addWhole is add, but takes all of an object such as {"name": "budget", "value": 4200},
// whose other members would point at the gap. It spares one that holds another item.
func (m *members) addWhole(l *text.Layer, n *text.Node, start, end int, keep []cut) {
	if object := n.Parent; (n.Key == "value" || n.Key == "amount") && object.Parent != nil && len(object.Children) <= 3 &&
		!(prose{keep: keep}).holdsKept(cut{start: object.Start, end: object.End}) {
		n, start, end = object, object.Start, object.End
	}
	m.add(l, n, start, end)
}

// addLater marks all that follows n in its outermost value, and returns that value.
func (m *members) addLater(l *text.Layer, n *text.Node) *text.Node {
	for ; n.Parent != nil; n = n.Parent {
		for _, later := range n.Parent.Children {
			if later.Start > n.Start && !isTag(later) {
				m.add(l, later, later.MemberStart, later.End)
			}
		}
	}
	return n
}

// isTag reports whether n says what type of object it is in, which a reader needs in order to decode the rest.
func isTag(n *text.Node) bool {
	return n.Kind == text.JSONString && (n.Key == "role" || n.Key == "type" || n.Key == "kind" || n.Key == "tool_call_id")
}

// isContent reports whether n is the text of a chat message or block, which is not valid without it.
func isContent(n *text.Node) bool {
	return n.Kind == text.JSONString && (n.Key == "content" && n.Parent.Member("role") != nil ||
		n.Key == "text" && (n.Parent.Member("type") != nil || n.Parent.Member("kind") != nil))
}

func (m *members) cuts() []cut {
	cuts := m.emptied
	done := map[*text.Node]bool{}
	for _, c := range m.containers {
		if done[c.node] {
			continue
		}
		done[c.node] = true
		children := c.node.Children
		for i := 0; i < len(children); i++ {
			if !m.doomed[children[i]] {
				continue
			}
			first := i
			for i+1 < len(children) && m.doomed[children[i+1]] {
				i++
			}
			start, end := c.node.Start+1, c.node.End-1
			if i+1 < len(children) {
				start, end = children[first].MemberStart, children[i+1].MemberStart
			} else if first > 0 {
				start, end = children[first-1].End, children[i].End
			}
			cuts = append(cuts, cut{start: c.layer.Raw(start), end: c.layer.Raw(end)})
		}
	}
	return cuts
}
