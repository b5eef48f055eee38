package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/text"
)

// A slip is valid YAML that says something other than what was typed. It is
// refused before anything is measured, but does not keep a stored run from opening.

// findSlips notes the first one in the values by which text is found.
func (r *reader) findSlips(values ...*yaml.Node) {
	for _, n := range values {
		if n == nil || r.slip != nil {
			continue
		}
		if slip := r.slipIn(n); slip != "" {
			r.slip = fmt.Errorf("%s:%d:%d: %s", r.name, n.Line, n.Column, slip)
		}
		r.findSlips(n.Content...)
	}
}

var (
	// swallowed is what double quotes make of \b, \a, \f, \v, \0, \N, \L and \P, or of the \n in C:\new.
	swallowed = lazy.Regexp(`[\x00\x07\x08\x0b\x0c\x{85}\x{2028}\x{2029}]|\b[A-Z]:[\t\n\r\x1b]\w`)
	// nameEnding follows a comma inside a name.
	nameEnding = lazy.Regexp(`^(?:Inc|LLC|Ltd|Jr|Sr)\.?$`)
)

func (r *reader) slipIn(n *yaml.Node) string {
	switch {
	case n.Kind == yaml.ScalarNode && n.Style == 0 && endsEarly(n.Value, n.LineComment):
		return fmt.Sprintf("YAML takes `%s` for a comment; write %s. For a real comment, put quotes around the value",
			n.LineComment, quoted(n.Value+" "+n.LineComment))
	case n.Style == yaml.DoubleQuotedStyle && swallowed().MatchString(n.Value):
		return "in double quotes, YAML makes a control character of a backslash and a letter; write " + r.inSingleQuotes(n)
	case n.Kind == yaml.SequenceNode && n.Style == yaml.FlowStyle:
		for i := 1; i < len(n.Content); i++ {
			if a, b := n.Content[i-1], n.Content[i]; a.Style == 0 && b.Style == 0 && isOnePhrase(a.Value, b.Value) {
				return fmt.Sprintf("the comma makes two values of one; write %s. For two, put quotes around each",
					quoted(a.Value+", "+b.Value))
			}
		}
	}
	return ""
}

// endsEarly reports whether a comment is the rest of the value, as in "is #4211" and "is # 4211".
func endsEarly(value, comment string) bool {
	rest := strings.TrimLeft(comment, "#")
	if rest == "" {
		return false
	}
	lastWord := value[strings.LastIndexByte(value, ' ')+1:]
	startsWithNumber := strings.IndexAny(strings.TrimSpace(rest), "0123456789") == 0
	return rest[0] != ' ' && rest[0] != '\t' || startsWithNumber && text.Common(lastWord)
}

// isOnePhrase reports whether the comma between a and b belongs to a date or a name.
func isOnePhrase(a, b string) bool {
	spansComma := func(t text.Token) bool { return t.Kind == text.Date && t.Start < len(a) && t.End > len(a) }
	isWeekday := strings.HasSuffix(a, "day") && !strings.Contains(a, " ")
	next := text.Tokens(b)
	beforeDate := isWeekday && len(next) > 0 && next[0].Kind == text.Date
	return beforeDate || nameEnding().MatchString(b) || slices.ContainsFunc(text.Tokens(a+", "+b), spansComma)
}

func quoted(value string) string { return "'" + strings.ReplaceAll(value, "'", "''") + "'" }

var doubleQuoted = lazy.Regexp(`^"((?:[^"\\]|\\.)*)"`)

// inSingleQuotes spells a value as it was typed, but for its quotes.
func (r *reader) inSingleQuotes(n *yaml.Node) string {
	lines := strings.Split(r.source, "\n")
	line := []rune(lines[min(n.Line, len(lines))-1])
	typed := doubleQuoted().FindStringSubmatch(string(line[min(n.Column-1, len(line)):]))
	if typed == nil {
		return "it in single quotes"
	}
	return quoted(strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(typed[1]))
}
