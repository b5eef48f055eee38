package inject

import (
	"sort"

	"github.com/fumbleprof/fumble/internal/text"
)

var tags = words.Set("tag")

// members collects JSON members to remove. They are cut together, because which
// comma goes with a member depends on whether its neighbours stay.
type members struct {
	doomed map[*text.Node]bool
	// containers has the objects and arrays that lose members, with their layers.
	containers map[*text.Node]*text.Layer
	emptied    []cut
}

// add marks the member n. A string that cannot go is emptied.
func (m *members) add(l *text.Layer, n *text.Node) {
	if isContent(n) && n.Parent.Parent != nil {
		n = n.Parent
	}
	switch {
	case n.Parent != nil && !isContent(n):
		if m.doomed == nil {
			m.doomed, m.containers = map[*text.Node]bool{}, map[*text.Node]*text.Layer{}
		}
		m.doomed[n], m.containers[n.Parent] = true, l
	case n.Kind == text.JSONString:
		m.emptied = append(m.emptied, remove(n.Inside()).raw(l))
	}
}

// addWhole marks what holds a place in n: the children that it reaches into, or else n. It takes all of an object
// such as {"name": "budget", "value": 4200}, whose other members would point at the gap, unless another item is there.
func (m *members) addWhole(p part, l *text.Layer, n *text.Node, place text.Span) {
	if isNamedValue(n) && !p.keeps(l, between(n.Parent.Start, n.Parent.End)) {
		m.add(l, n.Parent)
		return
	}
	from := sort.Search(len(n.Children), func(i int) bool { return n.Children[i].End > place.Start })
	to := sort.Search(len(n.Children), func(i int) bool { return n.Children[i].MemberStart >= place.End })
	whole := n.Parent != nil && (place.Start < n.Start || place == between(n.Start, n.End))
	if whole || from >= to {
		m.add(l, n)
		return
	}
	for _, child := range n.Children[from:to] {
		m.add(l, child)
	}
}

// isNamedValue reports whether n is the value of a small object that is about nothing else.
func isNamedValue(n *text.Node) bool {
	const most = 3 // a name, the value and a unit
	isValue := n.Key == "value" || n.Key == "amount"
	return isValue && n.Parent.Parent != nil && len(n.Parent.Children) <= most
}

// addLater marks all that follows n in its outermost value, and returns that value.
func (m *members) addLater(l *text.Layer, n *text.Node) *text.Node {
	for ; n.Parent != nil; n = n.Parent {
		for _, later := range n.Parent.Children {
			if later.Start > n.Start && !isTag(later) {
				m.add(l, later)
			}
		}
	}
	return n
}

// isTag reports whether n says what type of object it is in.
func isTag(n *text.Node) bool { return n.Kind == text.JSONString && tags[n.Key] }

// isContent reports whether n is the text of a chat message or block, which is not valid without it.
func isContent(n *text.Node) bool {
	switch {
	case n.Kind != text.JSONString:
		return false
	case n.Key == "content":
		return n.Parent.Member("role") != nil
	}
	return n.Key == "text" && (n.Parent.Member("type") != nil || n.Parent.Member("kind") != nil)
}

func (m *members) cuts() []cut {
	cuts := m.emptied
	for container, l := range m.containers {
		spans, doomed := make([]text.Span, len(container.Children)), make([]bool, len(container.Children))
		for i, child := range container.Children {
			spans[i], doomed[i] = between(child.MemberStart, child.End), m.doomed[child]
		}
		for from, to := range runs(doomed) {
			c := remove(container.Inside())
			if to-from < len(spans) {
				c.Span = withJoint(spans, from, to, to < len(spans))
			}
			cuts = append(cuts, c.raw(l))
		}
	}
	return cuts
}
