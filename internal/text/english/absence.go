package english

import (
	"fmt"
	"slices"
)

// A claim is gone if no more of its topic than this is left.
// The shares were set on the tuning half of the labelled rows.
const (
	leftWithoutNames   = 0.7 // in one statement, when all its names are gone
	leftBesideQuestion = 0.5 // in one statement, when another asks for it
)

// absence decides a claim that no statement supports. Finding few of a claim's words does not show that it
// is gone, since a rewording may share few. Values and names outlast rewording, so their absence does.
func (c *claim) absence(s survey, contradicted bool) Result {
	seen := s.anywhere | s.aside
	named := slices.ContainsFunc(c.names, func(name set) bool { return name&seen != 0 })
	isForeign := s.unread || c.foreign && !s.ownLanguage && seen != 0
	onlyAsked := s.questioned && s.closest <= leftBesideQuestion && s.closestAgreeing < enoughWithValue
	// An everyday word of a denied claim, with no denial beside it, is chance.
	traceless := s.closest == 0 || s.closestAgreeing == 0 && s.closest < topical && c.everyday(s.anywhere)
	switch {
	case isForeign:
		return unreadable("the text is in another language than the claim")
	case s.questioned && s.answered:
		return undecided("the text asks about it, and a yes or no may be the answer")
	case contradicted && s.closestAgreeing < enoughAlone:
		return Result{Verdict: Missing, Reason: "the text says the opposite", Denied: true}
	case s.brokenOff && s.closestAgreeing < enoughAlone:
		return missing("the text breaks off partway through it")
	case s.replaced&^s.anywhere&^s.exact != 0:
		return missing("the text gives another value than " + c.quote(s.replaced&^s.anywhere))
	case c.firm != 0 && c.firm&seen == 0 && !s.oddValue:
		return missing(c.quote(c.firm) + " is not there")
	case c.firm&seen != 0:
	case c.names != nil && !named && s.closest < leftWithoutNames:
		return missing(c.quote(c.names[0]) + " is not there")
	case c.firm == 0 && onlyAsked:
		return missing("the text only asks about it")
	case c.firm == 0 && traceless && c.wouldLeaveATrace(s):
		return missing("nothing resembles it")
	case c.firm == 0 && c.names == nil && s.closest == 0:
		return undecided("the claim has no value or name, and a rewording may share none of its words")
	}
	return undecided("the text may say it in other words")
}

// wouldLeaveATrace reports whether any rewording would keep some word of the claim. The more it has, the likelier that is.
// Any denial may be the claim's, though: "no red-eyes", for "no overnight flights".
func (c *claim) wouldLeaveATrace(s survey) bool {
	const enoughWords = 3
	deniedOtherwise := c.denies() && s.denial && !c.deniesByVerb()
	return c.names != nil || c.heavy.size() >= enoughWords && !deniedOtherwise
}

// everyday reports whether the terms are all common enough to be listed.
func (c *claim) everyday(terms set) bool {
	for w, t := range c.wanted {
		if (terms & c.heavy).has(w) && len(t.senses) == 0 {
			return false
		}
	}
	return true
}

// deniesByVerb reports whether the claim's denial is in a word such as "rejected", whose rewordings are listed.
func (c *claim) deniesByVerb() bool {
	return slices.ContainsFunc(c.wanted, func(t term) bool { return t.is(not) && !t.is(plain) })
}

// quote names the first of the terms, as the claim writes it.
func (c *claim) quote(terms set) string {
	start, end := len(c.source), 0
	for w, t := range c.wanted {
		if terms.has(w) && (end == 0 || terms.has(w-1)) {
			start, end = min(start, t.start), t.end
		} else if end > 0 {
			break
		}
	}
	return fmt.Sprintf("%q", c.source[start:max(start, end)])
}
