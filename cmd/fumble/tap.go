package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/tap"
	"github.com/fumbleprof/fumble/traces"
)

func tapCommand() *cobra.Command {
	var edge, sent, held string
	cmd := &cobra.Command{
		Use:     "tap --edge EDGE",
		Short:   "Pass one handoff from stdin to stdout, and show it to the trial",
		Long:    "Outside a trial, tap copies its input unchanged.",
		Example: "  ./planner | fumble tap --edge planner:builder | ./builder",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			pair, err := oneEdge(edge)
			if err != nil {
				return err
			}
			if os.Getenv("FUMBLE_URL") == "" {
				_, err := io.Copy(cmd.OutOrStdout(), cmd.InOrStdin())
				return err
			}
			var details []tap.Detail
			for _, d := range []struct {
				path   string
				detail func(any) tap.Detail
			}{{sent, tap.Sent}, {held, tap.Held}} {
				if d.path != "" {
					text, err := os.ReadFile(d.path)
					if err != nil {
						return err
					}
					details = append(details, d.detail(string(text)))
				}
			}
			return relay(cmd, pair, details)
		},
	}
	cmd.Flags().StringVar(&edge, "edge", "", "the `edge` that stdin crosses, as planner:builder")
	cmd.Flags().StringVar(&sent, "sent", "", "`file` with the message before any filter")
	cmd.Flags().StringVar(&held, "held", "", "`file` with all that the sender knew")
	return cmd
}

// oneEdge reads the --edge of a filter.
func oneEdge(text string) (traces.Edge, error) {
	pair, ok := traces.ParseEdge(text)
	if !ok {
		return pair, fmt.Errorf("--edge %q is not an edge; write planner:builder, or 'planner->builder' in quotes", text)
	}
	return pair, nil
}

// relay sends the input as text, JSON included, so that all that is not deleted keeps its bytes.
func relay(cmd *cobra.Command, pair traces.Edge, details []tap.Detail) error {
	input, err := io.ReadAll(cmd.InOrStdin())
	if err != nil {
		return err
	}
	if !utf8.Valid(input) || bytes.IndexByte(input, 0) >= 0 {
		return errors.New("the message is not UTF-8 text; convert it before the tap")
	}
	if pair.To == "*" {
		pair.To = "" // the message names its own receiver
	}
	message, err := tap.Handoff(cmd.Context(), pair.From, pair.To, string(input), details...)
	if err != nil {
		return exitError{exitUnmeasured, err}
	}
	_, err = io.WriteString(cmd.OutOrStdout(), message)
	return err
}
