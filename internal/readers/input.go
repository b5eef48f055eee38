package readers

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/text/textfile"
	"github.com/fumbleprof/fumble/internal/wire/dialect"
)

// An input is a file's text from some point on. It holds only what has been looked at and not yet passed.
type input struct {
	ahead string
	rest  io.Reader
	err   error // that ended rest: io.EOF if all went well
	line  int
}

// peek returns up to n bytes. When it has to read it takes n more, so that no byte is copied often.
func (in *input) peek(n int) string {
	if len(in.ahead) < n && in.err == nil {
		var text strings.Builder
		more := max(n, 4*headBytes)
		text.Grow(len(in.ahead) + more)
		text.WriteString(in.ahead)
		_, in.err = io.CopyN(&text, in.rest, int64(more))
		in.ahead = text.String()
	}
	return in.ahead[:min(n, len(in.ahead))]
}

// failure returns what kept the file from being read to its end.
func (in *input) failure() error {
	if errors.Is(in.err, io.EOF) {
		return nil
	}
	return in.err
}

// all returns everything that has not been passed.
func (in *input) all() io.Reader {
	if in.err != nil {
		in.rest = failing{in.err}
	}
	return io.MultiReader(strings.NewReader(in.ahead), in.rest)
}

// pass moves beyond text, which is the start of what lies ahead.
func (in *input) pass(text string) {
	in.line += strings.Count(text, "\n")
	in.ahead = in.ahead[len(text):]
}

// next passes over what may part two values, and returns the byte that follows, or "" at the end.
func (in *input) next() string {
	const recordSeparator = "\x1e" // of RFC 7464
	for {
		text := in.peek(64)
		rest := strings.TrimLeft(text, " \t\n,:"+recordSeparator+textfile.Marks)
		if rest == text {
			return in.peek(1)
		}
		in.pass(text[:len(text)-len(rest)])
	}
}

// reach looks ever further, until find says that it has seen enough. It gives up at limit bytes.
func (in *input) reach(limit int, find func(text string) (found string, enough bool)) string {
	for n := headBytes; ; n *= 2 {
		text := in.peek(min(n, limit+1))
		if found, enough := find(text); enough || len(text) < n {
			return found
		}
	}
}

// restOfLine returns the line from here, or as much of it as the window holds.
func (in *input) restOfLine() string {
	return in.reach(window, func(text string) (string, bool) {
		line, _, ended := strings.Cut(text, "\n")
		return line, ended
	})
}

// value returns the text from here to the matching bracket or quote, or "" if there is none within limit bytes.
// gjson answers from JSON that is broken or cut off, so the caller has to check that it is valid.
func (in *input) value(limit int) string {
	return in.reach(limit, func(text string) (string, bool) {
		if !strings.ContainsAny(text[:min(len(text), 1)], `{["`) { // a number or a bare word
			end := strings.IndexAny(text, ",]}\n")
			return text[:max(end, 0)], end >= 0
		}
		first := gjson.Get(text, "..0").Raw
		// Where the brackets do not match, gjson gives all of the text.
		if first != "" && (len(first) < len(text) || dialect.ValidJSON(first)) {
			return first, true
		}
		return "", runsIntoAnother(text)
	})
}

// runsIntoAnother reports whether text is a value that was cut off, and then more records. Its brackets
// will never match, and looking a whole window ahead for each such value would make reading quadratic.
func runsIntoAnother(text string) bool {
	if !strings.Contains(text, "\n{") && !strings.Contains(text, "\n[") {
		return false
	}
	err := json.NewDecoder(strings.NewReader(text)).Decode(new(json.RawMessage))
	return errors.As(err, new(*json.SyntaxError))
}
