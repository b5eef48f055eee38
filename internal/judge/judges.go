// Package judge makes what reads for a config: the judge of claims, the detector of notices and
// the model that restates a handoff. Whatever they send to a model passes the config's redactor.
package judge

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/judge/local"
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

	local *localModel
}

// Options say how judges work.
type Options struct {
	// CacheDir keeps a model's answers, unless it is empty.
	CacheDir string
	// Note, if set, is told how long work is going.
	Note func(format string, args ...any)
}

func (o Options) note(format string, args ...any) {
	if o.Note != nil {
		o.Note(format, args...)
	}
}

// New returns the config's judges. No request is made yet, and no process is started.
func New(c *config.Config, o Options) (Judges, error) {
	j := Judges{Claims: contract.Offline{}, Notices: contract.Detector{Tools: c.NoticeTools}}
	switch {
	case c.Judge == nil:
	case c.Judge.IsLocal():
		folder := ""
		if c.Judge.Model != "" && c.Judge.Model != local.Model {
			folder, _ = filepath.Abs(c.Path(c.Judge.Model))
		}
		j.local = newLocalModel(folder, o)
		j.Claims, j.Notices.Judge, j.Spending = localClaims{j.local.score}, localNotices{j.local.score}, &j.local.spending
	default:
		client, err := newClient(*c.Judge, c.Environ)
		if err != nil {
			return Judges{}, fmt.Errorf("%s: %w", c.Name, err)
		}
		cache := newCache[answer](o.CacheDir)
		j.Claims, j.Spending = &model{claimTask, client, cache, c.Redactor()}, &client.spending
		j.Notices.Judge = noticeReader{&model{noticeTask, client, cache, c.Redactor()}}
	}
	return j, nil
}

// Start loads a local judge now, so that one which cannot run costs nothing. Otherwise it is loaded when it is first asked.
func (j Judges) Start(ctx context.Context) error {
	if j.local == nil {
		return nil
	}
	return j.local.start(ctx)
}

// Close ends a local judge's worker.
func (j Judges) Close() {
	if j.local != nil {
		j.local.close()
	}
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
	if c.Judge == nil || c.Judge.IsLocal() {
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
