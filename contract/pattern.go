package contract

import (
	"fmt"
	"regexp"
)

func compilePattern(expression string) (*regexp.Regexp, error) {
	pattern, err := regexp.Compile(expression)
	if err != nil {
		return nil, fmt.Errorf("%w; write RE2, which has no lookaround or backreferences, "+
			"and put \\ before a literal ( [ $ or *", err)
	}
	if pattern.MatchString("") {
		return nil, fmt.Errorf("`%s` matches empty text, so it would match every message; "+
			"require at least one character", expression)
	}
	return pattern, nil
}

func patternRule(pattern *regexp.Regexp) rule {
	return func(l *layer) []hit {
		var hits []hit
		for _, at := range pattern.FindAllStringIndex(l.Text, -1) {
			if !inCode(l, at[0], at[1]) {
				hits = append(hits, hit{start: at[0], end: at[1]})
			}
		}
		// Frameworks serialize JSON with spaces or without; a pattern should not have to know.
		for _, value := range l.Values {
			if compact, from := l.Compact(value); len(compact) < value.End-value.Start {
				for _, at := range pattern.FindAllStringIndex(compact, -1) {
					if at[1] > at[0] {
						hits = append(hits, hit{start: int(from[at[0]]), end: int(from[at[1]-1]) + 1})
					}
				}
			}
		}
		return hits
	}
}

// inCode reports whether a place lies unseen inside one escape, entity or colour code, as the 38 of &#38; does.
func inCode(l *layer, start, end int) bool {
	child := l.Within(start, end)
	return child != nil && start < end && child.Local(l.Raw(start)) == child.Local(l.Raw(end))
}
