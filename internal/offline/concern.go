package offline

import (
	"slices"
	"strings"
)

// The words by which an ask names the sort of value that it wants.
var askedAs = map[dimension]string{
	money:       "how much, cost, price, budget, spend, spending, pay, amount, fee, figure, rate",
	percent:     "how much, percent, percentage, share, rate, figure",
	duration:    "how long, how often, how soon, how many, duration, period, window, length, timeout, interval, frequency",
	date:        "when, date, dates, day, deadline, timeline, how soon",
	weekday:     "when, date, day, days, deadline, timeline, how soon",
	month:       "when, date, month, deadline, timeline",
	clock:       "when, time, times, hour, hours, window, deadline, availability",
	count:       "how many, how much, number, count, quantity, version, versions, id, reference, size, figure",
	code:        "number, version, versions, id, reference, code, identifier",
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
	if named := findersFor(name); len(named) == 1 && a.about(named[0].claim) == Yes && len(a.topic()) <= len(named[0].wanted) {
		return Yes
	}
	return answer
}

func (a alarm) topic() []term {
	return slices.DeleteFunc(slices.Clone(a.focus), func(t term) bool { return !isTopic(t) })
}

func (a alarm) about(c *claim) Answer {
	m, topic := c.match(clause{terms: a.focus}, false), a.topic()
	// An ask cannot be expected to hold what it asks for, nor the claim's yes or no.
	expected := c.topic
	for _, name := range c.names {
		expected &^= name &^ m.alike
	}
	if expected&c.heavy == 0 {
		expected = c.topic
	}
	recall := c.weight(m.alike&expected) / max(c.weight(expected), lightWeight)
	extra := c.match(clause{terms: topic}, false).extra
	fits, misfits := a.sort(c)
	touches, near := m.alike&(c.heavy|c.firm) != 0, m.related&c.heavy != 0
	if fits {
		extra -= len(slices.DeleteFunc(slices.Clone(topic), func(t term) bool { return !c.askedBy(t.word) || c.match(clause{terms: []term{t}}, false).related != 0 }))
	}
	shared := len(topic) - extra
	switch {
	case a.faint && (recall < 0.5 || m.alike&c.values != 0) && !(fits && touches && extra <= 1):
		return No
	case a.faint && (extra > 0 || c.denies()):
		return Unsure
	case misfits && recall < 0.5:
		return No
	case misfits:
		return Unsure
	case fits && near && extra <= shared+1, touches && recall >= 0.45 && extra <= shared, touches && recall >= 0.25 && extra == 0 && (c.values == 0 || shared > 1),
		recall >= enoughAlone && c.values == 0 && extra <= 2*shared, m.alike&c.firm != 0 && recall > 0:
		return Yes
	case len(topic) == 0, fits && extra <= 1, near && extra <= 2*shared, recall >= 0.5:
		return Unsure
	}
	if around := c.match(clause{terms: a.around}, false); c.share(around.alike) >= 0.5 && extra <= 1 {
		return Unsure
	}
	return No
}

// askedBy reports whether the words name the sort of one of the claim's values.
func (c *claim) askedBy(words string) bool {
	return slices.ContainsFunc(c.wanted, func(t term) bool {
		return t.value != nil && strings.Contains(", "+askedAs[t.value.dimension]+", ", ", "+words+", ")
	}) || (words == "who" || words == "whom" || words == "whose" || words == "where") && c.names != nil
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
