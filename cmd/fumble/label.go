package main

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/cmd/internal/report"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/labels"
	"github.com/fumbleprof/fumble/profiler"
)

type labelFlags struct {
	profiler.Options
	sample labels.Sample
	output string
}

func labelCommand() *cobra.Command {
	f := labelFlags{sample: labels.Sample{Size: 100}}
	cmd := &cobra.Command{
		Use:   "label [RUN...]",
		Short: "Draw a sample of a run's handoffs into a CSV, for a person to label",
		Long: "Label draws handoffs at random within each verdict, and does not show the verdicts. " +
			"Once the column `lost` is filled in, `fumble report --labels` corrects the loss rate for the judge's error.",
		Example: `  fumble label -o labels.csv
  fumble report --labels labels.csv`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.Config, "config", "c", "", "config `file` (default the run's own)")
	flags.StringArrayVar(&f.Edges, "edge", nil, "`edge` to draw from, as 'planner->builder' or planner:builder; repeatable (default all)")
	flags.Var(countFlag(&f.sample.Size), "size", "handoffs to draw from each edge (default 100)")
	flags.Int64Var(&f.sample.Seed, "seed", 0, "seed of the draw")
	flags.StringVarP(&f.output, "output", "o", "", "write the CSV to this new `file` (default stdout)")
	return cmd
}

func (f *labelFlags) run(cmd *cobra.Command, args []string) error {
	dirs, err := runDirs(args)
	if err != nil {
		return err
	}
	if f.sample.Config, err = runConfig(dirs[0], f.Options); err != nil {
		return err
	}
	if _, err := mendArrows(cmd, f.Edges, func() (*config.Config, error) { return f.sample.Config, nil }); err != nil {
		return err
	}
	if info, err := os.Stat(f.output); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		return fmt.Errorf("%s exists and may hold labels; name another file, or delete it", f.output)
	}
	f.Each, f.Note = f.sample.Add, noteTo(cmd)
	r, err := profiler.Rescore(cmd.Context(), dirs, f.Options)
	if err != nil {
		return failure(err)
	}
	if r.Runs[0].Settings.StopEarly {
		return labels.ErrStoppedEarly
	}
	var edges []string
	for _, e := range r.Edges {
		edges = append(edges, e.Edge)
	}
	rows, err := f.sample.Rows(edges)
	if err != nil {
		return err
	}
	if err := f.write(cmd, rows); err != nil {
		return fmt.Errorf("cannot write the sample: %w", err)
	}
	next := append([]string{"fumble", "report", "--labels", cmp.Or(f.output, "FILE")}, dirs...)
	if f.Config != "" {
		next = append(next, "--config", f.Config)
	}
	for i, word := range next {
		next[i] = shellQuote(word)
	}
	note(cmd, "handoffs drawn: %d. Under `lost`, write yes if any required item is missing from what was received, no if all are there, or unsure.", len(rows)-1)
	note(cmd, "then: %s", strings.Join(next, " "))
	return nil
}

func (f *labelFlags) write(cmd *cobra.Command, rows [][]string) error {
	for _, row := range rows {
		for i, cell := range row {
			row[i] = report.Cell(cell)
		}
	}
	var out bytes.Buffer
	_ = csv.NewWriter(&out).WriteAll(rows) // a buffer takes all
	sheet := out.Bytes()
	if f.output == "" {
		_, err := cmd.OutOrStdout().Write(sheet)
		return err
	}
	// Without the mark, Excel reads the file in a legacy code page.
	if bytes.ContainsFunc(sheet, func(r rune) bool { return r > unicode.MaxASCII }) {
		sheet = append([]byte("\ufeff"), sheet...)
	}
	return os.WriteFile(f.output, sheet, 0o600)
}
