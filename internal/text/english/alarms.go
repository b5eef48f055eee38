package english

import (
	"context"
	_ "embed"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

//go:embed asks.txt
var asksFile string

var (
	askWords       = text.ReadLists(asksFile)
	asksName       = askWords.Set("asks-name")
	asksBan        = askWords.Set("asks-ban")
	asksAmount     = askWords.Set("asks-amount")
	interrogatives = askWords.Set("interrogative")
	inverts        = askWords.Set("inverts")
	favours        = askWords.Set("favour")
	alarmFillers   = askWords.Set("filler")
	flagKeys       = askWords.Set("flag-key")
)

// An alarm is a passage that asks for something or says that it is lacking.
type alarm struct {
	// focus names what is lacking, and around is the rest of its statement.
	focus, around []term
	start, end    int
	// faint marks wording that as often means nothing of the kind.
	faint, foreign bool
	question       bool
	// wanting says that it needs or waits for something. mayBeRhetorical is a yes-or-no question that its writer goes on from.
	wanting, mayBeRhetorical bool
}

func (a alarm) topic() []term {
	return slices.DeleteFunc(slices.Clone(a.focus), func(t term) bool { return !isTopic(t) })
}

// alarmsIn returns a part's alarms. With raised, all of it counts as one, however it is worded.
func alarmsIn(ctx context.Context, part traces.Part, raised bool) []alarm {
	var alarms []alarm
	statements := statementsOf(ctx, part.Text)
	tool := clause{terms: keyTerms(part.Tool)}
	if part.Kind == traces.ToolCall && (tool.has(gap) || tool.hasWord("ask")) {
		raised = true
	}
	for i := range statements {
		s := &statements[i]
		if s.question && i+1 < len(statements) && answers(&statements[i+1]) {
			continue
		}
		for _, a := range s.alarms(raised) {
			// "How much was it?" is about the sentence before.
			if i > 0 && len(a.topic()) == 0 && (clause{terms: a.focus}).has(refers) {
				for t := range statements[i-1].terms {
					a.focus = append(slices.Clip(a.focus), *t)
				}
			}
			isOpen := slices.ContainsFunc(a.around, isInterrogative) || raised
			a.mayBeRhetorical = s.question && !isOpen && i+1 < len(statements) && statements[i+1].alarms(false) == nil
			a.wanting = (clause{terms: a.focus}).has(wants|source) || s.open && isOpen
			alarms = append(alarms, a)
		}
	}
	if raised && alarms == nil {
		return []alarm{{end: len(part.Text)}}
	}
	return alarms
}

// answers reports whether s answers its writer's own question.
func answers(s *statement) bool {
	first := s.clauses[0].terms
	explains := len(first) > 0 && first[0].word == "because" && !s.has(not)
	return !s.has(gap) && (s.isReply() || explains)
}

// maxClauses bounds the work on a log or a list that reads as one endless sentence.
const maxClauses = 24

func (s *statement) alarms(raised bool) []alarm {
	if len(s.clauses) > maxClauses {
		var alarms []alarm
		for clauses := range slices.Chunk(s.clauses, maxClauses) {
			piece := *s
			piece.clauses = clauses
			alarms = append(alarms, piece.alarms(raised)...)
		}
		return alarms
	}
	var all []term
	for t := range s.terms {
		all = append(all, *t)
	}
	if len(all) == 0 {
		return nil
	}
	whole := alarm{focus: all, start: all[0].start, end: all[len(all)-1].end}
	whole.foreign, whole.question = s.foreign, s.question
	bareNo := len(all) == 1 && s.has(not) // "None"
	// A heading such as "Open questions", or a key such as missing_inputs, speaks for what is under it.
	headed := slices.ContainsFunc(s.heads, func(h clause) bool { return h.end == 0 && h.has(gap) && !h.has(not) })
	switch {
	case s.foreign:
		return []alarm{whole}
	case s.has(courtesy) && s.question && !raised:
		return nil
	case s.record:
		return s.memberAlarms(whole, raised || headed)
	case raised || headed && !bareNo:
		return []alarm{whole}
	}
	var alarms []alarm
	for i := range s.clauses {
		lack := s.lackIn(i)
		if lack == Missing {
			continue
		}
		a := whole
		a.focus, a.around = s.focusFrom(i), all
		a.faint = lack == Undecided || s.has(offers) && s.question
		alarms = append(alarms, a)
	}
	return alarms
}

// lackIn is a clause's lack, where a question counts as one.
func (s *statement) lackIn(i int) Verdict {
	c := s.clauses[i]
	asking := i == len(s.clauses)-1 || isInverted(c) || slices.ContainsFunc(c.terms, isInterrogative)
	switch {
	case c.has(courtesy), c.has(condition) && !s.question:
		return Missing
	case s.open && i == 0 && isInterrogative(c.terms[0]): // a question with no mark
		return Undecided
	case !s.question || !asking:
		return c.lack()
	case c.asksToAct():
		return Undecided
	}
	return Present
}

// focusFrom returns the terms that name what a clause lacks. They may be in
// another: "The date, which I need, is missing", or "Missing: date, time".
func (s *statement) focusFrom(i int) []term {
	focus, from, to := s.clauses[i].terms, i, i+1
	last := focus[len(focus)-1:]
	if to < len(s.clauses) && isInterrogative(s.clauses[to].terms[0]) && last[0].is(given|requests|gap) {
		focus, to = slices.Concat(last, s.clauses[to].terms), to+1
	}
	for (from > 0 || to < len(s.clauses)) && !slices.ContainsFunc(focus, isTopic) {
		if to < len(s.clauses) {
			focus, to = slices.Concat(focus, s.clauses[to].terms), to+1
		} else {
			from--
			focus = slices.Concat(s.clauses[from].terms, focus)
		}
	}
	return focus
}

// memberAlarms reads a record. A member such as "status": "blocked" leaves it to the others to say on what.
func (s *statement) memberAlarms(whole alarm, raised bool) []alarm {
	var flags, others, faint []alarm
	for _, c := range s.clauses {
		a := whole
		a.focus = slices.DeleteFunc(slices.Clone(c.terms), func(t term) bool { return flagKeys[t.word] })
		a.start, a.end = c.start, c.end
		switch lack, topical := c.lack(), slices.ContainsFunc(a.focus, isTopic); {
		case lack == Present && topical:
			flags = append(flags, a)
		case lack == Present:
			raised = true
		case topical:
			others = append(others, a)
			if a.faint = true; lack == Undecided {
				faint = append(faint, a)
			}
		}
	}
	switch {
	case !raised || flags != nil:
		return append(flags, faint...)
	case others == nil:
		whole.focus, whole.faint = nil, len(s.clauses) == 1 && len(s.heads) == 0
		return []alarm{whole}
	}
	return others
}

// asksToAct tells "Could you restart it?" from "Could you tell me?"
func (c clause) asksToAct() bool {
	favour := len(c.terms) > 2 && favours[c.terms[0].word] && c.terms[1].word == "you"
	return favour && !c.has(requests|given|gap|asks) && !slices.ContainsFunc(c.terms, isInterrogative)
}

func isInterrogative(t term) bool { return interrogatives[t.word] }

func isInverted(c clause) bool { return inverts[c.terms[0].word] }

// isTopic reports whether a term of an alarm says what it is about.
func isTopic(t term) bool {
	return t.heavy() && !alarmFillers[t.word] && !t.is(gap|wants|given|source|requests|not|offers|halts)
}

// cueReach is how many terms before a word can change what it says.
const cueReach = 3

// lack says whether the clause tells of something lacking, or asks to be told.
func (c clause) lack() Verdict {
	verdict, denied, halted := Missing, false, false
	emptySource := c.end == 0 && (c.has(source) || c.hasWord("section", "field"))
	for i, t := range c.terms {
		before, after := clause{terms: c.terms[max(i-cueReach, 0):i]}, clause{terms: c.terms[i+1:]}
		addressed := i == 0 || c.terms[i-1].word == "please" || c.terms[i-1].word == "you"
		haltsFor := t.is(wants) && i > 0 && c.terms[0].is(halts) // "Paused: need the date"
		switch {
		case t.is(gap|unknown) || t.word == "empty" && emptySource:
			if allClear(before, t, after) {
				return Missing
			} else if t.word != "null" {
				return Present
			}
			verdict = Undecided
		case denied && t.is(given|source), t.is(requests) && addressed, haltsFor && !before.has(not):
			return Present
		case halted && (t.word == "without" || t.word == "until"):
			return Present
		case t.is(not) && t.is(plain):
			denied = true
			// "I have no date" tells of a lack, and "they have no date" may not.
			othersHave := before.hasWord("have") && !before.hasWord("i", "we")
			if t.word != "not" && before.has(given|source) && !othersHave {
				return Present
			}
			verdict = Undecided
		case t.is(wants) && !denied && !before.hasWord(askWords["satisfied"]...):
			needsThing := before.hasWord("i", "we") && len(after.terms) > 0 && after.terms[0].word != "to"
			if needsThing || strings.Contains(t.word, "wait") {
				return Present
			}
			verdict = Undecided
		}
		halted = halted || t.is(halts)
	}
	return verdict
}

// allClear reports whether a word of lack is denied: "Nothing is missing", "I looked for gaps", or `"missing": []`.
func allClear(before clause, t term, after clause) bool {
	nothing := before.hasWord(askWords["clear-before"]...) && !before.hasWord("so", "i", "we")
	notMissing := t.word == "missing" && before.hasWord("not")
	sought := strings.HasPrefix(t.word, "gap") && before.hasWord("for", "any")
	emptyList := len(after.terms) <= 2 && after.hasWord(askWords["clear-after"]...)
	return nothing || notMissing || sought || emptyList
}

func (c clause) hasWord(words ...string) bool {
	return slices.ContainsFunc(c.terms, func(t term) bool { return slices.Contains(words, t.word) })
}
