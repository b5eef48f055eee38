package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/profiler"
)

// A document is what a report says to a person. The terminal, Markdown and HTML only lay it out.
// The terminal leaves out what is marked as detail, unless it is asked for all.
type document struct {
	title string
	// answers come first: the verdict, the edge to repair, and how sure that is.
	answers []fact
	// about tells of the run itself.
	about    []string
	sections []section
	warnings []string
	// next is the command to run next, in words that are quoted for a shell.
	next []string
}

// A section has any of a table, notes on the table, and facts, in that order.
type section struct {
	Title  string
	Header []string
	Rows   [][]cell
	Notes  []string
	Facts  []fact
	detail bool
}

func table(title string, header ...string) section { return section{Title: title, Header: header} }

func (s *section) row(cells ...cell) { s.Rows = append(s.Rows, cells) }

func (s *section) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

func (s *section) empty() bool { return len(s.Rows)+len(s.Notes)+len(s.Facts) == 0 }

// A cell is a figure or a few words, in a table or in a fact.
type cell struct {
	Text string `json:"text"`
	// Under is the count behind a rate.
	Under string `json:"-"`
	Tone  tone   `json:"tone,omitempty"`
	// Bar is a share that the page draws under the text.
	Bar *float64 `json:"-"`
	// Trials is the evidence for the figure. It is zero if there is none.
	Trials Filter `json:"-"`
}

// words returns a cell with no evidence behind it.
func words(text string) cell { return cell{Text: text} }

// cell returns a figure whose evidence is the trials that f picks.
func (f Filter) cell(format string, args ...any) cell {
	return cell{Text: fmt.Sprintf(format, args...), Trials: f}
}

// count and rate are the two halves of a cell, for a table that gives each a column.
func (c cell) count() cell { return cell{Text: c.Under, Trials: c.Trials} }
func (c cell) rate() cell  { return cell{Text: c.Text, Tone: c.Tone, Trials: c.Trials} }

// A tone adds colour to words that say the same without it.
type tone string

const (
	good   tone = "good"
	bad    tone = "bad"
	doubt  tone = "doubt"
	strong tone = "strong"
	faint  tone = "faint"
	prose  tone = "prose" // a sentence in a table of the page
)

func toneOf(v profiler.Verdict) tone {
	switch v {
	case profiler.Pass:
		return good
	case profiler.Fail:
		return bad
	}
	return doubt
}

// A fact is a label and what is said of it.
type fact struct {
	Label  string `json:"label"`
	Tone   tone   `json:"-"` // of the label
	Cells  []cell `json:"cells"`
	detail bool
}

func (f fact) text() string {
	var out strings.Builder
	for _, c := range f.Cells {
		out.WriteString(c.Text)
	}
	return out.String()
}

func say(label, text string) fact { return fact{Label: label, Cells: []cell{{Text: text}}} }

// add appends a fact that lists cells, if there are any.
func (s *section) add(label string, cells ...cell) {
	f := fact{Label: label}
	for _, c := range cells {
		if c.Text == "" {
			continue
		}
		if len(f.Cells) > 0 {
			f.Cells = append(f.Cells, cell{Text: "; "})
		}
		f.Cells = append(f.Cells, c)
	}
	if len(f.Cells) > 0 {
		s.Facts = append(s.Facts, f)
	}
}

// addDetail is add, for a fact that few readers need.
func (s *section) addDetail(label string, cells ...cell) {
	before := len(s.Facts)
	if s.add(label, cells...); len(s.Facts) > before {
		s.Facts[before].detail = true
	}
}

// brief returns the document without its details.
func (d document) brief() document {
	d.sections = slices.DeleteFunc(slices.Clone(d.sections), func(s section) bool { return s.detail })
	for i, s := range d.sections {
		d.sections[i].Facts = slices.DeleteFunc(slices.Clone(s.Facts), func(f fact) bool { return f.detail })
	}
	return d
}

// when returns the cell if there is something to count, and else a blank one.
func when(n int, c cell) cell {
	if n == 0 {
		return cell{}
	}
	return c
}

func (d *document) add(s section) {
	if s.empty() {
		return
	}
	// A column with nothing in it is left out.
	for column := len(s.Header) - 1; column >= 0; column-- {
		if slices.ContainsFunc(s.Rows, func(row []cell) bool { return row[column].Text != "" }) {
			continue
		}
		s.Header = slices.Delete(s.Header, column, column+1)
		for i, row := range s.Rows {
			s.Rows[i] = slices.Delete(row, column, column+1)
		}
	}
	d.sections = append(d.sections, s)
}
