package text

import (
	"math/big"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fumbleprof/fumble/internal/lazy"
)

// maxDigits is the most in a number. A longer run is a word.
const maxDigits = 60

// groupMarks part thousands and nothing else: 4'200, 4_200, and the spaces that do not break.
const groupMarks = "'’_\u00a0\u202f\u2009"

var listed = words.Set("listed")

// startsFraction reports whether the point at the scanner's place starts a number, as in ".5 mg".
func (s *scanner) startsFraction() bool {
	if digitsEnd(s.text, s.at+1) == s.at+1 {
		return false
	}
	before, _ := utf8.DecodeLastRuneInString(s.text[:s.at])
	opens := unicode.In(before, unicode.White_Space, unicode.Sc) || strings.ContainsRune("([=<>~+-−", before)
	return s.at == 0 || opens
}

// number reads the digits at the scanner's place, with their separators and any suffix.
// What is not one number, such as 1.2.3, 007 or 4f2a, is a word.
func (s *scanner) number() Token {
	t := Token{Kind: Number, Start: s.at}
	ok := s.longestNumber(&t)
	if ok && s.readExponent(&t) {
		return t
	}
	suffix := ""
	if t.End < len(s.text) && s.text[t.End] < utf8.RuneSelf {
		suffix = s.text[t.End:wordEnd(s.text, t.End)]
	}
	if !ok || strings.ContainsAny(suffix, "0123456789") && !timeFollows(suffix) {
		end := t.End + len(suffix)
		return Token{Kind: Word, Text: fold(s.text[t.Start:end]), Start: t.Start, End: end}
	}
	return t
}

// scientific has a sign or a point, which tells it from the start of a hash such as 4e21.
var scientific = lazy.Regexp(`^(?:\d[eE][-+]|\d\.\d+[eE][-+]?)\d\d?\b`)

// readExponent reads on if the token's digits start a number such as 1e-05.
func (s *scanner) readExponent(t *Token) bool {
	if t.End == len(s.text) || s.text[t.End]|0x20 != 'e' {
		return false
	}
	written := scientific().FindString(s.text[t.Start:min(len(s.text), t.End+len("e+00x"))])
	value, ok := new(big.Rat).SetString(written)
	if !ok {
		return false
	}
	digits, _ := value.FloatPrec()
	t.Text, t.Other, t.End = value.FloatString(digits), "", t.Start+len(written)
	return true
}

// longestNumber reads across spaces and commas if that makes a number, and else across fewer.
func (s *scanner) longestNumber(t *Token) bool {
	plain := s.runEnd(".")
	if s.spaceMayGroup(plain) {
		t.End = s.runEnd("., ")
		rest := strings.TrimPrefix(s.text[t.End:], " ")
		inRow := digitsEnd(rest, 0) > 0 || strings.HasPrefix(rest, "%") // 555 123 4567, or "step 5 100%"
		if strings.Contains(s.text[t.Start:t.End], " ") && !inRow && t.readDigits(s.text) {
			t.Several = !strings.HasPrefix(s.text[plain:], " 0") // 000 is no number by itself
			return true
		}
	}
	t.End = s.runEnd(".,")
	if t.End > plain {
		role := s.commaRole(plain, t.End)
		t.Several = role == undecidedComma
		if role != betweenNumbers && t.readDigits(s.text) {
			return true
		}
	}
	t.End, t.Several = plain, false
	return t.readDigits(s.text)
}

// runEnd returns the end of the digits at the scanner's place, read across group marks and these separators.
func (s *scanner) runEnd(separators string) int {
	end := digitsEnd(s.text, s.at)
	for end < len(s.text) && end-s.at <= 2*maxDigits {
		r, width := utf8.DecodeRuneInString(s.text[end:])
		next := digitsEnd(s.text, end+width)
		digits := next - end - width
		groups := digits == 3 && strings.ContainsRune(groupMarks, r)
		separates := strings.ContainsRune(separators, r) && (digits == 3 || digits > 0 && r != ' ')
		if !groups && !separates {
			break
		}
		end = next
	}
	return end
}

// last returns the token n places back, or an empty one.
func (s *scanner) last(n int) Token {
	if n > len(s.tokens) {
		return Token{Kind: Symbol}
	}
	return s.tokens[len(s.tokens)-n]
}

// spaceMayGroup reports whether the digits that end at a space may go on after it, as in "4 200".
// They do not if they are a day of the month, or one of a row of numbers, or end something such as 10:30.
func (s *scanner) spaceMayGroup(end int) bool {
	if end-s.at > 3 || !strings.HasPrefix(s.text[end:], " ") {
		return false
	}
	before := s.last(1)
	inRow := before.Kind == Number && s.text[before.End:s.at] == " "
	return !inRow && months[before.Text] == 0 && !s.endsCode()
}

// codeStart matches what makes the digits after it the end of a date, a time or an id.
var codeStart = lazy.Regexp(`(\d[-/]\d\d?[-/]|\d:|[A-Z]-|#)$`)

func (s *scanner) endsCode() bool {
	const longest = len("7-03-")
	before := s.last(1)
	return before.Kind == Symbol && before.End == s.at && codeStart().MatchString(s.text[max(s.at-longest, 0):s.at])
}

// readDigits sets the value of the token's digits and separators, and reports whether they make one number.
func (t *Token) readDigits(text string) bool {
	s := text[t.Start:t.End]
	withPoint, isPoint := decimal(s, '.')
	withComma, isComma := decimal(s, ',')
	t.Text, t.Other = withPoint, ""
	switch {
	case !isPoint:
		t.Text = withComma
		return isComma && !isAddress(s)
	case !isComma || withPoint == withComma || strings.Contains(s, ","): // 4,200 is far more often thousands
	case euroNear(text, t.Start, t.End):
		t.Text = withComma
	default:
		t.Other = withComma
	}
	return true
}

// isAddress reports whether digits in groups of three are an IP address, as 10.100.200.250 is.
func isAddress(s string) bool {
	groups := strings.Split(s, ".")
	for _, group := range groups {
		if group[0] == '0' || len(group) > 3 || integer(group) > 255 {
			return false
		}
	}
	return len(groups) == 4
}

// decimal returns s as a plain decimal, if it is a number with that decimal mark.
func decimal(s string, mark byte) (string, bool) {
	whole, fraction, _ := strings.Cut(s, string(rune(mark)))
	if digitsEnd(fraction, 0) < len(fraction) {
		return "", false
	}
	if digitsEnd(whole, 0) < len(whole) {
		groups := strings.FieldsFunc(whole, func(r rune) bool { return r < '0' || r > '9' })
		if !isDigit(whole[0]) || !wellGrouped(groups, strings.Contains(whole, ",")) {
			return "", false
		}
		whole = strings.Join(groups, "")
	}
	if len(whole) > 1 && whole[0] == '0' || len(whole)+len(fraction) > maxDigits {
		return "", false
	}
	if whole == "" {
		whole = "0"
	}
	if fraction = strings.TrimRight(fraction, "0"); fraction != "" {
		whole += "." + fraction
	}
	return whole, true
}

// wellGrouped reports whether digits are in threes, or with commas in the Indian way: 1,20,000.
func wellGrouped(groups []string, commas bool) bool {
	size := 3
	if commas && len(groups) > 2 && len(groups[1]) == 2 {
		size = 2
	}
	for _, group := range groups[1 : len(groups)-1] {
		if len(group) != size {
			return false
		}
	}
	return len(groups[0]) <= 3 && len(groups[len(groups)-1]) == 3
}

func timeFollows(suffix string) bool { return len(suffix) == 3 && suffix[0] == 'T' } // 2027-03-15T09:00

func digitsEnd(text string, i int) int {
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return i
}

// euroNear reports whether a euro sign says that 4.200 is written in the continental way.
func euroNear(text string, start, end int) bool {
	const reach, spaces = 6, " \u00a0\u202f"
	before := strings.TrimRight(text[max(start-reach, 0):start], spaces)
	after := strings.ToLower(strings.TrimLeft(text[end:min(end+reach, len(text))], spaces))
	return strings.HasSuffix(before, "€") || strings.HasSuffix(before, "EUR") ||
		strings.HasPrefix(after, "€") || strings.HasPrefix(after, "eur")
}

// scaled returns value times factor, plus more.
func scaled(value string, factor, more int64) string {
	r, ok := new(big.Rat).SetString(value)
	if !ok {
		return value
	}
	r.Mul(r, big.NewRat(factor, 1)).Add(r, big.NewRat(more, 1))
	return strings.TrimSuffix(strings.TrimRight(r.FloatString(12), "0"), ".")
}
