package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/cmd/internal/report"
	"github.com/fumbleprof/fumble/examples"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/store"
	"github.com/fumbleprof/fumble/profiler"
)

type profileFlags struct {
	profiler.Options
	outputs outputs
	otel    otelFlags
	resume  string
}

func profileCommand() *cobra.Command {
	var f profileFlags
	cmd := &cobra.Command{
		Use:   "profile",
		Short: "Run the workflow many times, and report loss and detection for each edge",
		Example: `  fumble profile --example pipeline --edge 'planner->builder' --trials 500
  fumble profile --max-loss 5% --stop-early --trials 500`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("profile takes no argument such as %q; the command goes in fumble.yaml, and a config is named with --config", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	faults, flags := plan.Faults(), cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.Example, "example", "", "run a built-in scripted `workflow`: "+strings.Join(examples.Names(), ", "))
	flags.Var(countFlag(&f.Trials), "trials", "trials; each may have a twin, with an item deleted on purpose (default 100)")
	flags.VarP(countFlag(&f.Jobs), "jobs", "j", "trials at once (default 4 for each CPU, up to 32)")
	flags.Int64Var(&f.Seed, "seed", 0, "seed for each trial's FUMBLE_SEED and for the order of cases")
	addScoringFlags(cmd, &f.Options)
	addRunGateFlags(cmd, &f.Options)
	flags.BoolVar(&f.StopEarly, "stop-early", false, "stop once the loss gate is decided; runs no twins")
	flags.BoolVar(&f.UntilEdge, "until-edge", false, "end each trial once its chosen edges are crossed; runs no twins")
	flags.StringArrayVar(&f.Items, "item", nil, "`item` to inject; repeatable (default all, in rotation)")
	flags.BoolVar(&f.NoInject, "no-inject", false, "run no twins: measure loss alone")
	flags.BoolVar(&f.NoReplay, "no-replay", false, "send a twin's calls before the edge to the model too")
	flags.StringVar(&f.Scope, "scope", "", "how far a fault holds: downstream (the default) or receiver")
	flags.StringVar(&f.Fault, "fault", "", "what a twin suffers: "+strings.Join(faults, ", ")+" (default delete)")
	flags.BoolVar(&f.Guard, "guard", false, "add a guarded trial to each observed one, to measure what the guard stops")
	flags.Var(countFlag(&f.MaxCalls), "max-calls", "stop after this many live model calls")
	flags.Var(countFlag(&f.MaxTokens), "max-tokens", "stop after this many live tokens")
	flags.Var(amountFlag(&f.MaxCost), "max-cost", "stop after live calls have cost this much, at the config's prices")
	flags.Var(callRateFlag(&f.Rate), "rate", "most live model calls, as 5/s or 300/m")
	flags.StringVar(&f.RunDir, "run-dir", "", "`folder` to store the run in (default a new one under .fumble/runs)")
	flags.StringVar(&f.resume, "resume", "", "go on with the run in this `folder`")
	flags.BoolVar(&f.RetryFailed, "retry-failed", false, "with --resume, run the failed trials again")
	flags.Var(shardFlag(&f.Settings), "shard", "run one share of the trials: I/N from 1, or auto or auto/N in a job array")
	f.outputs.addFlags(cmd)
	f.otel.addFlags(cmd)
	for name, values := range map[string][]string{"example": examples.Names(), "fault": faults, "scope": {"downstream", "receiver"}} {
		_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
	return cmd
}

func (f *profileFlags) run(cmd *cobra.Command) (err error) {
	if err := f.chooseFolder(cmd); err != nil {
		return err
	}
	stopModel, err := useExample(&f.Options)
	if err != nil {
		return err
	}
	defer stopModel()
	if f.outputs.echo, err = mendArrows(cmd, f.Edges, func() (*config.Config, error) { return loadConfig(f.Options) }); err != nil {
		return err
	}
	if err := f.outputs.open(cmd); err != nil {
		return err
	}
	display := newProgress(cmd)
	ctx, drain, release := catchInterrupts(cmd.Context(), display.note)
	defer release()
	f.Drain, f.Each, f.Progress, f.Note = drain, f.outputs.add, display.update, display.note
	if err := f.otel.attach(&f.Options); err != nil {
		return err
	}

	r, err := profiler.Profile(ctx, f.Options)
	display.close()
	if r == nil {
		return cmp.Or(failure(err), f.otel.finish(cmd))
	}
	written := f.outputs.write(cmd, r)
	exported := f.otel.finish(cmd)
	note(cmd, "run stored in %s", f.RunDir)
	if err != nil || r.Stopped != "" && r.Stopped != plan.StoppedDecided {
		note(cmd, "to go on: fumble profile --resume %s%s", shellQuote(f.RunDir), resumeFlags(r))
	}
	if err == nil && r.Stopped == plan.StoppedInterrupted {
		return exitError{code: exitInterrupted}
	}
	return cmp.Or(failure(err), written, exported, verdict(r))
}

func (f *profileFlags) chooseFolder(cmd *cobra.Command) error {
	if f.resume == "" {
		f.RunDir = cmp.Or(f.RunDir, store.NewDir(store.Root))
		return nil
	}
	if f.RunDir != "" && f.RunDir != f.resume {
		return errors.New("--resume names the run's folder; drop --run-dir")
	}
	var manifest profiler.Manifest
	if err := store.ReadManifest(f.resume, &manifest); err != nil {
		return err
	}
	// To the profiler a seed of 0 means that none was given.
	if was := manifest.Settings.Seed; cmd.Flags().Changed("seed") && f.Seed != was {
		return fmt.Errorf("cannot resume %s with another seed: it was run with --seed %d. Drop --seed, or start a new run", f.resume, was)
	}
	f.RunDir, f.Resume, f.Example = f.resume, true, cmp.Or(f.Example, manifest.Example)
	return nil
}

// resumeFlags returns what a resumed run needs so that it does not stop at once, for the same reason.
func resumeFlags(r *profiler.Report) string {
	more, m := "", r.Runs[0]
	s, shards := m.Settings, max(m.Settings.Shards, 1)
	if s.MaxCalls > 0 && m.SpentCalls >= s.MaxCalls/shards {
		more += fmt.Sprint(" --max-calls ", 2*max(s.MaxCalls, shards*m.SpentCalls))
	}
	if s.MaxTokens > 0 && m.SpentTokens >= s.MaxTokens/shards {
		more += fmt.Sprint(" --max-tokens ", 2*max(s.MaxTokens, shards*m.SpentTokens))
	}
	if s.MaxCost > 0 && m.SpentCost >= s.MaxCost/float64(shards) {
		more += " --max-cost " + report.Money(2*max(s.MaxCost, float64(shards)*m.SpentCost))
	}
	if r.Stopped == plan.StoppedFailing && !s.StopEarly {
		more += " --retry-failed"
	}
	return more
}

// loadConfig reads the config that the options name.
func loadConfig(o profiler.Options) (*config.Config, error) {
	if o.ConfigText != "" {
		return config.Parse(o.Config, ".", o.ConfigText)
	}
	return config.Load(cmp.Or(o.Config, config.DefaultFile))
}
