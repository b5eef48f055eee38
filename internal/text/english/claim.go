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

// want adds a term to those that are looked for. With titled, capitals tell nothing.
func (c *claim) want(t term, before *term, titled bool) {
	bit := set(1) << (len(c.wanted) % maxTerms)
	last := len(c.wanted) - 1
	afterWord := before != nil && before.value == nil
	follows := afterWord && last >= 0 && c.wanted[last].start == before.start
	t.glued = t.glued && follows && t.value == nil
	// Any word has a capital at the start of a sentence, and a short one in capitals is often spelled out.
	telling := !titled && before != nil && len(t.word) > 3
	t.capital = t.heavy() && (t.capital && telling || strings.ContainsAny(t.word, digits))
	c.wanted = append(c.wanted, t)
	if t.value != nil {
		c.values |= bit
		if t.value.firm() {
			c.firm |= bit
		}
		if t.value.rare() {
			c.rare |= bit
		}
		return
	}
	c.topic |= bit
	if t.heavy() || t.glued {
		c.heavy |= bit
	}
	n := len(c.names) - 1
	afterName := follows && before.capital && before.heavy()
	switch {
	case !t.glued && !t.capital:
	case follows && n >= 0 && c.names[n].has(last):
		c.names[n] |= bit
	case t.glued || afterName:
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

// inTitleCase reports whether a claim is written like a heading, with a capital on every long word.
func inTitleCase(text string) bool {
	words := strings.Fields(text)
	inSentence := func(word string) bool {
		return len(word) > 4 && unicode.IsLower(rune(word[0])) || word == "is" || word == "the"
	}
	return len(words) > 3 && !slices.ContainsFunc(words, inSentence)
}

func readClaims(text string) []*claim {
	titled := inTitleCase(text)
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
