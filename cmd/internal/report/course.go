package report

import (
	"fmt"
	"slices"

	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

// A course is who handed work to whom in one trial, or in a stretch of a long one.
type course struct {
	Title string `json:"title"`
	Steps []leg  `json:"steps"`
}

// A leg is a handoff between two threads.
type leg struct {
	Number  int    `json:"number"`
	From    string `json:"from"`
	To      string `json:"to"`
	Verdict cell   `json:"verdict"`
	Here    bool   `json:"here,omitempty"`
}

// courseOf returns the handoffs around the one of that number, or with 0 the first. One alone is no course.
func courseOf(s *profiler.Scored, here int) *course {
	const mostSteps = 24
	n := len(s.Handoffs)
	if n == 0 || n == 1 && here == 1 {
		return nil
	}
	c, name := &course{Title: "the trial's " + plural(n, "handoff")}, threadNames(s.Visits)
	first := max(min(here-mostSteps/2, n-mostSteps), 0)
	if n > mostSteps {
		c.Title = fmt.Sprintf("handoffs %d to %d of the trial's %d", first+1, first+mostSteps, n)
	}
	for i, h := range s.Handoffs[first:min(first+mostSteps, n)] {
		number, verdict := first+i+1, verdictCells[h.Verdict]
		if h.Verdict == "" {
			verdict = cell{}
		}
		c.Steps = append(c.Steps, leg{number, name(h.From, h.Sender), name(h.To, h.Receiver), verdict, number == here})
	}
	return c
}

// threadNames numbers the copies of an agent, where it has several.
func threadNames(visits []*traces.Visit) func(agent string, v *traces.Visit) string {
	threads := map[string][]int{}
	for _, v := range visits {
		if !slices.Contains(threads[v.Agent], v.Thread) {
			threads[v.Agent] = append(threads[v.Agent], v.Thread)
		}
	}
	return func(agent string, v *traces.Visit) string {
		const longestName = 60
		if v == nil || len(threads[v.Agent]) < 2 {
			return shortened(agent, longestName)
		}
		return fmt.Sprintf("%s #%d", shortened(agent, longestName), 1+slices.Index(threads[v.Agent], v.Thread))
	}
}
