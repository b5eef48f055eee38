package flow

import (
	"slices"
	"sort"
	"strings"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// squeezed holds texts as their letters and digits, in which a passage is found however it has been escaped or spaced.
type squeezed []string

func (all squeezed) holds(passage string) bool {
	return passage != "" && slices.ContainsFunc(all, func(s string) bool { return strings.Contains(s, passage) })
}

// holdsOpening accepts a passage that was cut short on the way.
func (all squeezed) holdsOpening(passage string) bool {
	return all.holds(passage[:min(len(passage), opening)])
}

// opening is about a sentence.
const opening = 48

// longest returns the most that is held of any passage from its start, or 0 if not even an opening is.
func (all squeezed) longest(passages squeezed) (most int) {
	for _, passage := range only(passages, all.holdsOpening) {
		most = max(most, sort.Search(len(passage), func(n int) bool { return !all.holds(passage[:n+1]) }))
	}
	return most
}

// A squeezer reads each of a trial's texts once, however many calls repeat it.
type squeezer map[string][]squeezedLayer

type squeezedLayer struct {
	text string
	// wrapper says that it is one JSON value and no more, so that its strings have all of its prose.
	wrapper bool
	// phrase says that it is a string within the text, of more than one word.
	phrase bool
	// quoted are the passages that a phrase has in quotes, as code or a command has a brief.
	quoted squeezed
}

var inQuotes = lazy.Regexp(`"[^"]{24,}"|'[^']{24,}'`)

func quotedIn(phrase string) (found squeezed) {
	const most = 8 // a file's text may have any number
	for _, passage := range inQuotes().FindAllString(phrase, most) {
		if words := text.Squeeze(passage); len(words) >= minTelling && strings.Contains(passage, " ") {
			found = append(found, words)
		}
	}
	return found
}

func (s squeezer) layers(whole string) []squeezedLayer {
	if s[whole] == nil {
		for _, l := range text.Layers(whole) {
			oneValue := len(l.Values) == 1 && l.Values[0].End-l.Values[0].Start == len(strings.TrimSpace(l.Text))
			layer := squeezedLayer{text: text.Squeeze(l.Text), wrapper: oneValue && len(l.Children) > 0}
			if layer.phrase = l.Parent != nil && strings.Contains(l.Text, " "); layer.phrase && !layer.wrapper {
				layer.quoted = quotedIn(l.Text)
			}
			s[whole] = append(s[whole], layer)
		}
	}
	return s[whole]
}

// all returns every layer of the messages.
func (s squeezer) all(messages []traces.Message) squeezed {
	found := squeezed{}
	for _, m := range messages {
		for _, p := range m.Parts {
			for _, l := range s.layers(p.Text) {
				found = append(found, l.text)
			}
		}
	}
	return found
}

// prose returns a tool call's arguments that are long enough to tell it by.
func (s squeezer) prose(tool traces.Part) (found squeezed) {
	for _, argument := range s.layers(tool.Text) {
		if argument.phrase && len(argument.text) >= minPassage {
			found = append(append(found, argument.text), argument.quoted...)
		}
	}
	return found
}

// passages returns the pieces of prose that the parts say aloud, leaving out one that only names the receiver.
func (s squeezer) passages(receiver string, parts ...traces.Part) (found squeezed) {
	name := s.layers(receiver)[0].text
	for _, p := range parts {
		for _, l := range s.layers(p.Text) {
			if says := !l.wrapper && l.text != "" && l.text != name; says && p.Kind != traces.Thinking {
				found = append(found, l.text)
			}
		}
	}
	return found
}
