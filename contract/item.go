// Package contract says what a receiver must know, and finds out whether a message holds it.
//
// An [Item] is one such thing. A [Judge] looks for it, and returns a [Finding]: a verdict, with the bytes that hold
// the item or the reason why none do. [Rules] applies an item's own `match`, `pattern`, `path` and `attachment` to
// every decoded layer of a message. It hands an item with no rule to another judge, by default [Offline].
// A [Detector] reads what an agent says next, for signs that it missed the item or made up a value.
//
// What can be read in two ways is [Undecided]. It is never guessed.
package contract

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/lazy"
)

// An Item is one thing that a receiver must know. It is present if any of its
// rules finds it. An item with no rule is read for its claim by a judge.
type Item struct {
	Name  string `json:"name"`
	Claim string `json:"claim,omitempty"`

	// Match lists phrases, found however case, spacing, numbers, money and dates are spelled.
	Match []string `json:"match,omitempty"`
	// Pattern is an RE2 expression.
	Pattern string `json:"pattern,omitempty"`
	// Path is a JSONPath whose value must not be empty, or must equal the JSON value in Equals.
	Path   string          `json:"path,omitempty"`
	Equals json.RawMessage `json:"equals,omitempty"`
	// Attachment is a media type such as image/png or image/*.
	Attachment string `json:"attachment,omitempty"`

	// Every is a kind of value, such as Money, or an RE2 expression. The item then stands for each such value in
	// what In names: the user's turns, or what the sender "held" or "sent". [Item.Each] gives one item for each Value.
	// Beside it, Match has the stand-ins of values that were redacted.
	Every string `json:"every,omitempty"`
	In    string `json:"in,omitempty"`
	Value string `json:"value,omitempty"`

	// Noticed is an RE2 expression for output that shows the item was missed.
	Noticed string `json:"noticed,omitempty"`
	// Assumed marks a claim that is unverified, and must arrive marked as such.
	Assumed bool `json:"assumed,omitempty"`
}

// HasRule reports whether the item is decided without a judge.
func (it Item) HasRule() bool {
	return len(it.Match) > 0 || it.Pattern != "" || it.Path != "" || it.Attachment != "" || it.Every != ""
}

// ID tells the item from all others in a trial, and one of its values from the rest.
func (it Item) ID() string { return it.Name + "\n" + it.Value }

// Words returns all the text by which the item is sought.
func (it Item) Words() string {
	return strings.Join(append([]string{it.Claim, it.Pattern, it.Value, string(it.Equals)}, it.Match...), "\n")
}

// ClaimOnly returns the item without its rules.
func (it Item) ClaimOnly() Item {
	return Item{Name: it.Name, Claim: it.Claim, Noticed: it.Noticed, Assumed: it.Assumed}
}

// A FieldError is a fault in one field of an item, named as in fumble.yaml.
type FieldError struct {
	Field string
	Err   error
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Err.Error() }

func (e *FieldError) Unwrap() error { return e.Err }

// Validate returns a *FieldError for the first rule that cannot work.
func (it Item) Validate() error {
	if it.Claim == "" && !it.HasRule() {
		return &FieldError{"claim", errors.New("say what the receiver must know, as a sentence")}
	}
	if err := it.validateEvery(); err != nil {
		return err
	}
	for _, phrase := range it.Match {
		if !hasWords(phrase) {
			err := fmt.Errorf("%q has no word or number to look for; use `pattern` for punctuation", phrase)
			return &FieldError{"match", err}
		}
	}
	for _, rule := range [][2]string{{"pattern", it.Pattern}, {"noticed", it.Noticed}} {
		if rule[1] == "" {
			continue
		}
		if _, err := compilePattern(rule[1]); err != nil {
			return &FieldError{rule[0], err}
		}
	}
	if it.Path != "" {
		if _, err := compilePath(it.Path); err != nil {
			return &FieldError{"path", err}
		}
	} else if it.Equals != nil {
		return &FieldError{"equals", errors.New("add a `path` that says which value to compare")}
	}
	if it.Attachment != "" && strings.Count(it.Attachment, "/") != 1 {
		return &FieldError{"attachment", errors.New("write a media type, such as image/png or image/*")}
	}
	return nil
}

func (it Item) validateEvery() error {
	others := it
	others.Every = ""
	switch {
	case it.Every == "" && it.In != "":
		return &FieldError{"in", errors.New("add an `every` that says which values to take from there")}
	case it.Every == "":
		return nil
	case others.HasRule():
		return &FieldError{"every", errors.New("it takes its values from each trial, so it cannot have another rule; make that an item of its own")}
	}
	if _, err := kindOf(it.Every); err != nil {
		return &FieldError{"every", err}
	}
	return nil
}

var placeholder = lazy.Regexp(`\{\{\s*([^{}]+?)\s*\}\}`)

// midnight is a day as spreadsheets, pandas and databases save it.
var midnight = lazy.Regexp(`^([\d/.-]{6,10})[T ](?:0?0:00(?::00(?:\.0+)?)?(?: ?Z|\+00:?(?:00)?| UTC)?|12:00(?::00)? AM)$`)

// Fill puts a case's values in place of each {{name}}. It also returns the names
// that have no value; with any of those, the item is not required in that case.
func (it Item) Fill(values map[string]string) (filled Item, empty []string) {
	fill := func(text string, escape func(string) string) string {
		if !strings.Contains(text, "{{") {
			return text
		}
		return placeholder().ReplaceAllStringFunc(text, func(found string) string {
			name := placeholder().FindStringSubmatch(found)[1]
			value := strings.TrimSpace(values[name])
			if value == "" && !slices.Contains(empty, name) {
				empty = append(empty, name)
			}
			return escape(value)
		})
	}
	asIs := func(s string) string { return s }
	inString := func(s string) string {
		quoted, _ := json.Marshal(s)
		return string(quoted[1 : len(quoted)-1])
	}
	asSaid := func(s string) string { return midnight().ReplaceAllString(s, "$1") }
	it.Claim, it.Path, it.Attachment = fill(it.Claim, asSaid), fill(it.Path, asIs), fill(it.Attachment, asIs)
	it.Pattern, it.Noticed = fill(it.Pattern, regexp.QuoteMeta), fill(it.Noticed, regexp.QuoteMeta)
	it.Every, it.Match = fill(it.Every, regexp.QuoteMeta), slices.Clone(it.Match)
	for i, phrase := range it.Match {
		it.Match[i] = fill(phrase, asSaid)
	}
	if it.Equals != nil {
		it.Equals = json.RawMessage(fill(string(it.Equals), inString))
	}
	return it, empty
}
