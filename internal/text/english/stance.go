package english

import "slices"

// A stance is what some clauses say of their topic: yes or no, at most or at least.
type stance struct {
	denials, bound int
}

func (s *stance) add(terms []term) {
	for _, t := range terms {
		if t.is(not) {
			s.denials++
		}
		// "Under the limit" and "over the limit" differ, so a comparison outranks a noun.
		if t.bound != 0 && (s.bound == 0 || t.is(below|above)) {
			s.bound = t.bound
		}
	}
}

func (s stance) denies() bool { return s.denials%2 == 1 }

func (s stance) agrees(other stance) bool {
	if s.bound == 0 || other.bound == 0 {
		return s.denies() == other.denies()
	}
	return (s.bound == other.bound) == (s.denies() == other.denies())
}

// stances returns what the used clauses say: tight leaves out denials that start a new point after the claim's words.
func (r *reading) stances() (tight, full stance) {
	for _, m := range r.used {
		tight.add(m.terms[:m.pointEnd()])
		full.add(m.terms)
	}
	return tight, full
}

// pointEnd returns where a denial after the claim's words starts a new point, as in "$40 with no tax".
func (m *match) pointEnd() int {
	_, last := m.bounds()
	end, topicFollows := len(m.terms), false
	for i := end - 2; i > last && last >= 0; i-- {
		t, next := &m.terms[i], &m.terms[i+1]
		topicFollows = topicFollows || next.value != nil || next.heavy() && !next.is(not)
		deniesNext := t.is(without) || t.word != "not" || next.value != nil // a bare "not" is the clause's verb's
		if t.is(not) && topicFollows && deniesNext {
			end = i
		}
	}
	return end
}

// bareDenial reports whether an unused clause says no and little else, as in `"status": "rejected"`.
func (r *reading) bareDenial() bool {
	for i := range r.matches {
		m := &r.matches[i]
		if r.isUsed(m) || !m.has(not) || slices.ContainsFunc(m.terms, isValue) {
			continue
		}
		overRecord := m.head && m.end == 0 && r.text.record // a key such as rejected_designs
		if m.extra == 0 || overRecord && m.extra == 1 && r.values == 0 {
			return true
		}
	}
	return false
}

func isValue(t term) bool { return t.value != nil }

func (r *reading) agrees() bool {
	tight, full := r.stances()
	if r.bareDenial() && (r.values == 0 || !r.text.record) {
		return r.denies()
	}
	return r.stance.agrees(tight) || r.denies() && r.stance.agrees(full)
}

// maxOppositeClauses is the most that a plain denial is spread over.
const maxOppositeClauses = 3

// opposite reports whether a statement that disagrees is plainly the claim denied, and not a turn of phrase.
func (r *reading) opposite() bool {
	tight, full := r.stances()
	sameWords := r.heavy&^r.covered == 0 && r.extra() == 0 && len(r.used) <= maxOppositeClauses
	turned := full.denies() != r.denies() || full.bound != r.bound
	// Two denials are too many to count on, unless one is the claim's own verb: "was not rejected".
	deniesVerb := full.denials == r.denials+1 && r.verbatim() && r.deniesByVerb()
	oneApart := full.denials+r.denials <= 1 || deniesVerb
	deniedElsewhere := r.denies() && full.denials == 0 && r.text.has(not)
	strayDenial := tight != full || deniedElsewhere || r.bareDenial()
	if strayDenial || r.says(condition|without|until) {
		return false
	}
	return sameWords && turned && oneApart
}
