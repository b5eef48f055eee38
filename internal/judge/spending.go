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
	CountTokens(model string, input, output int)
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
func (s *Spending) count(model string, request []byte, response gjson.Result) {
	usage := func(key string) int { return int(response.Get("usage." + key).Int()) }
	input, output := usage("prompt_tokens")+usage("input_tokens"), usage("completion_tokens")+usage("output_tokens")
	if input+output == 0 {
		input, output = len(request)/4, len(response.Raw)/4
	}
	s.addTokens(model, input, output)
}

func (s *Spending) addTokens(model string, input, output int) {
	s.tokens.Add(int64(input + output))
	if s.Meter != nil {
		s.Meter.CountTokens(model, input, output)
	}
}
