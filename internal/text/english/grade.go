package english

import (
	"math/bits"
	"slices"
	"strings"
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
	asksMore := !r.isUsed(last) && len(last.terms) > 2 // and is no tag such as "right?"
	inverted := slices.ContainsFunc(r.used, func(m *match) bool { return !m.head && isInverted(m.clause) })
	return r.verbatim() && asksMore && !inverted
}

// minBrokenOff is the fewest words that show a text to have been starting the claim.
const minBrokenOff = 3

// brokenOff reports whether the text ends partway through the claim's own words.
func (r *reading) brokenOff() bool {
	if !r.text.open || r.covered&(r.heavy|r.values) == r.heavy|r.values {
		return false
	}
	got, want := slices.Collect(r.text.terms), slices.Collect(r.claim.terms)
	for n := min(len(got), len(want)); n >= minBrokenOff; n-- {
		tail := got[len(got)-n:]
		sameStart := slices.EqualFunc(tail[:n-1], want[:n-1], func(a, b *term) bool { return a.word == b.word })
		if sameStart && strings.HasPrefix(want[n-1].word, tail[n-1].word) {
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
		// Less will do if little else is said: a heavy word, or related ones beside a value that is no coincidence.
		onTopic := r.covered&r.heavy != 0 && share >= topical
		nearTopic := r.rare != 0 && r.share(r.used[0].related) >= enoughWithValue
		return share >= enoughWithValue || r.extra() <= fewExtra && (onTopic || nearTopic)
	}
	return r.enoughWords(share)
}

// enoughWords is complete for a claim with no firm value.
func (r *reading) enoughWords(share float64) bool {
	// With no value, the last heavy word is most often the point: "contact her by email".
	last := max(bits.Len64(uint64(r.heavy))-1, 0)
	point := r.covered.has(last) || r.names != nil && r.names[len(r.names)-1].has(last)
	allHeavy := r.heavy&^r.covered == 0 && r.heavy.size() > 1
	switch {
	case share >= enoughAlone, allHeavy, point && share >= enoughWithPoint:
		return true
	case r.names == nil:
		return false
	case r.denies():
		return share >= enoughWithNames
	}
	return point && len(r.used) == 1 && share > enoughWithNames
}

// bareNumbers reports whether each of the values is there as a number that no word follows.
func (r *reading) bareNumbers(values set) bool {
	for _, m := range r.used {
		for i, t := range m.terms {
			if !m.bareNumber(i) {
				continue
			}
			for w, want := range r.wanted {
				if values.has(w) && !want.value.isTime() && want.value.compare(t.value) == related {
					values &^= 1 << w
				}
			}
		}
	}
	return values == 0
}

// bareNumber reports whether term i is a number with no unit, and no word after it that could be one.
func (m *match) bareNumber(i int) bool {
	wordFollows := i+1 < len(m.terms) && m.terms[i+1].heavy()
	return m.terms[i].value != nil && m.terms[i].value.dimension == count && !wordFollows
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
			holdsPoint := r.values == 0 && (!hasValue || m == r.used[0])
			if m.related&r.values != 0 || holdsPoint {
				spans = append(spans, [2]int{m.start, m.end})
			}
			continue
		case first < 0 || m.related&r.values&^m.alike != 0:
			first, last = 0, len(m.terms)-1
		}
		for j := first - 1; j >= max(first-cueReach, 0); j-- {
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
