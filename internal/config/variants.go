package config

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/suggest"
	"github.com/fumbleprof/fumble/traces"
)

// Success says how to tell that a trial did its task: by a command, or by items that its stdout must hold.
type Success struct {
	Command  Command
	Requires []string
}

// A Variant is one form of the workflow. The zero value is the workflow as it is.
type Variant struct {
	Name    string
	Env     map[string]string
	Command Command
	// Model and Instruct are by agent. They and Restore are applied by fumble.
	Model, Instruct map[string]string
	Restore         []traces.Edge
}

// A Price is what a million tokens of each kind cost.
type Price struct{ Input, Cached, Output float64 }

// Of returns the cost of some tokens. The input includes the cached.
func (p Price) Of(input, cached, output int) float64 {
	return (p.Input*float64(input-cached) + p.Cached*float64(cached) + p.Output*float64(output)) / 1e6
}

// Variant returns the one of that name, or else the workflow as it is.
func (c *Config) Variant(name string) Variant {
	if i := slices.IndexFunc(c.Variants, func(v Variant) bool { return v.Name == name }); i >= 0 {
		return c.Variants[i]
	}
	return Variant{Name: name}
}

// VariantNames lists the variants in the order written.
func (c *Config) VariantNames() (names []string) {
	for _, v := range c.Variants {
		names = append(names, v.Name)
	}
	return names
}

// As returns the config as it is for a variant's trials.
func (c *Config) As(v Variant) *Config {
	varied := *c
	if !v.Command.Empty() {
		varied.Workflow.Command = v.Command
		varied.Environ = varied.readEnviron()
	}
	varied.Environ = varied.Environ.With(v.Env)
	return &varied
}

// Commands returns all that a run may start: the workflow's, its variants' and the grader.
func (c *Config) Commands() []Command {
	all := c.Workflow.Commands()
	for _, v := range c.Variants {
		all = append(all, v.Command)
	}
	if c.Success != nil {
		all = append(all, c.Success.Command)
	}
	return slices.DeleteFunc(all, Command.Empty)
}

// FinalOutput returns what a trial is graded on: its stdout, or that of its last episode.
func (c *Config) FinalOutput(t *traces.Trial) string {
	if len(c.Workflow.Episodes) > 0 && len(t.Outputs) > 0 {
		return t.Outputs[len(t.Outputs)-1].Text
	}
	return t.Stdout
}

func (r *reader) success(c *Config, n *yaml.Node) {
	f := r.fields(n, Keys["success"])
	c.Success = &Success{Command: r.command(f["command"]), Requires: r.list(f["requires"])}
	if c.Success.Command.Empty() == (len(c.Success.Requires) == 0) {
		r.fail(n, "give one of `command`, which exits 0 if the task was done, and `requires`, the items that stdout must hold")
	}
	for _, name := range c.Success.Requires {
		if _, known := c.Item(name); !known {
			r.fail(f["requires"], "unknown item %q; %s", name, suggest.Fix(name, c.ItemNames()))
		}
	}
}

func (r *reader) variants(c *Config, n *yaml.Node) {
	r.entries(n, func(key, value *yaml.Node) {
		f := r.fields(value, Keys["variant"])
		v := Variant{Name: key.Value, Env: r.env(f["env"]), Command: r.command(f["command"])}
		v.Model, v.Instruct, v.Restore = r.byAgent(c, f["model"]), r.byAgent(c, f["instruct"]), r.restore(c, f["restore"])
		if !v.Command.Empty() && len(c.Workflow.Episodes) > 0 {
			r.fail(f["command"], "each episode has its own command; vary them with `env`")
		}
		c.Variants = append(c.Variants, v)
	})
}

func (r *reader) env(n *yaml.Node) (env map[string]string) {
	if n == nil {
		return nil
	}
	env = map[string]string{}
	r.entries(n, func(key, value *yaml.Node) {
		name := r.variable(key)
		if isEmpty := value.Tag == "!!str" && value.Value == ""; isEmpty {
			env[name] = ""
		} else {
			env[name] = r.text(value)
		}
	})
	return env
}

// byAgent reads a text for each of some agents, whose calls fumble must be able to tell.
func (r *reader) byAgent(c *Config, n *yaml.Node) (texts map[string]string) {
	if n == nil {
		return nil
	}
	var known []string
	for _, a := range c.Agents {
		known = append(known, a.Name)
	}
	texts = map[string]string{}
	r.findSlips(n)
	r.entries(n, func(key, value *yaml.Node) {
		switch {
		case known == nil:
			r.fail(key, "unknown agent %q; say under `agents` how to recognise its model calls", key.Value)
		case !slices.Contains(known, key.Value):
			r.fail(key, "unknown agent %q; %s", key.Value, suggest.Fix(key.Value, known))
		}
		texts[key.Value] = r.text(value)
	})
	return texts
}

func (r *reader) restore(c *Config, n *yaml.Node) (edges []traces.Edge) {
	var known []string
	for _, e := range c.Edges {
		known = append(known, e.String())
	}
	for _, name := range r.list(n) {
		pair, _ := traces.ParseEdge(name)
		edge, declared := c.Edge(pair)
		if !declared || pair.From == "" {
			r.fail(n, "unknown edge %q; %s", name, suggest.Fix(name, known))
		} else if len(edge.Requires) == 0 {
			r.fail(n, "%s requires no item, so there is nothing to restore; add `requires: [ITEM]` to it", pair)
		}
		for _, required := range edge.Requires {
			if item, _ := c.Item(required); item.Every == contract.Attachments {
				r.fail(n, "%s is files, and only words can be restored", required)
			} else if item.Claim+item.Every == "" && len(item.Match) == 0 {
				r.fail(n, "%s has no words to restore it by; give it a `claim`", required)
			}
		}
		edges = append(edges, pair)
	}
	return edges
}

func (r *reader) prices(c *Config, n *yaml.Node) {
	c.Prices = map[string]Price{}
	r.entries(n, func(key, value *yaml.Node) {
		f := r.fields(value, Keys["price"])
		if f["input"] == nil || f["output"] == nil {
			r.fail(value, "give the price of a million tokens of each kind, as in {input: 3.00, output: 15.00}")
			return
		}
		c.Prices[key.Value] = Price{r.amount(f["input"]), r.amount(cmp.Or(f["cached"], f["input"])), r.amount(f["output"])}
	})
}

func (r *reader) amount(n *yaml.Node) float64 {
	amount, err := ParseAmount(r.text(n))
	if err != nil {
		r.fail(n, "%v", err)
	}
	return amount
}

// ParseAmount reads money such as "2.50" or "$2.50". All of a config's amounts are in one currency.
func ParseAmount(text string) (float64, error) {
	amount, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if err != nil || !(amount >= 0) || math.IsInf(amount, 0) {
		return 0, fmt.Errorf("%q is not an amount; write it as 2.50", text)
	}
	return amount, nil
}
