package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/cmd/internal/check"
	"github.com/fumbleprof/fumble/cmd/internal/report"
	"github.com/fumbleprof/fumble/examples"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

func checkCommand() *cobra.Command {
	var o profiler.Options
	var format string
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Validate the config, run one trial, and show who was who, what arrived and what it cost",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("check takes no argument such as %q; a config is named with --config", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return runCheck(cmd, o, format) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.Config, "config", "c", "", "config `file` (default fumble.yaml)")
	flags.StringVar(&o.Example, "example", "", "check a built-in scripted `workflow`: "+strings.Join(examples.Names(), ", "))
	flags.StringArrayVar(&o.Edges, "edge", nil, "`edge` to check, as 'planner->builder' or planner:builder; repeatable (default all)")
	flags.Var(countFlag(&o.Trials), "trials", "trials to run, where one does not reach every edge (default 1)")
	flags.Int64Var(&o.Seed, "seed", 0, "seed for each trial's FUMBLE_SEED and for the order of cases")
	flags.StringVar(&o.RunDir, "run-dir", "", "`folder` to store the trials in (default none)")
	flags.StringVar(&format, "format", "table", "table or json")
	return cmd
}

func runCheck(cmd *cobra.Command, o profiler.Options, format string) error {
	if format != "table" && format != "json" {
		return fmt.Errorf("unknown --format %q; use table or json", format)
	}
	stopModel, err := useExample(&o)
	if err != nil {
		return err
	}
	defer stopModel()
	c, err := loadConfig(o)
	if err != nil {
		return err
	}
	if c.Judge != nil && c.Judge.IsLocal() {
		o.Note = noteTo(cmd) // it may have a model to download
	}
	echo, err := mendArrows(cmd, o.Edges, func() (*config.Config, error) { return c, nil })
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if echo {
		out = io.MultiWriter(out, cmd.ErrOrStderr())
	}
	scored, r, err := survey(cmd, o)
	if err != nil {
		return err
	}
	result := check.Of(c, scored, r)
	if format == "json" {
		err = report.JSON(out, result)
	} else {
		err = result.Write(out)
	}
	for _, warning := range result.Warnings {
		note(cmd, "warning: %s", warning)
	}
	if len(result.Problems) > 0 {
		return exitError{exitUnmeasured, fmt.Errorf("%s would not measure: %s", c.Name, strings.Join(result.Problems, "\nalso: "))}
	}
	return failure(err)
}

// survey runs a few observed trials, by default one, and returns them in order.
func survey(cmd *cobra.Command, o profiler.Options) (scored []*profiler.Scored, r *profiler.Report, err error) {
	ctx, drain, release := catchInterrupts(cmd.Context(), noteTo(cmd))
	defer release()
	o.Trials, o.Survey, o.NoInject, o.Drain = cmp.Or(o.Trials, 1), true, true, drain
	o.Each = func(s *profiler.Scored) error {
		scored = append(scored, s)
		return nil
	}
	if r, err = profiler.Profile(ctx, o); err != nil {
		return nil, nil, failure(err)
	}
	cutShort := r.Stopped == plan.StoppedInterrupted && len(scored) < o.Trials
	if cutShort || len(scored) == 0 || ctx.Err() != nil {
		return nil, nil, exitError{code: exitInterrupted}
	}
	slices.SortFunc(scored, func(a, b *profiler.Scored) int { return a.Trial.Number - b.Trial.Number })
	return scored, r, nil
}

// failureOf gives a trial's failure with the end of its stderr, where the reason usually is.
func failureOf(t *traces.Trial) string {
	lines := strings.Split(strings.TrimSpace(t.Stderr), "\n")
	return strings.TrimSpace(t.Failure + "\n" + strings.Join(lines[max(0, len(lines)-10):], "\n"))
}
