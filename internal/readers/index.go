package readers

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// An index has a few words for each trace, and joins the traces that share a value to group by.
type index struct {
	traces []trace
	byID   map[uint64]int32
	byKey  map[uint64]int32
}

type trace struct {
	last   extent
	size   int64
	file   int32
	number int32
	// leader is an earlier trace of the same run, or this one.
	leader int32
	// keyed says that it has a value to group by, and log that it is a chat log or table.
	keyed, log, transcript bool
	// telling says that it has a call, an agent or a handoff, and damaged that a bad line named it.
	telling, damaged bool
	// exported says that fumble made it of one trial, whatever conversation the workflow thinks it is in.
	exported bool
}

var seed = maphash.MakeSeed()

func (x *index) trace(id string) *trace {
	if x.byID == nil {
		x.byID, x.byKey = map[uint64]int32{}, map[uint64]int32{}
	}
	key := maphash.String(seed, id)
	n, ok := x.byID[key]
	if !ok {
		n = int32(len(x.traces))
		x.byID[key], x.traces = n, append(x.traces, trace{number: n, leader: n, file: -1})
	}
	return &x.traces[n]
}

func (x *index) leader(n int32) int32 {
	for t := &x.traces[n]; t.leader != n; t = &x.traces[n] {
		t.leader = x.traces[t.leader].leader
		n = t.leader
	}
	return n
}

func (x *index) join(t *trace, value string) {
	t.keyed = true
	key := maphash.String(seed, value)
	other, ok := x.byKey[key]
	if !ok {
		x.byKey[key] = t.number
		return
	}
	a, b := x.leader(t.number), x.leader(other)
	x.traces[max(a, b)].leader = min(a, b)
}

// add sets a span aside under its trace.
func (f *file) add(s *span, resource attrs) {
	f.records++
	if s.kind == otherKind {
		fromMLflow(s)
		fromLlamaIndex(s)
		s.kind = kindOf(s)
	}
	s.events = slices.DeleteFunc(s.events, func(e event) bool { return !strings.HasPrefix(e.name, "gen_ai.") })
	if s.kind == logKind && len(s.events) == 0 {
		return
	}
	id := s.trace
	if id == "" || s.kind == turnKind {
		id += "\x00" + strconv.Itoa(f.number) // it means nothing outside its file
	}
	t := f.index.trace(id)
	if t.file < 0 || !t.telling && s.kind != logKind {
		t.file = int32(f.number)
	}
	t.telling, t.log = t.telling || s.kind.tells(), s.kind == turnKind
	t.exported = t.exported || s.kind == trialKind
	if s.group == "" && s.kind != lineKind {
		s.group = cmp.Or(f.groupValue(s.attrs), f.groupValue(resource), f.groupValue(f.shared))
	}
	if f.GroupBy == byFile {
		f.index.join(t, strconv.Itoa(f.number))
	} else if s.group != "" {
		f.index.join(t, s.group)
	}
	if s.kind == otherKind {
		// Frameworks repeat their whole state on every step.
		maps.DeleteFunc(s.attrs, func(_, value string) bool { return len(value) > 256 })
	}
	t.last = f.spool.put(s, t.last)
	t.size += t.last.size
	f.latest = t.number
}

var conversationKeys = []string{
	"gen_ai.conversation.id", "session.id", "gcp.vertex.agent.session_id", "langfuse.session.id",
	"ai.telemetry.metadata.sessionId",
	"traceloop.association.properties.session_id", "traceloop.association.properties.thread_id",
}

func (s *Set) groupValue(a attrs) string {
	switch {
	case s.groupsByAttribute():
		return cmp.Or(a[s.GroupBy], a.metadata(strings.TrimPrefix(s.GroupBy, "metadata.")))
	case s.GroupBy != "":
		return ""
	}
	for _, key := range conversationKeys {
		// Some recorders put the previous response's id here, which changes with every call.
		if id := a[key]; id != "" && !strings.HasPrefix(id, "resp_") {
			return id
		}
	}
	return a.metadata("thread_id")
}
