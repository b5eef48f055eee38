package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/cmd/internal/labels"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/store"
	"github.com/fumbleprof/fumble/profiler"
)

func reportCommand() *cobra.Command {
	var o profiler.Options
	var out outputs
	var otel otelFlags
	var labelsFile string
	cmd := &cobra.Command{
		Use:   "report [RUN...]",
		Short: "Score a stored run again, in another format, or merged from its shards",
		Long:  "Report calls no agent. It reads the latest run unless one is named, under the run's own config unless --config names another.",
		Example: `  fumble report --format csv
  fumble report runs/shard-* --max-loss 5%`,
		RunE: func(cmd *cobra.Command, args []string) error {
			dirs, err := runDirs(args)
			if err != nil {
				return err
			}
			if out.echo, err = mendArrows(cmd, o.Edges, func() (*config.Config, error) { return runConfig(dirs[0], o) }); err != nil {
				return err
			}
			for _, file := range out.files {
				if sameFile(file, labelsFile) {
					return fmt.Errorf("--output would overwrite the labels in %s; name another file", file)
				}
			}
			if err := out.open(cmd); err != nil {
				return err
			}
			o.Each = out.add
			if err := otel.attach(&o); err != nil {
				return err
			}
			r, err := rescore(cmd.Context(), dirs, o, labelsFile)
			exported := otel.finish(cmd)
			if err != nil {
				return err
			}
			return cmp.Or(out.write(cmd, r), exported, verdict(r))
		},
	}
	addScoringFlags(cmd, &o)
	addRunGateFlags(cmd, &o)
	cmd.Flags().StringVar(&labelsFile, "labels", "", "correct the loss rates with this `file`, drawn by fumble label and filled in")
	out.addFlags(cmd)
	otel.addFlags(cmd)
	return cmd
}

// rescore reports on stored runs, with corrected rates if a file of labels is named.
func rescore(ctx context.Context, dirs []string, o profiler.Options, labelsFile string) (*profiler.Report, error) {
	if labelsFile == "" {
		r, err := profiler.Rescore(ctx, dirs, o)
		return r, failure(err)
	}
	sheet, err := labels.Read(labelsFile)
	if err != nil {
		return nil, err
	}
	each := o.Each
	o.Each = func(scored *profiler.Scored) error {
		sheet.Add(scored)
		return each(scored)
	}
	r, err := profiler.Rescore(ctx, dirs, o)
	if err != nil {
		return nil, failure(err)
	}
	return r, sheet.Correct(r)
}

// runConfig returns the config that a stored run is scored under.
func runConfig(dir string, o profiler.Options) (*config.Config, error) {
	if o.Config == "" {
		var manifest profiler.Manifest
		if err := store.ReadManifest(dir, &manifest); err != nil {
			return nil, err
		}
		o.Config, o.ConfigText = "the run's config", manifest.Config
	}
	return loadConfig(o)
}

func sameFile(a, b string) bool {
	one, _ := os.Stat(a)
	other, _ := os.Stat(b)
	return os.SameFile(one, other)
}
