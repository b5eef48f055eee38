// Package offline reads English for a claim without a model: whether a text states it, asks for it,
// or gives it another value. It compares words and values clause by clause, and abstains where that is not enough.
package offline

import (
	"slices"

	"github.com/fumbleprof/fumble/internal/memo"
	"github.com/fumbleprof/fumble/traces"
)

// An Answer is yes, no or neither.
type Answer byte

// The answers.
const (
	Unsure Answer = iota
	Yes
	No
)

// A Result is an answer with its evidence, or else its reason.
type Result struct {
	Answer Answer
	Spans  []traces.Span
	Reason string
}

// A finder is one sentence of a claim, and what it found in recent texts: clients resend their history with every call.
type finder struct {
	*claim
	seen *memo.Table[*survey]
}

var finders = memo.New[[]finder](256)

func findersFor(text string) []finder {
	all, ok := finders.Get(text)
	if !ok {
		for _, c := range claimsOf(text) {
			all = append(all, finder{c, memo.New[*survey](2048)})
		}
		finders.Put(text, all)
	}
	return all
}

// Readable reports whether Find can look for the claim. It cannot with no word to go by, or a sentence of very many.
func Readable(claim string) bool { return len(findersFor(claim)) > 0 }

// Find says whether a reader of all the messages would hold the claim as true. Each of its sentences must be there.
func Find(claim string, messages []traces.Message) Result {
	result := Result{Reason: "the claim has nothing to look for"}
	for i, f := range findersFor(claim) {
		switch next := f.find(messages); {
		case i == 0 || next.Answer == No || next.Answer == Unsure && result.Answer == Yes:
			result = next
		case result.Answer == Yes:
			result.Spans = append(result.Spans, next.Spans...)
		}
	}
	return result
}

// A survey is what some text holds of one claim.
type survey struct {
	// events are the statements that support, contradict or revise it, in order.
	events []event
	// anywhere has the terms that turn up outside questions and denials, and aside those that turn up with none of the topic.
	anywhere, aside set
	// replaced has the values that a statement on the topic gives others for.
	replaced set
	// closest is the most of the topic that a statement covers, and closestAgreeing the same where it is as positive or negative as the claim.
	closest, closestAgreeing float64
	// supported is the most that a statement with the claim's value covers, and rivalled the most with another.
	supported, rivalled float64
	// denial says that something is denied, and oddValue that the topic has a value of another dimension.
	denial, oddValue, brokenOff, unread, ownLanguage bool
}

type event struct {
	grade grade
	spans [][2]int
}

func (f finder) find(messages []traces.Message) Result {
	var all survey
	var spans []traces.Span
	state, attached := unrelated, false
	for m, message := range messages {
		for p, part := range message.Parts {
			if attached = attached || part.Kind == traces.Attachment && part.Text == ""; part.Text == "" {
				continue
			}
			s, ok := f.seen.Get(part.Text)
			if !ok {
				s = f.survey(part.Text)
				f.seen.Put(part.Text, s)
			}
			all.merge(*s, message.Role == traces.System)
			for _, e := range s.events {
				state = after(state, e.grade)
				for _, span := range e.spans {
					spans = append(spans, traces.Span{Message: m, Part: p, Start: span[0], End: span[1]})
				}
			}
		}
	}
	switch {
	case state == supports && all.supported < all.rivalled:
		return Result{Reason: "a closer passage gives another value"}
	case state == supports:
		return Result{Answer: Yes, Spans: slices.Compact(spans)}
	case state == retracts:
		return Result{Answer: No, Reason: "it is stated, and then corrected"}
	case state == revises:
		return Result{Reason: "it is stated, but what follows may change it"}
	}
	result := f.absence(all, state == contradicts)
	if result.Answer == No && attached {
		return Result{Reason: "it is not in the text, and an attachment cannot be read"}
	}
	return result
}

// after returns where a claim stands once one more statement is read. The last word on it counts.
func after(state, next grade) grade {
	switch {
	case next == supports, state == unrelated && next == contradicts, state == supports && next != contradicts, state == revises && next == retracts:
		return next
	case state == supports:
		return revises
	}
	return state
}

func (s *survey) merge(more survey, prompt bool) {
	// A system prompt names the work and says what not to do, whatever is handed over.
	if prompt && more.closest < enoughWithValue {
		more.closest, more.closestAgreeing, more.denial = 0, 0, false
	}
	s.anywhere, s.aside, s.replaced = s.anywhere|more.anywhere, s.aside|more.aside, s.replaced|more.replaced
	s.closest, s.closestAgreeing = max(s.closest, more.closest), max(s.closestAgreeing, more.closestAgreeing)
	s.supported, s.rivalled = max(s.supported, more.supported), max(s.rivalled, more.rivalled)
	s.denial, s.oddValue, s.brokenOff = s.denial || more.denial, s.oddValue || more.oddValue, s.brokenOff || more.brokenOff
	s.unread, s.ownLanguage = s.unread || more.unread, s.ownLanguage || more.ownLanguage
}

func (c *claim) survey(text string) *survey {
	s := &survey{}
	statements, follows := statementsOf(text), false
	var earlier set
	for i := range statements {
		r := c.read(&statements[i])
		r.resolve(earlier)
		earlier |= r.covered
		s.unread, s.ownLanguage = s.unread || r.text.foreign && !c.foreign, s.ownLanguage || r.text.foreign == c.foreign
		g := r.grade()
		later := r.revision(r.matches[:len(r.text.clauses)], follows && !r.text.listed)
		switch follows = g == supports && !r.text.listed; g {
		case supports:
			s.events, s.supported = append(s.events, event{g, r.evidence()}), max(s.supported, r.share(r.covered))
			later = r.revision(r.rest(), !r.text.record)
		case contradicts:
			if later != unrelated {
				later = retracts
			}
			s.events = append(s.events, event{grade: g})
		case asked:
			s.brokenOff, later = s.brokenOff || r.brokenOff(), unrelated
		default:
			if s.note(r); later == unrelated && r.restated() {
				later = revises
			}
		}
		if later != unrelated {
			s.events = append(s.events, event{grade: later})
		}
	}
	return s
}

// restated reports whether the statement is the claim with another value, and no more.
func (r *reading) restated() bool {
	return r.rivalled&r.firm&^r.near != 0 && r.heavy.size() > 1 && r.heavy&^r.covered == 0 && r.extra() == 0 && !r.text.record && r.agrees()
}

// note records a statement that does not settle the claim.
func (s *survey) note(r *reading) {
	for t := range r.text.terms {
		s.denial = s.denial || t.is(not) && t.is(plain) && !r.text.record
	}
	if r.own|r.rivalled == 0 {
		return
	}
	if r.near&r.heavy != 0 {
		s.anywhere |= r.near
	} else {
		s.aside |= r.covered | r.own&r.rare
	}
	if rivalled := r.rivalled &^ r.near & r.firm; rivalled != 0 && r.share(r.covered) >= enoughAlone {
		s.replaced, s.rivalled = s.replaced|rivalled, max(s.rivalled, r.share(r.covered))
	}
	if share := r.share(r.near); r.own&r.heavy != 0 {
		if s.closest = max(s.closest, share); !r.denies() || r.text.has(not) {
			s.closestAgreeing = max(s.closestAgreeing, share)
		}
	}
	s.oddValue = s.oddValue || r.rivalled == 0 && r.near&r.values == 0 && r.share(r.covered) >= 0.5 && slices.ContainsFunc(r.used, r.hasOddValue)
}

// hasOddValue reports whether the clause has a value that could be the claim's in terms that cannot be converted.
func (c *claim) hasOddValue(m *match) bool {
	timely := func(v *value) bool { return v != nil && (v.isTime() || v.dimension == duration) }
	for i, t := range m.terms {
		switch {
		case t.value == nil:
		case t.value.dimension == code, t.value.dimension == count && (i+1 == len(m.terms) || !m.terms[i+1].heavy()):
			return true
		case slices.ContainsFunc(c.wanted, func(want term) bool {
			return timely(want.value) && timely(t.value) || want.value != nil && want.value.dimension == count
		}):
			return true
		}
	}
	return false
}
