// Package judge makes what reads for a config: the judge of claims, the detector of notices and
// the model that restates a handoff. Whatever they send to a model passes the config's redactor.
package judge

import (
	"context"
	"fmt"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/text/redact"
)

// Judges read for one config: its model, or else the offline judge, reads both claims and notices.
type Judges struct {
	// Claims is the judge of items that have no rule.
	Claims contract.Judge
	// Notices reads what agents say after a handoff.
	Notices contract.Detector
	// Spending is nil where no model is asked.
	Spending *Spending
}

// New returns the config's judges. A model's answers are kept in cacheDir, unless that is empty. No request is made yet.
func New(c *config.Config, cacheDir string) (Judges, error) {
	j := Judges{Claims: contract.Offline{}, Notices: contract.Detector{Tools: c.NoticeTools}}
	if c.Judge == nil {
		return j, nil
	}
	client, err := newClient(*c.Judge, c.Environ)
	if err != nil {
		return Judges{}, fmt.Errorf("%s: %w", c.Name, err)
	}
	cache := newCache(cacheDir)
	j.Claims, j.Spending = &model{claimTask, client, cache, c.Redactor()}, &client.spending
	j.Notices.Judge = noticeReader{&model{noticeTask, client, cache, c.Redactor()}}
	return j, nil
}

// A Restater has the receiver's model restate a handoff.
type Restater struct {
	complete func(ctx context.Context, prompt string) (string, error)
	redactor redact.Redactor
}

// NewRestater returns one that asks own, or if that is nil, the config's model.
func NewRestater(c *config.Config, own func(ctx context.Context, prompt string) (string, error)) (*Restater, error) {
	if own != nil {
		return &Restater{own, c.Redactor()}, nil
	}
	if c.Judge == nil {
		return nil, fmt.Errorf("%s: `restate: true` needs a model to ask; "+
			"add `judge: {model: NAME}`, with the receiver's model", c.Name)
	}
	client, err := newClient(*c.Judge, c.Environ)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Name, err)
	}
	return NewRestater(c, func(ctx context.Context, prompt string) (string, error) {
		return client.complete(ctx, request{user: prompt, tokens: replyTokens})
	})
}
