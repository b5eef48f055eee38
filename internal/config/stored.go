package config

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fumbleprof/fumble/internal/environ"
	"github.com/fumbleprof/fumble/internal/text/redact"
	"github.com/fumbleprof/fumble/traces"
)

// Differences names the keys, such as items.budget.match, on which two configs'
// texts disagree. Comments, quoting and layout do not count.
func Differences(a, b string) []string {
	if a == b {
		return nil
	}
	r := &reader{}
	first, second := r.document(a), r.document(b)
	if r.err != nil {
		return []string{"its text"}
	}
	return r.differences("", first, second)
}

func (r *reader) differences(path string, a, b *yaml.Node) (paths []string) {
	if !isMapping(a) || !isMapping(b) {
		if !equal(a, b) {
			return []string{path}
		}
		return nil
	}
	var order [2][]string
	values := [2]map[string]*yaml.Node{{}, {}}
	for i, n := range []*yaml.Node{a, b} {
		r.entries(n, func(key, value *yaml.Node) { order[i], values[i][key.Value] = append(order[i], key.Value), value })
	}
	for i, key := range slices.Concat(order[0], order[1]) {
		if i < len(order[0]) || values[0][key] == nil {
			paths = append(paths, r.differences(strings.TrimPrefix(path+"."+key, "."), values[0][key], values[1][key])...)
		}
	}
	// Twins take the edges in the order written, and the first variant is the reference.
	if isOrdered := path == "edges" || path == "variants"; isOrdered && paths == nil && !slices.Equal(order[0], order[1]) {
		return []string{"the order of " + path}
	}
	return paths
}

func isMapping(n *yaml.Node) bool { return n != nil && n.Kind == yaml.MappingNode }

func equal(a, b *yaml.Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, equal)
}

// freeText are the keys whose values can hold anything. The rest are names, numbers and choices.
var freeText = []string{"command", "start", "resume", "env", "instruct", "prompt", "task", "when", "header", "claim", "match", "pattern", "equals", "every", "noticed", "redact"}

var expressions = []string{"pattern", "every", "noticed", "redact", "when"}

// Seeking returns the config with these words in place of its items' own.
func (c *Config) Seeking(sought map[string]traces.Sought) *Config {
	changed := *c
	changed.Items = slices.Clone(c.Items)
	for i, item := range changed.Items {
		if words, ok := sought[item.Name]; ok {
			item.Claim, item.Match = words.Claim, words.Match
			if words.Equals != "" {
				item.Equals = []byte(words.Equals)
			}
			changed.Items[i] = item
		}
	}
	return &changed
}

// Redactor knows what may not be stored or sent under this config.
func (c *Config) Redactor() redact.Redactor {
	env := c.Environ
	for _, v := range c.Variants {
		env = env.Beside(c.As(v).Environ)
	}
	if c.Success != nil {
		env = env.Beside(environ.Read(c.Dir, c.Success.Command.String()))
	}
	r := redact.New(env, c.Redact...)
	addresses := slices.AppendSeq(slices.Collect(maps.Values(c.Upstream)), maps.Values(c.UpstreamVariables))
	for _, remote := range c.Remotes {
		addresses = append(addresses, remote.URL)
	}
	if c.Judge != nil {
		addresses = append(addresses, c.Judge.BaseURL)
		r = r.With(c.Environ.Get(c.Judge.KeyEnv))
	}
	for _, address := range addresses {
		r = r.With(redact.InAddress(address)...)
	}
	return r
}

// Redact returns a config's text with its comments and free text passed through clean, and its other
// values through cleanSetting. It still parses. If they change nothing, it is the text as written.
func Redact(text string, clean, cleanSetting func(string) string) string {
	var root yaml.Node
	if yaml.Unmarshal([]byte(text), &root) != nil {
		return clean(text)
	}
	changed := false
	apply := func(clean func(string) string, s *string) bool {
		was := *s
		*s = clean(was)
		changed = changed || *s != was
		return *s != was
	}
	var walk func(n *yaml.Node, key string, free bool)
	walk = func(n *yaml.Node, key string, free bool) {
		for _, comment := range []*string{&n.HeadComment, &n.LineComment, &n.FootComment} {
			apply(clean, comment)
		}
		if n.Kind == yaml.AliasNode && free {
			walk(n.Alias, key, free) // Parse has refused cycles
		} else if n.Kind == yaml.ScalarNode && free && apply(clean, &n.Value) {
			n.Tag, n.Style = "!!str", yaml.DoubleQuotedStyle
			if slices.Contains(expressions, key) {
				n.Value = `\[redacted]` // a part of an expression cannot be replaced safely
			}
		} else if n.Kind == yaml.ScalarNode && apply(cleanSetting, &n.Value) {
			n.Tag, n.Style = "!!str", yaml.DoubleQuotedStyle
		}
		if n.Tag == "!!merge" {
			n.Tag = "" // or it is written out
		}
		for i, child := range n.Content {
			switch {
			case n.Kind != yaml.MappingNode:
				walk(child, key, free)
			case i%2 == 0:
				walk(child, "", false)
			default:
				name := n.Content[i-1].Value
				ownName := key == "items" || key == "agents" || key == "variants" // the user chose it, so it is not one of the keys
				bareClaim := key == "items" && child.Kind == yaml.ScalarNode
				holdsText := bareClaim || !ownName && slices.Contains(freeText, name)
				walk(child, name, free || holdsText)
			}
		}
	}
	walk(&root, "", false)
	if !changed {
		return text
	}
	out, err := yaml.Marshal(&root)
	if err != nil {
		return clean(text)
	}
	return string(out)
}
