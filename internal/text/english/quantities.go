package english

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/fumbleprof/fumble/internal/text"
)

const unitsText = `
duration 0.001 ms msec millis millisecond
duration 1 s sec second
duration 60 min minute
duration 3600 h hr hour
duration 86400 d day
duration 604800 wk week
duration 1209600 fortnight
duration 2629800 mo month
duration 31557600 yr year
duration 315576000 decade
mass 0.000001 mcg μg ug microgram
mass 0.001 mg milligram
mass 1 g gram
mass 1000 kg kilo kilogram
mass 1000000 tonne ton
mass 28.3495 oz ounce
mass 453.592 lb
length 0.001 mm millimetre millimeter
length 0.01 cm centimetre centimeter
length 1 m metre meter
length 1000 km kilometre kilometer
length 0.0254 inch inches
length 0.3048 ft foot feet
length 1609.34 mi mile
volume 0.001 ml millilitre milliliter
volume 1 l litre liter
volume 3.78541 gal gallon
size 1 byte
size 1e3 kb kilobyte
size 1e6 mb megabyte meg
size 1e9 gb gigabyte gig
size 1e12 tb terabyte
size 1024 kib
size 1048576 mib
size 1073741824 gib gi
bandwidth 1e3 kbps kbit
bandwidth 1e6 mbps mbit megabit
bandwidth 1e9 gbps gbit gigabit
power 1 w watt
power 1e3 kw kilowatt
power 1e6 mw megawatt
percent 0.01 % pct percentage
percent 0.0001 bp
money 0.01 cent pence
count 12 dozen`

var units = sync.OnceValue(func() map[string]unit {
	celsius, fahrenheit := unit{dimension: temperature, factor: 1, offset: 273.15}, unit{dimension: temperature, factor: 5.0 / 9, offset: 459.67}
	all := map[string]unit{"celsius": celsius, "°c": celsius, "fahrenheit": fahrenheit, "°f": fahrenheit}
	for _, line := range entries(unitsText) {
		fields := strings.Fields(line)
		factor, _ := strconv.ParseFloat(fields[1], 64)
		for _, name := range fields[2:] {
			if all[name] = (unit{dimension: dimension(fields[0]), factor: factor}); len(name) > 1 {
				all[name+"s"] = all[name]
			}
		}
	}
	for _, code := range strings.Fields("usd eur gbp jpy chf cad aud inr") {
		all[code] = unit{dimension: money, factor: 1, currency: strings.ToUpper(code)}
	}
	return all
})

// named holds the values that are one word.
var named = sync.OnceValue(func() map[string]value {
	all := map[string]value{}
	add := func(d dimension, number float64, names ...string) {
		for _, name := range names {
			all[name] = value{unit: unit{dimension: d, factor: 1}, number: number, text: fmt.Sprintf("%02.0f", number)}
		}
	}
	for i, name := range strings.Fields("monday tuesday wednesday thursday friday saturday sunday") {
		add(weekday, float64(i), name, name+"s", name[:3], name[:4])
	}
	for i, name := range strings.Fields("january february march april may june july august september october november december") {
		add(month, float64(i+1), name, name[:3])
	}
	for i, name := range strings.Fields("third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth") {
		add(count, float64(i+3), name)
	}
	add(count, 2, "twice", "second")
	add(count, 3, "thrice")
	add(count, 12, "dozen")
	add(clock, 12*60, "noon", "midday")
	add(clock, 0, "midnight")
	return all
})

var periods = map[string]string{"hourly": "hour", "daily": "day", "nightly": "day", "weekly": "week", "monthly": "month", "yearly": "year", "annually": "year", "annual": "year", "rpm": "minute", "rps": "second", "qps": "second"}

var (
	clockTime = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(\d\d?)(?:[:h](\d\d)(?::\d\d)?|\.(\d\d))?(?: ?([ap])(?:m\b|\.m\b))?`)
	})
	version = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[vV](\d+(?:\.\d+)+)`) })
)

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
		day, _ := strconv.ParseFloat(token.Text[8:], 64)
		v = &value{unit: unit{dimension: date}, number: day, text: token.Text, other: token.Other}
		if r.at++; token.End-token.Start == len("2027-03-15T09") && r.text[token.End-3] == 'T' {
			r.add(v, token.Start, token.End-3)
			token.Start = token.End - 2
			v = r.clock(token.Start)
		}
	case token.Kind == text.Word:
		if v = r.wordValue(token); v == nil {
			return false
		}
	default:
		if v = r.quantity(token); v == nil {
			return false
		}
	}
	if v != nil {
		r.add(v, token.Start, r.tokens[r.at-1].End)
	}
	return true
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
	if m[2] == "" && m[4] == "" || hour > 24 || minute > 59 {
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
	word, written := token.Text, r.text[token.Start:token.End]
	if strings.ContainsAny(word, digits) {
		if m := version().FindStringSubmatch(r.text[token.Start:min(token.Start+32, len(r.text))]); m != nil {
			r.passTo(token.Start + len(m[0]))
			if number, err := strconv.ParseFloat(m[1], 64); err == nil {
				return &value{unit: unit{dimension: count, factor: 1}, number: number, text: m[1]}
			}
			return &value{unit: unit{dimension: code}, text: m[1]}
		} else if len(word) <= 3 { // Q3 and S3 are names
			return nil
		}
		r.at++
		return &value{unit: unit{dimension: code}, text: word}
	}
	from := r.at
	if minutes, ok := map[string]int{"half past": 30, "quarter past": 15, "quarter to": -15}[word+" "+r.peek(1)]; ok {
		if hour, err := strconv.Atoi(r.peek(2)); err == nil && hour >= 1 && hour <= 12 {
			v := timeOfDay(hour, minutes, "")
			v.halfDay, r.at = true, r.at+3
			return v
		}
	}
	if half := r.skip("half"); half || word == "a" || word == "an" {
		_ = r.skip("a") || r.skip("an") || r.skip("-")
		v := &value{unit: unit{dimension: count, factor: 1}, number: 1}
		if half {
			v.number = 0.5
		}
		if len(r.peek(0)) > 2 && r.peek(0) != "second" && r.unit(v) {
			return v
		} else if half {
			return &value{unit: units()["%"], number: 50}
		}
		r.at = from
	}
	// "May", "Sun" and "Wed" are other words in lower case, and "May I" in any.
	v, ok := named()[word]
	ambiguous := len(word) <= 4 && v.dimension == weekday || v.dimension == month && (len(word) == 3 || word == "march")
	if !ok || ambiguous && written == word || word == "may" && (r.at == 0 || r.tokens[r.at-1].Kind != text.Word) || r.peek(1) == "quarter" {
		return nil
	}
	r.at++
	return &v
}

func (r *termReader) quantity(token text.Token) *value {
	number, _ := strconv.ParseFloat(token.Text, 64)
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
	case r.unit(v), r.skip("st"), r.skip("nd"), r.skip("rd"), r.skip("th"):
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
		number, _ := strconv.ParseFloat(s, 64)
		numbers = append(numbers, number)
	}
	return numbers
}

func isNotDigit(r rune) bool { return r < '0' || r > '9' }

// unit reads the unit after a number, if it has one.
func (r *termReader) unit(v *value) bool {
	from := r.at
	r.skip("-")
	_ = r.skip("business") || r.skip("working") || r.skip("calendar") || r.skip("full")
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
	if v.unit, r.at = u, r.at+1; r.skip("and", "a", "half") || r.skip("-", "and", "-", "a", "-", "half") {
		v.number += 0.5
	}
	return true
}

// readPeriod reads "per minute", "/min", "a day" or "monthly" after a value, which makes it a rate.
func (r *termReader) readPeriod() bool {
	name, used := periods[r.peek(0)], 1
	if slices.Contains([]string{"per", "/", "a", "an", "each", "every"}, r.peek(0)) {
		name, used = r.peek(1), 2
	}
	if name == "" || units()[name].dimension != duration {
		return false
	}
	var rate *value
	for i := len(r.terms) - 1; i >= max(len(r.terms)-3, 0) && rate == nil && !r.terms[i].mark && !r.terms[i].is(plain); i-- {
		rate = r.terms[i].value
	}
	if rate != nil {
		rate.per = units()[name].factor
	} else if r.peek(0) == "a" || r.peek(0) == "an" {
		return false
	}
	t := term{word: "per " + name, start: r.tokens[r.at].Start, end: r.tokens[r.at+used-1].End}
	if t.stem = fmt.Sprint(units()[name].factor, "/"); rate != nil {
		t.cues = light
	}
	r.terms, r.at = append(r.terms, t), r.at+used
	return true
}
