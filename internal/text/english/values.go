package english

import (
	"math"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/text"
)

// A dimension is what a value measures. Two values of one dimension are the same, or rivals.
type dimension string

const (
	count       dimension = "count"
	money       dimension = "money"
	percent     dimension = "percent"
	duration    dimension = "duration"
	temperature dimension = "temperature"
	clock       dimension = "clock"
	date        dimension = "date"
	month       dimension = "month"
	weekday     dimension = "weekday"
	code        dimension = "code"
)

// A value is a number with its unit, a time, a date or a code.
type value struct {
	unit
	// number is as written: minutes for a clock, and the day for a date.
	number float64
	// text is a date, a code or a number's digits, and other a second reading of a date.
	text, other string
	// readings are the other numbers that its digits may stand for: 4200 for 4.200, or 80 and 443 for 80,443.
	readings []float64
	// per is the seconds in the period of a rate, or 0.
	per float64
	// halfDay marks a time of day that could be before noon or after.
	halfDay bool
}

// A unit converts a number to its dimension's base.
type unit struct {
	dimension      dimension
	factor, offset float64
	currency       string
}

func (v *value) base() float64 { return (v.number + v.offset) * v.factor }

// firm reports whether a rewording must keep the value.
// It need not keep 0, 1, 2 or 100%: "none", "only", "both", "all".
func (v *value) firm() bool {
	switch v.dimension {
	case count:
		return v.number != 0 && v.number != 1 && v.number != 2
	case percent, money:
		return v.number != 0 && (v.number != 100 || v.dimension == money)
	}
	return true
}

// rare reports whether the value is unlikely to turn up by chance.
func (v *value) rare() bool { return v.number > 100 && v.dimension != clock || v.dimension == code }

func within(a, b, share float64) bool {
	return math.Abs(a-b) <= share*math.Max(math.Abs(a), math.Abs(b))
}

// Conversions are rounded, and a month is not always 30 days nor a gigabyte 1,000 megabytes.
const exact, rounded, roughly = 1e-12, 0.025, 0.1

// likeness compares a claim's value with a text's.
func (v *value) likeness(got *value) likeness {
	like := v.compare(got)
	if like == unlike && (slices.Contains(got.readings, v.number) || slices.Contains(v.readings, got.number)) {
		return related
	}
	return like
}

func (v *value) compare(got *value) likeness {
	if v.dimension != got.dimension {
		return v.across(got)
	}
	a, b, tolerance := v.base(), got.base(), exact
	switch v.dimension {
	case code:
		return alikeIf(v.text == got.text)
	case date:
		return v.sameDay(got)
	case clock:
		return alikeIf(a == b || (v.halfDay || got.halfDay) && math.Abs(a-b) == 12*60)
	case count:
		if len(v.text) > 11 { // an id, too long to compare as a float
			return alikeIf(v.text == got.text)
		}
	case money:
		if v.currency != "" && got.currency != "" && !text.SameCurrency(v.currency, got.currency) {
			bareDollar := v.currency == "$" || got.currency == "$" // which may be any country's
			return relatedIf(a == b && bareDollar && strings.HasSuffix(v.currency+got.currency, "D"))
		}
	}
	if v.per != 0 && got.per != 0 && v.per != got.per {
		a, b, tolerance = a/v.per, b/got.per, rounded
	}
	if v.factor != got.factor && v.dimension != money {
		tolerance = rounded
	}
	if !within(a, b, tolerance) && tolerance == rounded && within(a, b, roughly) {
		return related
	}
	return alikeIf(within(a, b, tolerance))
}

func alikeIf(same bool) likeness {
	if same {
		return alike
	}
	return unlike
}

func relatedIf(mayBe bool) likeness { return min(alikeIf(mayBe), related) }

func (v *value) sameDay(got *value) likeness {
	const year = len(text.NoYear)
	same := func(a, b string) bool {
		if a == "" || b == "" || a[year:] != b[year:] {
			return false
		}
		return a == b || a[:year] == text.NoYear || b[:year] == text.NoYear
	}
	if same(v.text, got.text) {
		return alike
	}
	return relatedIf(same(v.text, got.other) || same(v.other, got.text))
}

// across compares values of two dimensions, where one may have left its unit unsaid.
func (v *value) across(got *value) likeness {
	switch {
	case v.dimension == month && got.dimension == date:
		return alikeIf(v.text == got.text[5:7])
	case v.dimension == count && got.dimension == date:
		return alikeIf(v.text == got.text[:4])
	case v.dimension == date:
		itsDay := got.dimension == count && got.number == v.number
		itsMonth := got.dimension == month && got.text == v.text[5:7]
		return relatedIf(itsDay || itsMonth || got.dimension == weekday)
	case v.dimension == weekday:
		return relatedIf(got.dimension == date)
	case v.dimension == clock: // "at 5" or "1700"
		itsHour := math.Mod(got.number, 12) == math.Mod(math.Floor(v.number/60), 12)
		return relatedIf(got.dimension == count && (itsHour || got.number == v.number/60*100))
	case v.dimension == code || got.dimension == code:
		extended := strings.HasPrefix(got.text, v.text) || strings.HasSuffix(got.text, v.text)
		shortened := len(got.text) > 2 && strings.Contains(v.text, got.text)
		return relatedIf(v.text != "" && (extended || shortened))
	case v.dimension == month || got.dimension == month || got.dimension == weekday:
		return unlike // their numbers are only ours
	case v.dimension == count || got.dimension == count:
		inCents := v.dimension == money && v.number*100 == got.number
		return relatedIf(v.number == got.number || within(v.base(), got.base(), exact) || inCents)
	case v.dimension == money || got.dimension == money: // pounds
		return relatedIf(v.number == got.number && v.currency+got.currency == "GBP")
	}
	return unlike
}

// rivals reports whether got is another value in v's place.
func (v *value) rivals(got *value) bool {
	return v.dimension == got.dimension && v.likeness(got) == unlike
}

func (v *value) isTime() bool {
	return v.dimension == clock || v.dimension == date || v.dimension == weekday || v.dimension == month
}
