package redact

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fumbleprof/fumble/traces"
)

// Hides returns the item that can be found in a text before redaction and not after, as it was sought, or "".
type Hides func(before, after string) (sought string)

// Trial returns a copy of the trial that is fit to store. A record in which
// that hides an item is marked incomplete, since the item would read as lost.
func (r Redactor) Trial(original *traces.Trial, hides Hides) *traces.Trial {
	c := cleaner{Redactor: r, hides: hides, names: map[string]string{}, parts: map[string]cleanPart{}, lists: map[*traces.Message]cleanList{}}
	t := *original
	t.Calls, t.Handoffs = slices.Clone(t.Calls), slices.Clone(t.Handoffs)
	t.Outputs, t.Unread = slices.Clone(t.Outputs), slices.Clone(t.Unread)
	for i, call := range t.Calls {
		t.Calls[i] = c.call(*call)
	}
	for i := range t.Handoffs {
		h := &t.Handoffs[i]
		h.From, h.To = c.name(h.From), c.name(h.To)
		h.Held, _ = c.messages(h.Held, &h.Incomplete)
		h.Sent, _ = c.messages(h.Sent, &h.Incomplete)
		h.Received, _ = c.messages(h.Received, &h.Incomplete)
	}
	for i := range t.Outputs {
		t.Outputs[i].Text, t.Outputs[i].Agent = r.Text(t.Outputs[i].Text), c.name(t.Outputs[i].Agent)
	}
	for i := range t.Unread {
		t.Unread[i] = r.Text(t.Unread[i])
	}
	t.Outages = slices.Clone(t.Outages)
	for i := range t.Outages {
		t.Outages[i].Service = r.Text(t.Outages[i].Service)
	}
	if t.Injection != nil {
		t.Injection = c.injection(*t.Injection)
	}
	t.Stdout, t.Stderr, t.Failure = r.Text(t.Stdout), r.Text(t.Stderr), r.Text(t.Failure)
	t.Case, t.Values, t.Source = r.Text(t.Case), r.Values(t.Values), r.Credentials(t.Source)
	t.Shared = r.Text(t.Shared)
	if g := t.Grade; g != nil {
		t.Grade = &traces.Grade{Done: g.Done, Doubt: r.Text(g.Doubt), Stderr: r.Text(g.Stderr)}
	}
	return &t
}

// A cleaner redacts one trial, in which history repeats.
type cleaner struct {
	Redactor
	hides Hides
	names map[string]string
	parts map[string]cleanPart // by the original text
	// lists are known by their first element, since each handoff of a log extends the history of the one before.
	lists map[*traces.Message]cleanList
}

type cleanPart struct {
	text string
	// hidesItem says what does, if anything.
	hidesItem string
}

type cleanList struct {
	messages  []traces.Message
	changed   bool
	hidesItem string
}

func (c cleaner) call(call traces.Call) *traces.Call {
	var given, changed bool
	call.Context, given = c.messages(call.Context, &call.Incomplete)
	call.Output, changed = c.messages(call.Output, &call.OutputIncomplete)
	call.Error, call.Edits, call.Headers = c.Text(call.Error), c.edits(call.Edits), c.Values(call.Headers)
	call.Unedited, call.Agent, call.Caller = c.Text(call.Unedited), c.name(call.Agent), c.name(call.Caller)
	// A stream can split a secret between chunks, so a raw reply that holds one is not kept at all.
	mayHold := changed || call.Echoed && (given || call.Opaque)
	if reply := call.Reply; reply != nil && (mayHold || c.find(reply.Body) != nil) {
		call.Reply = &traces.Reply{Status: reply.Status, ContentType: reply.ContentType, Truncated: reply.Truncated}
	}
	return &call
}

// name is for an agent's, which a trace may have made of anything.
func (c cleaner) name(agent string) string {
	if _, known := c.names[agent]; !known {
		c.names[agent] = c.Credentials(agent)
	}
	return c.names[agent]
}

func (c cleaner) injection(in traces.Injection) *traces.Injection {
	var changed bool
	in.Before, changed = c.messages(in.Before, &in.Void)
	in.Void, in.Value, in.Edits = c.Text(in.Void), c.Text(in.Value), c.edits(in.Edits)
	if changed {
		in.Edits = nil // their offsets no longer fit
	}
	return &in
}

func (c cleaner) messages(list []traces.Message, incomplete *string) (_ []traces.Message, changed bool) {
	if len(list) == 0 {
		return list, false
	}
	out := c.lists[&list[0]]
	if len(out.messages) > len(list) {
		out = cleanList{}
	}
	out.messages = slices.Grow(out.messages, len(list)-len(out.messages))
	for _, m := range list[len(out.messages):] {
		m.Name = c.part(m.Name).text
		for i, part := range m.Parts {
			clean := c.part(part.Text)
			out.hidesItem = cmp.Or(out.hidesItem, clean.hidesItem)
			if clean.text != part.Text {
				m.Parts = slices.Clone(m.Parts)
				m.Parts[i].Text, out.changed = clean.text, true
			}
			if part.Unread != "" {
				m.Parts = slices.Clone(m.Parts)
				m.Parts[i].Unread = c.Text(part.Unread)
			}
		}
		out.messages = append(out.messages, m)
	}
	c.lists[&list[0]] = out
	*incomplete = cmp.Or(*incomplete, out.hidesItem)
	return slices.Clip(out.messages), out.changed
}

func (c cleaner) part(s string) cleanPart {
	clean, known := c.parts[s]
	if !known {
		clean.text = c.Text(s)
		if sought := c.hides(s, clean.text); sought != "" {
			clean.hidesItem = c.cause(sought, s) + " hides an item"
		}
		c.parts[s] = clean
	}
	return clean
}

// Values redacts each value, in the order of their names.
func (r Redactor) Values(values map[string]string) map[string]string {
	values = maps.Clone(values)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		values[name] = r.Text(values[name])
	}
	return values
}

func (r Redactor) edits(edits []traces.Edit) []traces.Edit {
	edits = slices.Clone(edits)
	for i := range edits {
		edits[i].Text = r.Text(edits[i].Text)
	}
	return edits
}
