package english

import "slices"

// mostOfTopic is the share of a claim's topic over which a statement is about the claim.
const mostOfTopic = 0.5

// signs are what some clauses have, beside the claim's words, that could take a statement back.
type signs struct {
	corrects   bool // "sorry", "scratch that"
	changes    int  // how many weaker words there are: "now", "moved"
	refersBack bool // "that", "it"
	rival      bool // another value in place of the claim's
	near       set  // the claim's terms
}

func signsIn(matches []match) (s signs) {
	for i, m := range matches {
		s.rival, s.near = s.rival || m.rivalled != 0, s.near|m.alike
		for j, t := range m.terms {
			if m.hit(j) {
				continue
			}
			s.corrects = s.corrects || t.is(corrects) || t.is(interjects) && i == 0 && leads(m.terms, j)
			s.refersBack = s.refersBack || t.is(refers)
			if t.is(changes) {
				s.changes++
			}
		}
	}
	return s
}

// leads reports whether terms[i] opens its clause, or is second as in "Quick update: it is 5".
func leads(terms []term, i int) bool {
	return i == 0 || i == 1 && len(terms) > 2 && !terms[0].is(plain)
}

// revision says whether the statement takes back an earlier one. With stated, the
// same text has stated the claim, and with follows, right before this.
func (r *reading) revision(matches []match, stated, follows bool) grade {
	s := signsIn(matches)
	onTopic := s.near&r.heavy != 0 && r.share(s.near) >= topical
	linked := onTopic || s.near&r.firm != 0
	aboutClaim := r.share(s.near) > mostOfTopic
	changed, correctsClaim := s.changes > 0, s.corrects && aboutClaim
	switch {
	case s.corrects && s.rival && (linked || follows):
		return retracts
	case r.text.listed && !follows && !correctsClaim: // the next point of a list is another point
		return unrelated
	case (linked || follows) && (s.corrects || changed && s.rival): // "The budget moved to $50."
		return revises
	case follows && s.rival && matches[0].terms[0].is(refers): // "That is $50."
		return revises
	case s.changes > 1 && follows, stated && s.corrects && s.rival:
		return revises
	case r.values == 0 && (s.changes > 1 && linked || changed && aboutClaim): // no value can show the change
		return revises
	case s.refersBack && (follows || stated && s.rival): // "That was cancelled."
		if changed && slices.ContainsFunc(matches, changesSomething) {
			return revises
		}
	}
	return unrelated
}

func changesSomething(m match) bool {
	return slices.ContainsFunc(m.terms, func(t term) bool { return t.is(changes) && (t.heavy() || t.is(not)) })
}

// rest returns the statement's clauses after those that are used.
func (r *reading) rest() []match {
	own := r.matches[:len(r.text.clauses)]
	from := 0
	for i := range own {
		if r.isUsed(&own[i]) {
			from = i + 1
		}
	}
	return own[from:]
}
