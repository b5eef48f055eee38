// Package report renders a profiler's report, in a file for each format.
package report

import (
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/profiler"
)

// Options are the choices that a format may take.
type Options struct {
	// Rows is the grain of CSV: "edges", "items", "handoffs" or "trials".
	Rows string
	// Color allows escape sequences.
	Color bool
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
}

// Formats lists every format. The first is the default.
var Formats = []Format{
	{"table", []string{".txt"}, newTable},
	{"csv", []string{".csv"}, newCSV},
	{"json", []string{".json"}, func(Options) Renderer { return summaryOnly(writeJSON) }},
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

// summaryOnly is a renderer that needs no trials.
type summaryOnly func(io.Writer, *profiler.Report) error

func (summaryOnly) Add(*profiler.Scored) {}

func (f summaryOnly) Render(w io.Writer, r *profiler.Report) error { return f(w, r) }

func writeJSON(w io.Writer, r *profiler.Report) error { return JSON(w, r) }

// JSON writes a value indented, with "->" left as it is.
func JSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
