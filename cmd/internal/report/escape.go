package report

// This file owns the rule that a workflow's text stays text. Names, errors and messages come from the
// program under test, and whatever shows them may act on what they hold: a terminal, a CI runner that
// reads the log, a Markdown page or a spreadsheet. HTML and XML are escaped by their own encoders.

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/fumbleprof/fumble/internal/lazy"
)

// Line makes text safe as one line, or a part of one, where a line break could pass for fumble's own.
func Line(text string) string {
	return plain(strings.ReplaceAll(strings.ReplaceAll(text, "\n", " "), "\t", " "))
}

// Error makes an error safe for a terminal. Its later lines are indented, so that none can pass for another message.
func Error(err error) string {
	return plain(strings.NewReplacer("\n  ", "\n  ", "\n", "\n  ").Replace(err.Error()))
}

// plain keeps line breaks and tabs, and spells out every other character that moves the cursor or reorders text.
func plain(text string) string {
	var out strings.Builder
	for _, r := range text {
		acts := unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
		if acts && r != '\n' && r != '\t' {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return withoutCommands(out.String())
}

// The marks at which a CI runner takes a line of its log for a command. GitHub's ::error:: has to start
// the line, but may be indented. Its older ##[error], Azure's ##vso[ and ##teamcity[ count anywhere.
var (
	lineCommand   = lazy.Regexp(`(?m)^([\t\p{Z}]*)::`)
	inlineCommand = lazy.Regexp(`#(#\w*)\[`)
)

// withoutCommands breaks those marks with a backslash. Layout can move one to the start of a line, so this comes last.
func withoutCommands(text string) string {
	if strings.Contains(text, "::") {
		text = lineCommand().ReplaceAllString(text, `$1\::`)
	}
	if strings.Contains(text, "##") {
		text = inlineCommand().ReplaceAllString(text, `#$1\[`)
	}
	return text
}

// jsonWithoutCommands does the same for JSON, by an escape that leaves each value as it was.
func jsonWithoutCommands(text []byte) []byte {
	return inlineCommand().ReplaceAll(text, []byte(`\u0023$1[`))
}

// Cell keeps a spreadsheet from reading text as a formula.
func Cell(text string) string {
	text = plain(text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@＝＋－＠") == 0 || strings.HasPrefix(text, "\t") {
		return "'" + text
	}
	return text
}

// markup matches all that Markdown or GitHub would act on.
var markup = lazy.Regexp(`\[-?[\d.]+, -?[\d.]+\]\*?(?:$|[ ,;.])` + // an interval, whose brackets are safe as they are
	`|^(?:[-+>]|\d+[.)](?: |$))` + // the start of a list or a quotation
	`|(?i:www)\.|://` + // a bare link
	`|[\\*_\[\]|~$&<@#\x60]`)

// inMarkdown keeps text from becoming a link, a mention, a formula or any other markup.
func inMarkdown(text string) string {
	return markup().ReplaceAllStringFunc(strings.TrimSpace(Line(text)), func(match string) string {
		switch first := match[0]; {
		case first == '[' && len(match) > 1:
			return strings.Replace(match, "*", `\*`, 1)
		case first == '&':
			return "&amp;"
		case first == '<':
			return "&lt;"
		case first == '@' || first == '#':
			// GitHub finds these after it has read the escapes, so a word joiner has to part them from what follows.
			return `\` + match + "&#8288;"
		}
		at := max(strings.IndexAny(match, ".)"), 0)
		return match[:at] + `\` + match[at:]
	})
}
