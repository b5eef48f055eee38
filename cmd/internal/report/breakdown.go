package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fumbleprof/fumble/profiler"
)

// The sections here cut across edges. Only the page has room for them.

func causeSection(r *profiler.Report) section {
	s := section{Title: "Causes, and their repair", Header: []string{"edge", "cause", "missing items", "repair"}}
	most := 0
	for _, e := range r.Edges {
		for _, n := range e.Causes {
			most = max(most, n)
		}
	}
	for _, e := range r.Edges {
		for _, cause := range byCount(e.Causes) {
			count := cell{Text: fmt.Sprint(e.Causes[cause]), Bar: ratio(e.Causes[cause], most), Trials: Filter{Kind: string(cause), Edge: e.Edge}}
			s.Rows = append(s.Rows, []cell{{Text: e.Edge}, {Text: string(cause)}, count, {Text: cause.Repair(), Tone: prose}})
		}
	}
	return s
}

func outcomeSection(r *profiler.Report) section {
	s := section{Title: "What followed a fault", Header: []string{"edge"}}
	for _, outcome := range outcomes {
		s.Header = append(s.Header, string(outcome))
	}
	for _, e := range r.Edges {
		if d := e.Detection; d != nil && d.Injected > 0 {
			row := []cell{{Text: e.Edge}}
			for _, outcome := range outcomes {
				n := d.Outcomes[outcome]
				count := cell{Text: fraction(n, d.Injected), Bar: ratio(n, d.Injected), Trials: Filter{Kind: kindOf(outcome), Edge: e.Edge}}
				if n == 0 {
					count = cell{Text: "none", Tone: faint}
				}
				row = append(row, count)
			}
			s.Rows = append(s.Rows, row)
		}
	}
	return s
}

// itemMatrix follows each item across the edges that require it.
func itemMatrix(r *profiler.Report) section {
	s := section{Title: "Items by edge", Header: []string{"item", "claim"}}
	edges := slices.DeleteFunc(slices.Clone(r.Edges), func(e profiler.EdgeReport) bool { return !hasContract(e) })
	rows := map[string]int{}
	for column, e := range edges {
		s.Header = append(s.Header, e.Edge)
		for _, it := range e.Items {
			if _, ok := rows[it.Item]; !ok {
				rows[it.Item] = len(s.Rows)
				s.Rows = append(s.Rows, append([]cell{{Text: it.Item}, {Text: it.Claim, Tone: prose}}, make([]cell, len(edges))...))
			}
			loss := lossCell(itemLoss(it), Filter{Edge: e.Edge, Item: it.Item})
			loss.Bar = it.LossRate
			s.Rows[rows[it.Item]][2+column] = loss
		}
	}
	if len(s.Rows) > 0 {
		s.Notes = []string{"How often each item was missing. A cell is empty where the edge does not require the item."}
	}
	return s
}

type manifestSection struct {
	section
	Config string
}

func manifestSections(r *profiler.Report) (all []manifestSection) {
	const configRoom = 200_000
	for i, m := range r.Runs {
		s := manifestSection{section: section{Title: "Manifest"}}
		if len(r.Runs) > 1 {
			s.Title += fmt.Sprintf(" of shard %d/%d", m.Settings.Shard, m.Settings.Shards)
		}
		var settings strings.Builder
		_ = JSON(&settings, m.Settings) // it writes to memory
		for _, pair := range [][2]string{
			{"run", m.Dir}, {"started", timestamp(m.Started)}, {"ended", timestamp(m.Ended)}, {"example", m.Example}, {"command", m.Command},
			{"settings", strings.Join(strings.Fields(settings.String()), " ")}, {"models", list(m.Models...)},
			{"spent", list(counted(m.SpentCalls, "live calls"), counted(m.SpentTokens, "tokens"))},
			{"cases", counted(m.Cases, "with digest "+m.CasesDigest)}, {"source files", counted(len(m.Code), "with a digest each in manifest.json")}, {"git commit", m.GitCommit},
			{"config", m.ConfigPath}, {"fumble", m.Fumble},
		} {
			s.add(pair[0], cell{Text: pair[1]})
		}
		if i == 0 {
			s.Config = shortened(Plain(m.Config), configRoom)
		}
		all = append(all, s)
	}
	return all
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.DateTime) + " UTC"
}
