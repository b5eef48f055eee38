package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/cmd/internal/calibrate"
	"github.com/fumbleprof/fumble/cmd/internal/report"
	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/judge"
)

var calibrationFormats = map[string]func(io.Writer, *calibrate.Report) error{
	"table": report.CalibrationTable,
	"csv":   report.CalibrationCSV,
	"json":  func(w io.Writer, r *calibrate.Report) error { return report.JSON(w, r) },
}

func calibrateCommand() *cobra.Command {
	confidence, format, configFile := 0.95, "", ""
	cmd := &cobra.Command{
		Use:   "calibrate FILE...",
		Short: "Measure the judge against labelled rows",
		Long: `Each row of a JSON Lines or CSV file has a claim, a text, and a label: present (the text holds the claim)
or noticed (the text asks for it). The columns id and kind are optional. With a config, calibrate measures
its judge, and gives the false loss for each of its edges.`,
		Example: "  fumble calibrate labelled.jsonl --format json",
		RunE: func(cmd *cobra.Command, args []string) error {
			write := calibrationFormats[format]
			if write == nil {
				return fmt.Errorf("unknown --format %q; use table, csv or json", format)
			}
			r, err := calibration(cmd, args, configFile, confidence)
			if err != nil {
				return err
			}
			for _, warning := range r.Warnings {
				note(cmd, "warning: %s", warning)
			}
			if err := write(cmd.OutOrStdout(), r); err != nil {
				return err
			}
			for _, result := range r.Results() {
				if result.Judge != contract.ByOffline && result.Undecided.K == result.Undecided.N {
					return exitError{exitUnmeasured, fmt.Errorf("could not measure: %s decided no row", result.Judge)}
				}
			}
			return nil
		},
	}
	cmd.Flags().StringVarP(&configFile, "config", "c", "", "config `file` (default fumble.yaml, if there is one)")
	cmd.Flags().StringVar(&format, "format", "table", "table, csv or json")
	addConfidenceFlag(cmd, &confidence)
	return cmd
}

func calibration(cmd *cobra.Command, files []string, configFile string, confidence float64) (*calibrate.Report, error) {
	if len(files) == 0 {
		return nil, errors.New("name a file of labelled rows, as in `fumble calibrate labelled.jsonl`")
	}
	var rows []calibrate.Row
	for _, file := range files {
		more, err := calibrate.Read(file)
		if err != nil {
			return nil, err
		}
		rows = append(rows, more...)
	}
	c, err := config.Load(cmp.Or(configFile, config.DefaultFile))
	if configFile == "" && errors.Is(err, config.ErrNotFound) {
		c = &config.Config{}
	} else if err != nil {
		return nil, err
	}
	judges, err := judge.New(c, judge.Options{
		CacheDir: judge.CacheDir(), Note: func(format string, args ...any) { note(cmd, format, args...) },
	})
	if err != nil {
		return nil, err
	}
	defer judges.Close()
	if err := judges.Start(cmd.Context()); err != nil {
		return nil, err
	}
	r, err := calibrate.Measure(cmd.Context(), rows, judges, c, confidence)
	return r, failure(err)
}
