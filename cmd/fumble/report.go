package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/store"
	"github.com/fumbleprof/fumble/profiler"
)

func reportCommand() *cobra.Command {
	var o profiler.Options
	var out outputs
	var otel otelFlags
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
				if sameFile(file, o.Labels) {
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
			r, err := profiler.Rescore(cmd.Context(), dirs, o)
			exported := otel.finish(cmd)
			if err != nil {
				return failure(err)
			}
			return cmp.Or(out.write(cmd, r), exported, verdict(r))
		},
	}
	addScoringFlags(cmd, &o)
	addRunGateFlags(cmd, &o)
	cmd.Flags().StringVar(&o.Labels, "labels", "", "correct the loss rates with this `file`, drawn by fumble label and filled in")
	out.addFlags(cmd)
	otel.addFlags(cmd)
	return cmd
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
