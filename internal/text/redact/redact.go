// Package redact decides what may not be stored or leave the machine: credentials, and what a
// config's `redact` patterns match. It knows them however JSON, a URL, HTML or a terminal spells them.
package redact

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/environ"
	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/text"
)

// Mark stands where text was taken out. In a trial, a stand-in such as [redacted:qhwzkm] does.
const Mark = "[redacted]"

var standIn = lazy.Regexp(`\[redacted:[a-z]{6}\]`)

// StandIns returns the stand-ins in s.
func StandIns(s string) []string {
	if !Marked(s) {
		return nil
	}
	return standIn().FindAllString(s, -1)
}

// Marked reports whether s has a mark or a stand-in.
func Marked(s string) bool { return strings.Contains(s, strings.TrimSuffix(Mark, "]")) }

// A Redactor takes secrets out of text. It is safe for concurrent use, unless it is from ForTrial.
type Redactor struct {
	patterns []*regexp.Regexp
	// credentials has each one that is known, with the name of its variable if it has one.
	credentials map[string]string

	trial    int
	standIns map[string]string // by the secret, in lower case
}

// New returns a redactor for the patterns, and for the credentials among the variables.
func New(env environ.Environ, patterns ...*regexp.Regexp) Redactor {
	r := Redactor{patterns: patterns, credentials: map[string]string{}}
	for _, v := range env.All() {
		for _, credential := range InVariable(v) {
			r.credentials[credential] = cmp.Or(r.credentials[credential], v.Name)
		}
	}
	return r
}

// With returns a redactor that also knows these credentials.
func (r Redactor) With(credentials ...string) Redactor {
	known := map[string]string{}
	for _, c := range credentials {
		if !isPlain(c) {
			known[c] = ""
		}
	}
	maps.Copy(known, r.credentials)
	r.credentials = known
	return r
}

// ForTrial returns a redactor that gives each secret a stand-in of its own, so that it can be followed through the trial.
func (r Redactor) ForTrial(number int) Redactor {
	r.trial, r.standIns = number, map[string]string{}
	return r
}

// markFor makes a stand-in from the order in which secrets are met, so it holds nothing to turn back.
// It has letters only, since a pattern is likely to be for digits.
func (r Redactor) markFor(secret string) string {
	if r.standIns == nil {
		return Mark
	}
	secret = strings.ToLower(secret)
	if r.standIns[secret] == "" {
		letters := sha256.Sum256(fmt.Append(nil, r.trial, len(r.standIns)))
		for i := range letters {
			letters[i] = 'a' + letters[i]%26
		}
		r.standIns[secret] = fmt.Sprintf("[redacted:%.6s]", letters[:])
	}
	return r.standIns[secret]
}

// Text returns s with a mark in place of each secret.
func (r Redactor) Text(s string) string {
	found := r.find(s)
	if found == nil {
		return s
	}
	// Of two readings of one place, the shorter has more of its escapes undone.
	slices.SortStableFunc(found, func(a, b text.Match) int {
		return cmp.Or(a.Start-b.Start, b.End-a.End, len(a.Text)-len(b.Text))
	})
	var clean strings.Builder
	copied := 0
	for _, secret := range found {
		if secret.Start >= copied {
			clean.WriteString(s[copied:secret.Start] + r.markFor(secret.Text))
		}
		copied = max(copied, secret.End)
	}
	return clean.String() + s[copied:]
}

// cause says in a few words what makes the redactor change any of the texts.
func (r Redactor) cause(texts ...string) string {
	cause := "a `redact` pattern"
	for _, secret := range text.Search(strings.Join(texts, "\n"), r.plainCredentials) {
		if name := r.credentials[secret.Text]; name != "" {
			return "the secret in " + name + " (rename it if it is none)"
		}
		cause = "a credential"
	}
	return cause
}

// Credentials is Text without the patterns, for names and settings, which a broad pattern would ruin.
func (r Redactor) Credentials(s string) string {
	r.patterns = nil
	return r.Text(s)
}

// Mask stars out each secret, so that every position in s stays the same.
func (r Redactor) Mask(s string) string {
	masked := []byte(s)
	for _, at := range r.find(s) {
		copy(masked[at.Start:], strings.Repeat("*", at.End-at.Start))
	}
	return string(masked)
}

// find returns the places of the secrets in s. They may overlap.
func (r Redactor) find(s string) []text.Match {
	found := text.Search(s, r.plainCredentials)
	if len(r.patterns) == 0 {
		return found
	}
	// A pattern reads each JSON string by itself, so that ^ and $ mean the value's ends.
	for _, layer := range text.Layers(s) {
		for _, match := range text.Search(layer.Text, r.plainMatches) {
			match.Start, match.End = layer.Raw(match.Start), layer.Raw(match.End)
			found = append(found, match)
		}
	}
	return found
}

func (r Redactor) plainCredentials(s string) []text.Span {
	found := append(shaped(s), stated(s)...)
	for credential := range r.credentials {
		found = slices.AppendSeq(found, occurrences(s, credential))
	}
	return found
}

func occurrences(s, sought string) iter.Seq[text.Span] {
	return func(yield func(text.Span) bool) {
		for end := 0; ; {
			i := strings.Index(s[end:], sought)
			end += i + len(sought)
			if i < 0 || !yield(text.Span{Start: end - len(sought), End: end}) {
				return
			}
		}
	}
}

func (r Redactor) plainMatches(s string) (found []text.Span) {
	for _, pattern := range r.patterns {
		for _, at := range pattern.FindAllStringIndex(s, -1) {
			found = append(found, text.Span{Start: at[0], End: at[1]})
		}
	}
	return found
}
