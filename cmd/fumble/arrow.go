package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/traces"
)

// mendArrows repairs `--edge planner->builder` typed without quotes, which a shell
// turns into `--edge planner-` with stdout sent to a file named builder. It reports
// whether it did, so that the caller can show the report on stderr too.
func mendArrows(cmd *cobra.Command, edges []string, load func() (*config.Config, error)) (mended bool, err error) {
	for i, edge := range edges {
		sender, cut := strings.CutSuffix(edge, "-")
		if _, whole := traces.ParseEdge(edge); whole || !cut {
			continue
		}
		c, err := load()
		if err != nil {
			return false, err
		}
		receiver := redirectedTo(cmd, c, sender)
		if receiver == "" || mended {
			return false, fmt.Errorf("the shell took the > in --edge %s>... as a redirection, and may have left a file named after the receiver. "+
				"Put the edge in quotes, as in --edge '%s->RECEIVER', or write %s:RECEIVER", edge, sender, sender)
		}
		edges[i], mended = sender+"->"+receiver, true
		note(cmd, "note: without quotes the shell took > as a redirection, so the report also goes to a file named %s. Write --edge '%s' or --edge %s:%s",
			receiver, edges[i], sender, receiver)
	}
	return mended, nil
}

// redirectedTo returns the sender's receiver whose name stdout has, or "".
func redirectedTo(cmd *cobra.Command, c *config.Config, sender string) string {
	stdout, ok := cmd.OutOrStdout().(*os.File)
	if !ok {
		return ""
	}
	target, err := stdout.Stat()
	if err != nil {
		return ""
	}
	var names []string
	for _, e := range c.Edges {
		names = append(names, e.To)
	}
	for _, a := range c.Agents {
		names = append(names, a.Name)
	}
	for _, name := range names {
		_, declared := c.Edge(traces.Edge{From: sender, To: name})
		if info, err := os.Stat(name); declared && err == nil && os.SameFile(info, target) {
			return name
		}
	}
	return ""
}
