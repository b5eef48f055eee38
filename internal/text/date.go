package text

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// NoYear starts the text of a date that was written without one.
const NoYear = "????"

var months = Table(words, "month", integer)

// joinDates makes one token of each calendar date.
func joinDates(text string, tokens []Token) []Token {
	out, r := tokens[:0], dateReader{text: text}
	for i := 0; i < len(tokens); {
		r.tokens = tokens[i:]
		if t, ok := r.date(); ok {
			out = append(out, t)
			i += r.at
		} else {
			out = append(out, tokens[i])
			i++
		}
	}
	return out
}

type dateReader struct {
	text   string
	tokens []Token
	at     int
}

func (r *dateReader) date() (Token, bool) {
	first := r.tokens[0]
	if !isDigit(r.text[first.Start]) && months[first.Text] == 0 {
		return Token{}, false
	}
	for _, form := range []func() (y, m, d int, either bool){r.numeric, r.monthFirst, r.dayFirst, r.marked} {
		r.at = 0
		y, m, d, either := form()
		if min(m, d) >= 1 && m <= 12 && d <= 31 {
			t := Token{Kind: Date, Text: iso(y, m, d), Start: first.Start, End: r.tokens[r.at-1].End}
			if either && d <= 12 && d != m {
				t.Other = iso(y, d, m)
			}
			return t, true
		}
	}
	return Token{}, false
}

func iso(y, m, d int) string {
	if y == 0 {
		return fmt.Sprintf("%s-%02d-%02d", NoYear, m, d)
	}
	return fmt.Sprintf("%04d-%02d-%02d", y, m, d)
}

// numeric reads 2027-03-15, 3/15/2027 and 15.03.2027.
func (r *dateReader) numeric() (y, m, d int, either bool) {
	start := r.tokens[0].Start
	var fields [3]string
	end, separators := start, "-/."
	for i := range fields {
		next := digitsEnd(r.text, end)
		fields[i], end = r.text[end:next], next
		if i == 2 {
			break
		}
		if end == len(r.text) || !strings.Contains(separators, r.text[end:end+1]) {
			return 0, 0, 0, false
		}
		separators = r.text[end : end+1] // the second is the same as the first
		end++
	}
	for r.at < len(r.tokens) && r.tokens[r.at].Start < end {
		r.at++
	}
	if rest := r.text[end:max(end, r.tokens[r.at-1].End)]; rest != "" && !timeFollows(rest) {
		return 0, 0, 0, false
	}
	a, _ := strconv.Atoi(fields[0])
	b, _ := strconv.Atoi(fields[1])
	c, _ := strconv.Atoi(fields[2])
	switch {
	case len(fields[0]) == 4:
		return a, b, c, false
	case len(fields[2]) != 4:
		return 0, 0, 0, false
	case a > 12 || separators == ".":
		return c, b, a, false
	}
	return c, a, b, true
}

func (r *dateReader) monthFirst() (y, m, d int, either bool) {
	m = r.month()
	r.skip("the")
	d = r.day()
	return r.year(), m, d, false
}

func (r *dateReader) dayFirst() (y, m, d int, either bool) {
	d = r.day()
	r.skip("of", "-")
	m = r.month()
	return r.year(), m, d, false
}

// marked reads 2027年3月5日 and 3월 5일, where each number is followed by its name.
func (r *dateReader) marked() (y, m, d int, either bool) {
	y = r.digits(4, 4)
	if y > 0 && !r.skip("年", "년") {
		return 0, 0, 0, false
	}
	m = r.digits(1, 2)
	if !r.skip("月", "월") {
		return 0, 0, 0, false
	}
	d = r.digits(1, 2)
	if !r.skip("日", "号", "일") {
		return 0, 0, 0, false
	}
	return y, m, d, false
}

// skip passes over the next token if it is one of these.
func (r *dateReader) skip(texts ...string) bool {
	found := slices.Contains(texts, textAt(r.tokens, r.at))
	if found {
		r.at++
	}
	return found
}

func (r *dateReader) month() int {
	name := textAt(r.tokens, r.at)
	if months[name] == 0 || r.text[r.tokens[r.at].Start:r.tokens[r.at].End] == "may" { // the verb
		return 0
	}
	r.at++
	abbreviated := len(name) == 3 && name != "may" || name == "sept"
	if abbreviated && r.at+1 < len(r.tokens) && isDigit(r.text[r.tokens[r.at+1].Start]) {
		r.skip(".")
	}
	return int(months[name])
}

func (r *dateReader) digits(shortest, longest int) int {
	if r.at == len(r.tokens) {
		return 0
	}
	t := r.tokens[r.at]
	n, err := strconv.Atoi(r.text[t.Start:t.End])
	if err != nil || t.End-t.Start < shortest || t.End-t.Start > longest {
		return 0
	}
	r.at++
	return n
}

func (r *dateReader) day() int {
	d := r.digits(1, 2)
	r.skip("st", "nd", "rd", "th")
	return d
}

func (r *dateReader) year() int {
	before := r.at
	r.skip(",", "-")
	if y := r.digits(4, 4); y >= 1900 && y < 2200 {
		return y
	}
	r.at = before
	return 0
}
