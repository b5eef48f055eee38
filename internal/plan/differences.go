package plan

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/traces"
)

// A difference is one thing that two manifests disagree on.
type difference struct {
	what     string
	was, now string
	// splits says that trials from either side cannot be pooled in one run.
	splits bool
}

func (d difference) String() string {
	if d.was == "" && d.now == "" {
		return d.what
	}
	return fmt.Sprintf("%s (%s, then %s)", d.what, cmp.Or(d.was, "none"), cmp.Or(d.now, "none"))
}

// Differences lists what changed from m to later, leaving out thresholds and limits.
func (m Manifest) Differences(later Manifest) (all []string) {
	for _, d := range differences(m, later) {
		all = append(all, d.String())
	}
	return all
}

// Conflicts lists the differences that keep the trials of both from being pooled in one run.
func (m Manifest) Conflicts(later Manifest) (all []string) {
	for _, d := range differences(m, later) {
		if d.splits {
			all = append(all, d.String())
		}
	}
	return all
}

func differences(a, b Manifest) []difference {
	var all []difference
	shown := func(what string, was, now any, splits bool) {
		if d := (difference{what, fmt.Sprint(was), fmt.Sprint(now), splits}); d.was != d.now {
			all = append(all, d)
		}
	}
	named := func(what string, parts []string) {
		if len(parts) > 5 {
			parts = append(parts[:5], fmt.Sprint(len(parts)-5, " more"))
		}
		if len(parts) > 0 {
			all = append(all, difference{what: what + " (" + strings.Join(parts, ", ") + ")", splits: true})
		}
	}
	s, t := a.Settings, b.Settings
	named("the config", config.Differences(a.Config, b.Config))
	named("the workflow's code", changedFiles(a.Code, b.Code))
	if a.CasesDigest != b.CasesDigest {
		all = append(all, difference{what: "the cases", splits: true})
	}
	shown("the example", a.Example, b.Example, true)
	shown("the command", a.Command, b.Command, true)
	shown("--seed", s.Seed, t.Seed, true)
	shown("--trials", s.Trials, t.Trials, true)
	shown("--edge", edgeList(s.Edges), edgeList(t.Edges), true)
	shown("--item", strings.Join(s.Items, " "), strings.Join(t.Items, " "), true)
	shown("--variant", strings.Join(s.Variants, " "), strings.Join(t.Variants, " "), true)
	shown("--no-inject", s.NoInject, t.NoInject, true)
	shown("--no-replay", s.NoReplay, t.NoReplay, true)
	shown("--scope", s.Scope, t.Scope, true)
	shown("--fault", s.Fault, t.Fault, true)
	shown("--guard", s.Guard, t.Guard, true)
	shown("--until-edge", s.UntilEdge, t.UntilEdge, true)
	shown("--stop-early", s.StopEarly, t.StopEarly, true)
	shown("the number of shards", s.Shards, t.Shards, true)
	shown("the git commit", a.GitCommit[:min(len(a.GitCommit), 12)], b.GitCommit[:min(len(b.GitCommit), 12)], false)
	shown("the models", strings.Join(a.Models, " "), strings.Join(b.Models, " "), false)
	shown("fumble's version", a.Fumble, b.Fumble, false)
	return all
}

// edgeList spells the edges one way, however they were typed.
func edgeList(typed []string) string {
	var names []string
	for _, name := range typed {
		pair, _ := traces.ParseEdge(name)
		names = append(names, pair.String())
	}
	return strings.Join(names, " ")
}
