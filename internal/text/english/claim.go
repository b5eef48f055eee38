package english

import (
	"context"
	"math/bits"
	"slices"
	"strings"
	"unicode"

	lru "github.com/hashicorp/golang-lru/v2"
)

// A set picks out terms of a claim, by their index.
type set uint64

const maxTerms = 64

func (s set) has(i int) bool { return s>>i&1 != 0 }

func (s set) size() int { return bits.OnesCount64(uint64(s)) }

// A claim is one sentence to look for.
type claim struct {
	statement
	source string
	// wanted holds the terms that say something, in order.
	wanted []term
	// topic is all but the values. The heavy terms are the topic less its light words.
	topic, heavy, values set
	// A rewording keeps the firm values, and some part of each name.
	firm set
	// rare values are unlikely to turn up by chance, even without their unit.
	rare  set
	names []set
	stance
}

// lightWeight is what a word such as "need" counts for, where a heavy word counts 1.
const lightWeight = 0.3

// newClaim returns nil if the sentence has nothing to look for, or too much.
func newClaim(s statement, titled bool) *claim {
	c := &claim{statement: s}
	var before *term
	for t := range s.terms {
		if !t.is(plain) || len(t.senses) > 0 {
			c.want(*t, before, titled)
		}
		before = t
	}
	if c.heavy == 0 {
		c.heavy = c.topic
	}
	if len(c.wanted) == 0 || len(c.wanted) > maxTerms {
		return nil
	}
	for _, part := range s.clauses {
		c.stance.add(part.terms)
	}
	return c
}

func (c *claim) want(t term, before *term, titled bool) {
	bit := set(1) << (len(c.wanted) % maxTerms)
	last := len(c.wanted) - 1
	follows := last >= 0 && before != nil && c.wanted[last].start == before.start && before.value == nil
	t.glued = t.glued && follows && t.value == nil
	// Any word has a capital at the start of a sentence, and a short one in capitals is often spelled out.
	t.capital = t.capital && !titled && before != nil && t.heavy() && len(t.word) > 3 || t.heavy() && strings.ContainsAny(t.word, digits)
	if c.wanted = append(c.wanted, t); t.value != nil {
		if c.values |= bit; t.value.firm() {
			c.firm |= bit
		}
		if t.value.rare() {
			c.rare |= bit
		}
		return
	}
	if c.topic |= bit; t.heavy() || t.glued {
		c.heavy |= bit
	}
	n := len(c.names) - 1
	switch {
	case !t.glued && !t.capital:
	case follows && n >= 0 && c.names[n].has(last):
		c.names[n] |= bit
	case follows && (t.glued || before.capital && before.heavy()):
		c.names = append(c.names, bit|bit>>1)
	default:
		c.names = append(c.names, bit)
	}
}

// recentClaims outlives a trial's cache, since every trial looks for the same few claims.
var recentClaims, _ = lru.New[string, []*claim](1024)

// claimsOf returns a claim's sentences, or nil if one of them cannot be read.
func claimsOf(text string) []*claim {
	claims, ok := recentClaims.Get(text)
	if !ok {
		claims = readClaims(text)
		recentClaims.Add(text, claims)
	}
	return claims
}

func readClaims(text string) []*claim {
	fields := strings.Fields(text)
	titled := len(fields) > 3 && !slices.ContainsFunc(fields, func(word string) bool { return len(word) > 4 && unicode.IsLower(rune(word[0])) }) &&
		!strings.Contains(text, " is ") && !strings.Contains(text, " the ")
	var claims []*claim
	for _, s := range statementsOf(context.Background(), text) {
		c := newClaim(s, titled)
		if c == nil {
			return nil
		}
		c.source, claims = text, append(claims, c)
	}
	return claims
}

func (c *claim) weight(s set) float64 {
	var sum float64
	for _, name := range c.names { // a name counts once, and is often shortened
		if s&name != 0 {
			sum, s = sum+1, s&^name
		}
	}
	return sum + float64((s & c.heavy).size()) + lightWeight*float64((s&c.topic&^c.heavy).size())
}

// share returns how much of the claim's topic s covers.
func (c *claim) share(s set) float64 {
	if c.topic == 0 {
		return 1
	}
	return c.weight(s) / c.weight(c.topic)
}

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
