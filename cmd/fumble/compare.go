package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/cmd/internal/report"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/store"
	"github.com/fumbleprof/fumble/profiler"
)

func init() { verbs = append(verbs, compareCommand) }

func compareCommand() *cobra.Command {
	var o profiler.Options
	var format string
	margin := new(profiler.DefaultMargin)
	cmd := &cobra.Command{
		Use:   "compare BASE NEW",
		Short: "Show how loss and detection changed from one stored run to another",
		Long:  "Compare calls no agent. BASE and NEW are each a run, or a folder of one run's shards. Only a shown regression exits 1.",
		Example: `  fumble compare runs/before runs/after
  fumble compare runs/before runs/after --config fumble.yaml --edge planner:builder`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("name two runs, as in `fumble compare BASE NEW`; `fumble runs` lists them")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if format != "table" && format != "json" {
				return fmt.Errorf("unknown --format %q; use table or json", format)
			}
			if _, err := mendArrows(cmd, o.Edges, func() (*config.Config, error) { return runConfig(store.Expand(args[1])[0], o) }); err != nil {
				return err
			}
			c, err := compareRuns(cmd, args[0], args[1], o, *margin)
			if err != nil {
				return failure(err)
			}
			for _, warning := range c.Warnings {
				note(cmd, "warning: %s", warning)
			}
			if format == "json" {
				err = report.JSON(cmd.OutOrStdout(), c)
			} else {
				err = writeComparison(cmd.OutOrStdout(), c)
			}
			if err != nil {
				return exitError{exitUnmeasured, err}
			}
			return verdict(&profiler.Report{Verdict: c.Verdict, Problem: "no edge could be compared"})
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.Config, "config", "c", "", "score both runs under this config `file` (default each run's own)")
	flags.StringArrayVar(&o.Edges, "edge", nil, "`edge` to compare, as 'planner->builder' or planner:builder; repeatable (default all)")
	flags.Var(rateFlag(&margin), "margin", "the rise in loss rate that a regression must be shown to exceed (default 2%)")
	flags.StringVar(&format, "format", "table", "`format` of stdout: table, json")
	addConfidenceFlag(cmd, &o.Confidence)
	return cmd
}

func compareRuns(cmd *cobra.Command, baseDir, newDir string, o profiler.Options, margin float64) (*profiler.Comparison, error) {
	base, err := profiler.Rescore(cmd.Context(), store.Expand(baseDir), o)
	if err != nil {
		return nil, err
	}
	next, err := profiler.Rescore(cmd.Context(), store.Expand(newDir), o)
	if err != nil {
		return nil, err
	}
	return profiler.Compare(base, next, margin)
}

func writeComparison(w io.Writer, c *profiler.Comparison) error {
	var rows [][]string
	for _, e := range c.Edges {
		rows = append(rows, []string{e.Edge, report.Rate(e.Base, nil), report.Rate(e.New, nil), report.Rate(e.Difference, nil), report.Interval(e.Interval), e.Verdict})
	}
	_, err := io.WriteString(w, report.Grid([]string{"edge", "base", "new", "difference", "interval", "verdict"}, rows))
	return err
}
