package english

import (
	"math/bits"
	"slices"
)

// A grade is what one statement does for a claim.
type grade byte

const (
	unrelated grade = iota
	asked           // it only asks about the claim, or breaks off in it
	resembles       // it may be the claim in other words
	supports
	contradicts
	revises  // it may take back an earlier statement of the claim
	retracts // it does
)

// The shares of a claim's topic that a statement must cover. They were set on the tuning half of the labelled rows.
const (
	enoughWithValue = 0.45
	enoughAlone     = 0.78
	enoughWithPoint = 0.7 // with its last heavy word
	enoughWithNames = 0.6 // with its names, and its denial or its last heavy word
	topical         = 0.3
)

func (r *reading) grade() grade {
	switch {
	case r.own == 0:
		return unrelated
	case r.text.question && !r.question && !r.statedBeforeAsking(), r.says(asks), r.brokenOff():
		return asked
	case !r.complete():
	case !r.agrees():
		if r.opposite() {
			return contradicts
		}
	case !r.qualified():
		return supports
	}
	return resembles
}

// statedBeforeAsking reports whether a question only follows the claim: "The budget is $4,200, so can you start?"
func (r *reading) statedBeforeAsking() bool {
	last := &r.matches[len(r.text.clauses)-1]
	return r.verbatim() && !r.isUsed(last) && len(last.terms) > 2 && !slices.ContainsFunc(r.used, func(m *match) bool { return !m.head && isInverted(m.clause) })
}

func isInverted(c clause) bool {
	return slices.Contains([]string{"is", "are", "was", "were", "do", "does", "did", "has", "have", "can", "could", "should", "must", "will", "would"}, c.terms[0].word)
}

// brokenOff reports whether the text ends partway through the claim's own words.
func (r *reading) brokenOff() bool {
	if !r.text.open || r.covered&(r.heavy|r.values) == r.heavy|r.values {
		return false
	}
	got, want := slices.Collect(r.text.terms), slices.Collect(r.claim.terms)
	for n := min(len(got), len(want)); n >= 3; n-- {
		tail := got[len(got)-n:]
		last, wanted := tail[n-1].word, want[n-1].word
		if slices.EqualFunc(tail[:n-1], want[:n-1], func(a, b *term) bool { return a.word == b.word }) && len(last) <= len(wanted) && wanted[:len(last)] == last {
			return true
		}
	}
	return false
}

// complete reports whether the statement has the claim's values and names, and enough of its topic.
func (r *reading) complete() bool {
	share := r.share(r.covered)
	for _, name := range r.names {
		if name&r.covered == 0 {
			return false
		}
	}
	switch lacking := r.values &^ r.covered; {
	case r.foreign || r.text.foreign: // its denials are not known
		return r.verbatim()
	case lacking&^r.usedValues() != 0:
		return false
	case lacking != 0: // a number without its unit
		return share >= enoughAlone && r.bareNumbers(lacking)
	case r.firm != 0:
		akin := r.share(r.used[0].related)
		return share >= enoughWithValue || r.extra() <= 2 && (r.covered&r.heavy != 0 && share >= topical || r.rare != 0 && akin >= enoughWithValue)
	}
	// With no value, the last heavy word is most often the point: "contact her by email".
	last := max(bits.Len64(uint64(r.heavy))-1, 0)
	point := r.covered.has(last) || r.names != nil && r.names[len(r.names)-1].has(last)
	return share >= enoughAlone || r.heavy&^r.covered == 0 && r.heavy.size() > 1 ||
		point && share >= enoughWithPoint || r.names != nil && (r.denies() && share >= enoughWithNames || point && len(r.used) == 1 && share > enoughWithNames)
}

// bareNumbers reports whether each of the values is there as a number that no word follows.
func (r *reading) bareNumbers(values set) bool {
	for _, m := range r.used {
		for i, t := range m.terms {
			for w, want := range r.wanted {
				if values.has(w) && t.value != nil && t.value.dimension == count && t.value.readings == nil && !want.value.isTime() && want.likeness(&t) == related &&
					(i+1 == len(m.terms) || !m.terms[i+1].heavy()) {
					values &^= 1 << w
				}
			}
		}
	}
	return values == 0
}

// opposite reports whether a statement that disagrees is plainly the claim denied, and not a turn of phrase.
func (r *reading) opposite() bool {
	tight, full := r.stances()
	oneApart := full.denials+r.denials <= 1 || full.denials == r.denials+1 && r.verbatim() && r.deniesByVerb()
	elsewhere := r.denies() && full.denials == 0 && r.text.has(not)
	return r.heavy&^r.covered == 0 && tight == full && oneApart && !elsewhere && r.extra() == 0 && !r.says(condition|without|until) &&
		(full.denies() != r.denies() || full.bound != r.bound) && !r.bareDenial() && len(r.used) <= 3
}

// qualified reports whether something keeps a statement that has the claim's words from asserting it.
func (r *reading) qualified() bool {
	if r.says(condition) || r.values != 0 && r.saysFirst(former) {
		return true
	} else if r.verbatim() && r.covered&r.values == r.values {
		return r.claim.has(done) && r.plannedWithin()
	}
	return r.says(unknown) || r.claim.has(done) && r.says(planned) && !r.usedHas(done) ||
		r.extra() <= 2 && r.substituted() || r.reversed() || r.displaced()
}

func (r *reading) usedHas(cues cue) bool {
	return slices.ContainsFunc(r.used, func(m *match) bool { return m.has(cues) })
}

// saysFirst is says, for a cue that stands before the last of the claim's words.
func (r *reading) saysFirst(cues cue) bool {
	return !r.claim.has(cues) && slices.ContainsFunc(r.used, func(m *match) bool {
		first, last := m.bounds()
		return clause{terms: m.terms[max(first-3, 0) : last+1]}.has(cues)
	})
}

// plannedWithin tells "a reset will be tried" from "a reset was tried".
func (r *reading) plannedWithin() bool {
	return !r.usedHas(done) && r.saysFirst(planned)
}

// revision says whether the statement takes back an earlier one. With stated, the
// same text has stated the claim, and with follows, right before this.
func (r *reading) revision(matches []match, stated, follows bool) grade {
	var strong, refersBack bool
	var weak int
	var rivalled, near set
	for i, m := range matches {
		rivalled, near = rivalled|m.rivalled, near|m.alike
		for j, t := range m.terms {
			if m.hits != nil && m.hits[j] != 0 {
				continue
			}
			strong = strong || t.is(corrects) || t.is(interjects) && i == 0 && j <= 1 && (j == 0 || len(m.terms) > 2 && !m.terms[0].is(plain))
			refersBack = refersBack || t.is(refers)
			if t.is(changes) {
				weak++
			}
		}
	}
	linked := near&r.heavy != 0 && r.share(near) >= topical || near&r.firm != 0
	switch rival := rivalled != 0; {
	case strong && rival && (linked || follows):
		return retracts
	case r.text.listed && !follows && !(strong && r.share(near) > 0.5): // the next point of a list is another point
	case strong && (linked || follows), weak > 0 && rival && (linked || follows), rival && follows && len(matches) > 0 && matches[0].terms[0].is(refers),
		weak > 1 && (follows || linked && r.values == 0), weak > 0 && r.values == 0 && r.share(near) > 0.5,
		strong && rival && stated, weak > 0 && (follows || stated && rival) && refersBack && slices.ContainsFunc(matches, changesSomething):
		return revises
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

// evidence returns the stretches of the original text that state the claim.
func (r *reading) evidence() [][2]int {
	var spans [][2]int
	for i := range r.text.clauses {
		m := &r.matches[i]
		if !r.isUsed(m) {
			continue
		}
		first, last := m.bounds()
		switch {
		case r.text.record:
			// The other members say what the value is about, and may be other items' too.
			hasValue := slices.ContainsFunc(m.terms, func(t term) bool { return t.value != nil && t.value.number != 0 })
			if m.related&r.values != 0 || r.values == 0 && (!hasValue || m == r.used[0]) {
				spans = append(spans, [2]int{m.start, m.end})
			}
			continue
		case first < 0 || m.related&r.values&^m.alike != 0:
			first, last = 0, len(m.terms)-1
		}
		for j := first - 1; j >= max(first-3, 0); j-- {
			if m.terms[j].is(not) {
				first = j
				break
			}
		}
		if spans == nil {
			spans = [][2]int{{m.terms[first].start}}
		}
		spans[0][1] = m.terms[last].end
	}
	return spans
}
