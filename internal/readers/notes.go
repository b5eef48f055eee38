package readers

import (
	"fmt"
	"strings"
)

// notes count all that was left out or guessed at.
type notes struct {
	skipped    examples // lines and records
	cutOff     bool     // a file could not be read to its end
	otherFiles examples
	joined     examples // files whose traces were taken as one run
	fragmented examples // files with too many traces for that
	crowded    examples // conversations with more traces than one run is likely to have
	loneRows   int      // handoffs that name no trial
	ungrouped  int      // traces without the attribute to group by
	repeated   int      // spans
	strays     int      // subagents that nothing started
	roles      int      // logs with a speaker that is known only by its role
	altered    int      // trials that fumble itself injected or guarded
}

// examples is a count, with the first few cases.
type examples struct {
	count int
	first []string
}

const maxExamples = 5

func (e *examples) add(text string) {
	e.count++
	if len(e.first) < maxExamples {
		e.first = append(e.first, text)
	}
}

func (e examples) String() string {
	text := strings.Join(e.first, "; ")
	if more := e.count - len(e.first); more > 0 {
		text += fmt.Sprintf("; and %d more", more)
	}
	return text
}

// Warnings says what was skipped, and where grouping was a guess. It is complete once Trials has been read.
func (s *Set) Warnings() []string {
	var warnings []string
	add := func(count int, format string, args ...any) {
		if count > 0 {
			warnings = append(warnings, fmt.Sprintf(format, args...))
		}
	}
	n := s.notes
	add(n.skipped.count, "skipped %s: %s", counted(n.skipped.count, "bad line"), n.skipped)
	add(n.otherFiles.count, "passed over %s in no known format: %s", counted(n.otherFiles.count, "file"), n.otherFiles)
	add(n.joined.count, "no trace has two agents or a conversation id, so each of these files is taken as one trial: "+
		"%s. If one holds several runs, name what tells them apart with --group-by", n.joined)
	add(n.fragmented.count, "each trace is taken as one trial in: %s. "+
		"If a run spans several traces, name what they share with --group-by", n.fragmented)
	add(n.crowded.count, "many traces share a conversation id, and are taken as one trial: %s. "+
		"If they are separate runs, give --group-by trace", n.crowded)
	add(n.loneRows, "%s named no trial, so each is taken as one; if some come from the same run, "+
		"the intervals are too narrow. Add a column `trial`", counted(n.loneRows, "handoff"))
	add(n.ungrouped, "%s had no %s; each is taken as one trial", counted(n.ungrouped, "trace"), s.GroupBy)
	add(n.repeated, "%s came twice and counted once", counted(n.repeated, "span"))
	add(n.strays, "left out %s that no Task, Agent or spawn_agent call in these files started; audit the whole session's folder", counted(n.strays, "subagent"))
	add(n.roles, "%s had messages with no name but the role \"assistant\", which is no agent; give each a `name`, or declare its edges", counted(n.roles, "log"))
	add(n.altered, "left out %s that fumble itself had injected or guarded", counted(n.altered, "trial"))
	return warnings
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Skipped counts the bad lines, and says whether a file broke off.
func (s *Set) Skipped() (records int, orMore bool) { return s.notes.skipped.count, s.notes.cutOff }
