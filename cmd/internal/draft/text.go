package draft

import (
	_ "embed"
	"strings"
	"unicode"

	"github.com/fumbleprof/fumble/internal/text"
)

//go:embed words.txt
var wordsFile string

var words = text.ReadLists(wordsFile)

func anyOf(list string) string { return text.AnyOf(words[list]) }

// maxWords is the most that a passage or a claim quotes.
const maxWords = 30

func collapse(text string) string { return strings.Join(strings.Fields(text), " ") }

// sentences returns the sentences of s, with white space collapsed.
func sentences(s string) []string {
	var all []string
	for _, sentence := range text.Sentences(s) {
		all = append(all, collapse(sentence.Of(s)))
	}
	return all
}

// identifier joins texts into a name that needs no quotes in YAML or a shell.
func identifier(texts ...string) string {
	const longest = 5 // words
	parts := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	fields := strings.FieldsFunc(strings.ToLower(strings.Join(texts, " ")), parts)
	return strings.Join(fields[:min(len(fields), longest)], "_")
}

// excerpt returns the words of a sentence around a byte of it.
func excerpt(sentence string, at int) string {
	fields := strings.Fields(sentence)
	from := max(0, min(len(strings.Fields(sentence[:at]))-maxWords/2, len(fields)-maxWords))
	text := strings.Join(fields[from:min(from+maxWords, len(fields))], " ")
	return strings.TrimRight(strings.TrimLeft(text, "-*•#> "), ".*")
}
