package text

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/fumbleprof/fumble/internal/lazy"
)

// Joints chooses where a sentence is divided. Each level has the joints of those before it.
type Joints byte

// The levels.
const (
	// AtStops divides at semicolons, dashes, "but", and a comma with a conjunction.
	AtStops Joints = iota
	// AtCommas divides at every comma too.
	AtCommas
	// AtAnd divides at a bare "and" too, which as often joins two nouns.
	AtAnd
)

var (
	stopJoint  = `[;,]\s+` + AnyOf(proseWords["joining"]) + `\s+|;\s+|\s+(?:but|--?|[–—])\s+|[；؛—]\s*`
	commaJoint = stopJoint + `|,\s+|\s+\|\s+|[，、،]\s*`

	joints      = [...]func() *regexp.Regexp{lazy.Regexp(stopJoint), lazy.Regexp(commaJoint), lazy.Regexp(commaJoint + `|\s+and\s+`)}
	memberJoint = lazy.Regexp(`[,;]`)
)

// Clauses divides a sentence. The joints between the clauses are in none of them, nor is the full stop.
// What stands in a pair, such as brackets or quotes, is not divided from outside.
func (p *Prose) Clauses(sentence Span, at Joints) []Span {
	body := strings.TrimRightFunc(sentence.Of(p.masked), func(r rune) bool { return isTerminator(r) || r == ':' })
	return p.divide(Span{sentence.Start, sentence.Start + len(body)}, joints[at]())
}

// Members divides the inside of a List.
func (p *Prose) Members(inside Span) []Span { return p.divide(inside, memberJoint()) }

func (p *Prose) divide(s Span, joint *regexp.Regexp) []Span {
	var holes []Span
	for _, at := range joint.FindAllStringIndex(s.Of(p.masked), -1) {
		hole := Span{s.Start + at[0], s.Start + at[1]}
		pair := p.PairAround(hole)
		enclosed := pair != nil && s.Holds(pair.Span)
		if !enclosed && !p.inNumber(hole) {
			holes = append(holes, hole)
		}
	}
	var pieces []Span
	for _, piece := range s.Without(holes) {
		if piece := piece.Trim(p.masked); !piece.Empty() {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

// inNumber reports whether a joint is one mark between two digits, as in 4,200.
func (p *Prose) inNumber(joint Span) bool {
	isComma := joint.Of(p.masked) == "," || joint.Of(p.masked) == "，"
	before, after := lastRune(p.masked[:joint.Start]), firstRune(p.masked[joint.End:])
	return isComma && unicode.IsDigit(before) && unicode.IsDigit(after)
}
