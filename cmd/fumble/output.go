package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/fumbleprof/fumble/cmd/internal/report"
	"github.com/fumbleprof/fumble/internal/suggest"
	"github.com/fumbleprof/fumble/profiler"
)

// outputs are the places that a report goes to: stdout, and each file of --output.
type outputs struct {
	format, rows string
	files        []string
	// echo repeats stdout on stderr, for a user whose shell took it by accident.
	echo  bool
	sinks []sink
}

type sink struct {
	report.Renderer
	path string // empty for stdout
}

func formatNames() []string {
	var names []string
	for _, f := range report.Formats {
		names = append(names, f.Name)
	}
	return names
}

func (o *outputs) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.format, "format", report.Formats[0].Name, "`format` of stdout: "+strings.Join(formatNames(), ", "))
	flags.StringArrayVarP(&o.files, "output", "o", nil, "also write the report to this `file`, in the format of its extension; repeatable")
	flags.StringVar(&o.rows, "rows", report.Grains[0], "what a CSV row is: "+strings.Join(report.Grains, ", "))
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formatNames(), cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("rows", cobra.FixedCompletions(report.Grains, cobra.ShellCompDirectiveNoFileComp))
}

// open checks every destination before any trial is paid for.
func (o *outputs) open(cmd *cobra.Command) error {
	format, ok := report.Named(o.format)
	if !ok {
		return fmt.Errorf("unknown --format %q; %s", o.format, suggest.Fix(o.format, formatNames()))
	}
	if !slices.Contains(report.Grains, o.rows) {
		return fmt.Errorf("unknown --rows %q; %s", o.rows, suggest.Fix(o.rows, report.Grains))
	}
	anyCSV := format.Name == "csv"
	o.sinks = []sink{{Renderer: format.New(report.Options{Rows: o.rows, Color: wantsColor(cmd.OutOrStdout())})}}
	for _, path := range o.files {
		own, ok := report.ForFile(path)
		if !ok && !cmd.Flags().Changed("format") {
			return fmt.Errorf("cannot tell a format from the name %s; end it in .csv, .json or the like, or give --format", path)
		} else if !ok {
			own = format
		}
		if err := writable(path); err != nil {
			return err
		}
		anyCSV = anyCSV || own.Name == "csv"
		o.sinks = append(o.sinks, sink{own.New(report.Options{Rows: o.rows}), path})
	}
	if cmd.Flags().Changed("rows") && !anyCSV {
		return errors.New("--rows is for CSV; add --format csv or --output FILE.csv")
	}
	return nil
}

// writable leaves an existing file as it is, and no new one behind.
func writable(path string) error {
	info, statErr := os.Stat(path)
	if statErr == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil // opening it would end its reader's input
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("cannot write the report: %w; create the folder, or name another file", err)
	}
	_ = f.Close()
	if statErr != nil {
		return os.Remove(path)
	}
	return nil
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func wantsColor(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// add shows a trial to every renderer. It fits profiler.Options.Each.
func (o *outputs) add(scored *profiler.Scored) error {
	for _, s := range o.sinks {
		s.Add(scored)
	}
	return nil
}

// write sends the report everywhere, and its warnings to stderr. One failure does not stop the rest.
func (o *outputs) write(cmd *cobra.Command, r *profiler.Report) error {
	for _, warning := range r.Warnings {
		note(cmd, "warning: %s", warning)
	}
	var errs []error
	for _, s := range o.sinks {
		var text bytes.Buffer
		err := s.Render(&text, r)
		switch {
		case err != nil:
		case s.path != "":
			err = os.WriteFile(s.path, text.Bytes(), 0o666)
		default:
			if _, err = cmd.OutOrStdout().Write(text.Bytes()); o.echo {
				_, _ = cmd.ErrOrStderr().Write(text.Bytes())
			}
		}
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return exitError{exitUnmeasured, fmt.Errorf("cannot write the report: %w", err)}
	}
	return nil
}
