package text

import (
	"strconv"
	"strings"
)

var marks = map[string]string{"$": "$", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW"}

var currencyWords = map[string]string{
	"dollar": "$", "dollars": "$", "bucks": "$", "euro": "EUR", "euros": "EUR", "pound": "GBP", "pounds": "GBP",
	"quid": "GBP", "sterling": "GBP", "yen": "JPY", "円": "JPY", "rupee": "INR", "rupees": "INR", "yuan": "CNY", "francs": "CHF",
}

// dollars maps the words that say whose dollar it is.
var dollars = map[string]string{
	"us": "USD", "ca": "CAD", "c": "CAD", "canadian": "CAD", "a": "AUD", "au": "AUD", "australian": "AUD",
	"nz": "NZD", "hk": "HKD", "s": "SGD", "r": "BRL",
}

// shortMagnitudes would be metres, minutes or bytes without a currency beside them.
var shortMagnitudes = map[string]int64{"m": 1e6, "mm": 1e6, "mn": 1e6, "b": 1e9}

func isCode(word string) bool {
	return len(word) == 3 && strings.Contains(
		" usd eur gbp jpy cny inr chf cad aud nzd hkd sgd sek nok dkk pln brl mxn krw zar ", " "+strings.ToLower(word)+" ")
}

// SameCurrency reports whether two tokens' currencies can be the same. A bare dollar is a US one.
func SameCurrency(a, b string) bool {
	return a == b || a == "$" && b == "USD" || a == "USD" && b == "$"
}

// joinAmounts makes one token of each number with its sign, magnitude and currency.
func joinAmounts(text string, tokens []Token) []Token {
	out := tokens[:0]
	for i := 0; i < len(tokens); {
		t, used := amount(text, tokens[i:])
		if used == 0 {
			out = append(out, tokens[i])
			i++
			continue
		}
		if n := len(out); n > 0 && isSign(text, out[n-1], t) {
			t.Text, t.Start, out = "-"+t.Text, out[n-1].Start, out[:n-1]
		}
		out = append(out, t)
		i += used
	}
	return out
}

// isSign tells a minus from a hyphen, a dash and a range.
func isSign(text string, minus, number Token) bool {
	written := text[minus.Start:minus.End]
	return (written == "-" || written == "−") && minus.End == number.Start &&
		(minus.Start == 0 || strings.ContainsRune(" \t(:=[,", rune(text[minus.Start-1])))
}

func amount(text string, tokens []Token) (Token, int) {
	currency, i := currencyBefore(tokens)
	if i >= len(tokens) || i > 0 && !near(text, tokens[i-1], tokens[i]) {
		return Token{}, 0
	}
	t := tokens[i]
	if t.Kind == Number {
		i++
	} else if value, used := spelled(tokens[i:]); used > 0 {
		t.Text = strconv.FormatInt(value, 10)
		i += used
	} else {
		return Token{}, 0
	}
	if grouped, end := spaceGrouped(text, tokens, t, i); end > i {
		if after, _ := currencyAfter(text, tokens, end); currency != "" || after != "" {
			t.Text, i = grouped, end
		}
	}
	if i < len(tokens) && near(text, tokens[i-1], tokens[i]) {
		word := tokens[i].Text
		factor := magnitudes[word]
		after, _ := currencyAfter(text, tokens, i+1)
		switch money := currency != "" || after != ""; {
		case word == "k" && (money || tokens[i].Start == tokens[i-1].End):
			factor = 1e3
		case word == "bn":
			factor = 1e9
		case word == "grand" && (i+1 == len(tokens) || tokens[i+1].Text != "total"):
			factor = 1e3
		case factor == 0 && money:
			factor = shortMagnitudes[word]
		}
		if factor > 0 {
			t.Text = scaled(t.Text, factor)
			i++
		}
	}
	if after, end := currencyAfter(text, tokens, i); after != "" && (currency == "" || currency == "$" && after != "EUR" && after != "GBP") {
		currency, i = after, end
	}
	t.Kind, t.Currency, t.Start, t.End = Number, currency, tokens[0].Start, tokens[i-1].End
	if currency != "" {
		t.Kind = Money
	}
	return t, i
}

func near(text string, a, b Token) bool {
	return b.Start-a.End <= 3 && !strings.Contains(text[a.End:b.Start], "\n")
}

// spaceGrouped reads on through "4 200 000". Only a currency tells that from three numbers.
func spaceGrouped(text string, tokens []Token, first Token, i int) (string, int) {
	digits := first.Text
	for len(first.Text) <= 3 && i < len(tokens) && text[tokens[i-1].End:tokens[i].Start] == " " {
		group := text[tokens[i].Start:tokens[i].End]
		if digitsEnd(group, 0) != 3 {
			break
		}
		digits += group
		i++
	}
	if value, ok := decimal(digits, false); ok {
		return value, i
	}
	return "", 0
}

func currencyBefore(tokens []Token) (string, int) {
	first := tokens[0]
	markNext := len(tokens) > 1 && tokens[1].Text == "$"
	switch {
	case markNext && first.End == tokens[1].Start && dollars[first.Text] != "":
		return dollars[first.Text], 2
	case markNext && isCode(first.Text):
		return strings.ToUpper(first.Text), 2
	case isCode(first.Text):
		return strings.ToUpper(first.Text), 1
	case first.Kind == Symbol && marks[first.Text] != "":
		return marks[first.Text], 1
	}
	return "", 0
}

func currencyAfter(text string, tokens []Token, i int) (string, int) {
	if i+1 < len(tokens) && tokens[i].Text == "-" && tokens[i].End == tokens[i+1].Start {
		i++ // a 4,200-dollar ceiling
	}
	if i >= len(tokens) || !near(text, tokens[i-1], tokens[i]) {
		return "", 0
	}
	t, next := tokens[i], Token{}
	if i+1 < len(tokens) {
		next = tokens[i+1]
	}
	switch {
	case isCode(t.Text):
		return strings.ToUpper(t.Text), i + 1
	case dollars[t.Text] != "" && len(t.Text) > 1 && currencyWords[next.Text] == "$":
		return dollars[t.Text], i + 2
	case currencyWords[t.Text] != "":
		return currencyWords[t.Text], i + 1
	case marks[t.Text] != "" && (next.Kind != Number || next.Start > t.End): // in "3 $50 bills" the mark is the 50's
		return marks[t.Text], i + 1
	}
	return "", 0
}
