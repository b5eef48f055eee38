package english

import (
	"context"
	_ "embed"
	"slices"
	"strings"
	"unicode"

	"github.com/fumbleprof/fumble/internal/text"
)

//go:embed statements.txt
var statementsFile string

var (
	statementWords = text.ReadLists(statementsFile)
	replies        = statementWords.Set("reply")
	foreignWords   = statementWords.Set("foreign")
	shortEnglish   = statementWords.Set("english")
)

// A statement is a sentence, a list line, a table row, or the short members of a JSON object.
type statement struct {
	clauses []clause
	// heads are the headings and keys that it stands under.
	heads    []clause
	question bool
	listed   bool // it starts a line of a list, or is a record, and so does not run on from the one before
	record   bool
	row      bool
	foreign  bool // it is not in English
	open     bool // the text ends in it, with no full stop
}

// A clause is the reach of a denial, which ends at more marks and words than a fault can cut at.
// Its terms are placed in the original text.
type clause struct {
	terms []term
	// start and end are set for a member or a cell, whose terms include its key's.
	start, end int
}

func (c clause) has(cues cue) bool {
	return slices.ContainsFunc(c.terms, func(t term) bool { return t.is(cues) })
}

func (s *statement) terms(yield func(*term) bool) {
	for _, c := range s.clauses {
		for i := range c.terms {
			if !yield(&c.terms[i]) {
				return
			}
		}
	}
}

func (s *statement) has(cues cue) bool {
	return slices.ContainsFunc(s.clauses, func(c clause) bool { return c.has(cues) })
}

// isReply reports whether the statement starts with a yes or a no.
func (s *statement) isReply() bool {
	const longestReply = 3 // terms, as in "yes it is"
	first := s.clauses[0].terms
	if len(first) == 1 && first[0].word == "no" {
		return true
	}
	asserts := !s.record && !s.question
	answers := func(t term) bool { return replies[t.word] }
	return asserts && len(first) <= longestReply && slices.ContainsFunc(first, answers)
}

// maxHeads bounds the work on deeply nested text.
const maxHeads = 4

// A proseReader turns one layer's blocks into statements.
type proseReader struct {
	*document
	*text.Prose
	// heads are those that the whole layer stands under.
	heads []clause
	// openers has the last clause of each block that opens others.
	openers map[*text.Block]clause
}

// read adds the statements in a stretch of the layer.
func (r *proseReader) read(stretch text.Span) {
	from, to := text.Touching(r.Blocks, stretch)
	for _, b := range r.Blocks[from:to] {
		if b.Kind == text.Row && stretch.Holds(b.Span) {
			r.row(b)
			continue
		}
		n, heads := len(r.statements), r.headsOf(b)
		for _, sentence := range r.Sentences(b.Body.Clip(stretch)) {
			r.sentence(sentence, heads, strings.TrimSpace(r.Text[sentence.End:]) == "")
		}
		if added := r.statements[n:]; len(added) > 0 {
			added[0].listed = b.Listed && b.Start >= stretch.Start
			if last := added[len(added)-1].clauses; b.Opens {
				r.openers[b] = last[len(last)-1]
			}
		}
	}
}

// headsOf returns what a block stands under, the outermost first.
// Beyond the nearest heading, the topic is too wide to count.
func (r *proseReader) headsOf(b *text.Block) []clause {
	var heads []clause
	for ; b.Parent != nil && b.Kind != text.Heading && len(heads) < maxHeads; b = b.Parent {
		// A line that merely follows "Limits:" may have moved on to something else.
		setUnder := b.Listed || b.Indent > b.Parent.Indent || b.Parent.Kind == text.Heading
		if c, ok := r.openers[b.Parent]; ok && setUnder {
			heads = append(heads, c)
		}
	}
	slices.Reverse(heads)
	return slices.Concat(r.heads, heads)
}

// sentence adds a sentence's statement, and one more for each record in it that ends with a brace.
func (r *proseReader) sentence(span text.Span, heads []clause, endsText bool) {
	body := span.Of(r.Text)
	terms, from := termsOf(body, false), 0
	for i, last := range terms {
		if i+1 < len(terms) && last.word != "}" {
			continue
		}
		s := newStatement(terms[from:i+1], body[terms[from].start:last.end])
		s.heads, s.open = heads, endsText && !last.mark
		for t := range s.terms {
			t.start, t.end = r.Raw(span.Start+t.start), r.Raw(span.Start+t.end)
		}
		if len(s.clauses) > 0 {
			r.statements = append(r.statements, s)
		}
		from = i + 1
	}
}

// row adds a table's row, with each cell under the name of its column.
func (r *proseReader) row(b *text.Block) {
	s := statement{heads: r.headsOf(b), listed: true, record: true, row: true}
	for i, cell := range b.Cells {
		body, column := cell.Of(r.Text), b.Top.Cells[i].Of(r.Text)
		if strings.Trim(body, " -:=") == "" {
			continue
		}
		if b == b.Top || strings.ContainsAny(column, digits) { // a first row that holds values is no header
			column = ""
		}
		c := field(column, body, r.Raw(cell.Start), r.Raw(cell.End))
		c.locate(func(start, end int) (int, int) { return r.Raw(cell.Start + start), r.Raw(cell.Start + end) })
		s.clauses = append(s.clauses, c)
		s.question = s.question || strings.HasSuffix(body, "?") && b != b.Top
	}
	if len(s.clauses) > 0 {
		r.statements = append(r.statements, s)
	}
}

// newStatement splits a sentence into clauses.
func newStatement(terms []term, text string) statement {
	const longestLabel = 4 // terms
	s := statement{foreign: isForeign(terms, text)}
	var c clause
	flush := func() {
		if len(c.terms) > 0 {
			s.clauses = append(s.clauses, settled(c))
		}
		c = clause{}
	}
	kept := terms[:0]
	for i, t := range terms {
		switch {
		case abbreviatesNumber(terms[i:]):
			t.meaning = *vocabulary().word("number")
		case t.word == "?":
			s.question = true
		case t.word == ":" && len(c.terms) <= longestLabel: // a label belongs with what it labels
		case t.is(opens) && len(c.terms) > 0, t.mark && strings.Contains(",;:()-|、،؛", t.word):
			flush()
		}
		if !t.mark {
			kept = append(kept, t)
			c.terms = kept[len(kept)-len(c.terms)-1 : len(kept) : len(kept)]
		}
	}
	flush()
	return s
}

// abbreviatesNumber reports whether the terms start as "No. 12" does.
func abbreviatesNumber(terms []term) bool {
	if terms[0].word != "no" || len(terms) < 3 {
		return false
	}
	return terms[1].word == "." && terms[2].value != nil
}

// settled finds a clause's bounds, and folds each denial that only turns one round:
// "no more than 5" and "not until Friday" deny nothing.
func settled(c clause) clause {
	const denialReach = 4 // terms, as in "not spend any more than"
	denial := -1
	for i := range c.terms {
		t := &c.terms[i]
		next := c.terms[i+1 : min(i+3, len(c.terms))]
		beforeValue := slices.ContainsFunc(next, func(t term) bool { return t.value != nil })
		beforeTime := beforeValue && next[0].value != nil && next[0].value.isTime()
		switch {
		case t.word == "by" && !beforeTime:
		case t.is(ceiling), t.is(below) && beforeValue:
			t.bound = 1
		case t.is(floor), t.is(above) && beforeValue:
			t.bound = -1
		}
		compares := t.bound != 0 && t.is(below|above) && t.word != "by"
		turns := t.is(until|without) || compares && i-denial <= denialReach
		switch {
		case denial >= 0 && turns:
			c.terms[denial].cues &^= not
			t.cues &^= not
			t.bound, denial = -t.bound, -1
		case t.is(not) && t.is(plain):
			denial = i
		}
	}
	return c
}

// HasForeign reports whether any sentence of a text is in another language.
func HasForeign(ctx context.Context, s string) bool {
	return slices.ContainsFunc(statementsOf(ctx, s), func(s statement) bool { return s.foreign })
}

// isForeign reports whether a sentence is in another script, or has more foreign words than English ones.
func isForeign(terms []term, text string) bool {
	var letters, others, english, foreign int
	for _, r := range text {
		if unicode.IsLetter(r) {
			letters++
			if r > unicode.MaxLatin1 && !unicode.Is(unicode.Latin, r) {
				others++
			}
		}
	}
	for _, t := range terms {
		switch {
		case t.mark || t.value != nil || t.glued:
		case foreignWords[t.word], !t.capital && len(t.word) != len([]rune(t.word)):
			foreign++
		case t.is(plain) && len(t.word) > 2, shortEnglish[t.word]:
			english++
		}
	}
	otherScript := others > 2 && others*5 > letters // more than a symbol or a name
	return otherScript || foreign >= 2 && foreign > english
}
