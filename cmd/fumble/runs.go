package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/cmd/internal/report"
	"github.com/fumbleprof/fumble/internal/store"
	"github.com/fumbleprof/fumble/profiler"
)

// A storedRun is a row of `fumble runs`.
type storedRun struct {
	Dir      string    `json:"dir"`
	Started  time.Time `json:"started,omitzero"`
	Workflow string    `json:"workflow"`
	// Trials counts the observed trials that are stored, and Planned those of the whole run.
	Trials  int    `json:"trials"`
	Planned int    `json:"planned"`
	Shard   string `json:"shard,omitempty"`
	State   string `json:"state"`
	Problem string `json:"problem,omitempty"`
}

func runsCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "runs [FOLDER]",
		Short: "List the stored runs, the latest last",
		Long:  "Runs lists what is under " + store.Root + ", or under the folder that is named.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if format != "table" && format != "json" {
				return fmt.Errorf("unknown --format %q; use table or json", format)
			}
			root := store.Root
			if len(args) > 0 {
				root = args[0]
				if _, err := os.ReadDir(root); err != nil {
					return fmt.Errorf("%w; name a folder that holds runs", err)
				}
			}
			dirs, runs := store.List(root), []storedRun{}
			if store.IsRun(root) {
				dirs = []string{root}
			}
			for _, dir := range dirs {
				runs = append(runs, readStoredRun(dir))
			}
			if format == "json" {
				return report.JSON(cmd.OutOrStdout(), runs)
			}
			if len(runs) == 0 {
				note(cmd, "there is no run under %s; make one with `fumble profile`", root)
				return nil
			}
			return listRuns(cmd, runs)
		},
	}
	cmd.Flags().StringVar(&format, "format", "table", "table or json")
	return cmd
}

func readStoredRun(dir string) storedRun {
	var m profiler.Manifest
	run, err := store.Open(dir, &m)
	if err != nil {
		return storedRun{Dir: dir, State: "unreadable", Problem: err.Error()}
	}
	defer run.Close()
	r := storedRun{Dir: dir, Started: m.Started, Workflow: cmp.Or(m.Command, m.ConfigPath), Trials: len(run.Numbers()), Planned: m.Settings.Trials}
	if m.Example != "" {
		r.Workflow = "example " + m.Example
	}
	if m.Settings.Shards > 0 {
		r.Shard = fmt.Sprintf("%d/%d", m.Settings.Shard, m.Settings.Shards)
	}
	switch {
	case m.Ended.IsZero():
		r.State = "unfinished" // still running, or killed
	case len(run.Damaged) > 0:
		r.State = "damaged"
	default:
		r.State = cmp.Or(m.Stopped, "done")
	}
	return r
}

func listRuns(cmd *cobra.Command, runs []storedRun) error {
	const workflowRoom = 24
	var rows [][]string
	for _, r := range runs {
		if r.Problem != "" {
			note(cmd, "warning: %s", r.Problem)
			rows = append(rows, []string{r.Dir, "", "", r.State, ""})
			continue
		}
		workflow := []rune(strings.Join(strings.Fields(r.Workflow), " "))
		if len(workflow) > workflowRoom {
			workflow = append(workflow[:workflowRoom-1], '…')
		}
		trials := fmt.Sprintf("%d/%d", r.Trials, r.Planned)
		if r.Shard != "" {
			trials = fmt.Sprintf("%d in shard %s", r.Trials, r.Shard)
		}
		rows = append(rows, []string{r.Dir, r.Started.Local().Format("2006-01-02 15:04"), trials, r.State, string(workflow)})
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), report.Grid([]string{"run", "started", "trials", "state", "workflow"}, rows))
	return err
}
