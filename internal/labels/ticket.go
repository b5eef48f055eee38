// Package labels draws handoffs for a person to label, and corrects loss rates with the answers.
package labels

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/score"
	"github.com/fumbleprof/fumble/traces"
)

// The sample is stratified by the verdict on the handoff.
var strata = [...]contract.Verdict{contract.Missing, contract.Present, contract.Undecided}

// sizes counts an edge's handoffs in each stratum.
type sizes [len(strata)]int

func (s sizes) total() int { return s[0] + s[1] + s[2] }

// A ticket is a row's id. It holds all that the correction needs from the draw, so labels
// stay good if the judge changes its mind, and it does not show the labeller a verdict.
type ticket struct {
	handoff string
	sizes   sizes
	// seal covers the rest, the handoff's contract and its stratum.
	seal string
}

const ticketFormat = "h%12s-%d-%d-%d-%8s"

func newTicket(handoff, required string, stratum int, s sizes) ticket {
	return ticket{handoff, s, digest(handoff, required, stratum, s)[:8]}
}

func (t ticket) String() string {
	return fmt.Sprintf(ticketFormat, t.handoff, t.sizes[0], t.sizes[1], t.sizes[2], t.seal)
}

func parseTicket(text string) (t ticket, ok bool) {
	_, err := fmt.Sscanf(text, ticketFormat, &t.handoff, &t.sizes[0], &t.sizes[1], &t.sizes[2], &t.seal)
	return t, err == nil && t.String() == text
}

// stratum returns the stratum that h was drawn from, or -1 if that was under another contract.
func (t ticket) stratum(h score.ScoredHandoff) int {
	for i := range strata {
		if newTicket(t.handoff, contractOf(h), i, t.sizes) == t {
			return i
		}
	}
	return -1
}

// contractOf returns a digest of what the handoff had to carry.
func contractOf(h score.ScoredHandoff) string {
	var items []contract.Item
	for _, si := range h.Items {
		si.Item.Noticed = "" // it has no bearing on loss
		items = append(items, si.Item)
	}
	slices.SortFunc(items, func(a, b contract.Item) int { return strings.Compare(a.Name, b.Name) })
	return digest(items)
}

// handoffs yields a trial's handoffs, each with a name that no other run's handoff has.
func handoffs(s *score.Scored) iter.Seq2[string, score.ScoredHandoff] {
	return func(yield func(string, score.ScoredHandoff) bool) {
		crossings := map[traces.Edge]int{}
		for _, h := range s.Handoffs {
			crossings[h.Edge]++
			if !yield(digest(s.Trial.Start.UnixNano(), s.Trial.Number, h.Edge, crossings[h.Edge])[:12], h) {
				return
			}
		}
	}
}

func digest(values ...any) string {
	data, _ := json.Marshal(values)
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// ErrStoppedEarly refuses a run that labels cannot correct.
var ErrStoppedEarly = errors.New("labels cannot correct a run made with --stop-early, " +
	"whose length depends on the verdicts; label a run made without it")
