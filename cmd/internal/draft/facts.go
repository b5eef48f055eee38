package draft

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/text"
)

var (
	// reference is a code such as INV-2041, a number such as #1234, or a mail address.
	reference = lazy.Regexp(`\b[A-Z][A-Z0-9]{0,9}(?:[-_][A-Z0-9]+)*[-_]?\d{3,}[A-Z0-9]*\b|\b[A-Z]{2,10}-\d{2}\b` +
		`|#\d{3,}\b|\b[\w.+-]+@[\w-]+(?:\.[\w-]+)+`)
	clock      = lazy.Regexp(`^(?:\S+ ){0,3}\S*\d:\d\d:\d\d`)
	valueKey   = lazy.Regexp(`(?i)` + anyOf("value-key"))
	forbids    = lazy.Regexp(`(?i)\b(?:` + anyOf("command") + `\b([^,;:]*)|` + anyOf("verdict") + `\b)`)
	encourages = lazy.Regexp(`(?i)^ ` + anyOf("encouraging") + `\b`)
	term       = lazy.Regexp("`[^`]{3,40}`|\\pL{3,}(?:[-_]\\pL{2,})+")
	nothing    = lazy.Regexp(`(?i)^\W*` + anyOf("nothing"))
)

// A finder returns the items in a sentence. Key names the JSON member that holds it, if one does.
type finder func(sentence, key string) []contract.Item

// scan applies finders to the sentences of prose, or of the strings in JSON.
func scan(text, key string, finders ...finder) (found []contract.Item) {
	value := gjson.Parse(text)
	if !value.IsObject() && !value.IsArray() || !gjson.Valid(text) {
		for _, sentence := range sentences(text) {
			for _, find := range finders {
				found = append(found, find(sentence, key)...)
			}
		}
		return found
	}
	value.ForEach(func(name, member gjson.Result) bool {
		key := cmp.Or(name.Str, key)
		switch {
		case member.Type != gjson.Number:
			found = append(found, scan(member.String(), key, finders...)...)
		case valueKey().MatchString(key) && len(member.Raw) > 2: // a shorter number turns up by chance
			found = append(found, keyed(key, member.Raw))
		}
		return true
	})
	return found
}

// keyed names an item after the JSON key of its value.
func keyed(key, value string) contract.Item {
	claim := fmt.Sprintf("The %s is %s", strings.ReplaceAll(key, "_", " "), value)
	return contract.Item{Name: identifier(key), Claim: claim, Match: []string{value}}
}

// valueAt names an item after the words that lead up to its value.
func valueAt(sentence, key string, start, end int, kind string) contract.Item {
	value := sentence[start:end]
	if key != "" && value == sentence {
		return keyed(key, value)
	}
	lead := text.Topic(sentence[strings.LastIndexAny(sentence[:start], ",;0123456789")+1 : start])
	name := cmp.Or(identifier(lead[max(0, len(lead)-2):]...), kind)
	return contract.Item{Name: name, Claim: excerpt(sentence, start), Match: []string{value}}
}

func amounts(sentence, key string) (found []contract.Item) {
	for _, t := range text.Tokens(sentence) {
		if t.Kind == text.Money {
			found = append(found, valueAt(sentence, key, t.Start, t.End, "amount"))
		}
	}
	return found
}

// values finds amounts, dates and ids. A date with the time to the second is a timestamp.
func values(sentence, key string) []contract.Item {
	found := amounts(sentence, key)
	for _, t := range text.Tokens(sentence) {
		if t.Kind == text.Date && !clock().MatchString(sentence[t.Start:]) {
			found = append(found, valueAt(sentence, key, t.Start, t.End, "date"))
		}
	}
	for _, at := range reference().FindAllStringIndex(sentence, -1) {
		covers := func(item contract.Item) bool { return strings.Contains(item.Match[0], sentence[at[0]:at[1]]) }
		if !slices.ContainsFunc(found, covers) {
			found = append(found, valueAt(sentence, key, at[0], at[1], "id"))
		}
	}
	return found
}

// prohibition has a rule only where the sentence has a term that a paraphrase would keep.
func prohibition(sentence, _ string) []contract.Item {
	at := forbids().FindStringSubmatchIndex(sentence)
	if at == nil || len(amounts(sentence, "")) > 0 { // "do not spend over $500" is its amount
		return nil
	}
	object := sentence[at[1]:] + " " + sentence[:at[0]]
	if at[2] >= 0 { // a command forbids only what follows it
		object = sentence[at[2]:at[3]]
	}
	item, about := contract.Item{Claim: excerpt(sentence, at[0])}, text.Topic(object)
	if terms := term().FindAllString(object, 2); len(terms) == 1 {
		item.Match, about = []string{strings.Trim(terms[0], "`")}, text.Topic(terms[0])
	}
	if len(about) == 0 || encourages().MatchString(object) {
		return nil
	}
	item.Name = "no_" + identifier(about[:min(2, len(about))]...)
	return []contract.Item{item}
}

// emptiness returns a pattern for a result that holds nothing, and the result's own name for its source.
func emptiness(text string) (pattern, label string) {
	const said = `|(came back|returned|was) (empty|nothing)|\bno (rows|results|data)`
	const longestNotice, longestSource = 200, 40 // bytes; anything longer has content of its own
	text = strings.TrimSpace(text)
	value := gjson.Parse(text)
	switch {
	case text == "[]":
		return `(?i)^\s*\[\]` + said, ""
	case len(text) < longestNotice && nothing().MatchString(text):
		return `(?i)` + regexp.QuoteMeta(strings.TrimLeft(nothing().FindString(text), `"' `)) + said, ""
	case !value.IsObject() || !gjson.Valid(text):
		return "", ""
	}
	filled := false
	value.ForEach(func(name, member gjson.Result) bool {
		inner, innerLabel := "", ""
		switch key := strings.ToLower(name.Str); {
		case strings.Contains(key, "error") || strings.Contains(key, "warning"):
		case member.IsArray() && len(member.Array()) == 0:
			inner = `(?i)` + regexp.QuoteMeta(name.Str) + `\W+\[\]` + said
		case member.IsArray():
			filled = true
		case key == "source" && len(member.Str) < longestSource:
			innerLabel = member.Str
		default: // a framework may wrap the result
			inner, innerLabel = emptiness(member.String())
		}
		pattern, label = cmp.Or(pattern, inner), cmp.Or(label, innerLabel)
		return true
	})
	if filled {
		return "", ""
	}
	return pattern, label
}
