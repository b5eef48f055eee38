package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/cmd/internal/draft"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/environ"
	"github.com/fumbleprof/fumble/internal/judge"
	"github.com/fumbleprof/fumble/internal/readers"
	"github.com/fumbleprof/fumble/internal/text/redact"
	"github.com/fumbleprof/fumble/internal/trial/warm"
	"github.com/fumbleprof/fumble/internal/wire/proxy"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

type initFlags struct {
	file    string
	timeout time.Duration
	from    []string
	reading readers.Options
}

// draftedTrials is how many of a trace's trials a draft is made from.
const draftedTrials = 20

func initCommand() *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use:     "init [flags] -- COMMAND [ARG...]",
		Short:   "Run the workflow once, and draft a fumble.yaml from what it did",
		Example: "  fumble init -- python team.py\n  fumble init -- 'cd app && npm start'\n  fumble init --from traces.json",
		RunE:    f.run,
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // what follows the program is its own
	flags.StringVarP(&f.file, "config", "c", config.DefaultFile, "`file` to write; it must not exist")
	flags.DurationVar(&f.timeout, "timeout", 0, "longest that a trial may take (default 5m)")
	flags.StringArrayVar(&f.from, "from", nil, "draft from this `trace` file or folder, and run nothing; repeatable")
	addGroupByFlag(cmd, &f.reading)
	return cmd
}

func (f *initFlags) run(cmd *cobra.Command, args []string) error {
	if f.from != nil && cmd.ArgsLenAtDash() < 0 {
		if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") }) {
			return errors.New("with flags or a command after them, give each trace its own --from, or name their folder")
		}
		f.from, args = append(f.from, args...), nil // as from a shell's *.json
	}
	command, err := commandOf(args)
	switch {
	case err != nil:
		return err
	case f.from == nil && f.reading.GroupBy != "":
		return errors.New("--group-by says how to read a trace; name one with --from")
	case command.Empty() && (f.from == nil || f.timeout != 0):
		return errors.New("name the command that runs the workflow once, as in `fumble init -- python team.py`")
	case f.timeout <= 0 && cmd.Flags().Changed("timeout"):
		return errors.New("--timeout must be above zero, as in 90s or 5m")
	}
	if err := f.checkFile(command); err != nil {
		return err
	}
	var d *draft.Draft
	if f.from != nil {
		d, err = f.fromTraces(cmd)
	} else {
		d, err = f.fromTrial(cmd, command)
	}
	if err != nil {
		return err
	}
	d.Command, d.Timeout = command, f.timeout
	return f.write(cmd, d)
}

// commandOf leaves to the shell a command that is one quoted line, or that starts by setting a variable.
func commandOf(args []string) (config.Command, error) {
	line := strings.Join(args, " ")
	if redact.New(environ.Read(".", line)).Text(line) != line {
		return config.Command{}, errors.New("the command seems to hold a key, and it would be written to the config; export the key, and leave it out of the command")
	}
	if len(args) == 0 || strings.TrimSpace(args[0]) == "" {
		return config.Command{}, nil
	}
	if _, err := os.Stat(line); err != nil && len(args) == 1 && strings.ContainsAny(line, " \t\n|;&<>") {
		return config.Command{Shell: line}, nil
	}
	assignment := regexp.MustCompile(`^[A-Za-z_]\w*=`)
	if !assignment.MatchString(args[0]) {
		return config.Command{Args: args}, nil
	}
	quoted := make([]string, len(args))
	for i, arg := range args {
		name := assignment.FindString(arg)
		quoted[i] = name + shellQuote(arg[len(name):])
	}
	return config.Command{Shell: strings.Join(quoted, " ")}, nil
}

// checkFile finds what would stop the draft from being written, before a trial is paid for.
func (f *initFlags) checkFile(command config.Command) error {
	if _, err := os.Lstat(f.file); err == nil {
		return fmt.Errorf("%s exists, and init never overwrites; move it away, or name another file with --config", f.file)
	}
	here, _ := os.Stat(".")
	there, err := os.Stat(filepath.Dir(f.file))
	switch {
	case f.file == "" || err != nil || !there.IsDir():
		return fmt.Errorf("cannot write %q; --config names a new file in a folder that exists", f.file)
	case !command.Empty() && !os.SameFile(here, there):
		return fmt.Errorf("a config's command runs from the config's folder; run init in %s", filepath.Dir(f.file))
	}
	return nil
}

func (f *initFlags) fromTrial(cmd *cobra.Command, command config.Command) (*draft.Draft, error) {
	_, cold := warm.New(command, ".", nil)
	bare := draft.Draft{Command: command, Timeout: f.timeout, Warm: cold == nil}
	note(cmd, "running the workflow once")
	scored, r, err := survey(cmd, profiler.Options{Config: f.file, ConfigText: bare.Workflow()})
	if err != nil {
		return nil, err
	}
	t := scored[0].Trial
	for _, what := range t.Unread {
		note(cmd, "warning: fumble could not read %s", what)
	}
	d, err := draft.From([]*traces.Trial{t})
	switch {
	case t.Failure != "" && err != nil:
		return nil, exitError{exitUnmeasured, fmt.Errorf("the workflow failed before any handoff, so nothing was written: %s", failureOf(t))}
	case t.Failure != "":
		note(cmd, "warning: the workflow failed, so the draft may lack its later agents: %s", failureOf(t))
	case errors.Is(err, draft.ErrNoTraffic):
		err = fmt.Errorf("%w: %s. Or post each handoff to $FUMBLE_URL/handoff", err, cmp.Or(r.Runs[0].Hint, proxy.UsualHint))
	case err != nil:
		err = fmt.Errorf("%w. Use a task that needs one, give each agent its own system prompt, or post the message to $FUMBLE_URL/handoff", err)
	}
	if err != nil {
		return nil, exitError{exitUnmeasured, fmt.Errorf("nothing was written: %w", err)}
	}
	if d.Warm = r.Runs[0].Warm.Agrees; r.Runs[0].Warm.Difference != "" {
		note(cmd, "trials will start cold: %s", r.Runs[0].Warm.Difference)
	}
	return d, nil
}

func (f *initFlags) fromTraces(cmd *cobra.Command) (*draft.Draft, error) {
	work, redactor := startTally(cmd), redact.New(environ.Read("."))
	defer work.stop()
	f.reading.Stdin, f.reading.Progress = cmd.InOrStdin(), work.read
	set, err := readers.Open(cmd.Context(), f.from, f.reading)
	if err != nil {
		return nil, redacted(err, redactor)
	}
	defer set.Close()
	var trials []*traces.Trial
	var alone *traces.Trial
	for t, err := range set.Trials() {
		if err != nil {
			return nil, err
		}
		// Most of a coding agent's sessions have one thread and no compaction, and would crowd out the rest.
		handsOver := func(call *traces.Call) bool {
			return call.API != traces.Transcript || call.Compacted || call.Errand != ""
		}
		if len(t.Calls) > 0 && !slices.ContainsFunc(t.Calls, handsOver) {
			alone = t
			continue
		}
		if len(trials) == draftedTrials {
			note(cmd, "drafting from the first %d trials", draftedTrials)
			break
		}
		trials = append(trials, judge.Redacted(t, redactor, nil))
	}
	if trials == nil && alone != nil {
		trials = append(trials, alone)
	}
	for _, warning := range set.Warnings() {
		note(cmd, "warning: %s", redactor.Text(warning))
	}
	d, err := draft.From(trials)
	if err != nil {
		return nil, exitError{exitUnmeasured, fmt.Errorf("nothing was written: %w. If one run is split over several traces, join them with --group-by", err)}
	}
	return d, nil
}

func (f *initFlags) write(cmd *cobra.Command, d *draft.Draft) error {
	text := d.Text()
	if _, err := fmt.Fprint(cmd.OutOrStdout(), text); err != nil {
		note(cmd, "warning: cannot show the draft: %v", err)
	}
	file, err := os.OpenFile(f.file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		_, err = file.WriteString(text)
		if err = errors.Join(err, file.Close()); err != nil {
			_ = os.Remove(f.file)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s appeared while the workflow ran, and init never overwrites; save the draft above yourself", f.file)
	} else if err != nil {
		return fmt.Errorf("%w; save the draft above yourself", err)
	}
	next := "fumble check"
	if d.Command.Empty() {
		next = "fumble audit"
		for _, path := range f.from {
			next += " " + shellQuote(path)
		}
		if f.reading.GroupBy != "" {
			next += " --group-by " + shellQuote(f.reading.GroupBy)
		}
	}
	if f.file != config.DefaultFile {
		next += " --config " + shellQuote(f.file)
	}
	if len(d.Items) == 0 {
		note(cmd, "")
		note(cmd, "warning: no candidate item was found; add one under `items`, and to an edge's `requires`")
	}
	note(cmd, "")
	note(cmd, "wrote %s. Correct it, then run: %s", f.file, next)
	return nil
}
