// Package report renders a profiler's report, in a file for each format.
//
// For a person, a report is first put into words as a document (verdict.go, advice.go, summary.go, edge.go),
// which the terminal, Markdown, HTML and JUnit only lay out. CSV and JSON go straight from the figures.
//
// Behind each figure is its evidence. A [Filter] picks the entries that it counts (entry.go), and each becomes an exhibit
// (exhibit.go, trial.go, twin.go, guard.go), which `fumble show` prints and the HTML page holds a sample of.
//
// All text that comes from a workflow goes through escape.go on its way out.
//
// A new format is one file with a [Renderer], and an entry in [Formats].
package report

import (
	"bytes"
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/profiler"
)

// Options are the choices that a format may take.
type Options struct {
	// Rows is the grain of CSV: "edges", "items", "handoffs", "trials" or "arms".
	Rows string
	// Color allows escape sequences.
	Color bool
	// Verbose keeps the details in a table. The other formats always have them.
	Verbose bool
	// File says that the report is for a file, which has no stderr beside it to carry the warnings.
	File bool
	// Show returns the `fumble show` command for a report's run, as words quoted for a shell, or else nil.
	Show func(r *profiler.Report, flags ...string) []string
}

// A Renderer writes one report. It is first shown each trial, in no set order.
type Renderer interface {
	Add(*profiler.Scored)
	Render(io.Writer, *profiler.Report) error
}

// A Format is a value of --format, and the file extensions that stand for it.
type Format struct {
	Name       string
	Extensions []string
	New        func(Options) Renderer
	// Compare writes a comparison. It is nil if the format has none.
	Compare func(io.Writer, *profiler.Comparison, Options) error
}

// Formats lists every format. The first is the default.
var Formats = []Format{
	{"table", []string{".txt"}, summaryOnly(writeTable), writeComparisonTable},
	{"csv", []string{".csv"}, newCSV, writeComparisonCSV},
	{"json", []string{".json"}, summaryOnly(writeJSON[*profiler.Report]), writeJSON[*profiler.Comparison]},
	{"markdown", []string{".md", ".markdown"}, summaryOnly(writeMarkdown), writeComparisonMarkdown},
	{"junit", []string{".xml"}, summaryOnly(writeJUnit), writeComparisonJUnit},
	{"html", []string{".html", ".htm"}, newHTML, nil},
}

// Named returns the format of that name.
func Named(name string) (Format, bool) {
	return find(func(f Format) bool { return f.Name == name })
}

// ForFile returns the format that a file's extension stands for.
func ForFile(path string) (Format, bool) {
	return find(func(f Format) bool { return slices.Contains(f.Extensions, strings.ToLower(filepath.Ext(path))) })
}

func find(is func(Format) bool) (Format, bool) {
	if i := slices.IndexFunc(Formats, is); i >= 0 {
		return Formats[i], true
	}
	return Format{}, false
}

// summaryOnly makes a renderer that needs no trials.
func summaryOnly(write func(io.Writer, *profiler.Report, Options) error) func(Options) Renderer {
	return func(o Options) Renderer {
		return summaryRenderer(func(w io.Writer, r *profiler.Report) error { return write(w, r, o) })
	}
}

type summaryRenderer func(io.Writer, *profiler.Report) error

func (summaryRenderer) Add(*profiler.Scored) {}

func (s summaryRenderer) Render(w io.Writer, r *profiler.Report) error { return s(w, r) }

func writeJSON[T any](w io.Writer, value T, _ Options) error { return JSON(w, value) }

// JSON writes a value indented, with "->" left as it is.
func JSON(w io.Writer, value any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := w.Write(jsonWithoutCommands(text.Bytes()))
	return err
}
