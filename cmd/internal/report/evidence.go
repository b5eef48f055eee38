package report

import "encoding/json"

const (
	pageNames = 100_000 // in all rows
	pageRoom  = 7 << 20 // bytes of exhibits
)

// evidence is what the page's script reads.
type evidence struct {
	Groups   map[string]pageGroup       `json:"groups"`   // by the fragment of the link
	Exhibits map[string]json.RawMessage `json:"exhibits"` // by key
	// Partial says that some figure has less than all of its evidence.
	Partial bool `json:"-"`
}

type pageGroup struct {
	Title string `json:"title"`
	// Count is the figure's, and Total says it in words.
	Count   int       `json:"count"`
	Total   string    `json:"total"`
	Rows    []pageRow `json:"rows"`
	Variant string    `json:"variant"`
	Command string    `json:"command,omitempty"`
	Wider   bool      `json:"wider,omitempty"` // the command picks others too
}

type pageRow struct {
	Tag     cell     `json:"tag"`
	Entries int      `json:"entries"`
	IDs     []string `json:"ids"`
}

func (s *sample) evidence(linked []Filter, command func(Filter) string) evidence {
	var rows []*tagged
	for _, f := range linked {
		for _, tag := range s.groups[f].tags() {
			rows = append(rows, s.groups[f][tag])
		}
	}
	most := max(pageNames/max(len(rows), 1), 1)
	out := evidence{Groups: map[string]pageGroup{}, Exhibits: deal(rows, min(most, mostInRow))}
	for _, f := range linked {
		g := s.groups[f]
		count, entries := g.total()
		shown := pageGroup{
			Title: f.title(), Count: count, Total: f.total(count, entries), Variant: f.Variant,
			Command: command(f), Wider: f.Where != "" || f.Kind == unaccounted,
		}
		for _, tag := range g.tags() {
			r := pageRow{Tag: tag, Entries: g[tag].entries}
			for _, n := range g[tag].names[:min(len(g[tag].names), most)] {
				r.IDs, entries = append(r.IDs, n.id), entries-oneIf(out.Exhibits[exhibitKey(f.Variant, n.id)] != nil)
			}
			shown.Rows = append(shown.Rows, r)
		}
		out.Groups[f.fragment()], out.Partial = shown, out.Partial || entries > 0
	}
	return out
}

// deal shares out the page's room in rounds, so that a rare kind gets its share. What is left goes to the rest of each trial.
func deal(rows []*tagged, rounds int) map[string]json.RawMessage {
	placed, room := map[string]json.RawMessage{}, pageRoom
	place := func(all ...*sampled) {
		for _, e := range all {
			if placed[e.key] == nil && len(e.json) <= room {
				placed[e.key], room = e.json, room-len(e.json)
			}
		}
	}
	var shown []*sampled
	for round := range rounds {
		for _, r := range rows {
			if round >= len(r.kept) {
				continue
			}
			e := r.kept[round]
			if place(e); placed[e.key] != nil {
				place(e.leads...)
				shown = append(shown, e)
			}
		}
	}
	for _, e := range shown {
		place(e.beside...)
	}
	return placed
}
