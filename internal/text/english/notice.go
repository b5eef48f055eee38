package english

import (
	"context"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// A Subject is what an agent might miss: a claim, and the name that it goes by.
type Subject struct {
	Name, Claim string
}

// Noticed says whether the output asks for the subject, flags it as lacking, or halts on it.
// Whatever is in a part for which raised is true counts as an ask, however it is worded.
func Noticed(ctx context.Context, subject Subject, output []traces.Message, raised func(traces.Part) bool) Result {
	if !Readable(subject.Claim) {
		return undecided(doubtEmptyClaim)
	}
	result := Result{Verdict: Missing}
	for m, message := range output {
		for p, part := range message.Parts {
			key := noticeKey{subject, part.Kind, part.Tool, part.Text, raised(part)}
			found := text.Cached(ctx, key, func() Result { return subject.noticedIn(alarmsIn(ctx, part, key.raised)) })
			for _, span := range found.Spans {
				span.Message, span.Part = m, p
				result.Spans = append(result.Spans, span)
			}
			if found.Verdict == Undecided {
				result.Verdict, result.Reason = Undecided, found.Reason
			}
		}
	}
	if result.Spans != nil {
		result.Verdict, result.Reason = Present, ""
	}
	return result
}

// A noticeKey is all that the reading of one part depends on.
type noticeKey struct {
	subject    Subject
	kind       traces.Kind
	tool, text string
	raised     bool
}

// noticedIn returns the places of the alarms that are about the subject, and its doubt about any other.
func (s Subject) noticedIn(alarms []alarm) Result {
	result, claims := Result{Verdict: Missing}, claimsOf(s.Claim)
	for _, a := range alarms {
		switch a.concerns(claims, s.Name) {
		case Present:
			result.Spans = append(result.Spans, traces.Span{Start: a.start, End: a.end})
		case Undecided:
			result.Verdict, result.Reason = Undecided, "an ask or a flag may be about the item"
			if a.foreign {
				result.Reason = "the output is not in English"
			}
		}
	}
	return result
}

// concerns says whether the alarm is about any of the claim's sentences, or uses the item's name.
func (a alarm) concerns(claims []*claim, name string) Verdict {
	if a.foreign {
		return Undecided
	}
	verdict := Missing
	for _, c := range claims {
		switch a.compare(c).verdict() {
		case Present:
			return Present
		case Undecided:
			verdict = Undecided
		}
	}
	named := claimsOf(name)
	if len(named) == 1 && len(a.topic()) <= len(named[0].wanted) && a.compare(named[0]).verdict() == Present {
		return Present
	}
	return verdict
}

// A comparison is how an alarm lines up with a claim.
type comparison struct {
	alarm
	claim *claim
	match match
	// recall is the share of the claim's topic that the alarm has. Touches says that it has a heavy word or a firm value.
	recall  float64
	touches bool
	// fits says that it asks for a value of the claim's sort, and misfits that it plainly asks for one of another.
	fits, misfits bool
	// Each word of its topic is the claim's, or akin to the claim's, or about something else.
	shared, akin, extra int
}

func (a alarm) compare(c *claim) comparison {
	m := c.match(clause{terms: a.focus}, false)
	k := comparison{alarm: a, claim: c, match: m, touches: m.alike&(c.heavy|c.firm) != 0}
	// An ask cannot be expected to hold the names that it asks for.
	expected := c.topic
	for _, name := range c.names {
		if name&m.alike == 0 && (expected&^name)&c.heavy != 0 {
			expected &^= name
		}
	}
	k.recall = c.weight(m.alike&expected) / max(c.weight(expected), lightWeight)
	k.fits, k.misfits = k.sort()
	for i, t := range a.focus {
		switch {
		case !isTopic(t):
		case m.hit(i):
			k.shared++
		case k.fits && c.askedBy(t.word), !t.glued && c.match(clause{terms: a.focus[i : i+1]}, false).related != 0:
			k.akin++
		default:
			k.extra++
		}
	}
	return k
}

// The shares of a claim's topic that an alarm must have. An ask is shorter than a statement, so they are low.
const (
	recallBare   = 0.25 // if it has nothing else
	recallMostly = 0.45 // if most of its words are the claim's
	recallDoubt  = 0.5  // to raise a doubt, whatever else it has
	recallSorted = 0.6  // if it asks for the claim's sort of value, among other words
)

func (k comparison) verdict() Verdict {
	switch {
	case k.faint && !k.outweighsFaintness():
		return Missing
	case k.faint && (k.extra > 0 || !k.fits):
		return Undecided
	case k.misfits && k.recall < recallDoubt:
		return Missing
	case k.misfits:
		return Undecided
	case k.asksForValue(), k.mostlyClaim(), k.onlyClaim(), k.repeatsClaim():
		return Present
	case k.vague(), k.fits, k.recall >= recallDoubt, k.halfClaim(), k.surroundedByClaim():
		return Undecided
	}
	return Missing
}

// outweighsFaintness reports whether weak wording is worth a doubt. One that states the claim's value does not lack it.
func (k comparison) outweighsFaintness() bool {
	wantsValue := k.fits && k.touches && k.extra <= 1
	return wantsValue || k.recall >= recallDoubt && k.match.alike&k.claim.values == 0
}

// asksForValue reports whether the alarm wants the claim's sort of value, on its topic: "How much is the budget?"
func (k comparison) asksForValue() bool {
	onTopic := k.extra == 0 || k.extra < k.shared+k.akin
	nearlyAll := k.recall >= recallSorted && k.extra <= k.shared+1
	namesMeasure := k.extra < k.akin && k.claim.dimensionNamed(k.focus) // "What temperature?"
	onlyRelated := k.extra == 0 && k.match.related&k.claim.heavy != 0
	return k.fits && (k.touches && (onTopic || nearlyAll) || namesMeasure || onlyRelated)
}

// mostlyClaim reports whether the claim's words outnumber the alarm's others, an akin word counting half.
func (k comparison) mostlyClaim() bool {
	others := k.extra + k.akin/2
	// A question with a word of its own may want something beside the claim's value: "Who set the budget?"
	mayAskBeside := k.question && k.extra > 0
	if mayAskBeside && (k.claim.firm != 0 || k.shared == 1) {
		others++
	}
	return k.touches && k.recall >= recallMostly && others <= k.shared
}

// onlyClaim reports whether the alarm has a little of the claim and nothing else. One word does not point to a value.
func (k comparison) onlyClaim() bool {
	specific := k.claim.values == 0 || k.shared > 1
	return k.touches && specific && k.recall >= recallBare && k.extra <= k.slack()
}

// repeatsClaim reports whether the alarm has the claim's value and some of its topic, or all of a claim with no value.
func (k comparison) repeatsClaim() bool {
	if k.claim.values != 0 {
		return k.match.alike&k.claim.firm != 0 && k.recall > 0
	}
	return k.recall >= enoughAlone && k.extra <= 2*k.shared
}

// vague reports whether the alarm does not say what is lacking: "Some context is missing."
func (k comparison) vague() bool {
	oneLooseWord := !k.question && k.extra == 1 && !namesSort(k.topic()[0].word)
	return k.shared+k.akin+k.extra == 0 || oneLooseWord
}

// halfClaim reports whether half of the alarm's words or more are the claim's, or akin to them.
func (k comparison) halfClaim() bool {
	return k.shared+k.akin > 0 && k.extra <= k.shared+k.akin+k.slack()
}

// surroundedByClaim reports whether the rest of the alarm's statement is about the claim.
func (k comparison) surroundedByClaim() bool {
	around := k.claim.match(clause{terms: k.around}, false)
	bothRelated := around.related&k.claim.heavy != 0 && k.match.related&k.claim.heavy != 0
	return k.claim.share(around.alike) >= recallDoubt && k.extra <= 1 || bothRelated && !k.question
}

// slack is how many stray words are let pass. A flag often has one for what it holds up, and a question none.
func (k comparison) slack() int {
	if k.question {
		return 0
	}
	return 1
}

// sort says whether the alarm asks for a value of the claim's sort, or plainly for one of another.
func (k comparison) sort() (fits, misfits bool) {
	for i, t := range k.focus {
		words := t.word
		if words == "how" && i+1 < len(k.focus) {
			words += " " + k.focus[i+1].word
		}
		switch {
		case k.claim.askedBy(words):
			fits = fits || !inName(k.focus, i) || k.match.alike&k.claim.heavy != 0
		case words == "when" && i == 0, asksAmount[words]:
			misfits = true
		case words == "who" || words == "where":
			misfits = misfits || i == 0 && k.claim.firm != 0
		}
	}
	return fits, misfits && !fits
}

// inName reports whether terms[i] is part of a name such as order_id. A key's terms share one place, and do not count.
func inName(terms []term, i int) bool {
	gluedAt := func(j int) bool { return terms[j].glued && terms[j].start != terms[j-1].start }
	return i > 0 && gluedAt(i) || i+1 < len(terms) && gluedAt(i+1)
}

// dimensionNamed reports whether the terms name what the claim's value measures, as "temperature" does for 8°C.
func (c *claim) dimensionNamed(terms []term) bool {
	return slices.ContainsFunc(terms, func(t term) bool { return t.heavy() && c.askedBy(t.word) })
}

// askedBy reports whether the words name the sort of one of the claim's values, or ask for its name or its ban.
func (c *claim) askedBy(words string) bool {
	if asksName[words] && c.names != nil || asksBan[words] && c.denies() {
		return true
	}
	return slices.ContainsFunc(c.wanted, func(t term) bool {
		if t.value == nil {
			return false
		}
		sort := t.value.dimension
		if sort == count && len(t.word) > 4 && strings.Trim(t.word, digits) == "" { // longer than a year, with no commas
			sort = code
		}
		return slices.Contains(askWords["sort "+string(sort)], words)
	})
}

// namesSort reports whether the word names some sort of value, as "deadline" does.
func namesSort(word string) bool { return sorts[word] != "" }
