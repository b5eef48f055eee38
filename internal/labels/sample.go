package labels

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/score"
	"github.com/fumbleprof/fumble/traces"
)

// cellBytes stays under the 32,767 characters that Excel allows in a cell.
const cellBytes = 30000

// A Sample draws handoffs at random within each verdict. It keeps only those that may yet be drawn.
type Sample struct {
	Config *config.Config
	Size   int // for each edge
	Seed   int64

	edges map[string]*pool
}

type pool struct {
	sizes sizes
	best  [len(strata)][]candidate // by lot
}

type candidate struct {
	lot, handoff, contract string
	cells                  []string
}

// Add takes one trial.
func (s *Sample) Add(scored *score.Scored) error {
	if s.edges == nil {
		s.edges = map[string]*pool{}
	}
	for name, h := range handoffs(scored) {
		stratum := slices.Index(strata[:], h.Verdict)
		if !h.Chosen || stratum < 0 {
			continue
		}
		p := cmp.Or(s.edges[h.Edge.String()], &pool{})
		s.edges[h.Edge.String()] = p
		p.sizes[stratum]++
		best, lot := p.best[stratum], digest(s.Seed, name)
		if at, _ := slices.BinarySearchFunc(best, lot, func(c candidate, lot string) int { return strings.Compare(c.lot, lot) }); at < s.Size {
			best = slices.Insert(best, at, candidate{lot, name, contractOf(h), s.cells(scored.Trial.Number, h)})
			p.best[stratum] = best[:min(len(best), s.Size)]
		}
	}
	return nil
}

// Rows returns the sheet for those edges, with its header. Each edge's rows are shuffled, so that any first few are a fair sample too.
func (s *Sample) Rows(edges []string) ([][]string, error) {
	var rows [][]string
	for _, edge := range edges {
		p, first := cmp.Or(s.edges[edge], &pool{}), len(rows)
		for stratum, n := range share(s.Size, p.sizes) {
			for _, c := range p.best[stratum][:n] {
				rows = append(rows, append([]string{newTicket(c.handoff, c.contract, stratum, p.sizes).String(), ""}, c.cells...))
			}
		}
		slices.SortFunc(rows[first:], slices.Compare)
	}
	if len(rows) == 0 {
		return nil, errors.New("the run has no handoff on an edge that requires an item, so there is nothing to label; see `fumble report`")
	}
	return slices.Insert(rows, 0, []string{idColumn, lostColumn, "required", "received", "edge", "trial", "note"}), nil
}

// share divides the labels by the root of each stratum's size, which favours the small ones.
func share(labels int, of sizes) (taken sizes) {
	need := func(i int) float64 {
		switch taken[i] {
		case of[i]:
			return 0
		case 0:
			return math.Inf(1)
		}
		return math.Sqrt(float64(of[i])) / (float64(taken[i]) + 0.5)
	}
	for range min(labels, of.total()) {
		taken[slices.MaxFunc([]int{0, 1, 2}, func(a, b int) int { return cmp.Compare(need(a), need(b)) })]++
	}
	return taken
}

func (s *Sample) cells(trial int, h score.ScoredHandoff) []string {
	var required, notes []string
	for _, si := range h.Items {
		required = append(required, describe(si.Item))
	}
	messages := h.Received
	if edge, _ := s.Config.Edge(h.Edge); edge.WindowVisit {
		messages = wholeVisit(h.Handoff)
	}
	received := transcript(messages)
	if len(received) > cellBytes {
		received = strings.ToValidUTF8(received[:cellBytes], "")
		notes = append(notes, "Too long for a cell: read the rest with `fumble show`, or answer unsure.")
	}
	if h.Incomplete != "" {
		notes = append(notes, "The record is incomplete ("+h.Incomplete+"): if an item is not shown, answer unsure.")
	}
	return []string{strings.Join(required, "\n"), received, h.Edge.String(), strconv.Itoa(trial), strings.Join(notes, "\n")}
}

// describe gives the claim, or the rules of an item that has none.
func describe(item contract.Item) string {
	text := item.Claim
	if text == "" {
		item.Noticed = ""
		rules, _ := json.Marshal(item)
		text = string(rules)
	}
	if item.Assumed {
		text += " (must be marked as unverified)"
	}
	return item.Name + ": " + text
}

// wholeVisit adds what the receiver was given after its first call.
func wholeVisit(h traces.Handoff) []traces.Message {
	messages := slices.Clone(h.Received)
	if h.Receiver == nil {
		return messages
	}
	for _, call := range h.Receiver.Calls {
		for _, m := range call.Context {
			if m.Role != traces.Assistant && !slices.ContainsFunc(messages, func(seen traces.Message) bool { return seen.Text() == m.Text() }) {
				messages = append(messages, m)
			}
		}
	}
	return messages
}

func transcript(messages []traces.Message) string {
	var lines []string
	for _, m := range messages {
		for _, part := range m.Parts {
			heading := strings.Join(strings.Fields(string(m.Role)+" "+string(part.Kind)+" "+part.Tool+" "+part.Media), " ")
			lines = append(lines, "["+heading+"] "+part.Text)
		}
	}
	return strings.Join(lines, "\n")
}
