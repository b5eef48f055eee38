package store

import (
	"encoding/json"
	"errors"
	"hash/maphash"
	"slices"

	"github.com/fumbleprof/fumble/traces"
)

// record is a trial as one line of trials.jsonl. Each distinct message is in
// Messages once, and everything else lists indexes into that.
type record struct {
	traces.Trial
	Messages  []traces.Message `json:"messages,omitempty"`
	Calls     []callRecord     `json:"calls,omitempty"`
	Handoffs  []handoffRecord  `json:"handoffs,omitempty"`
	Injection *injectionRecord `json:"injection,omitempty"`
}

// indexes keeps null, for messages that were not seen, apart from an empty list.
type indexes []int

type callRecord struct {
	traces.Call
	Context indexes `json:"context"`
	Output  indexes `json:"output"`
}

type handoffRecord struct {
	traces.Handoff
	Held     indexes `json:"held"`
	Sent     indexes `json:"sent"`
	Received indexes `json:"received"`
}

type injectionRecord struct {
	traces.Injection
	Before indexes `json:"before"`
}

func encode(t *traces.Trial) ([]byte, error) {
	r := record{Trial: *t}
	seed, known := maphash.MakeSeed(), map[uint64][]int{}
	intern := func(messages []traces.Message) indexes {
		if messages == nil {
			return nil
		}
		list := make(indexes, len(messages))
		for i, m := range messages {
			key := maphash.String(seed, m.Text())
			at := slices.IndexFunc(known[key], func(j int) bool { return same(r.Messages[j], m) })
			if at < 0 {
				at, known[key] = len(known[key]), append(known[key], len(r.Messages))
				r.Messages = append(r.Messages, m)
			}
			list[i] = known[key][at]
		}
		return list
	}
	for _, c := range t.Calls {
		r.Calls = append(r.Calls, callRecord{*c, intern(c.Context), intern(c.Output)})
	}
	for _, h := range t.Handoffs {
		r.Handoffs = append(r.Handoffs, handoffRecord{h, intern(h.Held), intern(h.Sent), intern(h.Received)})
	}
	if t.Injection != nil {
		r.Injection = &injectionRecord{*t.Injection, intern(t.Injection.Before)}
	}
	line, err := json.Marshal(r)
	return append(line, '\n'), err
}

func same(a, b traces.Message) bool {
	return a.Role == b.Role && a.Name == b.Name && a.ID == b.ID && slices.EqualFunc(a.Parts, b.Parts, func(p, q traces.Part) bool {
		p.Address = q.Address
		return p == q
	})
}

func decode(line []byte) (*traces.Trial, error) {
	var r record
	err := json.Unmarshal(line, &r)
	resolve := func(list indexes) []traces.Message {
		if list == nil {
			return nil
		}
		messages := make([]traces.Message, len(list))
		for i, j := range list {
			if j < 0 || j >= len(r.Messages) {
				err = errors.New("it refers to a message that it does not hold")
				return nil
			}
			messages[i] = r.Messages[j]
		}
		return messages
	}
	t := r.Trial
	for _, c := range r.Calls {
		c.Call.Context, c.Call.Output = resolve(c.Context), resolve(c.Output)
		t.Calls = append(t.Calls, &c.Call)
	}
	for _, h := range r.Handoffs {
		h.Handoff.Held, h.Handoff.Sent, h.Handoff.Received = resolve(h.Held), resolve(h.Sent), resolve(h.Received)
		t.Handoffs = append(t.Handoffs, h.Handoff)
	}
	if r.Injection != nil {
		t.Injection = &r.Injection.Injection
		t.Injection.Before = resolve(r.Injection.Before)
	}
	return &t, err
}
