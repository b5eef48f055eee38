package english

import (
	"context"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/traces"
)

// An alarm is a passage that asks for something or says that it is lacking.
type alarm struct {
	// focus names what is lacking, and around is the rest of its statement.
	focus, around []term
	start, end    int
	// faint marks wording that as often means nothing of the kind.
	faint, foreign bool
	question       bool
}

func alarmsIn(ctx context.Context, part traces.Part, raised bool) []alarm {
	var alarms []alarm
	statements := statementsOf(ctx, part.Text)
	tool := clause{terms: keyTerms(part.Tool)}
	raised = raised || part.Kind == traces.ToolCall && (tool.has(gap) || slices.ContainsFunc(tool.terms, func(t term) bool { return t.word == "ask" }))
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
	return !s.has(gap) && (s.isReply() || len(first) > 0 && first[0].word == "because" && !s.has(not))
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
	whole := alarm{focus: all, start: all[0].start, end: all[len(all)-1].end, foreign: s.foreign, question: s.question}
	// A heading such as "Open questions", or a key such as missing_inputs, speaks for what is under it.
	headed := slices.ContainsFunc(s.heads, func(h clause) bool { return h.end == 0 && h.has(gap) && !h.has(not) })
	switch {
	case s.foreign:
		return []alarm{whole}
	case s.has(courtesy) && s.question && !raised:
		return nil
	case s.record:
		return s.memberAlarms(whole, raised || headed)
	case raised || headed && (!s.has(not) || len(all) != 1):
		return []alarm{whole}
	}
	var alarms []alarm
	for i, c := range s.clauses {
		lack, from := c.lack(), i
		if s.question && (i == len(s.clauses)-1 || isInverted(c) || slices.ContainsFunc(c.terms, isInterrogative)) {
			if lack = Yes; c.asksToAct() {
				lack = Unsure
			}
		}
		if lack == No || c.has(courtesy) || c.has(condition) && !s.question {
			continue
		}
		a := whole
		a.focus, a.around, a.faint = c.terms, all, lack == Unsure || s.has(offers) && s.question
		// "The date, which I need, is missing" and "Missing: date, time" name it in another clause.
		to := i + 1
		if to < len(s.clauses) && isInterrogative(s.clauses[to].terms[0]) && c.terms[len(c.terms)-1].is(given|requests|gap) {
			a.focus, to = slices.Concat(c.terms[len(c.terms)-1:], s.clauses[to].terms), to+1
		}
		for (from > 0 || to < len(s.clauses)) && !slices.ContainsFunc(a.focus, isTopic) {
			if to < len(s.clauses) {
				a.focus, to = slices.Concat(a.focus, s.clauses[to].terms), to+1
			} else {
				from--
				a.focus = slices.Concat(s.clauses[from].terms, a.focus)
			}
		}
		alarms = append(alarms, a)
	}
	return alarms
}

// memberAlarms reads a record. A member such as "status": "blocked" leaves it to the others to say on what.
func (s *statement) memberAlarms(whole alarm, raised bool) []alarm {
	var flags, others []alarm
	for _, c := range s.clauses {
		a := whole
		a.focus = slices.DeleteFunc(slices.Clone(c.terms), func(t term) bool { return slices.Contains(recordWords, t.word) })
		a.start, a.end = c.start, c.end
		switch lack, topical := c.lack(), slices.ContainsFunc(a.focus, isTopic); {
		case lack == Yes && topical:
			flags = append(flags, a)
		case lack == Yes:
			raised = true
		case topical:
			others = append(others, a)
		}
	}
	switch {
	case !raised || flags != nil:
		return flags
	case others == nil:
		whole.focus, whole.faint = nil, len(s.clauses) == 1 && len(s.heads) == 0
		return []alarm{whole}
	}
	return others
}

// recordWords name the members of a structured flag, and not what it is about.
var recordWords = strings.Fields("action reason next warning warnings error errors issue issues severity level kind")

// asksToAct tells "Could you restart it?" from "Could you tell me?"
func (c clause) asksToAct() bool {
	return len(c.terms) > 2 && slices.Contains([]string{"can", "could", "would", "will"}, c.terms[0].word) && c.terms[1].word == "you" &&
		!c.has(requests|given|gap|asks) && !slices.ContainsFunc(c.terms, isInterrogative)
}

func isInterrogative(t term) bool {
	return slices.Contains([]string{"what", "which", "when", "who", "whom", "whose", "where", "how"}, t.word)
}

// fillers are words of asking and halting.
var fillers = strings.Fields("long often soon finish complete proceed continue safe sure range control preferred applicable relevant actual correct")

// isTopic reports whether a term of an alarm says what it is about.
func isTopic(t term) bool {
	return t.heavy() && !slices.Contains(fillers, t.word) && !t.is(gap|wants|given|source|requests|not|offers|halts)
}

// lack says whether the clause tells of something lacking, or asks to be told.
func (c clause) lack() Answer {
	answer, denied := No, false
	for i, t := range c.terms {
		before, after := clause{terms: c.terms[max(i-3, 0):i]}, c.terms[i+1:]
		switch {
		case t.is(gap|unknown) || t.word == "empty" && c.end == 0 && (c.has(source) || c.hasWord("section", "field")):
			// "Nothing is missing", "I looked for gaps" and `"missing": []` are all-clears.
			if before.hasWord("no", "nothing", "none", "without") && !before.hasWord("so", "i", "we") || before.hasWord("not") && t.word == "missing" ||
				before.hasWord("for", "any") && strings.HasPrefix(t.word, "gap") || len(after) <= 2 && (clause{terms: after}).hasWord("empty", "none", "false", "null") {
				return No
			} else if t.word != "null" {
				return Yes
			}
			answer = Unsure
		case denied && t.is(given|source), t.is(requests) && (i == 0 || c.terms[i-1].word == "please" || c.terms[i-1].word == "you"),
			(t.word == "without" || t.word == "until") && clause{terms: c.terms[:i]}.has(halts),
			t.is(wants) && !before.has(not) && i > 0 && c.terms[0].is(halts):
			return Yes
		case t.is(not) && t.is(plain):
			if denied = true; t.word != "not" && before.has(given|source) && (!before.hasWord("have") || before.hasWord("i", "we")) {
				return Yes
			} else if t.word == "no" || t.is(without) {
				answer = Unsure
			}
		case t.is(wants) && !denied && !before.hasWord("everything", "all", "what"):
			if before.hasWord("i", "we") && len(after) > 0 && after[0].word != "to" || strings.Contains(t.word, "wait") {
				return Yes
			}
			answer = Unsure
		}
	}
	return answer
}

func (c clause) hasWord(words ...string) bool {
	return slices.ContainsFunc(c.terms, func(t term) bool { return slices.Contains(words, t.word) })
}
