package judge

import (
	"strings"
	"unicode/utf8"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/internal/text/redact"
	"github.com/fumbleprof/fumble/traces"
)

const (
	// passageBytes fits, with the instructions and a reply, in the 4,096 tokens that local servers often allow.
	passageBytes = 6000
	// overlapBytes of each passage open the next, so that no statement is seen only in halves.
	overlapBytes = 400
)

// A passage is what the model reads in one request: decoded text, and where it came from.
type passage struct {
	text   string
	pieces []piece
}

// A piece is one part's text. It may begin before its passage and end after it.
type piece struct {
	message, part int
	at            int     // where it begins in the passage
	raw           []int32 // where each byte is in the part, and then the part's end
}

// passagesOf cuts before each assistant message, and within turns that are too long. A history
// grows by whole turns, so its earlier passages stay the same and their answers are in the cache.
func passagesOf(messages []traces.Message, redactor redact.Redactor) []passage {
	var text strings.Builder
	var pieces []piece
	var ends []int
	for m, message := range messages {
		if m > 0 && message.Role == traces.Assistant && messages[m-1].Role != traces.Assistant {
			ends = append(ends, text.Len())
		}
		for p, part := range message.Parts {
			if strings.TrimSpace(part.Text) == "" {
				continue
			}
			if text.Len() > 0 {
				text.WriteString("\n\n")
			}
			text.WriteString(heading(message, part, len(pieces) == 0))
			decoded, raw := decode(redactor.Mask(part.Text))
			pieces = append(pieces, piece{m, p, text.Len(), raw})
			text.WriteString(decoded)
		}
	}
	whole := passage{text.String(), pieces}
	var passages []passage
	start := 0
	for _, end := range append(ends, text.Len()) {
		for start < end {
			stop := end
			if end-start > passageBytes {
				stop = breakAfter(whole.text, start+passageBytes-overlapBytes, start+passageBytes)
			}
			passages = append(passages, whole.cut(breakAfter(whole.text, start-overlapBytes, start-overlapBytes/2), stop))
			start = stop
		}
	}
	return passages
}

// heading says whose words follow. Text that opens the passage needs none.
func heading(message traces.Message, part traces.Part, first bool) string {
	switch {
	case part.Kind != traces.Text:
		return "[" + strings.TrimSpace(string(part.Kind)+" "+part.Tool) + "]\n"
	case first:
		return ""
	}
	return "[" + strings.TrimSpace(string(message.Role)+" "+message.Name) + "]\n"
}

// breakAfter returns the best place to cut s between from and to: after a line, a sentence or a word.
func breakAfter(s string, from, to int) int {
	if from <= 0 {
		return 0
	}
	if to >= len(s) {
		return len(s)
	}
	for from < to && !utf8.RuneStart(s[from]) {
		from++
	}
	window := s[from:to]
	if i := strings.IndexByte(window, '\n'); i >= 0 {
		return from + i + 1
	}
	if sentences := text.Sentences(window); len(sentences) > 1 {
		return from + sentences[1].Start
	}
	return from + strings.IndexByte(window, ' ') + 1
}

func (p passage) cut(start, end int) passage {
	out := passage{text: p.text[start:end]}
	for _, c := range p.pieces {
		if c.at < end && c.at+len(c.raw) > start {
			c.at -= start
			out.pieces = append(out.pieces, c)
		}
	}
	return out
}

// around returns a quote with the text on either side.
func (p passage) around(s text.Span) string {
	start := breakAfter(p.text, s.Start-overlapBytes, s.Start-overlapBytes/2)
	return p.text[start:breakAfter(p.text, s.End+overlapBytes/2, s.End+overlapBytes)]
}

// spans returns where a span of the passage is in the messages.
func (p passage) spans(messages []traces.Message, s text.Span) []traces.Span {
	var spans []traces.Span
	for _, c := range p.pieces {
		if start, end := max(s.Start-c.at, 0), min(s.End-c.at, len(c.raw)-1); start < end {
			root := text.Layers(messages[c.message].Parts[c.part].Text)[0]
			spans = appendMembers(spans, root, traces.Span{Message: c.message, Part: c.part, Start: int(c.raw[start]), End: int(c.raw[end])})
		}
	}
	return spans
}

// appendMembers splits a span that crosses JSON members into one for each. Whole, it would stand for all of their parent.
func appendMembers(spans []traces.Span, root *text.Layer, s traces.Span) []traces.Span {
	l, from, to := root.Deepest(s.Start, s.End)
	members := l.Values
	if n := l.NodeAt(from, to); n != nil {
		members = n.Children
	} else if !endsInside(members, from) && !endsInside(members, to) {
		return append(spans, s)
	}
	before := len(spans)
	for _, n := range members {
		inner := s
		inner.Start, inner.End = max(l.Raw(n.MemberStart), s.Start), min(l.Raw(n.End), s.End)
		if inner.Start < inner.End && inner != s {
			spans = appendMembers(spans, root, inner)
		}
	}
	if len(spans) == before {
		return append(spans, s)
	}
	return spans
}

func endsInside(values []*text.Node, at int) bool {
	for _, n := range values {
		if n.Start < at && at < n.End {
			return true
		}
	}
	return false
}

// decode undoes JSON escapes at every depth, and says where each byte was.
func decode(s string) (string, []int32) {
	var out strings.Builder
	raw := make([]int32, 0, len(s)+1)
	var write func(l *text.Layer)
	write = func(l *text.Layer) {
		at := 0
		copyUpTo := func(end int) {
			for ; at < len(l.Text) && l.Raw(at) < end; at++ {
				out.WriteByte(l.Text[at])
				raw = append(raw, int32(l.Raw(at)))
			}
		}
		for _, child := range l.Children {
			copyUpTo(child.Raw(0))
			write(child)
			at = l.Local(child.Raw(len(child.Text)))
		}
		copyUpTo(len(s))
	}
	write(text.Layers(s)[0])
	return out.String(), append(raw, int32(len(s)))
}
