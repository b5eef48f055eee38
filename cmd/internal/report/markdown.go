package report

import (
	"io"
	"strings"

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
	blocks = append(blocks, markdownFacts(d.answers), inMarkdown(strings.Join(d.about, " ")))
	for _, s := range d.sections {
		if s.Title != "" {
			blocks = append(blocks, "### "+inMarkdown(s.Title))
		}
		blocks = append(blocks, markdownTable(s), inMarkdown(strings.Join(s.Notes, " ")), markdownFacts(s.Facts))
	}
	if len(d.warnings) > 0 {
		var lines []string
		for _, warning := range d.warnings {
			lines = append(lines, "- "+inMarkdown(warning))
		}
		blocks = append(blocks, "### Warnings", strings.Join(lines, "\n"))
	}
	if d.next != nil {
		// An indented block has no fence that a name could close.
		blocks = append(blocks, "To see the evidence:", "    "+Line(strings.Join(d.next, " ")))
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
			text := inMarkdown(c.Text)
			if c.Tone == strong || c.Tone == bad {
				text = "**" + text + "**"
			}
			line += " " + text + aside(inMarkdown(c.Under)) + " |"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func markdownFacts(facts []fact) string {
	var lines []string
	for _, f := range facts {
		lines = append(lines, "- **"+inMarkdown(f.Label)+"**: "+inMarkdown(f.text()))
	}
	return strings.Join(lines, "\n")
}
