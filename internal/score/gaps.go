package score

import (
	"fmt"
	"slices"

	"github.com/fumbleprof/fumble/internal/config"
)

// A Gap is a reason why a trial's record may lack handoffs that the workflow had, or would have had.
type Gap struct {
	// Reason is one sentence, and names what settles it.
	Reason string
	// unread says that `unreadable: ignore` waives it, and slight that it casts no doubt on an edge that was crossed.
	unread, slight bool
}

// GapOn returns the first reason why the trial may lack a handoff on the edge, or "".
// With crossed, it is about a further one.
func (s *Scored) GapOn(edge config.Edge, crossed bool) string {
	for _, gap := range s.Gaps {
		waived := gap.unread && edge.IgnoreUnreadable
		if !waived && (!gap.slight || !crossed) {
			return gap.Reason
		}
	}
	return ""
}

// gaps returns each way in which the record fails to show that the trial ended well, and that all of it was seen.
func (r *record) gaps() (gaps []Gap) {
	t := r.Trial
	add := func(holds bool, gap Gap, format string, args ...any) {
		if holds {
			gap.Reason = fmt.Sprintf(format, args...)
			gaps = append(gaps, gap)
		}
	}
	add(t.Failure != "", Gap{}, "the trial failed or timed out; mend it or raise `workflow.timeout`, then resume with --retry-failed")
	add(slices.ContainsFunc(r.outages(), r.mayHideWork), Gap{}, "a model call failed for good; %s", settlesOutage)
	add(len(t.Calls)+len(t.Handoffs)+len(t.Outputs) == 0, Gap{},
		"no call or tap reached fumble; turn off any cache, or have each trial report an output with the tap")
	for _, what := range t.Unread {
		add(true, Gap{unread: true}, "fumble could not read %s; `unreadable: ignore` on the edge says that no handoff is there", what)
	}
	add(len(r.Ambiguous) > 0, Gap{}, "a call matched several agents; tell them apart under `agents`")
	infersEdges := len(r.Config.Agents)+len(r.Visits()) > 0
	add(len(r.Unmatched) > 0 && infersEdges, Gap{slight: true},
		"a call matched no agent; describe it under `agents`, with `helper: true` if it is none")
	tool := r.Undelivered()
	add(tool != "" && t.StoppedAt == "", Gap{},
		"no agent's call followed %.40q; have the agent that it starts take its address from the environment", tool)
	edge, overlapped := r.Overlapped()
	add(overlapped, Gap{slight: true}, "%s began while %s's reply was still coming; `always: true` on the edge measures that", edge.To, edge.From)
	// A cache answers in a model's place, so it hides no further tap.
	add(t.Shared != "", Gap{slight: len(t.Calls) == 0},
		"trials leave files in their shared folder, where a cache may have answered; `workflow.workspace: .` gives each a copy")
	return gaps
}
