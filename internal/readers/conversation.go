package readers

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/wire/parler"
	"github.com/fumbleprof/fumble/traces"
)

// A turn is a message in a log.
type turn struct {
	*span
	message traces.Message
	at      time.Time
}

// A conversation follows a log, and makes a handoff of each change of speaker.
type conversation struct {
	trial *traces.Trial
	// held is what each speaker was given or wrote. It is nil for one that was given nothing, whose context is unknown.
	held   map[string][]traces.Message
	spoken []turn // by the present speaker, and not yet handed on
	handed bool   // the present speaker has named a receiver
	gap    bool
}

// logTrial puts the turns a millisecond apart: by their times if all have one, and otherwise as they stand.
func logTrial(spans []*span) *traces.Trial {
	if !slices.ContainsFunc(spans, func(s *span) bool { return s.start == 0 }) {
		slices.SortStableFunc(spans, func(a, b *span) int { return cmp.Compare(a.start, b.start) })
	}
	t := &traces.Trial{Arm: traces.Observed, Values: logValues(spans), Start: at(0), End: at(int64(len(spans)) * 1e6)}
	c := conversation{trial: t, held: map[string][]traces.Message{}}
	speaker, lastSpoke := "", map[string]int{}
	for i, s := range spans {
		lastSpoke[strings.ToLower(s.name)] = i
	}
	reply := 0 // the next turn of another speaker
	for i, s := range spans {
		written := fields{"content": gjson.Parse(s.attrs["message"]), "tool_calls": gjson.Parse(s.attrs["tool_calls"])}
		now := turn{s, messageOf(written, traces.User), at(int64(i) * 1e6)}
		now.message.Name = s.name
		c.gap = c.gap || s.failure != ""
		if isNobodysTurn(s) {
			c.remember(speaker, now.message)
			continue
		}
		if s.name != speaker {
			if len(c.spoken) > 0 && !c.handed {
				c.changeSpeaker(speaker, now)
			}
			speaker, c.spoken, c.handed, c.gap = s.name, nil, false, s.failure != ""
		}
		for reply = max(reply, i); reply < len(spans) && spans[reply].name == speaker; {
			reply++
		}
		t.Outputs = append(t.Outputs, traces.Output{Agent: speaker, Text: now.message.Text(), At: now.at})
		if to, typed := parler.Receiver(now.message.Text()); s.attrs["to"] != "" {
			c.handTo(s.attrs["to"], now)
		} else if typed {
			if to == parler.Unaddressed && reply < len(spans) {
				to = spans[reply].name
			}
			c.handTo(to, now)
			// A log that ends here cannot show whether anyone took it up.
			goesOn := spans[len(spans)-1].name != speaker
			t.Handoffs[len(t.Handoffs)-1].Untaken = goesOn && lastSpoke[strings.ToLower(to)] <= i
		}
		c.spoken = append(c.spoken, now)
		c.remember(speaker, now.message)
	}
	return t
}

// logValues returns the first value that any turn has under each name.
func logValues(spans []*span) map[string]string {
	values := map[string]string{}
	for _, s := range spans {
		for key, value := range s.attrs {
			if name, ok := strings.CutPrefix(key, valuePrefix); ok && values[name] == "" {
				values[name] = value
			}
		}
	}
	return values
}

// isNobodysTurn reports whether a turn is a tool's result or a nameless system message, addressed to no one.
func isNobodysTurn(s *span) bool {
	role := roleOf(s.attrs["role"], traces.User)
	namelessSystem := role == traces.System && s.name == s.attrs["role"]
	return s.attrs["to"] == "" && (role == traces.Tool || namelessSystem)
}

// isBareRole reports whether a turn is a model's, and does not say whose.
func isBareRole(s *span) bool {
	return s.name == s.attrs["role"] && roleOf(s.name, "") == traces.Assistant
}

func (c *conversation) remember(speaker string, m traces.Message) {
	if c.held[speaker] != nil {
		c.held[speaker] = append(c.held[speaker], m)
	}
}

// changeSpeaker hands on what the last speaker addressed to the next, or else all that it said aloud.
func (c *conversation) changeSpeaker(from string, next turn) {
	var messages []traces.Message
	for _, meant := range []func(role string) bool{
		func(role string) bool { return strings.HasSuffix(role, "(-> "+next.name+")") },
		func(role string) bool { return !strings.HasSuffix(role, "(thought)") },
		func(string) bool { return true },
	} {
		for _, t := range c.spoken {
			if meant(t.attrs["role"]) {
				messages = append(messages, t.message)
			}
		}
		if messages != nil {
			break
		}
	}
	h := logged(traces.Edge{From: from, To: next.name}, next.at.Add(-time.Microsecond), messages)
	h.Held, h.ByRole = slices.Clip(c.held[from]), isBareRole(c.spoken[0].span) || isBareRole(next.span)
	if c.gap {
		h.Incomplete = cmp.Or(h.Incomplete, damagedRun)
	}
	c.add(h)
}

// handTo adds the handoff of a message that names its receiver.
func (c *conversation) handTo(to string, t turn) {
	h := logged(traces.Edge{From: t.name, To: to}, t.at.Add(time.Microsecond), []traces.Message{t.message})
	column := func(name string) []traces.Message {
		if value := gjson.Parse(t.attrs[name]); plain(value) != "" {
			return []traces.Message{{Role: traces.User, Parts: partsOf(value)}}
		}
		return nil
	}
	h.Held = column("held")
	if h.Held == nil {
		h.Held = slices.Clip(c.held[t.name])
	}
	if sent := column("sent"); sent != nil {
		h.Sent = sent
	}
	c.handed = true
	c.add(h)
}

func (c *conversation) add(h traces.Handoff) {
	c.trial.Handoffs = append(c.trial.Handoffs, h)
	c.held[h.To] = append(c.held[h.To], h.Received...)
}

// logged returns a handoff of which only the messages are known.
func logged(edge traces.Edge, when time.Time, messages []traces.Message) traces.Handoff {
	h := traces.Handoff{Edge: edge, At: when, Via: traces.ViaLog, Sent: messages, Received: messages}
	if !hasContent(messages) {
		h.Incomplete = "the log has no text for the message; record its content"
	}
	for _, m := range messages {
		if text := m.Text(); marked(text) || strings.Contains(text, redacted) {
			h.Incomplete = "the logged message is cut short or hidden; record all of it"
		}
	}
	return h
}
