package judge

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fumbleprof/fumble/internal/text"
)

// locate returns every copy of each quote, in order. A quote may differ from the text in
// case, spacing, quotation marks and emphasis, which models tidy, and in nothing else.
func locate(s string, quotes []string) []text.Span {
	plain, from := fold(s)
	var found []text.Span
	for _, quote := range quotes {
		want, _ := fold(quote)
		want = strings.TrimRight(strings.TrimLeft(want, ",;:{["), ".,;:!}]")
		if text.Squeeze(want) == "" {
			continue
		}
		for at := 0; ; {
			i := strings.Index(plain[at:], want)
			if i < 0 {
				break
			}
			start, last := from[at+i], from[at+i+len(want)-1]
			_, width := utf8.DecodeRuneInString(s[last:])
			if end := last + width; !splitsWord(s, start) && !splitsWord(s, end) {
				found, at = append(found, text.Span{Start: start, End: end}), at+i+len(want)
			} else {
				at += i + 1
			}
		}
	}
	slices.SortFunc(found, func(a, b text.Span) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	return slices.Compact(found)
}

// fold returns the text as quotes are compared, and where the rune of each byte began.
func fold(text string) (string, []int) {
	var out []byte
	var from []int
	for i, r := range text {
		if unicode.IsSpace(r) || unicode.In(r, unicode.Quotation_Mark, unicode.Cf) || strings.ContainsRune("*`\\", r) {
			continue
		}
		if unicode.Is(unicode.Dash, r) {
			r = '-'
		}
		for out = utf8.AppendRune(out, unicode.ToLower(r)); len(from) < len(out); {
			from = append(from, i)
		}
	}
	return string(out), from
}

// splitsWord reports whether at is inside a word or a number, as in $4,200|,000.
func splitsWord(text string, at int) bool {
	before, width := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	digit := func(i int) bool { return i >= 0 && i < len(text) && '0' <= text[i] && text[i] <= '9' }
	// Scripts that put no space between words can be quoted from anywhere.
	inWord := func(r rune) bool {
		return unicode.IsDigit(r) || unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek)
	}
	switch {
	case before == ',' || before == '.':
		return digit(at-width-1) && digit(at)
	case after == ',' || after == '.':
		return digit(at-1) && digit(at+1)
	}
	return inWord(before) && inWord(after)
}
