package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/cmd/internal/report"
	"github.com/fumbleprof/fumble/cmd/internal/sizing"
	"github.com/fumbleprof/fumble/profiler"
)

func planCommand() *cobra.Command {
	var o profiler.Options
	goals, power, format := sizing.Goals{Confidence: 0.95}, new(0.8), ""
	cmd := &cobra.Command{
		Use:   "plan [RUN...]",
		Short: "Say how many trials an interval, a gate or a difference needs, and what they will cost",
		Long: `Plan calls no model. From a stored run, such as a pilot of 20 trials, it takes each edge's loss rate, what a trial
is worth, and what it costs with its variants and twins. With none, it takes one handoff to a trial.`,
		Example: `  fumble plan --max-loss 5% --expect 1%
  fumble plan pilot --difference 15% --width 10%
  fumble plan pilot --trials 500`,
		RunE: func(cmd *cobra.Command, dirs []string) (err error) {
			if goals.Power = *power; format != "table" && format != "json" {
				return fmt.Errorf("unknown --format %q; use table or json", format)
			}
			if *power < 0.5 || *power >= 1 {
				return errors.New("give --power from 50% to under 100%, such as 80%")
			}
			var run *profiler.Report
			if o.Note = noteTo(cmd); len(dirs) > 0 {
				if run, err = profiler.Rescore(cmd.Context(), dirs, o); err != nil {
					return failure(err)
				}
			} else if o.Config != "" || o.Edges != nil || o.Variants != nil {
				return errors.New("--config, --edge and --variant are about a stored run; name one")
			}
			p, err := sizing.For(goals, run)
			if err != nil {
				return err
			}
			for _, warning := range p.Warnings {
				note(cmd, "warning: %s", warning)
			}
			if format == "json" {
				return report.JSON(cmd.OutOrStdout(), p)
			}
			return report.PlanTable(cmd.OutOrStdout(), p)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(rateFlag(&goals.Width), "width", "goal: a Clopper-Pearson interval no wider than this, from end to end")
	flags.Var(rateFlag(&goals.MaxLoss), "max-loss", "goal: a verdict from a gate at this rate")
	flags.Var(rateFlag(&goals.Difference), "difference", "goal: to show a change of this much in the loss rate, between variants or runs")
	flags.Var(countFlag(&goals.Trials), "trials", "in place of a goal: the cost of this many trials")
	flags.Var(rateFlag(&goals.Expected), "expect", "the true loss rate (default the run's; with none, the worst case, or a fifth of --max-loss)")
	flags.Var(rateFlag(&power), "power", "the chance of meeting each goal (default 80%)")
	flags.Var(countFlag(&goals.Variants), "variant-count", "how many variants will run, the reference included (default the run's)")
	addConfidenceFlag(cmd, &goals.Confidence)
	flags.StringVarP(&o.Config, "config", "c", "", "score and price the run under this config `file`")
	flags.StringArrayVar(&o.Edges, "edge", nil, "only this `edge`; repeatable")
	addVariantFlag(cmd, &o)
	flags.StringVar(&format, "format", "table", "table or json")
	return cmd
}
