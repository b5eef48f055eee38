package plan

import (
	"crypto/sha256"
	"fmt"
	"os/exec"
	"path"
	"strings"
	"time"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/store"
	"github.com/fumbleprof/fumble/internal/version"
	"github.com/fumbleprof/fumble/internal/wire/proxy"
)

// Why a run ended before its last trial.
const (
	StoppedInterrupted = "interrupted"
	StoppedDecided     = "decided"
	StoppedLimit       = "limit"
	StoppedFailing     = "failing"
)

// A Manifest pins what a run's evidence is about.
type Manifest struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Dir is where the run was read from. It is not stored.
	Dir string `json:"dir,omitempty"`
	// Upstreams, Warm and Hint are known while the run is live, and are not stored either.
	Upstreams []proxy.Upstream `json:"-"`
	Warm      Warm             `json:"-"`
	Hint      string           `json:"-"` // for a run whose calls all went around the proxy
	Fumble    string           `json:"fumble"`
	Started   time.Time        `json:"started"`
	Ended     time.Time        `json:"ended,omitzero"`
	Settings  Settings         `json:"settings"`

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

	// Stopped says why the run ended before its last trial. Notes say what else the run did not do as planned.
	Stopped string   `json:"stopped,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	// Spent counts all live calls and their tokens, those of unfinished trials too.
	SpentCalls  int     `json:"spent_calls"`
	SpentTokens int     `json:"spent_tokens"`
	SpentCost   float64 `json:"spent_cost,omitempty"`
}

// Warm says whether a warm trial made the requests of a cold one. The zero value is for one that was not tried.
type Warm struct {
	Agrees     bool   `json:"agrees"`
	Difference string `json:"difference,omitempty"`
}

// Manifest describes a run that starts now, with its secrets taken out.
func (p *Plan) Manifest(cases []config.Case) Manifest {
	redactor := p.Config.Redactor()
	m := Manifest{
		Format: store.Format, Version: store.Version, Fumble: version.String(), Started: time.Now().UTC(),
		Settings: p.Settings, Config: config.Redact(p.Config.Text, redactor.Text, redactor.Credentials), Cases: len(cases),
	}
	if len(cases) > 0 {
		digest := sha256.New()
		for _, one := range cases {
			fmt.Fprintf(digest, "%s\n", one.Pinned)
		}
		m.CasesDigest = fmt.Sprintf("%x", digest.Sum(nil))
	}
	return m
}

// PinCode adds the workflow's commands and the state of its code.
func (m *Manifest) PinCode(c *config.Config) {
	var lines []string
	for _, command := range c.Workflow.Commands() {
		lines = append(lines, command.String())
	}
	m.Command = c.Redactor().Text(strings.Join(lines, "\n"))
	m.Code, m.GitCommit = codeDigests(c), gitCommit(c.Dir)
}

// RecheckCode returns the files that have changed since PinCode, and unpins those that the command does
// not name: they may be the workflow's own output, which must not stand in the way of a resume or a merge.
func (m *Manifest) RecheckCode(c *config.Config) (changed []string) {
	if len(m.Code) > 0 {
		changed = changedFiles(m.Code, codeDigests(c))
	}
	for _, name := range changed {
		if !strings.Contains(m.Command, path.Base(name)) {
			delete(m.Code, name)
		}
	}
	return changed
}

func gitCommit(dir string) string {
	out, err := exec.Command("git", "-C", dir, "rev-parse", "HEAD").Output()
	if err != nil {
		return "" // no git, or no repository
	}
	return strings.TrimSpace(string(out))
}
