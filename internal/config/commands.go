package config

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/environ"
)

// Commands returns the workflow's command and any that go with it, or that of each episode.
func (w Workflow) Commands() []Command {
	if len(w.Episodes) == 0 {
		return append([]Command{w.Command}, slices.DeleteFunc([]Command{w.Service.Start, w.Resume}, Command.Empty)...)
	}
	var all []Command
	for _, e := range w.Episodes {
		all = append(all, e.Command)
	}
	return all
}

func (c *Config) readEnviron() environ.Environ {
	var lines []string
	for _, command := range c.Workflow.Commands() {
		lines = append(lines, command.String())
	}
	return environ.Read(c.Path(c.Workflow.Workspace), lines...)
}

// Words returns the command's program and arguments, near enough to tell which files it names.
func (c Command) Words() []string {
	words := append(strings.Fields(c.Shell), c.Args...)
	for i := range words {
		words[i] = strings.Trim(words[i], `"';&|()`)
	}
	return words
}

// IsSource reports whether a file's name says that it is code.
func IsSource(path string) bool {
	const types = ".py .js .mjs .cjs .ts .mts .go .rb .sh .bash .ps1 .java .kt .rs .cs .php .lua .pl .r .jl"
	return slices.Contains(strings.Fields(types), strings.ToLower(filepath.Ext(path)))
}
