package text

import (
	"math/big"
	"strings"
	"unicode/utf8"
)

// scanNumber reads the digits at i with their separators and any suffix. What
// is not one number, such as 1.2.3, 007 or 4f2a, is a word.
func scanNumber(text string, i int) Token {
	end := digitsEnd(text, i)
	for end < len(text) {
		r, width := utf8.DecodeRuneInString(text[end:])
		next := digitsEnd(text, end+width)
		digits := next - end - width
		groups := digits == 3 && (r == ',' || r == '\'' || r == '’' || r == '_' || r == '\u00a0' || r == '\u202f' || r == '\u2009')
		lakh := r == ',' && digits == 2 && strings.HasPrefix(text[next:], ",") && digitsEnd(text, next+1)-next == 4
		cents := r == ',' && digits == 2 && (strings.Contains(text[i:end], ".") || euroNear(text, i, next))
		if digits == 0 || r != '.' && !groups && !lakh && !cents {
			break
		}
		end = next
	}
	t := Token{Kind: Number, Start: i, End: end}
	value, ok := decimal(text[i:end], euroNear(text, i, end))
	suffix := text[end:wordEnd(text, end)]
	if !ok || strings.ContainsAny(suffix, "0123456789") && !timeFollows(suffix) {
		t.Kind, t.End = Word, end+len(suffix)
		t.Text = fold(text[i:t.End])
		return t
	}
	t.Text = value
	return t
}

func timeFollows(suffix string) bool { return len(suffix) == 3 && suffix[0] == 'T' } // 2027-03-15T09:00

func digitsEnd(text string, i int) int {
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return i
}

func euroNear(text string, start, end int) bool {
	before := strings.TrimRight(text[max(start-6, 0):start], " \u00a0")
	after := strings.ToLower(strings.TrimLeft(text[end:min(end+6, len(text))], " \u00a0"))
	return strings.HasSuffix(before, "€") || strings.HasSuffix(before, "EUR") ||
		strings.HasPrefix(after, "€") || strings.HasPrefix(after, "eur")
}

// decimal returns digits and separators as a plain decimal. Beside a euro sign,
// 4.200 is read in the continental way.
func decimal(s string, euro bool) (string, bool) {
	dot, comma := strings.LastIndex(s, "."), strings.LastIndex(s, ",")
	whole, fraction := s, ""
	switch {
	case comma > dot && len(s)-comma == 3:
		whole, fraction = s[:comma], s[comma+1:]
	case dot >= 0 && len(s)-dot == 4 && comma < 0 && s[0] != '0' && (euro || strings.Count(s, ".") == 2 && len(s) <= 11 && strings.Index(s, ".") == dot-4):
	case strings.Count(s, ".") > 1 || comma > dot && dot >= 0:
		return "", false
	case dot >= 0:
		whole, fraction = s[:dot], s[dot+1:]
	}
	whole = strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, whole)
	if len(whole) > 1 && whole[0] == '0' || len(whole)+len(fraction) > 60 || digitsEnd(fraction, 0) < len(fraction) {
		return "", false
	}
	if fraction = strings.TrimRight(fraction, "0"); fraction != "" {
		whole += "." + fraction
	}
	return whole, true
}

func scaled(value string, factor int64) string {
	r, ok := new(big.Rat).SetString(value)
	if !ok {
		return value
	}
	return strings.TrimSuffix(strings.TrimRight(r.Mul(r, big.NewRat(factor, 1)).FloatString(12), "0"), ".")
}

var small = map[string]int64{
	"zero": 0, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9,
	"ten": 10, "eleven": 11, "twelve": 12, "thirteen": 13, "fourteen": 14, "fifteen": 15, "sixteen": 16,
	"seventeen": 17, "eighteen": 18, "nineteen": 19, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50,
	"sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90,
}

var magnitudes = map[string]int64{"thousand": 1e3, "million": 1e6, "billion": 1e9}

// spelled reads a number written in words, and returns how many tokens it took.
func spelled(tokens []Token) (value int64, used int) {
	var total, group int64
	room := int64(100) // the next small word must be under this: "twenty one", but not "one two"
	ceiling := int64(1e12)
	for i, t := range tokens {
		n, isSmall := small[t.Text]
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
		case i > 0 && i == used && (t.Text == "-" || t.Text == "and" && room == 100):
			continue
		default:
			return total + group, used
		}
		used = i + 1
	}
	return total + group, used
}
