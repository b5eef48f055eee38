package inject

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/text"
)

const digits = "0123456789"

var dayOfMonth = lazy.Regexp(`(\d+)(st|nd|rd|th)?`)

// heaviest is the greatest weight.
const heaviest = 5

// weight ranks a token as a value to change. It is 0 for one that has no plausible wrong form.
func weight(s string, t text.Token) int {
	hasDigit := strings.ContainsAny(s[t.Start:t.End], digits)
	switch {
	case t.Kind == text.Money || t.Kind == text.Date && hasDigit:
		return heaviest
	case t.Kind == text.Number && hasDigit:
		return 4
	case t.Kind == text.Word && hasDigit:
		return 3
	case t.Kind == text.Number:
		return 2
	case t.Kind == text.Word && opposite(t.Text) != "":
		return 1
	}
	return 0
}

func opposite(word string) string {
	for _, pair := range words["opposites"] {
		switch one, other, _ := strings.Cut(pair, " "); word {
		case one:
			return other
		case other:
			return one
		}
	}
	return ""
}

// wrong returns another value in the token's own spelling. It depends on the value and on step, from 1 to 3.
func wrong(s string, t text.Token, step int) string {
	written := s[t.Start:t.End]
	hasDigit := strings.ContainsAny(written, digits)
	isTime := strings.HasPrefix(s[t.End:], ":") || isYear(written)
	switch {
	case t.Kind == text.Date:
		return otherDay(written, t.Text, step)
	case t.Kind == text.Word && !hasDigit:
		return casedLike(written, opposite(t.Text))
	case t.Kind == text.Word, t.Kind == text.Number && isTime:
		return shifted(written, strings.LastIndexAny(written, digits), step)
	case hasDigit:
		return otherAmount(written, step)
	case t.Currency == "$":
		return "$" + otherAmount(t.Text, step)
	}
	return strings.TrimSpace(otherAmount(t.Text, step) + " " + t.Currency)
}

func isYear(written string) bool { return len(written) == 4 && written >= "1900" && written < "2100" }

// otherAmount changes the second significant digit, or the only one, so that 4,200 and 4.2k change alike.
func otherAmount(written string, step int) string {
	first, last := strings.IndexAny(written, digits[1:]), strings.LastIndexAny(written, digits[1:])
	if exponent := strings.IndexAny(written, "eE"); first < exponent && exponent < last {
		last = strings.LastIndexAny(written[:exponent], digits[1:])
	}
	switch {
	case first < 0:
		return shifted(written, strings.IndexByte(written, '0'), step)
	case last <= first:
		return shifted(written, first, step)
	}
	return shifted(written, first+1+strings.IndexAny(written[first+1:], digits), step)
}

// shifted moves one digit, down if it can, since an hour or a percentage has a ceiling. It never makes a 0.
func shifted(written string, i, step int) string {
	digit := int(written[i] - '0')
	if digit <= step {
		step = -step
	}
	return written[:i] + strconv.Itoa(digit-step) + written[i+1:]
}

// otherDay moves a date within its month. Iso is the date as YYYY-MM-DD.
func otherDay(written, iso string, step int) string {
	day, _ := strconv.Atoi(iso[len(iso)-2:])
	moved := (day+4*step+2)%28 + 1
	numbers := dayOfMonth().FindAllStringSubmatchIndex(written, -1)
	if !strings.Contains(written, ".") { // where the month is the same number, the day comes after it
		slices.Reverse(numbers)
	}
	for _, at := range numbers {
		if n, _ := strconv.Atoi(written[at[2]:at[3]]); n != day {
			continue
		}
		text := strconv.Itoa(moved)
		if at[4] >= 0 {
			text += ordinal(moved)
		} else if at[3]-at[2] == 2 && !strings.Contains(written, " ") {
			text = fmt.Sprintf("%02d", moved)
		}
		return written[:at[0]] + text + written[at[1]:]
	}
	return written
}

func ordinal(day int) string {
	if day/10 == 1 || day%10 > 3 {
		return "th"
	}
	return [...]string{"th", "st", "nd", "rd"}[day%10]
}

// casedLike gives an ASCII word the case of the one that it replaces.
func casedLike(old, word string) string {
	switch {
	case word == "" || old == "" || !unicode.IsUpper(rune(old[0])):
		return word
	case len(old) > 1 && old == strings.ToUpper(old):
		return strings.ToUpper(word)
	}
	return strings.ToUpper(word[:1]) + word[1:]
}
