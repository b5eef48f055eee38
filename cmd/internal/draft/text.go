package draft

import (
	"strings"
	"unicode"

	"github.com/fumbleprof/fumble/internal/text"
)

// maxWords is the most that a passage or a claim quotes.
const maxWords = 30

var sentenceEnd = lazy(`[.!?]["'”’)*]*\s+[^\p{Ll}\d\s]|[。！？]\S`)

func collapse(text string) string { return strings.Join(strings.Fields(text), " ") }

// sentences splits text at line breaks and full stops, and collapses white space.
func sentences(text string) []string {
	var all []string
	for line := range strings.Lines(text) {
		for line != "" {
			end := len(line)
			if at := sentenceEnd().FindStringIndex(line); at != nil {
				end = strings.LastIndexFunc(line[:at[1]], func(rune) bool { return true })
			}
			if sentence := collapse(line[:end]); sentence != "" {
				all = append(all, sentence)
			}
			line = line[end:]
		}
	}
	return all
}

// identifier joins texts into a name that needs no quotes in YAML or a shell.
func identifier(texts ...string) string {
	fields := strings.FieldsFunc(strings.ToLower(strings.Join(texts, " ")), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return strings.Join(fields[:min(len(fields), 5)], "_")
}

// topic returns the words of text that carry its topic.
func topic(s string) []string {
	var found []string
	for _, t := range text.Tokens(s) {
		if t.Kind == text.Word && !text.Common(t.Text) {
			found = append(found, t.Text)
		}
	}
	return found
}

// excerpt returns the words of a sentence around a byte of it.
func excerpt(sentence string, at int) string {
	fields := strings.Fields(sentence)
	from := max(0, min(len(strings.Fields(sentence[:at]))-maxWords/2, len(fields)-maxWords))
	text := strings.Join(fields[from:min(from+maxWords, len(fields))], " ")
	return strings.TrimRight(strings.TrimLeft(text, "-*•#> "), ".*")
}
