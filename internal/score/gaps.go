package score

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/traces"
)

// A Gap is a reason why a trial's record may lack handoffs that the workflow had, or would have had.
type Gap struct {
	// Reason is one sentence, and names what settles it.
	Reason string
	// unread says that `unreadable: ignore` waives it, and slight that it casts no doubt on an edge that was crossed.
	unread, slight bool
	// along covers the edges that it shows may have been crossed once more, however often they usually are.
	along traces.Edge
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

// MayHaveRepeated reports whether the trial itself shows that it may have crossed between the pair once more.
func (s *Scored) MayHaveRepeated(pair traces.Edge) bool {
	return slices.ContainsFunc(s.Gaps, func(gap Gap) bool { return gap.along.Covers(pair) })
}

// An Unseen is an edge on which a trial has no handoff, or may have more than its record shows.
type Unseen struct {
	traces.Edge
	Crossed bool
	// Gap is why the record may lack one. It is empty if the trial is shown not to have reached the edge.
	Gap string
}

// unseen cannot name the pairs under a wildcard that this trial did not cross, since only other trials show them.
func (r *record) unseen(s *Scored) (all []Unseen) {
	done := map[traces.Edge]bool{}
	add := func(pair traces.Edge, crossed bool) {
		if done[pair] || pair.From == "*" || pair.To == "*" {
			return
		}
		done[pair] = true
		if edge, chosen := r.Contract(pair); chosen && len(edge.Requires) > 0 {
			if gap := s.GapOn(edge, crossed); gap != "" || !crossed {
				all = append(all, Unseen{pair, crossed, gap})
			}
		}
	}
	for _, h := range s.Handoffs {
		add(h.Edge, true)
	}
	for _, edge := range r.Chosen {
		add(edge.Edge.Edge, false)
	}
	return all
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
	add(r.failedForGood(), Gap{}, "a call failed for good; %s", settlesOutage)
	add(len(t.Calls)+len(t.Handoffs)+len(t.Outputs) == 0, Gap{},
		"no call or tap reached fumble; turn off any cache, or have each trial report an output with the tap")
	for _, what := range t.Unread {
		gap := Gap{unread: true}
		if strings.HasPrefix(what, traces.UnreadTap+"/handoff") {
			gap.along = traces.Edge{From: "*", To: "*"}
		}
		add(true, gap, "fumble could not read %s; `unreadable: ignore` on the edge says that no handoff is there", what)
	}
	add(len(r.Ambiguous) > 0, Gap{}, "a call matched several agents; tell them apart under `agents`")
	infersEdges := len(r.Config.Agents)+len(r.Visits()) > 0
	add(len(r.Unmatched) > 0 && infersEdges, Gap{slight: true},
		"a call matched no agent; describe it under `agents`, with `helper: true` if it is none")
	tool, along := r.Undelivered()
	add(tool != "" && t.StoppedAt == "" && t.Halted.IsZero(), Gap{unread: true, along: along}, "no agent's call followed %.40q; "+
		"have its agent take the address from the environment, or if it starts none, set `unreadable: ignore` on the edge", tool)
	edge, overlapped := r.Overlapped()
	add(overlapped, Gap{slight: true}, "%s began while %s's reply was still coming; `always: true` on the edge measures that", edge.To, edge.From)
	add(t.Shared != "", Gap{},
		"trials leave files in their shared folder, where a cache may have answered; delete its files, and set `workflow.workspace: .`")
	add(!t.Halted.IsZero(), Gap{slight: !r.OtherConfig}, "--until-edge ended the trial at another edge; run without it")
	add(t.Untraced, Gap{slight: true}, "calls with no trial's `traceparent` came meanwhile, and may have been this one's; "+
		"pass the header on with every call, and keep other clients away")
	add(t.Service, Gap{unread: true, slight: true}, "the service outlives its trials, so a cache may have answered, "+
		"or a call gone unseen; `unreadable: ignore` on the edge says that neither happens")
	return gaps
}
