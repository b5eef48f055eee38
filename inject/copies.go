package inject

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// originals describes the messages that a fault changed, well enough to know
// them again when a client resends them, reformats them or folds them into other
// text. A new message that states the item is an answer, and must get through.
type originals struct {
	// byText has the parts that were edited.
	byText map[string][]*original
	// spellings has each copy of the item, and surroundings each with the text beside it. Both are squeezed.
	spellings, surroundings map[string]originalSet
	// answered has the tool calls that the messages have results for, and "" for a result that names none.
	answered map[string]bool
	// swept has the lines that the edits took, decoded and squeezed. It is never nil after a fault.
	swept []string
}

// An original is a part that held the item, or that the fault changed.
type original struct {
	file  string // its media type and digest
	role  traces.Role
	edits []traces.Edit
}

type originalSet map[*original]bool

func addTo(sets map[string]originalSet, key string, o *original) {
	if sets[key] == nil {
		sets[key] = originalSet{}
	}
	sets[key][o] = true
}

func newOriginals(messages []traces.Message, spans []traces.Span, edits []traces.Edit) originals {
	o := originals{
		map[string][]*original{}, map[string]originalSet{}, map[string]originalSet{}, map[string]bool{"": true}, []string{},
	}
	editsOf := map[partKey][]traces.Edit{}
	for _, e := range edits {
		editsOf[keyOf(e.Span)] = append(editsOf[keyOf(e.Span)], e)
	}
	_, places := byPart(spans)
	for m, message := range messages {
		for i, p := range message.Parts {
			if p.Kind == traces.ToolResult {
				o.answered[callOf(p)] = true
			}
			if key := (partKey{m, i}); editsOf[key] != nil || places[key] != nil {
				o.add(&original{p.Media + p.Digest, message.Role, editsOf[key]}, p.Text, places[key])
			}
		}
	}
	slices.Sort(o.swept)
	o.swept = slices.Compact(o.swept)
	return o
}

func (o *originals) add(first *original, s string, places []text.Span) {
	p := part{layers: text.Layers(s)}
	if first.edits != nil {
		o.byText[s] = append(o.byText[s], first)
	}
	for _, e := range first.edits {
		o.swept = append(o.swept, linesIn(p.layers[0], between(e.Start, e.End))...)
	}
	lines, objects := map[*text.Layer]text.Span{}, map[*text.Node]bool{} // those that are described already
	for _, place := range text.Union(places) {
		l, place := p.find(place)
		spelling := text.Squeeze(place.Of(l.Text))
		addTo(o.spellings, spelling, first)
		switch {
		case isBare(l, spelling) && l.Node.Parent != nil:
			if object := l.Node.Parent; !objects[object] {
				objects[object] = true
				addTo(o.surroundings, text.Squeeze(l.Parent.Text[object.Start:object.End]), first)
			}
		case !lines[l].Holds(place):
			lines[l] = linesAround(l.Text, place)
			for _, way := range surroundings(l.Text, lines[l]) {
				addTo(o.surroundings, way, first)
			}
		}
	}
}

// isBare reports whether a layer is a JSON string with little but the item, which says too little by itself.
func isBare(l *text.Layer, spelling string) bool {
	const telling = 12  // letters and digits
	const widest = 1000 // bytes; a longer string is not read again for each copy in it
	return l.Node != nil && len(l.Text) < len(spelling)+widest && len(text.Squeeze(l.Text))-len(spelling) < telling
}

func linesAround(s string, place text.Span) text.Span {
	rest, _, _ := strings.Cut(s[place.End:], "\n")
	return between(strings.LastIndexByte(s[:place.Start], '\n')+1, place.End+len(rest))
}

// surroundings returns the line with the nearest line above that has any words, and with the nearest below.
func surroundings(s string, line text.Span) []string {
	own, above, below := text.Squeeze(line.Of(s)), "", ""
	for at := line; above == "" && at.Start > 0; above = text.Squeeze(at.Of(s)) {
		at = linesAround(s, between(at.Start-1, at.Start-1))
	}
	for at := line; below == "" && at.End < len(s); below = text.Squeeze(at.Of(s)) {
		at = linesAround(s, between(at.End+1, at.End+1))
	}
	if above == "" || below == "" {
		return []string{above + own + below}
	}
	return []string{above + own, own + below}
}

// A copyFinder looks for the originals in one list of messages.
type copyFinder struct {
	originals
	messages []traces.Message
	edited   map[partKey]bool
	found    originalSet // those that are here unchanged
}

func (o originals) finder(messages []traces.Message) copyFinder {
	return copyFinder{o, messages, map[partKey]bool{}, originalSet{}}
}

// isAnswer reports whether the part is the result of a tool call made after the fault.
func (f copyFinder) isAnswer(p traces.Part) bool {
	return p.Kind == traces.ToolResult && !f.answered[callOf(p)]
}

// callOf names the call that a result answers: by its id, or in an API that has none, by its tool.
func callOf(result traces.Part) string { return cmp.Or(result.CallID, result.Tool) }

// exact repeats the first edits on parts that are unchanged, each original once.
func (f copyFinder) exact() []traces.Edit {
	var edits []traces.Edit
	for m, message := range f.messages {
		for p, part := range message.Parts {
			same := f.byText[part.Text]
			i := slices.IndexFunc(same, func(o *original) bool { return o.file == part.Media+part.Digest && !f.found[o] })
			if i < 0 || f.isAnswer(part) {
				continue
			}
			f.found[same[i]], f.edited[partKey{m, p}] = true, true
			for _, e := range same[i].edits {
				e.Message, e.Part = m, p
				edits = append(edits, e)
			}
		}
	}
	return edits
}

// among returns the spans that lie in a reformatted or embedded copy. Call exact first.
func (f copyFinder) among(spans []traces.Span) []traces.Span {
	spans = slices.DeleteFunc(slices.Clone(spans), func(s traces.Span) bool {
		return f.edited[keyOf(s)] || f.isAnswer(keyOf(s).in(f.messages))
	})
	if len(spans) == 0 {
		return nil
	}
	keys, _ := byPart(spans)
	parts := map[partKey]part{}
	var layers []*text.Layer
	for _, key := range keys {
		parts[key] = part{layers: text.Layers(key.in(f.messages).Text)}
		layers = append(layers, parts[key].layers...)
	}
	quotes := map[*text.Layer]originalSet{} // the originals whose surroundings each layer has
	for _, l := range layers {
		quotes[l] = originalSet{}
	}
	for m := range search(layers, slices.Collect(maps.Keys(f.surroundings))) {
		maps.Copy(quotes[layers[m.layer]], f.surroundings[m.needle])
	}
	return slices.DeleteFunc(spans, func(s traces.Span) bool {
		l, place := parts[keyOf(s)].find(between(s.Start, s.End))
		return !f.isCopy(text.Squeeze(place.Of(l.Text)), f.messages[s.Message].Role, l, quotes)
	})
}

func (f copyFinder) isCopy(spelling string, role traces.Role, l *text.Layer, quotes map[*text.Layer]originalSet) bool {
	for o := range f.spellings[spelling] {
		switch {
		case o.role == traces.System && role == traces.System:
			return true // the same prompt, perhaps with another clock in it
		case f.found[o] && role == traces.User:
			// The original is here too, so this is someone saying it again.
		case quotes[l][o], isBare(l, spelling) && quotes[l.Parent][o]:
			return true
		}
	}
	return false
}
