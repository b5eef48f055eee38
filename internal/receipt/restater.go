package receipt

import (
	"context"
	"fmt"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/judge"
)

// NewRestater returns a Restater on the config's model. What `redact` matches is not sent to it.
func NewRestater(c *config.Config) (Restater, error) {
	if c.Judge == nil {
		return nil, fmt.Errorf("%s: `restate: true` needs a model to ask; add `judge: {model: NAME}`, with the receiver's model", c.Name)
	}
	model, err := judge.New(*c.Judge, judge.Options{})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Name, err)
	}
	return func(ctx context.Context, prompt string) (string, error) {
		for _, secret := range c.Redact {
			prompt = secret.ReplaceAllLiteralString(prompt, "[redacted]")
		}
		return model.Complete(ctx, prompt)
	}, nil
}
