package contract

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// A hit is a place in a layer's text. With a doubt, it may or may not be the item.
type hit struct {
	start, end int
	doubt      string
}

type rule func(*layer) []hit

// A layer is one of a text's layers, with the tokens that every `match` rule shares.
type layer struct {
	*text.Layer
	// These are filled in when first needed.
	whole   atomic.Pointer[wording]
	indexed atomic.Pointer[text.Index]
}

func (l *layer) wording() *wording {
	if l.whole.Load() == nil {
		l.whole.Store(wordingOf(l.Text, text.Span{End: len(l.Text)}))
	}
	return l.whole.Load()
}

func (l *layer) index() *text.Index {
	if l.indexed.Load() == nil {
		l.indexed.Store(new(text.IndexOf(l.Text)))
	}
	return l.indexed.Load()
}

type layersKey struct{ text string }

func layersOf(ctx context.Context, s string) []*layer {
	return text.Cached(ctx, layersKey{s}, func() (all []*layer) {
		for _, l := range text.Layers(s) {
			all = append(all, &layer{Layer: l})
		}
		return all
	})
}

// ruleSet is an item's rules, compiled.
type ruleSet struct {
	rules []rule
	// attachment finds the item in a file's part, if it may be there.
	attachment func(traces.Part) []hit
	key        ruleKey
}

// A ruleKey spells out an item's rules.
type ruleKey string

// compiled outlives a trial's cache, since every trial applies the same few rules.
var compiled, _ = lru.New[ruleKey, *ruleSet](1024)

func compile(item Item) (*ruleSet, error) {
	key := ruleKey(strings.Join(append([]string{item.Pattern, item.Path, string(item.Equals), item.Attachment, item.Every, item.Value}, item.Match...), "\x00"))
	if set, ok := compiled.Get(key); ok {
		return set, nil
	}
	set := &ruleSet{key: key}
	switch {
	case item.Every != "" && item.Value == "":
		return nil, errors.New("an item with `every` needs the messages that its values are in")
	case item.Every == Attachments:
		set.attachment = func(part traces.Part) []hit { return sameFileHits(item.Value, part) }
	case item.Every != "":
		k, err := kindOf(item.Every)
		if err != nil {
			return nil, err
		}
		set.rules = append(set.rules, k.ruleFor(item.Value))
	case item.Attachment != "":
		set.attachment = func(part traces.Part) []hit { return attachmentHits(item.Attachment, part) }
	}
	for _, phrase := range item.Match {
		set.rules = append(set.rules, matchRule(phrase))
	}
	if item.Pattern != "" {
		pattern, err := compilePattern(item.Pattern)
		if err != nil {
			return nil, err
		}
		set.rules = append(set.rules, patternRule(pattern))
	}
	if item.Path != "" {
		path, err := compilePath(item.Path)
		if err != nil {
			return nil, err
		}
		set.rules = append(set.rules, pathRule(path, item.Path, item.Equals))
	}
	compiled.Add(key, set)
	return set, nil
}

func (s *ruleSet) find(ctx context.Context, messages []traces.Message) Finding {
	inText := text.Memo(ctx, s.key, func(t string) []hit { return s.inLayers(layersOf(ctx, t)) })
	f := Finding{Verdict: Missing, By: ByRule}
	for m, message := range messages {
		for p, part := range message.Parts {
			for _, h := range s.inPart(part, inText) {
				if h.doubt != "" {
					f.Verdict, f.Reason = Undecided, h.doubt
				} else {
					f.Spans = append(f.Spans, traces.Span{Message: m, Part: p, Start: h.start, End: h.end})
				}
			}
		}
	}
	if len(f.Spans) > 0 {
		f.Verdict, f.Reason = Present, ""
	}
	return f
}

func (s *ruleSet) inPart(part traces.Part, inText func(string) []hit) []hit {
	if part.Kind == traces.Attachment && s.attachment != nil {
		if hits := s.attachment(part); hits != nil {
			return hits
		}
	}
	if part.Text == "" || len(s.rules) == 0 {
		return nil
	}
	return inText(part.Text)
}

func (s *ruleSet) inLayers(layers []*layer) []hit {
	var hits []hit
	for _, l := range layers {
		for _, apply := range s.rules {
			for _, h := range apply(l) {
				hits = append(hits, hit{l.Raw(h.start), l.Raw(h.end), h.doubt})
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return a.start - b.start })
	return slices.Compact(hits)
}
