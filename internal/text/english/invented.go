package english

import (
	"context"
	"slices"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// Invented finds the values that the output states in place of the claim's. Each span covers one value alone.
func Invented(ctx context.Context, claim string, output []traces.Message) []traces.Span {
	claims := claimsOf(claim)
	inventionsIn := text.Memo(ctx, inventedKey{claim}, func(s string) (found []term) {
		for _, statement := range statementsOf(ctx, s) {
			for _, c := range claims {
				found = append(found, c.read(&statement).inventions()...)
			}
		}
		return found
	})
	var spans []traces.Span
	for m, message := range output {
		for p, part := range message.Parts {
			for _, t := range inventionsIn(part.Text) {
				spans = append(spans, traces.Span{Message: m, Part: p, Start: t.start, End: t.end})
			}
		}
	}
	return slices.Compact(spans)
}

type inventedKey struct{ claim string }

func (r *reading) inventions() []term {
	if r.text.question || r.near&r.heavy == 0 {
		return nil
	}
	var inherited set
	for _, m := range r.matches[len(r.text.clauses):] {
		inherited |= m.alike
	}
	if r.text.record {
		inherited |= r.covered
	}
	var found []term
	for _, m := range r.matches[:len(r.text.clauses)] {
		if m.has(condition | former) {
			continue
		}
		if m.rivalled != 0 && r.about(m, inherited) {
			for w, want := range r.wanted {
				if (m.rivalled &^ r.near).has(w) {
					found = append(found, m.nearest(func(t *term) bool { return t.value != nil && want.value.rivals(t.value) })...)
				}
			}
		}
		for _, name := range r.names {
			if r.lacksOnly(name, m, inherited) {
				found = append(found, m.nearest(r.isName)...)
			}
		}
	}
	return found
}

// lacksOnly reports whether the clause is all of a claim with no value, but for one name.
func (r *reading) lacksOnly(name set, m match, inherited set) bool {
	rest := r.heavy &^ name
	hasRest := rest != 0 && rest&^(m.alike|inherited) == 0 && m.extra <= fewExtra
	return hasRest && r.values == 0 && name&r.near == 0
}

// isName leaves out the statement's first word, which has a capital anyway.
func (r *reading) isName(t *term) bool {
	return t.capital && t.heavy() && t.start > r.text.clauses[0].terms[0].start
}

// about reports whether the clause is on the claim's topic.
// A synonym among other words is too little: "I spent $30 on disks".
func (r *reading) about(m match, inherited set) bool {
	share := r.share(m.alike | inherited)
	sameWord := slices.ContainsFunc(r.wanted, func(want term) bool {
		return want.heavy() && slices.ContainsFunc(m.terms, func(t term) bool { return t.stem == want.stem })
	})
	beyondChance := sameWord || m.extra == 0 || share >= enoughAlone
	return m.alike&r.heavy != 0 && share >= enoughWithValue && beyondChance
}

// nearest returns the wanted term that stands closest to the claim's words, if there is one.
func (m *match) nearest(wanted func(*term) bool) []term {
	var best []term
	var hits []int
	for i := range m.hits {
		if m.hit(i) {
			hits = append(hits, i)
		}
	}
	least := len(m.terms)
	for i := range m.hits {
		if m.hit(i) || !wanted(&m.terms[i]) {
			continue
		}
		next, _ := slices.BinarySearch(hits, i)
		for _, j := range hits[max(next-1, 0):min(next+1, len(hits))] {
			if distance := max(i-j, j-i); distance < least {
				best, least = m.terms[i:i+1], distance
			}
		}
	}
	return best
}
