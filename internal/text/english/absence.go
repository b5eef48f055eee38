package english

import (
	"fmt"
	"slices"
)

// A claim is gone if no more of its topic than this is left.
// The shares were set on the tuning half of the labelled rows.
const (
	leftWithoutNames   = 0.7  // in one statement, when all its names are gone
	leftBesideQuestion = 0.5  // in one statement, when another asks for it
	leftBesideName     = 0.26 // in one statement; and twice that in the whole text
)

// absence decides a claim that no statement supports. Finding few of a claim's words does not show that it
// is gone, since a rewording may share few. Values and names outlast rewording, so their absence does.
func (c *claim) absence(s survey, contradicted bool) Result {
	seen := s.anywhere | s.aside
	named := slices.ContainsFunc(c.names, func(name set) bool { return name&seen != 0 })
	unread := s.unread || c.foreign && !s.ownLanguage && seen != 0
	onlyAsked := s.questioned && s.closest <= leftBesideQuestion && s.closestAgreeing < enoughWithValue
	switch {
	case unread:
		return undecided("the text is in another language than the claim")
	case s.questioned && s.answered:
		return undecided("the text asks about it, and a yes or no may be the answer")
	case contradicted && s.closestAgreeing < enoughAlone:
		return Result{Verdict: Missing, Reason: "the text says the opposite", Denied: true}
	case s.brokenOff && s.closestAgreeing < enoughAlone:
		return missing("the text breaks off partway through it")
	case s.replaced&^s.anywhere != 0:
		return missing("the text gives another value than " + c.quote(s.replaced&^s.anywhere))
	case c.firm != 0 && c.firm&seen == 0 && !s.oddValue:
		return missing(c.quote(c.firm) + " is not there")
	case c.firm&seen != 0:
	case c.names != nil && !named && s.closest < leftWithoutNames:
		return missing(c.quote(c.names[0]) + " is not there")
	case c.firm == 0 && onlyAsked:
		return missing("the text only asks about it")
	case c.firm == 0 && c.unrelatedTo(s, named):
		return missing("nothing resembles it")
	case c.firm == 0 && c.names == nil && s.closest == 0:
		return undecided("the claim has no value or name, and a rewording may share none of its words")
	}
	return undecided("the text may say it in other words")
}

// unrelatedTo reports whether the text has too little of the claim's topic to be a rewording.
func (c *claim) unrelatedTo(s survey, named bool) bool {
	// The more words a claim has, the less likely that a rewording keeps none.
	short := c.names == nil && c.heavy.size() < 4
	// Any denial may be the claim's: "no red-eyes", for "no overnight flights".
	deniedOtherwise := c.denies() && s.denial && (short || !c.deniesByVerb())
	switch {
	case c.names == nil && (c.heavy.size() < 3 || deniedOtherwise):
		return false
	case s.closest == 0:
		return true
	case c.denies():
		byChance := s.closest < topical && s.closestAgreeing == 0 && c.everyday(s.anywhere)
		return byChance && !short && !named
	}
	return named && s.closest < leftBesideName && c.share(s.anywhere) < 2*leftBesideName
}

// everyday reports whether the terms are all common enough to be listed, and so to turn up by chance.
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
