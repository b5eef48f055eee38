package contract

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// The kinds of value that Item.Every knows by name.
const (
	Money       = "money"
	Date        = "date"
	URL         = "url"
	Path        = "path"
	Attachments = "attachment"
)

// A kind says where a layer has values, and how one is known again.
type kind struct {
	noun   string
	values func(*layer) []text.Span
	rule   func(value string) rule
}

var kinds = map[string]kind{
	Money:       {"amount", tokensOf(text.Money), matchRule},
	Date:        {"date", tokensOf(text.Date), matchRule},
	URL:         {"URL", func(l *layer) []text.Span { return text.URLs(l.Text) }, urlRule},
	Path:        {"path", func(l *layer) []text.Span { return text.Paths(l.Text) }, filePathRule},
	Attachments: {noun: "attachment"},
}

func tokensOf(wanted text.Kind) func(*layer) []text.Span {
	return func(l *layer) (found []text.Span) {
		for _, t := range l.wording().tokens {
			if t.Kind == wanted && !isCode(l.Text, t) {
				found = append(found, text.Span{Start: t.Start, End: t.End})
			}
		}
		return found
	}
}

var (
	endOfName = lazy.Regexp(`[A-Za-z][-_]?$`)
	argument  = lazy.Regexp(`^\$\d$`)
)

// isCode reports whether a token is a part of a name, as in Bar$2 and model-2025-05-14, or the $1 of a line of code.
func isCode(s string, t text.Token) bool {
	if endOfName().MatchString(s[max(0, t.Start-2):t.Start]) {
		return true
	}
	if !argument().MatchString(s[t.Start:t.End]) {
		return false
	}
	line, _, _ := strings.Cut(s[strings.LastIndexByte(s[:t.Start], '\n')+1:], "\n")
	return strings.ContainsAny(line, "{}=|`") || strings.Contains(line, "$0 ")
}

var plainWord = lazy.Regexp(`^[\pL ]+$`)

// kindOf returns the kind of that name, or that of an expression's matches.
func kindOf(every string) (kind, error) {
	if k, ok := kinds[every]; ok {
		return k, nil
	}
	if plainWord().MatchString(every) {
		return kind{}, errors.New("write money, date, url, path, attachment, or an expression such as 'ORD-\\d+'; a fixed phrase goes in `match`")
	}
	pattern, err := compilePattern(every)
	return kind{values: func(l *layer) []text.Span { return matchesOf(pattern, l.Text) }, rule: codeRule}, err
}

// ruleFor also takes a value wherever it would be found again letter for letter, so that text which is passed on whole loses none.
func (k kind) ruleFor(value string) rule {
	respelled := k.rule(value)
	return func(l *layer) []hit {
		hits := respelled(l)
		if slices.ContainsFunc(hits, func(h hit) bool { return h.doubt == "" }) || !strings.Contains(l.Text, value) {
			return hits
		}
		for _, at := range k.values(l) {
			if strings.TrimSpace(at.Of(l.Text)) == value {
				hits = append(hits, hit{start: at.Start, end: at.End})
			}
		}
		return hits
	}
}

func matchesOf(pattern *regexp.Regexp, s string) (found []text.Span) {
	for _, at := range pattern.FindAllStringIndex(s, -1) {
		found = append(found, text.Span{Start: at[0], End: at[1]})
	}
	return found
}

// Each returns an item for each distinct value that an item with Every finds in the messages, and any other item as it is.
func (it Item) Each(ctx context.Context, source []traces.Message) (all []Item) {
	if it.Every == "" || it.Value != "" {
		return []Item{it}
	}
	type key struct{ every string }
	k := text.Cached(ctx, key{it.Every}, func() kind {
		k, _ := kindOf(it.Every) // Validate has refused an error
		return k
	})
	type textKey key
	valuesIn := text.Memo(ctx, textKey{it.Every}, func(s string) []value { return k.valuesIn(layersOf(ctx, s)) })
	seen := map[string]bool{}
	add := func(v value) {
		if !seen[v.key] {
			all, seen[v.key] = append(all, it.of(v, k)), true
		}
	}
	for _, m := range source {
		for _, p := range m.Parts {
			switch {
			case it.Every == Attachments && p.Kind == traces.Attachment:
				id := cmp.Or(p.Digest, p.Media)
				add(value{text: id, key: id, sentence: "A file (" + p.Media + ") is attached"})
			case it.Every != Attachments && p.Text != "":
				for _, v := range valuesIn(p.Text) {
					add(v)
				}
			}
			for _, phrase := range it.Match {
				if strings.Contains(p.Text, phrase) {
					add(value{text: phrase, key: phrase})
				}
			}
		}
	}
	return all
}

// A value has one key however it is spelled.
type value struct{ text, key, sentence string }

// of narrows the item to one value. Its claim is what a notice of its absence would be about.
func (it Item) of(v value, k kind) Item {
	switch {
	case it.Claim != "":
		it.Claim = strings.TrimSuffix(it.Claim, ".") + ": " + v.text
	case v.sentence != "":
		it.Claim = v.sentence
	default:
		it.Claim = "The " + cmp.Or(k.noun, strings.ReplaceAll(it.Name, "_", " ")) + " is " + v.text
	}
	it.Value, it.Match = v.text, nil
	return it
}

func (k kind) valuesIn(layers []*layer) (all []value) {
	for _, l := range layers {
		places := slices.DeleteFunc(k.values(l), func(at text.Span) bool { return !isReadIn(l, at) })
		if len(places) == 0 {
			continue
		}
		sentences := text.Sentences(l.Text)
		for _, at := range places {
			spelled := strings.TrimSpace(at.Of(l.Text))
			v := value{text: spelled, key: keyOf(spelled)}
			for len(sentences) > 0 && sentences[0].End < at.End {
				sentences = sentences[1:]
			}
			if len(sentences) > 0 && isClaimFor(sentences[0], at) {
				v.sentence = sentences[0].Of(l.Text)
			}
			if spelled != "" {
				all = append(all, v)
			}
		}
	}
	return all
}

// isReadIn leaves a value to the innermost layer that has it. Outside JSON, a Windows path only looks as if it had escapes.
func isReadIn(l *layer, at text.Span) bool {
	inner, spelled := l.Within(at.Start, at.End), at.Of(l.Text)
	if onDrive := strings.Index(spelled, `:\`) == 1; !onDrive {
		return inner == nil
	}
	wasPlain := l.Node == nil && l.Parent != nil && strings.Contains(l.Parent.Text, spelled)
	return !wasPlain && (inner == nil || inner.Node == nil)
}

// isClaimFor reports whether a sentence says something of the value, and not much else.
func isClaimFor(sentence, value text.Span) bool {
	const fewestMore, mostMore = 8, 120 // bytes
	more := sentence.End - sentence.Start - (value.End - value.Start)
	return sentence.Holds(value) && more >= fewestMore && more <= mostMore
}

func keyOf(spelled string) string {
	if tokens := text.Tokens(spelled); len(tokens) == 1 && isCompound(tokens[0]) {
		return tokens[0].Text + strings.Replace(tokens[0].Currency, "USD", "$", 1)
	}
	return spelled
}
