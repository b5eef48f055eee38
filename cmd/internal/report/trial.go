package report

import (
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

// trialEntries is the evidence on a trial as a whole. Each id is still to get the trial's number.
func trialEntries(s *profiler.Scored) (all []entry) {
	add := func(id string, h hits, build func() exhibit) {
		if h != nil {
			all = append(all, entry{id: id, hits: h, exhibit: build})
		}
	}
	var failure, unseen, task, control hits
	failure.add(s.Trial.Failure != "", Filter{Kind: failed}, failedCell)
	for _, u := range s.Unseen {
		at := Filter{Edge: u.String()}
		failure.add(s.Trial.Failure != "" && !u.Crossed, at.of(failed), failedCell)
		unseen.add(u.Gap == "", at.of(notReached), unseenCell(u.Crossed))
		unseen.add(u.Gap != "", at.of(unaccounted), unseenCell(u.Crossed))
	}
	add("failure", failure, func() exhibit {
		facts := []fact{say("failure", s.Trial.Failure)}
		return exhibit{Title: "the workflow", Verdict: failedCell, Facts: facts, Panes: streams(s.Trial), Course: courseOf(s, 0)}
	})
	add("unseen", unseen, func() exhibit { return unseenExhibit(s) })

	if verdict := s.Success.Verdict; verdict != "" {
		tag, onEdge := taskCells[verdict], map[traces.Edge]contract.Verdict{}
		task.add(true, Filter{Kind: graded}, tag)
		task.add(verdict == contract.Missing, Filter{Kind: taskFailed}, tag)
		task.add(verdict == contract.Undecided, Filter{Kind: ungraded}, tag)
		for _, h := range s.Handoffs {
			if h.Verdict != "" {
				onEdge[h.Edge] = onEdge[h.Edge].Worse(h.Verdict)
			}
		}
		for edge, worst := range onEdge {
			task.add(worst == contract.Missing, Filter{Kind: graded, Edge: edge.String(), Where: afterLoss}, tag)
			task.add(worst == contract.Present, Filter{Kind: graded, Edge: edge.String(), Where: afterNoLoss}, tag)
		}
	}
	add("task", task, func() exhibit { return taskExhibit(s) })

	looped, unclear := cell{Text: "loop", Tone: bad}, cell{Text: "unclear ownership", Tone: bad}
	if s.Looped {
		add("loop", hits{{Filter{Kind: loop}, looped, 1}}, func() exhibit { return controlExhibit(s, looped) })
	}
	control.add(s.UnclearOwnership, Filter{Kind: unclearOwner}, unclear)
	control.add(s.Structure.Untaken, Filter{Kind: unclearOwner, Where: untakenTransfer}, unclear)
	control.add(s.Structure.TwoOwners, Filter{Kind: unclearOwner, Where: twoOwners}, unclear)
	add("ownership", control, func() exhibit { return controlExhibit(s, unclear) })
	return all
}

var failedCell = cell{Text: "failed", Tone: bad}

func unseenCell(crossed bool) cell {
	if crossed {
		return cell{Text: "may have had one more handoff", Tone: doubt}
	}
	return cell{Text: "no handoff seen", Tone: doubt}
}

func unseenExhibit(s *profiler.Scored) exhibit {
	e := exhibit{Title: "the record", Verdict: words("lacks an edge"), Panes: streams(s.Trial), Course: courseOf(s, 0)}
	for _, u := range s.Unseen {
		why := "the trial ended well without crossing this edge"
		if u.Gap != "" {
			why, e.Verdict = u.Gap, cell{Text: "may lack a handoff", Tone: doubt}
		}
		e.Facts = append(e.Facts, fact{Label: u.String(), Cells: []cell{unseenCell(u.Crossed), words(": " + why)}})
	}
	return e
}

var taskCells = map[contract.Verdict]cell{
	contract.Present:   {Text: "done", Tone: good},
	contract.Missing:   {Text: "not done", Tone: bad},
	contract.Undecided: {Text: "undecided", Tone: doubt},
}

func taskExhibit(s *profiler.Scored) exhibit {
	var facts section
	facts.add("reason", words(s.Success.Reason))
	panes := streams(s.Trial)
	if g := s.Trial.Grade; g != nil && g.Stderr != "" {
		panes = append(panes, pane{Title: "the grader's stderr", Passages: []passage{whole("", g.Stderr, "")}})
	}
	return exhibit{Title: "the task", Verdict: taskCells[s.Success.Verdict], Facts: facts.Facts, Panes: panes, Course: courseOf(s, 0)}
}

// controlExhibit lists a trial's handoffs, for a fault in how control passed.
func controlExhibit(s *profiler.Scored, fault cell) exhibit {
	all := pane{Title: "what was sent on each handoff"}
	for _, h := range s.Handoffs {
		sent := passage{Label: h.String()}
		if h.Untaken {
			sent.Label += ", which nobody took up"
		}
		if h.Sent == nil {
			h.Sent = h.Received[max(len(h.Received)-1, 0):]
		}
		for _, message := range h.Sent {
			sent.Runs = append(sent.Runs, run{Text: message.Text() + "\n"})
		}
		all.Passages = append(all.Passages, sent)
	}
	return exhibit{Title: "the workflow", Verdict: fault, Panes: []pane{all}, Course: courseOf(s, 0)}
}

func streams(t *traces.Trial) (panes []pane) {
	for _, stream := range [][2]string{{"stderr", t.Stderr}, {"stdout", t.Stdout}} {
		if strings.TrimSpace(stream[1]) != "" {
			panes = append(panes, pane{Title: stream[0], Passages: []passage{whole("", stream[1], "")}})
		}
	}
	return panes
}
