package check

import (
	"fmt"
	"slices"

	"github.com/fumbleprof/fumble/cmd/internal/report"
	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/traces"
)

// A Tool is one that a model called, with how often it would run in a full run.
type Tool struct {
	Tool  string `json:"tool"`
	Calls int    `json:"calls"`
	// Stopped says that `stop_at` names it, so that it never runs.
	Stopped  bool `json:"stopped"`
	Observed int  `json:"observed"`
	// Twins takes each twin to call what its observed trial did. Tools run before the edge too, on replayed replies.
	Twins int `json:"twins"`
}

func toolsOf(stopAt []string, scored []*profiler.Scored, r *profiler.Report) []Tool {
	tools := []Tool{}
	for _, s := range scored {
		twins := len(twinsOf(s))
		for _, call := range s.Trial.Calls {
			called := call.CalledTools()
			withheld := slices.ContainsFunc(called, func(name string) bool { return stops(stopAt, name) })
			for _, name := range called {
				i := slices.IndexFunc(tools, func(t Tool) bool { return t.Tool == name })
				if i < 0 {
					i, tools = len(tools), append(tools, Tool{Tool: name, Stopped: stops(stopAt, name)})
				}
				tools[i].Calls++
				if !withheld {
					tools[i].Observed, tools[i].Twins = tools[i].Observed+1, tools[i].Twins+twins
				}
			}
		}
	}
	for i, t := range tools {
		tools[i].Observed, tools[i].Twins = scale(t.Observed, len(scored)), scale(t.Twins, len(scored)*targetsOf(r))
	}
	return tools
}

func stops(stopAt []string, name string) bool {
	return slices.ContainsFunc(stopAt, func(tool string) bool { return traces.NamesTool(name, tool) })
}

func (r *Result) toolGrid() string {
	if len(r.Tools) == 0 {
		return ""
	}
	var rows [][]string
	for _, t := range r.Tools {
		row := []string{t.Tool, grouped(t.Calls), grouped(t.Observed), grouped(t.Observed + t.Twins)}
		if t.Stopped {
			row[0] += " (stop_at)"
		}
		rows = append(rows, row)
	}
	header := []string{"tool", "calls", fmt.Sprintf("runs in %d trials", r.Estimate.Trials), "with twins"}
	return report.Grid(header, rows) + "Twins run tools on damaged input. One that `workflow.stop_at` names never runs.\n\n"
}
