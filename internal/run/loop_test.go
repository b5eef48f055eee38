package run

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fumbleprof/fumble/internal/score"
	"github.com/fumbleprof/fumble/traces"
)

type numbers []int

func (n *numbers) Add(s *score.Scored) error { *n = append(*n, s.Trial.Number); return nil }
func (n *numbers) Decided() bool             { return false }

// taking is a job that cannot be stopped.
func taking(number int, d time.Duration) job {
	return job{do: func(context.Context) (*score.Scored, error) {
		time.Sleep(d)
		return &score.Scored{Trial: &traces.Trial{Number: number}}, nil
	}}
}

func TestTheOrderOfFolding(t *testing.T) {
	jobs := []job{taking(1, 3*time.Second), taking(2, time.Second), taking(4, 2*time.Second)}
	for name, c := range map[string]struct {
		loop
		want numbers
	}{
		"as they end":     {loop{}, numbers{2, 4, 1}},
		"as they came":    {loop{window: 3}, numbers{1, 2, 4}},
		"up to first gap": {loop{window: 3, sequential: true}, numbers{1, 2}},
	} {
		synctest.Test(t, func(t *testing.T) {
			var got numbers
			c.fold, c.width = &got, func() int { return 3 }
			if err := c.run(t.Context(), slices.Values(jobs)); err != nil || !slices.Equal(got, c.want) {
				t.Errorf("%s: folded %v, %v", name, got, err)
			}
		})
	}
}

func TestAKilledRunKeepsWhatEndsSoonAndLeavesTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, kill := context.WithTimeout(t.Context(), time.Second)
		defer kill()
		var got numbers
		began, l := time.Now(), loop{fold: &got, width: func() int { return 2 }}
		err := l.run(ctx, slices.Values([]job{taking(1, time.Hour), taking(2, 2*time.Second)}))
		if took := time.Since(began); err != nil || took != time.Second+2*grace || !slices.Equal(got, numbers{2}) {
			t.Errorf("folded %v after %v on the test's clock, %v", got, took, err)
		}
		time.Sleep(time.Hour) // the job that was left behind must be able to end
	})
}
