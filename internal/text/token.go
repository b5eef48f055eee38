package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Kind is the type of a token.
type Kind byte

// The kinds of token.
const (
	Word Kind = iota
	Symbol
	Number
	Money
	Date
)

// A Token is Text[Start:End] of the input, in canonical form.
type Token struct {
	Kind Kind
	// Text is a word in lower case, a plain decimal, or a date as YYYY-MM-DD ("????" for no year).
	Text       string
	Start, End int
	// Currency is an ISO code, or "$" for a dollar of no stated country.
	Currency string
	// Other is a second reading of a date such as 03/05/2027.
	Other string
}

// Tokens returns the tokens of text. White space is dropped.
func Tokens(text string) []Token {
	return joinDates(text, joinAmounts(text, scan(text)))
}

func scan(text string) []Token {
	tokens := make([]Token, 0, len(text)/5)
	for i := 0; i < len(text); {
		r, width := utf8.DecodeRuneInString(text[i:])
		t := Token{Start: i, End: i + width}
		switch {
		case unicode.IsSpace(r) || unicode.Is(unicode.Cf, r):
			i += width
			continue
		case r >= '0' && r <= '9':
			t = scanNumber(text, i)
		case unspaced(r):
			t.Text = fold(text[i:t.End])
		case inWord(r):
			t.End = wordEnd(text, i)
			if isCode(text[i:min(i+3, t.End)]) && i+3 < t.End && isDigit(text[i+3]) {
				t.End = i + 3 // USD4200
			}
			t.Text = fold(text[i:t.End])
		default:
			t.Kind, t.Text = Symbol, plainSymbol(r, text[i:t.End])
		}
		if t.Kind == Word && t.Text == "percent" {
			t.Kind, t.Text = Symbol, "%"
		}
		tokens = append(tokens, t)
		i = t.End
	}
	return tokens
}

// unspaced reports whether r is of a script that puts no spaces between words.
func unspaced(r rune) bool {
	return r >= 0x0e00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

func inWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) && !unspaced(r)
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func wordEnd(text string, i int) int {
	for i < len(text) {
		r, width := utf8.DecodeRuneInString(text[i:])
		if !inWord(r) {
			break
		}
		i += width
	}
	return i
}

func fold(word string) string {
	return strings.ToLower(norm.NFKC.String(word))
}

func plainSymbol(r rune, symbol string) string {
	switch r {
	case '‐', '‑', '‒', '–', '—', '−':
		return "-"
	case '‘', '’', 'ʼ':
		return "'"
	case '“', '”', '„':
		return `"`
	}
	return norm.NFKC.String(symbol)
}

// Common reports whether a word in lower case is one that carries no topic.
func Common(word string) bool {
	return strings.Contains(common, " "+word+" ")
}

const common = " a about after all also am an and any are as at be been being but by can could did do does" +
	" for from had has have he her here him his i if in into is it its just may me might more most must my of on" +
	" only or our s shall she should so some than that the their them then there these they this those to up us" +
	" was we were what when where which while who whose will with would you your "
