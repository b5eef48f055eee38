package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/readers"
	"github.com/fumbleprof/fumble/internal/text/redact"
	"github.com/fumbleprof/fumble/profiler"
)

type auditFlags struct {
	profiler.Options
	reading readers.Options
	outputs outputs
	otel    otelFlags
}

func auditCommand() *cobra.Command {
	var f auditFlags
	cmd := &cobra.Command{
		Use:   "audit FILE|DIR|-...",
		Short: "Report loss for each edge from traces or logs that already exist",
		Long:  "Audit replays nothing and calls no agent. Without a config it lists the edges, and how many of the user's amounts, dates, URLs and paths arrived on each. It reads:\n\n" + readers.Formats(),
		Example: `  fumble audit traces.json
  fumble audit spans.jsonl.gz logs.jsonl.gz --group-by session.id --max-loss 5%`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name a file or folder of traces, or - for stdin. fumble reads:\n" + readers.Formats())
			}
			return nil
		},
		RunE: f.run,
	}
	addScoringFlags(cmd, &f.Options)
	addGroupByFlag(cmd, &f.reading)
	f.outputs.addFlags(cmd)
	f.otel.addFlags(cmd)
	return cmd
}

func addGroupByFlag(cmd *cobra.Command, o *readers.Options) {
	cmd.Flags().StringVar(&o.GroupBy, "group-by", "", "what the spans of one run share: an `attribute`, trace or file (default the conversation id, else the trace or file)")
}

func (f *auditFlags) run(cmd *cobra.Command, paths []string) (err error) {
	_, missing := os.Stat(config.DefaultFile)
	survey := f.Config == "" && errors.Is(missing, fs.ErrNotExist)
	if survey {
		if f.MaxLoss != nil || f.Edges != nil {
			return errors.New("--max-loss and --edge need a contract, and there is no fumble.yaml; name a config with --config, or draft one with `fumble init --from TRACE`")
		}
		f.ConfigText = "version: 1"
	}
	// A mistake in the config should show before a large file is read.
	c, err := loadConfig(f.Options)
	if err != nil {
		return err
	}
	if f.outputs.echo, err = mendArrows(cmd, f.Edges, func() (*config.Config, error) { return c, nil }); err != nil {
		return err
	}
	if err := cmp.Or(overwritesInput(append(f.outputs.files, f.otel.options.File), paths), f.outputs.open(cmd)); err != nil {
		return err
	}
	var found census
	f.Each = func(scored *profiler.Scored) error {
		found.add(scored)
		return f.outputs.add(scored)
	}
	if err := f.otel.attach(&f.Options); err != nil {
		return err
	}
	// Little outlives a trial, so at the usual setting the collector would run every few megabytes.
	debug.SetGCPercent(300)
	work := startTally(cmd)
	defer work.stop()
	f.reading.Stdin, f.reading.Progress, f.Progress = cmd.InOrStdin(), work.read, work.scored
	f.reading.HasAgents = len(c.Edges) > 0
	set, err := readers.Open(cmd.Context(), paths, f.reading)
	if err != nil {
		return redacted(err, c.Redactor())
	}
	defer set.Close()

	r, err := profiler.Audit(cmd.Context(), set, f.Options)
	work.stop()
	exported := f.otel.finish(cmd)
	if err != nil {
		return failure(err)
	}
	if len(c.Edges) == 0 && r.Problem == "" {
		to := cmd.ErrOrStderr()
		if f.outputs.format == "table" {
			to = cmd.OutOrStdout()
		}
		fmt.Fprintln(to, found.table())
	}
	written := f.outputs.write(cmd, r)
	if survey && r.Problem == "" {
		note(cmd, "there is no fumble.yaml, so nothing was gated. To draft a contract: fumble init --from %s", shellQuote(paths[0]))
	}
	return cmp.Or(written, exported, verdict(r))
}

// overwritesInput refuses an output that is one of the traces.
func overwritesInput(outputs, inputs []string) error {
	for _, output := range outputs {
		for _, input := range inputs {
			a, errA := os.Stat(output)
			b, errB := os.Stat(input)
			if errA == nil && errB == nil && a.Mode().IsRegular() && os.SameFile(a, b) {
				return fmt.Errorf("%s is one of the traces, and would be overwritten; name another file", output)
			}
		}
	}
	return nil
}

// redacted is for an error that quotes a trace. It keeps an interrupt as it is.
func redacted(err error, r redact.Redactor) error {
	if clean := r.Text(err.Error()); clean != err.Error() {
		return errors.New(clean)
	}
	return err
}
