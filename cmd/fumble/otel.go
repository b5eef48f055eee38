package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/cmd/internal/telemetry"
	"github.com/fumbleprof/fumble/profiler"
)

// otelFlags ask for the OpenTelemetry export.
type otelFlags struct {
	options  telemetry.Options
	exporter *telemetry.Exporter
}

func (f *otelFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.options.Send, "otel", false, "send a span for each trial and handoff to the endpoint that the OTEL_* variables name")
	flags.StringVar(&f.options.File, "otel-file", "", "write those spans to this `file`, as OTLP JSON Lines")
	flags.BoolVar(&f.options.Content, "otel-content", false, "put the text of messages in the spans")
}

// attach adds the export, if it was asked for, to options whose Each is set.
func (f *otelFlags) attach(o *profiler.Options) (err error) {
	switch {
	case f.options.File != "":
		err = writable(f.options.File)
	case f.options.Send:
	case f.options.Content:
		return errors.New("--otel-content is for the export; add --otel or --otel-file FILE")
	default:
		return nil
	}
	if err == nil {
		f.exporter, err = telemetry.New(f.options)
	}
	if err != nil {
		return err
	}
	each := o.Each
	o.TrialEnv = f.exporter.TrialEnv
	o.Each = func(scored *profiler.Scored) error {
		f.exporter.Add(scored)
		return each(scored)
	}
	return nil
}

// finish sends what is left of the export.
func (f *otelFlags) finish(cmd *cobra.Command) error {
	if f.exporter == nil {
		return nil
	}
	warning, err := f.exporter.Close()
	if warning != "" {
		note(cmd, "warning: %s", warning)
	}
	if err != nil {
		return exitError{exitUnmeasured, fmt.Errorf("cannot write the spans: %w", err)}
	}
	return nil
}
