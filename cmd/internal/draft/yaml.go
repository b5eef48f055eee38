package draft

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// Workflow returns the start of the config, which is enough to run a trial.
func (d *Draft) Workflow() string {
	if d.Command.Empty() {
		return "version: 1\n# To profile as well as audit, say how to run one trial.\n# workflow: {command: python team.py}\n"
	}
	text := "version: 1\nworkflow:\n  command: "
	if d.Command.Shell != "" {
		text += scalar(d.Command.Shell) + "\n"
	} else {
		text += list(d.Command.Args) + "\n"
	}
	if d.Timeout > 0 {
		text += fmt.Sprintf("  timeout: %s\n", d.Timeout)
	}
	if d.Warm {
		text += "  warm: true  # import the libraries once, and fork each trial\n"
	}
	if len(d.Tools) > 0 {
		text += "  # Every trial runs its tools, and a twin runs them on damaged input. Keep here those with real effects:\n" +
			"  # a trial then ends when a model calls one, and it never runs.\n" +
			"  # stop_at: " + list(d.Tools) + "\n"
	}
	return text
}

// Text returns the draft as a fumble.yaml.
func (d *Draft) Text() string {
	var out strings.Builder
	line := func(comment, format string, args ...any) {
		fmt.Fprintf(&out, format, args...)
		if comment != "" {
			parts := func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }
			out.WriteString("  # " + strings.Join(strings.FieldsFunc(comment, parts), " "))
		}
		out.WriteString("\n")
	}
	out.WriteString("# Drafted by `fumble init` from what it saw. Correct it before you rely on the numbers.\n")
	out.WriteString(d.Workflow())

	if len(d.Agents) > 0 {
		line("", "\n# How to recognise each agent's model calls. All that is given must hold.\nagents:")
	}
	for _, a := range d.Agents {
		line(a.Comment, "  %s: {%s}", scalar(a.Name), strings.Join(a.fields(), ", "))
	}

	line("", "\n# What a receiver must know. These are candidates: keep those that matter, and add your own.")
	if len(d.Items) == 0 {
		line("", "# None was in every trial.\n# items:\n#   budget: {claim: The budget is $500, match: [$500]}")
	} else {
		line("", "items:")
	}
	for _, item := range d.Items {
		if item.Every != "" {
			line(item.Comment, "  %s: {every: %s}", scalar(item.Name), element(item.Every))
			continue
		}
		line(item.Comment, "  %s:", scalar(item.Name))
		line("", "    claim: %s", scalar(item.Claim))
		switch {
		case item.Match != nil:
			line("", "    match: %s", list(item.Match))
		case item.Pattern != "":
			line("", "    pattern: %s", scalar(item.Pattern))
		case item.Attachment != "":
			line("", "    attachment: %s", scalar(item.Attachment))
		}
	}

	line("", "\n# Each edge requires all that its sender held. Remove what its receiver does not need.\nedges:")
	for _, e := range d.Edges {
		line("", "  %s:\n    requires: %s", scalar(e.String()), list(e.Requires))
	}
	return out.String()
}

func (a Agent) fields() (fields []string) {
	if a.Prompt != "" {
		fields = append(fields, "prompt: "+element(a.Prompt))
	}
	if a.Task != "" {
		fields = append(fields, "task: "+element(a.Task))
	}
	for name, value := range a.Header { // there is at most one
		fields = append(fields, "header: {"+name+": "+element(value)+"}")
	}
	if a.Tools != nil {
		fields = append(fields, "tools: "+list(a.Tools))
	}
	if a.Model != "" {
		fields = append(fields, "model: "+element(a.Model))
	}
	if a.Helper {
		fields = append(fields, "helper: true")
	}
	return fields
}

func scalar(text string) string { return encode(text, text) }

// element is scalar for the inside of [] or {}, where a comma needs quotes too.
func element(text string) string {
	in := encode(struct {
		List []string `yaml:"l,flow"`
	}{[]string{text}}, text)
	return strings.TrimSuffix(strings.TrimPrefix(in, "l: ["), "]")
}

func list(texts []string) string {
	elements := make([]string, len(texts))
	for i, text := range texts {
		elements[i] = element(text)
	}
	return "[" + strings.Join(elements, ", ") + "]"
}

// encode keeps a value on one line, with any control character in its text spelled out.
func encode(value any, text string) string {
	encoded, err := yaml.Marshal(value)
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }
	if err != nil || strings.ContainsFunc(text, unprintable) {
		return strconv.Quote(strings.ToValidUTF8(text, "\ufffd"))
	}
	return strings.TrimSuffix(string(encoded), "\n")
}
