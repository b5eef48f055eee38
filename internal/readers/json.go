package readers

import (
	"cmp"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/text/textfile"
	"github.com/fumbleprof/fumble/internal/wire/dialect"
)

// window is the largest JSON value that is read whole. A larger one is taken apart. Tests lower it.
var window = 8 << 20

const (
	maxFrames = 12 // no format has its records deeper than this

	notJSON   = "not valid JSON"
	notRecord = "not a span, message or handoff"
)

// readJSON reads JSON Lines, one document or several.
func (f *file) readJSON(in *input) error {
	inLines := false // the last record had a line to itself, so a bad one ends with its line too
	for first := in.next(); first != "" && !f.stopped(); first = in.next() {
		f.line = in.line
		if !isBracket(first) {
			f.skipLine(in)
			continue
		}
		switch value := in.value(window); {
		case dialect.ValidJSON(value):
			f.take(value, frame{})
			in.pass(value)
			inLines = !strings.Contains(value, "\n") && in.peek(1) == "\n"
		case isTooDeep(cmp.Or(value, in.restOfLine())):
			return errTooDeep
		case isBadLine(in, inLines):
			f.skipLine(in)
			inLines = true
		case !f.takeApart(in, frame{}):
			f.skipBroken(in)
		}
	}
	return in.failure()
}

func isTooDeep(value string) bool {
	err := json.Unmarshal([]byte(value), new(json.RawMessage))
	return err != nil && strings.Contains(err.Error(), "max depth")
}

func isBracket(next string) bool { return next == "{" || next == "[" }

// isBadLine tells a bad line of JSON Lines from the start of a document that is large or broken.
func isBadLine(in *input, inLines bool) bool {
	line := in.restOfLine()
	if len(line) > window || isBracket(strings.TrimSpace(line)) {
		return false
	}
	following := strings.TrimLeft(in.peek(len(line) + 8)[len(line):], "\n")
	return inLines || strings.HasPrefix(following, `{"`)
}

func (f *file) skipLine(in *input) {
	why := notJSON
	if line := in.restOfLine(); len(in.peek(len(line)+1)) == len(line) {
		why = "the last line is not whole, as in a file that is still being written"
	}
	f.skip(why, "")
	f.passLine(in)
}

// skipBroken passes over what is left of a document, up to a line that opens another.
func (f *file) skipBroken(in *input) {
	if f.stopped() {
		return
	}
	f.line = in.line
	f.skip("the JSON is cut off or broken from here", "")
	f.cutOff()
	for f.passLine(in); in.peek(1) != "" && !isBracket(in.peek(1)) && !f.stopped(); {
		f.passLine(in)
	}
}

// passLine moves beyond the line's end, and marks the runs that the line names.
func (f *file) passLine(in *input) {
	for line := in.restOfLine(); line != ""; line = in.restOfLine() {
		f.markDamaged(line)
		in.pass(line)
	}
	in.pass(in.peek(1))
}

// A frame is the text around a value in a document that is being taken apart.
// With it, each piece is a small document of the same shape as the whole.
type frame struct {
	before, after string
	depth         int
}

func (outer frame) with(before, after string) frame {
	return frame{outer.before + before, after + outer.after, outer.depth + 1}
}

// take reads valid JSON.
func (f *file) take(value string, around frame) {
	f.whole = around.depth == 0
	if !utf8.ValidString(value) {
		f.skip(textfile.ErrNotText.Error(), value)
	} else if record := gjson.Parse(around.before + value + around.after); !f.record(record) {
		f.stranger(record)
		f.skip(notRecord, value)
	}
}

// takeApart reads an array or object that is too large to hold, or is broken, piece by piece.
// It reports whether it came to the end.
func (f *file) takeApart(in *input, around frame) bool {
	opening := in.next()
	if !isBracket(opening) || around.depth > maxFrames {
		return false
	}
	in.pass(opening)
	if opening == "[" {
		return f.takeElements(in, around.with("[", "]"))
	}
	return f.takeMembers(in, around)
}

// closes passes a closing bracket, if one comes next.
func closes(in *input) bool {
	next := in.next()
	if next != "]" && next != "}" {
		return false
	}
	in.pass(next)
	return true
}

// takeElements reads as many elements at once as outweigh the frame, which is read again with each piece.
func (f *file) takeElements(in *input, around frame) bool {
	var piece []string
	size := 0
	flush := func() {
		if piece != nil {
			f.take(strings.Join(piece, ","), around)
		}
		piece, size = nil, 0
	}
	defer flush()
	for !closes(in) && !f.stopped() {
		value := in.value(window)
		valid, isText := dialect.ValidJSON(value), utf8.ValidString(value)
		if size >= len(around.before) || !valid || !isText {
			flush()
		}
		f.line = in.line
		switch {
		case valid && isText:
			piece, size = append(piece, value), size+len(value)
		case valid:
			f.take(value, around)
		case value != "" && quotesInOrder(value):
			f.skip(notJSON, value)
		case f.takeApart(in, around):
			continue
		default:
			return false
		}
		in.pass(value)
	}
	return true
}

var (
	stringsEndOnTheirLine = lazy.Regexp(`^(?:[^"]|"(?:[^"\\\n]|\\.)*")*$`)
	stringsEndAtSeparator = lazy.Regexp(`^(?:[^"\\]|"(?:[^"\\]|\\.)*"\s*[,:\]}])*$`)
)

// quotesInOrder reports whether a bad value ends where it seems to, as when its only fault is Python's NaN.
// After a stray quote, brackets match by chance, and there is no telling where the next element starts.
func quotesInOrder(value string) bool {
	if strings.Contains(value, "\n") {
		return stringsEndOnTheirLine().MatchString(value)
	}
	return stringsEndAtSeparator().MatchString(value)
}

// takeMembers takes apart the members that hold many records, each framed by the members before it.
// An object with no such member is one record.
func (f *file) takeMembers(in *input, around frame) bool {
	members, split, size := []string{"{"}, false, 0
	for !closes(in) && !f.stopped() {
		key := in.value(window)
		if in.next() != `"` || !dialect.ValidJSON(key) {
			return false
		}
		in.pass(key)
		opening := in.next()
		isList := isBracket(opening) && holdsRecords(gjson.Parse(key).Str)
		if isList && (opening == "[" || !dialect.ValidJSON(in.value(window))) {
			split = true
			if !f.takeApart(in, around.with(strings.Join(members, "")+key+":", "}")) {
				return false
			}
			continue
		}
		value := in.value(maxValue)
		if size += len(value); size > maxValue || value == "" && len(in.ahead) > maxValue {
			f.limit = errTooLarge
		}
		if !dialect.ValidJSON(value) || f.stopped() {
			return false
		}
		members = append(members, key, ":", value, ",")
		in.pass(value)
	}
	if !split {
		f.take(strings.Join(append(members, `"":0}`), ""), around) // a member has to follow the last comma
	}
	return true
}
