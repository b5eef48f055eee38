package english

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fumbleprof/fumble/internal/text"
)

// A term is a word, a set phrase, a value or a mark.
type term struct {
	meaning
	word       string // as written, in lower case
	value      *value
	start, end int
	mark       bool // punctuation
	capital    bool
	glued      bool // joined to the term before it, as in vendor_prices
	// bound is 1 if the term says "at most" of a value, and -1 for "at least".
	bound int
}

func (t *term) is(c cue) bool { return t.cues&c != 0 }

// heavy reports whether the term is a word that carries a topic.
func (t *term) heavy() bool { return t.value == nil && !t.mark && !t.is(plain|light) }

// isExtra reports whether the term, if the claim lacks it, brings a topic of its own.
func (t *term) isExtra() bool { return t.heavy() && !t.is(not) && t.bound == 0 }

// termsOf reads text. With key, it is a name such as MaxRetries.
func termsOf(text string, key bool) []term {
	r := termReader{text: text, tokens: splitWords(text, key), lexicon: vocabulary()}
	r.terms = make([]term, 0, len(r.tokens))
	for r.at < len(r.tokens) {
		first, n := r.tokens[r.at], len(r.terms)
		if !r.readValue() {
			r.readWord()
		}
		if n > 0 && n < len(r.terms) {
			r.glue(n, first)
		}
	}
	return r.terms
}

type termReader struct {
	*lexicon
	text   string
	tokens []text.Token
	at     int
	terms  []term
}

// peek returns the text of the token i places on.
func (r *termReader) peek(i int) string {
	i += r.at
	if i >= 0 && i < len(r.tokens) {
		return r.tokens[i].Text
	}
	return ""
}

// skip passes over the next tokens if they are these.
func (r *termReader) skip(texts ...string) bool {
	for i, text := range texts {
		if r.peek(i) != text {
			return false
		}
	}
	r.at += len(texts)
	return true
}

// skipAny passes over the next token if it is one of these.
func (r *termReader) skipAny(texts []string) bool {
	return slices.Contains(texts, r.peek(0)) && r.skip(r.peek(0))
}

func (r *termReader) readWord() {
	token := r.tokens[r.at]
	t := term{word: token.Text, start: token.Start, end: token.End}
	r.at++
	if token.Kind == text.Symbol {
		t.cues = r.cues[t.word]
		t.mark = t.cues == 0
		r.terms = append(r.terms, t)
		return
	}
	first, _ := utf8.DecodeRuneInString(r.text[t.start:])
	t.meaning, t.capital = *r.word(t.word), unicode.IsUpper(first)
	if r.starts[t.stem] {
		r.extend(&t)
	}
	if written := r.text[t.start:t.end]; written == "US" || written == "IT" && t.start > 0 {
		t.meaning = *r.word(map[string]string{"US": "usa", "IT": "infotech"}[written])
	}
	r.terms = append(r.terms, t)
}

// extend makes t the longest phrase that it starts. A pronoun may stand inside one: "turned it down".
func (r *termReader) extend(t *term) {
	written, stems, from := t.word, t.stem, r.at
	for i, n := from, 1; i < len(r.tokens) && n < longestPhrase; i++ {
		next := r.tokens[i]
		joiner := (next.Text == "-" || next.Text == "_") && next.Start == r.tokens[i-1].End
		pronoun := next.Text == "it" || next.Text == "them"
		if joiner || i == from && pronoun && r.cues[written+" it"] == 0 {
			continue
		}
		if next.Kind != text.Word || strings.Contains(r.text[r.tokens[i-1].End:next.Start], "\n") {
			return
		}
		written, stems, n = written+" "+next.Text, stems+" "+r.word(next.Text).stem, n+1
		if m, single := r.phrase(written, stems); single {
			t.meaning, t.word, t.end, r.at = *m, written, next.End, i+1
		} else {
			t.cues |= m.cues
		}
	}
}

// glue marks terms[n] if only a joiner stands between it and the term before, and drops the joiner.
func (r *termReader) glue(n int, first text.Token) {
	t, before := &r.terms[n], r.terms[n-1]
	afterWord := n > 1 && !r.terms[n-2].mark && r.terms[n-2].end == before.start
	switch {
	case t.mark || before.end != first.Start:
	case !before.mark:
		t.glued = t.capital
	case afterWord && strings.Contains("_/.@-", before.word):
		// A slash beside a capital sets two names side by side, and is no path.
		twoNames := before.word == "/" && (t.capital || r.terms[n-2].capital)
		t.glued = before.word != "-" && !twoNames
		r.terms = slices.Delete(r.terms, n-1, n)
	}
}

// splitWords opens up contractions, camelCase and codes such as INV2041.
func splitWords(s string, key bool) []text.Token {
	tokens := text.Tokens(s)
	out := make([]text.Token, 0, len(tokens))
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		touchesNext := i+1 < len(tokens) && tokens[i+1].Start == t.End
		if t.Text == "'" && len(out) > 0 && touchesNext {
			ending, last := tokens[i+1], &out[len(out)-1]
			if full, ok := endings[ending.Text]; ok && (last.End == t.Start || ending.Text == "s") {
				if full == "not" {
					last.Text = auxiliary(last.Text)
				}
				i++
				if full != "" {
					out = append(out, text.Token{Text: full, Start: t.Start, End: ending.End})
				}
				continue
			}
		}
		if t.Kind != text.Word || len(t.Text) != t.End-t.Start {
			out = append(out, t)
			continue
		}
		out = appendParts(out, t, s[t.Start:t.End], key)
	}
	return out
}

// endings maps what follows an apostrophe to the word that it stands for, or to "" if that says nothing.
var endings = text.Table(valueWords, "ending", func(word string) string { return strings.Trim(word, "-") })

func auxiliary(contracted string) string {
	switch contracted {
	case "can":
		return "can"
	case "won":
		return "will"
	case "n": // "do n't", as some tokenizers leave it
		return "do"
	}
	return strings.TrimSuffix(contracted, "n")
}

func appendParts(out []text.Token, t text.Token, written string, key bool) []text.Token {
	isLower := func(c byte) bool { return c >= 'a' && c <= 'z' }
	from := 0
	for i := 2; i < len(written)-1 && (key || isLower(written[0])); i++ {
		if isLower(written[i-1]) && written[i] >= 'A' && written[i] <= 'Z' {
			out = append(out, text.Token{Text: t.Text[from:i], Start: t.Start + from, End: t.Start + i})
			from = i
		}
	}
	letters := len(strings.TrimRight(written, digits))
	if letters > from && len(written)-letters >= 3 && !strings.ContainsAny(written[:letters], digits) {
		out = append(out, text.Token{Text: t.Text[from:letters], Start: t.Start + from, End: t.Start + letters})
		from = letters
		if written[from] != '0' {
			t.Kind = text.Number
		}
	}
	t.Text, t.Start = t.Text[from:], t.Start+from
	return append(out, t)
}

const digits = "0123456789"

// A likeness is how well a term of a text stands for a term of a claim.
type likeness byte

const (
	unlike  likeness = iota
	related          // it might
	alike
)

func (t *term) likeness(other *term) likeness {
	switch {
	case t.value != nil && other.value != nil:
		return t.value.likeness(other.value)
	case t.value != nil || other.value != nil || other.is(plain) && len(other.senses) == 0:
		return unlike
	case t.stem == other.stem || overlap(t.senses, other.senses):
		return alike
	}
	short, long := t.stem, other.stem
	if len(short) > len(long) {
		short, long = long, short
	}
	const root = 5 // letters that two words seldom share by chance
	if len(short) >= root && len(long)-len(short) <= 2 && strings.HasPrefix(long, short) {
		return alike // but for an ending that the stemmer left
	}
	sameRoot := len(short) >= root && (strings.HasPrefix(long, short[:root]) || strings.HasSuffix(long, short))
	nickname := len(short) >= 3 && t.capital && strings.HasPrefix(long, short)
	return relatedIf(sameRoot || nickname || overlap(t.fields, other.fields))
}
