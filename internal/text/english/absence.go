package english

import (
	"fmt"
	"slices"
)

// A claim is gone if no more of its topic than this is left. The shares were set on the tuning half of the labelled rows.
const (
	leftWithoutNames = 0.7  // in one statement, when all its names are gone
	leftBesideName   = 0.26 // in one statement; and twice that in the whole text
)

// Denied is the reason given for a claim that the text contradicts.
const Denied = "the text says the opposite"

// absence decides a claim that no statement supports. Finding few of a claim's words does not show that it
// is gone, since a rewording may share few. Values and names outlast rewording, so their absence does.
func (c *claim) absence(s survey, contradicted bool) Result {
	seen := s.anywhere | s.aside
	named := slices.ContainsFunc(c.names, func(name set) bool { return name&seen != 0 })
	no := func(format string, args ...any) Result {
		return Result{Answer: No, Reason: fmt.Sprintf(format, args...)}
	}
	switch {
	case s.unread || c.foreign && !s.ownLanguage && seen != 0:
		return Result{Reason: "the text is in another language than the claim"}
	case s.questioned && s.answered:
		return Result{Reason: "the text asks about it, and a yes or no may be the answer"}
	case contradicted && s.closestAgreeing < enoughAlone:
		return no(Denied)
	case s.brokenOff && s.closestAgreeing < enoughAlone:
		return no("the text breaks off partway through it")
	case s.replaced&^s.anywhere != 0:
		return no("the text gives another value than %s", c.quote(s.replaced&^s.anywhere))
	case c.firm != 0 && c.firm&seen == 0 && !s.oddValue:
		return no("%s is not there", c.quote(c.firm))
	case c.firm&seen != 0:
	case c.names != nil && !named && s.closest < leftWithoutNames:
		return no("%s is not there", c.quote(c.names[0]))
	case s.questioned && c.firm == 0 && s.closest <= 0.5 && s.closestAgreeing < enoughWithValue:
		return no("the text only asks about it")
	case c.firm == 0 && c.unrelatedTo(s, named):
		return no("nothing resembles it")
	case c.firm == 0 && c.names == nil && s.closest == 0:
		return Result{Reason: "the claim has no value or name, and a rewording may share none of its words"}
	}
	return Result{Reason: "the text may say it in other words"}
}

// unrelatedTo reports whether the text has too little of the claim's topic to be a rewording.
func (c *claim) unrelatedTo(s survey, named bool) bool {
	// The more words a claim has, the less likely that a rewording keeps none.
	short := c.names == nil && c.heavy.size() < 4
	switch {
	case c.names == nil && (c.heavy.size() < 3 || c.denies() && s.denial && (short || !c.deniesByVerb())): // "No red-eyes", for "no overnight flights"
		return false
	case c.denies():
		return s.closest == 0 || !short && !named && s.closest < topical && s.closestAgreeing == 0 && c.everyday(s.anywhere)
	}
	return s.closest == 0 || named && s.closest < leftBesideName && c.share(s.anywhere) < 2*leftBesideName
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
