package text

import (
	"strconv"
	"strings"
)

var (
	codes           = words.Set("code")
	signs           = Table(words, "sign", strings.Clone)
	currencyWords   = Table(words, "currency", strings.Clone)
	dollars         = Table(words, "dollar", strings.Clone)
	moneyMagnitudes = Table(words, "money-magnitude", integer)
)

// startsAmount has the words and signs that an amount can start with, so that any other costs one look-up.
var startsAmount = words.Set("code", "sign", "dollar", "number", "numeral")

// SameCurrency reports whether two tokens' currencies can be the same. A bare dollar is a US one.
func SameCurrency(a, b string) bool {
	usd := func(currency string) bool { return currency == "$" || currency == "USD" }
	return a == b || usd(a) && usd(b)
}

// joinAmounts makes one token of each number with its sign, magnitude and currency.
func joinAmounts(text string, tokens []Token) []Token {
	out := tokens[:0]
	for i := 0; i < len(tokens); {
		if tokens[i].Kind != Number && !startsAmount[tokens[i].Text] {
			out = append(out, tokens[i])
			i++
			continue
		}
		t, used := amount(text, tokens[i:])
		if used == 0 {
			t, used = tokens[i], 1
			if n := numerals[t.Text]; n > 0 { // 三 may be 3, or part of a name
				t.Other = strconv.FormatInt(n, 10)
			}
		} else if n := len(out); n > 0 && isSign(text, out[n-1], t) {
			t.Text, t.Start, out = "-"+t.Text, out[n-1].Start, out[:n-1]
			if t.Other != "" {
				t.Other = "-" + t.Other
			}
		}
		out = append(out, t)
		i += used
	}
	return out
}

// isSign tells a minus from a hyphen, a dash and a range.
func isSign(text string, minus, number Token) bool {
	written := text[minus.Start:minus.End]
	if written != "-" && written != "−" || minus.End != number.Start {
		return false
	}
	return minus.Start == 0 || strings.ContainsRune(" \t(:=[,", rune(text[minus.Start-1]))
}

// amount reads the amount that the tokens start with, and returns how many it took.
func amount(text string, tokens []Token) (Token, int) {
	currency, i := currencyBefore(tokens)
	if i >= len(tokens) || i > 0 && !near(text, tokens[i-1], tokens[i]) {
		return Token{}, 0
	}
	t, used := bareAmount(text, tokens[i:])
	if used == 0 {
		return Token{}, 0
	}
	factor, i := magnitude(text, tokens, i+used, currency != "")
	if factor > 0 {
		t.Text, t.Other = scaled(t.Text, factor, 0), ""
	}
	after, end := currencyAfter(text, tokens, i)
	saysWhose := currency == "$" && after != "EUR" && after != "GBP" // $5 CAD
	if after != "" && (currency == "" || saysWhose) {
		currency, i = after, end
	}
	t.Kind, t.Currency, t.Start, t.End = Number, currency, tokens[0].Start, tokens[i-1].End
	if currency != "" {
		t.Kind = Money
		// Those who write "4 200 €" put the currency last, so that is one number. "$50 100 times" is two.
		t.Several = t.Several && (after == "" || strings.Contains(text[t.Start:t.End], ","))
	}
	return t, i
}

// bareAmount reads a number in digits, numerals or words.
func bareAmount(text string, tokens []Token) (Token, int) {
	if t, used := myriads(text, tokens); used > 0 {
		return t, used
	}
	if tokens[0].Kind == Number {
		return tokens[0], 1
	}
	value, used := spelled(tokens)
	return Token{Text: strconv.FormatInt(value, 10)}, used
}

// magnitude reads a word such as "million" or "k" at tokens[i], after a number. It returns 0 and i if there is none.
func magnitude(text string, tokens []Token, i int, priced bool) (factor int64, next int) {
	if i == len(tokens) || !near(text, tokens[i-1], tokens[i]) {
		return 0, i
	}
	word, next := tokens[i].Text, i+1
	after, _ := currencyAfter(text, tokens, next)
	switch {
	case magnitudes[word] > 0:
		if past, _ := currencyAfter(text, tokens, next+1); past != "" && len(word) <= 3 && tokens[next].Text == "." {
			next++ // 1,5 Mio. €
		}
		return magnitudes[word], next
	case word == "k" && tokens[i].Start == tokens[i-1].End, word == "grand" && textAt(tokens, next) != "total":
		return 1000, next
	case moneyMagnitudes[word] > 0 && (priced || after != ""):
		return moneyMagnitudes[word], next
	}
	return 0, i
}

func textAt(tokens []Token, i int) string {
	if i >= len(tokens) {
		return ""
	}
	return tokens[i].Text
}

// near reports whether no more than a space or two stands between two tokens.
func near(text string, a, b Token) bool {
	return b.Start-a.End <= 3 && !strings.Contains(text[a.End:b.Start], "\n")
}

// currencyBefore reads the currency that the tokens start with, and returns how many it took.
func currencyBefore(tokens []Token) (string, int) {
	first, signNext := tokens[0], textAt(tokens, 1) == "$"
	switch {
	case signNext && first.End == tokens[1].Start && dollars[first.Text] != "":
		return dollars[first.Text], 2
	case signNext && codes[first.Text]:
		return strings.ToUpper(first.Text), 2
	case codes[first.Text]:
		return strings.ToUpper(first.Text), 1
	case first.Kind == Symbol && signs[first.Text] != "":
		return signs[first.Text], 1
	}
	return "", 0
}

// currencyAfter reads a currency at tokens[i], and returns the index after it.
func currencyAfter(text string, tokens []Token, i int) (string, int) {
	if i+1 < len(tokens) && tokens[i].Text == "-" && tokens[i].End == tokens[i+1].Start {
		i++ // a 4,200-dollar ceiling
	}
	if i >= len(tokens) || !near(text, tokens[i-1], tokens[i]) {
		return "", 0
	}
	t := tokens[i]
	// In "3 $50 bills" the sign is the 50's.
	signOfNext := i+1 < len(tokens) && tokens[i+1].Kind == Number && tokens[i+1].Start == t.End
	switch {
	case codes[t.Text]:
		return strings.ToUpper(t.Text), i + 1
	case dollars[t.Text] != "" && len(t.Text) > 1 && currencyWords[textAt(tokens, i+1)] == "$":
		return dollars[t.Text], i + 2
	case currencyWords[t.Text] != "":
		return currencyWords[t.Text], i + 1
	case signs[t.Text] != "" && !signOfNext:
		return signs[t.Text], i + 1
	}
	// A name such as ユーロ is a token for each character.
	for end := i + 2; end <= min(i+3, len(tokens)) && unspaced(lastRune(t.Text)); end++ {
		if currency := currencyWords[text[t.Start:tokens[end-1].End]]; currency != "" {
			return currency, end
		}
	}
	return "", 0
}
