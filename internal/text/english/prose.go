package english

import (
	"slices"
	"strings"
	"unicode"

	"github.com/fumbleprof/fumble/internal/text"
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

// A clause is the reach of a denial. Its terms are placed in the original text.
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
	first := s.clauses[0].terms
	return len(first) > 0 && len(first) <= 3 && !s.record && !s.question &&
		slices.ContainsFunc(first, func(t term) bool {
			return slices.Contains([]string{"yes", "yep", "yeah", "correct", "right", "confirmed", "exactly", "indeed", "absolutely", "nope"}, t.word)
		}) || len(first) == 1 && first[0].word == "no"
}

// A heading governs the list lines and the more deeply indented lines below it.
type heading struct {
	clause
	indent int
}

// prose reads l.Text[start:end] line by line.
func (d *document) prose(l *text.Layer, start, end int, heads []clause) {
	var headings []heading
	var columns []string
	for start < end {
		stop := paragraphEnd(l.Text[:end], start)
		line := l.Text[start:stop]
		body := strings.TrimLeft(line, " \t")
		indent, marker := 2*(len(line)-len(body)), markerLength(body)
		if marker > 0 {
			indent++
		}
		if body = strings.TrimSpace(body); strings.HasPrefix(body, "#") {
			indent = -1
		}
		for body != "" && len(headings) > 0 && headings[len(headings)-1].indent >= indent {
			headings = headings[:len(headings)-1]
		}
		all := slices.Clip(heads)
		for _, h := range headings[max(len(headings)-maxHeads, 0):] {
			all = append(all, h.clause)
		}
		if cells := cellsOf(line, start, columns, l.Text[stop:end]); cells != nil {
			columns = d.row(l, cells, columns, all)
		} else {
			columns = nil
			n := len(d.statements)
			d.sentences(l, start+len(line)-len(strings.TrimLeft(line, " \t"))+marker, stop, all)
			if added := d.statements[n:]; len(added) > 0 {
				added[0].listed = marker > 0
				if last := added[len(added)-1].clauses; indent < 0 || strings.HasSuffix(strings.TrimRight(body, "*_"), ":") {
					headings = append(headings, heading{last[len(last)-1], indent})
				}
			}
		}
		start = stop + 1
	}
}

// maxHeads bounds the work on deeply nested text.
const maxHeads = 4

// paragraphEnd returns the end of the line at start, and of any that it was wrapped onto.
func paragraphEnd(text string, start int) int {
	for {
		length := strings.IndexByte(text[start:], '\n')
		if length < 0 {
			return len(text)
		}
		line := strings.TrimSpace(text[start : start+length])
		start += length + 1
		next := strings.TrimLeft(text[start:], " \t")
		if len(line) < 40 || next == "" || markerLength(next) > 0 || strings.ContainsAny(line[len(line)-1:], ".!?:|") || strings.ContainsAny(line[:1], "#|") {
			return start - 1
		}
		firstWord := next[:strings.IndexAny(next[:min(len(next), 40)]+" ", " \r\n")]
		runsOn := vocabulary().cues[line[strings.LastIndexByte(line, ' ')+1:]]&plain != 0 || next[0] >= 'a' && next[0] <= 'z' || next[0] == '$'
		if !runsOn || firstWord == "" || strings.HasSuffix(firstWord, ":") || strings.Count(line, " ") < 4 {
			return start - 1
		}
	}
}

// markerLength returns the length of the bullet or number that starts a line.
func markerLength(line string) int {
	marker, _, spaced := strings.Cut(line[:min(len(line), 6)], " ")
	numbered := len(marker) > 1 && strings.Contains(".)", strings.TrimLeft(marker, digits)) && strings.Trim(marker, digits) != ""
	if spaced && (numbered || marker == "-" || marker == "*" || marker == "+" || marker == "•") {
		return len(marker) + 1
	}
	return 0
}

const abbreviations = " e g i vs approx est incl dr mr mrs ms st no inc ltd co u s prof "

func (d *document) sentences(l *text.Layer, start, end int, heads []clause) {
	body := l.Text[start:end]
	terms, from := termsOf(body, false), 0
	for i := range terms {
		if last := i == len(terms)-1; last || endsSentence(body, terms, i) {
			s := newStatement(terms[from:i+1], body[terms[from].start:terms[i].end])
			s.heads, s.open = heads, last && !terms[i].mark && strings.TrimSpace(l.Text[end:]) == ""
			for t := range s.terms {
				t.start, t.end = l.Raw(start+t.start), l.Raw(start+t.end)
			}
			if from = i + 1; len(s.clauses) > 0 {
				d.statements = append(d.statements, s)
			}
		}
	}
}

func endsSentence(text string, terms []term, i int) bool {
	t, next := terms[i], terms[i+1]
	switch {
	case !t.mark:
		return false
	case t.word == "。" || t.word == "}" || t.end-t.start > 1 && (t.word == "?" || t.word == "!"):
		return true
	case !strings.Contains(".!?", t.word) || next.start == t.end && (!next.mark || !strings.Contains(`"')*`, next.word)):
		return false
	case t.word != "." || i == 0 || terms[i-1].end < t.start:
		return true
	}
	before := terms[i-1]
	initial := before.capital && before.end-before.start == 1 && i > 1 && terms[i-2].capital
	return !initial && (!strings.Contains(abbreviations, " "+before.word+" ") || before.word == "no" && next.value == nil || text[before.start] == 's' && next.capital)
}

// newStatement splits a sentence into clauses.
func newStatement(terms []term, text string) statement {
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
		case t.word == "no" && i+2 < len(terms) && terms[i+1].word == "." && terms[i+2].value != nil:
			t.meaning = *vocabulary().word("number")
		case t.word == "?":
			s.question = true
		case t.word == ":" && len(c.terms) <= 4: // a label belongs with what it labels
		case t.is(opens) && len(c.terms) > 0, t.mark && strings.Contains(",;:()-|、", t.word):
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

// settled finds a clause's bounds, and folds each denial that only turns one round:
// "no more than 5" and "not until Friday" deny nothing.
func settled(c clause) clause {
	denial := -1
	for i := range c.terms {
		t := &c.terms[i]
		beforeValue := slices.ContainsFunc(c.terms[i+1:min(i+3, len(c.terms))], func(next term) bool { return next.value != nil })
		switch {
		case t.word == "by" && (!beforeValue || c.terms[i+1].value == nil || !c.terms[i+1].value.isTime()):
		case t.is(ceiling), t.is(below) && beforeValue:
			t.bound = 1
		case t.is(floor), t.is(above) && beforeValue:
			t.bound = -1
		}
		turns := t.is(until|without) || t.bound != 0 && t.is(below|above) && t.word != "by" && i-denial <= 4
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

// foreignWords are common in other languages that use this alphabet, and are not English.
const foreignWords = " der das und ist nicht ein eine mit für auf zu von den dem im wird werden bitte sind nur wir bis muss darf kann ich bei oder wurde" +
	" le les des est une pour pas dans que qui du au sur avec il ne doit sont nous vous et ce été" +
	" el los las una por con para es del se debe está en de la lo su al un y puede fue hay" +
	" os um uma não são com da na é ao foi di che è della gli sono deve het een niet voor zijn moet och att är inte på nie jest się "

func isForeign(terms []term, text string) bool {
	var letters, others, english, foreign int
	for _, r := range text {
		if unicode.IsLetter(r) {
			if letters++; r > unicode.MaxLatin1 && !unicode.Is(unicode.Latin, r) {
				others++
			}
		}
	}
	for _, t := range terms {
		switch {
		case t.mark || t.value != nil || t.glued:
		case len(t.word) <= 6 && strings.Contains(foreignWords, " "+t.word+" "), !t.capital && len(t.word) != len([]rune(t.word)):
			foreign++
		case t.is(plain) && len(t.word) > 2, t.word == "is", t.word == "of", t.word == "to":
			english++
		}
	}
	return others > 2 && others*5 > letters || foreign >= 2 && foreign > english
}
