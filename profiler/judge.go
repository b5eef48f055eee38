package profiler

import (
	"fmt"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
)

// claimJudge returns the judge that reads items without a rule.
func claimJudge(c *config.Config) (contract.Judge, error) {
	if c.Judge != nil {
		return nil, fmt.Errorf("%s: this build has no model judge; remove `judge`", c.Name)
	}
	return contract.Offline{}, nil
}
