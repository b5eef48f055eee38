package english

import (
	"slices"
	"strings"
)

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
			known = known || like != unlike
			switch like {
			case alike:
				if m.hits == nil {
					m.hits = make([]set, len(part.terms))
				}
				m.alike, m.hits[i] = m.alike|bit, m.hits[i]|bit
			case related:
				m.related |= bit
			}
		}
		if known {
			continue
		}
		if got.isExtra() {
			m.extra++
		}
		m.rivalled |= c.rivalledBy(got)
	}
	m.related |= m.alike
	return m
}

// hit reports whether the clause's term i is alike to one of the claim's.
func (m *match) hit(i int) bool { return m.hits != nil && m.hits[i] != 0 }

// rivalledBy returns the claim's values in whose place the term could stand. "Unknown" stands in any.
func (c *claim) rivalledBy(got *term) (rivalled set) {
	if got.is(unknown) {
		return c.values
	}
	for w := range c.wanted {
		if c.values.has(w) && got.value != nil && c.wanted[w].value.rivals(got.value) {
			rivalled |= 1 << w
		}
	}
	return rivalled
}

// respaced matches "cron job" with "cronjob", either way round.
func (c *claim) respaced(w int, terms []term, i int) bool {
	splits := func(whole string, parts []term, at int) bool {
		joins := func(a, b *term) bool {
			rest, ok := strings.CutPrefix(whole, a.word)
			return ok && rest == b.word && len(a.word) > 1 && a.value == nil
		}
		return at > 0 && joins(&parts[at-1], &parts[at]) || at+1 < len(parts) && joins(&parts[at], &parts[at+1])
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
	r.near = r.own
	if r.own|r.rivalled == 0 {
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
			if added == 0 || m.head && r.used == nil { // a heading only helps a clause out
				continue
			}
			// A value outweighs any words, and extra words only break a tie.
			gain := r.weight(added) + 10*float64((added&r.values).size()) - 0.01*float64(m.extra)
			lightCounts := m.extra == 0 || r.denies() && m.has(not)
			if gain > most && (added&(r.heavy|r.values) != 0 || lightCounts) {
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
	startsWithName := len(r.names) > 0 && r.names[0].has(0)
	if startsWithName && (r.covered&r.heavy).size() > 1 && r.text.has(person) {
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
			last = i
			if first < 0 {
				first = i
			}
		}
	}
	return first, last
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

// neighbour returns the next term from i that is not plain, or -1.
func neighbour(terms []term, i, step int) int {
	for i += step; i >= 0 && i < len(terms); i += step {
		if !terms[i].is(plain) {
			return i
		}
	}
	return -1
}
