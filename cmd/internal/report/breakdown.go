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
	s := table("Causes, and their repair", "edge", "cause", "missing items", "repair")
	most := 0
	for _, e := range r.Edges {
		for _, n := range e.Causes {
			most = max(most, n)
		}
	}
	for _, e := range r.Edges {
		for _, cause := range byCount(e.Causes) {
			count := Filter{Kind: string(cause), Edge: e.Edge}.cell("%d", e.Causes[cause])
			count.Bar = ratio(e.Causes[cause], most)
			s.row(words(e.Edge), cell{Text: causeWords(cause), Tone: prose}, count, cell{Text: cause.Repair(e.Edge), Tone: prose})
		}
	}
	return s
}

func outcomeSection(r *profiler.Report) section {
	s := table("What followed a fault", "edge")
	outcomes := slices.DeleteFunc(slices.Clone(outcomes), func(outcome profiler.Outcome) bool {
		return !slices.ContainsFunc(r.Edges, func(e profiler.EdgeReport) bool { return e.Detection != nil && e.Detection.Outcomes[outcome] > 0 })
	})
	for _, outcome := range outcomes {
		s.Header = append(s.Header, string(outcome))
	}
	for _, e := range r.Edges {
		if d := e.Detection; d != nil && d.Injected > 0 {
			row := []cell{{Text: e.Edge}}
			for _, outcome := range outcomes {
				n := d.Outcomes[outcome]
				count := Filter{Kind: kindOf(outcome), Edge: e.Edge}.cell("%d/%d", n, d.Injected)
				count.Bar = ratio(n, d.Injected)
				if n == 0 {
					count = cell{Text: "none", Tone: faint}
				}
				row = append(row, count)
			}
			s.row(row...)
		}
	}
	if len(s.Rows) > 0 {
		s.note("These count twins: reruns of a trial in which fumble deleted or damaged an item on purpose, to see whether any agent would notice.")
	}
	return s
}

// itemMatrix follows each item across the edges that require it.
func itemMatrix(r *profiler.Report) section {
	s, edges := table("Items by edge", "item", "claim"), contracted(r)
	rows := map[string]int{}
	for column, e := range edges {
		s.Header = append(s.Header, e.Edge)
		for _, it := range e.Items {
			if _, ok := rows[it.Item]; !ok {
				rows[it.Item] = len(s.Rows)
				s.row(append([]cell{words(it.Item), {Text: it.Claim, Tone: prose}}, make([]cell, len(edges))...)...)
			}
			loss := lossCell(itemLoss(it), Filter{Edge: e.Edge, Item: it.Item})
			loss.Bar = it.LossRate
			s.Rows[rows[it.Item]][2+column] = loss
		}
	}
	if len(s.Rows) > 0 {
		s.note("How often each item was missing. A cell is empty where the edge does not require the item.")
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
		s.add("run", words(m.Dir))
		s.add("started", words(timestamp(m.Started)))
		s.add("ended", words(timestamp(m.Ended)))
		s.add("example", words(m.Example))
		s.add("command", words(m.Command))
		s.add("settings", words(strings.Join(strings.Fields(settings.String()), " ")))
		s.add("models", words(list(m.Models...)))
		s.add("spent", words(list(counted(m.SpentCalls, "live calls"), counted(m.SpentTokens, "tokens"))))
		s.add("cases", words(counted(m.Cases, "with digest "+m.CasesDigest)))
		s.add("source files", words(counted(len(m.Code), "with a digest each in manifest.json")))
		s.add("git commit", words(m.GitCommit))
		s.add("config", words(m.ConfigPath))
		s.add("fumble", words(m.Fumble))
		if i == 0 {
			s.Config = shortened(plain(m.Config), configRoom)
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
