package config

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fumbleprof/fumble/internal/suggest"
)

// Limits on a config once its aliases are expanded.
const (
	maxNodes = 200_000
	maxDepth = 64
)

// A reader walks the YAML tree and keeps the first error, so that callers need not check each step.
// Scalars are taken as written: decoding would turn 1.10 into 1.1.
type reader struct {
	name, source string
	err, slip    error
}

func (r *reader) fail(n *yaml.Node, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s:%d:%d: %s", r.name, n.Line, n.Column, fmt.Sprintf(format, args...))
	}
}

// document parses the text and expands its aliases.
func (r *reader) document(text string) *yaml.Node {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var first, second yaml.Node
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		r.err = fmt.Errorf("%s:1: the file is empty; start it with `version: 1`", r.name)
		return nil
	} else if err != nil {
		r.err = syntaxError(r.name, text, err)
		return nil
	}
	if err := decoder.Decode(&second); err == nil && second.Content[0].Tag != "!!null" {
		r.fail(&second, "a second YAML document starts here; remove the `---`")
	} else if err != nil && !errors.Is(err, io.EOF) {
		r.err = syntaxError(r.name, text, err)
	}
	budget := maxNodes
	return r.expand(first.Content[0], 0, &budget)
}

func (r *reader) expand(n *yaml.Node, depth int, budget *int) *yaml.Node {
	if *budget--; *budget < 0 || depth > maxDepth {
		r.fail(n, "with its aliases expanded the file passes the limit of %d values or %d levels; "+
			"write the values out", maxNodes, maxDepth)
		return n
	}
	if n.Kind == yaml.AliasNode {
		return r.expand(n.Alias, depth+1, budget)
	}
	expanded := *n
	expanded.Content = nil
	for _, child := range n.Content {
		if r.err == nil {
			expanded.Content = append(expanded.Content, r.expand(child, depth+1, budget))
		}
	}
	return &expanded
}

func syntaxError(name, text string, err error) error {
	message, lines := strings.TrimPrefix(err.Error(), "yaml: "), strings.Split(text, "\n")
	line := 1
	if at := regexp.MustCompile(`^line (\d+): `).FindStringSubmatch(message); at != nil {
		line, _ = strconv.Atoi(at[1])
		message = message[len(at[0]):]
	}
	fix := "check the indentation, and put single quotes around a value that has `: ` or starts with a symbol"
	for _, slip := range [][2]string{
		{`^ *\t`, "indent with spaces, not tabs"},
		{`(^ *|:)\x{a0}`, "replace the no-break spaces with plain ones"},
		{`^\s*\*\s*->`, "put quotes around an edge that starts with *"},
		{`"[^"]*\\[^"\\nt/][^"]*"`, "put a pattern in single quotes, where a backslash stays a backslash"},
		{`[:\[,-]\s*\{\{`, "put quotes around a value that starts with {{"},
	} {
		at := 1 + slices.IndexFunc(lines, regexp.MustCompile(slip[0]).MatchString)
		near := line == 1 || line-1 <= at && at <= line+2 // the parser's line is rough, and 1 if it gives none
		if at > 0 && near {
			line, fix = at, slip[1]
			break
		}
	}
	return fmt.Errorf("%s:%d: %s; %s", name, line, message, fix)
}

func isNull(n *yaml.Node) bool { return n.Tag == "!!null" }

// entries calls visit for each key of a mapping, with `<<` merged in.
func (r *reader) entries(n *yaml.Node, visit func(key, value *yaml.Node)) {
	if isNull(n) || r.err != nil {
		return
	}
	if n.Kind != yaml.MappingNode {
		r.fail(n, "expected keys and values here, as in `name: value`")
		return
	}
	seen := map[string]int{}
	var merged []*yaml.Node
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		switch {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case key.Kind != yaml.ScalarNode || key.Value == "":
			r.fail(key, "expected a name here")
		case seen[key.Value] > 0:
			r.fail(key, "%q is already set on line %d; keep one", key.Value, seen[key.Value])
		default:
			seen[key.Value] = key.Line
			visit(key, value)
		}
	}
	for _, m := range merged {
		r.entries(m, func(key, value *yaml.Node) {
			if seen[key.Value] == 0 {
				seen[key.Value] = key.Line
				visit(key, value)
			}
		})
	}
}

// fields returns a mapping's values by key, and refuses any key that is not known.
func (r *reader) fields(n *yaml.Node, known []string) map[string]*yaml.Node {
	values := map[string]*yaml.Node{}
	r.entries(n, func(key, value *yaml.Node) {
		switch {
		case slices.Contains(known, key.Value):
			values[key.Value] = value
		case n.Style == yaml.FlowStyle && isNull(value):
			r.fail(key, "%q is read as a key, because a comma ends a value inside { }; put quotes around the value", key.Value)
		default:
			r.fail(key, "unknown key %q; %s", key.Value, suggest.Fix(key.Value, known))
		}
	})
	return values
}

// text returns a scalar, or "" for a key that is absent.
func (r *reader) text(n *yaml.Node) string {
	switch {
	case n == nil:
		return ""
	case n.Kind == yaml.MappingNode && n.Style == yaml.FlowStyle:
		r.fail(n, "expected text here; put quotes around a value that starts with {")
	case n.Kind != yaml.ScalarNode:
		r.fail(n, "expected one piece of text here; put quotes around it if it has brackets or `: `")
	case isNull(n) || strings.TrimSpace(n.Value) == "":
		r.fail(n, "the value is empty; fill it in or remove the key")
	case strings.HasPrefix(n.Tag, "!") && !strings.HasPrefix(n.Tag, "!!"):
		r.fail(n, "%s is read as a YAML tag; put quotes around the value", n.Tag)
	case n.Style == 0 && strings.Contains(n.Value, ":\u00a0"):
		r.fail(n, "a no-break space follows the colon; replace it with a plain one")
	case n.Style == 0 && (strings.HasPrefix(n.Value, "“") || strings.HasPrefix(n.Value, "‘")):
		r.fail(n, "the value is in curly quotes; use straight ones")
	}
	if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		return strings.TrimRight(n.Value, "\n") // YAML adds it, and nobody meant a pattern to need it
	}
	return n.Value
}

// list returns a sequence of scalars. One scalar stands for a list of one.
func (r *reader) list(n *yaml.Node) []string {
	if n == nil {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		return []string{r.text(n)}
	}
	texts := make([]string, len(n.Content))
	for i, element := range n.Content {
		texts[i] = r.text(element)
		if i > 0 && r.err == nil && splitsNumber(n.Content[i-1], element) {
			joined := n.Content[i-1].Value + "," + element.Value
			r.fail(n.Content[i-1], "%s is read as two values; write \"%[1]s\", or put a space after the comma", joined)
		}
	}
	return texts
}

// splitsNumber reports whether two unquoted values are parted by only a comma between digits, as in [$4,200].
func splitsNumber(a, b *yaml.Node) bool {
	const digits = "0123456789"
	touch := b.Style == 0 && a.Line == b.Line && a.Column+len([]rune(a.Value))+1 == b.Column
	return touch && strings.TrimRight(a.Value, digits) != a.Value && strings.TrimLeft(b.Value, digits) != b.Value
}

func (r *reader) choice(n *yaml.Node, choices ...string) string {
	text := r.text(n)
	if n != nil && !slices.Contains(choices, text) {
		r.fail(n, "%q is not allowed here; use %s", text, strings.Join(choices, " or "))
	}
	return text
}

func (r *reader) flag(n *yaml.Node) bool {
	if n != nil && n.Tag == "!!bool" {
		return strings.EqualFold(n.Value, "true")
	}
	return r.choice(n, "true", "false") == "true"
}

func (r *reader) rate(n *yaml.Node) *float64 {
	if n == nil {
		return nil
	}
	rate, err := ParseRate(r.text(n))
	if err != nil {
		r.fail(n, "%v", err)
	}
	return &rate
}
