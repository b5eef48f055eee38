// Package redact decides what may not be stored or leave the machine: credentials, and what a
// config's `redact` patterns match. It knows them however JSON, a URL, HTML or a terminal spells them.
package redact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// Mark stands where text was taken out.
const Mark = "[redacted]"

// A Redactor takes secrets out of text. It is safe for concurrent use.
type Redactor struct {
	patterns    []*regexp.Regexp
	credentials []string
}

// New returns a redactor for the patterns, and for the credentials in the environment.
func New(patterns ...*regexp.Regexp) Redactor {
	return Redactor{patterns: patterns}.With(inEnvironment()...)
}

// With returns a redactor that also knows these credentials.
func (r Redactor) With(credentials ...string) Redactor {
	known := slices.Clone(r.credentials)
	for _, c := range credentials {
		if !isPlaceholder(c) {
			known = append(known, c)
		}
	}
	slices.Sort(known)
	r.credentials = slices.Compact(known)
	return r
}

// Text returns s with a mark in place of each secret.
func (r Redactor) Text(s string) string {
	var edits []traces.Edit
	for _, at := range r.find(s) {
		edits = append(edits, traces.Edit{Span: traces.Span{Start: at.Start, End: at.End}, Text: Mark})
	}
	if edits == nil {
		return s
	}
	return traces.Apply([]traces.Message{traces.Say("", s)}, edits)[0].Text()
}

// Credentials is Text without the patterns, for names and settings, which a broad pattern would ruin.
func (r Redactor) Credentials(s string) string { return Redactor{credentials: r.credentials}.Text(s) }

// Mask stars out each secret, so that every position in s stays the same.
func (r Redactor) Mask(s string) string {
	masked := []byte(s)
	for _, at := range r.find(s) {
		copy(masked[at.Start:], strings.Repeat("*", at.End-at.Start))
	}
	return string(masked)
}

// find returns the places of the secrets in s. They may overlap.
func (r Redactor) find(s string) (found []text.Span) {
	if len(r.credentials) > 0 {
		found = text.Search(s, r.plainCredentials)
	}
	if len(r.patterns) == 0 {
		return found
	}
	// A pattern reads each JSON string by itself, so that ^ and $ mean the value's ends.
	for _, layer := range text.Layers(s) {
		for _, at := range text.Search(layer.Text, r.plainMatches) {
			found = append(found, text.Span{Start: layer.Raw(at.Start), End: layer.Raw(at.End)})
		}
	}
	return found
}

func (r Redactor) plainCredentials(s string) (found []text.Span) {
	for _, credential := range r.credentials {
		for end := 0; ; {
			i := strings.Index(s[end:], credential)
			if i < 0 {
				break
			}
			end += i + len(credential)
			found = append(found, text.Span{Start: end - len(credential), End: end})
		}
	}
	return found
}

func (r Redactor) plainMatches(s string) (found []text.Span) {
	for _, pattern := range r.patterns {
		for _, at := range pattern.FindAllStringIndex(s, -1) {
			found = append(found, text.Span{Start: at[0], End: at[1]})
		}
	}
	return found
}
