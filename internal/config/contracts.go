package config

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/unicode/norm"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/flow"
	"github.com/fumbleprof/fumble/internal/suggest"
	"github.com/fumbleprof/fumble/traces"
)

func (r *reader) agentName(n *yaml.Node) string {
	name := r.text(n)
	if strings.Contains(name, "->") || strings.Contains(name, "*") {
		r.fail(n, "an agent's name cannot have -> or * in it")
	}
	return name
}

func (r *reader) agents(c *Config, n *yaml.Node) {
	r.entries(n, func(key, value *yaml.Node) {
		f := r.fields(value, Keys["agent"])
		a := flow.Agent{
			Name: r.agentName(key), Prompt: r.text(f["prompt"]), Task: r.text(f["task"]), Tools: r.list(f["tools"]),
			Model: r.text(f["model"]), Header: r.header(f["header"]), Helper: r.flag(f["helper"]),
		}
		r.findSlips(f["prompt"], f["task"])
		if at := f["a2a"]; at != nil {
			remote := r.fields(at, Keys["a2a"])
			if remote["url"] == nil || remote["env"] == nil {
				r.fail(at, "give the agent's `url`, and in `env` the variable from which the workflow reads it")
			}
			c.Remotes = append(c.Remotes, Remote{a.Name, r.address(remote["url"]), r.variable(remote["env"]), r.agentName(remote["caller"])})
		}
		if a.Prompt+a.Task != "" || a.Tools != nil || a.Model != "" || a.Header != nil {
			c.Agents = append(c.Agents, a)
		} else if f["a2a"] == nil {
			r.fail(key, "say how to recognise %s: give `prompt`, `task`, `tools`, `model` or `header`", a.Name)
		}
	})
}

// header reads {Name: value} or "Name: value".
func (r *reader) header(n *yaml.Node) map[string]string {
	if n == nil {
		return nil
	}
	header := map[string]string{}
	if n.Kind == yaml.MappingNode {
		r.entries(n, func(key, value *yaml.Node) { header[strings.ToLower(key.Value)] = r.text(value) })
	} else if name, value, ok := strings.Cut(r.text(n), ":"); ok {
		header[strings.ToLower(strings.TrimSpace(name))] = strings.TrimSpace(value)
	}
	if len(header) == 0 {
		r.fail(n, "give the header's name and value, as in {X-Agent: builder}")
	}
	for name := range header {
		for _, secret := range []string{"authorization", "key", "token", "cookie", "secret"} {
			if strings.Contains(name, secret) {
				r.fail(n, "%s may hold a credential, and those are never stored; tell agents apart by another header", name)
			}
		}
	}
	return header
}

func (r *reader) items(c *Config, n *yaml.Node) {
	r.entries(n, func(key, value *yaml.Node) {
		item, f := contract.Item{Name: key.Value}, map[string]*yaml.Node{}
		if value.Kind == yaml.ScalarNode && !isNull(value) {
			item.Claim = r.text(value)
			r.findSlips(value)
		} else {
			f = r.fields(value, Keys["item"])
			item.Claim, item.Match, item.Pattern = r.text(f["claim"]), r.list(f["match"]), r.pattern(f["pattern"])
			item.Path, item.Equals, item.Attachment = r.text(f["path"]), r.value(f["equals"]), r.text(f["attachment"])
			item.Noticed, item.Assumed = r.pattern(f["noticed"]), r.choice(f["status"], "assumed", "verified") == "assumed"
			item.Every, item.In = r.pattern(f["every"]), strings.TrimPrefix(r.choice(f["in"], "user", "held", "sent"), "user")
			r.findSlips(f["claim"], f["match"], f["pattern"], f["equals"], f["every"], f["noticed"])
		}
		if f["match"] != nil && len(item.Match) == 0 {
			r.fail(f["match"], "`match` is empty; list a phrase or remove the key")
		}
		// Any case's values will do to check the rules' syntax.
		_, names := item.Fill(nil)
		sample := map[string]string{}
		for _, name := range names {
			sample[name] = "x"
		}
		filled, _ := item.Fill(sample)
		if fault := (*contract.FieldError)(nil); errors.As(filled.Validate(), &fault) {
			at := f[fault.Field]
			if at == nil {
				at = key
			}
			r.fail(at, "item %s: %v", item.Name, fault)
		}
		c.Items, c.lines[item.Name] = append(c.Items, item), key.Line
	})
}

// pattern also accepts composed letters, which models write, where an editor has saved "ü" as "u" and an accent.
func (r *reader) pattern(n *yaml.Node) string {
	text := r.text(n)
	if composed := norm.NFC.String(text); composed != text {
		return "(?:" + composed + ")|(?:" + text + ")"
	}
	return text
}

func (r *reader) expression(n *yaml.Node) *regexp.Regexp {
	if n == nil {
		return nil
	}
	r.findSlips(n)
	expression, err := regexp.Compile(r.pattern(n))
	if err != nil {
		r.fail(n, "%v; write RE2", err)
	}
	return expression
}

func (r *reader) value(n *yaml.Node) json.RawMessage {
	if n == nil {
		return nil
	}
	encoded, err := json.Marshal(r.jsonValue(n))
	if err != nil {
		r.fail(n, "this is not a JSON value; put quotes around it")
	}
	return encoded
}

// jsonValue keeps numbers as they are written, since YAML rounds long ones.
func (r *reader) jsonValue(n *yaml.Node) any {
	switch {
	case n.Kind == yaml.MappingNode:
		members := map[string]any{}
		r.entries(n, func(key, value *yaml.Node) { members[key.Value] = r.jsonValue(value) })
		return members
	case n.Kind == yaml.SequenceNode:
		elements := []any{}
		for _, element := range n.Content {
			elements = append(elements, r.jsonValue(element))
		}
		return elements
	case isNull(n):
		return nil
	case n.Tag == "!!bool":
		return strings.EqualFold(n.Value, "true")
	case n.Style == 0 && json.Valid([]byte(n.Value)):
		return json.RawMessage(n.Value)
	case n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		return r.text(n)
	}
	return n.Value
}

func (r *reader) edges(c *Config, n *yaml.Node) {
	var keys []*yaml.Node
	r.entries(n, func(key, value *yaml.Node) {
		pair, ok := traces.ParseEdge(key.Value)
		if !ok {
			r.fail(key, "%q is not an edge; write it as planner->builder", key.Value)
		} else if slices.Contains(c.Declared(), pair) {
			r.fail(key, "%s is declared twice; keep one", pair)
		}
		f := r.fields(value, Keys["edge"])
		e := Edge{
			Edge: pair, Requires: r.list(f["requires"]), MaxLoss: r.rate(f["max_loss"]), MinDetection: r.rate(f["min_detection"]),
			Carries: r.choice(f["carries"], "brief", "history"), Restate: r.flag(f["restate"]),
			WindowVisit: r.choice(f["window"], "arrival", "visit") == "visit",
			When:        r.expression(f["when"]), FirstOnly: r.choice(f["handoffs"], "all", "first") == "first", Always: r.flag(f["always"]),
			IgnoreUnreadable: r.choice(f["unreadable"], "undecided", "ignore") == "ignore",
		}
		if e.Always && (pair.From == pair.To || strings.Contains(pair.String(), "*")) {
			r.fail(f["always"], "`always` needs an edge between two agents, both named")
		}
		for i, name := range e.Requires {
			at := f["requires"]
			if at.Kind == yaml.SequenceNode {
				at = at.Content[i]
			}
			if _, known := c.Item(name); !known {
				r.fail(at, "unknown item %q; %s", name, suggest.Fix(name, c.ItemNames()))
			} else if slices.Contains(e.Requires[:i], name) {
				r.fail(at, "%s is required twice; keep one", name)
			}
		}
		if len(e.Requires) == 0 && (e.MaxLoss != nil || e.MinDetection != nil || e.Restate) {
			r.fail(key, "%s has nothing to check; add `requires: [ITEM]`", pair)
		}
		c.Edges, keys = append(c.Edges, e), append(keys, key)
	})
	for i, e := range c.Edges {
		r.edgeEnd(c, keys[i], e.From)
		r.edgeEnd(c, keys[i], e.To)
	}
}

// edgeEnd allows a name that is not under `agents`, since taps name their own,
// unless it looks like a slip for an agent that no edge uses.
func (r *reader) edgeEnd(c *Config, at *yaml.Node, name string) {
	var unused []string
	for _, a := range c.Agents {
		if a.Name == name {
			if a.Helper {
				r.fail(at, "%s is a helper, so it is never an end of an edge; remove the edge or `helper: true`", name)
			}
			return
		}
		if !a.Helper && !slices.ContainsFunc(c.Edges, func(e Edge) bool { return e.From == a.Name || e.To == a.Name }) {
			unused = append(unused, a.Name)
		}
	}
	if near := suggest.Nearest(name, unused); near != "" && name != "*" {
		r.fail(at, "unknown agent %q; did you mean %q?", name, near)
	}
}
