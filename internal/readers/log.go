package readers

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/wire/parler"
	"github.com/fumbleprof/fumble/traces"
)

// The members or columns of a message, each in the order tried.
var (
	speakerKeys  = []string{"from", "sender", "speaker", "name", "source", "agent", "author", "role"}
	receiverKeys = []string{"to", "receiver", "recipient"}
	textKeys     = []string{"message", "content", "text", "parts"}
	// eventKeys mark a record of what a program did, which may have a source and a message too.
	eventKeys = []string{"action", "observation", "event", "event_type", "level", "levelname", "severity", "logger", "run_type", "span_id"}
	timeKeys  = []string{"timestamp", "time", "created_at", "ts"}
	trialKeys = []string{"trial", "trial_id", "run", "run_id", "conversation_id", "session_id", "room"}
	chatKeys  = slices.Concat(speakerKeys, receiverKeys, textKeys, timeKeys, trialKeys, []string{"id", "turn", "tool_calls", "metadata"})
)

const (
	// valuePrefix starts the attributes of a turn that fill {{name}} in items.
	valuePrefix = "value."
	// longestValue keeps a document or a picture that sits beside the messages from being copied to each.
	longestValue = 1 << 10
)

// readLog reads one message, or an object that holds a run's messages. Its other members are the run's values.
func readLog(f *file, o fields) bool {
	if f.turn(o, "", nil) {
		return true
	}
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
		f.stranger(messages)
		f.skip("a message of the log has no speaker or no content", "")
	}
	return known > 0
}

// turn reads a message of a chat log, or a row of a table of handoffs, which also names its receiver.
func (f *file) turn(written fields, label string, around fields) bool {
	o := fields{}
	for key, value := range written {
		o[strings.ToLower(key)] = value
	}
	if o.has("role") && !f.HasAgents {
		delete(o, "source") // beside a role, it tells where a message came from
	}
	from, to, body := nameIn(o, speakerKeys), nameIn(o, receiverKeys), o.first(textKeys...)
	if o["kind"].Str != "" && o["next"].Exists() && !body.Exists() {
		to, body = "", gjson.Result{Type: gjson.JSON, Raw: objectOf(written)} // Parler's part, with its sender beside it
	}
	_, typed := parler.Receiver(body.Raw)
	hasText := slices.ContainsFunc(textKeys, func(key string) bool { return o[key].Exists() })
	says := hasText || typed || o["tool_calls"].Exists()
	blankReceiver := to == "" && o["from"].Exists() && o["to"].Exists()
	lacksReceiver := blankReceiver && !typed
	role := cmp.Or(o.text("role"), string(roleOf(strings.TrimSuffix(o["type"].Str, "Message"), "")))
	if named := roleOf(from, ""); role == "" && (named == traces.Assistant || named == traces.Tool) {
		role = from
	}
	if from == "" || !says || lacksReceiver || to == "" && !typed && !f.isSpeech(o, from, role) {
		return false
	}
	f.turns++
	s := &span{kind: turnKind, name: from, trace: label, start: instant(o.first(timeKeys...)), attrs: attrs{
		"to": to, "role": role, "message": body.Raw, "tool_calls": o["tool_calls"].Raw,
		"sent": o["sent"].Raw, "held": o["held"].Raw,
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
		if value.Type != gjson.JSON && !slices.Contains(textKeys, strings.ToLower(key)) && len(value.Raw) < longestValue {
			s.attrs[valuePrefix+key] = plain(value)
		}
	}
	f.gap = false
	if f.groupsByAttribute() {
		s.group = cmp.Or(written.text(f.GroupBy), around.text(f.GroupBy))
	}
	f.add(s, nil)
	return true
}

var (
	// saidType matches what chat frameworks call a message, and AutoGen an agent's own event.
	saidType = lazy.Regexp(`(?i:^$|message|text|chat|turn)|Event$`)
	fileName = lazy.Regexp(`://|^/|\.[a-z]{2,5}$`)
)

// isSpeech tells a chat's message from an event, a line of a program's log, or a passage of a document.
func (f *file) isSpeech(o fields, from, role string) bool {
	switch kind := o["type"].Str; {
	case role != "" || o.has("from", "sender", "speaker"):
		return true
	case o.has(eventKeys...) || !saidType().MatchString(kind) || fileName().MatchString(from):
		return false
	case kind != "" || f.HasAgents:
		return true
	}
	// Much else has a name and a text, such as a commit, so only a record with nothing more is taken for a message.
	for key := range o {
		if !slices.Contains(chatKeys, key) {
			return false
		}
	}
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
		if name := strings.TrimSpace(name); name != "" {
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
