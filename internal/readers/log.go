package readers

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/wire/parler"
	"github.com/fumbleprof/fumble/traces"
)

// The members or columns of a message, each in the order tried.
var (
	speakerKeys  = []string{"from", "sender", "speaker", "name", "source", "agent", "author", "role"}
	receiverKeys = []string{"to", "receiver", "recipient"}
	textKeys     = []string{"message", "content", "text", "parts"}
	trialKeys    = []string{"trial", "trial_id", "run", "run_id", "conversation_id", "session_id", "room"}
)

// valuePrefix starts the attributes of a turn that fill {{name}} in items.
const valuePrefix = "value."

// chatLog reads an object that holds one run's messages. Its other members are the run's values.
func (f *file) chatLog(o fields) bool {
	messages := o.first("history", "messages", "chat_history", "conversation")
	if !messages.IsArray() {
		return false
	}
	f.logs++
	label, known, unknown := "log "+strconv.Itoa(f.logs), 0, 0
	for message := range elements(messages) {
		if f.turn(fieldsOf(message), label, o) {
			known++
		} else {
			f.gap, unknown = true, unknown+1
		}
	}
	for ; known > 0 && unknown > 0; unknown-- {
		f.skip("a message of the log has no speaker or no content", nil)
	}
	return known > 0
}

// turn reads a message of a chat log, or a row of a table of handoffs, which also names its receiver.
func (f *file) turn(written fields, label string, around fields) bool {
	o := fields{}
	for key, value := range written {
		o[strings.ToLower(key)] = value
	}
	has := func(keys []string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return o[key].Exists() })
	}
	from, to, body := nameIn(o, speakerKeys), nameIn(o, receiverKeys), o.first(textKeys...)
	if o["kind"].Str != "" && o["next"].Exists() && !body.Exists() {
		to, body = "", gjson.Result{Type: gjson.JSON, Raw: objectOf(written)} // Parler's part, with its sender beside it
	}
	_, typed := parler.Receiver(body.Raw)
	if from == "" || !has(textKeys) && !typed && !o["tool_calls"].Exists() || to == "" && o["from"].Exists() && o["to"].Exists() && !typed {
		return false
	}
	s := &span{kind: turnKind, name: from, trace: label, attrs: attrs{
		"to": to, "role": o.text("role"), "message": body.Raw, "tool_calls": o["tool_calls"].Raw, "sent": o["sent"].Raw, "held": o["held"].Raw,
	}}
	if id := o.text(trialKeys...); id != "" && label == "" {
		s.trace = "trial " + id
	} else if label == "" && to != "" && f.GroupBy == "" {
		s.trace = fmt.Sprintf("row %d", f.records+1)
		f.notes.loneRows++
	} else if label == "" && f.logs > 0 {
		s.trace = "log " + strconv.Itoa(f.logs)
	}
	if f.gap && f.records > 0 {
		s.failure = "a bad line comes just before this message"
	}
	if around == nil {
		around = written
	}
	for key, value := range around {
		if value.Type != gjson.JSON && !slices.Contains(textKeys, strings.ToLower(key)) && len(value.Raw) < 1<<10 {
			s.attrs[valuePrefix+key] = plain(value)
		}
	}
	if f.gap = false; f.groupsByAttribute() {
		s.group = cmp.Or(written.text(f.GroupBy), around.text(f.GroupBy))
	}
	f.add(s, nil)
	return true
}

// nameIn returns the first of the members that names someone, itself or as {name, id}.
func nameIn(o fields, keys []string) string {
	for _, key := range keys {
		name := plain(o[key])
		if o[key].Type == gjson.JSON {
			name = fieldsOf(o[key]).text("name", "role", "id")
		}
		if key == "role" {
			name, _, _ = strings.Cut(name, " (")
		}
		if name = strings.TrimSpace(name); name != "" {
			return name
		}
	}
	return ""
}

func objectOf(o fields) string {
	var members []string
	for key, value := range o {
		members = append(members, quote(key)+":"+value.Raw)
	}
	slices.Sort(members)
	return "{" + strings.Join(members, ",") + "}"
}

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

func logTrial(spans []*span) *traces.Trial {
	t := &traces.Trial{Arm: traces.Observed, Values: map[string]string{}, Start: at(0), End: at(int64(len(spans)) * 1e6)}
	c := conversation{trial: t, held: map[string][]traces.Message{}}
	speaker, lastSpoke := "", map[string]int{}
	for i, s := range spans {
		lastSpoke[strings.ToLower(s.name)] = i
	}
	for i, s := range spans {
		for key, value := range s.attrs {
			if name, ok := strings.CutPrefix(key, valuePrefix); ok && t.Values[name] == "" {
				t.Values[name] = value
			}
		}
		// A log's own times, where it has any, are too coarse to order it.
		now := turn{s, messageOf(fields{"content": gjson.Parse(s.attrs["message"]), "tool_calls": gjson.Parse(s.attrs["tool_calls"])}, traces.User), at(int64(i) * 1e6)}
		now.message.Name, c.gap = s.name, c.gap || s.failure != ""
		if role := roleOf(s.attrs["role"], traces.User); s.attrs["to"] == "" && (role == traces.Tool || role == traces.System && s.name == s.attrs["role"]) {
			c.remember(speaker, now.message) // nobody's turn
			continue
		}
		if s.name != speaker {
			if len(c.spoken) > 0 && !c.handed {
				c.changeSpeaker(speaker, now)
			}
			speaker, c.spoken, c.handed, c.gap = s.name, nil, false, s.failure != ""
		}
		t.Outputs = append(t.Outputs, traces.Output{Agent: speaker, Text: now.message.Text(), At: now.at})
		if to, typed := parler.Receiver(now.message.Text()); s.attrs["to"] != "" {
			c.handTo(s.attrs["to"], now)
		} else if typed {
			if next := slices.IndexFunc(spans[i:], func(s *span) bool { return s.name != speaker }); to == parler.Unaddressed && next > 0 {
				to = spans[i+next].name
			}
			c.handTo(to, now)
			// A log that ends here cannot show whether anyone took it up.
			t.Handoffs[len(t.Handoffs)-1].Untaken = lastSpoke[strings.ToLower(to)] <= i && spans[len(spans)-1].name != speaker
		}
		c.spoken = append(c.spoken, now)
		c.remember(speaker, now.message)
	}
	return t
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
	if h.Held = slices.Clip(c.held[from]); c.gap {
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
	if h.Held = column("held"); h.Held == nil {
		h.Held = slices.Clip(c.held[t.name])
	}
	if sent := column("sent"); sent != nil {
		h.Sent = sent
	}
	c.handed = true
	c.add(h)
}

func (c *conversation) add(h traces.Handoff) {
	c.trial.Handoffs, c.held[h.To] = append(c.trial.Handoffs, h), append(c.held[h.To], h.Received...)
}

// logged returns a handoff of which only the messages are known.
func logged(edge traces.Edge, when time.Time, messages []traces.Message) traces.Handoff {
	h := traces.Handoff{Edge: edge, At: when, Via: "log", Sent: messages, Received: messages}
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
