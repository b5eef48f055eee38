package report

import (
	"cmp"
	"io"
	"strings"

	"github.com/fumbleprof/fumble/profiler"
)

// fewCases is how many cases of an edge a terminal or a comment has room for.
const fewCases = 6

// fewFacts is how many facts can follow a table with no gap, and not be taken for its rows.
const fewFacts = 2

func writeTable(w io.Writer, r *profiler.Report, o Options) error {
	d := describe(r, o, fewCases)
	if !o.Verbose {
		d = d.brief()
	}
	_, err := io.WriteString(w, d.text(o))
	return err
}

func writeComparisonTable(w io.Writer, c *profiler.Comparison, o Options) error {
	_, err := io.WriteString(w, describeComparison(c).text(o))
	return err
}

func (d document) text(o Options) string {
	t := terminal{color: o.Color}
	t.facts("", d.answers)
	for _, s := range d.sections {
		t.section(s)
	}
	if o.File {
		s := section{Title: "Warnings"}
		for _, warning := range d.warnings {
			s.add("-", words(warning))
		}
		t.section(s)
	}
	t.gap()
	for _, line := range d.about {
		t.paragraph("", words(line))
	}
	if d.next != nil {
		t.facts("", []fact{{Label: "Next"}})
		t.command(d.next)
	}
	return strings.TrimRight(t.String(), "\n") + "\n"
}

func (t *terminal) section(s section) {
	if s.empty() {
		return
	}
	t.gap()
	indent := ""
	if s.Title != "" {
		t.paragraph("", cell{Text: s.Title, Tone: strong})
		indent = "  "
	}
	if len(s.Rows) > 0 {
		t.table(indent, s.Header, s.Rows)
	}
	for _, note := range s.Notes {
		t.paragraph(indent, cell{Text: note, Tone: faint})
	}
	if len(s.Rows) > 0 && len(s.Facts) > fewFacts {
		t.gap()
	}
	t.facts(indent, s.Facts)
}

// facts lines up what is said after the labels. One with no cells leaves its line open.
func (t *terminal) facts(indent string, facts []fact) {
	widest := 0
	for _, f := range facts {
		if w := width(Line(f.Label)); w <= roomyName {
			widest = max(widest, w)
		}
	}
	for _, f := range facts {
		label, hang := Line(f.Label), strings.Repeat(" ", len(indent)+widest+gutter)
		if width(label) > widest {
			t.paragraph(indent, cell{Text: label, Tone: cmp.Or(f.Tone, faint)})
		} else {
			t.WriteString(indent + t.paint(label, cmp.Or(f.Tone, faint)) + hang[len(indent)+width(label):])
			t.column = len(hang)
		}
		if len(f.Cells) > 0 {
			t.paragraph(hang, f.Cells...)
		}
	}
}

// command breaks lines only where a shell would join them again.
func (t *terminal) command(words []string) {
	for i, word := range words {
		word = Line(word)
		if i > 0 && t.column+width(" "+word+` \`) > columns {
			t.WriteString(" \\\n ")
			t.column = 1
		}
		if i > 0 {
			word = " " + word
		}
		t.WriteString(word)
		t.column += width(word)
	}
	t.endLine()
}
