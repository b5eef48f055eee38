package english

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/text"
)

//go:embed values.txt
var valuesFile string

var (
	valueWords  = text.ReadLists(valuesFile)
	periods     = text.Table(valueWords, "period", strings.Clone)
	pastTheHour = text.Table(valueWords, "minutes", toNumber)

	clockTime = lazy.Regexp(`(?i)^(\d\d?)(?:[:h](\d\d)(?::\d\d)?|\.(\d\d))?(?: ?([ap])(?:m\b|\.m\b))?`)
	version   = lazy.Regexp(`^[vV](\d+(?:\.\d+)+)`)
)

func toNumber(s string) float64 {
	number, _ := strconv.ParseFloat(s, 64)
	return number
}

var units = sync.OnceValue(func() map[string]unit {
	listed := text.Table(valueWords, "unit", func(spec string) unit {
		fields := strings.Fields(spec + " 0") // the offset may be left out
		return unit{dimension: dimension(fields[0]), factor: toNumber(fields[1]), offset: toNumber(fields[2])}
	})
	all := maps.Clone(listed)
	for name, u := range listed {
		if len(name) > 1 {
			all[name+"s"] = u
		}
	}
	for _, code := range valueWords["currency"] {
		all[code] = unit{dimension: money, factor: 1, currency: strings.ToUpper(code)}
	}
	return all
})

// named holds the values that are one word.
var named = sync.OnceValue(func() map[string]value {
	return text.Table(valueWords, "value", func(spec string) value {
		name, number, _ := strings.Cut(spec, " ")
		v := value{unit: unit{dimension: dimension(name), factor: 1}, number: toNumber(number)}
		v.text = fmt.Sprintf("%02.0f", v.number) // as a date writes its month
		return v
	})
})

// readValue reads the value at the reader's place, if there is one.
func (r *termReader) readValue() bool {
	token := r.tokens[r.at]
	if r.readPeriod() {
		return true
	} else if token.Kind == text.Symbol {
		return false
	}
	v := r.clock(token.Start)
	switch {
	case v != nil:
	case token.Kind == text.Date:
		v = &value{unit: unit{dimension: date}, number: toNumber(token.Text[8:]), text: token.Text, other: token.Other}
		r.at++
		if token.End-token.Start == len("2027-03-15T09") && r.text[token.End-3] == 'T' {
			r.add(v, token.Start, token.End-3)
			token.Start = token.End - 2
			v = r.clock(token.Start)
		}
	case token.Kind == text.Word:
		v = r.wordValue(token)
	default:
		v = r.quantity(token)
	}
	if v != nil {
		r.add(v, token.Start, r.tokens[r.at-1].End)
	}
	return v != nil || token.Kind == text.Date
}

func (r *termReader) add(v *value, start, end int) {
	// "1 hour 30 minutes" is one duration.
	if n := len(r.terms) - 1; n >= 0 && v.dimension == duration && start-r.terms[n].end <= 1 {
		if last := r.terms[n].value; last != nil && last.dimension == duration && last.factor > v.factor {
			last.number, r.terms[n].end = last.number+v.base()/last.factor, end
			return
		}
	}
	r.terms = append(r.terms, term{value: v, word: strings.ToLower(r.text[start:end]), start: start, end: end})
}

func (r *termReader) passTo(end int) {
	for r.at < len(r.tokens) && r.tokens[r.at].Start < end {
		r.at++
	}
}

func (r *termReader) clock(start int) *value {
	if !strings.Contains(digits, r.text[start:start+1]) {
		return nil
	}
	m := clockTime().FindStringSubmatch(r.text[start:min(start+16, len(r.text))])
	hour, _ := strconv.Atoi(m[1])
	minute, _ := strconv.Atoi(m[2] + m[3])
	marked := m[2] != "" || m[4] != "" // by a colon, or by am or pm
	if !marked || hour > 24 || minute > 59 {
		return nil
	}
	r.passTo(start + len(m[0]))
	v := timeOfDay(hour, minute, strings.ToLower(m[4]))
	v.halfDay = m[4] == "" && hour <= 12 && m[1][0] != '0'
	return v
}

func timeOfDay(hour, minute int, half string) *value {
	switch half {
	case "a":
		hour %= 12
	case "p":
		hour = hour%12 + 12
	}
	return &value{unit: unit{dimension: clock, factor: 1}, number: float64(hour%24*60 + minute)}
}

// wordValue reads a version, a code, a named value, or an amount such as "half an hour".
func (r *termReader) wordValue(token text.Token) *value {
	word := token.Text
	if strings.ContainsAny(word, digits) {
		return r.code(token)
	}
	if minutes, ok := pastTheHour[word+" "+r.peek(1)]; ok {
		if hour, err := strconv.Atoi(r.peek(2)); err == nil && hour >= 1 && hour <= 12 {
			v := timeOfDay(hour, int(minutes), "")
			v.halfDay, r.at = true, r.at+3
			return v
		}
	}
	if word == "half" || word == "a" || word == "an" {
		return r.oneOrHalf()
	}
	v, ok := named()[word]
	if !ok || r.isOtherWord(token, v.dimension) {
		return nil
	}
	r.at++
	return &v
}

func (r *termReader) code(token text.Token) *value {
	if m := version().FindStringSubmatch(r.text[token.Start:min(token.Start+32, len(r.text))]); m != nil {
		r.passTo(token.Start + len(m[0]))
		if number, err := strconv.ParseFloat(m[1], 64); err == nil {
			return &value{unit: unit{dimension: count, factor: 1}, number: number, text: m[1]}
		}
		return &value{unit: unit{dimension: code}, text: m[1]}
	}
	if len(token.Text) <= 3 { // Q3 and S3 are names
		return nil
	}
	r.at++
	return &value{unit: unit{dimension: code}, text: token.Text}
}

// oneOrHalf reads "an hour", "half a day", or "half" by itself.
func (r *termReader) oneOrHalf() *value {
	from := r.at
	v := &value{unit: unit{dimension: count, factor: 1}, number: 1}
	half := r.skip("half")
	if half {
		v.number = 0.5
	}
	r.skipAny([]string{"a", "an", "-"})
	switch {
	case len(r.peek(0)) > 2 && r.peek(0) != "second" && r.unit(v):
		return v
	case half:
		return &value{unit: units()["%"], number: 50}
	}
	r.at = from
	return nil
}

// isOtherWord reports whether the name of a value means something else here. "May", "Sun" and "Wed" do
// in lower case, "May I" does in any, and "third quarter" counts nothing.
func (r *termReader) isOtherWord(token text.Token, d dimension) bool {
	word := token.Text
	ambiguous := d == weekday && len(word) <= 4 || d == month && (len(word) == 3 || word == "march")
	startsClause := r.at == 0 || r.tokens[r.at-1].Kind != text.Word
	if ambiguous && r.text[token.Start:token.End] == word {
		return true
	}
	return word == "may" && startsClause || r.peek(1) == "quarter"
}

func (r *termReader) quantity(token text.Token) *value {
	number := toNumber(token.Text)
	v := &value{unit: unit{dimension: count, factor: 1, currency: token.Currency}, number: number, text: token.Text}
	v.readings = r.readings(token)
	r.at++
	if r.skip("and", "a", "half") {
		v.number += 0.5
	}
	switch next := r.peek(0); {
	case token.Kind == text.Money:
		v.dimension = money
	case (next == "am" || next == "pm") && number <= 12:
		r.at++
		return timeOfDay(int(number), 0, next[:1])
	case r.unit(v), r.skipAny(valueWords["ordinal"]):
	case strings.EqualFold(r.text[token.Start:token.End], "one"): // as often a pronoun
		r.at--
		r.tokens[r.at].Kind, r.tokens[r.at].Text = text.Word, "one"
		return nil
	}
	return v
}

func (r *termReader) readings(token text.Token) (numbers []float64) {
	spellings := strings.Fields(token.Other)
	if token.Several {
		spellings = append(spellings, strings.FieldsFunc(r.text[token.Start:token.End], isNotDigit)...)
	}
	for _, s := range spellings {
		numbers = append(numbers, toNumber(s))
	}
	return numbers
}

func isNotDigit(r rune) bool { return r < '0' || r > '9' }

// unit reads the unit after a number, if it has one.
func (r *termReader) unit(v *value) bool {
	from := r.at
	r.skip("-")
	r.skipAny(valueWords["before-unit"])
	name := r.peek(0)
	switch {
	case name == "°" || name == "degrees":
		r.at++
		name = "°" + r.peek(0)[:min(len(r.peek(0)), 1)]
	case r.skip("per") && r.peek(0) == "cent", r.skip("basis") && r.peek(0) == "points":
		name = map[string]string{"cent": "%", "points": "bp"}[r.peek(0)]
	}
	u, ok := units()[name]
	if !ok || r.at >= len(r.tokens) || strings.Contains(r.text[r.tokens[from-1].End:r.tokens[r.at].Start], "\n") {
		r.at = from
		return false
	}
	v.unit, r.at = u, r.at+1
	if r.skip("and", "a", "half") || r.skip("-", "and", "-", "a", "-", "half") {
		v.number += 0.5
	}
	return true
}

// readPeriod reads "per minute", "/min", "a day" or "monthly" after a value, which makes it a rate.
func (r *termReader) readPeriod() bool {
	name, used := periods[r.peek(0)], 1
	if slices.Contains(valueWords["per"], r.peek(0)) {
		name, used = r.peek(1), 2
	}
	if name == "" || units()[name].dimension != duration {
		return false
	}
	var rate *value
	for _, t := range slices.Backward(r.terms[max(len(r.terms)-cueReach, 0):]) { // "40 large boxes a day"
		if rate != nil || t.mark || t.is(plain) {
			break
		}
		rate = t.value
	}
	if rate != nil {
		rate.per = units()[name].factor
	} else if r.peek(0) == "a" || r.peek(0) == "an" {
		return false
	}
	t := term{word: "per " + name, start: r.tokens[r.at].Start, end: r.tokens[r.at+used-1].End}
	t.stem = fmt.Sprint(units()[name].factor, "/")
	if rate != nil {
		t.cues = light
	}
	r.terms, r.at = append(r.terms, t), r.at+used
	return true
}
