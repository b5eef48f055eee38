package report

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/fumbleprof/fumble/profiler"
)

// The limits of a sample. Each keeps the lowest trial numbers, and only ever
// tightens, so what is kept does not depend on the order in which trials come.
const (
	mostInGroup  = 20   // exhibits behind one figure
	mostExhibits = 2400 // behind all figures but those of cases, unless that is under one each
	mostInCase   = 2
	mostCases    = 300     // figures of cases; with more, they get trial numbers alone
	mostNumbers  = 200     // trial numbers behind one figure
	pageNumbers  = 100_000 // and behind all of them
	paneRoom     = 6000    // bytes of one pane
	pageRoom     = 7 << 20 // bytes of exhibits
)

// A sample is the evidence that a page has room for.
type sample struct {
	groups     map[Filter]*group
	caseGroups int
}

// A group is what one filter picks.
type group struct {
	count  int
	trials []int
	kept   []*sampled
}

type sampled struct {
	trial, index int
	json         json.RawMessage
}

func byTrial(a, b *sampled) int { return cmp.Or(a.trial-b.trial, a.index-b.index) }

func (s *sample) Add(scored *profiler.Scored) {
	for i, entry := range entries(scored) {
		if !entry.chosen {
			continue
		}
		e := &sampled{trial: scored.Trial.Number, index: i}
		for _, f := range withCase(entry.filters, scored.Trial.Case) {
			g := s.group(f)
			g.count++
			if at, listed := slices.BinarySearch(g.trials, e.trial); !listed && at < mostNumbers {
				g.trials = slices.Insert(g.trials, at, e.trial)
				g.trials = g.trials[:min(len(g.trials), mostNumbers)]
			}
			if at, _ := slices.BinarySearchFunc(g.kept, e, byTrial); at < s.room(f) {
				if e.json == nil {
					e.json, _ = json.Marshal(entry.exhibit().clip(paneRoom)) // it holds only text and numbers
				}
				g.kept = slices.Insert(g.kept, at, e)
				g.trim(s.room(f))
			}
		}
	}
}

// withCase adds the filters that the table of cases uses.
func withCase(filters []Filter, name string) []Filter {
	for _, f := range filters {
		if name != "" && f.Item == "" && slices.Contains([]string{crossed, Lost, Undecided}, f.Kind) {
			f.Case = name
			filters = append(filters, f)
		}
	}
	return filters
}

func (s *sample) group(f Filter) *group {
	if s.groups[f] == nil {
		was := [2]int{s.room(Filter{}), s.room(Filter{Case: "any"})}
		s.groups[f] = &group{}
		s.caseGroups += oneIf(f.Case != "")
		if was != [2]int{s.room(Filter{}), s.room(Filter{Case: "any"})} {
			for f, g := range s.groups {
				g.trim(s.room(f))
			}
		}
	}
	return s.groups[f]
}

func (s *sample) room(f Filter) int {
	if f.Case != "" {
		return mostInCase * oneIf(s.caseGroups <= mostCases)
	}
	return min(max(mostExhibits/max(len(s.groups)-s.caseGroups, 1), 1), mostInGroup)
}

func (g *group) trim(room int) { g.kept = slices.Delete(g.kept, min(room, len(g.kept)), len(g.kept)) }

// evidence is what the page's script reads.
type evidence struct {
	Groups   map[string]*pageGroup `json:"groups"` // by the fragment of the link
	Exhibits []json.RawMessage     `json:"exhibits"`
	// Partial says that some figure has less than all of its evidence.
	Partial bool `json:"-"`
}

type pageGroup struct {
	Title    string `json:"title"`
	Count    int    `json:"count"`
	Trials   []int  `json:"trials"`
	More     bool   `json:"more,omitempty"` // trials than are listed
	Exhibits []int  `json:"exhibits"`
	Command  string `json:"command,omitempty"`
}

// evidence deals out the page's room in rounds, so that a rare kind gets its share.
func (s *sample) evidence(linked []Filter, command func(Filter) string) evidence {
	out := evidence{Groups: map[string]*pageGroup{}, Exhibits: []json.RawMessage{}}
	numbers := min(mostNumbers-1, pageNumbers/max(len(linked), 1))
	for _, f := range linked {
		g := s.groups[f]
		out.Groups[f.fragment()] = &pageGroup{
			Title: f.title(), Count: g.count, Exhibits: []int{}, Command: command(f),
			Trials: g.trials[:min(len(g.trials), numbers)], More: len(g.trials) > numbers,
		}
	}
	places, room := map[*sampled]int{}, pageRoom
	for round := range mostInGroup {
		for _, f := range linked {
			kept, shown := s.groups[f].kept, out.Groups[f.fragment()]
			if round >= len(kept) || round > len(shown.Exhibits) {
				continue
			}
			e := kept[round]
			if _, placed := places[e]; !placed {
				if len(e.json) > room {
					continue
				}
				places[e], room, out.Exhibits = len(out.Exhibits), room-len(e.json), append(out.Exhibits, e.json)
			}
			shown.Exhibits = append(shown.Exhibits, places[e])
		}
	}
	for _, g := range out.Groups {
		out.Partial = out.Partial || len(g.Exhibits) < g.Count
	}
	return out
}
