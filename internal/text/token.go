package text

import (
	_ "embed"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

//go:embed words.txt
var wordsFile string

var (
	words     = ReadLists(wordsFile)
	common    = words.Set("common")
	particles = words.Set("particle")
)

func integer(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

// Common reports whether a word in lower case is one that carries no topic.
func Common(word string) bool { return common[word] }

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
	// Several says that a number may instead be several in a row, as "80,443" and "3 404" may.
	Several bool
	// Text is a word in lower case, a plain decimal, or a date as YYYY-MM-DD ("????" for no year).
	Text       string
	Start, End int
	// Currency is an ISO code, or "$" for a dollar of no stated country.
	Currency string
	// Other is a second reading of a date such as 03/05/2027, or of a number such as 4.200.
	Other string
}

// Tokens returns the tokens of text. White space is dropped. In a script that
// puts no spaces between words, each character is a token.
func Tokens(text string) []Token { return TokensIn(text, Span{0, len(text)}) }

// TokensIn returns those that start in the stretches, which are in order.
func TokensIn(text string, stretches ...Span) []Token {
	s, size := scanner{text: text}, 0
	for _, stretch := range stretches {
		size += stretch.End - stretch.Start
	}
	s.tokens = make([]Token, 0, size/4)
	for _, stretch := range stretches {
		s.at = max(s.at, stretch.Start)
		s.scan(stretch.End)
	}
	return joinDates(text, joinAmounts(text, s.tokens))
}

type scanner struct {
	text   string
	at     int
	tokens []Token
	rows   commaRows
}

func (s *scanner) scan(end int) {
	for s.at < end {
		r, width := utf8.DecodeRuneInString(s.text[s.at:])
		if unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
			s.at += width
			continue
		}
		t := s.token(r, width)
		s.tokens, s.at = append(s.tokens, t), t.End
	}
}

// token reads the token that starts with r.
func (s *scanner) token(r rune, width int) Token {
	t := Token{Start: s.at, End: s.at + width}
	switch {
	case r >= '0' && r <= '9', r == '.' && s.startsFraction():
		return s.number()
	case unspaced(r):
		t.End = characterEnd(s.text, s.at)
	case inWord(r):
		t.End = wordEnd(s.text, s.at)
		const code = len("USD") // as in USD4200
		if t.End-t.Start > code && isDigit(s.text[t.Start+code]) && codes[strings.ToLower(s.text[t.Start:][:code])] {
			t.End = t.Start + code
		}
	default:
		t.Kind, t.Text = Symbol, plainSymbol(r, s.text[t.Start:t.End])
		return t
	}
	t.Text = fold(s.text[t.Start:t.End])
	if t.Text == "percent" {
		t.Kind, t.Text = Symbol, "%"
	}
	return t
}

// unspacedScripts put no spaces between words. Korean does, but none before a particle.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Bopomofo,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
}

func unspaced(r rune) bool {
	const first = 0x0e00 // Thai
	return r >= first && (isLongVowel(r) || !unicode.IsPunct(r) && unicode.In(r, unspacedScripts...))
}

// isLongVowel reports whether r is the dash of サーバー, which Unicode counts to no script.
func isLongVowel(r rune) bool { return r == 'ー' || r == 'ｰ' }

// characterEnd returns the end of the character at i, with the marks on it.
func characterEnd(text string, i int) int {
	i += norm.NFKC.NextBoundaryInString(text[i:], true)
	return len(text) - len(strings.TrimLeftFunc(text[i:], unicode.IsMark))
}

func inWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || r > unicode.MaxASCII && unicode.IsMark(r)) && !unspaced(r)
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// wordEnd returns the end of the word at i. A word also ends where a script without case meets
// another or a digit, since Arabic and Hebrew write "and" and "to" onto a Latin name or a number.
func wordEnd(text string, i int) int {
	caseless := func(r rune) bool { return r > unicode.MaxLatin1 && unicode.Is(unicode.Lo, r) }
	first, _ := utf8.DecodeRuneInString(text[i:])
	for i < len(text) && isLetter(text[i]|0x20) {
		i++
	}
	for offset, r := range text[i:] {
		if !inWord(r) || caseless(r) != caseless(first) && !unicode.In(r, unicode.M, unicode.Lm) {
			return i + offset
		}
	}
	return len(text)
}

// Glued reports whether text[start:end] runs on into katakana or Hangul. It may then be part of a longer
// word, as ログ (log) is of プログラム (program). A Korean particle after it does not count.
func Glued(text string, start, end int) bool {
	isKatakana := func(r rune) bool { return unicode.Is(unicode.Katakana, r) || isLongVowel(r) }
	runsOn := func(at int) bool {
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at:])
		if unicode.Is(unicode.Hangul, before) && unicode.Is(unicode.Hangul, after) {
			return at == start || !particles[string(after)]
		}
		return isKatakana(before) && isKatakana(after)
	}
	return runsOn(start) || runsOn(end)
}

func fold(word string) string {
	return strings.ToLower(norm.NFKC.String(word))
}

func plainSymbol(r rune, symbol string) string {
	switch r {
	case '‐', '‑', '‒', '–', '—', '−':
		return "-"
	case '‘', '’', 'ʼ', '‚', '‹', '›':
		return "'"
	case '“', '”', '„', '«', '»', '「', '」', '『', '』', '《', '》':
		return `"`
	case '،':
		return ","
	case '٪':
		return "%"
	}
	if r < utf8.RuneSelf {
		return symbol
	}
	return norm.NFKC.String(symbol)
}
