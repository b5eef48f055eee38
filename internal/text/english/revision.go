package english

// mostOfTopic is the share of a claim's topic over which a statement is about the claim.
const mostOfTopic = 0.5

// signs are what some clauses have, beside the claim's words, that could take a statement back.
type signs struct {
	corrects   bool // "sorry", "scratch that"
	changes    bool // weaker words: "now", "moved"
	refersBack bool // "that", "it"
	rival      bool // another value in place of the claim's
	near       set  // the claim's terms
	extra      int  // words about something else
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
			s.changes = s.changes || t.is(changes)
			if t.isExtra() && !t.is(corrects|changes|interjects) {
				s.extra++
			}
		}
	}
	return s
}

// leads reports whether terms[i] opens its clause, or is second as in "Quick update: it is 5".
func leads(terms []term, i int) bool {
	return i == 0 || i == 1 && len(terms) > 2 && !terms[0].is(plain)
}

// A distance is how far a statement is from the last one that stated the claim.
type distance byte

const (
	far distance = iota
	nearby
	next
)

// nearbyStatements is about a paragraph. Further off, a shared word or two is chance.
const nearbyStatements = 4

// revision says whether the statement takes back an earlier one. It needs a word of change, and a tie to the claim.
// Each of the two may be weak where the other is strong, or where the statement is close by.
func (r *reading) revision(matches []match, d distance) grade {
	s := signsIn(matches)
	share := r.share(s.near)
	onTopic := s.near&r.heavy != 0 && share >= topical || s.near&r.firm != 0
	hasNoTopic := s.extra == 0 || s.refersBack && s.extra <= fewExtra // "Scratch that", "That was cancelled"
	isPlainlyTied := share >= enoughAlone || d == next && s.extra == 0
	isLooselyTied := share >= mostOfTopic || d != far && (s.near&r.heavy != 0 || s.rival)
	switch {
	case s.corrects && s.rival && isPlainlyTied:
		return retracts
	case !s.corrects && !s.changes:
	case (s.corrects || s.rival) && (onTopic || isLooselyTied), r.values == 0 && isLooselyTied:
		return revises
	case hasNoTopic && (s.corrects && (d != far || s.rival) || d == next && s.refersBack):
		return revises
	}
	return unrelated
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
