package readers

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/traces"
)

const (
	// maxFragments is the most traces with calls that a file can have and still be guessed to be one run.
	maxFragments = 100
	// crowd is how many traces with model calls make a conversation look like many runs.
	crowd = 20
	// maxRun bounds the spans of one trial, which are in memory together.
	maxRun = 256 << 20
)

// A run is the traces of one trial.
type run []int32

// Trials returns the runs that have a model call, an agent or a handoff, in the order that they first appear.
func (s *Set) Trials() iter.Seq2[*traces.Trial, error] {
	return func(yield func(*traces.Trial, error) bool) {
		s.notes = notes{skipped: s.notes.skipped, cutOff: s.notes.cutOff, otherFiles: s.notes.otherFiles, loneRows: s.notes.loneRows}
		runs, err := s.runs()
		if err != nil {
			yield(nil, err)
			return
		}
		s.notes.repeated = 0
		number := 0
		for _, r := range runs {
			spans, err := s.load(r)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, part := range s.divide(spans) {
				if t := s.trial(r, part); t != nil {
					number++
					t.Number = number
					if !yield(t, nil) {
						return
					}
				}
			}
		}
	}
}

// runs groups the traces. Those with nothing to group by are each a run,
// unless their file looks like one run in pieces.
func (s *Set) runs() ([]run, error) {
	all := s.index.traces
	loose := make([]run, len(s.files))
	for _, t := range all {
		grouped := t.keyed || t.log || t.transcript || t.exported
		if t.telling && !grouped {
			loose[t.file] = append(loose[t.file], t.number)
		}
	}
	for file, r := range loose {
		if s.groupsByAttribute() {
			s.notes.ungrouped += len(r)
		}
		if s.GroupBy != "" || len(r) < 2 {
			continue
		}
		switch pieces, err := s.inPieces(r[:min(len(r), maxFragments)]); {
		case err != nil:
			return nil, err
		case pieces && len(r) > maxFragments:
			s.notes.fragmented.add(s.files[file])
		case pieces:
			s.notes.joined.add(s.files[file])
			for _, n := range r {
				all[n].leader = r[0]
			}
		}
	}
	runs := make([]run, len(all))
	for _, t := range all {
		if t.exported {
			runs = append(runs, run{t.number})
		} else if t.telling {
			leader := s.index.leader(t.number)
			runs[leader] = append(runs[leader], t.number)
		}
	}
	return slices.DeleteFunc(runs, func(r run) bool { return r == nil }), nil
}

// inPieces reports whether the traces have several agents among them, and none has two of its own.
func (s *Set) inPieces(r run) (bool, error) {
	everyone := map[string]bool{}
	for _, n := range r {
		spans, err := s.load(run{n})
		if err != nil {
			return false, err
		}
		t, own := spanTrial(spans), ""
		if len(t.Handoffs) > 0 {
			return false, nil
		}
		for i, call := range t.Calls {
			who := cmp.Or(call.Agent, flow.Prompt(call))
			if i > 0 && who != own {
				return false, nil
			}
			own, everyone[who] = who, true
		}
	}
	return len(everyone) > 1, nil
}

// load returns a run's spans in the order that they were read, each once, linked to their parents and log records.
func (s *Set) load(r run) ([]*span, error) {
	var all []*span
	var size int64
	for _, n := range r {
		size += s.index.traces[n].size
		if size > maxRun {
			return nil, fmt.Errorf("one trial in %s has over %d MiB of spans; tell its runs apart with --group-by",
				s.files[s.index.traces[n].file], maxRun>>20)
		}
		var spans []*span
		for where := s.index.traces[n].last; where.size > 0; {
			one, previous, err := s.spool.get(where)
			if err != nil {
				return nil, err
			}
			spans, where = append(spans, one), previous
		}
		slices.Reverse(spans)
		if !s.index.traces[n].transcript {
			spans = s.link(spans)
		}
		all = append(all, spans...)
	}
	return all, nil
}

// link joins up the spans of one trace.
func (s *Set) link(read []*span) (spans []*span) {
	byID := make(map[string]*span, len(read))
	for _, one := range read {
		switch earlier := byID[one.id]; {
		case one.kind == logKind:
		case earlier != nil && one.repeats(earlier):
			s.notes.repeated++
		default:
			byID[one.id], spans = one, append(spans, one)
		}
	}
	delete(byID, "")
	for _, one := range spans {
		if parent := byID[one.above]; parent != nil && !parent.within(one) {
			one.parent = parent
		}
	}
	for _, log := range read {
		if log.kind != logKind {
			continue
		}
		e, owner := log.events[0], byID[log.id]
		if owner == nil || owner.kind != modelKind {
			// The call's own span is not here, so its records stand for it.
			owner = &span{kind: modelKind, parent: owner, start: e.at, attrs: attrs{}}
			byID[log.id], spans = owner, append(spans, owner)
		}
		if owner.id == "" && (e.name == choiceEvent || e.name == detailsEvent) {
			byID[log.id] = owner.parent // the next record starts another call
		}
		owner.events = append(owner.events, e)
	}
	return spans
}

func (s *span) repeats(earlier *span) bool {
	return s.id != "" && s.name == earlier.name && s.start == earlier.start
}

// within reports whether the span is other, or is below it.
func (s *span) within(other *span) bool {
	for s != nil && s != other {
		s = s.parent
	}
	return s != nil
}

// divide splits spans by the attribute that the user named, since one trace may hold many runs.
func (s *Set) divide(spans []*span) [][]*span {
	if !s.groupsByAttribute() {
		return [][]*span{spans}
	}
	var parts [][]*span
	place := map[string]int{}
	for _, one := range spans {
		for up := one; up != nil && one.group == ""; up = up.parent {
			one.group = up.group
		}
		if _, ok := place[one.group]; !ok && one.group != "" {
			place[one.group], parts = len(parts), append(parts, nil)
		}
	}
	if len(parts) < 2 {
		return [][]*span{spans}
	}
	for _, one := range spans {
		if i, ok := place[one.group]; ok {
			parts[i] = append(parts[i], one)
		}
	}
	return parts
}

const damagedRun = "a bad line held part of this run; mend the line that the warning names"

// trial returns nil for spans that show no agent at work.
func (s *Set) trial(r run, spans []*span) *traces.Trial {
	first := s.index.traces[r[0]]
	var t *traces.Trial
	switch {
	case first.log:
		t = logTrial(spans)
		s.notes.roles += oneIf(slices.ContainsFunc(t.Handoffs, func(h traces.Handoff) bool { return h.ByRole }))
	case first.transcript:
		var strays int
		t, strays = transcriptTrial(spans)
		s.notes.strays += strays
	default:
		t = spanTrial(spans)
	}
	if t.Arm != traces.Observed {
		s.notes.altered++
		return nil
	}
	if len(t.Calls)+len(t.Handoffs)+len(t.Outputs) == 0 && !first.exported {
		return nil
	}
	if slices.ContainsFunc(r, func(n int32) bool { return s.index.traces[n].damaged }) && !first.log {
		for _, call := range t.Calls {
			call.Incomplete = cmp.Or(call.Incomplete, damagedRun)
		}
	}
	if t.Source = s.files[first.file]; first.transcript {
		return t
	}
	if i := slices.IndexFunc(spans, func(s *span) bool { return s.group != "" }); i >= 0 {
		t.Source += fmt.Sprintf(" (%s)", spans[i].group)
	} else if len(r) == 1 && spans[0].trace != "" {
		t.Source += fmt.Sprintf(" (%s)", spans[0].trace)
	}
	if s.GroupBy == "" && first.keyed && min(len(r), len(t.Calls)) >= crowd {
		s.notes.crowded.add(t.Source)
	}
	return t
}
