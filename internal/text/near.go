package text

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// An Index tells where in a text a token may be, at a small part of the cost of reading its tokens.
type Index struct {
	// lower is the text with ASCII in lower case, and foreign has its other characters, which may stand for anything.
	lower   string
	foreign []int
}

// IndexOf returns the index of s.
func IndexOf(s string) Index {
	var x Index
	lower := []byte(s)
	for i, c := range lower {
		if c-'A' < 26 {
			lower[i] = c + 'a' - 'A'
		} else if c >= utf8.RuneSelf && utf8.RuneStart(c) {
			if r, _ := utf8.DecodeRuneInString(s[i:]); !unicode.IsPunct(r) {
				x.foreign = append(x.foreign, i)
			}
		}
	}
	x.lower = string(lower)
	return x
}

// Places returns a byte of each place where the token may be, in order. It cannot tell for every token.
func (x Index) Places(t Token) (places []int, known bool) {
	digits := strings.Trim(strings.ReplaceAll(t.Text, ".", ""), "-0")
	switch {
	case t.Other != "" || t.Several:
		return nil, false
	case t.Kind == Word && isLetter(t.Text[0]) && !strings.ContainsFunc(t.Text, func(r rune) bool { return r >= utf8.RuneSelf }):
		places = x.find(t.Text[:1], func(at int) bool { return startsWithLetters(x.lower[at:], t.Text) })
	case (t.Kind == Number || t.Kind == Money) && digits != "":
		places = x.find(digits[:1], func(at int) bool { return x.mayStartNumber(at, digits+"0") })
		for _, word := range numberWords()[digits[0]] {
			places = append(places, x.find(word, func(at int) bool { return at == 0 || !isLetter(x.lower[at-1]) })...)
		}
	default:
		return nil, false
	}
	places = append(places, x.foreign...)
	slices.Sort(places)
	return places, true
}

func isLetter(c byte) bool { return c-'a' < 26 }

func (x Index) find(s string, fits func(at int) bool) (places []int) {
	for at := 0; ; at++ {
		i := strings.Index(x.lower[at:], s)
		if i < 0 {
			return places
		}
		if at += i; fits(at) {
			places = append(places, at)
		}
	}
}

// startsWithLetters passes over anything else between them, since "cron job" is "cronjob".
func startsWithLetters(s, word string) bool {
	for i := 0; i < len(s) && word != ""; i++ {
		if s[i] == word[0] {
			word = word[1:]
		} else if isLetter(s[i]) || isDigit(s[i]) {
			return false
		}
	}
	return word == ""
}

// mayStartNumber reports whether the digit is the first that counts of a number that goes on as the digits do.
func (x Index) mayStartNumber(at int, digits string) bool {
	isInside := at > 0 && isDigit(x.lower[at-1]) && x.lower[at-1] != '0'
	goesOnOtherwise := at+1 < len(x.lower) && isDigit(x.lower[at+1]) && x.lower[at+1] != digits[1]
	return !isInside && !goesOnOtherwise
}

// numberWords has, for each first digit, words of which a number that is spelled out must have one.
var numberWords = sync.OnceValue(func() map[byte][]string {
	all := map[byte][]string{'1': append(slices.Collect(maps.Keys(magnitudes)), "hundred")} // as in "a thousand"
	for word, n := range smallNumbers {
		first := strconv.FormatInt(n, 10)[0]
		all[first] = append(all[first], word)
	}
	return all
})

// Around returns the stretches that reach that many plain words beyond each of the places. No token lies across a plain word.
func (x Index) Around(places []int, words int) (stretches []Span) {
	s := x.lower
	for _, at := range places {
		done, start, end := 0, at, at
		if stretches != nil {
			done = stretches[len(stretches)-1].End
		}
		for left := words + 1; left > 0 && start > done; {
			next := strings.LastIndexAny(s[:start-1], " \n") + 1
			left, start = left-plainWords(s[next:start]), next
		}
		for left := words + 1; left > 0 && end < len(s); {
			next := len(s)
			if i := strings.IndexAny(s[end+1:], " \n"); i >= 0 {
				next = end + 1 + i
			}
			left, end = left-plainWords(s[end:next]), next
		}
		if stretches != nil && start <= done {
			stretches[len(stretches)-1].End = max(done, end)
		} else {
			stretches = append(stretches, Span{start, end})
		}
	}
	return stretches
}

// plainWords is 1 for a word that is no part of a number, an amount or a date, and 0 for anything else.
func plainWords(field string) int {
	const shortest = 4 // or it may be "and", "of" or "th"
	word := strings.Trim(field, " \n.,")
	isWord := len(word) >= shortest && !strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' })
	if !isWord || startsAmount[word] || word == "hundred" || magnitudes[word]+moneyMagnitudes[word]+months[word] > 0 || currencyWords[word] != "" {
		return 0
	}
	return 1
}
