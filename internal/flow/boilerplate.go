package flow

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/traces"
)

var openingTag = lazy.Regexp(`(?m)^[ \t]*<([\w -]+?)(?: \w+="[^>]*)?>`)

// withoutPreambles leaves out each passage that is wrapped in a tag such as <system-reminder>.
func withoutPreambles(s string) string { return withoutTagged(s, "preamble") }

// withoutTagged does so for the tags that have a word of these lists.
func withoutTagged(s string, lists ...string) string {
	if !strings.Contains(s, "</") {
		return s
	}
	var kept strings.Builder
	for {
		tag := openingTag().FindStringSubmatchIndex(s)
		if tag == nil {
			return kept.String() + s
		}
		name, rest := s[tag[2]:tag[3]], s[tag[1]:]
		if slices.ContainsFunc(lists, func(list string) bool { return hasWord(name, list) }) {
			if _, after, isClosed := strings.Cut(rest, "</"+name+">"); isClosed {
				kept.WriteString(s[:tag[0]])
				s = after
				continue
			}
		}
		kept.WriteString(s[:tag[1]])
		s = rest
	}
}

// isPreamble reports whether a part has nothing else.
func isPreamble(p traces.Part) bool {
	opensWithTag := p.Kind == traces.Text && strings.HasPrefix(strings.TrimSpace(p.Text), "<")
	return opensWithTag && strings.TrimSpace(withoutPreambles(p.Text)) == ""
}

// firstTurn returns the texts that a user gave before the first reply.
func firstTurn(context []traces.Message) (parts []traces.Part) {
	for _, m := range context {
		if m.Role == traces.Assistant {
			break
		}
		if m.Role == traces.User {
			parts = append(parts, partsOf([]traces.Message{m}, traces.Text)...)
		}
	}
	return parts
}

// Request returns what a thread was asked to do: the last text of its first turn, less any preamble.
func Request(context []traces.Message) string {
	for _, p := range slices.Backward(firstTurn(context)) {
		if !isPreamble(p) {
			return strings.TrimSpace(withoutPreambles(p.Text))
		}
	}
	return ""
}

// Boilerplate reports whether a part is text that the harness gives to every thread, whatever its task.
// Beyond a preamble, that is what all first turns share, where they do not share the user's request.
func (t *Tracker) Boilerplate(p traces.Part) bool {
	if isPreamble(p) {
		return true
	}
	if len(t.threads) < 2 || p.Kind != traces.Text {
		return false
	}
	request := Request(t.threads[0].opening)
	return !strings.Contains(p.Text, request) && t.allOpenWith(p.Text) && !t.allOpenWith(request)
}

func (t *Tracker) allOpenWith(text string) bool {
	isIt := func(given traces.Part) bool { return strings.TrimSpace(given.Text) == strings.TrimSpace(text) }
	return !slices.ContainsFunc(t.threads, func(th *thread) bool { return !slices.ContainsFunc(firstTurn(th.opening), isIt) })
}

func (t *Tracker) withoutBoilerplate(messages []traces.Message) []traces.Message {
	return KeepParts(messages, func(p traces.Part) bool { return !t.Boilerplate(p) })
}

// HasUnseenAuthor reports whether a child's brief is prose that no recorded model wrote. An agent may lie between.
func (g *Graph) HasUnseenAuthor(c *Crossing) bool {
	const fewestWords = 8 // a shorter brief may be the workflow's own
	if !c.Delegated || c.Receiver.Before != nil {
		return false
	}
	request := Request(c.Received)
	if len(strings.Fields(request)) < fewestWords || len(g.Rewriters(c)) > 0 {
		return false
	}
	brief := g.texts.all([]traces.Message{traces.Say(traces.User, request)})
	isHere := func(passage string) bool { return len(passage) >= minPassage && brief.holdsOpening(passage) }
	known := g.texts.passages(c.To, partsIn(slices.Concat(c.Sent, c.Held))...)
	return !slices.ContainsFunc(known, isHere) && !known.holds(brief[0])
}
