// Package warm starts each trial of a Python workflow as a fork of one process, which has imported its libraries.
// That process is parent.py, and decides whether trials can be independent so.
package warm

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/lazy"
)

//go:embed parent.py
var parentSource string

// A ColdError says why a trial has to start cold.
type ColdError struct {
	Why string
	// Ran says that this was found out as the trial ran, so that its record is of no use.
	Ran bool
}

func (e ColdError) Error() string { return e.Why }

// A Parent forks trials. It starts with the first, and is safe for concurrent use.
type Parent struct {
	command config.Command
	dir     string
	// assigned are the variables that the command sets for itself, and shared those that all trials get.
	assigned, shared []string

	started sync.Once
	end     context.CancelFunc
	ended   chan struct{}
	// log is what it printed, once it has ended.
	log      string
	requests requests
}

var (
	python     = lazy.Regexp(`^python[\d.]*$`)
	assignment = lazy.Regexp(`^[A-Za-z_]\w*=`)
	// These flags of Python's take no value, and mean the same in a fork.
	harmlessFlag = lazy.Regexp(`^-[uBOsPq]+$|^-[WX].`)
)

// New returns the parent for a command that runs in dir, or in copies of it. Its error is a ColdError.
func New(c config.Command, dir string, shared []string) (*Parent, error) {
	if !canFork {
		return nil, ColdError{Why: "this system cannot fork"}
	}
	if strings.ContainsAny(strings.TrimSpace(c.Shell), "\n\"'`$&|;<>(){}[]*?~#\\") {
		return nil, ColdError{Why: "the command needs a shell; write it as a list, such as [python, team.py]"}
	}
	p, words := &Parent{dir: dir, shared: shared, ended: make(chan struct{})}, append(strings.Fields(c.Shell), c.Args...)
	for c.Shell != "" && len(words) > 0 && assignment().MatchString(words[0]) {
		p.assigned, words = append(p.assigned, words[0]), words[1:]
	}
	at := slices.IndexFunc(words, func(word string) bool { return python().MatchString(filepath.Base(word)) })
	isPython := at == 0 || at == 2 && words[1] == "run" // as uv, Poetry and PDM start it
	for at++; isPython && at < len(words) && harmlessFlag().MatchString(words[at]); {
		at++
	}
	own := words[at:]
	runsCode := len(own) > 0 && filepath.Ext(own[0]) == ".py" || len(own) > 1 && own[0] == "-m"
	if !isPython || !runsCode {
		return nil, ColdError{Why: "the command is not of the form `python FILE.py` or `python -m MODULE`"}
	}
	p.command.Args = slices.Concat(words[:at], []string{"-c", parentSource}, own)
	return p, nil
}

// environment gives the parent the addresses that a trial has, but under a URL that leads nowhere.
func (p *Parent) environment(trial []string) (env []string) {
	url, nowhere := "", "http://127.0.0.1:1/t/"+rand.Text()
	for _, variable := range trial {
		if value, ok := strings.CutPrefix(variable, "FUMBLE_URL="); ok {
			url = value
		}
	}
	for _, variable := range trial {
		if strings.Contains(variable, cmp.Or(url, nowhere)) {
			env = append(env, strings.ReplaceAll(variable, url, nowhere))
		}
	}
	return slices.Concat(p.shared, env, p.assigned)
}

// Close ends the parent, and any fork that is left.
func (p *Parent) Close() {
	p.started.Do(func() {})
	if p.end != nil {
		p.end()
		<-p.ended
	}
}
