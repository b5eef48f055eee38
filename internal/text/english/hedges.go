package english

import (
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/text"
)

// A Place says where a hedge stands, which decides how it can be taken out.
type Place byte

// The places.
const (
	// Inline is among the statement's own words: "the limit is probably 100".
	Inline Place = iota
	// Aside is a clause, sentence or JSON member that does nothing but hedge. The span covers all of it.
	Aside
	// Label is a heading, a list's opening line, a tag or a JSON key that the statement is under.
	Label
	// Nearby is in a clause or sentence that has a subject of its own, and may not be about the statement.
	Nearby
)

// A Hedge is words that mark a statement as unverified, at a span of the original text.
type Hedge struct {
	text.Span
	Place Place
	// Plain is what a statement of fact has in its place, such as "is" for "may be".
	Plain string
}

// plainLabel claims nothing.
const plainLabel = "notes"

var refersBack = lazy.Regexp(`(?i)^\W*(?:but |however,? )?(?:this|that|these|it)\b|\b(?:this|that|it)\W*$`)

// Hedges returns the hedges that bear on any of the statements, which are spans of the original text.
func Hedges(root *text.Layer, statements []text.Span) []Hedge {
	var layers []*text.Layer
	places := map[*text.Layer][]text.Span{}
	for _, s := range statements {
		l, start, end := root.Deepest(s.Start, s.End)
		for {
			if places[l] == nil {
				layers = append(layers, l)
			}
			places[l] = append(places[l], text.Span{Start: start, End: end})
			l = l.InString()
			if l == nil {
				break
			}
			l, start, end = l.Parent, l.Node.Start, l.Node.End
		}
	}
	var hedges []Hedge
	for _, l := range layers {
		r := hedgeReader{Prose: text.Parse(l), seen: map[any]bool{}}
		r.readJSON(text.Union(places[l]))
		r.readProse()
		for _, h := range r.hedges {
			h.Start, h.End = l.Raw(h.Start), l.Raw(h.End)
			hedges = append(hedges, h)
		}
	}
	return hedges
}

// A hedgeReader reads one layer for all the statements in it.
type hedgeReader struct {
	*text.Prose
	// words is Text with the JSON values that hold a statement blanked. Prose around such a value
	// can still hedge it, and its other members cannot.
	words string
	// places are the statements in prose, and those values.
	places []text.Span
	seen   map[any]bool // the nodes, blocks and pairs that have been read as labels
	hedges []Hedge
}

func (r *hedgeReader) firstVisit(unit any) bool {
	seen := r.seen[unit]
	r.seen[unit] = true
	return !seen
}

func (r *hedgeReader) holdsPlace(s text.Span) bool {
	from, to := text.Touching(r.places, s)
	return from < to
}

// readJSON reads the keys that the places are under, and the members beside them such as "verified": false.
func (r *hedgeReader) readJSON(places []text.Span) {
	words := []byte(r.Text)
	var holders []*text.Node
	for _, place := range places {
		n := r.NodeAt(place.Start, place.End)
		if n == nil {
			r.places = append(r.places, place)
		}
		for ; n != nil && r.firstVisit(n); n = n.Parent {
			holders = append(holders, n)
		}
	}
	for _, n := range holders {
		r.hedges = append(r.hedges, hedgesIn(r.Text, text.Span{Start: n.MemberStart, End: n.Start}, Label)...)
		if n.Parent == nil {
			copy(words[n.Start:], strings.Repeat("x", n.End-n.Start))
			r.places = append(r.places, text.Span{Start: n.Start, End: n.End})
		}
		isHolder := func(child *text.Node) bool { return r.seen[child] }
		if n.Kind != text.JSONObject || !slices.ContainsFunc(n.Children, isHolder) {
			continue
		}
		for _, other := range n.Children {
			if !isHolder(other) && r.isFlag(other) {
				r.hedges = append(r.hedges, Hedge{Span: text.Span{Start: other.MemberStart, End: other.End}, Place: Aside})
			}
		}
	}
	r.words, r.places = string(words), text.Union(r.places)
}

// isFlag reports whether a member does nothing but hedge its object, as "assumed": true and "note": "a guess" do.
func (r *hedgeReader) isFlag(n *text.Node) bool {
	if n.Kind == text.JSONObject || n.Kind == text.JSONArray {
		return false
	}
	member, value := text.Span{Start: n.MemberStart, End: n.End}, text.Span{Start: n.Start, End: n.End}
	if hedges := hedgesIn(r.Text, member, Aside); len(hedges) > 0 && hedges[0].End <= n.Start {
		return strings.EqualFold(value.Of(r.Text), "true")
	}
	return onlyHedges(r.Text, member) || onlyHedges(r.Text, value)
}

func (r *hedgeReader) readProse() {
	for i, b := range r.Blocks {
		if !r.holdsPlace(b.Span) {
			continue
		}
		r.readLabels(b)
		sentences := r.Sentences(b.Body)
		if i+1 < len(r.Blocks) && goesOn(b, r.Blocks[i+1]) && !r.holdsPlace(r.Blocks[i+1].Span) {
			sentences = append(sentences, r.Sentences(r.Blocks[i+1].Body)...)
		}
		if i > 0 && r.leadsInto(r.Blocks[i-1], b) {
			r.addAside(r.Blocks[i-1].Body)
		}
		for j, sentence := range sentences {
			switch {
			case r.holdsPlace(sentence):
				r.readSentence(sentence)
			case j+1 < len(sentences) && r.mayRunInto(sentence, sentences[j+1]):
				r.add(sentence, Nearby)
			case j == 0 || !r.holdsPlace(sentences[j-1]):
			case !r.addAside(sentence) && refersBack().MatchString(sentence.Of(r.words)):
				r.add(sentence, Nearby)
			}
		}
	}
	for _, place := range r.places {
		r.readTags(r.PairAround(place))
	}
}

// goesOn reports whether b is the next line of a's paragraph, and opens no entry or label of its own.
func goesOn(a, b *text.Block) bool {
	sameParagraph := a.Kind == text.Line && b.Kind == text.Line && !b.AfterBlank
	return sameParagraph && !b.Listed && !b.Opens
}

// leadsInto reports whether a is no label and yet runs on into b, as "Unverified" on a line of its own does.
func (r *hedgeReader) leadsInto(a, b *text.Block) bool {
	return goesOn(a, b) && a != b.Parent && !strings.HasSuffix(a.Of(r.Text), ".")
}

// mayRunInto reports whether a sentence may be the start of the next one, which holds a statement.
func (r *hedgeReader) mayRunInto(sentence, next text.Span) bool {
	return r.holdsPlace(next) && r.UnsureStops(text.Span{Start: sentence.End - 1, End: next.Start}) != nil
}

func (r *hedgeReader) add(s text.Span, place Place) {
	r.hedges = append(r.hedges, hedgesIn(r.words, s, place)...)
}

// addAside adds s if it does nothing but hedge.
func (r *hedgeReader) addAside(s text.Span) bool {
	isAside := !r.holdsPlace(s) && onlyHedges(r.words, s)
	if isAside {
		r.hedges = append(r.hedges, Hedge{Span: s, Place: Aside})
	}
	return isAside
}

func (r *hedgeReader) readSentence(sentence text.Span) {
	for _, clause := range r.Clauses(sentence, text.AtStops) {
		apart := r.UnsureStops(clause)
		for _, pair := range r.PairsIn(clause) {
			// A quotation or emphasis is among the clause's words, unless it has clauses of its own.
			if pair.Kind != text.Phrase || len(r.Clauses(pair.Inside, text.AtStops)) > 1 {
				apart = append(apart, pair.Span)
				r.readSentence(pair.Inside)
			}
		}
		for _, piece := range clause.Without(text.Union(apart)) {
			r.readClause(piece.Trim(r.words))
		}
	}
}

func (r *hedgeReader) readClause(clause text.Span) {
	if !r.holdsPlace(clause) {
		if !r.addAside(clause) {
			r.add(clause, Nearby)
		}
		return
	}
	// A closing ", I think" goes with its comma.
	if phrases := r.Clauses(clause, text.AtCommas); len(phrases) > 1 && r.addAside(phrases[len(phrases)-1]) {
		clause.End = phrases[len(phrases)-2].End
	}
	for _, h := range hedgesIn(r.words, clause, Inline) {
		if pair := r.PairAround(h.Span); pair == nil || pair.Inside.Holds(h.Span) { // a tag is read as a label
			r.hedges = append(r.hedges, h)
		}
	}
}

// readLabels reads what a block stands under: each heading, each opening line, and an entry that only hedges.
func (r *hedgeReader) readLabels(b *text.Block) {
	for b = b.Parent; b != nil && r.firstVisit(b); b = b.Parent {
		if hedgesIn(r.words, b.Body, Label) == nil || !b.Opens && !onlyHedges(r.words, b.Body) {
			continue
		}
		line := b.Body.Of(r.words)
		label := Hedge{Place: Label, Plain: plainLabel}
		label.Start = b.Body.End - len(strings.TrimLeft(line, "*_"))
		label.End = b.Body.Start + len(strings.TrimRight(line, "*_:. "))
		if strings.Contains(strings.ToLower(line), "fact") { // "Facts and assumptions" covers both
			label.Place = Nearby
		}
		r.hedges = append(r.hedges, label)
	}
}

// readTags reads the names and attributes of the XML elements from pair outwards.
func (r *hedgeReader) readTags(pair *text.Pair) {
	for ; pair != nil && r.firstVisit(pair); pair = pair.Parent {
		name := text.Span{Start: pair.Start, End: pair.Inside.Start}
		for _, attribute := range pair.Children {
			if attribute.End <= pair.Inside.Start {
				name.End = min(name.End, attribute.Start)
				r.addAside(attribute.Span)
			}
		}
		if hedges := hedgesIn(r.words, name, Label); hedges != nil {
			for _, h := range append(hedges, hedgesIn(r.words, text.Span{Start: pair.Inside.End, End: pair.End}, Label)...) {
				h.Plain = plainLabel
				r.hedges = append(r.hedges, h)
			}
		}
	}
}
