package report

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/fumbleprof/fumble/profiler"
)

// The limits of a sample. Each keeps the lowest trial numbers, and only ever
// tightens, so what is kept does not depend on the order in which trials come.
const (
	mostInRow    = 20   // exhibits in one row
	mostExhibits = 4800 // in all rows but those of cases, unless that is under one each
	mostInCase   = 2
	mostCases    = 300      // rows of cases; with more, they get names alone
	mostNames    = 200      // names in one row
	paneRoom     = 6000     // bytes of one pane
	trialRoom    = 32 << 10 // bytes of the other handoffs of an exhibit's trial
)

// A sample is the evidence that a page has room for.
type sample struct {
	groups         map[Filter]group
	rows, caseRows int
}

// A group is what one filter picks, by tag. Each row is sampled by itself, so that a rare outcome is not crowded out.
type group map[cell]*tagged

// A tagged is one row of a group.
type tagged struct {
	// count is what its entries add to the figure.
	count, entries int
	names          []name
	// kept has the exhibits of the first names.
	kept []*sampled
}

// A name is an entry's id, and its place in the run.
type name struct {
	trial, index int
	id           string
}

func byPlace(a, b name) int { return cmp.Or(a.trial-b.trial, a.index-b.index) }

type sampled struct {
	// key is the id, behind any variant other than the reference.
	key  string
	json json.RawMessage
	// leads explain it, and beside are the first handoffs of its trial.
	leads, beside []*sampled
}

func exhibitKey(variant, id string) string { return variant + "@" + id }

func (s *sample) Add(reference *profiler.Scored) {
	s.add(reference, "")
	for _, scored := range reference.Variants {
		s.add(scored, scored.Trial.Variant)
	}
}

func (s *sample) add(scored *profiler.Scored, variant string) {
	t := sampledTrial{entries: entries(scored), handoffs: len(scored.Handoffs), variant: variant}
	for i, entry := range t.entries {
		if !entry.chosen {
			continue
		}
		n := name{scored.Trial.Number, i, entry.id}
		for _, h := range linkable(entry.hits, scored.Trial.Case, variant) {
			r := s.row(h)
			r.count, r.entries = r.count+h.n, r.entries+1
			at, _ := slices.BinarySearchFunc(r.names, n, byPlace)
			if at < mostNames {
				r.names = slices.Insert(r.names, at, n)[:min(len(r.names)+1, mostNames)]
			}
			if at < s.room(h.Filter) {
				r.kept = slices.Insert(r.kept, at, t.keep(i))
				r.trim(s.room(h.Filter))
			}
		}
	}
}

// linkable adds the filters that the table of cases uses. Of another variant it keeps only those of the table of variants.
func linkable(all hits, caseName, variant string) (out hits) {
	for _, h := range all {
		ofLoss := h.Item+h.Where == "" && slices.Contains([]string{crossed, Lost, Undecided}, h.Kind)
		ofTwins := h.Item == "" && slices.Contains([]string{injected, void, undecidedTwin}, h.Kind)
		if h.Variant = variant; variant == "" || ofLoss || ofTwins || h.Kind == graded && h.Where == "" {
			out = append(out, h)
		}
		if h.Case = caseName; ofLoss && variant == "" && caseName != "" {
			out = append(out, h)
		}
	}
	return out
}

// A sampledTrial makes each of a trial's exhibits once.
type sampledTrial struct {
	entries  []entry
	handoffs int
	variant  string

	made   map[int]*sampled
	leads  map[int][]lead
	beside []*sampled
}

func (t *sampledTrial) exhibit(i int) *sampled {
	if t.made[i] == nil {
		e := t.entries[i].exhibit().clip(paneRoom)
		text, _ := json.Marshal(e) // it holds only text and numbers
		t.made[i], t.leads[i] = &sampled{key: exhibitKey(t.variant, t.entries[i].id), json: text}, e.Leads
	}
	return t.made[i]
}

// keep returns an exhibit with those that it leads to.
func (t *sampledTrial) keep(i int) *sampled {
	if t.made == nil {
		t.made, t.leads = map[int]*sampled{}, map[int][]lead{}
		for n, room := 0, trialRoom; n < t.handoffs && room > 0; n++ {
			t.beside, room = append(t.beside, t.exhibit(n)), room-len(t.exhibit(n).json)
		}
	}
	e := *t.exhibit(i) // a copy, or one exhibit would hold on to a whole chain of leads
	for _, l := range t.leads[i] {
		e.leads = append(e.leads, t.exhibit(l.Number-1))
	}
	e.beside = t.beside
	return &e
}

func (s *sample) row(h hit) *tagged {
	if s.groups[h.Filter] == nil {
		s.groups[h.Filter] = group{}
	}
	g := s.groups[h.Filter]
	if g[h.tag] == nil {
		was := [2]int{s.room(Filter{}), s.room(Filter{Case: "any"})}
		g[h.tag], s.rows, s.caseRows = &tagged{}, s.rows+oneIf(h.Case == ""), s.caseRows+oneIf(h.Case != "")
		if was != [2]int{s.room(Filter{}), s.room(Filter{Case: "any"})} {
			for f, g := range s.groups {
				for _, r := range g {
					r.trim(s.room(f))
				}
			}
		}
	}
	return g[h.tag]
}

func (s *sample) room(f Filter) int {
	if f.Case != "" {
		return mostInCase * oneIf(s.caseRows <= mostCases)
	}
	return min(max(mostExhibits/max(s.rows, 1), 1), mostInRow)
}

func (r *tagged) trim(room int) { r.kept = slices.Delete(r.kept, min(room, len(r.kept)), len(r.kept)) }

func (g group) total() (count, entries int) {
	for _, r := range g {
		count, entries = count+r.count, entries+r.entries
	}
	return count, entries
}

// tags lists the rows, the worst news first.
func (g group) tags() []cell {
	rank := func(c cell) int { return slices.Index([]tone{bad, doubt, good, faint, ""}, c.Tone) }
	return slices.SortedFunc(maps.Keys(g), func(a, b cell) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Text, b.Text)) })
}

// settle takes in what only the whole run shows. A trial that crossed an edge is unaccounted for only if the edge can repeat.
// And some of these figures count what no trial can name, such as an unreadable record: they get no link, and not a wrong one.
func (s *sample) settle(r *profiler.Report) {
	for _, e := range r.Edges {
		at := Filter{Edge: e.Edge}
		if n, _ := s.groups[at.of(unaccounted)].total(); n > e.Unaccounted {
			delete(s.groups[at.of(unaccounted)], unseenCell(true))
		}
		for kind, want := range map[string]int{unaccounted: e.Unaccounted, notReached: e.NotReached, failed: e.FailedBefore} {
			if n, _ := s.groups[at.of(kind)].total(); n != want {
				delete(s.groups, at.of(kind))
			}
		}
	}
}
