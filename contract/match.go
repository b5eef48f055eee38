package contract

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/text"
)

// Why a phrase may or may not be there.
const (
	doubtYear    = "the date is there without its year"
	doubtDay     = "the date can be read day first or month first"
	doubtNumber  = "the number can be read in two ways"
	doubtSeveral = "the digits can be read as one number or as several"
	doubtGlued   = "the phrase may be part of a longer word"
)

// A wording is a text's tokens, in each way that a phrase is compared with them.
type wording struct {
	tokens []text.Token
	// opened has dates and amounts taken apart, and split has numbers that may be several taken apart, if there are any.
	opened, split []text.Token
}

func wordingOf(s string, stretches ...text.Span) *wording {
	tokens := significant(text.TokensIn(s, stretches...))
	return &wording{
		tokens: tokens,
		opened: takenApart(tokens, isCompound, func(t text.Token) []text.Token { return piecesOf(s, t) }),
		split:  splitNumbers(s, tokens, func(t text.Token) bool { return t.Several }),
	}
}

// significant drops the punctuation that only spaces, quotes or emphasises words.
func significant(tokens []text.Token) []text.Token {
	return slices.DeleteFunc(tokens, func(t text.Token) bool {
		return t.Kind == text.Symbol && strings.Contains("-_,:'\"`*\\、・", t.Text)
	})
}

// takenApart returns the tokens with each chosen one replaced by its pieces.
func takenApart(tokens []text.Token, chosen func(text.Token) bool, pieces func(text.Token) []text.Token) []text.Token {
	if !slices.ContainsFunc(tokens, chosen) {
		return tokens
	}
	out := make([]text.Token, 0, len(tokens)+len(tokens)/8)
	for _, t := range tokens {
		if chosen(t) {
			out = append(out, significant(pieces(t))...)
		} else {
			out = append(out, t)
		}
	}
	return out
}

func isCompound(t text.Token) bool { return t.Kind == text.Date || t.Kind == text.Money }

// piecesOf opens a date or an amount, so that "June" is found in "June 1, 2020" and "USD" in "4,200 USD".
func piecesOf(s string, t text.Token) []text.Token {
	pieces := tokensOfEach(s, t, wordOrDigits())
	if t.Kind == text.Date {
		return pieces
	}
	// An amount's digits are one number, not several.
	isDigits := func(piece text.Token) bool {
		return piece.Kind == text.Number || piece.Other != "" || unicode.IsDigit(rune(s[piece.Start]))
	}
	at := max(slices.IndexFunc(pieces, isDigits), 0)
	t.Kind = text.Number
	return slices.Insert(slices.DeleteFunc(pieces, isDigits), at, t)
}

// splitNumbers returns the tokens with each chosen number read as several, or nil if none is chosen.
func splitNumbers(s string, tokens []text.Token, chosen func(text.Token) bool) []text.Token {
	if !slices.ContainsFunc(tokens, chosen) {
		return nil
	}
	return takenApart(tokens, chosen, func(t text.Token) []text.Token { return tokensOfEach(s, t, betweenSeparators()) })
}

var (
	wordOrDigits      = lazy.Regexp(`\p{Han}|[^\PL\p{Han}]+|\d+`)
	betweenSeparators = lazy.Regexp(`\p{Han}|[^, \p{Han}]+`)
)

// tokensOfEach reads each match of a pattern in a token's text by itself.
func tokensOfEach(s string, t text.Token, piece *regexp.Regexp) []text.Token {
	var tokens []text.Token
	for _, at := range piece.FindAllStringIndex(s[t.Start:t.End], -1) {
		start, end := t.Start+at[0], t.Start+at[1]
		for _, inner := range text.Tokens(s[start:end]) {
			inner.Start, inner.End = start+inner.Start, start+inner.End
			tokens = append(tokens, inner)
		}
	}
	return tokens
}

// A phrase is one entry of a `match` rule.
type phrase []text.Token

// newPhrase returns nil if s has no word or number. It also returns the phrase with every
// number that has a separator read as several, since a text may read the same digits so.
func newPhrase(s string) (p, split phrase) {
	s = strings.TrimRight(plain(s), ".!?。！？ ")
	p = significant(text.Tokens(s))
	if !slices.ContainsFunc(p, isWordOrNumber) {
		return nil, nil
	}
	return p, splitNumbers(s, p, func(t text.Token) bool {
		return t.Several || t.Kind != text.Date && separated().MatchString(s[t.Start:t.End])
	})
}

var separated = lazy.Regexp(`\d[, ]\d`)

func hasWords(s string) bool { return slices.ContainsFunc(text.Tokens(s), isWordOrNumber) }

func isWordOrNumber(t text.Token) bool { return t.Kind != text.Symbol }

func matchRule(s string) rule {
	whole, split := newPhrase(s)
	if whole == nil && hasWords(s) { // it is all markup, such as &amp;, and so is meant as it is written
		return patternRule(regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(s, ""))))
	}
	return func(l *layer) []hit { return whole.anyway(l, whole.near(l), split) }
}

// anyway returns the places of the phrase in a wording, which may be nil, with its numbers or the text's read as one or as several.
func (p phrase) anyway(l *layer, w *wording, split phrase) []hit {
	if w == nil {
		return nil
	}
	return slices.Concat(
		p.in(l, w.suiting(p), ""), p.in(l, w.split, doubtSeveral),
		split.in(l, w.suiting(split), doubtSeveral), split.in(l, w.split, doubtSeveral),
	)
}

// near returns the wording of those parts of a layer that may hold the phrase, or nil. Most text has none of its words.
func (p phrase) near(l *layer) *wording {
	const bytesPerPlace = 200 // with less, reading all of it once serves every rule better
	if len(p) == 0 {
		return nil
	}
	rarest := slices.MaxFunc(p, func(a, b text.Token) int { return len(a.Text) - len(b.Text) })
	switch places, known := l.index().Places(rarest); {
	case known && places == nil:
		return nil
	case known && len(places) < len(l.Text)/bytesPerPlace:
		return wordingOf(l.Text, l.index().Around(places, 2*len(p))...) // a word may be written as two
	}
	return l.wording()
}

// suiting returns the tokens with dates and amounts whole only if the phrase has some.
func (w *wording) suiting(p phrase) []text.Token {
	if slices.ContainsFunc(p, isCompound) {
		return w.tokens
	}
	return w.opened
}

// shortPhrase is the most characters that often turn up by chance inside a longer word.
const shortPhrase = 3

// in returns the places of the phrase among a layer's tokens. A doubt holds for them all.
func (p phrase) in(l *layer, tokens []text.Token, doubt string) []hit {
	var hits []hit
	for i := 0; i < len(tokens) && p != nil; i++ {
		if first := &tokens[i]; first.Kind == text.Word && first.Other == "" && p[0].Other == "" && first.Text[0] != p[0].Text[0] {
			continue // as nearly all are
		}
		h, ok := p.at(l.Layer, tokens[i:])
		// What lies inside a string or a marked-up stretch is found, decoded, in its own layer.
		if !ok || l.Within(h.start, h.end) != nil || inName(l.Text, h) {
			continue
		}
		if doubt != "" {
			h.doubt = doubt
		} else if len(p) <= shortPhrase && text.Glued(l.Text, h.start, h.end) {
			h.doubt = doubtGlued
		}
		hits = append(hits, h)
	}
	return hits
}

// at reports whether the tokens start with the phrase.
func (p phrase) at(l *text.Layer, tokens []text.Token) (hit, bool) {
	h := hit{start: tokens[0].Start}
	for len(p) > 0 {
		if len(tokens) == 0 {
			return h, false
		}
		wanted, found := 1, 1
		same, doubt := sameToken(l, p[0], tokens[0])
		switch {
		case same:
		case doubt != "":
			h.doubt = doubt
		case joins(p, tokens[0]):
			wanted = 2
		case joins(tokens, p[0]):
			found = 2
		default:
			return h, false
		}
		h.start, h.end = min(h.start, tokens[0].Start), max(h.end, tokens[found-1].End)
		p, tokens = p[wanted:], tokens[found:]
	}
	return h, h.end > h.start
}

// joins reports whether the first two tokens make the word: "cron job" and "cronjob", or "INV-2041" and "INV2041".
func joins(pair []text.Token, whole text.Token) bool {
	if len(pair) < 2 || whole.Kind != text.Word || pair[0].Kind != text.Word {
		return false
	}
	rest, ok := strings.CutPrefix(whole.Text, pair[0].Text)
	return ok && rest == pair[1].Text && !text.Common(pair[0].Text)
}

func sameToken(l *text.Layer, want, got text.Token) (same bool, doubt string) {
	if want.Kind == text.Date && got.Kind == text.Date {
		return sameDate(want, got)
	}
	if got.Other != "" && inJSONNumber(l, got) {
		got.Other = "" // JSON has one decimal mark
	}
	mayBe := want.Text == got.Text || want.Text == got.Other || want.Other == got.Text
	switch {
	case !mayBe || !sameUnit(l, want, got):
		return false, ""
	case want.Text == got.Text && (got.Other == "" || got.Other == want.Other):
		return true, ""
	}
	return false, doubtNumber
}

// sameUnit reports whether got has the currency that is wanted, if any. A number in JSON need not state one.
func sameUnit(l *text.Layer, want, got text.Token) bool {
	switch {
	case want.Kind != text.Money:
		return true
	case got.Kind == text.Money:
		return text.SameCurrency(want.Currency, got.Currency)
	}
	return got.Kind == text.Number && isBareValue(l, got)
}

func sameDate(want, got text.Token) (same bool, doubt string) {
	const day = len(text.NoYear)
	for _, w := range []string{want.Text, want.Other} {
		for _, g := range []string{got.Text, got.Other} {
			switch {
			case w == "" || g == "" || w[day:] != g[day:]:
			case w != g && w[:day] != text.NoYear && g[:day] != text.NoYear:
			case w != g && g[:day] == text.NoYear:
				doubt = doubtYear
			case want.Other != got.Other:
				doubt = doubtDay
			default:
				return want.Text[day:] == got.Text[day:], ""
			}
		}
	}
	return false, doubt
}

func inJSONNumber(l *text.Layer, t text.Token) bool {
	n := l.NodeAt(t.Start, t.End)
	return n != nil && n.Kind == text.JSONNumber && t.Start >= n.Start
}

// isBareValue reports whether a number is data: in JSON, after a quoted key as in a Python dict, or the whole message.
func isBareValue(l *text.Layer, t text.Token) bool {
	if l.NodeAt(t.Start, t.End) != nil {
		return inJSONNumber(l, t)
	}
	before := strings.TrimRight(l.Text[:t.Start], " ")
	afterKey := strings.HasSuffix(before, `":`) || strings.HasSuffix(before, `':`)
	return afterKey || l.Parent == nil && strings.TrimSpace(l.Text) == l.Text[t.Start:t.End]
}

// inName reports whether an underscore joins the hit to more of a name, as in vendor_prices_v2.
func inName(s string, h hit) bool {
	before, leads := strings.CutSuffix(s[:h.start], "_")
	after, trails := strings.CutPrefix(s[h.end:], "_")
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	return leads && isNameRune(last) || trails && isNameRune(next)
}

// isNameRune leaves out Thai and the scripts after it, which run into a name without being part of it.
func isNameRune(r rune) bool { return r < 0x0e00 && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
