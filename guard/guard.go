// Package guard checks a handoff against its contract on receipt, so that a
// workflow in production can stop one that misses an item.
package guard

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/judge"
	"github.com/fumbleprof/fumble/internal/suggest"
	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/internal/wire/parler"
	"github.com/fumbleprof/fumble/traces"
)

// A Guard holds the contracts of one fumble.yaml. It is safe for concurrent use.
type Guard struct {
	config *config.Config
	// A model is set up at its first use, so that an edge of rules alone needs no key.
	claims   func() (contract.Judge, error)
	restater func() (*judge.Restater, error)
}

// Load reads the config at path. The file needs no `workflow`.
func Load(path string) (*Guard, error) {
	c, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	return &Guard{
		config:   c,
		restater: sync.OnceValues(func() (*judge.Restater, error) { return judge.NewRestater(c, nil) }),
		claims: sync.OnceValues(func() (contract.Judge, error) {
			judges, err := judge.New(c, judge.Options{})
			return judges.Claims, err
		}),
	}, nil
}

// A Handoff is a message on its way from one agent to another.
type Handoff struct {
	// To may be empty if the message is a typed handoff that names its receiver.
	From, To string
	// Message is text (a string or bytes), or any other value, which is read as its JSON.
	Message any
	// Case fills each {{name}} in the items. An item whose value is empty is not required.
	Case map[string]string
	// Restate has the receiver's own model answer a prompt, on an edge with `restate: true`.
	// Nil means the model under `judge`.
	Restate func(ctx context.Context, prompt string) (string, error)
}

// A StopError is a handoff that must not go on.
type StopError struct {
	Edge traces.Edge
	// Missing and Undecided name items. A caller that accepts doubt goes on when Missing is empty.
	Missing, Undecided []string
	// Restatement is what the receiver's model said that it holds, if it was asked.
	Restatement string

	gaps string
}

// Error names each item, with its claim and the reason, on a line of its own.
func (e *StopError) Error() string {
	return fmt.Sprintf("the handoff %s does not meet its contract:\n  %s", e.Edge, strings.ReplaceAll(e.gaps, "\n", "\n  "))
}

// Check returns nil if the handoff holds every item that its edge requires, and a *StopError
// if one is missing or undecided. Any other error means that the check could not be made.
func (g *Guard) Check(ctx context.Context, h Handoff) error {
	message, err := asText(h.Message)
	if err != nil {
		return fmt.Errorf("cannot read the message: %w", err)
	}
	pair := traces.Edge{From: h.From, To: h.To}
	if h.To == "" || h.To == "*" {
		pair.To = "*"
		if to, named := parler.Receiver(message); named {
			pair.To = to
		}
	}
	edge, err := g.edge(pair, h.Case)
	if err != nil {
		return err
	}
	items := g.config.Required(pair, h.Case)
	var rules contract.Rules
	var restater *judge.Restater
	switch {
	case edge.Restate && h.Restate != nil:
		restater, err = judge.NewRestater(g.config, h.Restate)
	case edge.Restate:
		restater, err = g.restater()
	}
	if err != nil {
		return err
	}
	if edge.Restate || slices.ContainsFunc(items, func(it contract.Item) bool { return !it.HasRule() }) {
		if rules.Claims, err = g.claims(); err != nil {
			return err
		}
	}
	result := judge.Check(text.WithCache(ctx), items, []traces.Message{traces.Say(traces.User, message)}, rules, restater)
	if !result.Stop() {
		return nil
	}
	return &StopError{pair, names(result.Missing), names(result.Undecided), result.Restatement, result.String()}
}

// edge refuses a pair with no contract and a case that lacks a value. Either slip would let every handoff through.
func (g *Guard) edge(pair traces.Edge, values map[string]string) (config.Edge, error) {
	c := g.config
	edge, declared := c.Edge(pair)
	if !declared && len(c.Edges) > 0 {
		var known []string
		for _, e := range c.Edges {
			known = append(known, e.String())
		}
		return edge, fmt.Errorf("%s: unknown edge %q; %s", c.Name, pair, suggest.Fix(pair.String(), known))
	}
	if len(edge.Requires) == 0 {
		return edge, fmt.Errorf("%s: %s has nothing to check; add `requires: [ITEM]` to it under `edges`", c.Name, pair)
	}
	for _, required := range edge.Requires {
		item, _ := c.Item(required)
		if item.Every != "" {
			return edge, fmt.Errorf("%s: item %s has `every`, and the guard sees only the message, not where its values come from; "+
				"give it `match: [\"{{NAME}}\"]`, and pass the value in the case", c.Name, item.Name)
		}
		_, empty := item.Fill(values)
		for _, name := range empty {
			if _, given := values[name]; !given {
				return edge, fmt.Errorf("%s: item %s uses {{%s}}, and the case has no such value; "+
					`give it one, or "" if the item is not required`, c.Name, item.Name, name)
			}
		}
	}
	return edge, nil
}

func asText(message any) (string, error) {
	switch message := message.(type) {
	case string:
		return message, nil
	case []byte:
		return string(message), nil
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(message)
	return strings.TrimSpace(encoded.String()), err
}

func names(gaps []judge.Gap) []string {
	var all []string
	for _, g := range gaps {
		all = append(all, g.Item.Name)
	}
	return all
}
