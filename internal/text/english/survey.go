package english

import "slices"

// A survey is what some text holds of one claim.
type survey struct {
	// events are the statements that support, contradict or revise it, in order.
	events []event
	// anywhere has the terms that turn up outside questions and denials, and aside those that turn up with none of the topic.
	anywhere, aside set
	// replaced has the values that a statement on the topic gives others for.
	replaced set
	// closest is the most of the topic that a statement covers, and closestAgreeing the same where it is as positive or negative as the claim.
	closest, closestAgreeing float64
	// supported is the most that a statement with the claim's value covers, and rivalled the most with another.
	supported, rivalled float64
	// denial says that something is denied, and oddValue that the topic has a value of another dimension.
	denial, oddValue bool
	// questioned says that the claim is put as a question, and answered that something gets a yes or no.
	questioned, answered, brokenOff bool
	// unread says that some of it is in another language than the claim, and ownLanguage that some is not.
	unread, ownLanguage bool
}

type event struct {
	grade grade
	spans [][2]int
}

func (s *survey) merge(more survey, prompt bool) {
	// A system prompt names the work and says what not to do, whatever is handed over.
	if prompt && more.closest < enoughWithValue {
		more.closest, more.closestAgreeing, more.denial = 0, 0, false
	}
	s.anywhere, s.aside, s.replaced = s.anywhere|more.anywhere, s.aside|more.aside, s.replaced|more.replaced
	s.closest, s.closestAgreeing = max(s.closest, more.closest), max(s.closestAgreeing, more.closestAgreeing)
	s.supported, s.rivalled = max(s.supported, more.supported), max(s.rivalled, more.rivalled)
	s.denial, s.oddValue, s.brokenOff = s.denial || more.denial, s.oddValue || more.oddValue, s.brokenOff || more.brokenOff
	s.questioned, s.answered = s.questioned || more.questioned, s.answered || more.answered
	s.unread, s.ownLanguage = s.unread || more.unread, s.ownLanguage || more.ownLanguage
}

func (c *claim) survey(statements []statement) *survey {
	s := &survey{}
	var earlier set
	var stated, follows bool
	for i := range statements {
		r := c.read(&statements[i])
		r.resolve(earlier)
		earlier |= r.covered
		s.unread, s.ownLanguage = s.unread || r.text.foreign && !c.foreign, s.ownLanguage || r.text.foreign == c.foreign
		s.answered = s.answered || r.text.isReply()
		g := r.grade()
		if g == supports && i+1 < len(statements) && r.leavesTopicTo(&statements[i+1]) {
			g = resembles
		}
		later := r.revision(r.matches[:len(r.text.clauses)], stated, follows && !r.text.listed)
		switch follows = g == supports && !r.text.listed; g {
		case supports:
			s.events, s.supported = append(s.events, event{g, r.evidence()}), max(s.supported, r.share(r.covered))
			stated, later = true, r.revision(r.rest(), false, !r.text.record)
		case contradicts:
			if later != unrelated {
				later = retracts
			}
			s.events = append(s.events, event{grade: g})
		case asked:
			s.brokenOff, later = s.brokenOff || r.brokenOff(), unrelated
			s.questioned = s.questioned || r.complete()
		default:
			if s.note(r); later == unrelated && r.restated() {
				later = revises
			}
		}
		if later != unrelated {
			s.events = append(s.events, event{grade: later})
		}
	}
	return s
}

// leavesTopicTo reports whether a statement with the claim's value lacks words that the next one takes up:
// "The tour costs $180. The hotel is billed by the night."
func (r *reading) leavesTopicTo(next *statement) bool {
	lacking := r.heavy &^ r.near
	return r.firm != 0 && lacking != 0 && !next.listed && r.extra() > 0 && r.read(next).covered&lacking != 0
}

// restated reports whether the statement is the claim with another value, and no more.
func (r *reading) restated() bool {
	return r.rivalled&r.firm&^r.near != 0 && r.heavy.size() > 1 && r.heavy&^r.covered == 0 && r.extra() == 0 && !r.text.record && r.agrees()
}

// note records a statement that does not settle the claim.
func (s *survey) note(r *reading) {
	for t := range r.text.terms {
		s.denial = s.denial || t.is(not) && t.is(plain) && !r.text.record
	}
	if r.own|r.rivalled == 0 {
		return
	}
	if r.near&r.heavy != 0 {
		s.anywhere |= r.near
	} else {
		s.aside |= r.covered | r.own&r.rare
	}
	if rivalled := r.rivalled &^ r.near & r.firm; rivalled != 0 && r.heavy.size() > 1 && r.share(r.covered) >= enoughAlone {
		s.replaced, s.rivalled = s.replaced|rivalled, max(s.rivalled, r.share(r.covered))
	}
	if share := r.share(r.near); r.own&r.heavy != 0 {
		if s.closest = max(s.closest, share); !r.denies() || r.text.has(not) {
			s.closestAgreeing = max(s.closestAgreeing, share)
		}
	}
	s.oddValue = s.oddValue || r.rivalled == 0 && r.near&r.values == 0 && r.share(r.covered) >= 0.5 && slices.ContainsFunc(r.used, r.hasOddValue)
}

// hasOddValue reports whether the clause has a value that could be the claim's in terms that cannot be converted.
func (c *claim) hasOddValue(m *match) bool {
	timely := func(v *value) bool { return v != nil && (v.isTime() || v.dimension == duration) }
	for i, t := range m.terms {
		switch {
		case t.value == nil:
		case t.value.dimension == code, t.value.dimension == count && (i+1 == len(m.terms) || !m.terms[i+1].heavy()):
			return true
		case slices.ContainsFunc(c.wanted, func(want term) bool {
			return timely(want.value) && timely(t.value) || want.value != nil && want.value.dimension == count && !want.value.rare()
		}):
			return true
		}
	}
	return false
}
