package contract

import (
	"encoding/json"
	"slices"

	"github.com/fumbleprof/fumble/internal/memo"
	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// A hit is a place in a layer's text. With a doubt, it may or may not be the item.
type hit struct {
	start, end int
	doubt      string
}

type rule func(*text.Layer) []hit

// ruleSet is an item's rules, compiled.
type ruleSet struct {
	rules      []rule
	attachment string
	// Clients resend their history with every call, so each text is read once.
	seen *memo.Table[[]hit]
}

var compiled = memo.New[*ruleSet](256)

func compile(item Item) (*ruleSet, error) {
	key, _ := json.Marshal([]any{item.Match, item.Pattern, item.Path, string(item.Equals), item.Attachment})
	if set, ok := compiled.Get(string(key)); ok {
		return set, nil
	}
	set := &ruleSet{attachment: item.Attachment, seen: memo.New[[]hit](2048)}
	if len(item.Match) > 0 {
		set.rules = append(set.rules, matchRule(item.Match))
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
		set.rules = append(set.rules, pathRule(path, item.Equals))
	}
	compiled.Put(string(key), set)
	return set, nil
}

func (s *ruleSet) find(messages []traces.Message) Finding {
	f := Finding{Verdict: Missing, By: ByRule}
	for m, message := range messages {
		for p, part := range message.Parts {
			for _, h := range s.inPart(part) {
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

func (s *ruleSet) inPart(part traces.Part) []hit {
	if part.Kind == traces.Attachment && s.attachment != "" {
		if hits := attachmentHits(s.attachment, part); hits != nil {
			return hits
		}
	}
	if part.Text == "" || len(s.rules) == 0 {
		return nil
	}
	hits, ok := s.seen.Get(part.Text)
	if ok {
		return hits
	}
	for _, l := range text.Layers(part.Text) {
		for _, apply := range s.rules {
			for _, h := range apply(l) {
				hits = append(hits, hit{l.Raw(h.start), l.Raw(h.end), h.doubt})
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return a.start - b.start })
	hits = slices.Compact(hits)
	s.seen.Put(part.Text, hits)
	return hits
}
