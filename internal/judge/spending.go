package judge

import (
	"context"
	"sync/atomic"

	"github.com/tidwall/gjson"
)

// A Meter rations a judge's requests along with a run's own model calls.
type Meter interface {
	// AdmitJudge waits until a request may go, or returns why it may not.
	AdmitJudge(context.Context) error
	CountTokens(int)
}

// Spending is what a config's judges have asked of their model. It is safe for concurrent use.
type Spending struct {
	// Meter may be set before the first request.
	Meter         Meter
	calls, tokens atomic.Int64
}

// Spent returns the requests that were made, failed ones too, and the tokens of those that were answered.
func (s *Spending) Spent() (calls, tokens int) { return int(s.calls.Load()), int(s.tokens.Load()) }

func (s *Spending) admit(ctx context.Context) error {
	if s.Meter != nil {
		if err := s.Meter.AdmitJudge(ctx); err != nil {
			return err
		}
	}
	s.calls.Add(1)
	return nil
}

// count takes four bytes for a token where the response gives no usage.
func (s *Spending) count(request []byte, response gjson.Result) {
	tokens := 0
	for _, key := range []string{"prompt_tokens", "completion_tokens", "input_tokens", "output_tokens"} {
		tokens += int(response.Get("usage." + key).Int())
	}
	if tokens == 0 {
		tokens = (len(request) + len(response.Raw)) / 4
	}
	s.addTokens(tokens)
}

func (s *Spending) addTokens(tokens int) {
	s.tokens.Add(int64(tokens))
	if s.Meter != nil {
		s.Meter.CountTokens(tokens)
	}
}
