package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/guard"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/text/textfile"
)

const maxGuarded = 64 << 20

type guardFlags struct {
	config, edge, values string
	passUndecided        bool
}

func guardCommand() *cobra.Command {
	var f guardFlags
	cmd := &cobra.Command{
		Use:   "guard --edge EDGE",
		Short: "Pass one handoff from stdin to stdout, only if it meets its contract",
		Long: "A whole handoff is copied byte for byte. Otherwise nothing is copied, and stderr names each item:\n" +
			"the exit code is 1 if one is missing, and 3 if the guard could not tell.",
		Example: "  ./planner | fumble guard --edge planner:builder > brief.txt && ./builder < brief.txt",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.config, "config", "c", "", "config `file` (default fumble.yaml)")
	flags.StringVar(&f.edge, "edge", "", "the `edge` that stdin crosses, as planner:builder")
	flags.StringVar(&f.values, "case", "", "values for each {{name}} in the items, as a `JSON` object (default $FUMBLE_CASE)")
	flags.BoolVar(&f.passUndecided, "pass-undecided", false, "let a handoff through, with a warning, when no item is missing and some are undecided")
	return cmd
}

func (f guardFlags) run(cmd *cobra.Command) error {
	pair, err := oneEdge(f.edge)
	if err != nil {
		return err
	}
	h := guard.Handoff{From: pair.From, To: pair.To}
	if h.Case, err = caseValues(cmp.Or(f.values, os.Getenv("FUMBLE_CASE"), "{}")); err != nil {
		return err
	}
	g, err := guard.Load(cmp.Or(f.config, config.DefaultFile))
	if err != nil {
		return err
	}
	input, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), maxGuarded+1))
	if err != nil {
		return err
	} else if len(input) > maxGuarded {
		return fmt.Errorf("the message is over the limit of %d MiB; pass large artifacts by reference", maxGuarded>>20)
	}
	if h.Message, err = textfile.Decode("stdin", input); err != nil {
		return err
	}
	var stop *guard.StopError
	switch err := g.Check(cmd.Context(), h); {
	case err == nil:
	case !errors.As(err, &stop):
		return err
	case len(stop.Missing) > 0:
		return exitError{exitFailed, err}
	case !f.passUndecided:
		return exitError{exitInconclusive, fmt.Errorf("%w\nTo let doubt through, add --pass-undecided", err)}
	default:
		note(cmd, "warning: passed on, though %v", err)
	}
	_, err = cmd.OutOrStdout().Write(input)
	return err
}

// caseValues reads a JSON object as a row of cases is read: each value as its text.
func caseValues(text string) (map[string]string, error) {
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &object) != nil {
		return nil, errors.New(`--case (or FUMBLE_CASE) is not a JSON object; write it as '{"budget": "$4,200"}'`)
	}
	values := map[string]string{}
	for name, raw := range object {
		var value string
		if json.Unmarshal(raw, &value) != nil {
			value = string(raw)
		}
		values[name] = value
	}
	return values, nil
}
