// Package examples holds the workflows that are built into the fumble command.
// Their agents are scripted, so their true rates are known. They run as a process,
// through the same proxy, rules and statistics as any other workflow.
package examples

import (
	"context"
	"embed"
	"io"
	"net/http"
	"slices"
)

//go:embed *.yaml
var configs embed.FS

// An Example is a workflow with its config and its scripted model.
type Example struct {
	Name string
	// workflow is what one trial runs, and agents answer its model calls, by system prompt.
	workflow func(c *client, args []string, stdout io.Writer) error
	agents   map[string]agent
}

func all() []Example {
	return []Example{pipeline(), supervisor(), successor(), shiftChange(), compaction()}
}

// Names lists the examples.
func Names() []string {
	var names []string
	for _, e := range all() {
		names = append(names, e.Name)
	}
	return names
}

// Find returns the example of that name.
func Find(name string) (Example, bool) {
	if i := slices.Index(Names(), name); i >= 0 {
		return all()[i], true
	}
	return Example{}, false
}

// Config returns the example's fumble.yaml.
func (e Example) Config() string {
	text, _ := configs.ReadFile(e.Name + ".yaml") // every example has one, and a test says so
	return string(text)
}

// Model returns a Chat Completions server that plays the example's agents.
func (e Example) Model() http.Handler { return model(e.agents) }

// Run runs the workflow once, against the model at $OPENAI_BASE_URL.
func (e Example) Run(ctx context.Context, args []string, stdout io.Writer) error {
	c, err := newClient(ctx)
	if err != nil {
		return err
	}
	return e.workflow(c, args, stdout)
}
