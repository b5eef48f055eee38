package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/cmd/internal/report"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/suggest"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

type showFlags struct {
	report.Pick
	options                 profiler.Options
	limit                   int
	edges                   []string
	caseName                string
	lost, silent, undecided bool
}

func showCommand() *cobra.Command {
	f := showFlags{limit: 3}
	cmd := &cobra.Command{
		Use:   "show [RUN...]",
		Short: "Show the evidence: what was held, sent and received, and what a fault changed",
		Long:  "Show reads the latest run unless one is named. With nothing to pick by, it shows the first trial.",
		Example: `  fumble show --trial 17
  fumble show --lost --edge 'planner->builder' --item budget
  fumble show --silent`,
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(countFlag(&f.options.Trial), "trial", "show this trial: each handoff, and its twin")
	flags.BoolVar(&f.lost, "lost", false, "pick handoffs that lost an item")
	flags.BoolVar(&f.silent, "silent", false, "pick twins in which nobody noticed the fault")
	flags.BoolVar(&f.undecided, "undecided", false, "pick handoffs that could not be decided")
	flags.StringArrayVar(&f.Kinds, "kind", nil, "pick another `kind`, such as a cause, an outcome, void or failed; repeatable")
	flags.StringArrayVar(&f.edges, "edge", nil, "only this `edge`; repeatable")
	flags.StringVar(&f.Item, "item", "", "only this `item`")
	flags.StringVar(&f.caseName, "case", "", "only this `case`")
	addVariantFlag(cmd, &f.options)
	flags.VarP(countFlag(&f.limit), "limit", "n", "how many examples to pick (default 3)")
	flags.BoolVar(&f.Full, "full", false, "do not shorten long messages")
	flags.StringVarP(&f.options.Config, "config", "c", "", "score under this config `file` (default the run's own)")
	_ = cmd.RegisterFlagCompletionFunc("kind", cobra.FixedCompletions(report.Kinds(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (f *showFlags) run(cmd *cobra.Command, args []string) error {
	dirs, err := runDirs(args)
	if err != nil {
		return err
	}
	echo, err := mendArrows(cmd, f.edges, func() (*config.Config, error) { return runConfig(dirs[0], f.options) })
	if err != nil {
		return err
	}
	if err := f.choose(); err != nil {
		return err
	}
	f.Color = wantsColor(cmd.OutOrStdout())
	s := search{showFlags: f, edges: map[traces.Edge]bool{}, items: map[string]bool{}, cases: map[string]bool{}}
	f.options.Each, f.options.Note = s.add, noteTo(cmd)
	if _, err := profiler.Rescore(cmd.Context(), dirs, f.options); err != nil && !errors.Is(err, errEnough) {
		return failure(err)
	}
	if len(s.texts) == 0 {
		return s.explain(cmd, strings.Join(dirs, " "))
	}
	out := cmd.OutOrStdout()
	if echo {
		out = io.MultiWriter(out, cmd.ErrOrStderr())
	}
	if _, err := fmt.Fprintf(out, "%s\n%s\n", strings.Join(s.texts, "\n"), report.ShowLegend); err != nil {
		return exitError{exitUnmeasured, err}
	}
	if s.more {
		note(cmd, "there are more: raise --limit to see them, or see a whole trial with --trial N")
	}
	return nil
}

// choose turns the flags into a pick.
func (f *showFlags) choose() error {
	for _, kind := range f.Kinds {
		if !slices.Contains(report.Kinds(), kind) {
			return fmt.Errorf("unknown --kind %q; %s", kind, suggest.Fix(kind, report.Kinds()))
		}
	}
	for i, given := range []bool{f.lost, f.silent, f.undecided} {
		if given {
			f.Kinds = append(f.Kinds, []string{report.Lost, string(profiler.Silent), report.Undecided}[i])
		}
	}
	for _, text := range f.edges {
		edge, ok := traces.ParseEdge(text)
		if !ok {
			return fmt.Errorf("--edge %q is not an edge; write it as 'planner->builder' or planner:builder", text)
		}
		f.Edges = append(f.Edges, edge)
	}
	return nil
}

// errEnough ends the scoring early, which matters where a model judges.
var errEnough = errors.New("enough")

// A search gathers what is picked, and what else it saw in case that is nothing.
type search struct {
	*showFlags
	texts []string
	more  bool

	trials       int
	edges        map[traces.Edge]bool
	items, cases map[string]bool
}

func (s *search) add(scored *profiler.Scored) error {
	s.trials, s.cases[scored.Trial.Case] = s.trials+1, true
	for _, variant := range scored.All() {
		for _, h := range variant.Handoffs {
			s.edges[h.Edge] = true
			for _, it := range h.Items {
				s.items[it.Item.Name] = true
			}
		}
	}
	if s.caseName != "" && s.caseName != scored.Trial.Case {
		return nil
	}
	for _, variant := range scored.All() {
		s.texts = append(s.texts, report.Show(variant, s.Pick)...)
	}
	switch {
	case len(s.texts) > 0 && (s.options.Trial > 0 || len(s.Kinds) == 0):
		return errEnough
	case len(s.texts) > s.limit:
		s.texts, s.more = s.texts[:s.limit], true
		return errEnough
	}
	return nil
}

// explain tells a name that the run does not have from a run that has nothing to show.
func (s *search) explain(cmd *cobra.Command, run string) error {
	if s.trials == 0 {
		return exitError{exitUnmeasured, fmt.Errorf("%s has no finished trial; go on with it by `fumble profile --resume`", run)}
	}
	where := fmt.Sprintf("the %d trials of %s", s.trials, run)
	if s.options.Trial > 0 {
		run = fmt.Sprintf("trial %d of %s", s.options.Trial, run)
		where = run
	}
	edges := map[string]bool{}
	for edge := range s.edges {
		edges[edge.String()] = true
	}
	for _, edge := range s.Edges {
		if !slices.ContainsFunc(slices.Collect(maps.Keys(s.edges)), edge.Covers) {
			return unseen(run, "edge", edge.String(), edges)
		}
	}
	if err := cmp.Or(unseen(run, "item", s.Item, s.items), unseen(run, "case", s.caseName, s.cases)); err != nil {
		return err
	}
	note(cmd, "there is no %s to show in %s", cmp.Or(strings.Join(s.Kinds, " or ")+strings.Repeat(" example", min(len(s.Kinds), 1)), "handoff"), where)
	return nil
}

func unseen(run, what, name string, seen map[string]bool) error {
	delete(seen, "")
	switch {
	case name == "" || seen[name]:
		return nil
	case len(seen) == 0:
		return fmt.Errorf("%s has no %ss; drop --%s", run, what, what)
	}
	return fmt.Errorf("%s has no %s %q; %s", run, what, name, suggest.Fix(name, slices.Sorted(maps.Keys(seen))))
}
