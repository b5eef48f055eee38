package offline

import (
	"fmt"
	"slices"
)

// absence decides a claim that no statement supports. Finding no words of a claim does not show that it
// is gone, since a rewording may share none. Values and names outlast rewording, so their absence does.
func (c *claim) absence(s survey, contradicted bool) Result {
	seen := s.anywhere | s.aside
	named := slices.ContainsFunc(c.names, func(name set) bool { return name&seen != 0 })
	no := func(format string, args ...any) Result {
		return Result{Answer: No, Reason: fmt.Sprintf(format, args...)}
	}
	switch {
	case s.unread || c.foreign && !s.ownLanguage && seen != 0:
		return Result{Reason: "the text is in another language than the claim"}
	case contradicted && s.closestAgreeing < enoughAlone:
		return no("the text says the opposite")
	case s.brokenOff && s.closestAgreeing < enoughAlone:
		return no("the text breaks off partway through it")
	case s.replaced&c.firm&^s.anywhere != 0:
		return no("the text gives another value than %s", c.quote(s.replaced&c.firm&^s.anywhere))
	case c.firm != 0 && c.firm&seen == 0 && !s.oddValue:
		return no("%s is not there", c.quote(c.firm))
	case c.firm&seen != 0:
	case c.names != nil && !named && s.closest < 0.5:
		return no("%s is not there", c.quote(c.names[0]))
	case c.firm == 0 && s.closest < 0.45 && s.closestAgreeing < 0.3 && !(c.denies() && s.denial && seen&c.heavy != 0 && c.names == nil):
		return no("nothing resembles it")
	}
	return Result{Reason: "the text may say it in other words"}
}

// quote names the first of the terms.
func (c *claim) quote(terms set) string {
	for w, t := range c.wanted {
		if terms.has(w) {
			return fmt.Sprintf("%q", t.word)
		}
	}
	return ""
}
