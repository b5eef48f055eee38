package profiler

import (
	"crypto/sha256"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/store"
	"github.com/fumbleprof/fumble/internal/version"
	"github.com/fumbleprof/fumble/traces"
)

// A Manifest pins what a run's evidence is about.
type Manifest struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Dir is where the run was read from. It is not stored.
	Dir      string    `json:"dir,omitempty"`
	Fumble   string    `json:"fumble"`
	Started  time.Time `json:"started"`
	Ended    time.Time `json:"ended,omitzero"`
	Settings Settings  `json:"settings"`

	Example    string `json:"example,omitempty"`
	ConfigPath string `json:"config_path,omitempty"`
	Config     string `json:"config"`
	Command    string `json:"command,omitempty"`
	Cases      int    `json:"cases,omitempty"`
	// CasesDigest covers the cases' values. Code has a digest for each of the workflow's source files.
	CasesDigest string            `json:"cases_digest,omitempty"`
	Code        map[string]string `json:"code,omitempty"`
	GitCommit   string            `json:"git_commit,omitempty"`
	Models      []string          `json:"models,omitempty"`

	// Stopped is as in Report. Notes say what else the run did not do as planned.
	Stopped string   `json:"stopped,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	// Spent counts all live calls and their tokens, those of unfinished trials too.
	SpentCalls  int `json:"spent_calls"`
	SpentTokens int `json:"spent_tokens"`
}

func newManifest(p *plan, o Options, cases []config.Case) Manifest {
	c := p.config
	m := Manifest{
		Format: store.Format, Version: store.Version, Fumble: version.String(), Started: time.Now().UTC(), Settings: p.Settings,
		Example: o.Example, Config: c.Text, Cases: len(cases),
	}
	if len(cases) > 0 {
		digest := sha256.New()
		for _, one := range cases {
			fmt.Fprintf(digest, "%s\n", one.JSON)
		}
		m.CasesDigest = fmt.Sprintf("%x", digest.Sum(nil))
	}
	if o.ConfigText == "" {
		m.ConfigPath = c.File()
	}
	if o.Workflow == nil && o.Example == "" {
		m.Command, m.Code = describeCommands(c), codeDigests(c)
		m.GitCommit = gitCommit(c.Dir)
	}
	return m
}

func commands(c *config.Config) []config.Command {
	if len(c.Workflow.Episodes) == 0 {
		return []config.Command{c.Workflow.Command}
	}
	var all []config.Command
	for _, e := range c.Workflow.Episodes {
		all = append(all, e.Command)
	}
	return all
}

func describeCommands(c *config.Config) string {
	var lines []string
	for _, command := range commands(c) {
		lines = append(lines, command.String())
	}
	return strings.Join(lines, "\n")
}

func gitCommit(dir string) string {
	out, err := exec.Command("git", "-C", dir, "rev-parse", "HEAD").Output()
	if err != nil {
		return "" // no git, or no repository
	}
	return strings.TrimSpace(string(out))
}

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
	return fmt.Sprintf("%s (%s, then %s)", d.what, orNone(d.was), orNone(d.now))
}

func orNone(text string) string {
	if text == "" {
		return "none"
	}
	return text
}

// differences lists what changed from a to b, leaving out thresholds and limits.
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
	shown("--no-inject", s.NoInject, t.NoInject, true)
	shown("--no-replay", s.NoReplay, t.NoReplay, true)
	shown("--scope", s.Scope, t.Scope, true)
	shown("--fault", s.Fault, t.Fault, true)
	shown("--guard", s.Guard, t.Guard, true)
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
