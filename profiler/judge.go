package profiler

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/judge"
	"github.com/fumbleprof/fumble/internal/trial"
)

// claimJudge returns the judge that reads items without a rule.
func claimJudge(c *config.Config) (contract.Judge, error) {
	if c.Judge == nil {
		return contract.Offline{}, nil
	}
	// An injection is judged before its trial is redacted, so the judge must hide the same text itself.
	hide := slices.Clone(c.Redact)
	redactor := trial.Redactor{Secrets: trial.EnvironmentSecrets()}
	for _, secret := range redactor.Secrets {
		if pattern, err := regexp.Compile(regexp.QuoteMeta(secret)); err == nil && redactor.Secret(secret) != secret {
			hide = append(hide, pattern)
		}
	}
	model, err := judge.New(*c.Judge, judge.Options{Cache: judge.CacheDir(), Hide: hide})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Name, err)
	}
	return model, nil
}

// checkStoredJudge keeps a run from elsewhere from choosing where the user's key goes. A judge on
// another host is used only if a config of the user's own, outside the run, names it too.
func checkStoredJudge(j *config.Judge, m Manifest) error {
	if j == nil || j.BaseURL == "" && j.KeyEnv == "" {
		return nil
	}
	if u, err := url.Parse(j.BaseURL); err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()) {
		return nil
	}
	run := resolved(m.Dir) + string(filepath.Separator)
	for _, path := range []string{config.DefaultFile, m.ConfigPath} {
		if own, err := config.Load(path); err == nil && own.Judge != nil && !strings.HasPrefix(resolved(path), run) &&
			own.Judge.BaseURL == j.BaseURL && own.Judge.KeyEnv == j.KeyEnv {
			return nil
		}
	}
	return usagef("%s would send a key of yours to its model judge at %s, which no config here names; score it under your own with --config FILE",
		m.Dir, cmp.Or(j.BaseURL, j.Provider))
}

func resolved(path string) string {
	path, _ = filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
