package contract

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fumbleprof/fumble/internal/text"
)

// A phrase is one entry of a `match` rule.
type phrase []text.Token

func newPhrase(s string) phrase {
	tokens := significant(strings.TrimRight(s, ".!? "))
	for _, t := range tokens {
		if t.Kind != text.Symbol {
			return tokens
		}
	}
	return nil
}

// significant drops the punctuation that only spaces, quotes or emphasises words.
func significant(s string) []text.Token {
	tokens := text.Tokens(s)
	kept := tokens[:0]
	for _, t := range tokens {
		if t.Kind != text.Symbol || !strings.Contains("-_,:'\"`*\\", t.Text) {
			kept = append(kept, t)
		}
	}
	return kept
}

func matchRule(texts []string) rule {
	phrases := make([]phrase, len(texts))
	for i, s := range texts {
		phrases[i] = newPhrase(s)
	}
	return func(l *layer) []hit {
		var hits []hit
		whole := l.tokens()
		for _, p := range phrases {
			tokens := whole
			if !slices.ContainsFunc(p, isCompound) {
				tokens = opened(l.Text, whole)
			}
			for i := range tokens {
				// What lies inside a string is found, decoded, in that string's own layer.
				if h, ok := p.at(l.Layer, tokens[i:]); ok && l.Within(h.start, h.end) == nil && standsAlone(l.Text, h) {
					hits = append(hits, h)
				}
			}
		}
		return hits
	}
}

func isCompound(t text.Token) bool { return t.Kind == text.Date || t.Kind == text.Money }

var wordOrDigits = regexp.MustCompile(`\pL+|\d+`)

// opened takes dates and amounts apart, so that "June" is found in "June 1, 2020" and "USD" in "4,200 USD".
func opened(s string, tokens []text.Token) []text.Token {
	if !slices.ContainsFunc(tokens, isCompound) {
		return tokens
	}
	var out []text.Token
	for _, t := range tokens {
		if !isCompound(t) {
			out = append(out, t)
			continue
		}
		amount := t.Kind == text.Money
		for _, at := range wordOrDigits.FindAllStringIndex(s[t.Start:t.End], -1) {
			piece := text.Tokens(s[t.Start+at[0] : t.Start+at[1]])[0]
			piece.Start, piece.End = t.Start+at[0], t.Start+at[1]
			switch digits := unicode.IsDigit(rune(s[piece.Start])); {
			case t.Kind == text.Date || !digits && piece.Kind == text.Word:
				out = append(out, piece)
			case amount: // its digits are one number, not several
				out, amount = append(out, text.Token{Kind: text.Number, Text: t.Text, Start: t.Start, End: t.End}), false
			}
		}
	}
	return out
}

func (p phrase) at(l *text.Layer, tokens []text.Token) (hit, bool) {
	h := hit{start: tokens[0].Start}
	for len(p) > 0 {
		if len(tokens) == 0 {
			return h, false
		}
		wanted, found := 1, 1
		if same, doubt := sameToken(l, p[0], tokens[0]); doubt != "" {
			h.doubt = doubt
		} else if !same {
			if wanted, found = respaced(p, tokens); wanted == 0 {
				return h, false
			}
		}
		h.start, h.end = min(h.start, tokens[0].Start), max(h.end, tokens[found-1].End)
		p, tokens = p[wanted:], tokens[found:]
	}
	return h, h.end > h.start
}

// respaced matches "cron job" with "cronjob" and "INV-2041" with "INV2041",
// either way round, and returns how many tokens that takes of each.
func respaced(p phrase, tokens []text.Token) (wanted, found int) {
	joins := func(pair []text.Token, whole text.Token) bool {
		if len(pair) < 2 || whole.Kind != text.Word || pair[0].Kind != text.Word {
			return false
		}
		rest, ok := strings.CutPrefix(whole.Text, pair[0].Text)
		return ok && rest == pair[1].Text && !text.Common(pair[0].Text)
	}
	switch {
	case joins(p, tokens[0]):
		return 2, 1
	case joins(tokens, p[0]):
		return 1, 2
	}
	return 0, 0
}

func sameToken(l *text.Layer, want, got text.Token) (same bool, doubt string) {
	switch {
	case want.Kind == text.Date && got.Kind == text.Date:
		return sameDate(want, got)
	case want.Text != got.Text:
		return false, ""
	case want.Kind == text.Money && got.Kind == text.Money:
		return text.SameCurrency(want.Currency, got.Currency), ""
	case want.Kind == text.Money:
		return got.Kind == text.Number && isJSONNumber(l, got), ""
	}
	return true, ""
}

func sameDate(want, got text.Token) (same bool, doubt string) {
	const day = len(text.NoYear)
	for _, w := range []string{want.Text, want.Other} {
		for _, g := range []string{got.Text, got.Other} {
			switch {
			case w == "" || g == "" || w[day:] != g[day:]:
			case w != g && w[:day] != text.NoYear && g[:day] != text.NoYear:
			case w != g && g[:day] == text.NoYear:
				doubt = "the date is there without its year"
			case want.Other != got.Other:
				doubt = "the date can be read day first or month first"
			default:
				return want.Text[day:] == got.Text[day:], ""
			}
		}
	}
	return false, doubt
}

// isJSONNumber also accepts a number after a quoted key, as in JSON that was cut off.
func isJSONNumber(l *text.Layer, t text.Token) bool {
	if n := l.NodeAt(t.Start, t.End); n != nil {
		return n.Kind == text.JSONNumber && t.Start >= n.Start
	}
	before := strings.TrimRight(l.Text[:t.Start], " ")
	return strings.HasSuffix(before, `":`) || strings.HasSuffix(before, `':`) ||
		l.Parent == nil && strings.TrimSpace(l.Text) == l.Text[t.Start:t.End]
}

// standsAlone keeps a phrase from matching part of a name such as vendor_prices_v2.
func standsAlone(text string, h hit) bool {
	before, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(text[:h.start], "_"))
	after, _ := utf8.DecodeRuneInString(strings.TrimPrefix(text[h.end:], "_"))
	joined := func(r rune) bool { return r < 0x0e00 && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	inName := joined(before) && text[h.start-1] == '_' || joined(after) && text[h.end] == '_'
	return !inName
}
