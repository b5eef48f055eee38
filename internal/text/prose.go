package text

import (
	_ "embed"
	"strings"
	"sync"
)

//go:embed prose.txt
var proseFile string

var proseWords = ReadLists(proseFile)

// Prose is a layer's text as a reader divides it: into blocks, and those into sentences and clauses.
// Judges, hedges and faults all walk it, so that a fault takes out the unit that a judge read.
// It is safe for concurrent use.
type Prose struct {
	*Layer
	// Blocks are in order, and have every line that is not blank.
	Blocks []*Block

	// masked is Text with filler over JSON values and inline code, whose punctuation divides nothing.
	masked string
	pairs  func() []*Pair
}

const filler = 'x'

// Parse divides a layer's text. It takes time in proportion to the text's length, whatever the text.
func Parse(l *Layer) *Prose {
	masked := []byte(l.Text)
	for _, v := range l.Values {
		mask(masked, Span{v.Start + 1, v.End - 1})
	}
	joinRows(masked)
	p := &Prose{Layer: l}
	lines := linesOf(string(masked))
	readMarkdown(lines, masked, false)
	p.masked = string(masked)
	p.readLines(lines)
	p.readTables(lines)
	p.Blocks = p.unwrap(lines)
	p.nest()
	p.pairs = sync.OnceValue(p.findPairs)
	return p
}

// mask leaves spaces, so that a line keeps its count of words.
func mask(text []byte, s Span) {
	for i := s.Start; i < s.End; i++ {
		if text[i] != ' ' {
			text[i] = filler
		}
	}
}

// Sentences returns the sentences of a text, in order. Bullets and the marks of headings are in none.
func Sentences(s string) []Span {
	p := Parse(&Layer{Text: s})
	var all []Span
	for _, b := range p.Blocks {
		all = append(all, p.Sentences(b.Body)...)
	}
	return all
}

// Topic returns the words of s that carry its topic, in lower case.
func Topic(s string) []string {
	var topic []string
	for _, t := range Tokens(s) {
		if t.Kind == Word && !Common(t.Text) {
			topic = append(topic, t.Text)
		}
	}
	return topic
}

// AnyOf returns a regular expression that matches any entry of a list, the earlier first.
func AnyOf(entries []string) string { return "(?:" + strings.Join(entries, "|") + ")" }
