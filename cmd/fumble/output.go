package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/fumbleprof/fumble/cmd/internal/report"
	"github.com/fumbleprof/fumble/internal/suggest"
	"github.com/fumbleprof/fumble/profiler"
)

// destinations are stdout, and each file of --output.
type destinations struct {
	format string
	files  []string
	// echo repeats stdout on stderr, for a user whose shell took it by accident.
	echo bool
	all  []destination
}

type destination struct {
	report.Format
	options report.Options
	path    string // empty for stdout
	// stepSummary marks the file that GitHub Actions shows on a job's page.
	stepSummary bool
}

func formatNames(formats []report.Format) []string {
	var names []string
	for _, f := range formats {
		names = append(names, f.Name)
	}
	return names
}

func (d *destinations) declare(cmd *cobra.Command, formats []report.Format) {
	flags := cmd.Flags()
	flags.StringVar(&d.format, "format", formats[0].Name, "`format` of stdout: "+strings.Join(formatNames(formats), ", "))
	flags.StringArrayVarP(&d.files, "output", "o", nil, "also write the report to this `file`, in the format of its extension; repeatable")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formatNames(formats), cobra.ShellCompDirectiveNoFileComp))
}

// check tries every destination before any trial is paid for.
func (d *destinations) check(cmd *cobra.Command, formats []report.Format) error {
	outliveReaders()
	names := formatNames(formats)
	format, _ := report.Named(d.format)
	if !slices.Contains(names, d.format) {
		return fmt.Errorf("unknown --format %q; %s", d.format, suggest.Fix(d.format, names))
	}
	d.all = []destination{{Format: format, options: report.Options{Color: wantsColor(cmd.OutOrStdout())}}}
	for _, path := range d.files {
		own, known := report.ForFile(path)
		switch {
		case path == "" || path == "-":
			return errors.New("--output needs the name of a file; the report goes to stdout anyway, in the format of --format")
		case known && !slices.Contains(names, own.Name):
			return fmt.Errorf("%s cannot write %s as %s; its formats are %s", cmd.Name(), path, own.Name, strings.Join(names, ", "))
		case !known && !cmd.Flags().Changed("format"):
			return fmt.Errorf("cannot tell a format from the name %s; end it in .html, .csv, .json or the like, or give --format", path)
		case !known:
			own = format
		}
		if err := writable(path); err != nil {
			return err
		}
		d.all = append(d.all, destination{Format: own, options: report.Options{File: true}, path: path})
	}
	if path := os.Getenv("GITHUB_STEP_SUMMARY"); path != "" && !slices.Contains(d.files, path) {
		markdown, _ := report.Named("markdown")
		d.all = append(d.all, destination{Format: markdown, path: path, stepSummary: true})
	}
	return nil
}

// outliveReaders keeps the end of a `| head` or a `| tee` from ending fumble, with its trials and files unfinished.
// To ignore the signal would pass that on to the workflow.
func outliveReaders() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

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

// send writes to every destination, and the warnings to stderr. One failure does not stop the rest.
func (d *destinations) send(cmd *cobra.Command, warnings []string, render func(w io.Writer, to int) error) error {
	for _, warning := range warnings {
		note(cmd, "warning: %s", warning)
	}
	var errs []error
	for i, to := range d.all {
		var text bytes.Buffer
		err := render(&text, i)
		switch {
		case err != nil:
		case to.stepSummary:
			// Nobody asked for this file, so it must not change the exit code.
			if err := appendSummary(to.path, text.Bytes()); err != nil {
				note(cmd, "warning: cannot write the step summary: %v", err)
			}
		case to.path != "":
			err = os.WriteFile(to.path, text.Bytes(), 0o666)
		default:
			if _, err = cmd.OutOrStdout().Write(text.Bytes()); d.echo {
				_, _ = cmd.ErrOrStderr().Write(text.Bytes())
			}
			if errors.Is(err, syscall.EPIPE) { // its reader has all that it wanted, as `head` has
				err = nil
			}
		}
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return exitError{exitUnmeasured, fmt.Errorf("cannot write the report: %w", err)}
	}
	return nil
}

func appendSummary(path string, markdown []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f, "\n%s\n", markdown)
	return errors.Join(err, f.Close())
}

// outputs are the destinations of a report.
type outputs struct {
	destinations
	rows      string
	verbose   bool
	renderers []report.Renderer // one for each destination
}

func (o *outputs) addFlags(cmd *cobra.Command) {
	o.declare(cmd, report.Formats)
	cmd.Flags().StringVar(&o.rows, "rows", report.Grains[0], "what a CSV row is: "+strings.Join(report.Grains, ", "))
	cmd.Flags().BoolVar(&o.verbose, "verbose", false, "keep every detail in the table")
	_ = cmd.RegisterFlagCompletionFunc("rows", cobra.FixedCompletions(report.Grains, cobra.ShellCompDirectiveNoFileComp))
}

func (o *outputs) open(cmd *cobra.Command) error {
	if !slices.Contains(report.Grains, o.rows) {
		return fmt.Errorf("unknown --rows %q; %s", o.rows, suggest.Fix(o.rows, report.Grains))
	}
	if err := o.check(cmd, report.Formats); err != nil {
		return err
	}
	if cmd.Flags().Changed("rows") && !slices.ContainsFunc(o.all, func(to destination) bool { return to.Name == "csv" }) {
		return errors.New("--rows is for CSV; add --format csv or --output FILE.csv")
	}
	for _, to := range o.all {
		to.options.Rows, to.options.Verbose = o.rows, o.verbose
		to.options.Show = func(r *profiler.Report, flags ...string) []string {
			return showWords(cmd, r, to.Name == "table" && to.path == "", flags)
		}
		o.renderers = append(o.renderers, to.New(to.options))
	}
	return nil
}

// showWords returns the command that shows a report's evidence. One that is to be run now need not name the latest run.
func showWords(cmd *cobra.Command, r *profiler.Report, now bool, flags []string) []string {
	var dirs []string
	for _, m := range r.Runs {
		dirs = append(dirs, m.Dir)
	}
	if len(dirs) == 0 || dirs[0] == "" {
		return nil
	}
	if now {
		if latest, _ := runDirs(nil); slices.Equal(dirs, latest) {
			dirs = nil
		}
	}
	words := slices.Concat([]string{"fumble", "show"}, dirs, flags)
	if config := cmd.Flags().Lookup("config"); cmd.Name() == "report" && config.Changed {
		words = append(words, "--config", config.Value.String())
	}
	for i, word := range words {
		words[i] = shellQuote(word)
	}
	return words
}

// add shows a trial to every renderer. It fits profiler.Options.Each.
func (o *outputs) add(scored *profiler.Scored) error {
	for _, renderer := range o.renderers {
		renderer.Add(scored)
	}
	return nil
}

func (o *outputs) write(cmd *cobra.Command, r *profiler.Report) error {
	return o.send(cmd, report.Warnings(r), func(w io.Writer, to int) error { return o.renderers[to].Render(w, r) })
}

// comparisonOutputs are the destinations of a comparison.
type comparisonOutputs struct{ destinations }

func comparisonFormats() []report.Format {
	return slices.DeleteFunc(slices.Clone(report.Formats), func(f report.Format) bool { return f.Compare == nil })
}

func (o *comparisonOutputs) addFlags(cmd *cobra.Command) { o.declare(cmd, comparisonFormats()) }

func (o *comparisonOutputs) open(cmd *cobra.Command) error { return o.check(cmd, comparisonFormats()) }

func (o *comparisonOutputs) write(cmd *cobra.Command, c *profiler.Comparison) error {
	return o.send(cmd, c.Warnings, func(w io.Writer, to int) error { return o.all[to].Compare(w, c, o.all[to].options) })
}
