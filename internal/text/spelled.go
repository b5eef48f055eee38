package text

import (
	"strconv"
	"unicode"
)

var (
	smallNumbers = Table(words, "number", integer)
	magnitudes   = Table(words, "magnitude", integer)
	numerals     = Table(words, "numeral", integer)
)

// spelled reads a number written in English words, and returns how many tokens it took.
func spelled(tokens []Token) (value int64, used int) {
	var total, group int64
	room := int64(100) // the next small word must be under this: "twenty one", but not "one two"
	ceiling := int64(1e12)
	for i, t := range tokens {
		n, isSmall := smallNumbers[t.Text]
		joiner := t.Text == "-" || t.Text == "and" && room == 100
		switch magnitude := magnitudes[t.Text]; {
		case isSmall && n < room:
			group, room = group+n, 0
			if n >= 20 {
				room = 10
			}
		case i == 0 && t.Text == "a":
			group, room = 1, 0
			continue
		case t.Text == "hundred" && group > 0 && group < 100:
			group, room = group*100, 100
		case magnitude > 0 && group > 0 && magnitude < ceiling:
			total, group, room, ceiling = total+group*magnitude, 0, 100, magnitude
		case joiner && i > 0 && i == used:
			continue
		default:
			return total + group, used
		}
		used = i + 1
	}
	return total + group, used
}

// myriad is the step by which Chinese, Japanese and Korean group their numbers.
const myriad = 10000

// myriads reads a number such as 1万5000, 4.2万, 四千二百 or 1만 5천, and returns how many tokens it took.
// It takes none unless there are two at least, since a numeral alone is as often part of a word.
func myriads(text string, tokens []Token) (number Token, used int) {
	var total, group, place int64 // before the last myriad, since then, and the last unit
	ceiling, room := int64(1e16), int64(myriad)
	digits := "" // read since the last unit
	number.Several = tokens[0].Kind != Number
read:
	for i, t := range tokens {
		n, isNumeral := numerals[t.Text]
		if i > 0 && !runsOn(text, tokens[i-1], t) {
			break
		}
		impliesOne := n == 10 || t.Text == "百" || t.Text == "千"
		switch {
		case isNumeral && n == 0 && place > 0: // 一千零五 skips places
			place = 1
			continue
		case digits == "" && t.Kind == Number && len(t.Text) <= 8:
			digits = t.Text
		case digits == "" && isNumeral && n < 10:
			digits = strconv.FormatInt(n, 10)
		case n >= 10 && n < room && (digits != "" || impliesOne):
			group, room, place = group+max(integer(scaled(digits, n, 0)), n), n, n
			digits = ""
		case n >= myriad && n < ceiling && (digits != "" || group > 0):
			total, ceiling, place = total+group*n+integer(scaled(digits, n, 0)), n, n
			digits, group, room = "", 0, myriad
		default:
			break read
		}
		used = i + 1
	}
	if used < 2 || place == 0 {
		return Token{}, 0
	}
	number.Text = strconv.FormatInt(total+group, 10)
	if digits != "" {
		number.Text = scaled(digits, 1, total+group)
	}
	if len(digits) == 1 && place > 10 { // in Chinese, 一万五 is 15,000
		number.Other = scaled(digits, place/10, total+group)
	}
	return number, used
}

// runsOn reports whether two tokens can be of one such number. A space may stand before a myriad, and in Korean after.
func runsOn(text string, a, b Token) bool {
	gap := text[a.End:b.Start]
	if gap != " " {
		return gap == ""
	}
	if a.Kind == Number {
		return numerals[b.Text] >= myriad
	}
	return b.Kind == Number && unicode.Is(unicode.Hangul, lastRune(a.Text))
}
