package trial

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/trial/proc"
	"github.com/fumbleprof/fumble/traces"
)

// stackTrace is what Python, Node, Ruby and Java print as they crash. Each then exits 1, which otherwise means no.
var stackTrace = lazy.Regexp(`(?m)^Traceback \(most recent|^\s+File ".+", line \d+|: No module named |^\s+at .+:\d+\)?$|^\s*(?:from )?\S+:\d+:in `)

// grade runs `success.command` where the trial ended. Its own model calls, if any, go straight to their server.
func (r *Runner) grade(ctx context.Context, w *watcher, env []string) (*traces.Grade, error) {
	at, stdout := w.place, r.config.FinalOutput(w.trial)
	command, env := places{r.config}.within(at, r.config.Success.Command, env)
	if strings.Contains(stdout, traces.OutputCut) {
		return &traces.Grade{Doubt: "the trial's stdout was too long to keep whole; have it write its answer in $FUMBLE_WORKDIR"}, nil
	}
	if r.answers.mayBeAnothers(w) {
		return &traces.Grade{Doubt: "the grader names a file that another trial may have written; set `workflow.workspace: .`"}, nil
	}
	if len(r.config.Workflow.Episodes) > 0 && r.config.Workflow.Workspace == "" {
		if err := linkScripts(at.dir, r.config.Dir, command); err != nil {
			return nil, err
		}
	}
	// A file, so that a grader which reads none of it holds nothing up.
	stdin, err := os.CreateTemp("", "fumble-stdout-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(stdin.Name())
	defer stdin.Close()
	if _, err := stdin.WriteAt([]byte(stdout), 0); err != nil {
		return nil, err
	}
	limited, end := context.WithTimeout(ctx, r.config.Workflow.Timeout)
	defer end()
	result, err := proc.Run(limited, command, at.dir, append(env, "FUMBLE_WORKDIR="+at.workdir), stdin)
	g := &traces.Grade{Done: result.Failure == ""}
	switch isNo := result.Failure == "exit status 1"; {
	case g.Done, isNo && !stackTrace().MatchString(result.Stderr):
		return g, err
	case limited.Err() != nil:
		g.Doubt = fmt.Sprintf("the grader timed out after %s; raise `workflow.timeout`", r.config.Workflow.Timeout)
	case isNo:
		g.Doubt = "the grader crashed; `fumble show --kind ungraded` has its error"
	default:
		g.Doubt = fmt.Sprintf("the grader neither exited 0 nor 1 (%s); `fumble show --kind ungraded` has its error", result.Failure)
	}
	g.Stderr = result.Stderr
	return g, err
}
