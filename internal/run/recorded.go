package run

import (
	"cmp"
	"context"
	"iter"

	"github.com/fumbleprof/fumble/internal/judge"
	"github.com/fumbleprof/fumble/internal/plan"
	"github.com/fumbleprof/fumble/internal/score"
	"github.com/fumbleprof/fumble/traces"
)

// Audit scores trials that were recorded elsewhere, and folds them in their order.
func Audit(ctx context.Context, s *score.Scorer, trials iter.Seq2[*traces.Trial, error], width int, fold Fold) error {
	redactor := s.Config.Redactor()
	return scoreRecords(ctx, s, width, fold, func(yield func(load) bool) {
		for t, err := range trials {
			arms := func() ([]*traces.Trial, error) {
				if err != nil {
					return nil, err
				}
				return []*traces.Trial{judge.Redacted(t, redactor, s.Config.Items)}, nil
			}
			if !yield(arms) || err != nil {
				return
			}
		}
	})
}

// Rescore scores the stored trials, or only the one of that number, and folds them in their order.
func (all Shards) Rescore(ctx context.Context, s *score.Scorer, only, width int, fold Fold) error {
	return scoreRecords(ctx, s, width, fold, func(yield func(load) bool) {
		for _, shard := range all {
			for _, number := range shard.Numbers() {
				arms := func() ([]*traces.Trial, error) {
					arms, err := shard.Load(number)
					return arms, plan.Usage(err)
				}
				if (only == 0 || number == only) && !yield(arms) {
					return
				}
			}
		}
	})
}

// A load returns the arms of one trial, each observed one before those that repeat it.
type load func() ([]*traces.Trial, error)

func scoreRecords(ctx context.Context, s *score.Scorer, width int, fold Fold, trials iter.Seq[load]) error {
	l := loop{fold: fold, width: func() int { return width }, window: width, sequential: s.StopEarly}
	err := l.run(ctx, func(yield func(job) bool) {
		for load := range trials {
			do := func(ctx context.Context) (*score.Scored, error) {
				arms, err := load()
				if err != nil {
					return nil, err
				}
				return s.ScoreAll(ctx, arms), nil
			}
			if ctx.Err() != nil || !yield(job{do: do}) {
				return
			}
		}
	})
	return cmp.Or(err, ctx.Err())
}
