package english

import "slices"

// A match is how one clause lines up with a claim.
type match struct {
	clause
	head bool
	// alike and related are the claim's terms that it has, or may have. Rivalled are the values that it has others for.
	alike, related, rivalled set
	// hits says, for each of its own terms, which of the claim's it is alike to.
	hits []set
	// extra counts its heavy words that have nothing to do with the claim.
	extra int
}

func (c *claim) match(part clause, head bool) match {
	m := match{clause: part, head: head}
	for i := range part.terms {
		got, known := &part.terms[i], false
		for w := range c.wanted {
			want, bit := &c.wanted[w], set(1)<<w
			like := want.likeness(got)
			if like != alike && c.respaced(w, part.terms, i) {
				like = alike
			} else if like != unlike && !c.joined(w, part.terms, i) {
				like = unlike
			}
			switch known = known || like != unlike; like {
			case alike:
				if m.hits == nil {
					m.hits = make([]set, len(part.terms))
				}
				m.alike, m.hits[i] = m.alike|bit, m.hits[i]|bit
			case related:
				m.related |= bit
			}
		}
		if !known && got.isExtra() {
			m.extra++
		}
		for w := range c.wanted {
			if want := c.wanted[w].value; want != nil && !known && (got.value != nil && want.rivals(got.value) || got.is(unknown)) {
				m.rivalled |= 1 << w
			}
		}
	}
	m.related |= m.alike
	return m
}

// respaced matches "cron job" with "cronjob", either way round.
func (c *claim) respaced(w int, terms []term, i int) bool {
	splits := func(whole string, parts []term, at int) bool {
		joins := func(a, b int) bool {
			return a >= 0 && b < len(parts) && len(parts[a].word)+len(parts[b].word) == len(whole) &&
				len(parts[a].word) > 1 && parts[a].value == nil && parts[a].word+parts[b].word == whole
		}
		return joins(at-1, at) || joins(at, at+1)
	}
	return splits(c.wanted[w].word, terms, i) || splits(terms[i].word, c.wanted, w)
}

// joined reports whether terms[i] can stand for a part of a name such as vendor_prices: another part must be beside it.
func (c *claim) joined(w int, terms []term, i int) bool {
	var partners []int
	if c.wanted[w].glued {
		partners = append(partners, w-1)
	}
	if w+1 < len(c.wanted) && c.wanted[w+1].glued {
		partners = append(partners, w+1)
	}
	for _, p := range partners {
		for _, step := range []int{-1, 1} {
			if j := neighbour(terms, i, step); j >= 0 && c.wanted[p].likeness(&terms[j]) == alike {
				return true
			}
		}
	}
	return partners == nil
}

// A reading is how one statement lines up with a claim.
type reading struct {
	*claim
	text    *statement
	matches []match // the statement's clauses, then its heads
	// own is what the statement may have by itself, and near that with its heads.
	own, near, rivalled set
	// used are the fewest clauses that cover what it has of the claim, which is covered.
	used    []*match
	covered set
}

func (c *claim) read(s *statement) *reading {
	r := &reading{claim: c, text: s, matches: make([]match, 0, len(s.clauses)+len(s.heads))}
	for _, part := range s.clauses {
		m := c.match(part, false)
		r.matches, r.own, r.rivalled = append(r.matches, m), r.own|m.related, r.rivalled|m.rivalled
	}
	if r.near = r.own; r.own|r.rivalled == 0 {
		return r
	}
	for _, part := range s.heads {
		m := c.match(part, true)
		r.matches, r.near = append(r.matches, m), r.near|m.related
	}
	r.choose()
	return r
}

// choose takes the clause that adds most, until none adds a value or a heavy word.
func (r *reading) choose() {
	for {
		var best *match
		var most float64
		for i := range r.matches {
			m := &r.matches[i]
			added := m.alike &^ r.covered
			if !m.head {
				added |= m.related & r.values &^ r.covered &^ r.usedValues()
			}
			gain := r.weight(added) + 10*float64((added&r.values).size()) - 0.01*float64(m.extra)
			counts := added&(r.heavy|r.values) != 0 || added != 0 && (m.extra == 0 || r.denies() && m.has(not))
			if counts && gain > most && (!m.head || r.used != nil) {
				best, most = m, gain
			}
		}
		if best == nil {
			return
		}
		r.used, r.covered = append(r.used, best), r.covered|best.alike
	}
}

// resolve lets "she" or "they" stand for the name that the claim starts with, if the text has given it earlier.
func (r *reading) resolve(earlier set) {
	if len(r.names) > 0 && r.names[0].has(0) && r.names[0]&earlier != 0 && (r.covered&r.heavy).size() > 1 && r.text.has(person) {
		r.covered |= r.names[0] & earlier
	}
}

func (r *reading) usedValues() (s set) {
	for _, m := range r.used {
		s |= m.related & r.values
	}
	return s
}

func (r *reading) isUsed(m *match) bool { return slices.Contains(r.used, m) }

// extra counts the heavy words of the used clauses that the claim lacks.
func (r *reading) extra() (n int) {
	for _, m := range r.used {
		n += m.extra
	}
	return n
}

// says reports whether a used clause has the cue and the claim does not.
func (r *reading) says(cues cue) bool {
	return !r.claim.has(cues) && slices.ContainsFunc(r.used, func(m *match) bool { return m.has(cues) })
}

// bounds returns the first and last of a clause's terms that are alike to the claim's, or -1.
func (m *match) bounds() (first, last int) {
	first, last = -1, -1
	for i, hit := range m.hits {
		if hit != 0 {
			if last = i; first < 0 {
				first = i
			}
		}
	}
	return first, last
}

// stances returns what the used clauses say: tight leaves out denials that start a new point after the claim's words.
func (r *reading) stances() (tight, full stance) {
	for _, m := range r.used {
		_, last := m.bounds()
		end := len(m.terms)
		for i := end - 2; i > last && last >= 0; i-- {
			if m.terms[i].is(not) && slices.ContainsFunc(m.terms[i+1:], func(t term) bool { return t.value != nil || t.heavy() && !t.is(not) }) &&
				(m.terms[i].is(without) || m.terms[i].word != "not" || m.terms[i+1].value != nil) {
				end = i
			}
		}
		tight.add(m.terms[:end])
		full.add(m.terms)
	}
	return tight, full
}

// bareDenial reports whether an unused clause says no and little else, as in `"status": "rejected"`.
func (r *reading) bareDenial() bool {
	for i := range r.matches {
		m := &r.matches[i]
		if !r.isUsed(m) && m.has(not) && (m.extra == 0 || m.head && m.extra == 1 && m.end == 0 && r.values == 0 && r.text.record) &&
			!slices.ContainsFunc(m.terms, func(t term) bool { return t.value != nil }) {
			return true
		}
	}
	return false
}

func (r *reading) agrees() bool {
	tight, full := r.stances()
	if r.bareDenial() && (r.values == 0 || !r.text.record) {
		return r.denies()
	}
	return r.stance.agrees(tight) || r.denies() && r.stance.agrees(full)
}

// verbatim reports whether the statement has the claim's own words in a row.
func (r *reading) verbatim() bool {
	next := 0
	for t := range r.text.terms {
		same := func(want *term) bool { return t.word == want.word || t.value != nil && want.likeness(t) == alike }
		switch {
		case t.is(plain) && len(t.senses) == 0:
		case same(&r.wanted[next]):
			if next++; next == len(r.wanted) {
				return true
			}
		case same(&r.wanted[0]):
			next = 1
		default:
			next = 0
		}
	}
	return false
}

// substituted reports whether another heavy word stands where one of the claim's should:
// "the staging budget" for "the production budget".
func (r *reading) substituted() bool {
	steps := []int{-1, 1}
	if r.firm != 0 { // what follows is then a verb, for which there are many words
		steps = steps[:1]
	}
	for _, m := range r.used {
		for i, hit := range m.hits {
			for w := range r.wanted {
				for _, step := range steps {
					if !hit.has(w) || r.values.has(w) || w+step < 0 || !(r.heavy &^ r.covered).has(w+step) {
						continue
					}
					if j := neighbour(m.terms, i, step); j >= 0 && m.hits[j] == 0 && m.terms[j].isExtra() && (j == i+step) == r.adjacent(w, w+step) {
						return true
					}
				}
			}
		}
	}
	return false
}

// neighbour returns the next term from i that is not plain, or -1.
func neighbour(terms []term, i, step int) int {
	for i += step; i >= 0 && i < len(terms); i += step {
		if !terms[i].is(plain) {
			return i
		}
	}
	return -1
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
	if holder.related&r.topic == 0 && holder.extra > 1 || r.text.row && r.heavy&^r.covered != 0 && label.extra > 0 {
		return true
	}
	return slices.ContainsFunc(r.matches, func(m match) bool {
		return !m.head && m.rivalled&^m.alike&holder.related != 0 && m.alike&r.heavy&^holder.alike != 0 && (!r.text.record || r.weight(m.alike) > r.weight(holder.alike))
	})
}
