package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fumbleprof/fumble/internal/lazy"
)

var (
	titles   = proseWords.Set("title")
	leading  = proseWords.Set("leading")
	closing  = proseWords.Set("closing")
	initials = proseWords.Set("initial")
	lettered = proseWords.Set("lettered")
	breaking = proseWords.Set("breaking")
	opening  = proseWords.Set("opening")

	// dotted is an abbreviation such as U.S or a.m, without its last full stop.
	dotted     = lazy.Regexp(`^\pL(?:\.\pL)+$`)
	initial    = lazy.Regexp(`^\pL\.`)
	spacedStop = lazy.Regexp(`\.\s+`)
)

// longestWord bounds the bytes that are read on either side of a full stop.
const longestWord = 32

// Sentences divides part of a block. Each sentence has its full stop and the quotes or tags that close with it.
func (p *Prose) Sentences(s Span) []Span {
	var sentences []Span
	for !s.Empty() {
		end, _ := p.sentenceEnd(s)
		if sentence := (Span{s.Start, end}).Trim(p.masked); !sentence.Empty() {
			sentences = append(sentences, sentence)
		}
		s.Start = end
	}
	return sentences
}

func (p *Prose) hasSentenceEnd(s Span) bool {
	_, found := p.sentenceEnd(s)
	return found
}

// sentenceEnd returns the end of the first sentence in s, or else the end of s.
func (p *Prose) sentenceEnd(s Span) (end int, found bool) {
	text := p.masked[:s.End]
	for i := s.Start; i < s.End; {
		r, width := utf8.DecodeRuneInString(text[i:])
		end = i + width
		switch {
		case r == '<':
			end = max(end, i+len(tagAt(text, i)))
			if opening[text[i:end]] && i > s.Start {
				return i, true
			}
			found = breaking[text[i:end]]
		case r == ' ': // Thai has no full stop, and puts spaces only between sentences
			found = unicode.Is(unicode.Thai, lastRune(text[:i])) && unicode.Is(unicode.Thai, firstRune(text[end:]))
		case isTerminator(r):
			stop := len(text) - len(strings.TrimLeftFunc(text[i:], isTerminator))
			end = afterClosers(text, stop)
			found = endsSentence(text[s.Start:i], text[i:stop], text[stop:end], text[end:])
		}
		if found {
			return end, true
		}
		i = end
	}
	return s.End, false
}

// isTerminator reports whether r can end a sentence, in any script.
func isTerminator(r rune) bool {
	if r < utf8.RuneSelf {
		return r == '.' || r == '!' || r == '?'
	}
	return r == '…' || unicode.Is(unicode.Sentence_Terminal, r)
}

// afterClosers skips the quotes, brackets, emphasis and closing tags from text[i] on.
func afterClosers(text string, i int) int {
	for {
		r, width := utf8.DecodeRuneInString(text[i:])
		switch {
		case strings.HasPrefix(text[i:], "</") && tagAt(text, i) != "":
			i += len(tagAt(text, i))
		case strings.ContainsRune(`"'*_`, r), unicode.In(r, unicode.Pe, unicode.Pf):
			i += width
		default:
			return i
		}
	}
}

// endsSentence decides on a run of terminators, from the text before it, the closers after it and the rest.
func endsSentence(before, stop, closers, rest string) bool {
	next := strings.TrimLeftFunc(rest, unicode.IsSpace)
	first := firstRune(next)
	spaced := len(next) < len(rest) || first == '<' || strings.HasSuffix(closers, ">")
	switch {
	case next == "":
		return true
	case stop == "．":
		return !unicode.IsDigit(first)
	case stop == "…", stop == "...": // "and then... nothing"
		return spaced && !unicode.IsLower(first)
	case stop[0] >= utf8.RuneSelf: // other scripts' terminators have no second use
		return true
	case !spaced: // 4.2, example.com, a?b=c
		needsNoSpace := unspaced(first) && unspaced(lastRune(before))
		return needsNoSpace || stop == "!" && unicode.IsUpper(first)
	case stop == ".":
		goesOn, _ := abbreviates(before, next)
		return !goesOn || closers != "" && !unicode.IsLower(first)
	}
	return closers == "" || !unicode.IsLower(first) // "Ready?" he asked.
}

// abbreviates reports whether a full stop belongs to the word before it, and the sentence goes on.
// It is not sure where the word may be an abbreviation, and what follows may as well open a sentence.
func abbreviates(before, next string) (goesOn, sure bool) {
	word := lastWord(before)
	lower, capital := strings.ToLower(word), unicode.IsUpper(firstRune(word))
	letter := utf8.RuneCountInString(word) == 1 && unicode.IsLetter(firstRune(word))
	isTitle := capital && titles[lower] && word != strings.ToUpper(word)
	first := firstRune(strings.TrimLeft(next, `"'“‘([*_`))
	sure = opensSentence(next) || unicode.IsLower(first)
	switch {
	case word == "":
		return false, true
	case isTitle, leading[lower] && word != "CA": // the state
		return true, true
	case letter && !capital && initial().MatchString(next): // z. B.
		return true, true
	case capital && (initials[lower] || dotted().MatchString(word)):
		return !opensSentence(next), sure
	case capital && letter:
		label := strings.ToLower(lastWord(strings.TrimRight(strings.TrimSuffix(before, word), ". ")))
		isUnit := unicode.IsDigit(lastRune(label)) || strings.HasSuffix(before, "°"+word)
		return !isUnit && !lettered[label] && !opensSentence(next), sure || titles[label]
	case closing[lower], letter, dotted().MatchString(word), lacksVowel(word):
		return unicode.In(first, unicode.Ll, unicode.Nd, unicode.Sc) || first == '#', sure
	}
	return false, true
}

// UnsureStops returns the full stops in s that may end a sentence, or only a word: "in C. Tests", "Acme Inc. Europe".
func (p *Prose) UnsureStops(s Span) (stops []Span) {
	for _, at := range spacedStop().FindAllStringIndex(s.Of(p.masked), -1) {
		stop := Span{s.Start + at[0], s.Start + at[1]}
		if _, sure := abbreviates(p.masked[:stop.Start], p.masked[stop.End:]); !sure {
			stops = append(stops, stop)
		}
	}
	return stops
}

// lastWord returns the letters, digits and inner full stops that s ends with.
func lastWord(s string) string {
	s = s[max(len(s)-longestWord, 0):]
	return s[len(strings.TrimRightFunc(s, func(r rune) bool { return inWord(r) || r == '.' })):]
}

// opensSentence reports whether s starts with a word such as "The", which no name goes on with.
func opensSentence(s string) bool {
	word := s[:wordEnd(s[:min(len(s), longestWord)], 0)]
	return unicode.IsUpper(firstRune(word)) && Common(strings.ToLower(word)) && !initial().MatchString(s)
}

// lacksVowel reports whether the word is like "mgmt" or "Blvd". One in capitals is an acronym, and takes no full stop.
func lacksVowel(word string) bool {
	const consonants = "bcdfghjklmnpqrstvwxz"
	return strings.Trim(strings.ToLower(word[:1])+word[1:], consonants) == ""
}

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

func lastRune(s string) rune {
	r, _ := utf8.DecodeLastRuneInString(s)
	return r
}
