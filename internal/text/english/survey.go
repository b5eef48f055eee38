package english

import "slices"

// A survey is what some text holds of one claim.
type survey struct {
	// events are the statements that support, contradict or revise it, in order.
	events []event
	// anywhere has the terms that turn up outside questions and denials.
	// aside has those that turn up with none of the topic.
	anywhere, aside set
	// exact has the values that turn up just as the claim has them.
	exact set
	// replaced has the values that a statement on the topic gives others for.
	replaced set
	// closest is the most of the topic that a statement covers.
	// closestAgreeing is the same among those as positive or negative as the claim.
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
	s.exact |= more.exact
	s.closest, s.closestAgreeing = max(s.closest, more.closest), max(s.closestAgreeing, more.closestAgreeing)
	s.supported, s.rivalled = max(s.supported, more.supported), max(s.rivalled, more.rivalled)
	s.denial, s.oddValue, s.brokenOff = s.denial || more.denial, s.oddValue || more.oddValue, s.brokenOff || more.brokenOff
	s.questioned, s.answered = s.questioned || more.questioned, s.answered || more.answered
	s.unread, s.ownLanguage = s.unread || more.unread, s.ownLanguage || more.ownLanguage
}

func (c *claim) survey(statements []statement) *survey {
	s := &survey{}
	var earlier set
	lastStated := -nearbyStatements - 1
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
		d := far
		if i == lastStated+1 && !r.text.listed && !statements[lastStated].listed { // the next point of a list is another point
			d = next
		} else if i <= lastStated+nearbyStatements {
			d = nearby
		}
		later := r.revision(r.matches[:len(r.text.clauses)], d)
		switch g {
		case supports:
			s.events, s.supported = append(s.events, event{g, r.evidence()}), max(s.supported, r.share(r.covered))
			lastStated, later = i, unrelated
			if !r.text.record {
				later = r.revision(r.rest(), next)
			}
		case contradicts:
			if later != unrelated {
				later = retracts
			}
			s.events = append(s.events, event{grade: g})
		case asked:
			s.brokenOff, later = s.brokenOff || r.brokenOff(), unrelated
			s.questioned = s.questioned || r.complete()
		default:
			s.note(r)
			if later == unrelated && r.restated() {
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
	otherTopic := r.firm != 0 && lacking != 0 && r.extra() > 0
	return otherTopic && !next.listed && r.read(next).covered&lacking != 0
}

// restated reports whether the statement is the claim with another value.
func (r *reading) restated() bool {
	return r.replacedValues() != 0 && r.share(r.covered) >= enoughWithPoint && !r.text.record
}

// replacedValues returns the firm values that the statement gives others for. One word is too little topic to tell.
func (r *reading) replacedValues() set {
	if r.heavy.size() <= 1 {
		return 0
	}
	return r.rivalled & r.firm &^ r.near
}

// note records a statement that does not settle the claim.
func (s *survey) note(r *reading) {
	for t := range r.text.terms {
		if t.is(not) && t.is(plain) && !r.text.record {
			s.denial = true
		}
	}
	if r.own|r.rivalled == 0 {
		return
	}
	s.exact |= r.covered & r.values
	if r.near&r.heavy != 0 {
		s.anywhere |= r.near
	} else {
		s.aside |= r.covered | r.own&r.rare
	}
	if rivalled := r.replacedValues(); rivalled != 0 && r.share(r.covered) >= enoughAlone {
		s.replaced, s.rivalled = s.replaced|rivalled, max(s.rivalled, r.share(r.covered))
	}
	if share := r.share(r.near); r.own&r.heavy != 0 {
		s.closest = max(s.closest, share)
		if !r.denies() || r.text.has(not) {
			s.closestAgreeing = max(s.closestAgreeing, share)
		}
	}
	topicWithoutValue := r.rivalled == 0 && r.near&r.values == 0 && r.share(r.covered) >= mostOfTopic
	if topicWithoutValue && slices.ContainsFunc(r.used, r.hasOddValue) {
		s.oddValue = true
	}
}

// hasOddValue reports whether the clause has a value that could be the claim's in terms that cannot be converted.
func (c *claim) hasOddValue(m *match) bool {
	timely := func(v *value) bool { return v != nil && (v.isTime() || v.dimension == duration) }
	for i, t := range m.terms {
		switch {
		case t.value == nil:
		case t.value.dimension == code, m.bareNumber(i):
			return true
		case slices.ContainsFunc(c.wanted, func(want term) bool {
			smallCount := want.value != nil && want.value.dimension == count && !want.value.rare()
			return smallCount || timely(want.value) && timely(t.value)
		}):
			return true
		}
	}
	return false
}
