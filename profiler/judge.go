package profiler

import (
	"fmt"
	"regexp"
	"slices"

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
