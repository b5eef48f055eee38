package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/examples"
	"github.com/fumbleprof/fumble/internal/suggest"
	"github.com/fumbleprof/fumble/profiler"
)

// exampleCommand is the process that a built-in example's trials run.
func exampleCommand() *cobra.Command {
	return &cobra.Command{
		Use: "example NAME [ARG...]", Hidden: true, Args: cobra.MinimumNArgs(1), DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			example, err := findExample(args[0])
			if err != nil {
				return err
			}
			return failure(example.Run(cmd.Context(), args[1:], cmd.OutOrStdout()))
		},
	}
}

func findExample(name string) (examples.Example, error) {
	example, ok := examples.Find(name)
	if !ok {
		return example, fmt.Errorf("unknown --example %q; %s", name, suggest.Fix(name, examples.Names()))
	}
	return example, nil
}

// useExample points the options at a built-in example, if they name one, and starts
// its scripted model on loopback.
func useExample(o *profiler.Options) (stop func(), err error) {
	if o.Example == "" {
		return func() {}, nil
	}
	example, err := findExample(o.Example)
	if err != nil {
		return nil, err
	}
	if o.Config != "" {
		return nil, errors.New("--example has its own config; drop --config, or score the run again with `fumble report --config FILE`")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, failure(err)
	}
	server := &http.Server{Handler: example.Model(), ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // it ends with Close
	o.Config, o.ConfigText = "the "+example.Name+" example", example.Config()
	o.Upstream = map[string]string{"openai": "http://" + listener.Addr().String() + "/v1"}
	return func() { _ = server.Close() }, nil
}
