// Package traces is the record of a workflow's run: its messages, model calls
// and handoffs. Every way in produces this record, and scoring reads nothing else.
package traces

import (
	"cmp"
	"slices"
	"strings"
)

// Role says who a message is from, in the terms that model APIs share.
type Role string

// The roles of a message.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Harness is the Name of a message that a coding agent's own program put in the user's role.
const Harness = "harness"

// Kind says what a part holds.
type Kind string

// The kinds of part. The zero value is plain text.
const (
	Text       Kind = ""
	ToolCall   Kind = "call"
	ToolResult Kind = "result"
	Thinking   Kind = "thinking"
	Attachment Kind = "attachment"
)

// A Message is one turn of a context or a reply.
type Message struct {
	Role  Role   `json:"role"`
	Name  string `json:"name,omitempty"` // its author, where the source names one
	ID    string `json:"id,omitempty"`   // the provider's id for it
	Parts []Part `json:"parts"`
}

// A Part is one piece of a message.
type Part struct {
	Kind Kind `json:"kind,omitempty"`
	// Text is the prose, a tool call's arguments or a tool's result.
	Text string `json:"text,omitempty"`
	// Structured says that the source held a JSON value, and Text is its compact form.
	Structured bool   `json:"structured,omitempty"`
	Tool       string `json:"tool,omitempty"`
	CallID     string `json:"call_id,omitempty"`
	Media      string `json:"media,omitempty"` // an attachment's media type; "image/*" or "*/*" if not stated
	// Digest tells one attachment from another: "file:" and a hash of its bytes, or "link:" and one of its address or id.
	Digest string `json:"digest,omitempty"`
	// Sealed is the reason why the part cannot be rewritten, if there is one.
	Sealed string `json:"sealed,omitempty"`
	// Unread says what the part is, if a model can read more in it than Text has.
	Unread string `json:"unread,omitempty"`
	// Address is where Text sits in the request. Only the dialect that set it can read it.
	Address string `json:"-"`
}

// Attached returns the part for a file of that media type. Any but an image may hold words.
func Attached(media string) Part {
	part := Part{Kind: Attachment, Media: media}
	if !strings.HasPrefix(media, "image/") {
		part.Unread = "an attached file (" + media + ")"
	}
	return part
}

// Say returns a message of one text part.
func Say(role Role, text string) Message {
	return Message{Role: role, Parts: []Part{{Text: text}}}
}

// Text returns the text of all parts, one to a line.
func (m Message) Text() string {
	if len(m.Parts) == 1 {
		return m.Parts[0].Text
	}
	texts := make([]string, 0, len(m.Parts))
	for _, p := range m.Parts {
		if p.Text != "" {
			texts = append(texts, p.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// A Span is the bytes [Start, End) of one part's text in a list of messages.
type Span struct {
	Message int `json:"message"`
	Part    int `json:"part"`
	Start   int `json:"start"`
	End     int `json:"end"`
}

// In returns the text that the span covers.
func (s Span) In(messages []Message) string {
	return messages[s.Message].Parts[s.Part].Text[s.Start:s.End]
}

// An Edit replaces a span with Text, or takes its whole part away.
type Edit struct {
	Span
	Text   string `json:"text,omitempty"`
	Remove bool   `json:"remove,omitempty"`
}

// Apply returns the messages as the edits leave them, without changing the
// originals. A removed part stays as empty text, so that spans keep their indexes.
// Where edits overlap, the union is replaced.
func Apply(messages []Message, edits []Edit) []Message {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int {
		return cmp.Or(a.Message-b.Message, a.Part-b.Part, a.Start-b.Start)
	})
	out := slices.Clone(messages)
	for len(edits) > 0 {
		first, n := edits[0], 1
		for n < len(edits) && edits[n].Message == first.Message && edits[n].Part == first.Part {
			n++
		}
		parts := slices.Clone(out[first.Message].Parts)
		parts[first.Part] = edited(parts[first.Part], edits[:n])
		out[first.Message].Parts = parts
		edits = edits[n:]
	}
	return out
}

func edited(part Part, edits []Edit) Part {
	var text strings.Builder
	at := 0
	for _, e := range edits {
		if e.Remove {
			return Part{Address: part.Address}
		}
		if e.Start >= at {
			text.WriteString(part.Text[at:e.Start])
			text.WriteString(e.Text)
		}
		at = max(at, e.End)
	}
	text.WriteString(part.Text[at:])
	part.Text = text.String()
	return part
}
