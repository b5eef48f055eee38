package english

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/text"
)

//go:embed hedges.txt
var hedgesFile string

var (
	hedgeWords = text.ReadLists(hedgesFile)
	filler     = hedgeWords.Set("filler")
	// plural is the end of a subject such as "limits", and not of "class", "basis" or "status".
	plural = lazy.Regexp(`[^siu]s\s*$`)

	hedgePhrase = sync.OnceValue(func() *regexp.Regexp {
		list := func(name string) string { return text.AnyOf(hedgeWords[name]) }
		phrases := "(" + list("be") + ")|(" + list("will") + ")|" + list("hedge")
		for _, name := range []string{"BELIEVE", "BETWEEN", "CHECKED"} {
			phrases = strings.ReplaceAll(phrases, name, list(name))
		}
		return regexp.MustCompile(`(?i)\b(?:` + phrases + `)\b`)
	})
)

// hedgesIn returns the hedges in a span of s, each with the plain words that can stand for it.
func hedgesIn(s string, span text.Span, place Place) []Hedge {
	const context = 8 // bytes before a hedge that are enough to tell its subject
	var hedges []Hedge
	// In a key such as assumed_limit, the underscore parts words.
	for _, at := range hedgePhrase().FindAllStringSubmatchIndex(strings.ReplaceAll(span.Of(s), "_", " "), -1) {
		h := Hedge{Span: text.Span{Start: span.Start + at[0], End: span.Start + at[1]}, Place: place}
		phrase, before := h.Of(s), s[max(span.Start, h.Start-context):h.Start]
		switch be, will := at[2] >= 0, at[4] >= 0; {
		case phrase == "May", phrase == "may" && strings.HasSuffix(strings.ToLower(before), "you "):
			continue // the month, or leave to act
		case be && plural().MatchString(before), phrase == "seem":
			h.Plain = "are"
		case be, phrase == "seems":
			h.Plain = "is"
		case will:
			h.Plain = "will"
		}
		hedges = append(hedges, h)
	}
	return hedges
}

// onlyHedges reports whether a span of s is about nothing but its hedges, and so must be about its neighbour.
func onlyHedges(s string, span text.Span) bool {
	var hedges []text.Span
	for _, h := range hedgesIn(s, span, Aside) {
		hedges = append(hedges, h.Span)
	}
	hasTopic := func(rest text.Span) bool {
		return slices.ContainsFunc(text.Tokens(rest.Of(s)), func(t text.Token) bool {
			return t.Kind != text.Symbol && !text.Common(t.Text) && !filler[t.Text]
		})
	}
	return hedges != nil && !slices.ContainsFunc(span.Without(hedges), hasTopic)
}
