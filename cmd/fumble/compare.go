package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/store"
	"github.com/fumbleprof/fumble/profiler"
)

func compareCommand() *cobra.Command {
	var o profiler.Options
	var out comparisonOutputs
	margin := new(profiler.DefaultMargin)
	cmd := &cobra.Command{
		Use:   "compare BASE NEW",
		Short: "Show how loss, detection and success changed from one stored run to another",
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
			var err error
			if out.echo, err = mendArrows(cmd, o.Edges, func() (*config.Config, error) { return runConfig(store.Expand(args[1])[0], o) }); err != nil {
				return err
			}
			if err := out.open(cmd); err != nil {
				return err
			}
			c, err := compareRuns(cmd, args[0], args[1], o, *margin)
			if err != nil {
				return failure(err)
			}
			return cmp.Or(out.write(cmd, c), verdict(&profiler.Report{Verdict: c.Verdict, Problem: "no edge could be compared"}))
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.Config, "config", "c", "", "score both runs under this config `file` (default each run's own)")
	flags.StringArrayVar(&o.Edges, "edge", nil, "`edge` to compare, as 'planner->builder' or planner:builder; repeatable (default all)")
	flags.Var(rateFlag(&margin), "margin", "the change for the worse that a regression must be shown to exceed (default 2%)")
	addConfidenceFlag(cmd, &o.Confidence)
	addVariantFlag(cmd, &o)
	out.addFlags(cmd)
	return cmd
}

func compareRuns(cmd *cobra.Command, baseDir, newDir string, o profiler.Options, margin float64) (*profiler.Comparison, error) {
	o.Note = noteTo(cmd)
	var stored profiler.Manifest
	_ = store.ReadManifest(store.Expand(baseDir)[0], &stored) // Rescore says what is wrong with it
	ofBase := o
	if stored.Settings.Variants == nil {
		ofBase.Variants = nil
	}
	base, err := profiler.Rescore(cmd.Context(), []string{baseDir}, ofBase)
	if err != nil {
		return nil, err
	}
	next, err := profiler.Rescore(cmd.Context(), []string{newDir}, o)
	if err != nil {
		return nil, err
	}
	return profiler.Compare(base, next, margin)
}
