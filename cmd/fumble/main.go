// Command fumble measures what gets dropped when one agent hands work to another.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/cmd/internal/report"
	"github.com/fumbleprof/fumble/internal/trial/proc"
	"github.com/fumbleprof/fumble/internal/version"
	"github.com/fumbleprof/fumble/profiler"
)

// Exit codes.
const (
	exitOK           = 0
	exitFailed       = 1
	exitUsage        = 2
	exitInconclusive = 3
	exitUnmeasured   = 4
	exitInterrupted  = 130
)

var verbs = []func() *cobra.Command{
	initCommand, checkCommand, planCommand, profileCommand, reportCommand, showCommand, runsCommand, compareCommand, auditCommand,
	calibrateCommand, labelCommand, intervalCommand, tapCommand, guardCommand, exampleCommand,
}

func main() {
	proc.AdoptOrphans()
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return exitOK
	}
	if err.Error() != "" {
		fmt.Fprintln(stderr, "fumble:", report.Error(err))
	}
	// An error that does not say otherwise is about the user's input.
	if e := (exitError{}); errors.As(err, &e) {
		return e.code
	}
	return exitUsage
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:     "fumble",
		Short:   "Measure what gets dropped when one agent hands work to another",
		Example: "  fumble profile --example pipeline --edge 'planner->builder' --trials 500",
		Version: version.String(), SilenceUsage: true, SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	for _, verb := range verbs {
		root.AddCommand(verb())
	}
	return root
}

// An exitError ends the command with a code other than exitUsage. Its cause may be nil.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}

// failure gives an error from the profiler its exit code.
func failure(err error) error {
	switch {
	case err == nil || errors.Is(err, profiler.ErrUsage):
		return err
	case errors.Is(err, context.Canceled):
		return exitError{code: exitInterrupted}
	}
	return exitError{exitUnmeasured, err}
}

// verdict gives a report its exit code.
func verdict(r *profiler.Report) error {
	switch r.Verdict {
	case profiler.Fail:
		return exitError{code: exitFailed}
	case profiler.Inconclusive:
		return exitError{code: exitInconclusive}
	case profiler.Unmeasured:
		return exitError{exitUnmeasured, fmt.Errorf("could not measure: %s", r.Problem)}
	}
	return nil
}

// note writes one line for the user to stderr.
func note(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), report.Line(fmt.Sprintf(format, args...)))
}
