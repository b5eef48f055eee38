// Package config reads fumble.yaml and its cases. It refuses what it cannot
// honour, with the place and the fix.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/environ"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/text/textfile"
	"github.com/fumbleprof/fumble/traces"
)

// DefaultFile is read when no other config is named.
const DefaultFile = "fumble.yaml"

const maxConfigBytes = 4 << 20

// Config is a checked fumble.yaml.
type Config struct {
	Name string // as the user gave it, for messages
	Dir  string // absolute; the config's paths and commands start here
	Text string

	Workflow    Workflow
	Agents      flow.Agents
	Remotes     []Remote
	Items       []contract.Item
	Edges       []Edge
	Judge       *Judge
	NoticeTools []string
	Upstream    map[string]string // by provider
	Redact      []*regexp.Regexp
	Success     *Success
	Variants    []Variant        // the first is the reference
	Prices      map[string]Price // by model
	// UpstreamVariables are further variables to point at the proxy, each with the address that it stands for.
	UpstreamVariables map[string]string

	// Slip is a value that YAML reads otherwise than it was typed. Load refuses it.
	Slip error
	// Environ has the variables that the workflow would see by itself.
	Environ environ.Environ

	lines map[string]int // where each item is, for errors found once the cases are known
}

// Workflow says how to run one trial.
type Workflow struct {
	Command       Command
	Timeout       time.Duration
	Cases         string
	ClusterByCase bool
	Workspace     string
	Episodes      []Episode
	Handover      string
	// Service is what the command is a client of. Resume runs after a restart, if not the command.
	Service Service
	Resume  Command
	// Warm starts each trial as a fork of one Python process.
	Warm bool
	// StopAt names the tools that must not run.
	StopAt []string
	// Scripted says that the agents are not a real model, which every report then states.
	Scripted bool
	// BuiltIn marks one of fumble's own examples, which has nothing to do with the folder that it runs in.
	BuiltIn bool
}

// A Service is started by fumble, and answers on the path Ready once it is up. Or it is up, and calls its model at Listen.
type Service struct {
	Start         Command
	Ready, Listen string
}

// A Command is a line for the shell, or a program with its arguments.
type Command struct {
	Shell string
	Args  []string
}

// Empty reports whether there is nothing to run.
func (c Command) Empty() bool { return c.Shell == "" && len(c.Args) == 0 }

func (c Command) String() string { return c.Shell + strings.Join(c.Args, " ") }

// An Episode is one agent's turn in a chain of successors.
type Episode struct {
	Agent   string
	Command Command
}

// A Remote is an agent that the workflow reaches over A2A, at the address in a variable.
type Remote struct {
	Agent, URL, Env string
	// Caller is the agent that sends to it.
	Caller string
}

// An Edge is a declared edge and its contract.
type Edge struct {
	traces.Edge
	Requires     []string
	MaxLoss      *float64
	MinDetection *float64
	Carries      string // "brief", "history", or "" to tell from the record
	WindowVisit  bool
	Restate      bool
	// IgnoreUnreadable says that what cannot be read is taken to hold no item, and no handoff.
	IgnoreUnreadable bool
	// When and FirstOnly keep the contract to some of the edge's handoffs. Always says that both ends' running crosses it.
	When      *regexp.Regexp
	FirstOnly bool
	Always    bool
}

// Judge configures the local judge, or a model judge.
type Judge struct {
	Provider string // "openai", "anthropic" or "local"
	Model    string // for the local judge, a folder or nothing
	BaseURL  string
	KeyEnv   string // the variable that holds the key, if not the provider's usual one
	Jobs     int    // requests at once; 0 for the default
}

// IsLocal reports whether it is the neural judge that runs on this machine.
func (j *Judge) IsLocal() bool { return j.Provider == "local" }

// ErrNotFound is wrapped by Load when there is no such file.
var ErrNotFound = errors.New("no such file")

// Load reads the config at path. With a Slip, it returns both the config and that error.
func Load(path string) (*Config, error) {
	text, err := textfile.Read(path, maxConfigBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w. Write one with `fumble init -- COMMAND`, "+
			"name one with --config, or try `fumble profile --example pipeline`", path, ErrNotFound)
	} else if err != nil {
		return nil, err
	}
	c, err := Parse(path, filepath.Dir(path), textfile.Unfence(text))
	if err != nil {
		return nil, err
	}
	return c, c.Slip
}

// Item returns the item of that name.
func (c *Config) Item(name string) (contract.Item, bool) {
	i := slices.IndexFunc(c.Items, func(it contract.Item) bool { return it.Name == name })
	if i < 0 {
		return contract.Item{}, false
	}
	return c.Items[i], true
}

// ItemNames lists the items in the order written.
func (c *Config) ItemNames() []string {
	names := make([]string, len(c.Items))
	for i, it := range c.Items {
		names[i] = it.Name
	}
	return names
}

// Declared lists the edges in the order written.
func (c *Config) Declared() []traces.Edge {
	edges := make([]traces.Edge, len(c.Edges))
	for i, e := range c.Edges {
		edges[i] = e.Edge
	}
	return edges
}

// Team returns what the config says of the workflow's shape.
func (c *Config) Team() flow.Team {
	team := flow.Team{Agents: c.Agents, Declared: c.Declared()}
	for _, e := range c.Edges {
		if e.Always {
			team.Always = append(team.Always, e.Edge)
		}
	}
	return team
}

// Edge returns the declared edge that governs a real pair: its own, else the first with the fewest "*".
func (c *Config) Edge(pair traces.Edge) (Edge, bool) {
	best, stars := Edge{}, 3
	for _, e := range c.Edges {
		if n := strings.Count(e.String(), "*"); e.Covers(pair) && n < stars {
			best, stars = e, n
		}
	}
	return best, stars < 3
}

// Required returns the items that a pair's handoffs must carry in a case, filled in.
func (c *Config) Required(pair traces.Edge, values map[string]string) []contract.Item {
	edge, _ := c.Edge(pair)
	var items []contract.Item
	for _, name := range edge.Requires {
		item, _ := c.Item(name)
		if filled, empty := item.Fill(values); empty == nil {
			items = append(items, filled)
		}
	}
	return items
}

// Path resolves a path written in the config.
func (c *Config) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.Dir, path)
}

// ParseRate reads "5%" or "0.05". It refuses "5", which could be meant either way.
func ParseRate(text string) (float64, error) {
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	number = strings.TrimSpace(number)
	if percent {
		number += "e-2"
	}
	rate, err := strconv.ParseFloat(number, 64)
	switch {
	case err != nil:
	case rate >= 0 && rate <= 1:
		return rate, nil
	case !percent && rate > 1 && rate <= 100:
		return 0, fmt.Errorf("%s is over 1; write %s%% or %.6g", text, text, rate/100)
	}
	return 0, fmt.Errorf("%q is not a rate; write it as 5%% or 0.05", text)
}

// File returns the config's absolute path.
func (c *Config) File() string { return filepath.Join(c.Dir, filepath.Base(c.Name)) }
