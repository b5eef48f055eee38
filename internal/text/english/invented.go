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
		for w, want := range r.wanted {
			if (m.rivalled &^ r.near).has(w) && r.about(m, inherited) {
				found = append(found, m.nearest(func(t *term) bool { return t.value != nil && want.value.rivals(t.value) })...)
			}
		}
		for _, name := range r.names {
			if rest := r.heavy &^ name; r.values == 0 && name&r.near == 0 && rest != 0 && rest&^(m.alike|inherited) == 0 && m.extra <= 2 {
				found = append(found, m.nearest(func(t *term) bool { return t.capital && t.heavy() && t.start > r.text.clauses[0].terms[0].start })...)
			}
		}
	}
	return found
}

// about reports whether the clause is on the claim's topic. A synonym among other words is too little: "I spent $30 on disks".
func (r *reading) about(m match, inherited set) bool {
	share := r.share(m.alike | inherited)
	sameWord := slices.ContainsFunc(r.wanted, func(want term) bool {
		return want.heavy() && slices.ContainsFunc(m.terms, func(t term) bool { return t.stem == want.stem })
	})
	return m.alike&r.heavy != 0 && share >= enoughWithValue && (sameWord || m.extra == 0 || share >= enoughAlone)
}

// nearest returns the wanted term that stands closest to the claim's words, if there is one.
func (m *match) nearest(wanted func(*term) bool) []term {
	var best []term
	least := len(m.terms)
	for i, hit := range m.hits {
		if hit != 0 || !wanted(&m.terms[i]) {
			continue
		}
		for j, other := range m.hits {
			if distance := max(i-j, j-i); other != 0 && distance < least {
				best, least = m.terms[i:i+1], distance
			}
		}
	}
	return best
}
