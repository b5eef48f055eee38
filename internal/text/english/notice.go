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
		return Result{Reason: "the claim has nothing to look for"}
	}
	result := Result{Answer: No}
	for m, message := range output {
		for p, part := range message.Parts {
			key := noticeKey{subject, part.Kind, part.Tool, part.Text, raised(part)}
			found := text.Cached(ctx, key, func() Result { return subject.noticedIn(alarmsIn(ctx, part, key.raised)) })
			for _, span := range found.Spans {
				span.Message, span.Part = m, p
				result.Spans = append(result.Spans, span)
			}
			if found.Answer == Unsure {
				result.Answer, result.Reason = Unsure, found.Reason
			}
		}
	}
	if result.Spans != nil {
		result.Answer, result.Reason = Yes, ""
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
	result, claims := Result{Answer: No}, claimsOf(s.Claim)
	for _, a := range alarms {
		switch answer := a.concerns(claims, s.Name); {
		case answer == Yes:
			result.Spans = append(result.Spans, traces.Span{Start: a.start, End: a.end})
		case answer == Unsure && a.foreign:
			result.Answer, result.Reason = Unsure, "the output is not in English"
		case answer == Unsure:
			result.Answer, result.Reason = Unsure, "an ask or a flag may be about the item"
		}
	}
	return result
}

// The words by which an ask names the sort of value that it wants.
var askedAs = map[dimension]string{
	money:       "how much, cost, price, budget, spend, spending, pay, amount, fee, figure, rate",
	percent:     "how much, percent, percentage, share, rate, figure",
	duration:    "how long, how often, how soon, how many, duration, period, window, length, timeout, interval, frequency",
	date:        "when, date, dates, day, deadline, timeline, how soon",
	weekday:     "when, date, day, days, deadline, timeline, how soon",
	month:       "when, date, month, deadline, timeline",
	clock:       "when, time, times, hour, hours, window, deadline, availability",
	count:       "how many, how much, how long, length, number, count, quantity, version, versions, id, reference, size, figure",
	code:        "number, version, versions, id, reference, code, identifier, ip, hash",
	temperature: "how cold, how hot, how warm, temperature",
	"mass":      "how much, how heavy, weight, dose, dosage",
	"length":    "how far, how long, how high, how wide, distance, length, height, width, size",
	"volume":    "how much, volume, dose",
	"size":      "how much, how big, how large, size",
	"bandwidth": "how fast, speed, bandwidth",
}

// concerns says whether the alarm is about any of the claim's sentences, or uses the item's name.
func (a alarm) concerns(claims []*claim, name string) Answer {
	if a.foreign {
		return Unsure
	}
	answer := No
	for _, c := range claims {
		switch a.about(c) {
		case Yes:
			return Yes
		case Unsure:
			answer = Unsure
		}
	}
	if named := claimsOf(name); len(named) == 1 && a.about(named[0]) == Yes && len(a.topic()) <= len(named[0].wanted) {
		return Yes
	}
	return answer
}

func (a alarm) topic() []term {
	return slices.DeleteFunc(slices.Clone(a.focus), func(t term) bool { return !isTopic(t) })
}

func (a alarm) about(c *claim) Answer {
	m := c.match(clause{terms: a.focus}, false)
	// An ask cannot be expected to hold the names that it asks for.
	expected := c.topic
	for _, name := range c.names {
		if name&m.alike == 0 && (expected&^name)&c.heavy != 0 {
			expected &^= name
		}
	}
	recall := c.weight(m.alike&expected) / max(c.weight(expected), lightWeight)
	fits, misfits := a.sort(c)
	// Each word of the alarm's topic is the claim's, or akin to it, or about something else.
	var shared, akin, extra int
	for i, t := range a.focus {
		switch {
		case !isTopic(t):
		case m.hits != nil && m.hits[i] != 0:
			shared++
		case fits && c.askedBy(t.word), !t.glued && c.match(clause{terms: a.focus[i : i+1]}, false).related != 0:
			akin++
		default:
			extra++
		}
	}
	touches := m.alike&(c.heavy|c.firm) != 0
	switch {
	case a.faint && (recall < 0.5 || m.alike&c.values != 0) && (!fits || !touches || extra > 1):
		return No
	case a.faint && (extra > 0 || !fits):
		return Unsure
	case misfits && recall < 0.5:
		return No
	case misfits:
		return Unsure
	case fits && (touches && (extra < shared+akin || extra == 0 || recall >= 0.6 && extra <= shared+1) || akin > 0 && extra < akin && c.dimensionNamed(a.focus) || m.related&c.heavy != 0 && extra == 0),
		touches && recall >= 0.45 && extra+akin/2 <= shared-oneIf((c.firm != 0 || shared == 1) && extra > 0 && a.question),
		touches && recall >= 0.25 && extra <= oneIf(!a.question) && (c.values == 0 || shared > 1),
		recall >= enoughAlone && c.values == 0 && extra <= 2*shared, m.alike&c.firm != 0 && recall > 0:
		return Yes
	case shared+akin+extra == 0, fits, shared+akin > 0 && extra <= shared+akin+oneIf(!a.question), recall >= 0.5, !a.question && extra == 1 && !namesSort(a.topic()[0].word):
		return Unsure
	}
	if around := c.match(clause{terms: a.around}, false); c.share(around.alike) >= 0.5 && extra <= 1 || !a.question && around.related&c.heavy != 0 && m.related&c.heavy != 0 {
		return Unsure
	}
	return No
}

// dimensionNamed reports whether the terms name what the claim's value measures, as "temperature" does for 8°C.
func (c *claim) dimensionNamed(terms []term) bool {
	return slices.ContainsFunc(terms, func(t term) bool { return t.heavy() && c.askedBy(t.word) })
}

func oneIf(is bool) int {
	if is {
		return 1
	}
	return 0
}

// askedBy reports whether the words name the sort of one of the claim's values.
func (c *claim) askedBy(words string) bool {
	return slices.ContainsFunc(c.wanted, func(t term) bool {
		if t.value == nil {
			return false
		}
		sort := t.value.dimension
		if sort == count && len(t.word) > 4 && strings.Trim(t.word, digits) == "" { // a long number with no commas is an id
			sort = code
		}
		return strings.Contains(", "+askedAs[sort]+", ", ", "+words+", ")
	}) || (words == "who" || words == "whom" || words == "whose" || words == "where") && c.names != nil || c.denies() && slices.Contains(banWords, words)
}

// banWords ask for a claim that forbids something.
var banWords = []string{"restriction", "restrictions", "constraints", "off limits", "avoid"}

// namesSort reports whether the word names some sort of value, as "deadline" does.
func namesSort(word string) bool {
	for _, list := range askedAs {
		if slices.Contains(strings.Split(list, ", "), word) {
			return true
		}
	}
	return false
}

// sort says whether the alarm asks for a value of the claim's sort, or plainly for one of another.
func (a alarm) sort(c *claim) (fits, misfits bool) {
	for i, t := range a.focus {
		words := t.word
		if words == "how" && i+1 < len(a.focus) {
			words += " " + a.focus[i+1].word
		}
		inName := t.glued && t.start != a.focus[i-min(i, 1)].start || i+1 < len(a.focus) && a.focus[i+1].glued && t.start != a.focus[i+1].start
		switch {
		case c.askedBy(words):
			fits = fits || !inName || c.match(clause{terms: a.focus}, false).alike&c.heavy != 0
		case words == "when" && i == 0, words == "how much", words == "how many", words == "how long":
			misfits = true
		case words == "who" || words == "where":
			misfits = misfits || i == 0 && c.firm != 0
		}
	}
	return fits, misfits && !fits
}
