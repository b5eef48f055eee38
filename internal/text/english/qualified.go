package english

import "slices"

// fewExtra is the most words of its own that a statement can have and still be on the claim's topic alone.
const fewExtra = 2

// qualified reports whether something keeps a statement that has the claim's words from asserting it.
func (r *reading) qualified() bool {
	notYetDone := r.claim.has(done) && !r.usedHas(done) // "a reset will be tried", for "a reset was tried"
	switch {
	case r.says(condition), r.values != 0 && r.saysFirst(former), r.followsCondition():
		return true
	case r.verbatim() && r.covered&r.values == r.values:
		return notYetDone && r.saysFirst(planned)
	case r.says(unknown), notYetDone && r.says(planned), r.embedded():
		return true
	}
	saysMuchElse := r.firm == 0 && r.heavy&^r.near != 0 && r.extra() > fewExtra // of which any word may replace the one that it lacks
	return saysMuchElse || r.substituted() || r.reversed() || r.turnedRound() || r.displaced() || r.scattered()
}

// followsCondition reports whether an earlier clause sets a condition: "If the port closes, it goes by air".
func (r *reading) followsCondition() bool {
	for i := range r.text.clauses {
		if m := &r.matches[i]; r.isUsed(m) || m.has(condition) {
			return m.has(condition) && !r.claim.has(condition) && !r.text.record
		}
	}
	return false
}

// embedded reports whether the claim's words stand inside another point: "They mull extending the run for spring".
func (r *reading) embedded() bool {
	return r.firm == 0 && slices.ContainsFunc(r.used, func(m *match) bool {
		first, last := m.bounds()
		isExtra := func(t term) bool { return t.isExtra() }
		return first > 0 && slices.ContainsFunc(m.terms[:first], isExtra) && slices.ContainsFunc(m.terms[last+1:], isExtra)
	})
}

// turnedRound reports whether the doer and the done-to may have changed places: three of the claim's
// words come in the opposite order, or else only one of the two sentences is passive.
func (r *reading) turnedRound() bool {
	isBy := func(t term) bool { return t.word == "by" }
	claimIsPassive := slices.ContainsFunc(r.claim.clauses, func(c clause) bool { return slices.ContainsFunc(c.terms, isBy) })
	return r.firm == 0 && !r.text.record && slices.ContainsFunc(r.used, func(m *match) bool {
		first, last := m.bounds()
		falls, before := 0, set(0)
		for _, hit := range m.hits {
			if hit &= r.topic; hit != 0 {
				if hit < before {
					falls++
				}
				before = hit
			}
		}
		voiceDiffers := first >= 0 && slices.ContainsFunc(m.terms[first:last], isBy) != claimIsPassive
		return (falls > 1) != voiceDiffers
	})
}

// scattered reports whether the claim's words come from several clauses that each make a point of their own:
// "Ann drives the car, and Bo the van", for "Bo drives the car".
func (r *reading) scattered() bool {
	points := 0
	for _, m := range r.used {
		if !m.head && !r.text.record && m.extra > 0 {
			points++
		}
	}
	return points > 1
}

func (r *reading) usedHas(cues cue) bool {
	return slices.ContainsFunc(r.used, func(m *match) bool { return m.has(cues) })
}

// saysFirst is says, for a cue that stands before the last of the claim's words.
func (r *reading) saysFirst(cues cue) bool {
	return !r.claim.has(cues) && slices.ContainsFunc(r.used, func(m *match) bool {
		first, last := m.bounds()
		return clause{terms: m.terms[max(first-cueReach, 0) : last+1]}.has(cues)
	})
}

// substituted reports whether another heavy word stands where one of the claim's should:
// "the staging budget" for "the production budget".
func (r *reading) substituted() bool {
	if r.extra() > fewExtra {
		return false
	}
	for _, m := range r.used {
		for i, hit := range m.hits {
			for w := range r.wanted {
				// In a claim with a value, what follows a word is a verb, for which there are many words.
				if (hit &^ r.values).has(w) && (r.replaces(m, i, w, -1) || r.firm == 0 && r.replaces(m, i, w, 1)) {
					return true
				}
			}
		}
	}
	return false
}

// replaces reports whether the word one step from the clause's term i stands for the one that step from the claim's w.
func (r *reading) replaces(m *match, i, w, step int) bool {
	if w+step < 0 || !(r.heavy &^ r.covered).has(w+step) {
		return false
	}
	j := neighbour(m.terms, i, step)
	stranger := j >= 0 && !m.hit(j) && m.terms[j].isExtra()
	return stranger && (j == i+step) == r.adjacent(w, w+step)
}

// adjacent reports whether no word stands between two of the claim's terms.
func (c *claim) adjacent(a, b int) bool {
	return c.wanted[max(a, b)].start-c.wanted[min(a, b)].end <= 1
}

// reversed reports whether two names, or two values of one dimension, have changed places in a clause.
func (r *reading) reversed() bool {
	groups := slices.Clone(r.names)
	for w := range r.wanted {
		if r.values.has(w) {
			groups = append(groups, 1<<w)
		}
	}
	kind := func(group set) dimension {
		for w, t := range r.wanted {
			if group.has(w) && t.value != nil {
				return t.value.dimension
			}
		}
		return ""
	}
	for _, m := range r.used {
		place := func(group set) int { return slices.IndexFunc(m.hits, func(hit set) bool { return hit&group != 0 }) }
		for i, a := range groups {
			for _, b := range groups[i+1:] {
				if kind(a) == kind(b) && place(b) >= 0 && place(a) > place(b) {
					return true
				}
			}
		}
	}
	return false
}

// displaced reports whether the claim's value is about something else here: its clause has a
// topic of its own, or the clause that has the claim's topic has another value.
func (r *reading) displaced() bool {
	if r.values == 0 || len(r.used) == 0 {
		return false
	}
	holder := r.used[0]
	label := &r.matches[0] // a row's first cell says what the row is about
	ownTopic := holder.related&r.topic == 0 && holder.extra > 1
	otherRow := r.text.row && r.heavy&^r.covered != 0 && label.extra > 0
	return ownTopic || otherRow || slices.ContainsFunc(r.matches, func(m match) bool {
		otherValue := !m.head && m.rivalled&^m.alike&holder.related != 0
		moreTopic := m.alike&r.heavy&^holder.alike != 0 && (!r.text.record || r.weight(m.alike) > r.weight(holder.alike))
		return otherValue && moreTopic
	})
}
