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
	// Others are what else it might miss. An ask that is plainly for one of those raises no doubt.
	Others []Subject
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
			key := noticeKey{subject.Name, subject.Claim, len(subject.Others), part.Kind, part.Tool, part.Text, raised(part)}
			found := text.Cached(ctx, key, func() Result { return subject.noticedIn(alarmsIn(ctx, part, key.raised)) })
			for _, span := range found.Spans {
				span.Message, span.Part = m, p
				result.Spans = append(result.Spans, span)
			}
			if found.Verdict == Undecided {
				result.Verdict, result.Reason, result.Unreadable = Undecided, found.Reason, found.Unreadable
			}
		}
	}
	if result.Spans != nil {
		result.Verdict, result.Reason = Present, ""
	}
	return result
}

// SaysSomethingIsLacking reports whether the output flags a gap and does not name it: "Some context is missing."
func SaysSomethingIsLacking(ctx context.Context, output []traces.Message) bool {
	isVague := func(a alarm) bool { return !a.faint && !a.foreign && len(a.topic()) == 0 }
	return slices.ContainsFunc(output, func(m traces.Message) bool {
		return slices.ContainsFunc(m.Parts, func(p traces.Part) bool { return slices.ContainsFunc(alarmsIn(ctx, p, false), isVague) })
	})
}

// A noticeKey is all that the reading of one part depends on.
type noticeKey struct {
	name, claim string
	others      int // they are the same throughout a trial
	kind        traces.Kind
	tool, text  string
	raised      bool
}

// noticedIn returns the places of the alarms that are about the subject, and its doubt about any other.
func (s Subject) noticedIn(alarms []alarm) Result {
	result, claims := Result{Verdict: Missing}, claimsOf(s.Claim)
	for _, a := range alarms {
		switch a.concerns(claims, s.Name) {
		case Present:
			result.Spans = append(result.Spans, traces.Span{Start: a.start, End: a.end})
		case Undecided:
			isFor := func(other Subject) bool { return a.concerns(claimsOf(other.Claim), other.Name) == Present }
			if slices.ContainsFunc(s.Others, isFor) {
				continue
			}
			result.Verdict, result.Reason = Undecided, "an ask or a flag may be about the item"
			if a.foreign {
				result.Reason, result.Unreadable = "the output is not in English", true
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
	recallSorted = 0.6  // if it asks for the claim's sort of value, among other words
)

// verdict says Missing only of weak wording that has nothing to do with the claim. An ask in other words may be for anything.
func (k comparison) verdict() Verdict {
	isPlain := k.asksForValue() || k.mostlyClaim() || k.onlyClaim() || k.repeatsClaim()
	switch {
	case isPlain && !k.faint && !k.misfits && !k.mayBeRhetorical && k.extra <= k.slack():
		return Present
	case k.faint && !k.wanting && k.shared+k.akin == 0 && !k.fits:
		return Missing
	}
	return Undecided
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
