package report

import (
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/fumbleprof/fumble/profiler"
)

func writeMarkdown(w io.Writer, r *profiler.Report, o Options) error {
	return describe(r, o, fewCases).writeMarkdown(w, r.Verdict)
}

func writeComparisonMarkdown(w io.Writer, c *profiler.Comparison, _ Options) error {
	return describeComparison(c).writeMarkdown(w, c.Verdict)
}

// writeMarkdown puts the conclusion first, since a page is read from the top.
func (d document) writeMarkdown(w io.Writer, verdict profiler.Verdict) error {
	blocks := []string{"## " + d.title}
	if verdict != "" {
		blocks[0] += ": " + strings.ToUpper(string(verdict))
	}
	blocks = append(blocks, markdownFacts(d.closing), escape(strings.Join(d.opening, " ")))
	for _, s := range d.sections {
		if s.Title != "" {
			blocks = append(blocks, "### "+escape(s.Title))
		}
		blocks = append(blocks, markdownTable(s), escape(strings.Join(s.Notes, " ")), markdownFacts(s.Facts))
	}
	if len(d.warnings) > 0 {
		var lines []string
		for _, warning := range d.warnings {
			lines = append(lines, "- "+escape(warning))
		}
		blocks = append(blocks, "### Warnings", strings.Join(lines, "\n"))
	}
	if d.next != nil {
		// An indented block has no fence that a name could close.
		blocks = append(blocks, "To see the evidence:", "    "+oneLine(strings.Join(d.next, " ")))
	}
	var out strings.Builder
	for _, block := range blocks {
		if block != "" {
			out.WriteString("\n" + block + "\n")
		}
	}
	_, err := io.WriteString(w, out.String()[1:])
	return err
}

func markdownTable(s section) string {
	if len(s.Rows) == 0 {
		return ""
	}
	lines := []string{"| " + strings.Join(s.Header, " | ") + " |", strings.Repeat("|---", len(s.Header)) + "|"}
	for _, row := range s.Rows {
		line := "|"
		for _, c := range row {
			text := escape(c.Text)
			if c.Tone == strong || c.Tone == bad {
				text = "**" + text + "**"
			}
			line += " " + text + aside(escape(c.Under)) + " |"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func markdownFacts(facts []fact) string {
	var lines []string
	for _, f := range facts {
		lines = append(lines, "- **"+escape(f.Label)+"**: "+escape(f.text()))
	}
	return strings.Join(lines, "\n")
}

// markup matches an interval, which is safe as it is, and then all that Markdown or GitHub would act on.
var markup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\[-?[\d.]+, -?[\d.]+\]\*?(?:$|[ ,;.])|^(?:[-+>]|\d+[.)](?: |$))|(?i:www)\.|://|[\\*_\[\]|~$&<@#\x60]`)
})

// escape keeps text from becoming a link, a mention, a formula or any other markup.
func escape(text string) string {
	return markup().ReplaceAllStringFunc(strings.TrimSpace(oneLine(text)), func(match string) string {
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
