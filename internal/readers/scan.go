package readers

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// window is the largest JSON value that is read whole. A larger one is taken apart. Tests lower it.
var window = 8 << 20

const (
	maxRecord  = 256 << 20 // bytes in a single span or chat log
	maxNesting = 1000
)

// A scanner finds where JSON values end, without holding more of the input than one of them.
type scanner struct {
	r    io.Reader
	buf  []byte
	pos  int
	line int
	eof  bool
	err  error // other than io.EOF
}

// more reads on, and reports whether there was anything left.
func (s *scanner) more() bool {
	if s.eof {
		return false
	}
	s.buf, s.pos = append(s.buf[:0], s.buf[s.pos:]...), 0
	s.buf = slices.Grow(s.buf, max(len(s.buf), headBytes))
	n, err := io.ReadAtLeast(s.r, s.buf[len(s.buf):cap(s.buf)], 1)
	s.buf = s.buf[:len(s.buf)+n]
	if s.eof = err != nil; s.eof && !errors.Is(err, io.EOF) {
		s.err = err
	}
	return n > 0
}

func (s *scanner) peek(n int) []byte {
	for len(s.buf)-s.pos < n && s.more() {
		continue
	}
	return s.buf[s.pos:min(s.pos+n, len(s.buf))]
}

// unread returns the input beyond the first headBytes.
func (s *scanner) unread() io.Reader {
	rest := s.r
	if s.err != nil {
		rest = failing{s.err}
	}
	return io.MultiReader(bytes.NewReader(s.buf[min(headBytes, len(s.buf)):]), rest)
}

func (s *scanner) advance(n int) {
	s.line += bytes.Count(s.buf[s.pos:s.pos+n], []byte{'\n'})
	s.pos += n
}

// next passes over spaces and separators, and returns the byte that follows.
func (s *scanner) next() (c byte, ok bool) {
	for s.pos < len(s.buf) || s.more() {
		switch c = s.buf[s.pos]; c {
		case ' ', '\t', '\r', '\n', ',', ':', 0x1a, 0x1e:
			s.advance(1)
		case 0xef: // files that were joined keep their byte order marks
			if string(s.peek(3)) != "\ufeff" {
				return c, true
			}
			s.advance(3)
		default:
			return c, true
		}
	}
	return 0, false
}

// restOfLine returns the line from here, and whether it ends within the window.
func (s *scanner) restOfLine() (line []byte, whole bool) {
	for from := 0; ; {
		line = s.buf[s.pos:]
		if i := bytes.IndexByte(line[from:], '\n'); i >= 0 {
			return line[:from+i], from+i <= window
		}
		if from = len(line); from > window || !s.more() {
			return s.buf[s.pos:], from <= window
		}
	}
}

// value returns the value that starts here, or nil if it does not end within limit bytes.
// It only matches brackets and quotes: the value may still not be JSON.
func (s *scanner) value(limit int) []byte {
	depth, quoted, i := 0, false, 0
	for {
		text := s.buf[s.pos:min(s.pos+limit, len(s.buf))]
		for ; i < len(text); i++ {
			switch c := text[i]; {
			case quoted && c == '\\':
				i++
			case quoted && c == '\n':
				return nil
			case c == '"':
				if quoted = !quoted; !quoted && depth == 0 {
					return text[:i+1]
				}
			case quoted:
			case c == '{' || c == '[':
				if depth++; depth > maxNesting {
					return nil
				}
			case depth == 0 && (c == '}' || c == ']' || c == ',' || c == '\n'):
				return text[:max(i, 1)]
			case c == '}' || c == ']':
				if depth--; depth == 0 {
					return text[:i+1]
				}
			}
		}
		if i >= limit || !s.more() {
			return nil
		}
	}
}

// readJSON reads JSON Lines, one document or several.
func (f *file) readJSON(s *scanner) error {
	lines := false // a line has been a whole object, so one that is not is bad
	for c, ok := s.next(); ok && !f.stopped(); c, ok = s.next() {
		f.line = s.line
		line, whole := s.restOfLine()
		size, opens := len(line), c == '{' || c == '['
		if whole && opens && gjson.ValidBytes(line) {
			lines = true
			f.take(s, line, frame{})
			continue
		}
		limit := window
		alone := len(bytes.TrimSpace(line[:min(size, 8)])) == 1 // the bracket that opens an indented document
		if lines && whole && !alone {
			limit = size
		}
		if opens {
			if value := s.value(limit); value != nil && gjson.ValidBytes(value) {
				f.take(s, value, frame{})
				continue
			}
		}
		if opens && (!whole || alone || !lines && !s.startsRecord(size+1)) {
			if f.takeApart(s, frame{}) {
				continue
			}
			f.skipBroken(s)
			continue
		}
		f.skipLine(s, "not valid JSON")
	}
	return s.err
}

// startsRecord reports whether the line at that offset looks like one of JSON Lines.
func (s *scanner) startsRecord(offset int) bool {
	text := s.peek(offset + 8)
	return bytes.HasPrefix(bytes.TrimLeft(text[min(offset, len(text)):], "\r\n"), []byte(`{"`))
}

func (f *file) skipLine(s *scanner, why string) {
	line, whole := s.restOfLine()
	f.skip(why, line)
	for s.advance(len(line)); !whole; s.advance(len(line)) {
		line, whole = s.restOfLine()
	}
}

// skipBroken passes over what is left of a document, up to a line that opens another.
func (f *file) skipBroken(s *scanner) {
	f.line = s.line
	f.skip("the JSON is cut off or broken from here", s.peek(window))
	f.cutOff()
	for !f.stopped() {
		line, _ := s.restOfLine()
		s.advance(len(line))
		switch next := string(s.peek(2)); {
		case next == "" || next == "\n{" || next == "\n[":
			return
		case next[0] == '\n':
			s.advance(1)
		}
	}
}

// A frame is the text around a value in a document that is being taken apart.
// With it, each piece is a small document of the same shape as the whole.
type frame struct {
	before, after string
	depth         int
}

func (f *file) take(s *scanner, value []byte, in frame) {
	if f.whole = in.depth == 0; !utf8.Valid(value) {
		f.skip("not UTF-8 text; save the file with the encoding UTF-8", value)
	} else if !f.record(gjson.Parse(in.before + string(value) + in.after)) {
		f.skip("not a span, message or handoff", value)
	}
	s.advance(len(value))
}

// lists are the members that hold many records.
var lists = []string{"resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans", "instrumentationLibrarySpans", "spans",
	"resourceLogs", "resource_logs", "scopeLogs", "scope_logs", "logRecords", "log_records", "data", "observations", "traces", "trace", "result"}

// takeApart reads an array or object that is too large to hold, or is broken, piece by piece.
// It reports whether it came to the end.
func (f *file) takeApart(s *scanner, in frame) bool {
	opening, _ := s.next()
	if opening != '[' && opening != '{' || in.depth > 12 {
		return false
	}
	s.advance(1)
	members, split := "", false
	for c, ok := s.next(); ok && !f.stopped(); c, ok = s.next() {
		if c == ']' || c == '}' {
			if s.advance(1); opening == '{' && !split && !f.record(gjson.Parse(in.before+"{"+members+`"":0}`+in.after)) {
				f.skip("not a span, message or handoff", nil)
			}
			return true
		}
		if opening == '[' {
			if !f.takeElement(s, frame{in.before + "[", "]" + in.after, in.depth + 1}) {
				return false
			}
			continue
		}
		key := string(s.value(window))
		if c != '"' || key == "" {
			return false
		}
		s.advance(len(key))
		if c, _ = s.next(); slices.Contains(lists, gjson.Parse(key).Str) && (c == '[' || c == '{' && s.value(window) == nil) {
			if split = true; !f.takeApart(s, frame{in.before + "{" + members + key + ":", "}" + in.after, in.depth + 1}) {
				return false
			}
			continue
		}
		value := s.value(maxRecord)
		if value == nil || !gjson.ValidBytes(value) {
			return false
		}
		members += key + ":" + string(value) + ","
		s.advance(len(value))
	}
	return false
}

func (f *file) takeElement(s *scanner, in frame) bool {
	f.line = s.line
	value := s.value(window)
	switch {
	case value == nil:
		return f.takeApart(s, in)
	case gjson.ValidBytes(value):
		f.take(s, value, in)
	default:
		f.skip("not valid JSON", value)
		s.advance(len(value))
	}
	return true
}
